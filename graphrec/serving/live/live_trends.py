"""The trends of a model's graph, with the journal's events added as they arrive."""

import sys
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphrec.algorithms.sales import guest_vote, liking
from graphrec.algorithms.trends import BUYING, EVER, FEW, VIEWING, GraphVotes, Votes
from graphrec.graph import MILLISECONDS_A_DAY
from graphrec.graph.entries import Entry
from graphrec.graph.events import Kind, held_weight, reaches
from graphrec.graph.guests import GUEST
from graphrec.graph.timeline import Indices
from graphrec.graph.times import now
from graphrec.journal.journal import Journal, Position
from graphrec.model import Model, core_of
from graphrec.model.core import Core

BATCH = 20_000
FASTEST_CLOCK = 4
"""The shop's time may pass this many times as fast as its usual trade would explain."""

_LOOKS = Kind.VIEW, Kind.CART, Kind.FAVOURITE, Kind.OTHER

Moment = tuple[int, int]
"""An entry's time and its number, which orders the events of a shop that sends dates alone."""


class Vote(NamedTuple):
    time: int
    weight: float
    tick: int | None = None
    """Where it stands on the graph's clock, unless it is later than that."""
    number: int = sys.maxsize
    """Its entry's. A vote that was merged from several comes after all others of its time."""


class _Change(NamedTuple):
    vote: Vote
    sign: float
    product: int
    is_view: bool


class LiveTrends:
    """The result depends on what the journal holds, and not on when or in what parts it is read.

    So all workers agree, and a restart loses nothing. A product keeps its index in the model, and
    one that the model lacks gets the next that is free.
    """

    def __init__(
        self, model: Model, journal: Journal, held: int, events_of: Callable[[str], Iterable[Entry]]
    ) -> None:
        """`held` is the model's last entry, and `events_of` gives a consumer's merged events."""
        self._journal, self._held, self._events_of = journal, held, events_of
        self._core, self._graph, graph = core_of(model), model.graph, model.graph
        self._model = GraphVotes(graph)
        self._fees = set(graph.fees)
        # An export in local time can end after the events that follow it.
        self.start = self._model.end - MILLISECONDS_A_DAY * graph.has_times
        self._reset(journal.position())

    def _reset(self, position: Position) -> None:
        self._erasures, self._joins = position.erasures, position.joins
        self._columns: tuple[object, Indices | None] = None, None
        self._counters, self._read = self._model.counters(), self._held
        self._unknown: dict[str, int] = {}
        self._votes: defaultdict[str, dict[str, Vote]] = defaultdict(dict)
        self._views: dict[tuple[int, int], Vote] = {}
        self._waiting_views: list[tuple[int, int, int, int]] = []
        self._doubtful: set[tuple[str, str]] = set()
        """The consumers and products with a refund, a return or a low rating."""
        self._shoppers: set[tuple[str, int]] = set()
        self._ticks: list[Moment] = []
        """When each shopper came, in order."""
        self._timed: list[_Change] = []
        """In order of time, the changes that a shopper who is reported late would move."""
        self._latest: int | None = None

    def catch_up(self, position: Position, on_entry: Callable[[str], object] | None = None) -> bool:
        """Count the entries up to a position, and return whether the trends have changed.

        A caller whose lists wait for this passes `on_entry`, which gets the consumer of each.
        """
        if changed := position.erasures != self._erasures or not self._follow_joins(position):
            self._reset(position)
        while (end := min(self._read + BATCH, position.entries)) > self._read:
            rows = self._journal.entries_after(self._read, end - self._read, urgent=bool(on_entry))
            changed |= self._add(each for each in rows.items() if each[0] <= end)
            self._read = end
            if on_entry:
                for row in rows.values():
                    on_entry(row[0])
        return changed

    def newcomers(self) -> list[str]:
        """The products that the model lacks, and that more than a few have bought."""
        if not self._unknown:
            return []
        buyers = self._counters.read(self._tick, np.array([*self._unknown.values()])).counts[EVER]
        return sorted(
            each for each, count in zip(self._unknown, buyers, strict=True) if count > FEW
        )

    def hand_to(self, core: Core) -> None:
        """Give the trends to the lists of the model, which may have another catalogue by now."""
        own, products = self._graph.all_products, core.fitted.graph.all_products
        if products is not self._columns[0]:
            self._columns = products, None if products.equals(own) else own.get_indexer(products)
        if (columns := self._columns[1]) is None:
            trends = self._counters.read(self._tick, slice(len(own)))
        else:
            added = np.flatnonzero(columns < 0)
            columns[added] = [self._unknown.get(products[at], -1) for at in added.tolist()]
            trends = self._counters.read(self._tick).take(columns)
        core.parts.trending.follow(trends, self._clock())

    def _clock(self) -> int | None:
        """The time of the latest live purchase. A few orders after a long gap barely move it."""
        if self._latest is None:
            return None
        days = 1 + FASTEST_CLOCK * len(self._ticks) / (self._model.pace or 1)
        return min(self._latest, self._model.end + round(days * MILLISECONDS_A_DAY))

    @property
    def _tick(self) -> int:
        return self._model.last_tick + len(self._ticks)

    def _follow_joins(self, position: Position) -> bool:
        """Most visitors who sign in have only looked. For any other, the count starts afresh."""
        if position.joins != self._joins:
            for visitor, account in self._journal.joins.after(self._joins).values():
                node = self._core.consumers.find(visitor)
                if visitor in self._votes or (node >= 0 and self._graph.has_bought[node]):
                    return False
                entries = self._journal.entries(account, self._held) or ()
                self._add(
                    (sys.maxsize, (account, *each)) for each in entries if each.kind in _LOOKS
                )
            self._joins = position.joins
        return True

    def _add(self, rows: Iterable[tuple[int, Sequence[Any]]]) -> bool:
        bought: defaultdict[str, dict[int, Entry]] = defaultdict(dict)
        views, shoppers = [], []
        for number, (consumer, product, kind, time, order, weight, source) in rows:
            if kind == Kind.PURCHASE:
                entry = bought[consumer][number] = Entry(product, kind, time, order, weight, source)
                # Views wait for the next purchase, so that no flood of them makes work for lists.
                views += self._waiting_views
                self._waiting_views = []
                day = consumer, time // MILLISECONDS_A_DAY
                if self._counts(entry) and time > self.start and day not in self._shoppers:
                    self._shoppers.add(day)
                    shoppers.append((time, number))
            elif kind in _LOOKS and (node := self._core.consumers.find(consumer)) >= 0:
                index = self._core.products.find(product)
                if self._graph.has_bought[node] and 0 <= index < len(self._graph.products):
                    self._waiting_views.append((node, index, time, number))
        if not bought:
            return False
        latest = max(entry.time for entries in bought.values() for entry in entries.values())
        self._latest = max(min(latest, now()), self._latest or self._model.end)
        changes = [change for each in bought.items() for change in self._purchases(*each)]
        self._apply(
            [*changes, *(change for each in views for change in self._view(*each))], shoppers
        )
        return True

    def _purchases(self, consumer: str, entries: Mapping[int, Entry]) -> list[_Change]:
        """What new purchases and refunds change in a consumer's votes."""
        node, votes = self._core.consumers.find(consumer), self._votes[consumer]
        is_guest, products = consumer.startswith(GUEST), {each.product for each in entries.values()}
        # A guest's votes are shared among the whole order.
        before, share = dict(votes) if is_guest else {}, _share(votes, is_guest)
        for product in products:
            if product not in votes and (own := self._model.vote(node, self._index(product))):
                votes[product] = Vote(*own)
            if product in votes:
                before[product] = votes[product]
        for number, entry in entries.items():
            if not self._counts(entry):
                self._doubtful.add((consumer, entry.product))
            elif entry.product not in votes or entry.time >= votes[entry.product].time:
                votes[entry.product] = self._vote(node, entry)._replace(number=number)
        if doubtful := {each for each in products if (consumer, each) in self._doubtful}:
            merged = [each for each in self._events_of(consumer) if each.product in doubtful]
            for product in doubtful:
                votes[product] = self._settled(node, [e for e in merged if e.product == product])
        new_share = _share(votes, is_guest)
        return [
            _Change(vote, sign, self._index(product), False)
            for product in (votes if is_guest else products)
            for vote, sign in ((before.get(product), -share), (votes[product], new_share))
            if vote and vote.weight and product not in self._fees
        ]

    def _settled(self, node: int, events: Sequence[Entry]) -> Vote:
        """The vote of all a consumer's events on one product."""
        lines = [each for each in events if each.kind == Kind.PURCHASE]
        if sum(held_weight(each.weight, self._counts(each)) for each in lines) <= 0:
            return Vote(0, 0)
        return self._vote(node, max(filter(self._counts, lines), key=lambda each: each.time))

    def _view(self, node: int, product: int, time: int, number: int) -> list[_Change]:
        old = self._views.get((node, product))
        if old is None and (seen := self._model.view_time(node, product)) is not None:
            old = Vote(seen, 1, self._model.tick(node, seen))
        if old and old.time >= time:
            return []
        new = self._views[node, product] = self._dated(node, time, 1)._replace(number=number)
        return [_Change(vote, sign, product, True) for vote, sign in ((old, -1), (new, 1)) if vote]

    def _counts(self, entry: Entry) -> bool:
        return bool(reaches(entry.weight, self._graph.min_weight))

    def _vote(self, node: int, entry: Entry) -> Vote:
        top = self._graph.top_rating
        return self._dated(node, entry.time, float(liking(entry.weight, top)) if top else 1)

    def _dated(self, node: int, time: int, weight: float) -> Vote:
        return Vote(time, weight, None if time > self.start else self._model.tick(node, time))

    def _index(self, product: str) -> int:
        if (index := self._core.products.find(product)) >= 0:
            return index
        return self._unknown.setdefault(product, len(self._graph.all_products) + len(self._unknown))

    def _apply(self, changes: list[_Change], shoppers: list[Moment]) -> None:
        self._counters.grow(len(self._graph.all_products) + len(self._unknown))
        moved = (
            self._timed[bisect_left(self._timed, min(shoppers), key=_moment) :] if shoppers else []
        )
        self._count(moved, -1)
        for moment in sorted(shoppers):
            insort(self._ticks, moment)
        self._count([*moved, *changes], 1)
        for change in sorted((each for each in changes if each.vote.tick is None), key=_moment):
            insort(self._timed, change, key=_moment)

    def _count(self, changes: Sequence[_Change], sign: int) -> None:
        for counters, is_view in ((BUYING, False), (VIEWING, True)):
            votes = [
                (each.product, self._tick_of(each.vote), sign * each.sign * each.vote.weight)
                for each in changes
                if each.is_view == is_view
            ]
            if votes:
                self._counters.add(Votes(*map(np.array, zip(*votes, strict=True))), counters)

    def _tick_of(self, vote: Vote) -> int:
        if vote.tick is not None:
            return vote.tick
        return self._model.last_tick + bisect_right(self._ticks, (vote.time, vote.number))


def _moment(change: _Change) -> Moment:
    return change.vote.time, change.vote.number


def _share(votes: dict[str, Vote], is_guest: bool) -> float:
    return float(guest_vote(len(votes))) if is_guest else 1
