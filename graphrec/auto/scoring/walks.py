"""From a graph to the two hops of each channel, as the kernel that links products takes them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from graphrec.algorithms.sales import Sales, fade
from graphrec.algorithms.weighting import power
from graphrec.auto.scoring import channels
from graphrec.auto.scoring.channels import EXPONENT, Channel, Link
from graphrec.engine.hop import Floats, as_float32, reweighted, row_numbers, scaled
from graphrec.engine.kernels import Dense
from graphrec.engine.memory import release_memory
from graphrec.engine.workers import in_blocks
from graphrec.graph import Graph
from graphrec.graph.blocks import block_of, consumer_ranges
from graphrec.graph.events import Kind

TOGETHER = 4
"""The most channels that share a walk."""


class Hops(NamedTuple):
    """For some consumers: the nodes in between, by products."""

    into: csr_array
    """From each product to the node."""
    backs: Sequence[csr_array]
    """From the node to each product: one for all channels, or one for each, with one pattern."""
    owners: NDArray[np.int32] | None = None
    """The consumer of each basket or step. They are numbered by consumer, and then by time."""


class _Nodes(NamedTuple):
    """`Hops` as arrays, which those of the next consumers continue."""

    into_sizes: NDArray[np.int32]
    into_products: NDArray[np.int32]
    into_weights: Dense
    has_new_owner: NDArray[np.bool_]
    back_sizes: NDArray[np.int32]
    back_products: NDArray[np.int32]
    back_weights: Dense

    @classmethod
    def of(cls, hops: Hops) -> "_Nodes":
        """The first of the `backs` decides what a hub keeps."""
        into, back = as_float32(hops.into), as_float32(hops.backs[0])
        kept = strongest_entries(back, channels.FAN_OUT)
        owners = np.zeros(back.shape[0], np.int32) if hops.owners is None else hops.owners
        return cls(
            np.diff(into.indptr),
            into.indices,
            into.data,
            np.diff(owners, prepend=-1) != 0,
            np.minimum(np.diff(back.indptr), channels.FAN_OUT),
            back.indices[kept],
            np.column_stack([each.data[kept].astype(np.float32) for each in hops.backs]),
        )


class Walk(NamedTuple):
    """`Hops` in CSR form, for some consecutive channels, of which `channel` is the first."""

    channel: int
    out_starts: NDArray[np.int32]
    out_nodes: NDArray[np.int32]
    out_weights: Dense
    owners: NDArray[np.int32]
    first_offset: int
    offsets: Dense
    """From the first offset on, the weight of each in each channel."""
    back_starts: NDArray[np.int32]
    back_products: NDArray[np.int32]
    back_weights: Dense
    """With spare rows, since `TOGETHER` values are read from the start of each."""

    @classmethod
    def of(
        cls, group: Sequence[Channel], nodes: _Nodes, products: int, used: Collection[str]
    ) -> "Walk":
        first, last = (pick(pick(each.spec.offsets) for each in group) for pick in (min, max))
        offsets = np.zeros((last + 1 - first, TOGETHER), np.float32)
        for at, channel in enumerate(group):
            for offset, weight in channel.spec.offsets.items():
                offsets[offset - first, at] = weight * (channel.name in used)
        into = nodes.into_weights, nodes.into_products, _starts(nodes.into_sizes)
        out = csc_array(into, (products, len(nodes.into_sizes))).tocsr()
        return cls(
            int(group[0]),
            out.indptr,
            out.indices,
            out.data,
            np.cumsum(nodes.has_new_owner, dtype=np.int32),
            first,
            offsets,
            _starts(nodes.back_sizes),
            nodes.back_products,
            nodes.back_weights,
        )

    def reach(self) -> NDArray[np.int64]:
        """How many paths leave each product, at most."""
        owners, nodes = self.owners, np.arange(len(self.owners), dtype=np.int32)
        ends = np.cumsum(sizes := np.bincount(owners), dtype=np.int32)
        own = (ends - sizes.astype(np.int32))[owners], ends[owners]
        first, last = (
            self.back_starts[np.clip(nodes + self.first_offset + step, *own)]
            for step in (0, len(self.offsets))
        )
        paths = np.append(0, np.cumsum((last - first)[self.out_nodes]))
        return np.diff(paths[self.out_starts])


def walks(
    graph: Graph, by_tokens: Hops | None, used: Collection[str], one_vote: bool, threads: int
) -> list[Walk]:
    """Always as many, so that one compiled kernel serves all data. Those without data are empty."""
    size, ranges = len(graph.products), consumer_ranges(graph)
    nowhere = Hops(csr_array((1, size)), [csr_array((1, size))])

    def nodes_of(links: Sequence[Link], at: slice) -> _Nodes | None:
        hops = _HopSource(Sales(block_of(graph, ranges[at.start])), one_vote).hops(links)
        return hops and _Nodes.of(hops)

    def walk(group: Sequence[Channel]) -> Walk:
        links, parts = [channel.spec for channel in group], []
        if any(channel.name in used for channel in group):
            if links[0].through != "token":
                found = in_blocks(partial(nodes_of, links), len(ranges), 1, threads, "Walking")
                parts = list(filter(None, found))
            elif by_tokens:
                parts = [_Nodes.of(by_tokens)]
        nodes = _joined(parts or [_Nodes.of(nowhere)])
        return Walk.of(group, nodes, size, used)

    return [*map(walk, walked_together())]


def token_hops(sales: Sales, tokens: csr_array) -> Hops | None:
    if not tokens.nnz:
        return None
    recent = sales.recent(channels.TOKEN_HALF_LIFE)
    return Hops(tokens[: len(recent)].T.tocsr(), [postings(tokens, recent)])


def _joined(parts: list[_Nodes]) -> _Nodes:
    """It empties `parts`, so that only one array at a time exists twice."""
    columns, joined, are_many = list(zip(*parts, strict=True)), [], len(parts) > 1
    columns[-1] += (np.zeros((TOGETHER, parts[0].back_weights.shape[1]), np.float32),)
    parts.clear()
    while columns:
        joined.append(np.concatenate(columns.pop(0)))
        if are_many:
            release_memory()
    return _Nodes._make(joined)


def _starts(sizes: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.append(np.int32(0), np.cumsum(sizes, dtype=np.int32))


def walked_together() -> Iterator[list[Channel]]:
    for through, members in groupby(Channel, lambda channel: channel.spec.through):
        group = [] if through == "network" else list(members)
        for at in range(0, len(group), TOGETHER):
            yield group[at : at + TOGETHER]


@dataclass(eq=False)
class _HopSource:
    sales: Sales
    one_vote: bool

    def hops(self, links: Sequence[Link]) -> Hops | None:
        sales, graph = self.sales, self.sales.graph
        match links[0].through:
            case "buyer":
                return Hops(self._strengths, [*map(self._from_buyers, links)])
            case "viewer" if (graph.interest.product < len(graph.products)).any():
                return Hops(self._to_viewers(), [*map(self._from_buyers, links)])
            case "basket" if sales.period or len(graph.orders):
                votes = sales.basket_votes.data if self.one_vote else 1
                return self._through(links, sales.baskets, votes, *sales.basket_owners_and_ages)
            case "step" if sales.period:
                return self._through(links, *_steps(sales))
        return None

    @cached_property
    def _strengths(self) -> csr_array:
        return as_float32(reweighted(self.sales.graph.weights, self.sales.strengths))

    def _from_buyers(self, link: Link) -> csr_array:
        sales = self.sales
        discount = power(sales.graph.consumer_degrees, -link.exponent(bool(sales.period)))
        return as_float32(scaled(sales.edges(link.half_life), rows=discount))

    def _to_viewers(self) -> csr_array:
        graph = self.sales.graph
        consumer, product, _, _ = graph.interest
        sold = product < len(graph.products)
        pairs = consumer[sold], product[sold]
        viewed = reweighted(csr_array((np.ones(sold.sum(), bool), pairs), graph.shape), 1)
        return scaled(viewed, rows=power(viewed.sum(axis=1), -EXPONENT))

    def _through(
        self,
        links: Sequence[Link],
        groups: csr_array,
        votes: Floats | float,
        owners: NDArray[np.int32],
        ages: Floats,
    ) -> Hops | None:
        """`groups` are baskets or steps by products, and `votes` has one for each entry."""
        if not groups.nnz:
            return None
        sizes = np.diff(groups.indptr)
        strengths = self._strengths[np.repeat(owners, sizes), groups.indices]
        discount = power(sizes, -EXPONENT).astype(np.float32)
        into = scaled(reweighted(groups, strengths * votes), rows=discount)
        half_lives = [link.half_life for link in links]
        liked = reweighted(groups, strengths)
        backs = [
            as_float32(scaled(liked, rows=fade(ages, half_life).astype(np.float32)))
            for half_life in (half_lives if len({*half_lives}) > 1 else half_lives[:1])
        ]
        # Without times, a consumer's baskets are in no order, so none follows another.
        dated = bool(self.sales.period)
        return Hops(into, backs, owners if dated else np.arange(len(owners), dtype=np.int32))


def _steps(sales: Sales) -> tuple[csr_array, Floats, NDArray[np.int32], Floats]:
    """Steps by products, each entry's share of its consumer's vote, and steps' owners and ages."""
    graph, timeline = sales.graph, sales.graph.timeline
    bought = timeline.kind == Kind.PURCHASE
    product, time = timeline.product[bought], timeline.time[bought]
    # The timeline is by consumer too, and within a moment by product.
    consumer = graph.event_consumer
    opens = np.append(True, (consumer[1:] != consumer[:-1]) | (time[1:] != time[:-1]))
    distinct = opens | np.append(True, product[1:] != product[:-1])
    sizes = np.diff(np.flatnonzero(opens[distinct]), append=distinct.sum())
    is_small = sizes <= channels.LARGEST_STEP
    distinct[distinct] = np.repeat(is_small, sizes)
    consumers, products = consumer[distinct], product[distinct]
    starts = np.append(0, np.cumsum(sizes * is_small)).astype(np.int32)
    shape = len(sizes), len(graph.products)
    steps = csr_array((np.ones(len(products), np.float32), products, starts), shape)
    times = reweighted(graph.weights, times_bought(sales))
    votes = 1 / times[consumers, products] if len(products) else np.zeros(0)
    return steps, votes, consumer[opens], sales.ages_of(time[opens])


def times_bought(sales: Sales) -> Dense:
    """For each edge, the number of different moments at which it was bought."""
    graph = sales.graph
    opens = np.append(True, graph.event_time[1:] != graph.event_time[:-1])
    opens[graph.edge_starts] = True
    return np.add.reduceat(opens, graph.edge_starts, dtype=np.float32)


def postings(tokens: csr_array, sales: Floats) -> csr_array:
    """Tokens by sold products, cut to `TOKEN_FAN_OUT` a token."""
    matrix = tokens[: len(sales)].T.tocsr()
    by_sales = reweighted(matrix, sales[matrix.indices])
    kept = strongest_entries(by_sales, channels.TOKEN_FAN_OUT)
    pairs = row_numbers(matrix)[kept], matrix.indices[kept]
    return as_float32(csr_array((matrix.data[kept], pairs), matrix.shape))


def strongest_entries(matrix: csr_array, keep: int) -> NDArray[np.bool_]:
    """Which entries are among the `keep` largest of their row. Ties go to the lower column."""
    kept = np.ones(matrix.nnz, bool)
    for row in np.flatnonzero(np.diff(matrix.indptr) > keep):
        first, last = matrix.indptr[row : row + 2]
        kept[first + np.argsort(-matrix.data[first:last], kind="stable")[keep:]] = False
    return kept
