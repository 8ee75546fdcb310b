"""Exact hops that carry `LANES` consumers side by side. A block costs one pass over the edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.compiled.arrays import Rows, blank_lanes, full_width, rows_of
from graphrec.engine.compiled.heap import key_of, offer
from graphrec.engine.compiled.jit import inlined, kernel
from graphrec.engine.compiled.simd import (
    above,
    add,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
    times,
)
from graphrec.engine.hop import Hop
from graphrec.engine.kernels import LANES, Dense
from graphrec.engine.selection import Keys, Selection

# From so many visits an edge, one pass over all edges beats scattering row by row.
_CROWDED = 2
# Lanes are read in no order, so each is fetched so many edges before it is needed.
_AHEAD = 12


def spread(rows: csr_array, hop: Hop) -> Dense:
    by_source = hop.by_source
    visits = (by_source.indptr[rows.indices + 1] - by_source.indptr[rows.indices]).sum()
    if visits > _CROWDED * by_source.nnz:
        return carry(rows.T.toarray(order="C"), hop)
    result = blank_lanes(by_source.shape[1])
    _spread(rows_of(rows), rows_of(by_source), result)
    return result[:, : rows.shape[0]]


def carry(lanes: Dense, hop: Hop) -> Dense:
    targets, edges = hop.sweep
    result = blank_lanes(len(targets))
    _carry(full_width(lanes), targets, rows_of(edges), result)
    return result[:, : lanes.shape[1]]


def carry_top(lanes: Dense, hop: Hop, selection: Selection) -> Keys:
    targets, edges = hop.sweep
    heaps = np.zeros((LANES, selection.n), np.int64)
    rules = rows_of(selection.excluded), selection.candidates.bias, selection.reached_only
    _carry_top(full_width(lanes), targets, rows_of(edges), *rules, heaps)
    return heaps[: lanes.shape[1]]


@kernel
def _spread(rows: Rows, hop: Rows, result: Dense) -> None:
    for target in range(len(result)):
        store(result, target, splat(0))
    for lane in range(len(rows.starts) - 1):
        for entry in range(rows.starts[lane], rows.starts[lane + 1]):
            source, amount = rows.columns[entry], rows.values[entry]
            for edge in range(hop.starts[source], hop.starts[source + 1]):
                result[hop.columns[edge], lane] += amount * hop.values[edge]


@inlined
def _gather(lanes: Dense, hop: Rows, row: int) -> Any:
    total, last = splat(0), np.uint64(len(hop.columns) - 1)
    for edge in range(hop.starts[row], hop.starts[row + 1]):
        prefetch(lanes, hop.columns[min(np.uint64(edge) + np.uint64(_AHEAD), last)])
        total = add(total, times(load(lanes, hop.columns[edge]), hop.values[edge]))
    return total


@kernel
def _carry(lanes: Dense, targets: NDArray[np.uint32], hop: Rows, result: Dense) -> None:
    for row, target in enumerate(targets):
        store(result, target, _gather(lanes, hop, row))


@kernel
def _carry_top(
    lanes: Dense,
    targets: NDArray[np.uint32],
    hop: Rows,
    excluded: Rows,
    bias: NDArray[np.float32],
    reached_only: bool,
    heaps: Keys,
) -> None:
    barred = np.zeros(len(bias), np.int64)
    for lane in range(len(excluded.starts) - 1):
        for entry in range(excluded.starts[lane], excluded.starts[lane + 1]):
            barred[excluded.columns[entry]] |= 1 << lane
    floors = np.zeros(LANES, np.float32)
    scores = np.empty(LANES, np.float32)
    for row, target in enumerate(targets):
        if bias[target] < 0:
            continue
        walk = _gather(lanes, hop, row)
        score = add(walk, splat(bias[target]))
        contenders = above(score, load(floors, 0)) & ~barred[target]
        if contenders:
            reached = above(walk, splat(0))
            if reached_only:
                contenders &= reached
            store(scores, 0, score)
            while contenders:
                lane = lowest_bit(contenders)
                contenders &= contenders - 1
                floors[lane] = offer(
                    heaps, lane, key_of(scores[lane], np.int64(target), reached >> lane & 1)
                )
