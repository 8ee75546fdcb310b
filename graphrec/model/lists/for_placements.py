"""A consumer's list as a placement shows it, where the shopper is in the middle of a visit."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphrec.algorithms.histories import Histories
from graphrec.algorithms.ranked import Entry, Mask, Ranked
from graphrec.algorithms.recommender import ListMaker, Recommender, Selector
from graphrec.engine.kernels import Kernels
from graphrec.engine.workers import Workers
from graphrec.graph import MILLISECONDS_A_DAY
from graphrec.graph.events import Kind
from graphrec.graph.timeline import Indices, Pairs, ProductSets, entries_of
from graphrec.graph.times import now
from graphrec.options.rules import Rules

RANK_OFFSET = 4
JUST_BOUGHT = MILLISECONDS_A_DAY // 4
CART_LASTS = 14 * MILLISECONDS_A_DAY
"""After this long, a product that was put in the cart counts as abandoned."""


@dataclass(eq=False)
class ForPlacements(ListMaker):
    """The recommender's lists, but a guest's cart gets its complements first.

    With no history to go by, the likeliest additions to any cart are the same few staples.
    """

    recommender: Recommender
    complements: Callable[[int], list[Entry]]

    @property
    def block(self) -> int:  # type: ignore[override]
        return self.recommender.block

    def workers(self, rows: int) -> Workers:
        return self.recommender.workers(rows)

    def selector(self, allowed: Mask, rules: Rules) -> Selector:
        usual = self.recommender.selector(allowed, rules)
        if rules.only_owned:
            return usual

        def select(histories: Histories, barred: ProductSets, n: int, kernels: Kernels) -> Ranked:
            lists = usual(histories, barred, n, kernels)
            if not histories.have_carts:
                return lists
            guests = set(range(histories.size)).difference(histories.purchases()[0].tolist())
            if not guests:
                return lists
            firsts: list[list[Entry]] = [[] for _ in range(histories.size)]
            for row in guests:
                cart, own = (s.product[slice(*s.spans[row])] for s in (histories.carts, barred))
                firsts[row] = self._for_cart(cart, allowed, {*cart.tolist(), *own.tolist()})[:n]
            return Ranked.of_entries(firsts, n).followed_by(lists)

        return select

    def _for_cart(self, cart: Indices, allowed: Mask, barred: set[int]) -> list[Entry]:
        """The products' lists, merged by rank, since a bestseller's scores are all higher."""
        priorities: defaultdict[int, float] = defaultdict(float)
        best: dict[int, Entry] = {}
        for source in np.unique(cart).tolist():
            for rank, entry in enumerate(self.complements(source)):
                if (product := entry[0]) not in barred and allowed[product]:
                    priorities[product] += 1 / (rank + RANK_OFFSET)
                    best[product] = max(entry, best.get(product, entry))
        return sorted(best.values(), key=lambda entry: (-priorities[entry[0]], -entry[1]))


def with_taken_last(usual: Selector) -> Selector:
    """What is in the cart, or was just bought, comes after all else that could be listed."""

    def select(histories: Histories, barred: ProductSets, n: int, kernels: Kernels) -> Ranked:
        if (taken := _taken(histories, now())) is None:
            return usual(histories, barred, n, kernels)
        lists = usual(histories, barred.adding(*taken), n, kernels)
        if (lists.targets[:, -1] >= 0).all():
            return lists
        return lists.followed_by(usual(histories, barred, n, kernels))

    return select


def _taken(histories: Histories, moment: int) -> Pairs | None:
    timeline, since = histories.timeline, moment - CART_LASTS
    if not len(timeline.time) or timeline.time[timeline.spans[:, 1] - 1].max() < since:
        return None
    rows, events = entries_of(timeline.spans)
    recent = timeline.time[events] >= since
    columns = (
        each[events[recent]].tolist() for each in (timeline.product, timeline.kind, timeline.time)
    )
    is_taken = {}
    for row, product, kind, time in zip(rows[recent].tolist(), *columns, strict=True):
        if kind in (Kind.CART, Kind.PURCHASE, Kind.OTHER):
            is_taken[row, product] = kind == Kind.CART or time >= moment - JUST_BOUGHT
    pairs = np.array([pair for pair, taken in is_taken.items() if taken])
    return (pairs[:, 0], pairs[:, 1]) if len(pairs) else None
