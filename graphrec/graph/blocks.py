"""A large graph in parts, so that work on its consumers needs little memory at a time."""

from dataclasses import replace

import numpy as np

from graphrec.graph.graph import Graph, Interest
from graphrec.graph.timeline import consumer_blocks

PURCHASES = 2**19
_OF_THE_WHOLE = "has_times", "oldest", "now", "period", "top_rating", "all_products", "fees"


def consumer_ranges(graph: Graph) -> list[slice]:
    """Consecutive ranges of `all_consumers`, each with about `PURCHASES` of them."""
    _, *blocks = consumer_blocks(graph.event_consumer, PURCHASES)
    firsts = [int(graph.event_consumer[block.start]) for block in blocks]
    return [*map(slice, [0, *firsts], [*firsts, graph.shape[0]])]


def block_of(graph: Graph, consumers: slice) -> Graph:
    """The purchases and interest of a range of consumers, who are numbered from 0.

    It keeps the products and the clock of the whole, so a product may have no buyer in it.
    """
    first, named = consumers.start, len(graph.consumers)
    bounds = np.array([first, consumers.stop], np.int32)
    events = slice(*graph.event_consumer.searchsorted(bounds))
    block = replace(
        graph,
        consumers=graph.consumers[consumers],
        guests=graph.guests[slice(*np.maximum(bounds - named, 0))],
        event_consumer=graph.event_consumer[events] - first,
        event_product=graph.event_product[events],
        event_weight=graph.event_weight[events],
        event_time=graph.event_time[events],
        event_order=graph.event_order[events],
        event_price=None,
        other_events=graph.other_events[:0],
    )
    signals = slice(*graph.interest.consumer.searchsorted(bounds))
    consumer, *columns = (column[signals] for column in graph.interest)
    vars(block)["interest"] = Interest._make([consumer - first, *columns])
    vars(block).update({name: getattr(graph, name) for name in _OF_THE_WHOLE})
    return block
