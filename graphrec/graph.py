"""The immutable consumer-product graph that every algorithm is fitted on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.errors import DataError
from graphrec.events import Events, Standing

NO_TIME = np.iinfo(np.int64).min
MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph:
    """Consumers, products and the events between them.

    Ids are sorted as text, and a node's index is its place in that order, so a tie that breaks by
    index breaks by id. The event arrays are parallel, and sorted by consumer, product and time.
    """

    consumers: "pd.Index[str]"
    """Everyone with an edge or a seen pair."""
    products: "pd.Index[str]"
    """Every product with an edge."""
    event_consumer: NDArray[np.int32]
    event_product: NDArray[np.int32]
    event_weight: NDArray[np.float64]
    event_time: NDArray[np.int64]
    """Milliseconds since 1970 in UTC, or `NO_TIME`."""
    seen: csr_array
    """The pairs under the minimum weight, which are never walked and never recommended."""
    unlinked_products: int = 0
    """How many more products occur only in such pairs. The r-value counts them as candidates."""
    catalogue: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`name` and other attributes, text or float, by product id. It may hold unsold products."""
    account: Mapping[str, Any] = field(default_factory=dict)
    """How the source was read, as JSON values for `info`."""
    revision: str | None = None
    """Names the store and its state, if the graph was exported from one."""

    @classmethod
    def from_events(
        cls,
        events: Events,
        *,
        catalogue: pd.DataFrame | None = None,
        account: Mapping[str, Any] | None = None,
        revision: str | None = None,
    ) -> Self:
        """Build the graph of merged events. Their order does not matter."""
        counted = (events["standing"] == Standing.COUNTED).to_numpy()
        seen = (events["standing"] == Standing.SEEN).to_numpy()
        if not counted.any():
            raise DataError("there are no events to build a graph from.")
        consumers, consumer = _number(events["consumer"], counted | seen)
        products, product = _number(events["product"], counted)
        unlinked = events["product"][seen & (product < 0)].nunique()
        seen = seen & (product >= 0)
        shape = len(consumers), len(products)
        seen_pairs = csr_array((np.ones(seen.sum(), bool), (consumer[seen], product[seen])), shape)

        consumer, product = consumer[counted], product[counted]
        weight = events["weight"].to_numpy()[counted]
        time = events["time"].to_numpy("datetime64[ms]").view(np.int64)[counted]
        pair = consumer.astype(np.int64) * len(products) + product
        order = np.argsort(pair, kind="stable")
        # Ordering a pair's events makes their float sum the same however they arrived.
        shared = np.flatnonzero(np.diff(pair[order]) == 0)
        shared = np.union1d(shared, shared + 1)
        repeats = order[shared]
        order[shared] = repeats[np.lexsort((weight[repeats], time[repeats], pair[repeats]))]

        graph = cls(
            consumers=consumers,
            products=products,
            event_consumer=consumer[order],
            event_product=product[order],
            event_weight=weight[order],
            event_time=time[order],
            seen=seen_pairs,
            unlinked_products=unlinked,
            catalogue=pd.DataFrame() if catalogue is None else catalogue,
            account=account or {},
            revision=revision,
        )
        return replace(graph, seen=seen_pairs > graph.weights.astype(bool)) if seen.any() else graph

    def select(self, events: NDArray[np.bool_]) -> Self:
        """The graph of the chosen events alone, without seen pairs or nodes that lost all edges."""
        consumers, consumer = _renumber(self.consumers, self.event_consumer[events])
        products, product = _renumber(self.products, self.event_product[events])
        return type(self)(
            consumers=consumers,
            products=products,
            event_consumer=consumer,
            event_product=product,
            event_weight=self.event_weight[events],
            event_time=self.event_time[events],
            seen=csr_array((len(consumers), len(products)), dtype=bool),
            unlinked_products=self.unlinked_products,
            catalogue=self.catalogue,
        )

    def with_catalogue(self, catalogue: pd.DataFrame) -> Self:
        """The same graph with newer attributes. Those that `catalogue` lacks stay, as do names."""
        kept = self.catalogue.drop(columns=catalogue.columns, errors="ignore")
        joined = pd.concat([kept, catalogue], axis=1) if len(kept.columns) else catalogue.copy()
        if "name" in catalogue and "name" in self.catalogue:
            names = catalogue["name"].combine_first(self.catalogue["name"])
            joined = joined.reindex(joined.index.union(names.index)).assign(name=names)
        return replace(self, catalogue=joined)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.consumers), len(self.products)

    @cached_property
    def edge_starts(self) -> NDArray[np.intp]:
        """Where each edge's run of events begins."""
        changed = np.diff(self.event_consumer, prepend=-1) | np.diff(self.event_product, prepend=-1)
        return np.flatnonzero(changed)

    @cached_property
    def weights(self) -> csr_array:
        """Consumers by products: each edge's summed weight."""
        starts = self.edge_starts
        rows = np.searchsorted(self.event_consumer[starts], np.arange(len(self.consumers) + 1))
        sums = np.add.reduceat(self.event_weight, starts)
        return csr_array((sums, self.event_product[starts], rows.astype(np.int32)), self.shape)

    @cached_property
    def consumer_degrees(self) -> NDArray[np.int64]:
        return np.asarray(np.diff(self.weights.indptr), np.int64)

    @cached_property
    def product_degrees(self) -> NDArray[np.int64]:
        return np.bincount(self.weights.indices, minlength=len(self.products))

    @cached_property
    def has_times(self) -> bool:
        return bool((self.event_time != NO_TIME).any())

    @cached_property
    def ages(self) -> NDArray[np.float64]:
        """Days from each edge's latest event to the newest of all, in the order of `weights.data`.

        An edge with no time counts as the oldest, and without any times every age is 0.
        """
        if not self.has_times:
            return np.zeros(self.weights.nnz)
        latest = np.maximum.reduceat(self.event_time, self.edge_starts)
        latest = np.maximum(latest, latest[latest != NO_TIME].min())
        return np.asarray((latest.max() - latest) / MILLISECONDS_A_DAY)

    @cached_property
    def names(self) -> "pd.Series[str] | None":
        """Each product's name in the order of `products`, or None if none has one."""
        if "name" not in self.catalogue:
            return None
        names = self.catalogue["name"].astype("str").reindex(self.products)
        return names if names.notna().any() else None

    @cached_property
    def fingerprint(self) -> str:
        """A digest of ids, events and seen pairs: equal for equal data, wherever it was kept."""
        digest = hashlib.sha256(json.dumps([list(self.consumers), list(self.products)]).encode())
        events = self.event_consumer, self.event_product, self.event_weight, self.event_time
        for values in (*events, np.array(self.seen.nonzero(), np.int64)):
            digest.update(values.tobytes())
        return digest.hexdigest()

    def info(self) -> dict[str, Any]:
        """Counts, sparsity and time span, followed by the account of how the source was read."""
        consumers = int(np.count_nonzero(self.consumer_degrees))
        times = self.event_time[self.event_time != NO_TIME].view("datetime64[ms]")
        total_weight = float(f"{self.event_weight.sum():.15g}")
        return {
            "consumers": consumers,
            "products": len(self.products),
            "edges": self.weights.nnz,
            "total_weight": int(total_weight) if total_weight.is_integer() else total_weight,
            "sparsity": 1 - self.weights.nnz / (consumers * len(self.products)),
            "first_day": str(times.min().astype("datetime64[D]")) if times.size else None,
            "last_day": str(times.max().astype("datetime64[D]")) if times.size else None,
            **self.account,
        }

    def __repr__(self) -> str:
        consumers, products = self.shape
        return (
            f"<Graph: {consumers:,} consumers, {products:,} products, {self.weights.nnz:,} edges>"
        )


def _number(
    ids: "pd.Series[Any]", wanted: NDArray[np.bool_]
) -> "tuple[pd.Index[str], NDArray[np.int32]]":
    """The sorted ids of the wanted rows, and each row's place among them (-1 for none)."""
    categories, codes = ids.cat.categories, ids.cat.codes.to_numpy()
    present = np.bincount(codes[wanted], minlength=len(categories)) > 0
    index = categories[present].astype("str").sort_values()
    return index, index.get_indexer(categories).astype(np.int32)[codes]


def _renumber(
    ids: "pd.Index[str]", indices: NDArray[np.int32]
) -> "tuple[pd.Index[str], NDArray[np.int32]]":
    present = np.bincount(indices, minlength=len(ids)) > 0
    return ids[present], (np.cumsum(present, dtype=np.int32) - 1)[indices]
