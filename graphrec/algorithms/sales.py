"""What a graph's purchases say about its products: sales, ratings and baskets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.hop import Floats, reweighted
from graphrec.graph import MILLISECONDS_A_DAY, Graph
from graphrec.graph.derived import derived
from graphrec.graph.timeline import consumer_blocks

FADE_FLOOR = 1e-4
"""However old an event is, it keeps this share of its strength."""
GUEST_VOTES = 15
"""The most votes that the products of one guest's order share. A very large order is often a
day's web sales or a stock count, booked as one invoice."""


def fade(age: Any, half_life: float) -> Any:
    return np.exp2(-age / half_life) + FADE_FLOOR


def guest_vote(products: Any) -> Any:
    """What each product counts for in a guest's order of so many."""
    return GUEST_VOTES / np.maximum(products, GUEST_VOTES)


def liking(weight: Any, top_rating: float) -> Any:
    """0 for the lowest of five stars, rising to 1 at three and a half. A quantity is always 1."""
    return np.minimum(np.maximum(2 * weight / top_rating - 0.4, 0), 1)


@dataclass(frozen=True, eq=False)
class Sales:
    """Ages and half-lives are in periods: multiples of the time that the data covers."""

    graph: Graph

    @property
    def period(self) -> float:
        return self.graph.period

    @cached_property
    def ages(self) -> Floats:
        """Of each edge's latest purchase."""
        return self.graph.ages / (self.period or np.inf)

    def ages_of(self, times: NDArray[np.int64]) -> Floats:
        if not self.period:
            return np.zeros(len(times))
        now, oldest = self.graph.now, self.graph.oldest
        return np.asarray((now - np.clip(times, oldest, now)) / (self.period * MILLISECONDS_A_DAY))

    @property
    def top_rating(self) -> float:
        return self.graph.top_rating

    @cached_property
    def votes(self) -> Floats:
        """How much each edge counts: 1, or less in a guest's large order."""
        sizes = self.graph.consumer_degrees
        votes = guest_vote(sizes)
        votes[: len(self.graph.consumers)] = 1
        return np.repeat(votes, sizes)

    @cached_property
    def buyers(self) -> Floats:
        """Each product's `votes`, and at least 1."""
        return np.maximum(self.sum_by_product(self.votes), 1)

    @cached_property
    def strengths(self) -> Floats:
        """How far each edge shows a liking: by its vote and latest rating, and not for a fee."""
        graph = self.graph
        strengths = self.votes * ~graph.products.isin(graph.fees)[graph.weights.indices]
        if self.top_rating:
            strengths *= liking(graph.event_weight[graph.edge_ends()], self.top_rating)
        return np.asarray(strengths)

    def edges(self, half_life: float = np.inf) -> csr_array:
        """Consumers by products: each edge's strength, faded."""
        return reweighted(self.graph.weights, self.strengths * fade(self.ages, half_life))

    @derived
    def recent(self, half_life: float) -> Floats:
        """Each product's buyers, faded."""
        return self.sum_by_product(self.edges(half_life).data) + FADE_FLOOR

    def sum_by_product(self, of_edges: Any) -> Floats:
        return np.asarray(np.bincount(self.graph.weights.indices, of_edges), float)

    @cached_property
    def event_baskets(self) -> NDArray[np.int32]:
        """Each purchase's basket: its order, or else its consumer's day, or else its consumer.

        Baskets are numbered by consumer, and then by time.
        """
        graph, count = self.graph, 0
        baskets = np.empty(len(graph.event_time), np.int32)
        for block in consumer_blocks(graph.event_consumer):
            consumer, time = graph.event_consumer[block], graph.event_time[block]
            order, (days, _) = graph.event_order[block], pd.factorize(time // MILLISECONDS_A_DAY)
            key = np.where(order >= 0, order, len(graph.orders) + days)
            by_time = np.lexsort((time, consumer))
            numbers, keys = pd.factorize((consumer * (key.max() + 1) + key)[by_time])
            baskets[block][by_time] = count + numbers
            count += len(keys)
        return baskets

    @cached_property
    def basket_owners_and_ages(self) -> tuple[NDArray[np.int32], Floats]:
        count = self.event_baskets.max() + 1
        owners, ages = np.empty(count, np.int32), np.full(count, np.inf)
        owners[self.event_baskets] = self.graph.event_consumer
        np.minimum.at(ages, self.event_baskets, self.ages_of(self.graph.event_time))
        return owners, ages

    @cached_property
    def baskets(self) -> csr_array:
        """Baskets by products, with 1 for each product that a basket holds."""
        pairs = self.event_baskets, self.graph.event_product
        shape = pairs[0].max() + 1, len(self.graph.products)
        return reweighted(csr_array((np.ones(len(pairs[0]), bool), pairs), shape), 1)

    @cached_property
    def basket_votes(self) -> csr_array:
        """As `baskets`, but a consumer's baskets that hold a product share one vote."""
        baskets, (owners, _) = self.baskets, self.basket_owners_and_ages
        pairs = np.repeat(owners, np.diff(baskets.indptr)), baskets.indices
        return reweighted(baskets, 1 / csr_array((baskets.data, pairs))[pairs])
