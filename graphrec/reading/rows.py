"""From a table's cells to events, with an account of every row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from graphrec.errors import DataError
from graphrec.events import Standing, make_events
from graphrec.options.reading import ReadOptions
from graphrec.reading.batch import Batch, make_batch
from graphrec.reading.ids import commonest, find_spoiled, read_texts, refuse_placeholder
from graphrec.reading.limits import MAX_WEIGHT
from graphrec.reading.numbers import Numbers, read_numbers
from graphrec.reading.orders import Orders, status_columns
from graphrec.reading.roles import Roles
from graphrec.reading.table import Cells, Column, Mask, Table
from graphrec.reading.times import ANY_SECONDS, Times, add_time_of_day, read_times
from graphrec.reading.vocabulary import TOTAL, plain

_ADVICE = "Fix the row, or pass --skip-bad-rows."


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """The columns of one input that matter, as they are written."""

    label: str
    header: list[str]
    cells: Cells
    columns: dict[str, Column]
    """By role."""
    statuses: list[Column]
    time_of_day: Column | None

    @classmethod
    def load(cls, table: Table, roles: Roles) -> Self:
        header = table.header
        chosen, tried = roles.choose(table.label, header, ()), None
        empty: set[int] = set()
        while chosen != tried:
            statuses = [at for at in status_columns(header) if at not in chosen.values()]
            clocks = _time_of_day_columns(header, chosen)
            cells = table.load([*chosen.values()], [*statuses, *clocks])
            empty |= {at for at in chosen.values() if cells.columns[at].blank.all()}
            chosen, tried = roles.choose(table.label, header, empty), chosen
        return cls(
            label=table.label,
            header=header,
            cells=cells,
            columns={role: cells.columns[at] for role, at in chosen.items()},
            statuses=[cells.columns[at] for at in statuses],
            time_of_day=cells.columns[clocks[0]] if clocks else None,
        )

    def interpret(self, options: ReadOptions) -> Batch:
        return _Interpretation(self, options).batch()


class _Interpretation:
    """One pass over the rows, in which each is either kept or skipped for a single reason."""

    def __init__(self, rows: Rows, options: ReadOptions) -> None:
        self.rows, self.options, self.columns = rows, options, dict(rows.columns)
        self.size = len(self.columns["consumer"].codes)
        self.pending = np.ones(self.size, bool)
        self.skipped: Counter[str] = Counter()
        self.problems: list[tuple[Column, Mask, str]] = []
        """A column, the values in it that cannot be read, and what to say of them."""

    def batch(self) -> Batch:
        self._check_structure()
        consumer, product, order = map(self._ids, ("consumer", "product", "order"))
        weight, time = self._weights(), self._times()
        orders = Orders(order.codes)
        if not self.options.order_column and not orders.belong_to_one(consumer.codes):
            del self.columns["order"]
            order = self._ids("order")
            orders = Orders(order.codes)

        self._skip("repeated header", self._repeats_header())
        self._skip("total row", self._totals(weight, time))
        owners = orders.fill(consumer.codes, -1, unanimous=True)
        consumer = pd.Categorical.from_codes(owners, dtype=consumer.dtype, validate=False)
        time = orders.fill(time.view(np.int64), np.iinfo(np.int64).min, unanimous=False).view(
            time.dtype
        )
        refuse_placeholder(self.rows.label, self.columns["consumer"].name, consumer, self.options)

        cancelled, struck = orders.cancellations(self.rows.statuses)
        paired = (consumer.codes >= 0) & (product.codes >= 0)
        cancelled, struck = self._skip("cancelled", cancelled), self._skip("cancelled", struck)
        self._skip("no consumer", consumer.codes < 0)
        self._skip("no product", product.codes < 0)
        self._skip("unreadable", self._unreadable())
        empty = np.isnan(weight)
        weight[empty] = 1
        weight[struck | cancelled] = 0
        void = self._skip("weight of 0 or less", weight <= 0) | (struck & paired)
        seen = self._skip("under the minimum weight", weight < (self.options.min_weight or 0))
        cancelled &= paired | (order.codes >= 0)

        standing = np.select(
            [self.pending, seen, void, cancelled], [np.int8(each) for each in Standing], np.int8(-1)
        )
        events = make_events(
            consumer, product, weight=weight, time=time, order=order, standing=standing
        )
        return make_batch(
            self.rows.label,
            events if (standing >= 0).all() else events[standing >= 0].reset_index(drop=True),
            names=self._names(product, self.pending | seen),
            settled=self._settled(),
            account={
                "rows_read": self.size + self.rows.cells.faults.count,
                "rows_skipped": self.skipped.total(),
                "skipped": dict(+self.skipped),
                "empty_weights": int((empty & (self.pending | seen)).sum())
                * ("weight" in self.columns),
                "columns": {role: column.name for role, column in self.columns.items()},
            },
        )

    def _skip(self, reason: str, rows: Mask) -> Mask:
        """Skip those of the rows that no earlier reason took, and return them."""
        rows = rows & self.pending
        self.skipped[reason] += int(rows.sum())
        self.pending &= ~rows
        return rows

    def _check_structure(self) -> None:
        faults = self.rows.cells.faults
        if faults.count and not self.options.skip_bad_rows:
            raise DataError(f"{faults.first}. {_ADVICE}")
        self.skipped["unreadable"] = faults.count

    def _ids(self, role: str) -> "pd.Categorical[str]":
        if role not in self.columns:
            return pd.Categorical.from_codes(np.full(self.size, -1), pd.Index([], dtype="str"))
        column = self.columns[role]
        for problem, values in find_spoiled(column).items():
            self._note(column, values, f"{problem}. {_ADVICE}")
        return read_texts(column, self.options.missing)

    def _weights(self) -> Numbers:
        """Each row's weight, or NaN."""
        if "weight" not in self.columns:
            return np.full(self.size, np.nan)
        column = self.columns["weight"]
        numbers, decimal = read_numbers(self.rows.cells, column, self.options.decimal)
        self.options = replace(self.options, decimal=decimal)  # type: ignore[arg-type]
        marked = f' with the decimal mark "{decimal}" (see --decimal)' if decimal else ""
        unread = np.isnan(numbers)
        self._note(
            column, unread & column.matches(r"[\d.,]+"), f"is not a number{marked}. {_ADVICE}"
        )
        self._note(column, unread, f"is not a number. {_ADVICE}")
        too_large = np.abs(numbers) > MAX_WEIGHT
        self._note(
            column, too_large, f"is over the limit of {MAX_WEIGHT:.0e} for a weight. {_ADVICE}"
        )
        return numbers[column.codes]

    def _times(self) -> Times:
        if "time" not in self.columns:
            return np.full(self.size, np.datetime64("NaT", "ms"))
        column = self.columns["time"]
        given = self.options.date_format or (ANY_SECONDS if self.options.layout else None)
        times, date_format = read_times(self.rows.cells, column, given)
        self.options = replace(self.options, date_format=date_format)
        written = f"a date in the column's format, {date_format}" if date_format else "a date"
        self._note(
            column,
            np.isnat(times),
            f"is not {written}. Fix the row, or pass --date-format or --skip-bad-rows.",
        )
        future = times > np.datetime64("now") + np.timedelta64(1, "D")
        self._note(column, future, f"is a date in the future. {_ADVICE}")
        times = np.where(future, np.datetime64("NaT", "ms"), times)[column.codes]
        return add_time_of_day(times, self.rows.time_of_day) if self.rows.time_of_day else times

    def _note(self, column: Column, values: Mask, problem: str) -> None:
        values = values & ~column.blank
        if values.any():
            self.problems.append((column, values & ~column.among(self.options.missing), problem))

    def _unreadable(self) -> Mask:
        """The rows with a value that cannot be read. Rows that are skipped anyway may have any."""
        rows = np.zeros(self.size, bool)
        for column, values, _ in self.problems:
            rows |= values[column.codes] & self.pending & (column in self.columns.values())
        if rows.any() and not self.options.skip_bad_rows:
            row = int(rows.argmax())
            column, _, problem = next(p for p in self.problems if p[1][p[0].codes[row]])
            raise DataError(f"{self.rows.cells.blame(column, row)} {problem}")
        return rows

    def _repeats_header(self) -> Mask:
        """Files that were joined end to end leave their headers among the rows."""
        consumer, product = self.columns["consumer"], self.columns["product"]
        return (
            consumer.among([consumer.name])[consumer.codes]
            & product.among([product.name])[product.codes]
        )

    def _totals(self, weight: Numbers, time: Times) -> Mask:
        """Undated rows labelled as a total, which lack an id or add up the other rows."""
        consumer, product = self.columns["consumer"], self.columns["product"]
        labelled = np.zeros(self.size, bool)
        for column in (consumer, product):
            labelled |= column.matches(TOTAL.pattern)[column.codes]
        if not labelled.any():
            return labelled
        lone = product.blank[product.codes]
        if "order" not in self.columns:
            lone |= consumer.blank[consumer.codes]
        adds_up = np.isclose(weight, np.nansum(weight[~labelled])) & (np.sum(~labelled) > 1)
        return np.asarray(labelled & np.isnat(time) & (lone | adds_up))

    def _names(self, product: "pd.Categorical[str]", rows: Mask) -> "pd.Series[str]":
        if "name" not in self.columns:
            return pd.Series([], pd.Index([], dtype="str"), dtype="str")
        return commonest(product[rows], read_texts(self.columns["name"], ids=False)[rows])

    def _settled(self) -> ReadOptions:
        if self.options.layout or self.options.columns:
            return self.options
        chosen: dict[str, Any] = {f"{role}_column": c.name for role, c in self.columns.items()}
        return replace(self.options, **chosen)


def _time_of_day_columns(header: list[str], chosen: Mapping[str, int]) -> list[int]:
    """`Time` beside `Date`, or `Order time` beside `Order date`."""
    date = plain(header[chosen["time"]]) if "time" in chosen else ""
    names = {date.replace("date", "time"), "time", "uhrzeit"} if "dat" in date else set()
    return [at for at, name in enumerate(header) if plain(name) in names - {date}][:1]
