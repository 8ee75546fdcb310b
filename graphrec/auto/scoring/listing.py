"""The kernels that take a request to lists, or to features for training and explaining."""

import numpy as np
from numpy.typing import NDArray

from graphrec.auto.scoring.candidates import (
    CandidateFilter,
    Request,
    choose,
    is_reached,
    write_features,
)
from graphrec.auto.scoring.network import load_channels
from graphrec.auto.scoring.ranker import Weights, score
from graphrec.auto.scoring.seeding import Seeding
from graphrec.auto.scoring.spreading import (
    CART_END,
    HISTORY_END,
    MOST_SEEDS,
    SHARES,
    SLOTS_END,
    ProductTables,
    Scratch,
    by_activation,
    clear,
    load_activations,
    read_history,
    spread,
)
from graphrec.engine.compiled.heap import key_of, offer
from graphrec.engine.compiled.jit import bound, in_place, kernel, subroutine
from graphrec.engine.compiled.simd import float_of, multiply, total
from graphrec.engine.kernels import Dense
from graphrec.engine.selection import LAST_INDEX, Basis
from graphrec.graph.timeline import ProductSets, Timeline

_UNBEATEN = 2**63 - 1


@in_place
def best_products(
    tables: ProductTables,
    seeding: Seeding,
    eligible: CandidateFilter,
    request: Request,
    ranker: Weights,
    wanted: int,
    scratch: Scratch,
    features: Dense,
    products: NDArray[np.int64],
    best: Dense,
    bases: NDArray[np.int8],
) -> None:
    """Write the best of each row's candidates: products, with -1 past the end, scores and bases.

    `features` is working memory, with a row for each candidate of one list. If `best` has no
    columns, nothing is ranked: `products` gets all the candidates, and `features` keeps them all.
    """
    n, kept = min(best.shape[1], len(scratch.keys)), 0
    for row in range(len(products)):
        for at in range(n, products.shape[1]):
            products[row, at] = -1
        for at in range(n, best.shape[1]):
            best[row, at], bases[row, at] = 0, 0
        now = request.clocks[row]
        read_history(tables, seeding, request.timeline, request.carts, row, now, scratch)
        spread(tables, seeding, scratch)
        count = choose(tables, seeding, eligible, request, row, wanted, scratch)
        write_features(tables, seeding, request, row, count, scratch, features[kept:])
        if not n:
            for at in range(count):
                products[row, at] = scratch.products[scratch.candidates[at]]
            kept += count
            clear(tables, scratch)
            continue
        score(ranker, features, count, scratch.scores)
        heap = scratch.keys[None, :n]
        heap[:] = 0
        for at in range(count):
            slot = scratch.candidates[at]
            reached = is_reached(scratch.activations, slot, scratch.used[HISTORY_END])
            offer(heap, 0, key_of(scratch.scores[at], scratch.products[slot], reached))
        linked_by = Basis.ATTRIBUTES.value
        for slot in range(1, scratch.used[HISTORY_END]):
            if scratch.products[slot] < len(tables.network.spans) or slot >= scratch.used[CART_END]:
                linked_by = Basis.GRAPH.value
                break
        # A key that beats all others pushes the worst one out, so this sorts the heap.
        for at in range(n - 1, -1, -1):
            key = heap[0, 0]
            offer(heap, 0, _UNBEATEN)
            products[row, at] = LAST_INDEX - (key >> 1 & LAST_INDEX) if key else -1
            best[row, at], bases[row, at] = float_of(key >> 32), linked_by * (key & 1)
        clear(tables, scratch)


@subroutine
def _write_links(
    tables: ProductTables,
    seeding: Seeding,
    targets: NDArray[np.int64],
    scratch: Scratch,
    links: Dense,
) -> None:
    """Targets by the slots of a history that has been spread: what each sent to each target."""
    spans, neighbours, weights = tables.network
    slots, row_of_slot = scratch.slots, scratch.scores
    row_of_slot[: scratch.used[SLOTS_END]] = len(targets)
    for at, target in enumerate(targets):
        if target >= 0 and slots[target]:
            row_of_slot[slots[target]] = at
    mix = multiply(load_activations(seeding.credit, 0), load_activations(scratch.scales, SHARES))
    for slot in range(1, links.shape[1]):
        source, sent = scratch.products[slot], multiply(load_activations(scratch.seeds, slot), mix)
        if source < len(spans):
            for edge in range(np.uint64(spans[source, 0]), np.uint64(spans[source, 1])):
                row = np.uint32(row_of_slot[slots[neighbours[edge]]])
                if row < len(targets):
                    links[row, slot] = total(
                        multiply(by_activation(load_channels(weights, edge)), sent)
                    )


@kernel
def _strongest_links(
    tables: ProductTables,
    seeding: Seeding,
    request: Request,
    lists: NDArray[np.int64],
    excluded: NDArray[np.bool_],
    scratch: Scratch,
) -> tuple[NDArray[np.int64], Dense]:
    """The reasons, and the links of the last row."""
    reasons, links = np.empty(lists.shape, np.int64), np.empty((0, 0), np.float32)
    for row in range(len(lists)):
        now = request.clocks[row]
        read_history(tables, seeding, request.timeline, request.carts, row, now, scratch)
        spread(tables, seeding, scratch)
        senders = min(scratch.used[HISTORY_END], MOST_SEEDS + 1)
        links = np.zeros((lists.shape[1], senders), np.float32)
        _write_links(tables, seeding, lists[row], scratch, links)
        for at in range(lists.shape[1]):
            strongest, reasons[row, at] = np.float32(0), -1
            for slot in range(1, links.shape[1]):
                if links[at, slot] > strongest and not excluded[scratch.products[slot]]:
                    strongest, reasons[row, at] = links[at, slot], scratch.products[slot]
        clear(tables, scratch)
    return reasons, links


_links = bound(_strongest_links)


def strongest_links(
    tables: ProductTables,
    seeding: Seeding,
    request: Request,
    lists: NDArray[np.int64],
    excluded: NDArray[np.bool_],
    scratch: Scratch,
) -> NDArray[np.int64]:
    """For each entry of the lists, the product of the history that sent most to it, or -1."""
    lists = np.ascontiguousarray(lists, np.int64)
    return np.asarray(_links(tables, seeding, request, lists, excluded, scratch)[0])


def links_to(
    tables: ProductTables, seeding: Seeding, request: Request, product: int, scratch: Scratch
) -> dict[int, float]:
    """What each product of the request's one history sent to a product."""
    _, [sent] = _links(tables, seeding, request, np.array([[product]]), tables.is_fee, scratch)
    slots = np.flatnonzero(sent)
    return dict(zip(scratch.products[slots].tolist(), sent[slots].tolist(), strict=True))


@in_place
def activate(
    tables: ProductTables,
    seeding: Seeding,
    timeline: Timeline,
    carts: ProductSets,
    scratch: Scratch,
) -> None:
    """Leave the activations of the first row in the scratch, for `verify` to check."""
    read_history(tables, seeding, timeline, carts, 0, timeline.now, scratch)
    spread(tables, seeding, scratch)
