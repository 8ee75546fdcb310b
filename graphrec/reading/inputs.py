"""Reading each input of a call into a `Batch`, with columns and formats shared among them."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphrec.engine.memory import release_memory
from graphrec.engine.progress import progress
from graphrec.errors import DataError, printable, quoted
from graphrec.export.pages.figures import GUEST_ROWS, skipped_rows
from graphrec.graph.events import EventStatus, Kind
from graphrec.journal.address import Address
from graphrec.options import option
from graphrec.options.reading import ReadOptions
from graphrec.reading.batch import Batch
from graphrec.reading.formats import blaming_encoding, is_matrix, open_table
from graphrec.reading.formats.sql import is_journal
from graphrec.reading.formats.text import UTF_8
from graphrec.reading.joining import half_of, join, may_be
from graphrec.reading.journal import read_journal
from graphrec.reading.meaning.columns import load_columns
from graphrec.reading.meaning.fallbacks import real_ids
from graphrec.reading.meaning.interpretation import interpret
from graphrec.reading.roles import Roles
from graphrec.reading.table import AmbiguityError, EventColumns, Table

Source: TypeAlias = Any
"""A path, a pandas or Polars frame, a scipy sparse matrix, or a NetworkX graph."""

_log = logging.getLogger("graphrec")


def read_batch(source: Source, options: ReadOptions) -> Batch:
    """Read one input whole."""
    return read_batches([source], options)[0]


def read_batches(sources: Sequence[Source], options: ReadOptions) -> list[Batch]:
    """Read inputs that belong together.

    They use the same columns where they have them, and one whose dates or numbers could be read
    in two ways follows the others.
    """
    batches: dict[int, Batch] = {}
    undecided: dict[int, EventColumns] = {}
    halves: dict[str, dict[int, Table]] = {"orders": {}, "lines": {}}
    columns = _SharedColumns()

    def roles() -> Roles:
        return Roles.of_events(options, columns.chosen)

    def load(at: int, table: Table) -> None:
        with blaming_encoding(table):
            undecided[at] = load_columns(table, roles(), options)
        columns.add(undecided[at])

    def decide(at: int) -> None:
        # Row 0 of a matrix is a consumer like any other.
        own = replace(options, keep_id=("0",)) if is_matrix(sources[at]) else options
        with suppress(AmbiguityError):
            batches[at] = interpret(undecided[at], own, with_aliases=len(sources) > 1)
            del undecided[at]

    whole = []
    with progress("Reading", len(sources)) as advance:
        for at, source in enumerate(sources):
            if _is_network(source):
                from graphrec.reading.networks.bipartite import read_network

                batches[at] = read_network(source, options)
            elif is_journal(source):
                batches[at] = read_journal(Address.of_database(source.database), options)
            else:
                table = open_table(source, roles(), options, is_last=at == len(sources) - 1)
                if half := half_of(table, roles()):
                    halves[half][at] = table
                else:
                    load(at, table)
                    whole += [(at, half) for half in halves if may_be(half, table, roles())]
                    del table  # It holds the whole file.
                    decide(at)
            advance(1)
    if any(halves.values()):
        columns, lacking = _SharedColumns(), [half for half in halves if not halves[half]]
        for at, other in whole:
            if other in lacking:
                halves[other][at] = open_table(sources[at], roles(), options)
                batches.pop(at, None)
                undecided.pop(at, None)
        for at, table in _joined(halves["orders"], halves["lines"], roles()):
            load(at, table)
            decide(at)
    settled = [batch.settled for batch in batches.values()]
    for at, rows in undecided.items():
        batches[at] = _follow(rows, options, settled)
    release_memory()
    for at in sorted(batches):
        _log.info("%s", printable(_describe(batches[at])))
    return _link_aliases([batches[at] for at in sorted(batches)])


def _joined(
    orders: Mapping[int, Table], lines: Mapping[int, Table], roles: Roles
) -> Iterator[tuple[int, Table]]:
    """The joined tables, each in the place of its lines."""
    if orders and lines:
        return zip(lines, join([*orders.values()], [*lines.values()], roles), strict=True)
    table = next(iter((orders or lines).values()))
    try:
        with blaming_encoding(table):
            roles.choose(table.label, table.header)
    except DataError as error:
        other = "order lines" if orders else "orders"
        advice = f"If the {other} are in another file or table, give that too."
        advice += "" if orders else ' If all are guests, add an empty column "customer".'
        raise type(error)(f"{error} {advice}") from error
    return iter({**orders, **lines}.items())


class _SharedColumns:
    """The columns that the inputs so far have used."""

    def __init__(self) -> None:
        self.chosen: dict[str, str] = {}
        self._first_header: list[str] = []

    def add(self, rows: EventColumns) -> None:
        if not len(rows.columns["consumer"].codes):
            return
        for role in ("consumer", "product"):
            name = rows.columns[role].name
            if name != self.chosen.get(role, name) and name in self._first_header:
                raise DataError(
                    f"{rows.label} has no column {quoted(self.chosen[role])}, which is the {role} "
                    f"in an earlier input. Pass {option(f'{role}_column', name)} to use that "
                    "in all."
                )
        self._first_header = self._first_header or rows.header
        self.chosen = {role: column.name for role, column in rows.columns.items()} | self.chosen


def _follow(rows: EventColumns, options: ReadOptions, settled: Sequence[ReadOptions]) -> Batch:
    """Resolve each ambiguity as the other inputs did, provided that they agree."""
    try:
        return interpret(rows, options, with_aliases=bool(settled))
    except AmbiguityError as ambiguity:
        answers = {getattr(other, ambiguity.option) for other in settled} & {*ambiguity.readings}
        if len(answers) != 1:
            raise
        return _follow(rows, replace(options, **{ambiguity.option: answers.pop()}), settled)


def _link_aliases(batches: list[Batch]) -> list[Batch]:
    """A guest in one input may have an account in another, and a product may gain a SKU."""
    for role in "consumer", "product":
        known = [batch.aliases[role] for batch in batches if role in batch.aliases]
        if any(len(aliases.stand_ins) for aliases in known):
            ids = real_ids(known)
            batches = [_renamed(batch, role, ids) for batch in batches]
    return [replace(batch, aliases={}) if batch.aliases else batch for batch in batches]


def _renamed(batch: Batch, role: str, ids: "pd.Series[str]") -> Batch:
    if role not in batch.aliases:
        return batch
    new_ids = ids[ids.index.intersection(batch.aliases[role].stand_ins)].to_dict()
    column = batch.events[role].cat
    merged, categories = pd.factorize(column.categories.map(lambda old: new_ids.get(old, old)))
    renamed = pd.Categorical.from_codes(
        np.append(merged, -1)[column.codes], categories.astype("str")
    )
    names = batch.names.rename(index=new_ids) if role == "product" else batch.names
    events = batch.events.assign(**{role: renamed})
    return replace(batch, events=events, names=names[~names.index.duplicated()])


def _is_network(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source).lower().endswith((".graphml", ".graphml.gz"))
    # Whoever holds a NetworkX graph has imported NetworkX.
    return "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph)


def _describe(batch: Batch) -> str:
    report = batch.read_report
    columns = [f"{role} = {quoted(name)}" for role, name in report.get("columns", {}).items()]
    if "price_column" in report:
        columns.append(f"price = {quoted(report['price_column'])}")
    guests = report.get("skipped", {}).get(GUEST_ROWS, 0)
    counts = f"{report['rows_read']:,} rows read, {report['rows_skipped'] - guests:,} skipped"
    counts += describe_skipped(report)
    if guests:
        counts += f", {guests:,} counted as guests' orders"
    if empty := report.get("empty_weights"):
        counts += f", {empty:,} with an empty weight counted as 1"
    encoding = report.get("encoding", UTF_8)
    parts = [
        "" if encoding == UTF_8 else f"read as {encoding}",
        ", ".join(columns),
        counts,
        *(f"{n:,} identified by {name}" for name, n in report.get("fallbacks", {}).items()),
        _describe_kinds(batch) if "event_types" in report else "",
    ]
    return f"{batch.label}: {'; '.join(filter(None, parts))}"


def _describe_kinds(batch: Batch) -> str:
    kinds = batch.events["kind"][batch.events["status"] == EventStatus.COUNTED]
    counts = np.bincount(kinds, minlength=len(Kind))
    return "kinds: " + ", ".join(f"{k.name.lower()} {counts[k]:,}" for k in Kind if counts[k])


def describe_skipped(report: Mapping[str, Any]) -> str:
    reasons = [f"{count:,} {reason}" for reason, count in skipped_rows(report).items()]
    return f" ({', '.join(reasons)})" if reasons else ""
