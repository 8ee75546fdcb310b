"""Laying a shop's state over what a source holds: live events, erasures and product changes."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from graphrec.graph import Graph
from graphrec.graph.erasures import graph_with_events, graph_without
from graphrec.graph.events import LIVE_SOURCES, REFUND, Events, without_consumers
from graphrec.graph.joins import joined
from graphrec.journal.finding import exists, open_journal
from graphrec.journal.journal import Journal
from graphrec.journal.product_changes import changed_columns, lacking, outdated
from graphrec.journal.shop import OtherShopError
from graphrec.options import option
from graphrec.options.reading import ReadOptions
from graphrec.options.state import DEFAULT_STATES, OFF, default_state
from graphrec.reading.batch import Batch
from graphrec.reading.building import Inputs, latest_names, merge_batches, read_inputs
from graphrec.reading.inputs import Source
from graphrec.reading.journal import journal_batch

if TYPE_CHECKING:
    from graphrec.model import Model

log = logging.getLogger("graphrec")

StateArgument: TypeAlias = "str | os.PathLike[str] | Journal | ShopState | Literal[False] | None"


@dataclass
class ShopState:
    """The state that one command obeys. Reading through it writes nothing to any source."""

    journal: Journal | None = None
    is_named: bool = True
    """Another shop's state is refused if it was named, and passed over if it was only found."""
    beside: Sequence[Journal] = ()
    """The default state of the other kind of source. Only its erasures apply."""
    changes_products: bool = True
    """False for a server, which makes the product changes itself, as they come."""

    @staticmethod
    @contextmanager
    def opened(state: StateArgument, *, neo4j: bool, env_file: Any = None) -> Iterator["ShopState"]:
        """With None, the default folders, if they are there."""
        with ExitStack() as cleanup:

            def opened(address: str | os.PathLike[str]) -> Journal:
                return cleanup.enter_context(closing(open_journal(address, env_file)))

            if state is False or state == OFF:
                yield ShopState()
            elif isinstance(state, ShopState | Journal):
                yield ShopState(state) if isinstance(state, Journal) else state
            elif state is not None:
                yield ShopState(opened(state))
            else:
                found = {folder: opened(folder) for folder in DEFAULT_STATES if exists(folder)}
                own = found.pop(default_state(neo4j=neo4j), None)
                yield ShopState(own, is_named=False, beside=list(found.values()))

    def read(
        self, sources: Sequence[Source], products: Source, options: Mapping[str, Any]
    ) -> Graph:
        """Read files or SQL with the journal, so that an export can cancel a live order."""
        batches, products, given = read_inputs(sources, products, options)
        graph = None
        if (journal := self.journal) and any(journal.position()._replace(product_changes=0)):
            live = journal_batch(journal.snapshot(), journal.label, given)
            with self._unless_another_shop(journal):
                graph = Inputs.of([*batches, live], products, given, given.given()).graph()
        if graph is None:
            graph = Inputs.of(batches, products, given, given.given()).graph()
            self._check_shop(graph)
        graph = self._without_erased_beside(graph)
        return self._with_changes(graph, self._changed_columns(graph, may_hold_changes=False))

    def over_graph(self, graph: Graph, *, delivered: bool = False) -> Graph:
        """`delivered` says that its catalogue is that of the store which the journal feeds."""
        self._check_shop(graph)
        columns = self._changed_columns(graph, delivered=delivered)
        return self._with_changes(self._with_events(graph), columns)

    def over_model(self, model: "Model", threads: int | None = None) -> "Model":
        """The model itself, unless the state has something that it lacks."""
        # `load` needs no model, and should not wait for these.
        from graphrec.model.fitting import fit
        from graphrec.model.model import with_attributes

        self._check_shop(model.graph)
        columns = self._changed_columns(model.graph)
        if (graph := self._with_events(model.graph)) is not model.graph:
            return fit(self._with_changes(graph, columns), like=model, threads=threads, force=True)
        return with_attributes(model, columns, {}) if len(columns.columns) else model

    def with_erasures(self, batches: Sequence[Batch]) -> list[Batch]:
        """The inputs of a load, marked so that the store leaves out whoever was erased."""
        erasures: set[str] = set()
        for journal in filter(None, [self.journal, *self.beside]):
            if journal.position().erasures:
                snapshot = journal.snapshot(journal.position().entries)
                with self._unless_another_shop(journal):
                    live = journal_batch(snapshot, journal.label, ReadOptions())
                    live.require_shop(batches, latest_names(batches))
                    erasures |= snapshot.erasures
        return [replace(each, erasures=each.erasures | erasures) for each in batches]

    def _check_shop(self, graph: Graph) -> None:
        if journal := self.journal:
            with self._unless_another_shop(journal):
                journal.require_shop(graph)

    @contextmanager
    def _unless_another_shop(self, journal: Journal) -> Iterator[None]:
        try:
            yield
        except OtherShopError:
            if self.is_named:
                raise
            if journal is self.journal:
                self.journal = None
            log.info("%s is another shop's state, so it does not apply.", journal.label)

    def _with_events(self, graph: Graph) -> Graph:
        if self.journal:
            graph = _with_live_events(graph, self.journal)
        return self._without_erased_beside(graph)

    def _without_erased_beside(self, graph: Graph) -> Graph:
        for journal in self.beside:
            if erased := journal.erased_among(graph.consumers):
                with self._unless_another_shop(journal):
                    journal.require_shop(graph)
                    graph = graph_without(graph, erased)
        return graph

    def _changed_columns(
        self, graph: Graph, *, may_hold_changes: bool = True, delivered: bool = False
    ) -> pd.DataFrame:
        if not (self.changes_products and (journal := self.journal) and any(journal.position())):
            return pd.DataFrame()
        log.info("state: %s (%s leaves it out)", journal.label, option("state", OFF))
        if not (changes := journal.products.after(0)):
            return pd.DataFrame()
        derived = may_hold_changes and journal.id in graph.journals
        held = journal.delivered().product_changes if delivered and derived else 0
        made = journal.products.catalogue_times(graph.editions)
        ended = set(outdated(changes, graph.catalogue, made, held))
        return changed_columns(graph.catalogue, lacking(changes, held, ended), stored=derived)

    def _with_changes(self, graph: Graph, columns: pd.DataFrame) -> Graph:
        if not (self.journal and len(columns.columns)):
            return graph
        if self.journal.id not in graph.journals:
            # The mark lets a change that is dropped later be taken out of this graph again.
            marks = {**graph.journals, self.journal.id: self.journal.bookmark(0)}
            graph = replace(graph, journals=marks)
        return graph.with_catalogue(columns, {})


def _with_live_events(graph: Graph, journal: Journal) -> Graph:
    """The graph with the events and joins that it lacks, and without those who were erased."""
    if graph.consumers.isin(list(joins := journal.joins.all())).any():
        graph = graph_with_events(graph, joined(graph.events(), joins))
    held, erased = journal.held_by(graph), journal.erased_among(graph.consumers)
    if graph.as_of is not None or not journal.count_after(held.entries):
        return graph_without(graph, erased) if erased else graph
    # A graph does not say which orders came from an export, so none is taken for a whole one.
    options = ReadOptions(min_weight=graph.min_weight, missing_lines="keep")
    new = journal_batch(journal.snapshot(held.entries), journal.label, options)
    known = without_consumers(graph.events(), erased)
    if held.entries and len(_returns(new.events)):
        known = _with_live_returns_marked(known, _returns(journal.snapshot().events))
    graph = graph_with_events(graph, merge_batches([new], options, [known]))
    bookmark = new.snapshot.bookmark._replace(product_changes=held.product_changes)
    return replace(graph, journals={**graph.journals, journal.id: bookmark})


def _returns(events: Events) -> Events:
    return events[(events["weight"] < 0) | (events["source"] == REFUND)]


def _with_live_returns_marked(known: Events, live: Events) -> Events:
    """A graph forgets which returns were live. Unmarked, they would hide new ones as copies."""
    keys = ["consumer", "product", "time", "weight"]
    sources = live.drop_duplicates(keys).set_index(keys)["source"].astype("str")
    marks = sources.reindex(pd.MultiIndex.from_frame(known[keys]))
    return known.assign(source=pd.Categorical(marks.array, pd.Index(LIVE_SOURCES, dtype="str")))
