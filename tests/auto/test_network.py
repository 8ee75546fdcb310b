"""Building the product network."""

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.graph import blocks
from graphrec.model import core_of
from tests.helpers import shop_of_kind, short_visits


def tables_of(graph):
    return core_of(graphrec.fit(graph, neighbours=12, learn=False)).fitted.learned.tables


@pytest.mark.parametrize("kind", ["orders", "views", "ratings", "undated", "partly dated"])
@pytest.mark.parametrize("purchases", [1, 100])
def test_blocks_of_consumers_give_the_network_of_the_whole(kind, purchases, monkeypatch):
    events, products = shop_of_kind(kind)
    if "order" in events:
        events.loc[events["order"].str.endswith("7"), "consumer"] = None
    graph = graphrec.read(events, products=products)
    whole = tables_of(graph)
    monkeypatch.setattr(blocks, "PURCHASES", purchases)
    assert len(blocks.consumer_ranges(graph)) > 2
    for name, table in tables_of(graph).items():
        np.testing.assert_array_equal(table, whole[name])


def test_a_rare_product_leads_to_what_its_neighbours_go_with():
    events = short_visits(500, 400)
    clicks = [("ann", "rare"), ("ann", "bridge"), ("bob", "bridge"), ("bob", "far"), ("cy", "rare")]
    own = pd.DataFrame(clicks, columns=["consumer", "product"])
    own["time"] = events["time"].max() + pd.to_timedelta(range(1, 6), unit="min")
    model = graphrec.fit(graphrec.read(pd.concat([events, own])), learn=False)
    lists = model.recommend("cy", 3, because=True)
    assert lists["product"].tolist()[:2] == ["bridge", "far"]
    assert lists["basis"].tolist() == ["graph", "graph", "popular"]
    assert lists["because"][1] == "rare"
    assert model.explain("cy", "far").score == pytest.approx(lists["score"][1])
