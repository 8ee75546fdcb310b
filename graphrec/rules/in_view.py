"""Conditions on the product in view, such as `category={category}` or `product in {links}`."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphrec.graph import Graph
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import clean_id
from graphrec.rules.attributes import ID, attribute, attribute_names
from graphrec.rules.conditions import Condition
from graphrec.rules.matching import meeting

InView: TypeAlias = Mapping[str, tuple[str, ...]]
"""For each attribute that stands in braces, its values on the product in view."""

_REFERENCE = re.compile(r"\{([^{}]+)\}")


def references(values: Iterable[str]) -> list[str]:
    """The attributes that stand in braces among a condition's values."""
    return [found[1].strip() for found in map(_REFERENCE.fullmatch, values) if found]


def referred_to(texts: Iterable[str], attributes: Collection[str] = ()) -> list[str]:
    parsed = (Condition.parse(text, attributes) for text in texts)
    return list(dict.fromkeys(name for each in parsed for name in references(each.values)))


def meeting_in_view(graph: Graph, condition: Condition, in_view: InView) -> NDArray[np.bool_]:
    """The values take the braces' place after parsing, so none is ever read as syntax."""
    tested = attribute(graph, condition.attribute)
    values: list[str] = []
    for value in condition.values:
        if names := references([value]):
            attribute(graph, names[0])  # An unknown one is an error.
            values += in_view.get(names[0], ())
        else:
            values.append(value)
    if not values:
        # With no value to compare, no product has the same one and every product differs.
        return np.full(tested.size, condition.negated)
    if condition.attribute == ID and ID not in attribute_names(graph):
        values = _ids(graph, values)
    return meeting(replace(condition, values=tuple(values)), tested)


def _ids(graph: Graph, values: list[str]) -> list[str]:
    """A cell of links is often one text, such as `P01, P02`."""
    known = id_index(graph.all_products).find(map(clean_id, values)) >= 0
    parts = ([v] if is_id else re.split("[,;]", v) for v, is_id in zip(values, known, strict=True))
    return [clean_id(each) for part in parts for each in part]
