"""Arrays in the form that the compiled loops take."""

import mmap
import threading
import weakref
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.kernels import LANES, Dense

CACHE_LINE = 64


class Rows(NamedTuple):
    """A CSR matrix with unsigned indices, which spare numba its check for negative ones."""

    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]


def rows_of(matrix: csr_array) -> Rows:
    starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return Rows(
        starts.view(np.uint32), columns.view(np.uint32), np.asarray(matrix.data, np.float32)
    )


def blank_rows(capacities: NDArray[np.integer[Any]]) -> Rows:
    """Room for a kernel to write rows. Pages that it leaves untouched take no memory."""
    room = int(capacities.sum()) + 1
    starts = np.zeros(len(capacities) + 1, np.uint32)
    return Rows(starts, np.empty(room, np.uint32), np.empty(room, np.float32))


def matrix_of(rows: Rows, width: int) -> csr_array:
    used = rows.starts[-1]
    parts = rows.values[:used], rows.columns[:used].view(np.int32), rows.starts.view(np.int32)
    return csr_array(parts, (len(rows.starts) - 1, width))


class _Spare(threading.local):
    """Memory that a thread has finished with. Fresh pages would cost a quarter of a walk's time."""

    def __init__(self) -> None:
        self.blocks: deque[NDArray[np.uint8]] = deque(maxlen=4)


_spare = _Spare()


def blank_lanes(nodes: int) -> Dense:
    """Uninitialised lanes that start on a cache line, so that no vector load straddles two."""
    size, spare = nodes * LANES * 4 + CACHE_LINE, _spare.blocks
    memory = spare.pop() if spare else None
    if memory is None or len(memory) < size:
        memory = np.empty(size, np.uint8)
    # Every view of the lanes keeps this array alive, so the memory is spare only after the last.
    lanes = np.frombuffer(memory.data, np.float32, nodes * LANES, -memory.ctypes.data % CACHE_LINE)
    weakref.finalize(lanes, spare.append, memory)
    return lanes.reshape(nodes, LANES)


def paged_zeros(shape: int | tuple[int, int], dtype: Any = np.float32) -> NDArray[Any]:
    """An array that starts on a page, and whose pages take memory only once they are written."""
    size = int(np.prod(shape))
    pages = mmap.mmap(-1, max(size, 1) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, dtype, size).reshape(shape)


def full_width(lanes: Dense) -> Dense:
    if lanes.shape[1] == LANES:
        return np.ascontiguousarray(lanes)
    return np.pad(lanes, ((0, 0), (0, LANES - lanes.shape[1])))
