"""An order of visiting targets in which consecutive ones share sources.

A dense hop waits on memory, not on arithmetic. In this order, more of the lanes that it reads are
still in the core's own cache. Each target's sum is its own, so no order changes a result.
"""

import hashlib
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

CACHED_SOURCES = 4096
"""The lanes of so many sources fit in a core's cache, whatever the order."""

_SIGNALS, _SMOOTHINGS = 8, 4
_REMEMBERED = 16

# Tuning weighs the same edges anew in every trial, and their order need not be found again.
_orders: dict[bytes, NDArray[np.uint32]] = {}


class Sweep(NamedTuple):
    targets: NDArray[np.uint32]
    rows: csr_array
    """Their edges, in the same order."""

    @classmethod
    def of(cls, by_target: csr_array) -> Self:
        targets, sources = by_target.shape
        if sources <= CACHED_SOURCES or by_target.nnz <= targets:
            return cls(np.arange(targets, dtype=np.uint32), by_target)
        pattern = hashlib.sha256(by_target.indptr.tobytes()).digest()
        order = _orders.get(pattern)
        if order is None:
            if len(_orders) >= _REMEMBERED:
                _orders.clear()
            _orders[pattern] = order = _by_neighbourhood(by_target)
        return cls(order, by_target[order])


def _by_neighbourhood(by_target: csr_array) -> NDArray[np.uint32]:
    """Noise that is averaged over neighbours again and again comes to agree within a community."""
    edges = by_target.astype(bool).astype(np.float32)
    by_source, of_target = (np.maximum(edges.sum(axis=axis), 1)[:, None] for axis in (0, 1))
    signals = np.random.default_rng(0).standard_normal((edges.shape[0], _SIGNALS), np.float32)
    for _ in range(_SMOOTHINGS):
        signals = edges @ (edges.T @ signals / by_source) / of_target
    return np.lexsort((signals > signals.mean(axis=0)).T).astype(np.uint32)
