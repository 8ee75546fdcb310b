"""One model with the journal laid over it."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, get_args

from graphrec.algorithms.histories import History
from graphrec.errors import UsageError
from graphrec.graph.availability import with_selling
from graphrec.graph.entries import Entry, reconcile
from graphrec.graph.ids import clean_id
from graphrec.graph.joins import lacking
from graphrec.graph.times import now
from graphrec.journal import product_changes as products
from graphrec.journal.change_log import ProductChange
from graphrec.journal.database import JournalError
from graphrec.journal.journal import Journal
from graphrec.model import Model, core_of
from graphrec.model.lists.lister import Lister
from graphrec.model.lists.parts import Relation
from graphrec.model.model import with_attributes, with_own_trends
from graphrec.options.rules import Rules
from graphrec.placements import Page
from graphrec.rules import Filter, combine
from graphrec.rules.combining import Result
from graphrec.serving.live.live_history import GraphEvents, extended
from graphrec.serving.live.live_trends import LiveTrends

FEW_EXCLUDED = 200
CACHED_CONSUMERS = 20_000
"""How many consumers' histories stay in memory. The others are read from the journal."""


class Consumer(NamedTuple):
    node: int
    """Their index in the model, or -1."""
    history: History | None = None
    """None if the model's own is up to date."""
    ids: tuple[str, ...] = ()
    """Their account's id, and then those that were joined to it."""


STRANGER, ERASED = Consumer(-1), Consumer(-1)


class Listers:
    """A model's listers for a request's own rules, on top of those that hold for every request."""

    def __init__(self, model: Model, server_rules: Rules) -> None:
        self.model, self.core, self._server_rules = model, core_of(model), server_rules
        self.page = Page(self.core, server_rules)

    def for_request(self, asked: Mapping[str, Any], result: Result = "a consumer's list") -> Lister:
        """A few excluded products, such as those on the page, need no lister of their own."""
        ids = asked.get("exclude", ())
        is_few = isinstance(ids, tuple | list) and 0 < len(ids) <= FEW_EXCLUDED
        if is_few and -1 not in (products := [*map(self.core.products.find, ids)]):
            others = {name: value for name, value in asked.items() if name != "exclude"}
            lister = self._lister(others, result).excluding(products)
            # Otherwise the exclusions may be what a note has to name.
            if lister.filter.allowed.any() and not lister.filter.promotions:
                return lister
        return self._lister(asked, result)

    def _lister(self, asked: Mapping[str, Any], result: Result) -> Lister:
        def make() -> Lister:
            return self.core.lister(combine(self._server_rules, asked, result), strict=False)

        if not {str, tuple, list, bool, int, float}.issuperset(map(type, asked.values())):
            return make()
        # Cached by the raw keywords, so that a repeat skips parsing them.
        return self.core.cached_lister((self, repr(asked), result), make)


class Overlay:
    """The constructor does all the slow work, so that it can replace the old overlay at once."""

    def __init__(self, base: Model, rules: Rules, journal: Journal) -> None:
        journal.require_shop(base.graph)
        self.base, self.rules, self.loaded = base, rules, now()
        self.held = journal.held_by(base.graph)
        self._events = GraphEvents(base.graph)
        self._journal, self._lock = journal, threading.Lock()
        self._version: object = None
        self._position = journal.position()
        self._consumers: OrderedDict[str, Consumer] = OrderedDict()
        self._unchanged = with_own_trends(base)
        self._trends = LiveTrends(base, journal, self.held.entries, self._live_events)
        self._trends.catch_up(self._position)
        self._newcomers = self._trends.newcomers()

        changes, held = journal.products.after(0), self.held.product_changes
        made = journal.products.catalogue_times(base.graph.editions)
        ended = products.outdated(changes, base.graph.catalogue, made, held)
        self._ended = set(ended)
        model = self._with_all(changes)
        try:
            Filter.of(model.graph, rules)
        except UsageError:
            # All that the rules allow may have sold out since the catalogue was made.
            Filter.of(base.graph, rules)
        self._listers = Listers(model, rules)
        self._trends.hand_to(self._listers.core)
        _warm_up(self._listers)
        journal.remember_shop(base.graph)
        if ended:
            # On a full disk they stay, and are ended by the next model.
            with suppress(JournalError):
                journal.products.end(ended)

    def look_up(self, consumer: object = None) -> tuple[Listers, Consumer]:
        """The catalogue and a consumer's history, with all that any process has written so far."""
        with self._lock:
            if (version := self._journal.database.version()) != self._version:
                self._catch_up()
                self._version = version
            if consumer is None:
                return self._listers, STRANGER
            id_ = clean_id(consumer)
            if (found := self._consumers.get(id_)) is None:
                # Events arrive under the account, so a history is kept only under that.
                ids = self._ids_of(id_)
                found = self._consumers.get(ids[0]) or self._read_consumer(ids)
                self._consumers[ids[0]] = found
                if len(self._consumers) > CACHED_CONSUMERS:
                    self._consumers.popitem(last=False)
            return self._listers, found

    def set_catalogue(self, base: Model) -> None:
        """Take the same model with newer attributes, under the product changes that still hold."""
        with self._lock:
            self._catch_up()
            self.base, self._unchanged = base, with_own_trends(base)
            self._list_from(self._with_all(self._journal.products.after(0)))
            self._trends.hand_to(self._listers.core)

    def history(self, id_: str) -> list[tuple[Entry, bool]]:
        """A consumer's merged events, each with whether the model lacks it."""
        id_ = self._journal.joins.account_of(id_)
        if (entries := self._journal.entries(id_, self.held.entries)) is None:
            return []
        return self.merged(id_, entries)

    def merged(self, id_: str, entries: list[Entry]) -> list[tuple[Entry, bool]]:
        """As `history`, but with these entries in place of the journal's."""
        own = self._events.of(core_of(self.base).consumers.find(id_))
        known = self._marked(
            id_, own + self._from_visitors(self._journal.joins.ids_of(id_)), entries
        )
        settled = enumerate(reconcile([*known, *entries]))
        return [(entry, at >= len(known)) for at, entry in settled if entry]

    def consumer_with(self, listers: Listers, id_: str, entries: list[Entry]) -> Consumer:
        """A consumer as the model knows them, with these live entries."""
        return self._extended(listers.model, self._ids_of(id_), entries)

    def _ids_of(self, id_: str) -> tuple[str, ...]:
        return self._journal.joins.ids_of(id_) if self._position.joins else (id_,)

    def _read_consumer(self, ids: tuple[str, ...]) -> Consumer:
        entries = self._journal.entries(ids[0], self.held.entries)
        return ERASED if entries is None else self._extended(self._listers.model, ids, entries)

    def _extended(self, model: Model, ids: tuple[str, ...], entries: list[Entry]) -> Consumer:
        index = core_of(model).consumers.find(ids[0])
        new = self._marked(ids[0], self._from_visitors(ids), entries) + entries
        if not new:
            return Consumer(index, None, ids)
        known = self._marked(ids[0], self._events.of(index, (e.product for e in new)), entries)
        return Consumer(index, extended(model, index, known, new), ids)

    def _from_visitors(self, ids: tuple[str, ...]) -> list[Entry]:
        """The events that a model from before a join has under the account's other ids."""
        find = core_of(self.base).consumers.find
        if not (nodes := [node for node in map(find, ids[1:]) if node >= 0]):
            return []
        return lacking(self._events.of(find(ids[0])), map(self._events.of, nodes))

    def _live_events(self, id_: str) -> list[Entry]:
        return [entry for entry, _ in self.history(id_)]

    def _marked(self, id_: str, known: list[Entry], new: list[Entry]) -> list[Entry]:
        """The model's events, with its live returns marked, so that new ones add to them."""
        if not (any(each.is_return for each in new) and any(each.is_return for each in known)):
            return known
        held = set(self._journal.entries(id_) or ()).difference(new)
        live = {each._replace(source=None): each for each in held if each.is_return}
        return [live.get(each, each) for each in known]

    def _with_all(self, changes: Mapping[int, ProductChange]) -> Model:
        """The base model with the changes that it lacks, except those that its catalogue ends."""
        missing = products.lacking(changes, self.held.product_changes, self._ended)
        derived = self._journal.id in self.base.graph.journals
        stored = derived or self._journal.feeds_store()
        return _changed(self._unchanged, missing, stored=stored, newcomers=self._newcomers)

    def _catch_up(self) -> None:
        old, new = self._position, self._journal.position()
        if new.erasures > old.erasures:
            self._consumers.clear()
        if new.joins > old.joins:
            for consumer in chain.from_iterable(self._journal.joins.after(old.joins).values()):
                self._consumers.pop(consumer, None)
        # The counters read every new entry, so they also tell whose history is out of date.
        has_sold = self._trends.catch_up(new, lambda consumer: self._consumers.pop(consumer, None))
        trending = self._listers.core.parts.trending
        newcomers = self._trends.newcomers() if has_sold else self._newcomers
        has_newcomers, self._newcomers = newcomers != self._newcomers, newcomers
        if has_newcomers or new.product_changes > old.product_changes:
            before, log = self._listers.model, self._journal.products
            changes = log.after(old.product_changes, ended=True).values()
            if has_newcomers or any(change.dropped for change in changes):
                model = self._with_all(log.after(0))
            else:
                model = _changed(before, changes, stored=False)
            self._list_from(model)
        if has_sold or self._listers.core.parts.trending is not trending:
            self._trends.hand_to(self._listers.core)
        self._position = new

    def _list_from(self, model: Model) -> None:
        if not model.graph.all_products.equals(self._listers.model.graph.all_products):
            # Histories name products by their indices, and a new product moves some.
            self._consumers.clear()
        self._listers = Listers(model, self.rules)


def _warm_up(listers: Listers) -> None:
    """Load every kernel now. Live histories and never-sold products use ones of their own."""
    core, graph = listers.core, listers.model.graph
    core.parts.recommender.warm_up()
    consumer = int(graph.event_consumer[0])
    for kind in get_args(Relation):
        core.lister(Rules()).related(0, 1, kind)
    if consumer < len(graph.consumers):
        listers.model.explain(graph.consumers[consumer], graph.products[0])
    for lister in (
        listers.for_request({}),
        core.lister(Rules(new_arrivals=1, diversity=1), strict=False),
    ):
        for history in (None, History.of(graph, consumer)):
            for cart in ([], [0]):
                lister.items(consumer, 2, history=history, cart=cart, because=True)


def _changed(
    model: Model, changes: Iterable[ProductChange], *, stored: bool, newcomers: Sequence[str] = ()
) -> Model:
    columns = products.changed_columns(model.graph.catalogue, changes, stored=stored)
    if newcomers:
        columns = with_selling(columns, model.graph.catalogue, newcomers)
    return with_attributes(model, columns, {}) if len(columns.columns) or newcomers else model
