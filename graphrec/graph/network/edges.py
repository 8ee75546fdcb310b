"""Events into a network and out of it, in time proportional to the events, not the network.

A pair's purchases are its edge. Its other events are in the consumer's `other_events`, a JSON
object by product id, of which only the wanted products are ever decoded.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

import msgspec

from graphrec.graph.events import Events, concat_events, purchases
from graphrec.graph.network.nodes import (
    CONSUMER,
    PRODUCT,
    Attributes,
    Network,
    add_nodes,
    by_id,
    consumer_node,
    product_node,
)
from graphrec.graph.network.rows import (
    ALL_FIELDS,
    EDGE_FIELDS,
    Row,
    decode_rows,
    encode_pairs,
    events_of_pairs,
)

ProductsByConsumer: TypeAlias = Mapping[str, set[str] | None]
"""Consumers, each with some products, or with None for all of theirs."""

_decode_by_product = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def pairs_of(events: Events) -> dict[str, set[str]]:
    pairs = defaultdict(set)
    named = events[["consumer", "product"]].dropna()
    for consumer, product in zip(*(named[name].tolist() for name in named), strict=True):
        pairs[consumer].add(product)
    return pairs


def put_events(network: Network, events: Events) -> None:
    """Add the events of pairs that have none in the network."""
    ids = {name: events[name].cat.remove_unused_categories() for name in ("consumer", "product")}
    consumer_ids, product_ids = (column.cat.categories.tolist() for column in ids.values())
    consumers = add_nodes(network, CONSUMER, consumer_ids)
    products = add_nodes(network, PRODUCT, product_ids)
    events, bought = events.assign(**ids), purchases(events)

    edges = zip(*encode_pairs(events[bought], EDGE_FIELDS), strict=True)
    network.add_edges_from((consumers[c], products[p], _edge(*rest)) for c, p, *rest in edges)

    others = encode_pairs(events[~bought], ALL_FIELDS)
    added: dict[int, dict[str, msgspec.Raw]] = defaultdict(dict)
    for consumer, product, rows in zip(others.consumers, others.products, others.rows, strict=True):
        added[consumer][product_ids[product]] = msgspec.Raw(rows)
    for consumer, by_product in added.items():
        node = network.nodes[consumers[consumer]]
        _set_others(node, others_of(node) | by_product)


def remove_events(network: Network, events: Events) -> None:
    """Remove every event of these events' pairs. The nodes stay."""
    for consumer, products in pairs_of(events).items():
        name = consumer_node(consumer)
        network.remove_edges_from((name, product_node(product)) for product in products)
        node = network.nodes[name]
        _set_others(node, {p: rows for p, rows in others_of(node).items() if p not in products})


def get_events(network: Network, selection: ProductsByConsumer | None = None) -> Events:
    """The selected events, by default all."""
    adjacency: Mapping[str, Any] = network.adj
    if selection is None:
        selection = dict.fromkeys(by_id(network.nodes.values(), CONSUMER))
        adjacency = dict(network.adjacency())  # Plain dicts are faster than NetworkX's views.
    nodes = {c: network.nodes[consumer_node(c)] for c in selection if consumer_node(c) in network}
    consumers: list[str] = []
    products: list[str] = []
    edges: list[Attributes] = []
    for consumer in nodes:
        adjacent, wanted = adjacency[consumer_node(consumer)], selection[consumer]
        found = (
            [*adjacent] if wanted is None else [*filter(adjacent.get, map(product_node, wanted))]
        )
        consumers += [consumer] * len(found)
        products += [node.partition(":")[2] for node in found]
        edges += map(adjacent.get, found)
    rows = (edge_rows(edge["weight"], edge.get("time_ms"), edge.get("events")) for edge in edges)
    bought = events_of_pairs(consumers, products, rows)
    return concat_events([bought, other_events(nodes, selection)])


def edge_rows(weight: float, time: int | None, events: str | None) -> list[Row]:
    """An edge's events. A weight that was changed by hand takes their place."""
    if events:
        rows = decode_rows(events)
        if rows and math.isclose(weight, sum([row.weight or 0 for row in rows])):
            return rows
    return [Row(weight, time)]


def other_events(
    nodes: Mapping[str, Attributes], selection: ProductsByConsumer | None = None
) -> Events:
    """The events that are kept on consumers' nodes, which are given by id."""
    consumers: list[str] = []
    products: list[str] = []
    texts: list[msgspec.Raw] = []
    for consumer, node in nodes.items():
        by_product, wanted = others_of(node), None if selection is None else selection[consumer]
        found = [*by_product] if wanted is None else [*by_product.keys() & wanted]
        consumers += [consumer] * len(found)
        products += found
        texts += map(by_product.__getitem__, found)
    return events_of_pairs(consumers, products, map(decode_rows, texts))


def others_of(node: Attributes) -> dict[str, msgspec.Raw]:
    return _decode_by_product(node["other_events"]) if "other_events" in node else {}


def _set_others(node: Attributes, by_product: Mapping[str, msgspec.Raw]) -> None:
    if by_product:
        node["other_events"] = msgspec.json.encode(by_product).decode()
    else:
        node.pop("other_events", None)


def _edge(weight: float, time: int | None, rows: str, plain: bool) -> Attributes:
    edge: Attributes = {"weight": weight}
    if time is not None:
        edge["time_ms"] = time
    if not plain:
        edge["events"] = rows
    return edge
