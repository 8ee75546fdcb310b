"""Rolling windows over a shop's past. A window's features see nothing after its start."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphrec.algorithms.holdout import HeldOutPurchases, Holdout, pair_matrix
from graphrec.algorithms.sales import Sales, liking
from graphrec.algorithms.splits import Split, at_random, window
from graphrec.engine.hop import reweighted, row_numbers
from graphrec.graph import Graph

QUANTILES = (0.9, 1), (0.7, 0.9), (0.8, 1), (0.95, 1), (0.8, 0.9), (0.6, 0.8), (0.5, 0.7)
"""Where each window starts and ends among the events. One window can be a fluke of promotions."""
WINDOW_HALF_LIFE = 0.07
"""In shares of all events. Habits change, so a window that ended earlier counts for less."""
DOMINANT_SHARE = 0.05
"""A consumer with a larger share of all purchases is ignored in placing the windows."""
RANDOM_SHARE = 0.1
EDGES = 6_000_000
"""The edges that all windows may hold together. There are always at least two windows."""
AMPLE_EDGES, AMPLE_WINDOWS = 100_000, 5
"""With so many edges, unless they are sparse, these few windows hold examples enough."""
EDGES_A_PRODUCT = 16
"""Linking a product costs as much as this many edges, however few it has."""
SPARSE = 12
"""Under this many products a consumer, lists are quick to make, and few of them hold a hit."""
CART_STOP = 0.45
"""The chance that a training cart ends after each product that it takes from its order."""


class Cut(NamedTuple):
    split: Split
    is_older: bool
    """Whether it holds out nothing that the first window does, and so may train for validation."""
    recency: float = 1
    """1 for a window that ends now, and less for an earlier one."""


def cuts(graph: Graph, by_time: bool, random: np.random.Generator) -> list[Cut]:
    """The first is the window for validation."""
    count = max(EDGES // max(graph.weights.nnz, EDGES_A_PRODUCT * len(graph.products)), 2)
    if by_time:
        if graph.weights.nnz > AMPLE_EDGES and not is_sparse(graph):
            count = min(count, AMPLE_WINDOWS)
        first, purchases = QUANTILES[0][0], np.bincount(graph.event_consumer)
        ordinary = (purchases <= DOMINANT_SHARE * purchases.sum())[graph.event_consumer]
        return [
            Cut(
                window(graph, start, end, ordinary),
                end <= first,
                2 ** ((end - 1) / WINDOW_HALF_LIFE),
            )
            for start, end in QUANTILES[:count]
        ]
    count = 2 if count < 20 else len(QUANTILES)
    return [Cut(at_random(graph, RANDOM_SHARE, random), index > 0) for index in range(count)]


def is_sparse(graph: Graph) -> bool:
    return bool(graph.weights.nnz < SPARSE * graph.has_bought.sum())


def past_of(graph: Graph, split: Split) -> Graph:
    """The graph as it was at a cut. It knows of every later product, as one that never sold."""
    catalogue = graph.catalogue.reindex(graph.all_products)
    past = replace(split.training_graph(graph), catalogue=catalogue)
    vars(past)["fees"] = graph.fees  # The final lists leave out these, and finding them is slow.
    return past


class Window:
    """The graph as it was at a cut, and the purchases after it that a list could have held."""

    def __init__(self, sales: Sales, past: Graph, split: Split) -> None:
        graph, top = sales.graph, sales.top_rating
        later = HeldOutPurchases.of(past, graph, split.test)
        strengths = (
            liking(graph.event_weight[later.event], top) if top else np.ones(len(later.event))
        )
        self.past, self._sales = past, sales
        listable = np.arange(len(self.past.all_products)) < len(self.past.products)
        listable[self.past.interest.product] = True
        kept = listable[later.product] & (strengths > 0)
        self._later, self._strengths = later.where(kept), strengths[kept]

    @property
    def is_empty(self) -> bool:
        """As where everyone buys just once, or every product is one of a kind."""
        return not len(self._strengths)

    def later_products(self, *, repeats: bool) -> Holdout:
        return Holdout.of(self._later, self._strengths, repeats=repeats)

    def later_carts(self, random: np.random.Generator) -> Holdout:
        """Later orders of several products, each split into a cart and the rest.

        Each comes twice, once without its history, so that the ranker learns anonymous carts too.
        """
        _, events, consumers, products = self._later
        numbers, first, basket = np.unique(self._sales.event_baskets[events], True, True)
        shape = len(numbers), len(self.past.all_products)
        baskets = pair_matrix(basket, products, shape, self._strengths)
        several = np.flatnonzero(np.diff(baskets.indptr) > 1)
        # Only one of each consumer's, or a ranker would learn the busiest one's habit by heart.
        several = random.permutation(several)
        several = several[np.unique(consumers[first[several]], return_index=True)[1]]
        owners = np.append(consumers[first[several]], np.full(len(several), -1))
        baskets = baskets[np.tile(several, 2)]
        rows, sizes = row_numbers(baskets), np.diff(baskets.indptr)
        # Shoppers add related products one after another, and those tend to have adjacent ids.
        turns = (np.arange(len(rows)) + random.integers(sizes)[rows]) % sizes[rows]
        in_cart = turns < np.minimum(random.geometric(CART_STOP, len(sizes)), sizes - 1)[rows]
        carts, truth = (
            reweighted(baskets, part).copy() for part in (in_cart * 1.0, baskets.data * ~in_cart)
        )
        carts.eliminate_zeros()
        truth.eliminate_zeros()
        return Holdout(self.past, owners, truth, carts)
