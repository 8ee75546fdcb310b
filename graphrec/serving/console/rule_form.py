"""The form that builds a condition from the catalogue's attributes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from graphrec.export.pages.figures import day, number
from graphrec.graph import Graph
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import clean_id
from graphrec.rules.attributes import ID, Attribute, attribute, attribute_names
from graphrec.serving.console.images import holds_images

VALUES = 50

OPERATORS = {
    "text": {"=": "is", "!=": "is not", "~": "contains", "!~": "does not contain"},
    "list": {"=": "has", "!=": "lacks"},
    "number": {
        ">": "is above",
        ">=": "is at least",
        "<": "is below",
        "<=": "is at most",
        "=": "is",
    },
    "date": {">": "is after", "<": "is before", "=": "is"},
    "boolean": {"=": "is"},
}
_SAME = {"={}": "is the same", "!={}": "differs"}
_IN_VIEW = {
    "number": {"<{}": "is lower", ">{}": "is higher", "={}": "is the same"},
    "date": {"<{}": "is earlier", ">{}": "is later"},
    "list": {"={}": "has one in common", "!={}": "has none in common"},
}
_LINKS = "links"
_PRICE = re.compile(r"(variant |regular |sale )?price", re.IGNORECASE)
_LINK = re.compile(r"^(product[ _]?)?(url|link|permalink)$", re.IGNORECASE)


class RuleForm(NamedTuple):
    attributes: list[str]
    chosen: str
    operators: dict[str, str]
    in_view: dict[str, str]
    """The comparisons with the product in view, which take no value."""
    values: list[str]
    """The commonest that hold what has been typed."""
    hint: str
    groups: bool
    """Whether it makes sense to limit how many of each value a list holds."""


def rule_form(graph: Graph, typed: Mapping[str, str], in_view: bool = False) -> RuleForm | None:
    names = [name for name in attribute_names(graph) if not holds_images(name)]
    if not names:
        return None
    names.sort(key=lambda name: name == "name")
    column = attribute(graph, typed["attribute"] if typed.get("attribute") in names else names[0])
    operators, values, hint = OPERATORS[column.type], [], "Choose or type a value"
    if column.type == "boolean":
        values = ["true", "false"]
    elif column.type in ("text", "list"):
        holding = pc.match_substring(column.lower_case, typed.get("value", "").lower())
        counts = np.bincount(column.codes, minlength=len(column.values)) * np.asarray(holding)
        commonest = np.argsort(-counts, kind="stable")[: min(VALUES, np.count_nonzero(counts))]
        values = column.values.take(commonest).to_pylist()
    elif len(column.values):
        low, high = pc.min_max(column.values).as_py().values()
        dated = column.type == "date"
        values = ["today", "today-30"] if dated else []
        hint = " to ".join(map(day if dated else number, (low, high)))
    if column.name == "name":
        operators = {sign: operators[sign] for sign in ("~", "!~", "=", "!=")}
    groups = column.type in ("text", "list") and column.name != "name"
    compared = _IN_VIEW.get(column.type, _SAME) if in_view else {}
    if in_view and _names_products(graph, column):
        compared = compared | {_LINKS: "names the products to list"}
    return RuleForm(names, column.name, operators, compared, values, hint, groups)


def condition(name: str, operator: str, value: str) -> str | None:
    """The text of a rule, with the value quoted where it would otherwise be misread.

    >>> condition("stock", ">", "0"), condition("size", "=", "<5 cm"), condition("size", "!={}", "")
    ('stock>0', 'size="<5 cm"', 'size!={size}')
    """
    if operator == _LINKS:
        return f"{ID} in {{{name}}}"
    if operator.endswith("{}"):
        return f"{name}{operator[:-2]}{{{name}}}"
    if not value:
        return None
    return f'{name}{operator}"{value}"' if value[0] in "=<>'\"" else f"{name}{operator}{value}"


def for_the_widget(names: list[str]) -> list[str]:
    """The first image, price and link. A price of any other name may be the shop's secret."""
    tests = (
        holds_images,
        _PRICE.fullmatch,
        lambda name: _LINK.search(name) and not holds_images(name),
    )
    return list(filter(None, (next(filter(test, names), None) for test in tests)))


def _names_products(graph: Graph, column: Attribute) -> bool:
    texts = column.values[:VALUES].cast("string").to_pylist()
    firsts = [clean_id(re.split("[,;]", text)[0]) for text in texts]
    return 2 * int((id_index(graph.all_products).find(firsts) >= 0).sum()) > len(firsts)
