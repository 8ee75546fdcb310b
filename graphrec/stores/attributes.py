"""Attributes that arrive value by value, from a database or a live update, as typed columns."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, TypeAlias

import pandas as pd

from graphrec.graph.catalogue import DTYPES, AttributeType, attribute_type
from graphrec.graph.times import in_utc

ProductChanges: TypeAlias = Mapping[str, Mapping[str, Any]]
"""For each product, the new values of some attributes. None clears one."""


def typed_column(
    values: Sequence[Any], index: "pd.Index[str]", default: AttributeType = "text"
) -> "pd.Series[Any]":
    """The column of the one type that fits all values. With none at all, it has the default."""
    types = set(map(type, values)) - {type(None)}
    if not types:
        return pd.Series(None, index, DTYPES[default])
    if types <= {int, float}:
        return pd.Series(values, index, DTYPES["number"])
    if types == {bool}:
        return pd.Series(values, index, DTYPES["boolean"])
    if types <= {date, datetime}:
        moments = [value and in_utc(value) for value in values]
        return pd.Series(moments, index, DTYPES["date"])
    if list in types:
        return pd.Series(list(map(_texts, values)), index, DTYPES["list"])
    return text_column(values, index)


def text_column(values: Sequence[Any], index: "pd.Index[str]") -> "pd.Series[str]":
    return pd.Series([None if each is None else _text(each) for each in values], index, "str")


def python_values(column: "pd.Series[Any]") -> list[Any]:
    """The values from which `typed_column` gives this column again. Dates get the zone UTC."""
    values: list[Any] = column.to_numpy(object).tolist()
    if (kind := attribute_type(column)) == "list":
        values = column.tolist()
    elif kind == "date":
        values = column.dt.tz_localize(UTC).dt.to_pydatetime().tolist()
    missing = column.isna().tolist()
    return [None if gap else value for value, gap in zip(values, missing, strict=True)]


def _texts(value: Any) -> list[str] | None:
    if value is None:
        return None
    items = value if isinstance(value, list) else [value]
    return [_text(item) for item in items if item is not None]


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
