"""An algorithm bound to a graph, and the choice of how to run it for a job of a given size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from graphrec.algorithms.base import Algorithm, Query, Scorer
from graphrec.algorithms.round_trip import Nbi
from graphrec.engine.activation import Scores
from graphrec.engine.kernels import LANES, Kernels, choose_kernels
from graphrec.engine.trip import Trip
from graphrec.engine.workers import SPARSE_BLOCK, Workers, thread_count
from graphrec.graph import Graph
from graphrec.model.histories import Histories

Result = TypeVar("Result")

LONG_JOB = 5e11
"""Edge visits from which exact lists take long enough for pruning to pay."""

# What scipy spends on a row besides its dense hops, in edge visits.
_ROW_COST = 2e5
_PRODUCT_COST = 20


@dataclass(frozen=True, eq=False)
class Fitted:
    graph: Graph
    algorithm: Algorithm
    threads: int | None = None
    kernels: Kernels | None = None
    """Overrides the choice by job size, for tests and benchmarks of one form against the other."""

    @cached_property
    def scorer(self) -> Scorer:
        return self.algorithm.fit(self.graph)

    @cached_property
    def projector(self) -> Scorer:
        """The scorer whose trip is the product network: this one if it has a trip, or else NBI."""
        return self.scorer if self.scorer.trip else Nbi().fit(self.graph)

    @property
    def trip(self) -> Trip:
        assert self.projector.trip is not None
        return self.projector.trip

    def edge_visits(self, rows: int) -> float:
        """What the exact hops of so many rows cost."""
        return float(rows * self.graph.weights.nnz * self.scorer.dense_hops)

    def workers(self, rows: int) -> Workers:
        row_cost = _ROW_COST + _PRODUCT_COST * len(self.graph.products)
        cost = self.edge_visits(rows) + rows * row_cost * self.scorer.sparse_cost
        kernels = self.kernels or choose_kernels(cost if rows > 1 else 0)
        return Workers(kernels, thread_count(self.threads))

    def prepare(self) -> None:
        """Build a pruned network whole, ahead of a job that will use most of it."""
        if (trip := self.scorer.trip) and trip.neighbours:
            trip.prepare(self.workers(len(self.graph.products)))

    def map(
        self, histories: Histories, task: Callable[[slice, Query, Scores], Result]
    ) -> Iterator[Result]:
        """Score the histories block by block, and yield what `task` makes of each."""
        scorer, workers = self.scorer, self.workers(len(histories))
        if len(histories) > SPARSE_BLOCK:
            self.prepare()

        def score(block: slice) -> Result:
            query = histories.query(block)
            return task(block, query, scorer.scores(query, workers.kernels))

        block = LANES if scorer.dense_hops else SPARSE_BLOCK
        return workers.map(score, len(histories), block, "Scoring")
