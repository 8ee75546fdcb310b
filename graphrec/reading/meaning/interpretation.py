"""From an input's columns to events, with a report of every row."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.engine.memory import release_memory
from graphrec.errors import DataError, quoted
from graphrec.export.pages.figures import GUEST_ROWS
from graphrec.graph.events import Events, EventStatus, Kind, make_events, reaches
from graphrec.graph.guests import name_guests
from graphrec.graph.ratings import WeightKind, rating_scale
from graphrec.graph.reconciling import with_refunds
from graphrec.options import option
from graphrec.options.reading import NO_COLUMN, ReadOptions
from graphrec.reading.applicability import FOR_ANY_TABLE
from graphrec.reading.batch import Aliases, Batch, make_batch
from graphrec.reading.limits import MAX_WEIGHT
from graphrec.reading.meaning import non_data_rows
from graphrec.reading.meaning.fallbacks import (
    Ids,
    fill_ids,
    find_aliases,
    has_gaps,
    read_fallback,
    without_placeholders,
)
from graphrec.reading.meaning.ids import commonest, find_spoiled, refuse_placeholder
from graphrec.reading.meaning.kinds import SKIPPED, count_types, read_kinds
from graphrec.reading.meaning.numbers import Numbers, read_numbers
from graphrec.reading.meaning.orders import Orders
from graphrec.reading.meaning.prices import unit_prices
from graphrec.reading.meaning.quantities import child_lines, is_net, repeats, taken_back
from graphrec.reading.meaning.statuses import Marks, read_statuses
from graphrec.reading.meaning.times import ANY_SECONDS, NAT, Times, add_time_of_day, read_times
from graphrec.reading.meaning.weights import kind_of_column
from graphrec.reading.table import EventColumns, Mask, read_texts
from graphrec.reading.vocabulary import PLACEHOLDER, SHARED_ID

_MOST_TYPES = 20


class _Problem(NamedTuple):
    role: str
    values: Mask
    """The values of the role's column that cannot be read."""
    complaint: str
    remedy: str | None


def interpret(rows: EventColumns, options: ReadOptions, *, with_aliases: bool = False) -> Batch:
    """Turn the columns into events. `with_aliases` keeps what is needed to link several inputs."""
    return _Interpretation(rows, options, with_aliases).batch()


class _Interpretation:
    """One pass over the rows, in which each is either kept or skipped for a single reason."""

    def __init__(self, rows: EventColumns, options: ReadOptions, with_aliases: bool) -> None:
        self.rows, self.options, self.columns = rows, options, dict(rows.columns)
        self.size = len(self.columns["consumer"].codes)
        self.kept = np.ones(self.size, bool)
        self.skipped: Counter[str] = Counter()
        self.problems: list[_Problem] = []
        self.settled: dict[str, Any] = {}
        self.with_aliases = with_aliases
        self.aliases: dict[str, Aliases] = {}
        self.fallen_back: dict[str, int] = {}
        self.weight_kind: WeightKind | None = None

    def batch(self) -> Batch:
        faults = self.rows.cells.faults
        if faults.count and not self.options.skip_bad_rows:
            raise DataError(
                f"{faults.first}. Fix the row, or pass {option('skip_bad_rows', True)}."
            )
        self.skipped["unreadable"] = faults.count
        self.skipped.update(self.rows.cells.left_out)
        rows_read = self.size + self.skipped.total()
        events, names, empty_weights = self._read()
        columns = {role: column.name for role, column in self.columns.items()}
        report = {
            "rows_read": rows_read,
            "rows_skipped": self.skipped.total(),
            "skipped": dict(+self.skipped),
            "empty_weights": empty_weights if "weight" in columns else 0,
            "columns": columns,
        }
        if self.rows.encoding:
            report["encoding"] = self.rows.encoding
        if self.rows.price and "price" in events:
            report["price_column"] = self.rows.price.name
        if self.fallen_back:
            report["fallbacks"] = self.fallen_back
        if "kind" in columns:
            report["event_types"] = dict(count_types(self.columns["kind"]).most_common(_MOST_TYPES))
        settled = replace(self.options, **self.settled | self._chosen_columns())
        batch = make_batch(
            self.rows.label, events, names=names, settled=settled, read_report=report
        )
        return replace(
            batch,
            aliases=self.aliases,
            usable_options=self._usable_options(),
            weight_kind=self.weight_kind,
            unweighted="weight" not in columns,
            has_event_types="kind" in columns,
        )

    def _usable_options(self) -> frozenset[str]:
        conditional = {
            "layout": self.options.layout == "movielens",  # It names the columns of any table.
            "cancelled_status": bool(self.rows.statuses) or not self.size,
            "date_format": "time" in self.columns or not self.size,
            "target_kind": "kind" in self.columns or not self.size,
        }
        return FOR_ANY_TABLE.union(self.rows.format_options, filter(conditional.get, conditional))

    def _chosen_columns(self) -> dict[str, Any]:
        """The options that make a later load choose the same columns."""
        if self.options.layout or self.options.columns:
            return {}
        names = {role: column.name for role, column in self.columns.items()}
        # A store takes files of orders and files of views by turns.
        names.pop("kind", None)
        if names.get("weight") == names["product"]:  # As in "2 x Tea".
            del names["weight"]
        return {f"{role}_column": name for role, name in names.items()} | {
            f"{role}_fallback": self.options.fallbacks(role) or [each.name for each in columns]
            for role, columns in self.rows.fallbacks.items()
        }

    def _read(self) -> "tuple[Events, pd.Series[str], int]":
        """The events, the products' names, and how many events had no weight."""
        consumer, product = self._ids("consumer"), self._ids("product")
        weight, time = self._weights(), self._times()
        order, orders = self._orders(consumer, time)
        self._skip("repeated header", non_data_rows.repeated_headers(self.rows))
        self._skip("ruled line", non_data_rows.ruled_lines(self.rows))
        self._skip("total row", non_data_rows.totals(self.rows, weight, time))
        release_memory()

        consumer = self._complete("consumer", consumer, orders.fill_consumers)
        product = self._complete("product", product, lambda ids: ids)
        if self.rows.statuses or ("time" in self.columns and np.isnat(time).any()):
            orders = orders.split(consumer.codes, time)
            time = orders.fill_times(time)
        kind, refunds, dislikes = self._kinds()
        refuse_placeholder(
            self.rows.label, self.columns["consumer"].name, consumer[self.kept], self.options
        )
        bought = kind == Kind.PURCHASE
        self._skip("part of another line", child_lines(self.rows, order.codes, product.codes))
        empty = np.isnan(weight) & bought
        self.weight_kind = self._weight_kind(weight)
        rated = (self.options.weight_kind or self.weight_kind) == "rating"
        decimal = self.settled.get("decimal") or self.options.decimal
        price = unit_prices(self.rows, 1.0 if rated else weight, order.codes, decimal)
        if "weight" in self.columns and rated:
            dislikes |= bought & (weight == 0)
            weight[empty] = rating_scale(weight[weight > 0])
        weight[np.isnan(weight) | (~bought & (weight <= 0))] = 1
        weight[dislikes] = 0
        weight[refunds] = -np.abs(weight[refunds])
        has_buyer = (consumer.codes >= 0) | (orders.known & bought)
        status = self._statuses(orders, has_buyer, product.codes >= 0, weight, bought, dislikes)
        sales, ids = self.kept & bought & orders.known, [order.codes, consumer.codes, product.codes]
        status[
            self._skip("recorded twice", repeats(self.rows, sales, ids, time.view(np.int64)))
        ] = -1
        self._skip(GUEST_ROWS, consumer.codes < 0)
        lasting = (status >= 0) & (weight > 0)
        names = self._names(product, lasting)

        useful = slice(None) if (status >= 0).all() else status >= 0
        events = make_events(
            consumer[useful],
            product[useful],
            weight=weight[useful],
            time=time[useful],
            order=order[useful],
            kind=kind[useful],
            status=status[useful],
            price=None if price is None else price[useful],
        )
        events = with_refunds(name_guests(events), refunds[useful], empty[useful])
        return events, names, int((empty & lasting).sum())

    def _statuses(
        self,
        orders: Orders,
        has_buyer: Mask,
        has_product: Mask,
        weight: Numbers,
        bought: Mask,
        dislikes: Mask,
    ) -> NDArray[np.int8]:
        """Each row's `EventStatus`, or -1 if it can neither add to the graph nor correct it."""
        marks = self._marks(orders, weight, bought)
        paired = has_buyer & has_product
        unpaid = self._skip("test order", marks.tests & bought)
        cancelled = self._skip("cancelled", marks.cancelled_orders & bought)
        struck = self._skip("cancelled", marks.cancelled_lines & bought)
        unpaid |= self._skip("failed or draft", marks.failed & bought)
        unpaid |= self._skip("unpaid", marks.unpaid & bought)
        refunded = self._skip("refunded", marks.refunded & bought)
        # A mark with no line of its own to correct is about its whole order.
        cancelled |= (struck | refunded) & ~paired & ~orders.any(paired)
        weight[cancelled | struck | unpaid | (refunded & (weight > 0))] = 0
        self._skip("no consumer", ~has_buyer)
        self._skip("no product", ~has_product)
        self._skip("unreadable", self._unreadable(orders))
        disliked = self._skip("disliked or rated 0", dislikes)
        nothing = self._skip("weight of 0 or less", weight <= 0)
        low = bought & ~reaches(weight, self.options.min_weight)
        low = self._skip("under the minimum weight", low)

        status = np.full(self.size, -1, np.int8)
        status[self.kept] = EventStatus.COUNTED
        status[nothing | ((struck | unpaid) & paired)] = EventStatus.VOID
        returned = nothing & ((weight < 0) | is_net(self.rows))
        status[low | disliked | returned | (refunded & paired)] = EventStatus.SEEN
        status[cancelled & (paired | orders.known)] = EventStatus.CANCELLED
        return status

    def _marks(self, orders: Orders, weight: Numbers, bought: Mask) -> Marks:
        """What the statuses say. The quantities that went back are taken off `weight`."""
        amounts = taken_back(self.rows, self.settled.get("decimal") or self.options.decimal)
        marks = read_statuses(self.rows, orders, self.options)
        if amounts:
            cancelled, returned = amounts
            lines, left = bought & (weight >= 0), weight - cancelled - returned
            marks.refunded[lines & (left <= 0) & (returned > 0)] = True
            marks.cancelled_lines[lines & (left <= 0) & (returned == 0) & (cancelled > 0)] = True
            weight[lines] = np.maximum(left[lines], 0)
        return marks

    def _kinds(self) -> tuple[NDArray[np.int8], Mask, Mask]:
        """Each row's `Kind`, the refunds and the dislikes. Rows of other types are skipped."""
        if "kind" not in self.columns:
            return (
                np.zeros(self.size, np.int8),
                np.zeros(self.size, bool),
                np.zeros(self.size, bool),
            )
        column = self.columns["kind"]
        kinds = read_kinds(self.rows.label, column, self.options)
        kind = kinds.kind[column.codes]
        self._skip("other event type", kind == SKIPPED)
        return kind, kinds.refund[column.codes], kinds.dislike[column.codes]

    def _skip(self, reason: str, rows: Mask) -> Mask:
        """Skip those of the rows that no earlier reason took, and return them."""
        rows = rows & self.kept
        self.skipped[reason] += int(rows.sum())
        self.kept &= ~rows
        return rows

    def _ids(self, role: str) -> "pd.Categorical[str]":
        if role not in self.columns:
            codes = np.full(self.size, -1, np.int8)
            return pd.Categorical.from_codes(codes, pd.Index([], dtype="str"))
        nested = r"[\[{].*" if self.columns[role].nested else r"""\[?\s*\{\s*["'].*["']\s*:.*"""
        self._note(role, self.columns[role].matches(nested), "is a list or record, not an id")
        for complaint, values in find_spoiled(self.columns[role]).items():
            self._note(role, values, complaint)
        column, shared = self.columns[role], None
        if role == "consumer":
            shared = column.matches(SHARED_ID.pattern) & ~column.among(self.options.keep_id)
        return read_texts(column, self.options.missing, absent=shared)

    def _complete(self, role: str, ids: Ids, inherit: Callable[[Ids], Ids]) -> Ids:
        """Identify the lines without an id, by their order or by the further id columns."""
        columns, gaps = self.rows.fallbacks[role], has_gaps(ids)
        given = [name for name in self.options.fallbacks(role) if name != NO_COLUMN]
        if given and not columns and (inherit(ids).codes < 0).any():
            raise DataError(
                f"{self.rows.label} has lines without a {role}, and no column {quoted(given[0])}. "
                f"Name another with {option(f'{role}_fallback')}, or {NO_COLUMN} to skip them."
            )
        if not columns or not (gaps or self.with_aliases):
            return inherit(ids)
        fallbacks = [inherit(read_fallback(column, self.options.missing)) for column in columns]
        own = inherit(without_placeholders(ids, fallbacks, self.options.keep_id))
        filled = fill_ids(own, fallbacks, [column.name for column in columns])
        if count := int(((own.codes < 0) & (filled.codes >= 0) & self.kept).sum()):
            self.fallen_back[" or ".join(quoted(column.name) for column in columns)] = count
        if self.with_aliases:
            self.aliases[role] = find_aliases(own, filled, fallbacks)
        return filled

    def _orders(self, consumer: Ids, time: Times) -> tuple[Ids, Orders]:
        """Each row's order. A false one would let a later file replace other people's events."""
        order = self._ids("order")
        if "order" not in self.columns:
            return order, Orders(order.codes)
        column = self.columns["order"]
        orders = Orders(order.codes).dated(time) if has_gaps(consumer) else Orders(order.codes)
        disputed = orders.disputed(consumer.codes)
        unreal = column.matches(PLACEHOLDER.pattern)[column.codes]
        if unreal.any():  # Where orders count from 0, that one has a single consumer.
            unreal &= (
                disputed | ~orders.any(consumer.codes >= 0) | ~column.matches("0+")[column.codes]
            )
        order[unreal] = np.nan
        if self.options.order_column or (disputed & ~unreal).sum() <= (order.codes >= 0).sum() / 2:
            return order, orders.without(unreal)
        # Most have several consumers, so they are each consumer's first, second and third order.
        del self.columns["order"]
        return self._orders(consumer, time)

    def _weights(self) -> Numbers:
        """Each row's weight, or NaN."""
        if "weight" not in self.columns:
            return np.full(self.size, np.nan)
        column = self.columns["weight"]
        numbers, decimal = read_numbers(self.rows.cells, column, self.options.decimal)
        self.settled["decimal"] = decimal
        if decimal:
            misfits = np.isnan(numbers) & column.matches(r"[\d.,]+")
            complaint = f'is not a number with the decimal mark "{decimal}"'
            self._note("weight", misfits, complaint, option("decimal"))
        self._note("weight", np.isnan(numbers), "is not a number")
        self._note("weight", np.abs(numbers) > MAX_WEIGHT, f"is over the limit of {MAX_WEIGHT:.0e}")
        return numbers[column.codes]

    def _weight_kind(self, weights: Numbers) -> WeightKind | None:
        if "weight" not in self.columns:
            return None
        name = self.columns["weight"].name
        # As in "2 x Tea".
        return "quantity" if name == self.columns["product"].name else kind_of_column(name, weights)

    def _times(self) -> Times:
        if "time" not in self.columns:
            return np.broadcast_to(NAT, self.size)
        column = self.columns["time"]
        given = self.options.date_format or (ANY_SECONDS if self.options.layout else None)
        times, date_format = read_times(self.rows.cells, column, given)
        self.settled["date_format"] = date_format
        written = f" in the column's format, {date_format}" if date_format else ""
        self._note("time", np.isnat(times), f"is not a date{written}", option("date_format"))
        future = times > np.datetime64("now") + np.timedelta64(1, "D")
        if self.options.as_of_time is not None:  # What lies after it is ignored in any case.
            future &= times.view(np.int64) <= self.options.as_of_time
        self._note("time", future, "is a date in the future")
        times = np.where(future, NAT, times)[column.codes]
        return add_time_of_day(times, self.rows.time_of_day) if self.rows.time_of_day else times

    def _names(self, product: "pd.Categorical[str]", rows: Mask) -> "pd.Series[str]":
        if "name" not in self.columns:
            return pd.Series([], pd.Index([], dtype="str"), dtype="str")
        return commonest(product[rows], read_texts(self.columns["name"], ids=False)[rows])

    def _note(self, role: str, values: Mask, complaint: str, remedy: str | None = None) -> None:
        column = self.columns[role]
        if (values := values & ~column.blank).any():
            values &= ~column.among(self.options.missing)
            self.problems.append(_Problem(role, values, complaint, remedy))

    def _unreadable(self, orders: Orders) -> Mask:
        """The rows that need a value that cannot be read. Skipped rows may hold anything."""
        rows = np.zeros(self.size, bool)
        culprits: list[tuple[int, _Problem]] = []
        for problem in self.problems:
            if column := self.columns.get(problem.role):
                bad = problem.values[column.codes]
                shared = problem.role in ("consumer", "time")
                heirs = self.kept & shared & column.blank[column.codes] & orders.any(bad)
                bad &= self.kept | orders.any(heirs)
                rows |= bad | heirs
                if bad.any():
                    culprits.append((int(bad.argmax()), problem))
        if culprits and not self.options.skip_bad_rows:
            raise self._refusal(*min(culprits, key=lambda culprit: culprit[0]))
        return rows

    def _refusal(self, row: int, problem: _Problem) -> DataError:
        column = self.columns[problem.role]
        remedies = [problem.remedy, option("skip_bad_rows", True)]
        if PLACEHOLDER.fullmatch(column.cell(row)):
            remedies[0] = option("missing", column.cell(row))
        return DataError(
            f"{self.rows.cells.blame(column, row)} {problem.complaint}. "
            f"Fix the row, or pass {' or '.join(filter(None, remedies))}."
        )
