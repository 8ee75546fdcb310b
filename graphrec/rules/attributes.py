"""Catalogue attributes in the form that rules need: distinct values, and their products."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.errors import UsageError
from graphrec.graph import Graph
from graphrec.graph.catalogue import AttributeType, attribute_type
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import composed
from graphrec.options import option
from graphrec.rules.conditions import find_attribute

MAX_GROUPINGS = 64
ID = "product"
"""In a condition, the id, unless the catalogue has a column of this name."""

_cache: "WeakKeyDictionary[Graph, dict[str, Attribute]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Attribute:
    """Product `products[i]` has the value `values[codes[i]]`. With a list it has several."""

    name: str
    type: AttributeType
    values: Any
    """An Arrow array without repeats, so that a condition tests each value once."""
    products: NDArray[np.intp]
    codes: NDArray[np.int32]
    size: int
    """How many products there are, with or without a value."""

    def having(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which products have any of the chosen `values`."""
        found = np.zeros(self.size, bool)
        found[self.products[chosen[self.codes]]] = True
        return found

    def texts_of(self, product: int) -> tuple[str, ...]:
        """A product's values, as a condition would spell them."""
        texts, starts, codes = self._by_product
        return tuple(texts[code] for code in codes[starts[product] : starts[product + 1]].tolist())

    @cached_property
    def _by_product(self) -> tuple[list[str], NDArray[np.intp], NDArray[np.int32]]:
        order = self.products.argsort(kind="stable")
        starts = self.products[order].searchsorted(np.arange(self.size + 1))
        return self.values.cast(pa.string()).to_pylist(), starts, self.codes[order]

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return self.having(np.ones(len(self.values), bool))

    @cached_property
    def lower_case(self) -> Any:
        return pc.utf8_lower(self.values.cast(pa.string()))

    @cached_property
    def groupings(self) -> list[NDArray[np.int32]]:
        """Arrays of each product's value, or -1. Every value is in exactly one of them.

        One array is enough unless a product has several values. Values that never occur on the
        same product then share an array, by greedy graph colouring.
        """
        colours = np.zeros(len(self.values), np.int32)
        if self.type == "list":
            ones = np.ones(len(self.codes), bool)
            has = csr_array((ones, (self.products, self.codes)), (self.size, len(self.values)))
            longest = np.diff(has.indptr).max(initial=0)
            if longest > MAX_GROUPINGS:
                raise self._too_many()
            together = (has.T @ has).tocsr()
            for value in np.flatnonzero(np.diff(together.indptr) > 1):
                others = together.indices[together.indptr[value] : together.indptr[value + 1]]
                taken = np.bincount(colours[others[others < value]], minlength=MAX_GROUPINGS)
                if taken.all():
                    raise self._too_many()
                colours[value] = taken.argmin()
        groups = np.full((colours.max(initial=0) + 1, self.size), -1, np.int32)
        groups[colours[self.codes], self.products] = self.codes
        return list(groups)

    def _too_many(self) -> UsageError:
        return UsageError(f"cannot group by {self.name}, whose lists overlap in too many ways.")


def attribute_names(graph: Graph) -> list[str]:
    return [str(name) for name in graph.catalogue.columns.tolist()]


def attribute(graph: Graph, name: str) -> Attribute:
    """An attribute of `graph.all_products`, worked out once for each graph."""
    names = attribute_names(graph)
    if (found := find_attribute(name, names) or find_attribute(name, [ID])) is None:
        known = f"They have: {', '.join(names)}. " if names else ""
        raise UsageError(
            f'cannot apply, as products have no attribute "{name}". {known}'
            f"{option('products')} adds a catalogue."
        )
    known_attributes = _cache.setdefault(graph, {})
    if found not in known_attributes:
        known_attributes[found] = _encode(graph, found)
    return known_attributes[found]


def _encode(graph: Graph, name: str) -> Attribute:
    if name not in graph.catalogue:
        every = np.arange(len(graph.all_products))
        ids = _arrow(graph.all_products)
        return Attribute(ID, "text", ids, every, every.astype(np.int32), len(every))
    column = graph.catalogue[name]
    kind = attribute_type(column)
    cells = _arrow(column.astype("str") if kind == "text" else column)
    if kind == "text" and _holds_lists(name, cells):
        kind, cells = "list", pc.split_pattern_regex(cells, r"\s*\|\s*")
    products = id_index(graph.all_products).of_rows(column.index)
    if kind == "list":
        products, cells = products[pc.list_parent_indices(cells).to_numpy()], cells.flatten()
    if kind in ("text", "list"):
        cells = composed(cells)
    products = products[cells.is_valid().to_numpy(zero_copy_only=False)].astype(np.intp)
    encoded = cells.drop_null().dictionary_encode()
    codes = encoded.indices.to_numpy()
    return Attribute(name, kind, encoded.dictionary, products, codes, len(graph.all_products))


def _holds_lists(name: str, texts: Any) -> bool:
    """Format 1, and a graph of the user's own, hold a list as the text `a|b`."""
    if not pc.any(pc.match_substring(texts, "|")).as_py():
        return False
    from graphrec.reading.vocabulary import is_prose

    return not is_prose(name)


def _arrow(values: Any) -> Any:
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
