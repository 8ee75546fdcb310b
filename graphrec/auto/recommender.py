"""Recommending by candidates, their features and a learned ranker, as `auto` does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.by_attributes import Matcher
from graphrec.algorithms.custom import Scorer, name_of
from graphrec.algorithms.custom_recommender import checked_scores
from graphrec.algorithms.histories import Histories
from graphrec.algorithms.ranked import Mask, Ranked
from graphrec.algorithms.recommender import Attribution, Recommender, Selector
from graphrec.algorithms.signals import OWN_PURCHASES, POPULARITY, TRENDING, VIEWS
from graphrec.algorithms.trends import LEADERS
from graphrec.auto.audience import Audience
from graphrec.auto.likeness import ATTRIBUTE_WEIGHT, alike
from graphrec.auto.scoring import attribution
from graphrec.auto.scoring.candidates import ANY, NEW, OWNED, CandidateFilter, Request
from graphrec.auto.scoring.extractor import FeatureExtractor
from graphrec.auto.scoring.features import BASE, Trend
from graphrec.auto.scoring.listing import best_products, links_to, strongest_links
from graphrec.auto.scoring.named import Ranker
from graphrec.auto.scoring.ranker import Weights, scores_of
from graphrec.auto.scoring.seeding import SEEDINGS
from graphrec.engine import compiled
from graphrec.engine.compiled.jit import bound
from graphrec.engine.kernels import LANES, Dense, Kernels
from graphrec.engine.selection import Basis
from graphrec.engine.trip import Trip
from graphrec.engine.workers import Workers, thread_count
from graphrec.graph import Graph
from graphrec.graph.timeline import Indices, ProductSets
from graphrec.options.rules import Rules

Task = Literal["new", "any", "cart", "next_new", "next_any"]
"""Batch lists are for the coming weeks, and live ones for the next order."""

CUSTOM_CANDIDATES = 30
"""The number of candidates that each of the user's own signals adds."""

# `Histories` and `FeatureExtractor` see to it that every array has one type, and is contiguous.
_best_products = bound(best_products)
_NO_SIGNALS, _NO_TRENDS = np.zeros((1, 1, 0), np.float32), np.zeros((len(Trend), 0), np.float32)


@dataclass(eq=False)
class LearnedRecommender(Recommender):
    graph: Graph
    extractor: FeatureExtractor
    rankers: Mapping[str, Ranker]
    """By task. Without one, a live list ranks as a batch list, and that by the base score."""
    candidates: int
    matcher: Matcher
    scorers: Sequence[Scorer] = ()
    """The user's own signals, fitted on the graph."""
    threads: int | None = None

    has_own_links = True
    affordable_scores = 3_000_000

    def __post_init__(self) -> None:
        self._workers = Workers(compiled, thread_count(self.threads))
        if self.scorers:
            self.block = LANES
        self._weights = {task: Weights.of(ranker) for task, ranker in self.rankers.items()}
        self._base = Weights.of(Ranker.by(BASE))

    def workers(self, rows: int) -> Workers:
        return self._workers

    def warm_up(self) -> None:
        self.audience(0)

    def can_score(self, history: Histories, product: int) -> bool:
        trending = history.trends is not None and history.trends.scores[product] > 0
        return super().can_score(history, product) or trending or product in history.products(0)

    def likeness(self) -> tuple[Trip, float]:
        return alike(self.graph), ATTRIBUTE_WEIGHT

    def selector(self, allowed: Mask, rules: Rules) -> Selector:
        owned = OWNED if rules.only_owned else ANY if rules.include_owned else NEW
        extractor = self.extractor
        eligible = extractor.candidate_filter(allowed, owned, not rules.fallback)

        def select(histories: Histories, barred: ProductSets, n: int, kernels: Kernels) -> Ranked:
            request, seeding = (
                self.request(histories, barred, allowed),
                SEEDINGS[histories.have_carts],
            )
            wanted, lists = max(self.candidates, n), Ranked.blank(histories.size, n)
            room = wanted + LEADERS + CUSTOM_CANDIDATES * len(self.scorers)
            ranker = self._ranker(histories, repeats=owned != NEW)
            asked = extractor.tables, seeding, eligible, request, ranker, wanted
            _best_products(*asked, extractor.scratch, extractor.rows(room), *lists)
            return lists

        return select

    def request(self, histories: Histories, barred: ProductSets, allowed: Mask) -> Request:
        request = self._plain_request(histories, barred)
        if not self.scorers:
            return request
        weights = histories.query(self.graph).weights
        scores = np.stack([checked_scores(scorer, weights) for scorer in self.scorers], axis=2)
        scores = (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-20)
        new = np.where(
            (allowed[: weights.shape[1]] & (weights.toarray() == 0))[..., None], scores, -np.inf
        )
        best = np.argsort(-new, axis=1, kind="stable")[:, :CUSTOM_CANDIDATES].reshape(
            histories.size, -1
        )
        rows = np.repeat(np.arange(histories.size), best.shape[1])
        return request._replace(
            extra=request.extra.adding(rows, best.ravel()),
            # The ranker takes logarithms, and so sees the inverse hyperbolic sine.
            custom=np.exp(np.arcsinh(scores), dtype=np.float32, order="C"),
        )

    def _plain_request(self, histories: Histories, barred: ProductSets) -> Request:
        """Without the user's own signals."""
        timeline, carts, trends = histories.timeline, histories.carts, histories.trends
        clocks = np.full(histories.size, timeline.now)
        if trends is None:
            # Barred products can never be chosen, so as extra candidates they add nothing.
            return Request(timeline, clocks, carts, barred, barred, _NO_SIGNALS, _NO_TRENDS, 0.0)
        leaders = ProductSets.shared(histories.size, trends.leaders)
        staleness = (
            max(timeline.now - self.graph.now, 0) * self.extractor.tables.periods_a_millisecond
        )
        return Request(
            timeline, clocks, carts, barred, leaders, _NO_SIGNALS, trends.shares, staleness
        )

    def score_rows(self, histories: Histories) -> Iterator[Dense]:
        size = len(self.graph.products)
        eligible, anything = self._anything, self._anything.allowed
        everything = ProductSets.shared(1, np.arange(size))

        def score(row: slice) -> Dense:
            one = histories.take(row)
            request = self.request(one, ProductSets.shared(1), anything)._replace(extra=everything)
            _, products, features = self.extractor.candidates(
                SEEDINGS[one.have_carts], eligible, request, 0
            )
            owned = np.isin(products, one.timeline.product[one.purchases()[1]])
            scores = np.zeros(size, np.float32)
            for is_owned in (False, True):
                chosen = owned == is_owned
                scores[products[chosen]] = scores_of(self._ranker(one, is_owned), features[chosen])
            return scores

        return self._workers.map(score, histories.size, 1, "Scoring")

    def scores_of(self, history: Histories, products: Indices) -> Dense:
        eligible, ranker = self._anything, self._ranker(history, repeats=True)
        request = self.request(history, history.seen, eligible.allowed)
        request = request._replace(extra=ProductSets.shared(1, products))
        extractor, lists = self.extractor, Ranked.blank(1, len(products))
        asked = extractor.tables, SEEDINGS[history.have_carts], eligible, request, ranker, 0
        _best_products(*asked, extractor.scratch, extractor.rows(len(products)), *lists)
        scores = dict(zip(lists.targets[0].tolist(), lists.scores[0].tolist(), strict=True))
        return np.array([scores.get(product, 0) for product in products.tolist()], np.float32)

    def reasons(
        self, histories: Histories, lists: NDArray[np.int64], excluded: Mask
    ) -> NDArray[np.int64]:
        extractor, request = self.extractor, self._plain_request(histories, histories.seen)
        seeds = SEEDINGS[histories.have_carts]
        reasons = strongest_links(
            extractor.tables, seeds, request, lists, excluded, extractor.scratch
        )
        unexplained = (lists >= 0) & (reasons < 0)
        # The ranker also reaches products by their attributes, along no edge of its network.
        if unexplained.any() and (matched := unexplained & ~histories.hold(lists)).any():
            like = self.matcher.reasons(histories, np.where(matched, lists, -1), excluded)
            reasons = np.maximum(reasons, like)
        return np.asarray(reasons)

    def score_parts(self, history: Histories, product: int) -> attribution.ScoreParts:
        return attribution.attribute_score(
            self.extractor,
            self._baseline,
            SEEDINGS[history.have_carts],
            self._ranker(history, product in _owned(history)),
            self.request(history, history.seen, self._anything.allowed),
            product,
            [name_of(scorer) for scorer in self.scorers],
        )

    def attribute(self, history: Histories, product: int) -> Attribution:
        score, by_signal, reached = self.score_parts(history, product)
        owned, names, extractor = _owned(history), [*map(name_of, self.scorers)], self.extractor
        request, seeding = self._plain_request(history, history.seen), SEEDINGS[history.have_carts]
        links = links_to(extractor.tables, seeding, request, product, extractor.scratch)
        # What the links are worth together is shared among the products by the strength of each.
        linked = sum(
            part
            for name, part in by_signal.items()
            if name not in (POPULARITY, TRENDING, OWN_PURCHASES, VIEWS, *names)
        )
        strength = sum(links.values())
        by_product = {
            source: linked * link / strength for source, link in links.items() if source in owned
        }
        if product in owned:
            by_product[product] = by_signal.get(OWN_PURCHASES, 0)
        basis = Basis.GRAPH if reached else Basis.POPULAR
        prior = by_signal[POPULARITY] + by_signal.get(TRENDING, 0)
        return Attribution(score, basis, prior, by_product, by_signal, is_sum_of_paths=False)

    def audience(self, product: int) -> Dense:
        return self._audience.scores(product)

    @cached_property
    def _anything(self) -> CandidateFilter:
        return self.extractor.candidate_filter(np.ones(len(self.graph.all_products), bool), ANY)

    @cached_property
    def _audience(self) -> Audience:
        return Audience(self.graph, self.matcher.tokens)

    @cached_property
    def _baseline(self) -> attribution.Baseline:
        return attribution.Baseline.of(self.extractor.tables)

    def _ranker(self, histories: Histories, repeats: bool) -> Weights:
        task = "cart" if histories.have_carts else "any" if repeats else "new"
        live = None if histories.trends is None else self._weights.get(f"next_{task}")
        return live or self._weights.get(task, self._base)


def _owned(history: Histories) -> set[int]:
    return set(history.timeline.product[history.purchases()[1]].tolist())
