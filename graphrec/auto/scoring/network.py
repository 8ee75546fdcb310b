"""The pruned product network: one list of neighbours a product, with a weight for each channel."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphrec.auto.scoring.channels import FILLED_SHARE, Channel
from graphrec.auto.scoring.walks import TOGETHER, Walk
from graphrec.engine.compiled.cutting import BINS, cut_key
from graphrec.engine.compiled.heap import key_of
from graphrec.engine.compiled.jit import inlined, kernel, subroutine
from graphrec.engine.compiled.simd import (
    add,
    loader,
    multiply,
    prefetch_one,
    prefetcher,
    square_root,
    store,
    store_at,
    times,
    total,
)
from graphrec.engine.kernels import Dense
from graphrec.engine.workers import in_blocks
from graphrec.graph import Graph
from graphrec.graph.timeline import spans_of

SECOND_STEPS = 32
"""The number of a product's strongest neighbours that the second trip goes through."""

_AHEAD = 6
"""How many entries ahead a walk asks for the memory that it will need."""
_BLOCK = 1024
_CHANNELS = len(Channel)
_HAS_POWER = np.array([[c.spec.power == p for c in Channel] for p in (0.5, 1, 2)], np.float32)

load_channels, prefetch_channels = loader(len(Channel)), prefetcher(len(Channel))
_load_together = loader(TOGETHER, unit=1)


class ProductNetwork(NamedTuple):
    spans: NDArray[np.int64]
    """Each sold product's first edge, and the one after its last."""
    targets: NDArray[np.uint32]
    weights: Dense
    """Edges by channels."""


class _FirstTrip(NamedTuple):
    spans: NDArray[np.int64]
    weights: Dense
    """One channel's side by side, since the second trip is mostly a wait for memory."""
    steps: Dense
    """By product: the share of what arrives that it sends on."""
    relevance: Dense


def second_trips(used: Collection[str], keep: int, graph: Graph) -> dict[Channel, int]:
    """The channels through the network that apply, each with the neighbours that it fills up to."""
    # Only a history's last step is sent so far, and without times it has none.
    most = min(keep, int(FILLED_SHARE * len(graph.products))) if graph.period else 0
    trips = {c: min(c.spec.fills_to, most) for c in Channel if c.spec.twice and c.name in used}
    return {each: fewest for each, fewest in trips.items() if fewest or not each.spec.fills_to}


def build_network(
    walks: Sequence[Walk],
    trips: Mapping[Channel, int],
    relevance: Dense,
    degrees: NDArray[np.int64],
    keep: int,
    threads: int,
) -> ProductNetwork:
    """Keep each product's `keep` best neighbours, and then take the second `trips`.

    Each channel has one vote a product, which it shares among the targets by their weight times
    their `relevance`, a table of products by channels.
    """
    size = len(degrees)
    reach, fewest = sum(walk.reach() for walk in walks), max(trips.values(), default=0)
    spans = spans_of(np.minimum(np.clip(reach, fewest, keep), size))[:-1]
    # One spare edge, which the branch-free loops may write to.
    room = int(spans[-1, 1]) + 1
    network = ProductNetwork(
        spans, np.zeros(room, np.uint32), np.zeros((room, len(Channel)), np.float32)
    )
    steps = np.array(1 / degrees, np.float32)

    def for_all(step: Callable[..., None], *arguments: Any) -> None:
        def run(rows: slice) -> None:
            step(*arguments, rows.start, rows.stop, network)

        list(in_blocks(run, size, max(_BLOCK, size // 64), threads, "Linking products"))

    for_all(_link, tuple(walks), relevance, keep)
    direct = spans.copy()
    for channel, fewest in trips.items():
        if not fewest or np.diff(direct).min() < fewest:
            weights = network.weights[:, Channel[channel.spec.twice]].copy()
            first = _FirstTrip(direct, weights, steps, relevance)
            for_all(_add_second_trip, first, int(channel), SECOND_STEPS, fewest)
    return network


@inlined
def _raised(sums: Any) -> Any:
    """Each channel's sum to the channel's power."""
    factor = add(load_channels(_HAS_POWER, 1), multiply(load_channels(_HAS_POWER, 2), sums))
    return add(multiply(load_channels(_HAS_POWER, 0), square_root(sums)), multiply(factor, sums))


@kernel
def _link(
    walks: Sequence[Walk],
    relevance: Dense,
    keep: int,
    first: int,
    last: int,
    network: ProductNetwork,
) -> None:
    size = len(relevance)
    slots = np.zeros(size, np.uint32)
    targets, votes = np.empty(size + 2, np.uint32), np.empty(size + 2, np.float32)
    sums, totals = np.zeros((size + 3, _CHANNELS), np.float32), np.empty(_CHANNELS, np.float32)
    histogram, contested = np.zeros(BINS, np.uint32), np.empty(size + 2, np.int64)
    for source in range(first, last):
        # Slot 1 takes the paths that come back to the source.
        slots[source], targets[1], used = 1, source, 2
        for walk in walks:
            used = _follow(walk, source, slots, targets, sums, used)
        weighted = times(load_channels(sums, 0), np.float32(0))
        for slot in range(2, used):
            prefetch_channels(relevance, targets[min(slot + 2 * _AHEAD, used - 1)])
            weights = _raised(load_channels(sums, slot))
            store(sums, slot, weights)
            weighted = add(weighted, multiply(weights, load_channels(relevance, targets[slot])))
        store(totals, 0, weighted)
        for channel in range(_CHANNELS):
            totals[channel] = 1 / totals[channel] if totals[channel] > 1e-30 else 0
        for slot in range(2, used):
            shares = multiply(load_channels(sums, slot), load_channels(relevance, targets[slot]))
            votes[slot] = total(multiply(shares, load_channels(totals, 0)))
        cut = 0
        if used - 2 > keep:
            cut = cut_key(targets[2:], votes[2:], np.uint64(used - 2), keep, histogram, contested)
        edge = network.spans[source, 0]
        for slot in range(1, used):
            if slot > 1 and votes[slot] > 0 and key_of(votes[slot], targets[slot], 0) >= cut:
                network.targets[edge] = targets[slot]
                store(network.weights, edge, load_channels(sums, slot))
                edge += 1
            slots[targets[slot]] = 0
            store(sums, slot, load_channels(sums, 0))
        network.spans[source, 1] = edge


@subroutine
def _follow(
    walk: Walk,
    source: int,
    slots: NDArray[np.uint32],
    targets: NDArray[np.uint32],
    sums: Dense,
    used: int,
) -> int:
    """Add each of the walk's paths to its target's slot, and return how many slots are in use."""
    products, weights, width = walk.back_products, walk.back_weights, walk.back_weights.shape[1]
    nodes, owners, offsets = walk.out_nodes, walk.owners, walk.offsets
    end, done = walk.out_starts[source + 1], 0
    for entry in range(walk.out_starts[source], end):
        if entry + 2 * _AHEAD < len(nodes):
            later = max(nodes[entry + 2 * _AHEAD] + walk.first_offset, 0)
            prefetch_one(walk.back_starts, later)
            prefetch_one(owners, later)
            soon = walk.back_starts[max(nodes[entry + _AHEAD] + walk.first_offset, 0)]
            for line in range(2):
                prefetch_one(products, soon + 16 * line)
            for line in range(2 * width):
                prefetch_one(weights, soon * width + 16 * line)
        own = nodes[entry]
        first = own + walk.first_offset
        for node in range(max(first, done), min(first + len(offsets), len(owners))):
            if node != own and owners[node] != owners[own]:
                continue
            # A node is followed once, with all that the source's baskets around it send.
            done, other = node + 1, entry
            sent = times(_load_together(offsets, 0), np.float32(0))
            while other < end and nodes[other] + walk.first_offset <= node:
                offset = node - nodes[other] - walk.first_offset
                if other == entry or owners[nodes[other]] == owners[own]:
                    factors = _load_together(offsets, offset * TOGETHER)
                    sent = add(sent, times(factors, walk.out_weights[other]))
                other += 1
            starts = walk.back_starts
            for edge in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                target = np.uint32(products[edge])
                fresh = slots[target] == 0
                slot = np.uint32(used if fresh else slots[target])
                slots[target], targets[np.uint64(used)] = slot, target
                used += fresh
                if width > 1:
                    arriving = multiply(sent, _load_together(weights, np.int64(edge) * width))
                else:
                    arriving = times(sent, weights[edge, 0])
                # The channels past the walk's own get 0.
                at = slot * _CHANNELS + walk.channel
                store_at(sums, at, add(_load_together(sums, at), arriving))
    return used


@kernel
def _add_second_trip(
    trip: _FirstTrip,
    channel: int,
    most: int,
    fewest: int,
    first: int,
    last: int,
    network: ProductNetwork,
) -> None:
    (spans, weights, steps, relevance), targets, size = trip, network.targets, len(trip.steps) + 2
    slots, reached = np.zeros(size, np.uint32), np.empty(size, np.uint32)
    arriving, votes = np.zeros(size, np.float32), np.empty(size, np.float32)
    histogram, contested = np.zeros(BINS, np.uint32), np.empty(size, np.int64)
    for source in range(first, last):
        start, count = spans[source, 0], spans[source, 1] - spans[source, 0]
        if 0 < fewest <= count:
            continue
        # Slot 0 takes the paths to all other products, and one more those back to the source.
        for at in range(count):
            neighbour = reached[at + 1] = targets[start + at]
            slots[neighbour], votes[at] = at + 1, weights[start + at] * steps[neighbour]
        slots[source], reached[count + 1], used = count + 1, source, count + 2
        cut, room = 0, fewest - count
        if count > most:
            cut = cut_key(targets[start:], votes, np.uint64(count), most, histogram, contested)
        for at in range(count):
            middle, sent = targets[start + at], votes[at]
            if sent > 0 and key_of(sent, middle, 0) >= cut:
                for edge in range(np.uint64(spans[middle, 0]), np.uint64(spans[middle, 1])):
                    if room > 0 and not slots[targets[edge]]:
                        slots[targets[edge]], reached[used] = used, targets[edge]
                        used += 1
                    arriving[slots[targets[edge]]] += sent * weights[edge]
        for at in range(count):
            network.weights[start + at, channel] = arriving[at + 1]

        further, found = reached[count + 2 :], used - count - 2
        for at in range(found):
            votes[at] = arriving[count + 2 + at] * relevance[further[at], channel]
        cut, edge = 0, start + count
        if found > max(room, 0):
            cut = cut_key(further, votes, np.uint64(found), room, histogram, contested)
        for at in range(found):
            if votes[at] > 0 and key_of(votes[at], further[at], 0) >= cut:
                targets[edge] = further[at]
                network.weights[edge, channel] = arriving[count + 2 + at]
                edge += 1
        network.spans[source, 1] = edge
        for slot in range(1, used):
            slots[reached[slot]] = arriving[slot] = 0
