"""The immutable consumer-product graph that every algorithm is fitted on."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphrec.errors import DataError
from graphrec.export.pages import notebook
from graphrec.graph.availability import decides_sale, find_not_for_sale, recent_start
from graphrec.graph.catalogue import Catalogue, merge_catalogues
from graphrec.graph.derived import derived
from graphrec.graph.editions import Editions, editions_of, time_of_making
from graphrec.graph.events import (
    WITHDRAWALS,
    Bookmark,
    Events,
    EventStatus,
    Kind,
    concat_events,
    held_weight,
    make_events,
    purchases,
)
from graphrec.graph.fees import Purchases, find_fees
from graphrec.graph.guests import of_guests
from graphrec.graph.numbering import categorical, indices_in, number, positions_in, renumber
from graphrec.graph.ratings import WeightKind, guess_kind, rating_scale
from graphrec.graph.timeline import Indices, Pairs, ProductSets, Timeline, consumer_blocks
from graphrec.graph.times import MILLISECONDS_A_DAY, NO_TIME, newest_time
from graphrec.graph.withdrawals import judge

if TYPE_CHECKING:
    from graphrec.graph.network import Network

LASTING_OPTIONS = "min_weight", "target_kind"
"""The reading options that a graph remembers, since later events must be read under them too."""


class Interest(NamedTuple):
    """Views, carts and favourites as parallel arrays, sorted by consumer."""

    consumer: NDArray[np.int32]
    product: NDArray[np.int32]
    """Indices into `Graph.all_products`."""
    kind: NDArray[np.int8]
    time: NDArray[np.int64]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph:
    """Consumers, products and the events between them.

    Ids are sorted as text, and a node's index is its position in that order, so ties broken by
    index are broken by id. The `event_` arrays hold the purchases. They are parallel, and sorted
    by consumer, product and time. Each order of a guest has an index after the consumers'.
    """

    consumers: "pd.Index[str]"
    """Everyone with a purchase, a signal of interest, or an event under the minimum weight."""
    guests: "pd.Index[str]" = field(default_factory=lambda: pd.Index([], dtype="str"))
    """An id for each order that has no consumer."""
    products: "pd.Index[str]"
    """Every product that has sold."""
    orders: "pd.Index[str]"
    event_consumer: NDArray[np.int32]
    """An index into `all_consumers`."""
    event_product: NDArray[np.int32]
    event_weight: NDArray[np.float64]
    event_time: NDArray[np.int64]
    """Milliseconds since 1970 in UTC, or `NO_TIME`."""
    event_order: NDArray[np.int32]
    """An index into `orders`, or -1."""
    event_price: NDArray[np.float32] | None = None
    """What one unit cost, or NaN. None if no export had prices."""
    other_events: Events
    """Interest, withdrawals, returns and events under the minimum weight, sorted as purchases."""
    unlinked_products: int = 0
    """How many products occur only under the minimum weight. The r-value counts them."""
    catalogue: Catalogue = field(default_factory=pd.DataFrame)
    """The products' names and attributes, as a frame indexed by id."""
    editions: Editions = field(default_factory=dict)
    """Which catalogue each attribute came from, where that is known."""
    kept_products: tuple[str, ...] = ()
    """Real products that would be taken for fees."""
    weight_kind: WeightKind | None = None
    """What the column's name or the user says that weights are. With None, their values decide."""
    all_for_sale: bool = False
    """Whether to list products that the catalogue lacks, or marks as not for sale."""
    as_of: int | None = None
    """The time from which ages count, if the user chose one."""
    min_weight: float | None = None
    """The least weight at which an event counted as a purchase."""
    target_kind: tuple[str, ...] = ()
    """The event types that counted as purchases, in place of the usual ones."""
    read_report: Mapping[str, Any] = field(default_factory=dict)
    """Row counts and the like, as JSON values. Only `info` uses them."""
    revision: str | None = None
    """Names the store and its state, if the graph was exported from one."""
    journals: Mapping[str, Bookmark] = field(default_factory=dict)
    """By a journal's id, how much of it went into the graph."""

    @classmethod
    def from_events(
        cls, events: Events, *, kept_products: Iterable[str] = (), **fields: Any
    ) -> Self:
        """Build the graph of merged events, in any order. Other `fields` are taken as they are."""
        time = _milliseconds(events)
        lasting = (events["status"] <= EventStatus.SEEN).to_numpy()
        bought = lasting & purchases(events)
        if not bought.any():
            raise DataError("there are no purchases to build a graph from.")
        # A consumer with only returns gets no list.
        active = lasting & ~_returns(events)
        guest = of_guests(events)
        consumers, consumer = number(events["consumer"], active & ~guest)
        guests, after = number(events["consumer"], active & guest)
        consumer = np.where(after < 0, consumer, len(consumers) + after)
        products, product = number(events["product"], bought)
        orders, order = number(events["order"], bought)
        low = active & (events["status"] == EventStatus.SEEN).to_numpy()

        weight, rows = events["weight"].to_numpy(), np.flatnonzero(bought)
        # Sorting plain numbers is several times as fast as finding their order.
        rows = np.sort(consumer[rows].astype(np.int64) << 32 | rows) & (2**32 - 1)
        for block in consumer_blocks(consumer[rows]):
            rows[block] = _by_pair(rows[block], consumer, product, time, weight, order)
        return cls(
            consumers=consumers,
            guests=guests,
            products=products,
            orders=orders,
            event_consumer=consumer[rows],
            event_product=product[rows],
            event_weight=weight[rows],
            event_time=time[rows],
            event_order=order[rows],
            event_price=events["price"].to_numpy()[rows] if "price" in events else None,
            other_events=_sorted(events[lasting & ~bought & (consumer >= 0)]),
            unlinked_products=events["product"][low & (product < 0)].nunique(),
            kept_products=tuple(sorted(set(kept_products))),
            **fields,
        )

    def select(self, chosen: NDArray[np.bool_], others: NDArray[np.bool_] | None = None) -> Self:
        """The graph of the chosen purchases, and of the chosen `other_events`, by default none."""
        rest = self.other_events[:0] if others is None else self.other_events[others]
        interested = indices_in(self.all_consumers, rest["consumer"][~_returns(rest)])
        consumers, consumer = renumber(self.all_consumers, self.event_consumer[chosen], interested)
        guest = consumers.isin(self.guests)
        products, product = renumber(self.products, self.event_product[chosen])
        orders, order = renumber(self.orders, self.event_order[chosen])
        return replace(
            self,
            consumers=consumers[~guest],
            guests=consumers[guest],
            products=products,
            orders=orders,
            event_consumer=consumer,
            event_product=product,
            event_weight=self.event_weight[chosen],
            event_time=self.event_time[chosen],
            event_order=order,
            event_price=None if self.event_price is None else self.event_price[chosen],
            other_events=_sorted(rest[indices_in(consumers, rest["consumer"]) >= 0]),
            weight_kind="rating" if self.top_rating else "quantity",
            # These are true only of the whole.
            as_of=None,
            read_report={},
            revision=None,
            journals={},
        )

    def until(self, time: int) -> Self:
        """The graph as it was at a time in milliseconds. An event with no time is the oldest."""
        return self.select(self.event_time <= time, _milliseconds(self.other_events) <= time)

    def with_catalogue(self, catalogue: Catalogue, editions: Editions | None = None) -> Self:
        """The same graph with newer attributes. Those that `catalogue` lacks stay, as do names.

        `editions` says when each attribute's values were made. By default that is now.
        """
        if editions is None:
            editions = editions_of(catalogue, time_of_making())
        merged = merge_catalogues(self.catalogue, catalogue)
        graph = replace(self, catalogue=merged, editions={**self.editions, **editions})
        # Cached values stay valid as long as products keep their indices and names.
        stale, changed = {"catalogue", "editions", "described"}, catalogue.columns.tolist()
        stale |= {"names", "fees"} if "name" in changed else set()
        is_same = merged.index.equals(self.catalogue.index)
        if not is_same and (positions_in(self.all_products, merged.index) < 0).any():
            stale |= {"all_products", "names", "fees"}
            if (self.other_events["kind"] != Kind.PURCHASE).any():
                stale |= {"interest", "_interest_and_dismissals", "timeline", "seen", "seen_sets"}
        if "fees" in stale or any(map(decides_sale, map(str, changed))):
            stale |= {"not_for_sale", "is_for_sale"}
        vars(graph).update({name: kept for name, kept in vars(self).items() if name not in stale})
        return graph

    def events(self) -> Events:
        """The table from which `from_events` gives this graph again."""
        bought = make_events(
            categorical(self.event_consumer, self.all_consumers),
            categorical(self.event_product, self.products),
            weight=self.event_weight,
            time=self.event_time.view("datetime64[ms]"),
            order=categorical(self.event_order, self.orders),
            price=self.event_price,
        )
        return concat_events([bought, self.other_events])

    def to_frame(self) -> pd.DataFrame:
        """Return the purchases and signals of interest, one a row, as `graphrec.read` takes them.

        Returns
        -------
        pandas.DataFrame
            The columns `consumer`, `product`, `kind`, `weight`, `time` and `order`. A guest's
            purchase has no `consumer`.

        Examples
        --------
        >>> graph.to_frame().columns.tolist()
        ['consumer', 'product', 'kind', 'weight', 'time', 'order']
        """
        events = self.events()
        events = events[events["status"] == EventStatus.COUNTED].reset_index(drop=True)
        events["kind"] = pd.Categorical.from_codes(events["kind"], pd.Index(_KIND_NAMES))
        events["consumer"] = events["consumer"].mask(of_guests(events))
        frame = events[["consumer", "product", "kind", "weight", "time", "order"]]
        return frame.astype(dict.fromkeys(["consumer", "product", "kind", "order"], "str"))

    def to_networkx(self) -> "Network":
        """Return the graph as a bipartite `networkx.Graph`, which `graphrec.read` takes back.

        Returns
        -------
        networkx.Graph
            Nodes such as "consumer:42" and "product:42", with `bipartite` 0 and 1. Each edge has
            the summed `weight` of a consumer's purchases of a product.

        Examples
        --------
        >>> graph.to_networkx().number_of_edges() == graph.matrix.nnz
        True
        """
        from graphrec.graph.network import to_networkx

        return to_networkx(self)

    @property
    def shape(self) -> tuple[int, int]:
        """Of `weights`, whose rows are `all_consumers`."""
        return len(self.consumers) + len(self.guests), len(self.products)

    @property
    def matrix(self) -> csr_array:
        """A copy of the summed weights, with rows as `consumers` and columns as `products`."""
        return self.weights[: len(self.consumers)].copy()

    @cached_property
    def all_consumers(self) -> "pd.Index[str]":
        """`consumers`, followed by `guests`, who count in sales and walks and get no list."""
        return self.consumers.append(self.guests)

    @cached_property
    def all_products(self) -> "pd.Index[str]":
        """`products`, followed by the sorted ids of those that are known and have never sold."""
        others = self.other_events
        looked_at = others["product"][others["kind"] != Kind.PURCHASE].unique()
        known = self.catalogue.index.astype("str").union(pd.Index(looked_at, dtype="str"))
        return self.products.append(known[positions_in(self.products, known) < 0].sort_values())

    @cached_property
    def described(self) -> NDArray[np.bool_]:
        """Which of `all_products` have a name or an attribute. Anyone can view a made-up id."""
        return self.all_products.isin(self.catalogue.dropna(how="all").index)

    @cached_property
    @derived
    def top_rating(self) -> float:
        """The top of the scale if the weights are ratings, or else 0."""
        kind = self.weight_kind or guess_kind(self.event_weight)
        return rating_scale(self.event_weight) if kind == "rating" else 0.0

    @cached_property
    def edge_starts(self) -> NDArray[np.int32]:
        """Where each edge's run of events begins."""
        consumer, product = self.event_consumer, self.event_product
        changed = (consumer[1:] != consumer[:-1]) | (product[1:] != product[:-1])
        return np.flatnonzero(np.append(len(consumer) > 0, changed)).astype(np.int32)

    def edge_ends(self) -> NDArray[np.int32]:
        """Each edge's latest event."""
        return np.append(self.edge_starts[1:], np.int32(len(self.event_time))) - 1

    @cached_property
    @derived
    def weights(self) -> csr_array:
        """`all_consumers` by products: each edge's summed weight."""
        starts, everyone = self.edge_starts, np.arange(self.shape[0] + 1, dtype=np.int32)
        rows = self.event_consumer[starts].searchsorted(everyone)
        sums = np.add.reduceat(self.event_weight, starts)
        return csr_array((sums, self.event_product[starts], rows.astype(np.int32)), self.shape)

    @cached_property
    @derived
    def seen(self) -> csr_array:
        """The pairs that are never recommended: under the minimum weight, or returned in full."""
        events = self.other_events[self.other_events["status"] == EventStatus.SEEN]
        events = events[indices_in(self.products, events["product"]) >= 0]
        if events.empty:
            return csr_array(self.shape, dtype=bool)
        pairs = (
            indices_in(self.all_consumers, events["consumer"]),
            indices_in(self.products, events["product"]),
        )
        returned = csr_array((-held_weight(events["weight"].fillna(0), False), pairs), self.shape)
        return csr_array((np.ones(len(events), bool), pairs), self.shape) > (
            self.weights > returned
        )

    @cached_property
    def interest(self) -> Interest:
        """Without the withdrawals, and the signals that they ended."""
        return self._interest_and_dismissals[0]

    @cached_property
    def _interest_and_dismissals(self) -> tuple[Interest, Pairs]:
        events = self.other_events[self.other_events["kind"] != Kind.PURCHASE]
        consumer, product, kind, _ = every = Interest(
            indices_in(self.all_consumers, events["consumer"]),
            indices_in(self.all_products, events["product"]),
            events["kind"].to_numpy(),
            _milliseconds(events),
        )
        if not (withdrawn := np.isin(kind, WITHDRAWALS)).any():
            return every, (consumer[:0], product[:0])
        own = np.isin(self.event_consumer, consumer[withdrawn])
        kinds = np.full(own.sum(), Kind.PURCHASE, np.int8)
        bought = self.event_consumer[own], self.event_product[own], kinds, self.event_time[own]
        both = Interest._make(np.r_[pair] for pair in zip(every, bought, strict=True))
        pairs = both.consumer.astype(np.int64) << 32 | both.product
        holds, bars = (each[: len(kind)] for each in judge(pairs, both.kind, both.time))
        return Interest._make(each[holds] for each in every), (consumer[bars], product[bars])

    @cached_property
    def timeline(self) -> Timeline:
        """A row for each consumer, with their purchases and signals of interest."""
        consumer, product, kind, time = self.interest
        bought = np.full(len(self.event_time), Kind.PURCHASE, np.int8)
        return Timeline.of(
            self.shape[0],
            self.now,
            (consumer, product, time, np.ones(len(kind)), kind),
            (self.event_consumer, self.event_product, self.event_time, self.event_weight, bought),
        )

    @cached_property
    def seen_sets(self) -> ProductSets:
        """What each consumer is never shown, of `all_products`: the `seen` and the dismissed."""
        return ProductSets.of(self.seen).adding(*self._interest_and_dismissals[1])

    @cached_property
    @derived
    def consumer_degrees(self) -> NDArray[np.int64]:
        return np.asarray(np.diff(self.weights.indptr), np.int64)

    @cached_property
    def has_bought(self) -> NDArray[np.bool_]:
        """Which of `all_consumers` are neither guests nor visitors who have only looked."""
        return (self.consumer_degrees > 0) & (np.arange(self.shape[0]) < len(self.consumers))

    @cached_property
    @derived
    def product_degrees(self) -> NDArray[np.int64]:
        return np.bincount(self.weights.indices, minlength=len(self.products))

    @cached_property
    @derived
    def has_times(self) -> bool:
        return bool((self.event_time != NO_TIME).any())

    @cached_property
    @derived
    def edge_times(self) -> NDArray[np.int64]:
        """Each edge's latest time, in the order of `weights.data`. With none it is the oldest."""
        return self._edge_times()

    def _edge_times(self) -> NDArray[np.int64]:
        """For the constants below, which should not leave an array behind."""
        return np.maximum(self.event_time[self.edge_ends()], self.oldest)

    @cached_property
    @derived
    def oldest(self) -> int:
        latest = self.event_time[self.edge_ends()]
        return int(latest[latest != NO_TIME].min()) if self.has_times else NO_TIME

    @cached_property
    @derived
    def now(self) -> int:
        """The time from which ages count: `as_of`, or else the newest purchase, outliers aside."""
        return newest_time(self._edge_times()) if self.as_of is None else self.as_of

    @cached_property
    @derived
    def ages(self) -> NDArray[np.float64]:
        """Days from each of the `edge_times` to `now`. Without any times, every age is 0."""
        return self._ages()

    def _ages(self) -> NDArray[np.float64]:
        if not self.has_times:
            return np.zeros(self.weights.nnz)
        return np.asarray(np.maximum(self.now - self._edge_times(), 0) / MILLISECONDS_A_DAY)

    @cached_property
    @derived
    def period(self) -> float:
        """The days that the data covers, or 0. It ignores the oldest edges, as placeholders."""
        return float(np.quantile(self._ages(), 0.98, overwrite_input=True))

    @cached_property
    def names(self) -> "pd.Series[str] | None":
        """Each product's name in the order of `all_products`, or None if none has one."""
        if "name" not in self.catalogue:
            return None
        names = self.catalogue["name"].astype("str").reindex(self.all_products)
        return names if names.notna().any() else None

    @cached_property
    def fees(self) -> "pd.Index[str]":
        """The ids of postage, discounts and the like, which are never listed and never a reason."""
        ids = self.all_products
        names = pd.Series(index=ids, dtype="str") if self.names is None else self.names
        fees = find_fees(ids, names, self._purchases)
        return fees.difference(pd.Index(self.kept_products, dtype="str"))

    @cached_property
    def not_for_sale(self) -> "pd.Index[str]":
        """The ids of archived, draft and deleted products, which are never listed."""
        ids = find_not_for_sale(self.all_products, self.catalogue, all_for_sale=self.all_for_sale)
        return ids.difference(self.fees)

    @cached_property
    def is_for_sale(self) -> NDArray[np.bool_]:
        """False for each of `all_products` that is `not_for_sale`."""
        return ~self.all_products.isin(self.not_for_sale)

    def recent_sales(self, since: int | None = None) -> "pd.Series[int]":
        """How many have bought each product, fees aside, since a time or else lately."""
        latest = self.event_time[self.edge_ends()]
        recent = latest >= (recent_start(latest) if since is None else since)
        buyers = np.bincount(self.event_product[self.edge_starts][recent], None, len(self.products))
        return pd.Series(buyers, self.products).drop(self.fees, errors="ignore")

    def _purchases(self) -> Purchases:
        # Without an order's id, a basket is what a consumer bought on one day.
        days, _ = pd.factorize(self.event_time // MILLISECONDS_A_DAY)
        key = np.where(self.event_order >= 0, self.event_order, len(self.orders) + days)
        baskets, _ = pd.factorize(key * self.shape[0] + self.event_consumer)
        return Purchases(self.event_product, baskets, self.event_weight)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of ids and events: equal for equal data, wherever it was kept."""
        ids = [self.all_consumers.tolist(), self.products.tolist()]
        digest = hashlib.sha256(json.dumps(ids).encode())
        events = self.event_consumer, self.event_product, self.event_weight, self.event_time
        consumer, _, kind, time = self.interest
        for values in (*events, np.array(self.seen.nonzero(), np.int64), consumer, kind, time):
            digest.update(values.tobytes())
        dismissers, dismissed = self._interest_and_dismissals[1]
        products = np.concatenate([self.interest.product, dismissed])
        digest.update(dismissers.tobytes() + "\n".join(self.all_products[products]).encode())
        return digest.hexdigest()

    def info(self) -> dict[str, Any]:
        """Return the counts and the time span, followed by how the source was read.

        `consumers`, `products`, `edges` and `total_weight` count consumers' purchases alone. Orders
        with no consumer are `guest_orders`, and `guest_products` have sold only in those.

        Examples
        --------
        >>> graph.info()["products"]
        48
        """
        consumers, (products, edges) = int(self.has_bought.sum()), self._without_guests()
        ends, total_weight, orders, guest_orders = self._totals()
        days = np.datetime_as_string(ends.view("datetime64[ms]"), "D").tolist()
        kinds = np.bincount(self.other_events["kind"], minlength=len(Kind))
        kinds[Kind.PURCHASE] = len(self.event_time)
        guests = {"guest_orders": guest_orders, "guest_products": len(self.products) - products}
        return {
            "consumers": consumers,
            "products": products,
            "edges": edges,
            "total_weight": int(total_weight) if total_weight.is_integer() else total_weight,
            "weight_kind": "rating" if self.top_rating else "quantity",
            "sparsity": 1 - edges / (consumers * products or 1),
            "first_day": days[0] if days else None,
            "last_day": days[1] if days else None,
            "kinds": {name: n for name, n in zip(_KIND_NAMES, kinds.tolist(), strict=True) if n},
            "orders": orders,
            **(guests if len(self.guests) else {}),
            "unsold_products": len(self.all_products) - len(self.products),
            "fees": self.fees.tolist(),
            "not_for_sale": len(self.not_for_sale),
            **self.read_report,
            **self.lasting_options(),
        }

    def lasting_options(self) -> dict[str, Any]:
        """Those of the `LASTING_OPTIONS` that were given."""
        options = {name: getattr(self, name) for name in LASTING_OPTIONS}
        return {name: value for name, value in options.items() if value not in (None, ())}

    @derived
    def _totals(self) -> tuple[NDArray[np.int64], float, int, int]:
        """The first and last time, if any, consumers' weight, all orders, and guests' orders."""
        times = self.event_time[self.event_time != NO_TIME]
        named = self.event_consumer < len(self.consumers)
        # Tills reuse their numbers, so an order is a consumer's.
        orders = self.event_consumer.astype(np.int64) * len(self.orders) + self.event_order
        return (
            np.array([times.min(), times.max()] if times.size else [], np.int64),
            float(f"{self.event_weight[named].sum():.15g}"),
            len(pd.unique(orders[self.event_order >= 0])),
            len(pd.unique(orders[~named])),
        )

    @derived
    def _without_guests(self) -> tuple[int, int]:
        """How many products and edges consumers have."""
        bought = self.weights.indices[: self.weights.indptr[len(self.consumers)]]
        return int(np.count_nonzero(np.bincount(bought))), len(bought)

    def __repr__(self) -> str:
        products, edges = self._without_guests()
        counts = f"{len(self.consumers):,} consumers, {products:,} products, {edges:,} edges"
        guests = f", {len(self.guests):,} guest orders" if len(self.guests) else ""
        return f"<Graph: {counts}{guests}>"

    def _repr_html_(self) -> str:
        info = self.info()
        facts = notebook.graph_facts(info) | {"Attributes": ", ".join(map(str, self.catalogue))}
        return notebook.card(f"Graph: {notebook.size(info)}", facts=facts)


_KIND_NAMES = [kind.name.lower() for kind in Kind]


def _milliseconds(events: Events) -> NDArray[np.int64]:
    return events["time"].to_numpy("datetime64[ms]").view(np.int64)


def _by_pair(rows: Indices, consumer: Indices, product: Indices, *ties: NDArray[Any]) -> Indices:
    """Ordering a pair's events too makes their float sum the same however they arrived."""
    pairs = consumer[rows].astype(np.int64) << 32 | product[rows]
    order = np.argsort(pairs, kind="stable")
    rows, pairs = rows[order], pairs[order]
    repeated = np.diff(pairs) == 0
    shared = np.append(repeated, False) | np.append(False, repeated)
    repeats = rows[shared]
    rows[shared] = repeats[np.lexsort([*(key[repeats] for key in ties[::-1]), pairs[shared]])]
    return rows


def _returns(events: Events) -> NDArray[np.bool_]:
    """A weight of 0 is a refund in full on an order's line, and otherwise a dislike."""
    taken_back = (events["weight"] < 0) | ((events["weight"] == 0) & events["order"].notna())
    return ((events["status"] == EventStatus.SEEN) & taken_back).to_numpy()


def _sorted(events: Events) -> Events:
    """The events in one order, and with no id left over from the table that they came from."""
    texts = {}
    for name in ("consumer", "product", "order"):
        ids, codes = number(events[name], np.ones(len(events), bool))
        texts[name] = categorical(codes, ids)
    table = make_events(**texts, **{n: events[n] for n in ("weight", "time", "kind", "status")})
    keys = ["consumer", "product", "time", "kind", "weight", "order"]
    return table.sort_values(keys, ignore_index=True) if len(table) else table
