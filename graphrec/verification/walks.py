"""Every algorithm but `auto` as values sent from node to node. It uses nothing of the engine's."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.base import Algorithm
from graphrec.algorithms.weighting import DECAY_FLOOR
from graphrec.engine.hop import FAN_OUT
from graphrec.graph import MILLISECONDS_A_DAY, NO_TIME
from graphrec.graph.network import PRODUCT, Network
from graphrec.graph.times import newest_time

Values: TypeAlias = NDArray[np.float64]
"""One for each node, or one for each edge."""

_RESOURCES: dict[str, Callable[[Values], Any]] = {
    "binary": lambda _: 1,
    "count": lambda weight: weight,
    "log": lambda weight: np.log(np.maximum(weight, 1)),
    "square": lambda weight: weight**2,
}
_FAMILIES = {"jth-nbi": "nbi", "balanced-link-analysis": "link-analysis"}


class ReferenceWalks:
    """A method for each algorithm takes its parameters, and values with 1 at the consumer.

    Nodes are numbered in the order of their names. Each edge is listed in both directions.
    """

    def __init__(self, network: Network, as_of: int | None = None) -> None:
        self._as_of = as_of
        adjacency = dict(network.adjacency())
        self.nodes = sorted(adjacency)
        number = {node: index for index, node in enumerate(self.nodes)}
        degrees = [len(adjacency[node]) for node in self.nodes]
        edges = [edge for node in self.nodes for edge in adjacency[node].values()]
        self.senders = np.repeat(np.arange(len(degrees)), degrees)
        self.receivers = np.array(
            [number[other] for node in self.nodes for other in adjacency[node]]
        )
        self.weights = np.array([edge["weight"] for edge in edges], float)
        self.times = np.array([edge.get("time_ms", NO_TIME) for edge in edges], np.int64)
        self.starts = np.append(0, np.cumsum(degrees))
        self.degree = np.maximum(degrees, 1.0)
        sides = np.array([network.nodes[node]["bipartite"] for node in self.nodes])
        self.products = (sides == PRODUCT) & (np.array(degrees) > 0)
        self.ids = [network.nodes[self.nodes[node]]["id"] for node in np.flatnonzero(self.products)]
        self._fades = cache(self._find_fades)

    def scores(self, algorithm: Algorithm, consumer: str) -> dict[str, float]:
        walk = getattr(self, _FAMILIES.get(algorithm.name, algorithm.name).replace("-", "_"))
        start = np.zeros(len(self.nodes))
        start[self.nodes.index(consumer)] = 1
        return dict(zip(self.ids, walk(algorithm, start)[self.products].tolist(), strict=True))

    def popular(self, given: Any, consumer: Values) -> Values:
        return self._faded_degrees(given.half_life)

    def user_cf(self, given: Any, consumer: Values) -> Values:
        return self._step(self._step(self._step(consumer, 0.5, 0), 0, 0.5))

    def item_cf(self, given: Any, consumer: Values) -> Values:
        def cosines(products: Values) -> Values:
            return self._step(self._step(products, 0.5, 0), 0, 0.5)

        owned = self._step(consumer)
        return cosines(_ratio(owned, cosines(1.0 * self.products)) if given.normalize else owned)

    def nbi(self, given: Any, consumer: Values) -> Values:
        owned = self._step(consumer, strengths=_RESOURCES[given.resource](self.weights))
        return self._step(self._step(owned * self.degree**given.beta, 1, 0), 1, 0)

    def weighted_nbi(self, given: Any, consumer: Values) -> Values:
        totals = self._step(np.ones_like(consumer), strengths=self.weights)
        values = self._step(consumer, strengths=self.weights)
        for _ in range(2):
            values = self._step(_ratio(values, totals), strengths=self.weights)
        return values

    def hybrid(self, given: Any, consumer: Values) -> Values:
        buyers = self._step(self._step(consumer), given.mix, 1)
        return self._step(buyers, 0, 1 - given.mix)

    def rp3beta(self, given: Any, consumer: Values) -> Values:
        buyers = self._step(self._step(consumer), given.alpha, 0)
        return self._step(buyers, given.alpha, given.beta)

    def link_analysis(self, given: Any, consumer: Values) -> Values:
        consumers, products = consumer, np.zeros_like(consumer)
        for _ in range(given.iterations):
            previous, products = products, self._step(consumers, given.mix, 1 - given.mix)
            watched = given.tolerance and previous.any()
            if watched and _moved(_rescaled(previous), _rescaled(products)) <= given.tolerance:
                break
            consumers = consumer + given.decay * self._step(products, given.mix, 1 - given.mix)
        return products

    def pagerank(self, given: Any, consumer: Values) -> Values:
        """The chance of ending at each node, summed over walks of every length that counts."""
        ending = visits = (1 - given.damping) * consumer
        while visits.sum() > 1e-13:
            visits = given.damping * self._step(visits, 1, 0)
            ending = ending + visits
        return np.asarray(ending)

    def leaky_capacitor(self, given: Any, consumer: Values) -> Values:
        active = consumer
        for _ in range(given.iterations):
            heard = self._step(active, strengths=self._links)
            active = consumer + (1 - given.leak) * active + given.spread * heard
        return active

    def hopfield(self, given: Any, consumer: Values) -> Values:
        active = consumer
        for _ in range(given.iterations):
            heard = self._step(active, strengths=self._links)
            response = 1 / (
                1 + np.exp(np.minimum((given.threshold - heard) / given.steepness, 700))
            )
            previous, active = active, np.maximum(np.where(heard > 0, response, 0), consumer)
            if _moved(previous, active) <= given.tolerance:
                break
        return active

    def branch_and_bound(self, given: Any, consumer: Values) -> Values:
        # In the engine's precision, since the last digit can decide which node fires next.
        active, links = consumer.astype(np.float32), self._links.astype(np.float32)
        unfired = np.ones(len(active), bool)
        for _ in range(given.firings):
            node = np.argmax(active * unfired)
            if not active[node] * unfired[node]:
                break
            unfired[node], edges = False, slice(*self.starts[node : node + 2])
            active[self.receivers[edges]] += active[node] * links[edges]
        return active.astype(float)

    def diffusion(self, given: Any, consumer: Values) -> Values:
        def trip(products: Values) -> Values:
            buyers = self._step(products, 0, given.consumer)
            return self._step(buyers, strengths=self._fades(given.half_life))

        degree, edges = self.degree, self.degree[self.products].sum()
        owned = self._step(consumer, strengths=self._fades(given.history_half_life))
        first = trip(owned * (degree + given.shrink) ** -given.source)
        second = trip(first / degree)
        gain = trip(1.0 * self.products).sum() / edges
        recent = self._faded_degrees(given.trend_half_life)
        momentum = (recent * edges / recent.sum() + 1) / (degree + 1)
        lift = degree**-given.target * momentum**given.trend
        walk = (first + given.sharpen * second / gain) * lift / (first * lift).sum()
        return np.asarray(walk + given.prior * recent / recent.sum())

    def _step(
        self, values: Values, sender: float = 0, receiver: float = 0, strengths: Any = None
    ) -> Values:
        """Send each value along every edge, divided by both ends' degrees to these powers."""
        sent = (values * self.degree**-sender)[self.senders]
        heard = np.bincount(
            self.receivers, sent if strengths is None else sent * strengths, len(values)
        )
        return np.asarray(heard * self.degree**-receiver)

    @cached_property
    def _links(self) -> Values:
        """Each edge's entry of G. A hub uses only its strongest."""
        links = self.degree[self.senders] ** -0.5 * self.degree[self.receivers] ** -0.5
        for hub in np.flatnonzero(self.degree > FAN_OUT):
            others = self.receivers[slice(*self.starts[hub : hub + 2])]
            links[self.starts[hub] + np.lexsort((others, self.degree[others]))[FAN_OUT:]] = 0
        return np.asarray(links)

    def _find_fades(self, half_life: float | None) -> Values:
        """An edge with no time is the oldest."""
        known = self.times[self.times != NO_TIME]
        times = np.maximum(self.times, known.min()) if known.size else np.zeros_like(self.times)
        now = (
            newest_time(times[self.products[self.senders]]) if self._as_of is None else self._as_of
        )
        ages = np.maximum(now - times, 0) / MILLISECONDS_A_DAY
        return np.asarray(np.maximum(0.5 ** (ages / (half_life or math.inf)), DECAY_FLOOR))

    def _faded_degrees(self, half_life: float | None) -> Values:
        return self._step(1.0 * ~self.products, strengths=self._fades(half_life))


def _ratio(values: Values, totals: Values) -> Values:
    return values / np.where(totals > 0, totals, 1)


def _rescaled(values: Values) -> Values:
    low, high = values[values > 0].min(), values.max()
    return np.asarray(np.maximum(values - low, 0) / (high - low or 1))


def _moved(old: Values, new: Values) -> float:
    return float(np.abs(new - old).max())
