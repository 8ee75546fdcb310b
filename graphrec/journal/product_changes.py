"""Making product changes in a catalogue, and how long they outlast a model."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import cast

import pandas as pd

from graphrec.graph.attribute_values import JSON_TYPES, Value, typed_value
from graphrec.graph.catalogue import DTYPES, Catalogue, attribute_types, to_values
from graphrec.journal.change_log import ProductChange


def changed_columns(
    catalogue: Catalogue, changes: Iterable[ProductChange], *, stored: bool
) -> Catalogue:
    """Whole columns with the changes made, as `with_catalogue` takes them.

    The catalogue of a `stored` graph may hold a change that has since been dropped.
    """
    types = attribute_types(catalogue)
    values: defaultdict[str, dict[str, Value]] = defaultdict(dict)
    for change in changes:
        if (name := change.attribute) not in types and change.value is not None:
            # The attribute stays if the change is dropped, since rules may name it.
            types[name], values[name] = JSON_TYPES[type(change.value)], {}
        if stored or not change.dropped:
            # A newer model may have another type for the attribute.
            with suppress(ValueError, KeyError):
                value = typed_value(name, change.stored_value, types[name])
                values[name][change.product] = value
    # The catalogue keeps its index where it can, since a new one has to be hashed again.
    index = catalogue.index
    if new_ids := {product for each in values.values() for product in each if product not in index}:
        index = index.astype("str").union(pd.Index(list(new_ids), dtype="str"))
    columns = {}
    for name, changed in values.items():
        new = pd.array(list(changed.values()), DTYPES[types[name]])
        old = catalogue[name] if name in catalogue else pd.Series(new[:0], index[:0])
        columns[name] = (old if old.index.is_(index) else old.reindex(index)).array.copy()
        columns[name][list(map(index.get_loc, changed))] = new
    return pd.DataFrame(columns, index, copy=False)


def outdated(
    changes: Mapping[int, ProductChange], catalogue: Catalogue, made: Mapping[str, int], held: int
) -> list[int]:
    """The numbers of the changes that a new model's catalogue ends.

    That is when the attribute's catalogue was `made` after the change. A store had received the
    changes up to the number `held`, so where it differs from one, someone has written there since.
    """
    values = catalogue_values(catalogue, list(changes.values()))
    return [
        number
        for (number, change), value in zip(changes.items(), values, strict=True)
        if made.get(change.attribute, 0) > change.time
        or (number <= held and value != change.stored_value)
    ]


def lacking(
    changes: Mapping[int, ProductChange], held: int, ended: Collection[int]
) -> list[ProductChange]:
    """Those that a graph does not hold yet, and that its catalogue has not ended."""
    return [change for at, change in changes.items() if at > held and at not in ended]


def catalogue_values(catalogue: Catalogue, changes: Sequence[ProductChange]) -> list[Value]:
    """The catalogue's value for each change's product and attribute."""
    rows: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for product, name, *_ in changes:
        if name in catalogue and product in catalogue.index:
            rows[name][product] = cast(int, catalogue.index.get_loc(product))
    values = {
        name: dict(zip(own, to_values(catalogue[name].array.take([*own.values()])), strict=True))
        for name, own in rows.items()
    }
    return [values.get(change.attribute, {}).get(change.product) for change in changes]
