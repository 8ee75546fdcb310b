"""Sparse hops, one row at a time. A row costs only the edges that it touches.

A row's sums gather in a scratch array. One bit for each target marks where they are, so they are
found again in ascending order without a sort, and the scratch is left clean for the next row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.compiled.arrays import Rows, blank_rows, matrix_of, rows_of
from graphrec.engine.compiled.heap import key_of, offer
from graphrec.engine.compiled.vectors import (
    above,
    add,
    bits_of,
    inlined,
    kernel,
    load,
    lowest_bit,
    splat,
    store,
)
from graphrec.engine.kernels import LANES, Dense
from graphrec.engine.selection import Keys, Selection

Words = NDArray[np.int64]

# A histogram of a float's top bits, the exponent and four more, finds where to cut a row.
_BIN_SHIFT = 19
_BINS = 1 << (31 - _BIN_SHIFT)

# A row with an edge for every so many targets is cheaper to scan whole than to mark.
_CROWDED = 16


def push(
    rows: csr_array, by_source: csr_array, plus: csr_array | None, keep: int | None
) -> csr_array:
    width = by_source.shape[1]
    operands = _operands(rows, by_source, plus)
    result = blank_rows(np.minimum(operands[-1], min(keep or width, width)))
    _push(*operands, width, min(keep or 0, width), result)
    return matrix_of(result, width)


def push_top(
    rows: csr_array, by_source: csr_array, plus: csr_array | None, selection: Selection
) -> Keys:
    heaps = np.zeros((rows.shape[0], selection.n), np.int64)
    shelf = selection.shelf
    _push_top(
        *_operands(rows, by_source, plus),
        rows_of(selection.excluded),
        shelf.bias,
        shelf.by_bias[:0] if selection.reached_only else shelf.by_bias,
        selection.reached_only,
        heaps,
    )
    return heaps


def _operands(
    rows: csr_array, by_source: csr_array, plus: csr_array | None
) -> tuple[Rows, Rows, Rows, Words]:
    """The three matrices, and how many edges each row will touch."""
    added = blank_rows(np.zeros(rows.shape[0], int)) if plus is None else rows_of(plus)
    edges = by_source.indptr[rows.indices + 1] - by_source.indptr[rows.indices]
    work = np.diff(np.concatenate([[0], np.cumsum(edges)])[rows.indptr]) + np.diff(added.starts)
    return rows_of(rows), rows_of(by_source), added, work


@kernel
def _scatter(
    rows: Rows, hop: Rows, plus: Rows, row: int, crowded: bool, scratch: Dense, marks: Words
) -> None:
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        source, amount = rows.columns[entry], rows.values[entry]
        first, last = hop.starts[source], hop.starts[source + 1]
        if crowded:
            for edge in range(first, last):
                scratch[hop.columns[edge]] += amount * hop.values[edge]
        else:
            for edge in range(first, last):
                _deposit(scratch, marks, hop.columns[edge], amount * hop.values[edge])
    for entry in range(plus.starts[row], plus.starts[row + 1]):
        _deposit(scratch, marks, plus.columns[entry], plus.values[entry])


@inlined
def _deposit(scratch: Dense, marks: Words, target: Any, amount: Any) -> None:
    scratch[target] += amount
    marks[target >> np.uint32(6)] |= 1 << (target & 63)


@kernel
def _push(
    rows: Rows, hop: Rows, plus: Rows, work: Words, width: int, keep: int, result: Rows
) -> None:
    marks = np.zeros(-(-width // LANES), np.int64)
    scratch = np.zeros(len(marks) * LANES, np.float32)
    targets, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    histogram, contested = np.zeros(_BINS, np.uint32), np.empty(width + 1, np.int64)
    written = np.uint64(0)
    for row in range(len(work)):
        crowded = work[row] * _CROWDED > width
        _scatter(rows, hop, plus, row, crowded, scratch, marks)
        found = np.uint64(0)
        for word in range(len(marks)):
            bits = marks[word]
            if crowded:
                bits = above(load(scratch, word), splat(0)) | above(splat(0), load(scratch, word))
            marks[word] = 0
            while bits:
                target = np.uint64(word * LANES + lowest_bit(bits))
                bits &= bits - 1
                value = scratch[target]
                scratch[target] = 0
                targets[found], values[found] = target, value
                found += np.uint64(value > 0 if keep else value != 0)
        cut = _cut(targets, values, found, keep, histogram, contested) if 0 < keep < found else 0
        for at in range(found):
            result.columns[written], result.values[written] = targets[at], values[at]
            written += np.uint64(cut == 0 or key_of(values[at], targets[at], 0) >= cut)
        result.starts[row + 1] = written


@kernel
def _cut(
    targets: NDArray[np.uint32],
    values: Dense,
    found: Any,
    keep: int,
    histogram: NDArray[np.uint32],
    contested: Keys,
) -> Any:
    """The key of the `keep`th strongest of the first `found` values, which are all positive."""
    highest, lowest = 0, _BINS
    for at in range(found):
        level = bits_of(values[at]) >> _BIN_SHIFT
        histogram[np.uint64(level)] += 1
        highest, lowest = max(highest, level), min(lowest, level)
    level = highest
    while histogram[level] < keep:
        keep -= histogram[level]
        level -= 1
    histogram[lowest : highest + 1] = 0
    count = np.uint64(0)
    for at in range(found):
        contested[count] = key_of(values[at], targets[at], 0)
        count += np.uint64(bits_of(values[at]) >> _BIN_SHIFT == level)
    return _largest(contested, np.int64(count), keep)


@kernel
def _largest(keys: Keys, count: int, rank: int) -> Any:
    """The `rank`th largest of the first `count` keys, by a quickselect with few branches."""
    low, high = 0, count
    while True:
        middle = (low + high) // 2
        pivot = keys[middle]
        keys[middle] = keys[high - 1]
        split = low
        for at in range(low, high - 1):
            key = keys[at]
            keys[at], keys[split] = keys[split], key
            split += key > pivot
        if split == rank - 1:
            return pivot
        if split >= rank:
            high = split
        else:
            keys[high - 1] = keys[split]
            low = split + 1


@kernel
def _push_top(
    rows: Rows,
    hop: Rows,
    plus: Rows,
    work: Words,
    excluded: Rows,
    bias: Dense,
    by_bias: NDArray[np.int32],
    reached_only: bool,
    heaps: Keys,
) -> None:
    marks = np.zeros(-(-len(bias) // LANES), np.int64)
    scratch = np.zeros(len(marks) * LANES, np.float32)
    padded_bias = np.zeros_like(scratch)
    for target in range(len(bias)):
        padded_bias[target] = bias[target]
    for row in range(len(work)):
        crowded = work[row] * _CROWDED > len(bias)
        _scatter(rows, hop, plus, row, crowded, scratch, marks)
        for entry in range(excluded.starts[row], excluded.starts[row + 1]):
            _deposit(scratch, marks, excluded.columns[entry], np.float32(-np.inf))
        floor = np.float32(0)
        if not crowded:
            # Of the targets that the walk missed, only the first n by bias can be chosen.
            wanted = heaps.shape[1]
            for target in by_bias:
                wanted -= scratch[target] == 0
                marks[target >> 6] |= 1 << (target & 63)
                if wanted == 0:
                    break
        for word in range(len(marks)):
            bits = marks[word]
            if crowded:
                bits = above(add(load(scratch, word), load(padded_bias, word)), splat(floor))
            marks[word] = 0
            while bits:
                at = np.uint64(word * LANES + lowest_bit(bits))
                bits &= bits - 1
                walk = scratch[at]
                scratch[at] = 0
                score = walk + padded_bias[at]
                if score > floor and (walk > 0 or not reached_only):
                    floor = offer(heaps, row, key_of(score, np.int64(at), walk > 0))
            if crowded:
                store(scratch, word, splat(0))
