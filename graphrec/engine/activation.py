"""Activation on one side of the graph, for a block of consumers. Algorithms are written in this.

It starts as a sparse `Frontier`. A hop that keeps only the strongest nodes leaves it sparse, and
an exact hop turns it into dense `Lanes`, so one formula serves the bounded walk and the exact one.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.hop import Floats, Hop, reweighted, row_numbers, scaled
from graphrec.engine.kernels import Dense, Kernels
from graphrec.engine.plain import dense_row
from graphrec.engine.selection import Keys, Selection


class Activation(ABC):
    kernels: Kernels

    @abstractmethod
    def hop(self, hop: Hop, *, plus: Any = None, keep: int | None = None) -> "Activation":
        """`self · hop + plus`, exact, or bounded to the `keep` strongest nodes of each row."""

    def without(self, nodes: "Frontier") -> Self:
        """Zero the given nodes. Only what an exact hop gives can do so."""
        raise NotImplementedError

    def dense(self) -> Dense:
        """Rows by nodes."""
        raise NotImplementedError

    @abstractmethod
    def __add__(self, other: Any) -> "Activation": ...

    @abstractmethod
    def __mul__(self, factor: float | Floats) -> Self:
        """Scale by one number, or each row by its own."""


@dataclass(frozen=True, eq=False)
class Frontier(Activation):
    kernels: Kernels
    rows: csr_array

    def hop(self, hop: Hop, *, plus: Any = None, keep: int | None = None) -> Activation:
        if keep is not None:
            return self.push(hop.bounded, plus=plus, keep=keep)
        return Lanes(self.kernels, self.kernels.spread(self.rows, hop)).gain(plus)

    def push(self, hop: Hop, *, plus: Self | None = None, keep: int | None = None) -> Self:
        """A hop that stays sparse, whether or not it keeps every node."""
        added = None if plus is None else plus.rows
        return replace(self, rows=self.kernels.push(self.rows, hop.by_source, added, keep))

    def strongest(self, keep: int) -> Self:
        rows, nodes = self.rows.shape
        nothing = replace(self, rows=csr_array((rows, 1), dtype=np.float32))
        return nothing.push(Hop(csr_array((1, nodes))), plus=self, keep=keep)

    def with_values(self, values: Floats) -> Self:
        return replace(self, rows=reweighted(self.rows, values.astype(np.float32, copy=False)))

    def __add__(self, other: "Frontier | Lanes") -> Any:
        if isinstance(other, Lanes):
            return other + self
        return replace(self, rows=self.rows + other.rows)

    def __mul__(self, factor: float | Floats) -> Self:
        factors = np.full(self.rows.shape[0], factor, np.float32)
        return replace(self, rows=scaled(self.rows, rows=factors))

    def dense(self) -> Dense:
        return np.asarray(self.rows.toarray())


@dataclass(frozen=True, eq=False)
class Lanes(Activation):
    kernels: Kernels
    lanes: Dense

    def hop(self, hop: Hop, *, plus: Any = None, keep: int | None = None) -> "Lanes":
        assert keep is None, "a bounded walk never becomes dense"
        return Lanes(self.kernels, self.kernels.carry(self.lanes, hop)).gain(plus)

    def gain(self, other: "Frontier | Lanes | None") -> Self:
        """Add in place, which is only safe on lanes that nothing else has seen."""
        if isinstance(other, Lanes):
            np.add(self.lanes, other.lanes, out=self.lanes)
        elif other is not None:
            self.lanes[other.rows.indices, row_numbers(other.rows)] += other.rows.data
        return self

    def without(self, nodes: Frontier) -> Self:
        """Zero the given nodes, in place like `gain`."""
        self.lanes[nodes.rows.indices, row_numbers(nodes.rows)] = 0
        return self

    def __add__(self, other: "Frontier | Lanes") -> "Lanes":
        if isinstance(other, Lanes):
            return replace(self, lanes=self.lanes + other.lanes)
        return replace(self, lanes=self.lanes.copy()).gain(other)

    def __mul__(self, factor: float | Floats) -> Self:
        return replace(self, lanes=self.lanes * np.asarray(factor, np.float32))

    def dense(self) -> Dense:
        return self.lanes.T


@dataclass(frozen=True, eq=False)
class Scores:
    """`source · last + plus`, with the last hop still to make, so that top-n can share its pass."""

    source: Activation
    last: Hop
    plus: Activation | None = None
    rounds: NDArray[np.int64] | None = None
    """For a walk with a tolerance: the round in which each row settled, or 0 if it did not."""

    def activation(self) -> Activation:
        """Make the last hop."""
        if isinstance(self.source, Frontier):
            return self.source.push(self.last, plus=self._sparse_plus)
        return self.source.hop(self.last, plus=self.plus)

    def rows(self) -> Iterator[Dense]:
        """Each row's scores in turn. A sparse block is never dense all at once."""
        result = self.activation()
        if isinstance(result, Frontier):
            return (dense_row(result.rows, row) for row in range(result.rows.shape[0]))
        return iter(np.ascontiguousarray(result.dense()))

    def at(self, target: int) -> Dense:
        """Each row's score for one target."""
        result = self.activation()
        if isinstance(result, Frontier):
            return np.asarray(result.rows[:, [target]].toarray()[:, 0])
        return np.array(result.dense()[:, target])

    def top(self, selection: Selection) -> Keys:
        """Each row's choices, best first."""
        source, last = self.source, self.last
        if isinstance(source, Frontier):
            plus = self._sparse_plus.rows if self._sparse_plus else None
            keys = source.kernels.push_top(source.rows, last.by_source, plus, selection)
        else:
            if self.plus is not None:
                source, last = self.activation(), Hop.identity(last.by_source.shape[1])
            assert isinstance(source, Lanes)
            keys = source.kernels.carry_top(source.lanes, last, selection)
        return np.sort(keys)[:, ::-1]

    @property
    def _sparse_plus(self) -> Frontier | None:
        assert isinstance(self.plus, Frontier | None), "a sparse walk adds nothing dense"
        return self.plus
