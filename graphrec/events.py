"""The table of events that readers produce, stores keep and graphs are built from.

One row is one event, in these columns:

    consumer, product   categorical text
    weight              float64
    time                datetime64[ms] in UTC, without a zone; NaT where unknown
    order               categorical text; missing where unknown
    source              categorical text; a fingerprint of the input, set only on events with
                        neither time nor order, which nothing else could tell apart
    standing            int8, a `Standing`
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

Events: TypeAlias = pd.DataFrame

TEXT_COLUMNS = ("consumer", "product", "order", "source")

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


class Standing(IntEnum):
    """What a row means for the graph. Only the first two outlast a merge."""

    COUNTED = 0
    """Adds to an edge."""
    SEEN = 1
    """Under the minimum weight: no edge, but never recommended back."""
    VOID = 2
    """A weight of 0 or less. It can only correct an earlier file."""
    CANCELLED = 3
    """A line of a cancelled order. It takes back the whole order, and may lack its ids."""


def clean_id(value: object) -> str:
    """Spell an id as the graph does: `" 42.0"` and `42` are `"42"`, and e-mail is lower case."""
    text = str(value).strip()
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return text.lower() if "@" in text and _EMAIL.fullmatch(text) else text


def make_events(
    consumer: Any,
    product: Any,
    *,
    weight: Any = 1.0,
    time: Any = None,
    order: Any = None,
    source: Any = None,
    standing: Any = Standing.COUNTED,
) -> Events:
    """Build the table from columns of equal length, whose ids are already clean."""
    size = len(consumer)
    return pd.DataFrame(
        {
            "consumer": _text(consumer, size),
            "product": _text(product, size),
            "weight": np.full(size, weight, np.float64),
            "time": np.full(size, np.asarray(time, "datetime64[ms]")),
            "order": _text(order, size),
            "source": _text(source, size),
            "standing": np.full(size, standing, np.int8),
        },
        copy=False,
    )


def concat_events(tables: Sequence[Events]) -> Events:
    """Stack tables, so that equal texts share a category code."""
    tables = [table for table in tables if len(table)] or [make_events([], [])]
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    return pd.DataFrame(
        {
            name: union_categoricals([table[name] for table in tables])
            if name in TEXT_COLUMNS
            else np.concatenate([table[name].to_numpy() for table in tables])
            for name in tables[0].columns
        },
        copy=False,
    )


def _text(values: Any, size: int) -> "pd.Categorical[str]":
    if values is None:
        return pd.Categorical.from_codes(np.full(size, -1, np.int8), pd.Index([], dtype="str"))
    column = pd.Categorical(values)
    return pd.Categorical.from_codes(column.codes, column.categories.astype("str"))
