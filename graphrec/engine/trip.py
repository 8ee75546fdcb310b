"""The round trip product → consumer → product, exact or through a pruned product network."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.activation import Activation, Frontier, Scores
from graphrec.engine.hop import Hop, reweighted
from graphrec.engine.kernels import Kernels
from graphrec.engine.workers import SPARSE_BLOCK, Workers
from graphrec.errors import UsageError


@dataclass(eq=False)
class Trip:
    out: Hop
    back: Hop
    neighbours: int | None = None
    """Keep each product's strongest edges to so many others, besides the one to itself."""

    def __post_init__(self) -> None:
        self._network: Hop | None = None
        self._building = Lock()

    def scores(self, start: Activation) -> Scores:
        if self.neighbours is None:
            return Scores(start.hop(self.out), self.back)
        return Scores(start, self.network_for(start))

    def network_for(self, start: Activation) -> Hop:
        """The whole network if it is built. If not, just the rows that `start` sends from."""
        if self._network is not None or not isinstance(start, Frontier):
            return self.prepare(Workers(start.kernels))
        return self._build(np.unique(start.rows.indices), Workers(start.kernels))

    def prepare(self, workers: Workers) -> Hop:
        """Build the whole network, once, ahead of a job that will use most of it."""
        with self._building:
            if self._network is None:
                self._network = self._build(np.arange(self.out.by_source.shape[0]), workers)
            return self._network

    def _build(self, products: NDArray[np.integer[Any]], workers: Workers) -> Hop:
        assert self.neighbours is not None
        size = self.out.by_source.shape[0]
        keep = min(self.neighbours, size)
        back = self.back.bounded
        reach = reweighted(self.out.by_source[products], 1) @ np.diff(back.by_source.indptr)
        room = int(np.minimum(reach, keep).sum()) + len(products)
        if room >= 2**31:
            raise UsageError(f"neighbours={keep} makes the network too large. Use fewer.")
        # Filled in place: stacking the blocks would hold the largest array of all twice.
        indices, data = np.empty(room, np.int32), np.empty(room, np.float32)
        indptr, used = np.zeros(size + 1, np.int32), 0

        def strongest_edges(block: slice) -> tuple[slice, csr_array]:
            return block, _network_rows(self.out, back, products[block], keep, workers.kernels)

        for block, rows in workers.map(strongest_edges, len(products), SPARSE_BLOCK, "Pruning"):
            indices[used : used + rows.nnz], data[used : used + rows.nnz] = rows.indices, rows.data
            indptr[products[block] + 1] = np.diff(rows.indptr)
            used += rows.nnz
        parts = data[:used], indices[:used], np.cumsum(indptr, dtype=np.int32)
        return Hop(csr_array(parts, (size, size)))


def _network_rows(
    out: Hop, back: Hop, products: NDArray[np.integer[Any]], keep: int, kernels: Kernels
) -> csr_array:
    buyers = out.by_source[products]
    loops = buyers.multiply(back.by_target[products]).sum(axis=1)
    own = np.arange(len(products) + 1, dtype=np.int32)
    # Lifted above every other edge, the loop is always kept and takes no neighbour's place.
    lift = np.full(len(products), np.inf, np.float32)
    lifted = csr_array(
        (lift, products.astype(np.int32), own), (len(products), out.by_source.shape[0])
    )
    rows = kernels.push(buyers, back.by_source, lifted, keep + 1)
    rows.data[np.flatnonzero(rows.indices == np.repeat(products, np.diff(rows.indptr)))] = loops
    return rows
