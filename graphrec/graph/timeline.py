"""Consumers' events in the order of time, and sets of products, as the kernels take them.

Each row is a span of shared arrays, so selecting rows copies no event. A graph's rows end with an
empty one, so that index -1, an unknown consumer, has no events.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Indices = NDArray[np.integer[Any]]

_IN_CACHE = 2**14
"""Sorting so many events stays within the cache."""


class Timeline(NamedTuple):
    spans: NDArray[np.int64]
    """Each row's first event, and the one after its last."""
    product: NDArray[np.int32]
    """Indices into `Graph.all_products`."""
    time: NDArray[np.int64]
    weight: NDArray[np.float64]
    kind: NDArray[np.int8]
    now: int
    """The time from which ages count."""

    @classmethod
    def of(cls, consumers: int, now: int, *parts: Sequence[NDArray[Any]]) -> Self:
        """Each part has the columns consumer, product, time, weight and kind, by consumer.

        Among events of one moment, those of an earlier part come first.
        """
        filled = [part for part in parts if len(part[0])]
        consumer, *columns = (
            filled[0] if len(filled) == 1 else map(np.concatenate, zip(*filled, strict=True))
        )
        if len(filled) > 1 or columns[1].min() < columns[1].max():
            order = np.argsort(consumer, kind="stable")
            for block in consumer_blocks(consumer[order]):
                rows = order[block]
                order[block] = rows[np.lexsort((columns[1][rows], consumer[rows]))]
            columns = [column[order] for column in columns]
        product, time, weight, kind = columns
        return cls(
            spans_of(np.bincount(consumer, minlength=consumers)), product, time, weight, kind, now
        )

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(
            self.spans[rows], self.product, self.time, self.weight, self.kind, self.now
        )


Pairs: TypeAlias = tuple[Indices, Indices]
"""Parallel arrays of rows and products."""


class ProductSets(NamedTuple):
    """Carts, or the products that each list must or must not consider."""

    spans: NDArray[np.int64]
    product: NDArray[np.int32]
    weight: NDArray[np.float64]

    @classmethod
    def of(cls, matrix: csr_array) -> Self:
        products, weights = np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, float)
        return cls(spans_of(np.diff(matrix.indptr)), products, weights)

    @classmethod
    def shared(cls, rows: int, products: Any = (), weights: Any = None) -> Self:
        """The same set in every row."""
        spans = np.zeros((rows, 2), np.int64)
        spans[:, 1] = size = len(products)
        weights = np.ones(size) if weights is None else np.asarray(weights, float)
        return cls(spans, np.asarray(products, np.int32), weights)

    @classmethod
    def singles(cls, products: Indices) -> Self:
        """A row for each product."""
        spans = spans_of(np.ones(len(products), int))[:-1]
        return cls(spans, products.astype(np.int32), np.ones(len(products)))

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.spans[rows], self.product, self.weight)

    def pairs(self) -> Pairs:
        rows, entries = entries_of(self.spans)
        return rows, self.product[entries]

    def adding(self, rows: Indices, products: Indices) -> Self:
        """These sets with more products, which may repeat. Every weight is then 1."""
        if not len(rows):
            return self
        rows, products = map(np.concatenate, zip(self.pairs(), (rows, products), strict=True))
        spans = spans_of(np.bincount(rows, minlength=len(self.spans)))[:-1]
        products = products[np.argsort(rows, kind="stable")].astype(np.int32)
        return type(self)(spans, products, np.ones(len(products)))

    def matrix(self, products: int) -> csr_array:
        rows, entries = entries_of(self.spans)
        starts = rows.searchsorted(np.arange(len(self.spans) + 1)).astype(np.int32)
        parts = self.weight[entries], self.product[entries], starts
        matrix = csr_array(parts, (len(self.spans), products))
        matrix.sum_duplicates()
        return matrix


def consumer_blocks(consumers: Indices, size: int = _IN_CACHE) -> Iterator[slice]:
    """Blocks of about so many events, which divide no consumer's."""
    starts = np.unique(consumers.searchsorted(consumers[::size])).tolist()
    return map(slice, starts, [*starts[1:], None])


def spans_of(sizes: Indices) -> NDArray[np.int64]:
    """Consecutive rows of these sizes, and then the empty row."""
    spans = np.zeros((len(sizes) + 1, 2), np.int64)
    spans[:-1, 1] = np.cumsum(sizes)
    spans[:-1, 0] = spans[:-1, 1] - sizes
    return spans


def entries_of(spans: NDArray[np.int64]) -> tuple[Indices, Indices]:
    """Every entry of the rows: the number of its row, and its index in the shared arrays."""
    sizes = spans[:, 1] - spans[:, 0]
    rows = np.repeat(np.arange(len(spans)), sizes)
    return rows, np.arange(len(rows)) + (spans[:, 1] - np.cumsum(sizes))[rows]
