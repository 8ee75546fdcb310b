"""Fit plus top 20 for all consumers, as each library would have it done."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import graphrec
from graphrec.graph import Graph

N = 20
NEIGHBOURS = 500

System = Callable[[Graph, int], Any]
"""From a graph and a thread count to lists, in any form that `as_array` takes."""


def ours(name: str, graph: Graph, threads: int, **parameters: Any) -> pd.DataFrame:
    return graphrec.fit(graph, name, threads=threads, **parameters).recommend_all(N)


def similaripy_rp3beta(graph: Graph, threads: int) -> csr_matrix:
    import similaripy

    edges, shared = (
        _edges(graph),
        {"verbose": False, "num_threads": threads, "format_output": "csr"},
    )
    network = similaripy.rp3beta(edges.T, alpha=1, beta=0.4, k=NEIGHBOURS, **shared)
    return similaripy.dot_product(edges, network, k=N, filter_cols=edges, **shared)


def implicit_knn(graph: Graph, threads: int) -> Any:
    from implicit.nearest_neighbours import CosineRecommender

    model, edges = CosineRecommender(K=100, num_threads=threads), _edges(graph).astype(float)
    model.fit(edges, show_progress=False)
    return model.recommend(np.arange(graph.shape[0]), edges, N)[0]


def implicit_als(graph: Graph, threads: int) -> Any:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            128, 10, 20, iterations=15, num_threads=threads, random_state=0
        )
        model.fit(_edges(graph), show_progress=False)
    with threadpool_limits(threads, "blas"):
        return model.recommend(np.arange(graph.shape[0]), _edges(graph), N)[0]


def as_array(lists: Any, graph: Graph) -> Any:
    """Consumers by places, with -1 in an empty place. This is not timed."""
    if isinstance(lists, np.ndarray):
        return lists
    array = np.full((graph.shape[0], N), -1)
    if isinstance(lists, pd.DataFrame):
        rows = graph.consumers.get_indexer(lists["consumer"])
        array[rows, lists["rank"] - 1] = graph.products.get_indexer(lists["product"])
    else:
        for row, (first, last) in enumerate(zip(lists.indptr, lists.indptr[1:], strict=False)):
            order = np.argsort(-lists.data[first:last], kind="stable")
            array[row, : last - first] = lists.indices[first:last][order]
    return array


def _edges(graph: Graph) -> csr_matrix:
    return csr_matrix(graph.weights, dtype=np.float32, copy=True)
