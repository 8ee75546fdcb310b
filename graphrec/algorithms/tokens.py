"""Products as TF-IDF vectors over the words of their names and the values of their attributes."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from graphrec.engine.hop import as_float32, reweighted, scaled
from graphrec.graph import Graph
from graphrec.graph.catalogue import attribute_type
from graphrec.graph.numbering import positions_in

PROSE_WORDS = 5
"""The average number of words from which a text attribute is split into words, as names are."""
MOST_CHARACTERS = 300
"""Only the start of a long description is read."""
_LABELS = re.compile(
    "categor|kategor|brand|marque|marke|department|aisle|genre|type|group|class|famil|collection"
    "|supplier|vendor|manufacturer|publisher|author|artist",
    re.IGNORECASE,
)
_VOLATILE = re.compile("stock|avail|sale|active|status|visib|publish|enabled", re.IGNORECASE)


def is_descriptive(column: "pd.Series[Any]") -> bool:
    """Whether an attribute says what a product is, and does not change from day to day.

    Such are text, lists, flags such as one for each genre, and numbers that name a category.
    """
    name, kind = str(column.name), attribute_type(column)
    if _LABELS.search(name) and kind != "date":
        return True
    return not _VOLATILE.search(name) and (kind in ("text", "list") or _is_flag(column))


def token_matrix(graph: Graph) -> csr_array:
    """`all_products` by tokens. A row has length 1, so the product of two is their cosine."""
    size = len(graph.all_products)
    names = sorted(
        name for name in graph.catalogue.columns if is_descriptive(graph.catalogue[name])
    )
    rows = positions_in(graph.catalogue.index, graph.all_products)
    cells = (graph.catalogue[name].array.take(rows, allow_fill=True) for name in names)
    columns = [
        _tokens(pd.Series(each), name == "name") for name, each in zip(names, cells, strict=True)
    ]
    matrix = hstack([csr_array((size, 1)), *columns], format="csr")
    products = np.bincount(matrix.indices, minlength=matrix.shape[1])
    matrix = scaled(reweighted(matrix, 1), columns=np.log(size / np.maximum(products, 1)))
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    # A token of one product links nothing, though it makes that product less like the others.
    linking = np.flatnonzero((products > 1) & (products < size))
    matrix = scaled(matrix, rows=1 / np.where(lengths > 0, lengths, 1))
    return as_float32(matrix[:, linking if linking.size else [0]])


def _is_flag(column: "pd.Series[Any]") -> bool:
    kind = attribute_type(column)
    return kind == "boolean" or (kind == "number" and bool(column.dropna().isin([0, 1]).all()))


def _tokens(column: "pd.Series[Any]", is_name: bool) -> csr_array:
    if _is_flag(column):
        return csr_array(column.to_numpy(float, na_value=0)[:, None])
    values = pa.table(column.to_frame("value"))["value"].combine_chunks()
    if pa.types.is_list(values.type):
        rows, tokens = pc.list_parent_indices(values), pc.utf8_lower(pc.list_flatten(values))
    else:
        tokens = pc.utf8_lower(
            pc.utf8_slice_codeunits(values.cast(pa.large_string()), 0, MOST_CHARACTERS)
        )
        rows = pa.array(np.arange(len(tokens)))
        if is_name or (pc.mean(pc.count_substring(tokens, " ")).as_py() or 0) + 1 >= PROSE_WORDS:
            words = pc.split_pattern_regex(tokens, r"[^\pL\pN\pM]+")
            rows, tokens = pc.list_parent_indices(words), pc.list_flatten(words)
            tokens = pc.if_else(pc.greater(pc.utf8_length(tokens), 1), tokens, None)
    encoded = pc.dictionary_encode(tokens.drop_null())
    pairs = rows.filter(tokens.is_valid()).to_numpy(), encoded.indices.to_numpy()
    return csr_array((np.ones(len(encoded)), pairs), (len(values), len(encoded.dictionary) + 1))
