"""Sparse hops, one row at a time. A row costs only the edges that it touches.

A row's sums gather in a scratch array, which is left clean for the next row. They are found again
through a list of the targets that were touched, or in a crowded row by a scan of them all.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.compiled.arrays import Rows, blank_rows, matrix_of, rows_of
from graphrec.engine.compiled.cutting import BINS, cut_key
from graphrec.engine.compiled.heap import key_of, offer
from graphrec.engine.compiled.jit import inlined, kernel
from graphrec.engine.compiled.simd import above, add, load, lowest_bit, splat, store
from graphrec.engine.kernels import LANES, Dense
from graphrec.engine.selection import Keys, Selection

Words = NDArray[np.int64]
Targets = NDArray[np.uint32]

# A row with an edge for every so many targets is cheaper to scan whole than to list.
_CROWDED = 8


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
    candidates = selection.candidates
    _push_top(
        *_operands(rows, by_source, plus),
        rows_of(selection.excluded),
        candidates.bias,
        candidates.by_bias[:0] if selection.reached_only else candidates.by_bias,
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
    rows: Rows, hop: Rows, plus: Rows, row: int, crowded: bool, scratch: Dense, targets: Targets
) -> Any:
    """Sum a row into the scratch. Unless it is crowded, list and count the targets touched."""
    touched = np.uint64(0)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        source, amount = rows.columns[entry], rows.values[entry]
        first, last = hop.starts[source], hop.starts[source + 1]
        if crowded:
            for edge in range(first, last):
                scratch[hop.columns[edge]] += amount * hop.values[edge]
        else:
            for edge in range(first, last):
                share = amount * hop.values[edge]
                touched = _deposit(scratch, targets, touched, hop.columns[edge], share)
    for entry in range(plus.starts[row], plus.starts[row + 1]):
        touched = _deposit(scratch, targets, touched, plus.columns[entry], plus.values[entry])
    return touched


@inlined
def _deposit(scratch: Dense, targets: Targets, touched: Any, target: Any, amount: Any) -> Any:
    """A sum that cancels to 0 gets its target listed again, so readers must pass over a 0."""
    before = scratch[target]
    scratch[target], targets[touched] = before + amount, target
    return touched + np.uint64(before == 0)


@kernel
def _push(
    rows: Rows, hop: Rows, plus: Rows, work: Words, width: int, keep: int, result: Rows
) -> None:
    marks = np.zeros(-(-width // LANES), np.int64)
    scratch = np.zeros(len(marks) * LANES, np.float32)
    targets, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    histogram, contested = np.zeros(BINS, np.uint32), np.empty(width + 1, np.int64)
    written = np.uint64(0)
    for row in range(len(work)):
        crowded = work[row] * _CROWDED > width
        touched = _scatter(rows, hop, plus, row, crowded, scratch, targets)
        if crowded:
            touched = _scan(scratch, targets)
        found = np.uint64(0)
        for at in range(touched):
            target = targets[at]
            value, scratch[target] = scratch[target], 0
            targets[found], values[found] = target, value
            found += np.uint64(value > 0 if keep else value != 0)
        cut = cut_key(targets, values, found, keep, histogram, contested) if 0 < keep < found else 0
        for at in range(found):
            result.columns[written], result.values[written] = targets[at], values[at]
            written += np.uint64(cut == 0 or key_of(values[at], targets[at], 0) >= cut)
        result.starts[row + 1] = written
        if not crowded:
            _sort(result, row, scratch, marks)


@kernel
def _scan(scratch: Dense, targets: Targets) -> Any:
    """List and count the targets whose sum is not 0."""
    count = np.uint64(0)
    for word in range(len(scratch) // LANES):
        bits = above(load(scratch, word), splat(0)) | above(splat(0), load(scratch, word))
        while bits:
            targets[count] = word * LANES + lowest_bit(bits)
            count += np.uint64(1)
            bits &= bits - 1
    return count


@kernel
def _sort(rows: Rows, row: int, scratch: Dense, marks: Words) -> None:
    """Order a row by target, through a bit for each, so that later sums round as scipy's do."""
    at = np.uint64(rows.starts[row])
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column = rows.columns[entry]
        scratch[column] = rows.values[entry]
        marks[column >> np.uint32(6)] |= 1 << (column & 63)
    for word in range(len(marks)):
        while marks[word]:
            target = np.uint64(word * LANES + lowest_bit(marks[word]))
            marks[word] &= marks[word] - 1
            rows.columns[at], rows.values[at], scratch[target] = target, scratch[target], 0
            at += np.uint64(1)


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
    words = -(-len(bias) // LANES)
    scratch = np.zeros(words * LANES, np.float32)
    padded_bias = np.zeros_like(scratch)
    for target in range(len(bias)):
        padded_bias[target] = bias[target]
    targets = np.empty(2 * len(bias) + 1, np.uint32)
    for row in range(len(work)):
        crowded = work[row] * _CROWDED > len(bias)
        touched = _scatter(rows, hop, plus, row, crowded, scratch, targets)
        for entry in range(excluded.starts[row], excluded.starts[row + 1]):
            barred = excluded.columns[entry]
            touched = _deposit(scratch, targets, touched, barred, np.float32(-np.inf))
        floor = np.float32(0)
        if crowded:
            for word in range(words):
                bits = above(add(load(scratch, word), load(padded_bias, word)), splat(floor))
                while bits:
                    at = word * LANES + lowest_bit(bits)
                    bits &= bits - 1
                    if scratch[at] > 0 or not reached_only:
                        key = key_of(scratch[at] + bias[at], at, scratch[at] > 0)
                        floor = offer(heaps, row, key)
                store(scratch, word, splat(0))
            continue
        # Of the targets that the walk missed, only the first n by bias can be chosen.
        wanted = heaps.shape[1]
        for missed in by_bias:
            if scratch[missed] == 0:
                floor = offer(heaps, row, key_of(bias[missed], np.int64(missed), False))
                wanted -= 1
                if wanted == 0:
                    break
        for listed in range(touched):
            reached = targets[listed]
            walk, scratch[reached] = scratch[reached], 0
            score = walk + bias[reached]
            if score > floor and (walk > 0 or (walk < 0 and not reached_only)):
                floor = offer(heaps, row, key_of(score, np.int64(reached), walk > 0))
