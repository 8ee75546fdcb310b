"""The parts of a model that lists come from. Each is built when it is first needed."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from graphrec.algorithms.by_attributes import Matcher
from graphrec.algorithms.recommender import ListMaker, Recommender
from graphrec.algorithms.tokens import is_descriptive
from graphrec.algorithms.walk_recommender import WalkRecommender
from graphrec.engine.kernels import Kernels
from graphrec.graph import Graph
from graphrec.graph.derived import derived
from graphrec.graph.id_index import Texts, by_index
from graphrec.model.fitted import Fitted
from graphrec.model.lists.for_placements import ForPlacements
from graphrec.model.lists.related import Links
from graphrec.model.lists.together import Together
from graphrec.model.lists.trending import Trending

Relation = Literal["similar", "together", "next"]
"""Alike, bought in the same order, or likely to be bought by whoever has the product."""

CACHED_PAIRS = 2**15
POPULAR_SHARE, POPULAR_BUYERS = 0.2, 20
"""A product is called popular if it is in the top share by buyers, and has at least that many."""


@dataclass(eq=False)
class Parts:
    graph: Graph
    algorithm_name: str
    recommender: Recommender
    walk: WalkRecommender
    """The recommender if it is a walk, and otherwise the walk that stands in for it in paths."""
    matcher: Matcher
    trending: Trending

    @classmethod
    def of(cls, fitted: Fitted, threads: int | None, kernels: Kernels | None = None) -> Self:
        walk, matcher = fitted.walk(threads, kernels), Matcher(fitted.graph)
        recommender = fitted.recommender(walk, matcher)
        trending = Trending(fitted.graph, is_learned=fitted.learned is not None)
        return cls(fitted.graph, fitted.algorithm.name, recommender, walk, matcher, trending)

    def for_catalogue(self, graph: Graph, changed: list[str]) -> Self | None:
        """These parts for a graph that differs in stock, prices and the like, or else None."""
        if not graph.all_products.equals(self.graph.all_products):
            return None
        for name in changed:
            old, new = self.graph.catalogue.get(name), graph.catalogue[name]
            describes = is_descriptive(new) or (old is not None and is_descriptive(old))
            if describes and (old is None or not new.equals(old)):
                return None
        parts = copy(self)
        parts.graph = graph
        return parts

    def related(self, kind: Relation) -> ListMaker:
        if kind == "together":
            return self._together
        is_own = kind == "next" and self.recommender.has_own_links
        return self.recommender if is_own else self._similar

    @cached_property
    def for_placements(self) -> ListMaker:
        return ForPlacements(self.recommender, lambda product: self._together.complements(product))

    @cached_property
    def sorted_tokens(self) -> csr_array:
        return self.matcher.tokens.sorted_indices()

    @cached_property
    def ids(self) -> Texts:
        return by_index(self.graph.all_products)

    @cached_property
    def names(self) -> Texts:
        names = self.graph.names
        return [None] * len(self.graph.all_products) if names is None else by_index(names)

    @cached_property
    @derived
    def buyers(self) -> csr_array:
        """Sold products by consumers."""
        return self.graph.weights.astype(bool).T.tocsr()

    @cached_property
    def shared_buyers(self) -> Callable[[int, int], int]:
        """Counts the consumers who bought both of two products. The same pairs come up often."""
        starts, buyers, sold = self.buyers.indptr, self.buyers.indices, len(self.graph.products)

        @lru_cache(CACHED_PAIRS)
        def count(one: int, other: int) -> int:
            if max(one, other) >= sold:
                return 0
            few, many = sorted((buyers[starts[p] : starts[p + 1]] for p in (one, other)), key=len)
            return int(np.count_nonzero(many.take(many.searchsorted(few), mode="clip") == few))

        return count

    def is_popular(self, product: int) -> bool:
        buyers = self.graph.product_degrees
        return product < len(buyers) and bool(buyers[product] >= self._popular_from)

    @cached_property
    def _popular_from(self) -> float:
        usual = np.quantile(self.graph.product_degrees, 1 - POPULAR_SHARE)
        return max(float(usual), POPULAR_BUYERS)

    @cached_property
    def _similar(self) -> Links:
        trip, weight = self.recommender.likeness()
        return Links.of(self.graph, trip, self.matcher.tokens, weight, self.walk.threads)

    @cached_property
    def _together(self) -> Together:
        return Together(self.graph, self.walk.threads)
