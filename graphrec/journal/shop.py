"""Telling one shop's data from another's, by what it sells and to whom."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.errors import DataError
from graphrec.graph import MILLISECONDS_A_DAY, Graph
from graphrec.graph.numbering import text_hashes

SAMPLED_PURCHASES = 1_000
SHARED_PRODUCTS = 0.2
"""Two exports of one shop share at least this much of the smaller one's products."""
SHARED_BUYERS = 0.1

Hashes = NDArray[np.uint32]


class OtherShopError(DataError):
    """A state and a source that are not of one shop."""


class ShopData(NamedTuple):
    """The products and purchases of a graph or of some sources, from which a `Shop` is made."""

    products: "pd.Index[str]"
    names: "pd.Series[str]"
    consumers: "pd.Index[str]"
    event_consumer: NDArray[np.integer[Any]]
    event_time: NDArray[np.int64]

    @classmethod
    def of(cls, graph: Graph) -> Self:
        names = pd.Series(dtype="str") if graph.names is None else graph.names
        sold = names.iloc[: len(graph.products)].dropna()
        return cls(
            graph.products, sold, graph.all_consumers, graph.event_consumer, graph.event_time
        )


class Shop(NamedTuple):
    """What a journal remembers of its latest model. Ids are hashed, keyed by the journal's id."""

    products: Hashes
    names: Hashes
    consumers: Hashes
    """Those of a sample of the purchases."""
    visits: Hashes
    """The consumer and day of the same purchases."""

    @classmethod
    def of(cls, sales: ShopData, key: str, *, sample: bool = True) -> Self:
        rows = slice(None, None, len(sales.event_time) // SAMPLED_PURCHASES + 1 if sample else 1)
        buyers, buyer = np.unique(sales.event_consumer[rows], return_inverse=True)
        consumers = _hashes(sales.consumers[buyers], key)
        days = (sales.event_time[rows] // MILLISECONDS_A_DAY).astype(np.uint32)
        names = _hashes(sales.names.str.lower(), key)
        return cls._make(
            map(
                np.unique, (_hashes(sales.products, key), names, consumers, consumers[buyer] + days)
            )
        )

    @classmethod
    def from_row(cls, row: Sequence[bytes]) -> Self:
        return cls._make(np.frombuffer(each, "<u4") for each in row)

    def row(self) -> tuple[bytes, ...]:
        return tuple(each.astype("<u4").tobytes() for each in self)

    def require(self, sales: ShopData, key: str, journal: str) -> None:
        if len(sales.products) and not self._matches(sales, key):
            raise OtherShopError(
                f"{journal} is the journal of another shop: this data shares almost none of its "
                "products or buyers. Give each shop a state folder of its own. If it is the same "
                "shop, run the SQL `DELETE FROM shop` on the journal."
            )

    def _matches(self, sales: ShopData, key: str) -> bool:
        """One kind of overlap is enough, since products, ids and names can each change."""
        other = self.of(sales, key)
        if _shared(self.names, other.names) >= SHARED_PRODUCTS:
            return True
        same_ids = _shared(self.products, other.products) >= SHARED_PRODUCTS
        if same_ids and not all(2 * len(each.names) > len(each.products) for each in (self, other)):
            return True
        other = self.of(sales, key, sample=False)
        # Two shops may both number from 1, so equal ids with different names prove nothing.
        buyers = (self.visits, other.visits) if same_ids else (self.consumers, other.consumers)
        return _shared(*buyers) >= SHARED_BUYERS


def _hashes(texts: "pd.Index[str] | pd.Series[str]", key: str) -> Hashes:
    return text_hashes(texts, hash_key=key).astype(np.uint32)


def _shared(one: Hashes, other: Hashes) -> float:
    return float(np.isin(one, other).sum() / max(min(len(one), len(other)), 1))
