"""What users ask of a fitted algorithm."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from graphrec.algorithms.base import Algorithm, Query
from graphrec.engine.kernels import Kernels
from graphrec.engine.workers import thread_count
from graphrec.graph import Graph
from graphrec.model import related, saving
from graphrec.model.explanation import Explanation, explain
from graphrec.model.fitted import Fitted
from graphrec.model.histories import Histories, require
from graphrec.model.lists import Lister, named
from graphrec.options.rules import RuleArguments, Rules
from graphrec.output import replacing

if TYPE_CHECKING:
    import networkx as nx


class Model:
    """An algorithm fitted on a graph. It never changes, so many threads may query it at once.

    Ids are text, and `42` finds `"42"`. The rules are `where`, `only`, `exclude`, `include_owned`,
    `max_per` and `fallback`.
    """

    def __init__(
        self,
        graph: Graph,
        algorithm: Algorithm,
        *,
        threads: int | None = None,
        kernels: Kernels | None = None,
    ) -> None:
        thread_count(threads)
        self._fitted = Fitted(graph, algorithm, threads, kernels)
        self._last_lister = Lister(self._fitted, Rules())

    @property
    def graph(self) -> Graph:
        return self._fitted.graph

    @property
    def algorithm(self) -> Algorithm:
        return self._fitted.algorithm

    def recommend(
        self,
        consumer: object = None,
        n: int = 10,
        *,
        basket: Iterable[object] | None = None,
        allow_unknown: bool = False,
        because: bool = False,
        **rules: Unpack[RuleArguments],
    ) -> pd.DataFrame:
        """The best products for a consumer or several, for a basket, or for history plus cart."""
        histories = Histories.of(self.graph, consumer, basket, allow_unknown)
        return _joined(self._lister(rules).tables(histories, n, because))

    def recommend_all(
        self,
        n: int = 10,
        *,
        because: bool = False,
        client: Any = None,
        **rules: Unpack[RuleArguments],
    ) -> pd.DataFrame:
        """Every consumer's list, made here or by the workers of a Dask `client`."""
        return _joined(self.stream(n, because=because, client=client, **rules))

    def stream(
        self,
        n: int = 10,
        *,
        because: bool = False,
        client: Any = None,
        **rules: Unpack[RuleArguments],
    ) -> Iterator[pd.DataFrame]:
        """The rows of `recommend_all` in bounded memory, as tables of whole lists in id order."""
        lister = self._lister(rules)
        if client is None:
            return lister.tables(Histories.of_all(self.graph), n, because)
        from graphrec.model.cluster import tables_on_cluster

        # An empty job shows a wrong length or rule here and now, not later on a worker.
        next(lister.tables(Histories.of_all(self.graph, slice(0)), n))
        return tables_on_cluster(client, lister, n, because)

    def scores(self, consumer: object) -> "pd.Series[float]":
        """A consumer's score for every product, owned ones included, before any rule."""
        scorer = self._fitted.scorer
        query = Query.of(self.graph, np.array([self._consumer(consumer)]))
        walk = scorer.scores(query, self._fitted.workers(1).kernels).dense()[0]
        prior = 0 if scorer.prior is None else scorer.prior.astype(np.float32)
        return pd.Series(walk + prior, self.graph.products, float, "score")

    def similar_products(
        self, product: object, n: int = 10, **rules: Unpack[RuleArguments]
    ) -> pd.DataFrame:
        """The product's strongest edges in the product network."""
        source = np.array([self._product(product)])
        [(_, ranks, targets, scores)] = related.network_rows(
            self._fitted, source, n, Rules.of(rules)
        )
        ids = self.graph.products.array.take(targets)
        return pd.DataFrame(
            {"rank": ranks, "product": ids, "score": scores, **named(self.graph, targets)}
        )

    def similar_consumers(self, consumer: object, n: int = 10) -> pd.DataFrame:
        """The consumers whom the algorithm listens to most, or else the nearest by cosine."""
        return related.similar_consumers(self._fitted, self._consumer(consumer), n)

    def audience(self, product: object, n: int = 10) -> pd.DataFrame:
        """The consumers with the highest scores for a product that they neither have nor saw."""
        return related.audience(self._fitted, self._product(product), n)

    def explain(
        self, consumer: object, product: object, *, paths: int = 5, show_consumers: bool = False
    ) -> Explanation:
        """What a score is made of. Other consumers stay anonymous unless `show_consumers`."""
        pair = self._consumer(consumer), self._product(product)
        return explain(self._fitted, *pair, paths, show_consumers)

    def network_edges(self, n: int = 20, **rules: Unpack[RuleArguments]) -> pd.DataFrame:
        """Each product's `n` strongest edges to others: source, rank, target and score."""
        ids = self.graph.products.array
        blocks = related.network_rows(self._fitted, np.arange(len(ids)), n, Rules.of(rules))
        source, rank, target, score = map(np.concatenate, zip(*blocks, strict=True))
        return pd.DataFrame(
            {"source": ids.take(source), "rank": rank, "target": ids.take(target), "score": score}
        )

    def network(self, n: int = 20, **rules: Unpack[RuleArguments]) -> "nx.DiGraph[str]":
        """The product network, with `name` on its nodes, and `weight` and `rank` on its edges."""
        import networkx as nx

        network: nx.DiGraph[str] = nx.DiGraph()
        network.add_nodes_from(self.graph.products)
        if self.graph.names is not None:
            names = self.graph.names.dropna().items()
            network.add_nodes_from((str(product), {"name": name}) for product, name in names)
        for source, rank, target, score in self.network_edges(n, **rules).itertuples(index=False):
            network.add_edge(source, target, weight=score, rank=rank)
        return network

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which replaces an older one only when it is complete."""
        with replacing(path) as draft:
            saving.write_model(draft, self.graph, self.algorithm)

    def __repr__(self) -> str:
        return f"<Model: {self.algorithm.options()} on {self.graph!r}>"

    def _consumer(self, consumer: object) -> int:
        return require(self.graph.consumers, consumer, "consumer")

    def _product(self, product: object) -> int:
        return require(self.graph.products, product, "product")

    def _lister(self, arguments: RuleArguments) -> Lister:
        """A service asks with the same rules again and again, so the last ones stay worked out."""
        rules, lister = Rules.of(arguments), self._last_lister
        if lister.rules != rules:
            self._last_lister = lister = Lister(self._fitted, rules)
        return lister


def load_model(path: str | os.PathLike[str], *, threads: int | None = None) -> Model:
    """Open a file that `Model.save` or `graphrec fit` wrote."""
    return Model(*saving.read_model(path), threads=threads)


def _joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *others = tables
    return pd.concat([first, *others], ignore_index=True) if others else first
