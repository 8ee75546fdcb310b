"""Everything that one call of `load` brings, read whole before a store changes anything."""

import hashlib
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from graphrec.errors import DataError, UsageError
from graphrec.graph.catalogue import Catalogue, attribute_type, require_overlap
from graphrec.graph.events import Events, concat_events, purchases
from graphrec.graph.merging import first_copies, merge_all
from graphrec.options import option
from graphrec.options.reading import ROLES, ReadOptions
from graphrec.reading import Batch, Source, read_batch, read_batches, read_catalogue
from graphrec.reading.journal import JournalBatch
from graphrec.reading.roles import UnrecognisedHeaderError
from graphrec.stores.state import State, now

log = logging.getLogger("graphrec")

REMEMBERED_INPUTS = 10_000

_COLUMNS = {f"{role}_column" for role in ROLES}
_LAYOUT = re.compile(r"(?<!products_id)_column$|_fallback$|^(date_format|decimal|separator)$")
_FOR_ONE_LOAD = {"skip_bad_rows", "as_of"}


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadRequest:
    batches: Sequence[Batch]
    logs: Sequence[Batch]
    """Those of the batches that are event logs with columns of their own."""
    catalogue: Catalogue | None
    options: ReadOptions
    loaded: frozenset[str] = field(default_factory=frozenset)
    """The digests of what the store has loaded before, which must not undo later corrections."""

    @classmethod
    def read(
        cls,
        sources: Sequence[Source],
        products: Source,
        given: ReadOptions,
        remembered: Mapping[str, Any],
    ) -> Self:
        chosen = _chosen(given)
        keywords = _overlay(remembered, chosen)
        options = ReadOptions.from_keywords(keywords)
        try:
            batches, logs = _read_inputs(sources, options, given)
        except DataError as error:
            kept = [_typed(name, value) for name, value in keywords.items() if name not in chosen]
            if not kept:
                raise
            raise DataError(
                f"{error} These options hold from an earlier load: {', '.join(kept)}."
            ) from None
        catalogue: Catalogue | None
        if products is not None:
            catalogue = read_catalogue(products, batches[0].settled if batches else options)
        else:
            brought = [getattr(batch, "catalogue", pd.DataFrame()) for batch in batches]
            catalogue = next((table for table in reversed(brought) if len(table)), None)
        return cls(batches=first_copies(batches), logs=logs, catalogue=catalogue, options=options)

    def after(self, state: State) -> Self:
        """The same request, less the inputs that the store has loaded before."""
        request = replace(self, loaded=frozenset(state.inputs))
        for batch in self.batches:
            if batch not in request.new_batches:
                log.info("%s has been loaded before, so its events are skipped.", batch.label)
        return request

    @property
    def labels(self) -> list[str]:
        return [batch.label for batch in self.batches] or ["the catalogue"]

    @cached_property
    def new_batches(self) -> list[Batch]:
        """A journal counts as the oldest input, as it does for `read`."""
        new = (batch for batch in self.batches if self._events_digest(batch) not in self.loaded)
        return sorted(new, key=lambda batch: not isinstance(batch, JournalBatch))

    @cached_property
    def events(self) -> Events:
        """The rows of all new inputs, unmerged."""
        return concat_events(self._tables)

    @cached_property
    def names(self) -> "pd.Series[str]":
        new = (batch for batch in self.batches if self._names_digest(batch) not in self.loaded)
        names: pd.Series[str] = pd.concat([pd.Series(dtype="str"), *(each.names for each in new)])
        return names[~names.index.duplicated(keep="last")]

    @cached_property
    def fingerprint(self) -> str:
        parts = [batch.fingerprint for batch in self.batches]
        parts.append("" if self.catalogue is None else self.catalogue.to_csv())
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    def merged_with(self, known: Events, state: State) -> Events:
        """The events that hold after this load."""
        journals = [batch for batch in self.new_batches if isinstance(batch, JournalBatch)]
        consumers = self.events["consumer"].cat.categories
        erased = state.forgotten_among(consumers)
        erased += [consumer for journal in journals for consumer in journal.erased_among(consumers)]
        return merge_all(
            [known, *(without_consumers(table, erased) for table in self._tables)],
            missing_lines=self.options.missing_lines,
            on_overlap=self.options.on_overlap,
            partial=range(1, len(journals) + 1),
        )

    def check(self, state: State, *, afresh: bool) -> None:
        """Refuse what would leave the store empty, or read in two ways."""
        if not self.batches:
            return
        if afresh:
            if not purchases(self.events).any():
                raise DataError(f"{self.labels[0]} has no purchases, so nothing was changed.")
            return
        chosen = _chosen(self.options)
        for name in ("min_weight", "target_kind"):
            if (kept := state.reading.get(name)) != chosen.get(name):
                loaded = f"{'without' if kept is None else 'with'} {_typed(name, kept)}"
                raise UsageError(
                    f"the graph was loaded {loaded}. Leave the option out, or start afresh with "
                    f"{option('replace', True)}."
                )

    def check_catalogue(self, products: "pd.Index[str]") -> None:
        """A catalogue under other ids would only take every product's attributes away."""
        if self.catalogue is not None and len(products):
            require_overlap(self.catalogue, products)

    def remember_options(self, state: State) -> None:
        """Keep the catalogue's columns, and the reading choices on which the inputs agree."""
        if self.catalogue is not None:
            columns = self.catalogue.items()
            state.add_attributes({str(name): attribute_type(column) for name, column in columns})
        settled = [_chosen(batch.settled) for batch in self.batches if batch not in self.logs]
        for name in set().union(*settled):
            values = [each.get(name) for each in settled if name in {*each, *_COLUMNS}]
            if all(value == values[0] for value in values):
                state.reading[name] = values[0]
        chosen = _chosen(self.options)
        reading = _overlay(state.reading, _without_layout(chosen) if self.logs else chosen)
        state.reading = {name: reading[name] for name in reading if name not in _FOR_ONE_LOAD}

    def record_as_done(self, state: State) -> None:
        digests = [*map(self._events_digest, self.batches), *map(self._names_digest, self.batches)]
        state.inputs = list(dict.fromkeys([*state.inputs, *digests]))[-2 * REMEMBERED_INPUTS :]
        if self.catalogue is not None:
            state.unchecked_attributes = [
                name for name in state.unchecked_attributes if name not in self.catalogue
            ]
        if self.batches:
            state.loaded_at, state.loaded_from = now(), self.labels
        state.unfinished, state.unfinished_inputs = None, []

    @cached_property
    def _tables(self) -> list[Events]:
        tables = [batch.events for batch in self.new_batches]
        if (as_of := self.options.as_of_time) is None:
            return tables
        return [table[~(table["time"] > np.datetime64(as_of, "ms"))] for table in tables]

    def _events_digest(self, batch: Batch) -> str:
        return _digest(batch.fingerprint, self.options.as_of or "")

    def _names_digest(self, batch: Batch) -> str:
        return _digest(self._events_digest(batch), batch.names.sort_index().to_csv(header=False))


def without_consumers(events: Events, consumers: Sequence[str]) -> Events:
    return events[~events["consumer"].isin(consumers)] if consumers else events


def _read_inputs(
    sources: Sequence[Source], options: ReadOptions, given: ReadOptions
) -> tuple[list[Batch], list[Batch]]:
    """All the batches, and those among them that the remembered columns do not fit.

    Only a log of views and the like may differ. In an export of orders, a column that has gone is
    more likely a fault.
    """
    try:
        return read_batches(sources, options), []
    except UnrecognisedHeaderError:
        afresh = ReadOptions.from_keywords(_without_layout(_chosen(options)) | _chosen(given))
        if afresh == options:
            raise
    batches, logs = [], []
    for source in sources:
        try:
            batches.append(read_batch(source, options))
        except UnrecognisedHeaderError:
            with suppress(DataError):
                if "event_types" in (batch := read_batch(source, afresh)).read_report:
                    batches.append(batch)
                    logs.append(batch)
                    continue
            raise
    return batches, logs


def _without_layout(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if not _LAYOUT.search(name)}


def _typed(name: str, value: Any) -> str:
    """A remembered option as the user would type it."""
    if isinstance(value, list):
        return " ".join(option(name, each) for each in value)
    return option(name, int(value) if isinstance(value, float) and value.is_integer() else value)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _chosen(options: ReadOptions) -> dict[str, Any]:
    """The options that differ from the defaults, as JSON values."""
    defaults = asdict(ReadOptions())
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(options).items()
        if value != defaults[name]
    }


def _overlay(remembered: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Columns are found by name or by position, and a new way overrides the old one whole."""
    outdated = set()
    if given.keys() & {"layout", "columns"}:
        outdated = {"layout", "columns", *_COLUMNS}
    elif "consumer_column" in given:
        outdated = {"layout", "columns"}
    return {name: value for name, value in remembered.items() if name not in outdated} | dict(given)
