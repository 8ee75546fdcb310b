"""Comparing the matrix scores with those of a walk that shares no code with them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphrec.algorithms.base import Algorithm
from graphrec.graph import Graph
from graphrec.model import Model
from graphrec.progress import progress

Walk = Callable[[Algorithm, str], Mapping[str, float]]
"""A consumer's scores by product id. A product that is left out scores 0."""

TOLERANCE = 1e-5

_UNPRUNED = {"neighbours": None, "max_active": 10**9}


@dataclass(frozen=True)
class Check:
    algorithm: str
    parameters: dict[str, Any]
    consumers: int
    largest_difference: float
    ok: bool


@dataclass(frozen=True)
class Verification:
    algorithms: list[Check]
    notes: list[str] = field(default_factory=list)
    """Sentences for the user."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Further fields of the JSON report."""

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.algorithms)

    def to_dict(self) -> dict[str, Any]:
        checks = [asdict(check) for check in self.algorithms]
        return {
            "ok": self.ok,
            "tolerance": TOLERANCE,
            "algorithms": checks,
            **self.facts,
            "notes": self.notes,
        }


def compare(
    graph: Graph, algorithms: Sequence[Algorithm], walk: Walk, *, sample: int, seed: int
) -> Verification:
    """Check each algorithm on every product that each of a sample of consumers does not have."""
    buyers = np.flatnonzero(graph.consumer_degrees)
    chosen = np.random.default_rng(abs(seed)).permutation(buyers)[:sample]
    checks, notes = [], []
    with progress("Verifying", len(algorithms) * len(chosen)) as advance:
        for asked in algorithms:
            algorithm, largest = _unpruned(asked), 0.0
            if _UNPRUNED.keys() & asked.model_dump(exclude_defaults=True):
                notes.append(f"{asked.name} was checked without its pruning.")
            model = Model(graph, algorithm)
            for index in chosen:
                consumer = graph.consumers[int(index)]
                walked = pd.Series(walk(algorithm, consumer), dtype=float)
                barred = np.union1d(graph.weights[[index]].indices, graph.seen[[index]].indices)
                difference = _difference(model.scores(consumer), walked, barred, algorithm.floor)
                largest = max(largest, difference)
                advance(1)
            ok = largest <= TOLERANCE
            checks.append(Check(algorithm.name, algorithm.parameters(), len(chosen), largest, ok))
    return Verification(checks, notes)


def _unpruned(algorithm: Algorithm) -> Algorithm:
    """Where two nodes all but tie at a cut, float32 and float64 may each rightly keep another."""
    parameters = algorithm.parameters()
    lifted = {key: value for key, value in _UNPRUNED.items() if parameters.get(key)}
    return algorithm.of(parameters | lifted)


def _difference(
    core: "pd.Series[float]", walked: "pd.Series[float]", barred: Any, floor: float
) -> float:
    if not walked.index.isin(core.index).all() or not np.isfinite(walked).all():
        return 1.0
    ours, theirs = core.to_numpy(), walked.reindex(core.index, fill_value=0).to_numpy()
    size = np.maximum(np.maximum(np.abs(ours), np.abs(theirs)), floor * np.abs(ours).max())
    relative = np.abs(ours - theirs) / np.maximum(size, np.finfo(np.float32).tiny / TOLERANCE)
    return float(np.delete(relative, barred).max(initial=0))
