"""Exact hops that carry `LANES` consumers side by side. A block costs one pass over the edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.compiled.arrays import Rows, blank_lanes, full_width, rows_of
from graphrec.engine.compiled.heap import key_of, offer
from graphrec.engine.compiled.vectors import (
    above,
    add,
    inlined,
    kernel,
    load,
    lowest_bit,
    splat,
    store,
    times,
)
from graphrec.engine.kernels import LANES, Dense
from graphrec.engine.selection import Keys, Selection


def spread(rows: csr_array, by_source: csr_array) -> Dense:
    result = blank_lanes(by_source.shape[1])
    _spread(rows_of(rows), rows_of(by_source), result)
    return result[:, : rows.shape[0]]


def carry(lanes: Dense, by_target: csr_array) -> Dense:
    result = blank_lanes(by_target.shape[0])
    _carry(full_width(lanes), rows_of(by_target), result)
    return result[:, : lanes.shape[1]]


def carry_top(lanes: Dense, by_target: csr_array, selection: Selection) -> Keys:
    heaps = np.zeros((LANES, selection.n), np.int64)
    excluded, bias = rows_of(selection.excluded), selection.shelf.bias
    _carry_top(full_width(lanes), rows_of(by_target), excluded, bias, selection.reached_only, heaps)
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
def _gather(lanes: Dense, hop: Rows, target: int) -> Any:
    total = splat(0)
    for edge in range(hop.starts[target], hop.starts[target + 1]):
        total = add(total, times(load(lanes, hop.columns[edge]), hop.values[edge]))
    return total


@kernel
def _carry(lanes: Dense, hop: Rows, result: Dense) -> None:
    for target in range(len(result)):
        store(result, target, _gather(lanes, hop, target))


@kernel
def _carry_top(
    lanes: Dense,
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
    for target in range(len(bias)):
        if bias[target] < 0:
            continue
        walk = _gather(lanes, hop, target)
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
                floors[lane] = offer(heaps, lane, key_of(scores[lane], target, reached >> lane & 1))
