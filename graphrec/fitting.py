"""From a graph and an algorithm's name to a model."""

from graphrec.algorithms import make_algorithm
from graphrec.graph import Graph
from graphrec.model import Model


def fit(
    graph: Graph, algorithm: str = "diffusion", *, threads: int | None = None, **parameters: object
) -> Model:
    """Fit an algorithm, with any of its parameters as keywords."""
    return Model(graph, make_algorithm(algorithm, parameters), threads=threads)
