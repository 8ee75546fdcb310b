"""Between ids and indices without pandas, whose every call costs more than scoring a list."""

import weakref
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from graphrec.graph.numbering import positions_in

MOST_AS_OBJECTS = 100_000
"""Python's strings and dictionaries take a tenth of the time, and ten times the memory."""


class _SortedHashes:
    def __init__(self, ids: "pd.Index[str]") -> None:
        self._ids, step = ids.array, MOST_AS_OBJECTS // 10
        blocks = (ids[start : start + step].tolist() for start in range(0, len(ids), step))
        hashes = np.fromiter(map(hash, chain.from_iterable(blocks)), np.int64, len(ids))
        self._order = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._order]

    def get(self, id_: str, default: int) -> int:
        at = int(self._hashes.searchsorted(wanted := hash(id_)))
        while at < len(self._hashes) and self._hashes[at] == wanted:
            if self._ids[index := int(self._order[at])] == id_:
                return index
            at += 1
        return default


class IdIndex:
    def __init__(self, ids: "pd.Index[str]") -> None:
        indices = (
            _SortedHashes(ids)
            if len(ids) > MOST_AS_OBJECTS
            else {id_: index for index, id_ in enumerate(ids.tolist())}
        )
        self.get: Callable[[str, int], int] = indices.get
        # A copy, since this must not keep its own key in the cache alive.
        self._ids = ids.copy()
        self._rows: tuple[pd.Index[str], NDArray[np.int32]] | None = None

    def find(self, ids: Iterable[str]) -> NDArray[np.intp]:
        """Each id's index, or -1."""
        return np.array([self.get(each, -1) for each in ids], np.intp)

    def of_rows(self, rows: "pd.Index[str]") -> NDArray[np.int32]:
        """The indices of a catalogue's rows."""
        known = self._rows
        if known is None or not known[0].equals(rows):
            known = self._rows = rows.copy(), positions_in(self._ids, rows)
        return known[1]


# An Index cannot be hashed, so the key is its `id`, which is removed when it is freed.
_cache: dict[int, IdIndex] = {}


def id_index(ids: "pd.Index[str]") -> IdIndex:
    """Graphs that differ only in attributes share their ids, and so this."""
    if id(ids) not in _cache:
        _cache[id(ids)] = IdIndex(ids)
        weakref.finalize(ids, _cache.pop, id(ids), None)
    return _cache[id(ids)]


class _ArrowTexts:
    def __init__(self, texts: pa.Array) -> None:
        self._texts = texts

    def __getitem__(self, index: int) -> Any:
        return self._texts[index].as_py()


Texts: TypeAlias = list[Any] | _ArrowTexts
"""It gives each text quickly by its index, or None for one that is missing."""


def by_index(texts: "pd.Index[str] | pd.Series[str]") -> Texts:
    array = pa.array(texts.array)
    return _ArrowTexts(array) if len(array) > MOST_AS_OBJECTS else list(array.to_pylist())
