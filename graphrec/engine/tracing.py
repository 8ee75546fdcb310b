"""Running a linear walk backwards, to learn what each product of any history would contribute.

A `Trace` stands in for the starting activation and records what the walk does to it. Replaying
that in reverse from a target costs one walk, however many histories are asked about.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from graphrec.engine.activation import Activation, Frontier, Scores
from graphrec.engine.hop import Floats, Hop, unit_rows
from graphrec.engine.kernels import Dense, Kernels


@dataclass(frozen=True, eq=False)
class Trace(Activation):
    kernels: Kernels
    inputs: "list[tuple[Trace, Callable[[Activation], Activation]]]" = field(default_factory=list)
    """What this was made from, each with the transpose of what was done to it."""

    def hop(self, hop: Hop, *, plus: Any = None, keep: int | None = None) -> "Trace":
        assert keep is None, "keeping the strongest is not linear"
        moved = Trace(self.kernels, [(self, lambda flow: flow.hop(hop.reversed))])
        return moved if plus is None else moved + plus

    def without(self, nodes: Frontier) -> Self:
        """No history is known here. Leaving a consumer out only changes what they already own."""
        return self

    def __add__(self, other: "Trace") -> "Trace":
        return Trace(self.kernels, [(self, lambda flow: flow), (other, lambda flow: flow)])

    def __mul__(self, factor: float | Floats) -> Self:
        return type(self)(self.kernels, [(self, lambda flow: flow * factor)])


def responses(
    walk: Callable[[Frontier], Scores], targets: NDArray[np.integer[Any]], kernels: Kernels
) -> Dense:
    """Targets by products: the score that each target gets from one unit on each product."""
    start = Trace(kernels)
    # A linear walk uses only what every `Activation` has.
    scores = walk(cast(Frontier, start))
    end = cast(Trace, scores.activation())
    order: TopologicalSorter[Trace] = TopologicalSorter()
    unvisited, visited = [end], {end}
    while unvisited:
        step = unvisited.pop()
        for earlier, _ in step.inputs:
            order.add(earlier, step)
            if earlier not in visited:
                visited.add(earlier)
                unvisited.append(earlier)
    flows: dict[Trace, Any] = {
        end: Frontier(kernels, unit_rows(targets, scores.last.by_source.shape[1]))
    }
    for step in order.static_order():
        flow = flows.pop(step)
        for earlier, transpose in step.inputs:
            arriving = transpose(flow)
            flows[earlier] = flows[earlier] + arriving if earlier in flows else arriving
    return np.asarray(flow.dense())
