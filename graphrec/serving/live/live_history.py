"""One consumer's events: the model's, and those of the journal that the model lacks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.histories import History
from graphrec.graph import Graph
from graphrec.graph.entries import Entry, reconcile
from graphrec.graph.events import WITHDRAWALS, Kind, held_weight, reaches
from graphrec.graph.id_index import by_index
from graphrec.graph.numbering import indices_in
from graphrec.graph.reconciling import entry_columns
from graphrec.graph.times import now
from graphrec.graph.withdrawals import judge
from graphrec.model import Model, core_of


class GraphEvents:
    """A graph's events, arranged so that one consumer's are quick to get."""

    def __init__(self, graph: Graph) -> None:
        self._graph, others = graph, graph.other_events
        everyone = np.arange(graph.shape[0] + 1)
        self._starts = np.searchsorted(graph.event_consumer, everyone.astype(np.int32))
        self._other_starts = np.searchsorted(
            indices_in(graph.all_consumers, others["consumer"]), everyone
        )
        self._products = by_index(graph.products)
        self._orders = graph.orders.array
        self._others = entry_columns(others)

    def of(self, consumer: int, products: Iterable[str] | None = None) -> list[Entry]:
        """All of a consumer's events, or those on some products."""
        if consumer < 0:
            return []
        graph, wanted = self._graph, None if products is None else set(products)
        span = slice(*self._starts[consumer : consumer + 2])
        bought = map(self._products.__getitem__, graph.event_product[span].tolist())
        entries = [
            Entry(
                product,
                Kind.PURCHASE,
                int(graph.event_time[row]),
                self._orders[order] if (order := int(graph.event_order[row])) >= 0 else None,
                float(graph.event_weight[row]),
            )
            for row, product in enumerate(bought, span.start)
            if wanted is None or product in wanted
        ]
        span = slice(*self._other_starts[consumer : consumer + 2])
        others = zip(*(column[span].tolist() for column in self._others), strict=True)
        return entries + [Entry(*row) for row in others if wanted is None or row[0] in wanted]


def extended(
    model: Model, consumer: int, events: Sequence[Entry], live: Sequence[Entry]
) -> History | None:
    """The history with live events, or None if they change nothing that the model has.

    `events` are the model's own on the same products.
    """
    settled = reconcile([*events, *live])
    known, new = settled[: len(events)], list(filter(None, settled[len(events) :]))
    refunded = {old.product for old, entry in zip(events, known, strict=True) if entry != old}
    withdrawn = {each.product for each in settled if each and each.kind in WITHDRAWALS}
    # The model's own events on these products may no longer hold, so they are added afresh.
    redone = refunded | withdrawn
    find = core_of(model).products.find
    index = {each: find(each) for each in redone.union(e.product for e in new)}
    if all(at < 0 for at in index.values()):
        return None
    history, least = History.of(model.graph, consumer), model.graph.min_weight

    def counts(entry: Entry) -> bool:
        return entry.kind != Kind.PURCHASE or bool(reaches(entry.weight, least))

    held: defaultdict[int, float] = defaultdict(float)
    seen = set(history.seen.tolist()).difference(map(index.get, withdrawn))
    for entry in filter(None, settled):
        if entry.kind == Kind.PURCHASE and (at := index.get(entry.product, -1)) >= 0:
            held[at] += held_weight(entry.weight, counted := counts(entry))
            if not counted:
                seen.add(at)
    seen -= {at for at, weight in held.items() if weight > 0}

    stays: Any = slice(None)
    if redone:
        stays = ~np.isin(history.product, [index[product] for product in redone])
        new = [*(entry for entry in known if entry and entry.product in redone), *new]
    added = [entry for entry in new if counts(entry) and index[entry.product] >= 0]
    if withdrawn and added:
        products, kinds, times = np.array([(index[e.product], e.kind, e.time) for e in added]).T
        holds, bars = judge(products, kinds, times)
        added = list(compress(added, holds))
        seen.update(products[bars].tolist())
    # Ages count from a history's newest event, so a wrong clock must not put one in the future.
    latest = max(now(), model.graph.now)
    columns: dict[str, NDArray[Any]] = {
        "product": np.array([index[entry.product] for entry in added], np.int32),
        "time": np.array([min(entry.time, latest) for entry in added], np.int64),
        "weight": np.array([entry.weight for entry in added], np.float64),
        "kind": np.array([entry.kind for entry in added], np.int8),
    }
    columns = {
        name: np.concatenate([getattr(history, name)[stays], columns[name]]) for name in columns
    }
    order = np.argsort(columns["time"], kind="stable")
    return History(
        **{name: column[order] for name, column in columns.items()},
        seen=np.array(sorted(seen), np.int32),
    )
