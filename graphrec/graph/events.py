"""The table of events that readers produce, stores keep and graphs are built from.

One row is one event, in these columns:

    consumer, product   categorical text
    weight              float64
    time                datetime64[ms] in UTC, without a zone; NaT where unknown
    order               categorical text; missing where unknown
    source              categorical text; one of `LIVE_SOURCES`, or a fingerprint of the input on
                        events with neither time nor order, which nothing else could tell apart
    kind                int8, a `Kind`
    status              int8, an `EventStatus`
    price               float32, of one unit; NaN where unknown. Absent if no input has prices
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from graphrec.graph.numbering import categorical

Events: TypeAlias = pd.DataFrame

TEXT_COLUMNS = ("consumer", "product", "order", "source")

LIVE, REFUND = LIVE_SOURCES = "live", "live refund"
"""The sources of events that no export has brought. A refund of weight 0 is one in full."""

FIRST_RUN = ""


class Bookmark(NamedTuple):
    """How much of a journal a graph holds. A run is one process's time of adding events."""

    runs: Mapping[str, int]
    """For each of the journal's latest runs, the number of the last entry by the run's end."""
    product_changes: int = 0


class Kind(IntEnum):
    """What the consumer did. Purchases make the edges, and the rest show or withdraw interest."""

    PURCHASE = 0
    """The kind to predict, which `target_kind` can choose."""
    VIEW = 1
    CART = 2
    FAVOURITE = 3
    OTHER = 4
    """A real purchase, where another kind is the one to predict."""
    DISMISS = 5
    REMOVE_FROM_CART = 6
    REMOVE_FROM_WISHLIST = 7


WITHDRAWALS = Kind.DISMISS, Kind.REMOVE_FROM_CART, Kind.REMOVE_FROM_WISHLIST
"""These take interest back, as `graphrec.graph.withdrawals` defines, and are never part of it."""


class EventStatus(IntEnum):
    """What a row means for the graph. Only the first two outlast a merge."""

    COUNTED = 0
    """A purchase that adds to an edge, or an interest event."""
    SEEN = 1
    """A purchase that makes no edge and is never recommended back: one under the minimum weight,
    or, with a weight of 0 or less, one that was returned or refunded."""
    VOID = 2
    """A line that was never a sale. It can only correct the same line of an earlier file."""
    CANCELLED = 3
    """A line of a cancelled order. It takes back the whole order, and may lack its ids."""


def make_events(
    consumer: Any,
    product: Any,
    *,
    weight: Any = 1.0,
    time: Any = None,
    order: Any = None,
    source: Any = None,
    kind: Any = Kind.PURCHASE,
    status: Any = EventStatus.COUNTED,
    price: Any = None,
) -> Events:
    """Build the table from columns of equal length, and leave the ids as they are."""
    size = len(consumer)
    return pd.DataFrame(
        {
            "consumer": _text(consumer, size),
            "product": _text(product, size),
            "weight": np.full(size, weight, np.float64),
            "time": np.full(size, np.asarray(time, "datetime64[ms]")),
            "order": _text(order, size),
            "source": _text(source, size),
            "kind": np.full(size, kind, np.int8),
            "status": np.full(size, status, np.int8),
            **({} if price is None else {"price": np.full(size, price, np.float32)}),
        },
        copy=False,
    )


def purchases(events: Events) -> NDArray[np.bool_]:
    """Which events add to an edge."""
    counted = events["status"].to_numpy() == EventStatus.COUNTED
    return np.asarray(counted & (events["kind"].to_numpy() == Kind.PURCHASE))


def is_live(events: Events) -> NDArray[np.bool_]:
    return events["source"].isin(LIVE_SOURCES).to_numpy()


def reaches(weight: Any, min_weight: float | None) -> Any:
    """Whether a purchase of this weight adds to an edge. It takes a number or an array."""
    return (weight > 0) & (weight >= (min_weight or 0))


def held_weight(weight: Any, counted: Any) -> Any:
    """What a purchase adds to its buyer's net quantity of the product, for numbers or arrays.

    A return subtracts, and a low rating adds nothing. A product that was returned or rated low is
    never recommended back, unless the sum over its purchases is positive.
    """
    return weight * (counted | (weight < 0))


def apply_min_weight(events: Events, min_weight: float | None) -> Events:
    """Mark each purchase `COUNTED` or `SEEN`. Without a minimum, a `SEEN` one is left as it is."""
    status = events["status"].to_numpy()
    judged = EventStatus.COUNTED if min_weight is None else EventStatus.SEEN
    rows = (events["kind"].to_numpy() == Kind.PURCHASE) & (status <= judged)
    counted = reaches(events["weight"].to_numpy(), min_weight)
    verdict = np.where(counted, EventStatus.COUNTED, EventStatus.SEEN)
    return events.assign(status=np.where(rows, verdict, status).astype(np.int8))


def without_consumers(events: Events, consumers: Sequence[str]) -> Events:
    return events[~events["consumer"].isin(consumers)] if consumers else events


def concat_events(tables: Sequence[Events]) -> Events:
    """Stack tables, so that equal texts share a category code."""
    tables = [table for table in tables if len(table)] or [make_events([], [])]
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    if any("price" in table for table in tables):
        unknown = np.float32("nan")
        tables = [table if "price" in table else table.assign(price=unknown) for table in tables]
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
    return categorical(column.codes, column.categories.astype("str"))
