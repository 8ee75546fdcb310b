"""Stopping an iteration row by row, so that no list depends on the others in its block."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphrec.engine.activation import Frontier, Lanes
from graphrec.engine.hop import Floats


class Settling:
    """Tracks the round in which each row first moved by no more than the tolerance."""

    def __init__(self, rows: int, tolerance: float, first_round: int = 1) -> None:
        self.rounds = np.zeros(rows, np.int64)
        self._tolerance = tolerance
        self._round = first_round

    @property
    def done(self) -> bool:
        return bool(self.rounds.all())

    def hold(self, old: Any, new: Any) -> Any:
        """`new`, but `old` for the rows that have settled."""
        settled = (self.rounds > 0).astype(np.float32)
        return old * settled + new * (1 - settled) if settled.any() else new

    def observe(self, movement: Floats) -> None:
        self.rounds[(self.rounds == 0) & (movement <= self._tolerance)] = self._round
        self._round += 1


def movement(old: Any, new: Any) -> NDArray[np.float32]:
    """The largest change in each row."""
    change = new + old * -1
    if isinstance(change, Lanes):
        return np.asarray(np.abs(change.lanes).max(axis=0))
    return np.asarray(abs(change.rows).max(axis=1).toarray())


def rescaled(activation: Frontier | Lanes) -> Frontier | Lanes:
    """Each row's reached nodes, stretched to fill [0, 1]."""
    if isinstance(activation, Lanes):
        values = activation.lanes
        low = values.min(axis=0, where=values > 0, initial=np.inf)
        return replace(activation, lanes=_stretch(values, low, values.max(axis=0)))
    values, counts = activation.rows.data, np.diff(activation.rows.indptr)
    starts = activation.rows.indptr[:-1][counts > 0]
    low, high = (
        np.repeat(extreme.reduceat(values, starts), counts[counts > 0])
        for extreme in (np.minimum, np.maximum)
    )
    return activation.with_values(_stretch(values, low, high))


def _stretch(values: Floats, low: Floats, high: Floats) -> NDArray[np.float32]:
    return np.asarray(np.maximum(values - low, 0) / np.where(high > low, high - low, 1), np.float32)
