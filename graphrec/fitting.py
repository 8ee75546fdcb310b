"""From a graph and a request for an algorithm to a model. `auto` is resolved here."""

import os
from collections.abc import Mapping

from graphrec.algorithms import AUTO, make_algorithm
from graphrec.algorithms.base import Algorithm
from graphrec.algorithms.diffusion import Diffusion
from graphrec.errors import UsageError
from graphrec.graph import Graph
from graphrec.model import Model
from graphrec.model.saving import read_algorithm


def fit(
    graph: Graph,
    algorithm: str | None = None,
    *,
    like: Model | str | os.PathLike[str] | None = None,
    tune: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **parameters: object,
) -> Model:
    """Fit an algorithm, `auto` by default, with any of its parameters as keywords.

    `tune` searches for the parameters that are not given. `like` takes the algorithm and the
    parameters from an older model or its file, with no search.
    """
    if not isinstance(graph, Graph):
        raise UsageError("fit takes a Graph, which graphrec.read makes from a file or a frame.")
    older = like.algorithm if isinstance(like, Model) else read_algorithm(like) if like else None
    chosen = choose_algorithm(
        graph, algorithm, parameters, like=older, tune=tune, seed=seed, threads=threads
    )
    return Model(graph, chosen, threads=threads)


def check_request(name: str, parameters: Mapping[str, object]) -> Algorithm:
    """The algorithm that a request starts from."""
    return make_algorithm(Diffusion.name if name == AUTO else name, parameters)


def choose_algorithm(
    graph: Graph,
    name: str | None,
    parameters: Mapping[str, object],
    *,
    like: Algorithm | None = None,
    tune: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Algorithm:
    if like and name in (None, like.name):
        algorithm = like.of({**like.parameters(), **parameters})
    else:
        name = name or AUTO
        algorithm = check_request(name, parameters)
    return algorithm
