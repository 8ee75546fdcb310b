"""The weightings that the formulas share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.engine.hop import Floats, Hop, reweighted, scaled
from graphrec.graph import Graph

DECAY_FLOOR = 1e-6
"""However old an edge is, it keeps this share of its strength, and so still leads somewhere."""


def power(degrees: NDArray[Any], exponent: float) -> Floats:
    """degrees ** exponent, and 0 for a node without edges."""
    powers = np.zeros(len(degrees))
    np.power(degrees, exponent, where=degrees > 0, out=powers, dtype=float)
    return powers


def decay(ages: Floats, half_life: float | None) -> Floats:
    if half_life is None:
        return np.ones(len(ages))
    return np.asarray(np.maximum(np.exp2(-ages / half_life), DECAY_FLOOR))


def faded_degrees(graph: Graph, half_life: float | None) -> Floats:
    return np.asarray(np.bincount(graph.weights.indices, decay(graph.ages, half_life)), float)


def normalized(graph: Graph, consumer: float, product: float, edges: Any = 1) -> csr_array:
    """Kc^-consumer · A · Kp^-product, where A holds `edges`."""
    return scaled(
        reweighted(graph.weights, edges),
        rows=power(graph.consumer_degrees, -consumer),
        columns=power(graph.product_degrees, -product),
    )


def to_products(graph: Graph, consumer: float, product: float, edges: Any = 1) -> Hop:
    return Hop(normalized(graph, consumer, product, edges))


def to_consumers(graph: Graph, consumer: float, product: float, edges: Any = 1) -> Hop:
    return to_products(graph, consumer, product, edges).reversed
