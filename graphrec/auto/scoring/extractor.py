"""The tables that `auto` derives from a graph, and the candidates and features that they give."""

import threading
from collections.abc import Collection
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.algorithms.sales import Sales
from graphrec.auto.scoring import product_features as products
from graphrec.auto.scoring.candidates import CandidateFilter, Request
from graphrec.auto.scoring.channels import CHANNELS
from graphrec.auto.scoring.features import BASE, FEATURES, Product
from graphrec.auto.scoring.listing import best_products
from graphrec.auto.scoring.low_rank import embeddings
from graphrec.auto.scoring.named import Arrays, Ranker
from graphrec.auto.scoring.network import ProductNetwork, build_network, second_trips
from graphrec.auto.scoring.ranker import Weights
from graphrec.auto.scoring.seeding import Seeding
from graphrec.auto.scoring.spreading import Matrix, ProductTables, Scratch
from graphrec.auto.scoring.walks import postings, token_hops, walks
from graphrec.engine.compiled.arrays import paged_zeros
from graphrec.engine.compiled.jit import bound
from graphrec.engine.kernels import Dense
from graphrec.graph import MILLISECONDS_A_DAY, Graph

_best_products, _UNUSED = bound(best_products), Weights.of(Ranker.by(BASE))


class Candidates(NamedTuple):
    """The candidates of some lists, one list after another."""

    counts: NDArray[np.int64]
    """For each list, how many it has."""
    products: NDArray[np.int64]
    features: Dense


class FeatureExtractor(threading.local):
    """Each thread sees the same `tables`, and a `scratch` of its own."""

    def __init__(
        self, arrays: Arrays, tables: ProductTables, bestsellers: NDArray[np.uint32]
    ) -> None:
        self.arrays, self.tables, self._bestsellers = arrays, tables, bestsellers
        self.scratch, self._rows = Scratch.of(tables), paged_zeros((0, FEATURES))

    def rows(self, candidates: int) -> Dense:
        """This thread's room for the features of one list."""
        if len(self._rows) < candidates:
            self._rows = paged_zeros((candidates, FEATURES))
        return self._rows

    @classmethod
    def build(
        cls,
        graph: Graph,
        tokens: csr_array,
        neighbours: int,
        seed: int,
        threads: int,
        one_vote: bool = True,
        channels: Collection[str] = CHANNELS,
        neighbourhoods: bool = False,
    ) -> Self:
        constants = graph.oldest if graph.period else 0, graph.period, graph.top_rating
        # What this caches is larger than the network, so it goes onto a copy of the graph.
        sales = Sales(copy(graph))
        arrays = {
            "features": products.product_features(sales, one_vote),
            "embeddings": embeddings(sales, seed),
            "constants": np.array(constants, float),
        }
        relevance, by_tokens = products.relevance(sales), token_hops(sales, tokens)
        degrees = sales.graph.product_degrees
        del sales
        paths = walks(graph, by_tokens, channels, one_vote, threads)
        trips = second_trips(channels, neighbours, graph)
        network = build_network(paths, trips, relevance, degrees, neighbours, threads)
        return cls.of(graph, tokens, network._asdict() | arrays, neighbourhoods)

    @classmethod
    def of(
        cls, graph: Graph, tokens: csr_array, arrays: Arrays, neighbourhoods: bool = False
    ) -> Self:
        """Join the `arrays` of a build, which do not depend on the catalogue, to its tokens."""
        oldest, period, top_rating = arrays["constants"].tolist()
        features = arrays["features"]
        holders = postings(tokens, features[:, Product.SALES_LONG])
        discounts, by_activation = products.source_factors(features, dated=bool(period))
        tables = ProductTables(
            network=ProductNetwork(*(arrays[name] for name in ProductNetwork._fields)),
            features=features,
            source_factors=discounts,
            source_discounts=by_activation,
            base_factors=np.vstack([products.base_factors(features), np.array([1, 0], np.float32)]),
            embeddings=arrays["embeddings"],
            tokens=Matrix(tokens.indptr, tokens.indices, tokens.data),
            postings=Matrix(holders.indptr, holders.indices, holders.data),
            is_fee=graph.all_products.isin(graph.fees),
            oldest=int(oldest),
            periods_a_millisecond=1 / (period * MILLISECONDS_A_DAY or np.inf),
            top_rating=top_rating,
            neighbourhoods=neighbourhoods,
        )
        return cls(arrays, tables, products.bestsellers(features))

    def candidate_filter(
        self, allowed: NDArray[np.bool_], owned: int, reached_only: bool = False
    ) -> CandidateFilter:
        """`allowed` is a mask over `Graph.all_products`."""
        bestsellers = self._bestsellers[allowed[self._bestsellers]]
        return CandidateFilter(allowed, bestsellers, owned, reached_only)

    def candidates(
        self, seeding: Seeding, eligible: CandidateFilter, request: Request, wanted: int
    ) -> Candidates:
        rows = len(request.timeline.spans)
        room = wanted + int(np.diff(request.extra.spans).max(initial=0))
        chosen = np.empty((rows, room), np.int64)
        features = np.empty((rows * room, FEATURES), np.float32)
        unranked = np.empty((rows, 0), np.float32), np.empty((rows, 0), np.int8)
        asked = self.tables, seeding, eligible, request, _UNUSED, wanted
        _best_products(*asked, self.scratch, features, chosen, *unranked)
        counts = (chosen >= 0).sum(axis=1)
        return Candidates(counts, chosen[chosen >= 0], features[: counts.sum()])
