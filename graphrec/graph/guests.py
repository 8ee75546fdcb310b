"""Orders with no consumer.

Each becomes a consumer of its own, so events, stores and walks need no second kind of buyer. Its id
is made of the order's number and day, since tills reuse their numbers.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.graph.events import Events, EventStatus, Kind
from graphrec.graph.ids import order_key
from graphrec.graph.numbering import categorical
from graphrec.graph.order_matching import CORRECTION_DAYS, order_codes
from graphrec.graph.times import MILLISECONDS_A_DAY, NO_TIME

GUEST = "guest order "
"""The prefix of a guest order's id."""

_LONGEST_NUMBER = 200
# The largest gap between an export in local time and the same order in UTC.
_ZONE_OFFSET = 14 * 3_600_000


def guest_id(order: str, time: int) -> str:
    day = "" if time == NO_TIME else f" of {_date(time // MILLISECONDS_A_DAY)}"
    return f"{GUEST}{order_key(order)[:_LONGEST_NUMBER].rstrip()}{day}"


@lru_cache(maxsize=1024)
def _date(day: int) -> str:
    return str(np.datetime64(day, "D"))


def are_guests(ids: "pd.Index[str]") -> NDArray[np.bool_]:
    return np.asarray(ids.astype("str").str.startswith(GUEST), bool)


def of_guests(events: Events) -> NDArray[np.bool_]:
    """Which events are those of guests."""
    consumers = events["consumer"].cat
    return np.append(are_guests(consumers.categories), False).take(consumers.codes.to_numpy())


def name_guests(events: Events) -> Events:
    """Give an id to each line that has an order and no consumer. A cancellation needs none."""
    consumers, orders = events["consumer"].cat, events["order"].cat
    codes, order = consumers.codes.to_numpy(np.int32, copy=True), orders.codes.to_numpy()
    rows = np.flatnonzero((codes < 0) & (order >= 0) & (events["status"] != EventStatus.CANCELLED))
    if not len(rows):
        return events
    times = events["time"].to_numpy().view(np.int64)[rows]
    # The lines of an order mostly follow each other, so each run of them is named once.
    starts = np.diff(order[rows], prepend=-1) | np.diff(times, prepend=0) != 0
    first, guest = np.flatnonzero(starts), np.cumsum(starts) - 1
    numbers = orders.categories[order[rows[first]]].tolist()
    added = pd.Index(list(map(guest_id, numbers, times[first].tolist())), dtype="str")
    ids = consumers.categories.append(added).unique()
    codes[rows] = ids.get_indexer(added)[guest]
    return events.assign(consumer=categorical(codes, ids))


def join_guest_orders(events: Events, input_of: NDArray[np.intp]) -> Events:
    """Give a guest's lines the id that their order has elsewhere, so that they merge with it.

    Two orders are the same if they have a number and a product in common, and their times agree.
    A consumer's id wins over a guest's, whichever input came first.
    """
    guest = of_guests(events)
    if not guest.any():
        return events
    consumers = events["consumer"].cat
    codes = consumers.codes.to_numpy(copy=True)
    sale = (events["weight"].to_numpy() > 0) & (events["status"].to_numpy() <= EventStatus.SEEN)
    bought, several = events["kind"].to_numpy() == Kind.PURCHASE, input_of[0] != input_of[-1]
    # Normalising the order numbers is needed only across inputs.
    order = order_codes(events) if several else events["order"].cat.codes.to_numpy()

    def lines(rows: NDArray[np.bool_], beside: NDArray[np.bool_]) -> pd.DataFrame:
        wanted = np.zeros(len(events["order"].cat.categories) + 1, bool)
        wanted[order[beside]], wanted[-1] = True, False
        at = np.flatnonzero(rows & bought & wanted.take(order))
        columns = {
            "order": order,
            "product": events["product"].cat.codes.to_numpy(),
            "time": events["time"].to_numpy().view(np.int64),
            "consumer": codes,
            "guest": guest,
            "input": input_of,
        }
        return pd.DataFrame({"row": at} | {name: each[at] for name, each in columns.items()})

    if several:
        copies = _copies(lines(np.where(guest, sale, codes >= 0), guest))
        renamed = np.append(np.arange(len(consumers.categories)), -1)
        renamed[copies["consumer"]] = copies["consumer_other"]
        codes = renamed[renamed[codes]]
    refunds = guest & ~sale
    if len(sales := lines(sale, refunds)):
        corrected = _corrected(lines(refunds, refunds), sales)
        codes[corrected["row"]] = corrected["consumer_other"]
    ids = categorical(codes, consumers.categories)
    return events.assign(consumer=ids)


def _copies(sales: pd.DataFrame) -> pd.DataFrame:
    """A pair of lines for each guest order that another input has under a preferred id."""
    sales = sales.assign(day=sales["time"] // MILLISECONDS_A_DAY)
    own, undated = sales[sales["guest"]], sales["time"] == NO_TIME
    near = pd.concat([own.assign(day=own["day"] + shift, shift=shift) for shift in (-1, 0, 1)])
    dated = _pairs(near, sales[~undated], "day")
    pairs = pd.concat(
        [
            dated[(dated["shift"] == 0) | (dated["gap"].abs() <= _ZONE_OFFSET)],
            _pairs(own, sales[undated]),
            _pairs(own[own["time"] == NO_TIME], sales[~undated]),
        ]
    )
    better = ~pairs["guest_other"] | (pairs["input_other"] < pairs["input"])
    differs = (pairs["input"] != pairs["input_other"]) & (
        pairs["consumer"] != pairs["consumer_other"]
    )
    return _nearest(pairs[better & differs], "consumer", "guest_other")


def _corrected(refunds: pd.DataFrame, sales: pd.DataFrame) -> pd.DataFrame:
    """Each refund or return with the sale that it is about, which may be months older."""
    pairs = _pairs(refunds, sales)
    days = pairs["gap"] / MILLISECONDS_A_DAY
    return _nearest(pairs[days.between(-1, CORRECTION_DAYS + 1)], "row")


def _pairs(lines: pd.DataFrame, others: pd.DataFrame, *also: str) -> pd.DataFrame:
    """Lines with the same order and product, and their `gap` in time, or 0 if one has no time."""
    pairs = lines.merge(others, on=["order", "product", *also], suffixes=("", "_other"))
    timed = (pairs["time"] != NO_TIME) & (pairs["time_other"] != NO_TIME)
    return pairs.assign(gap=(pairs["time"] - pairs["time_other"]).where(timed, 0))


def _nearest(pairs: pd.DataFrame, key: str, *first: str) -> pd.DataFrame:
    ranked = pairs.assign(gap=pairs["gap"].abs()).sort_values([*first, "gap", "row_other"])
    return ranked.drop_duplicates(key)
