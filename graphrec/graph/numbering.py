"""From ids to their indices in a graph."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_CHUNK = 50_000


def categorical(codes: Any, ids: "pd.Index[str]") -> "pd.Categorical[str]":
    """The column with these indices into `ids`, which are distinct. -1 is none."""
    # To check that they are, pandas would make a Python string of each, and keep them all.
    unchecked: Any = getattr(pd.CategoricalDtype, "_from_fastpath", pd.CategoricalDtype)
    return pd.Categorical.from_codes(codes, dtype=unchecked(ids, False), validate=False)


def positions_in(index: "pd.Index[str]", ids: "pd.Index[str]") -> NDArray[np.int32]:
    """As `get_indexer`, which would keep a Python string for each id of the index."""
    if not len(ids):
        return np.zeros(0, np.int32)
    known, wanted = (pa.array(each.astype("str").array) for each in (index, ids))
    return np.asarray(pc.index_in(wanted, known).fill_null(-1))


def text_hashes(texts: "pd.Index[str] | pd.Series[str]", **options: Any) -> NDArray[np.uint64]:
    """By `pandas.util.hash_array`, a few at a time, since it needs them as Python strings."""
    starts = range(0, len(texts) or 1, _CHUNK)
    chunks = (texts.array[at : at + _CHUNK].to_numpy(object) for at in starts)
    return np.concatenate([pd.util.hash_array(c, categorize=False, **options) for c in chunks])


def indices_in(index: "pd.Index[str]", ids: "pd.Series[Any]") -> NDArray[np.int32]:
    """The position in `index` of each row of a categorical column, or -1."""
    found = np.append(positions_in(index, ids.cat.categories), np.int32(-1))
    return np.asarray(found[ids.cat.codes.to_numpy()])


def number(
    ids: "pd.Series[Any]", wanted: NDArray[np.bool_]
) -> "tuple[pd.Index[str], NDArray[np.int32]]":
    """The sorted ids of the wanted rows, and each row's index among them (-1 for none)."""
    present = np.zeros(len(ids.cat.categories) + 1, bool)
    present[ids.cat.codes.to_numpy()[wanted]] = True
    kept = np.flatnonzero(present[:-1])
    index, order = ids.cat.categories[kept].astype("str").sort_values(return_indexer=True)
    numbers = np.full(len(present), -1, np.int32)
    numbers[kept[order]] = np.arange(len(kept))
    return index, numbers[ids.cat.codes.to_numpy()]


def renumber(
    ids: "pd.Index[str]", indices: NDArray[np.int32], also: Any = ()
) -> "tuple[pd.Index[str], NDArray[np.int32]]":
    """The ids that `indices` or `also` name, and the indices among those. -1 stays -1."""
    present = np.zeros(len(ids) + 1, bool)
    present[indices] = present[np.asarray(also, np.intp)] = True
    renumbered = np.append(np.cumsum(present[:-1], dtype=np.int32) - 1, np.int32(-1))
    return ids[present[:-1]], renumbered[indices]
