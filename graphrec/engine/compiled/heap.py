"""The best n keys so far, as a binary heap with the worst on top. See `selection` for keys."""

from typing import Any

from graphrec.engine.compiled.jit import in_place, inlined
from graphrec.engine.compiled.simd import bits_of, float_of
from graphrec.engine.selection import LAST_INDEX, Keys


@inlined
def key_of(score: Any, target: Any, reached: Any) -> Any:
    return bits_of(score) << 32 | (LAST_INDEX - target) << 1 | reached


@in_place
def offer(heaps: Keys, row: int, key: int) -> Any:
    """Keep the key if it beats the worst, and return a score that any better key exceeds."""
    size = heaps.shape[1]
    if key > heaps[row, 0]:
        at, child = 0, 1
        while child < size:
            if child + 1 < size:
                child += heaps[row, child + 1] < heaps[row, child]
            if heaps[row, child] >= key:
                break
            heaps[row, at] = heaps[row, child]
            at, child = child, 2 * child + 1
        heaps[row, at] = key
    # Just under the worst score, since an equal one with a lower index may yet come.
    return float_of(max((heaps[row, 0] >> 32) - 1, 0))
