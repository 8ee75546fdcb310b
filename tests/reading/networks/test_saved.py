"""The networks and GraphML files that graphrec makes."""

import re
import stat
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec import Graph
from graphrec.errors import DataError
from graphrec.graph.catalogue import from_values
from graphrec.graph.events import EventStatus, Kind, make_events
from tests.helpers import (
    AWKWARD,
    CATALOGUE,
    ORDERS,
    assert_same_graph,
    edges,
    random_orders,
    refusal,
    table,
)


@pytest.fixture
def memory():
    store = graphrec.open_store()
    store.load(table(ORDERS), products=table(CATALOGUE))
    return store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.graphml"


@pytest.fixture(scope="module")
def whole_shop():
    """Every kind of event, and every type of attribute."""
    counted, seen = EventStatus.COUNTED, EventStatus.SEEN
    rows = [
        ("ann", "tea", 0.1, "2024-01-01", 'o"1', Kind.PURCHASE, counted),
        ("ann", "tea", 0.2, "2024-01-02T10:00:00.123", "o\x072", Kind.PURCHASE, counted),
        ("ann", "tea", 1, "2023-12-31", None, Kind.VIEW, counted),
        ("ann", "cup", 1e15, "1969-07-20", None, Kind.PURCHASE, counted),
        ("bob", "cup", 2, "2024-01-03", "3", Kind.PURCHASE, counted),
        ("bob", "cup", -2, "2024-01-05", "C3", Kind.PURCHASE, seen),
        ("bob", "tea", 0, "2024-01-03", "3", Kind.PURCHASE, seen),
        ("cy", "pot\uffff", 1, "2024-01-04", None, Kind.CART, counted),
        ("cy", "tea", 1, "2024-01-04", None, Kind.FAVOURITE, counted),
    ]
    names = "consumer", "product", "weight", "time", "order", "kind", "status"
    columns = {
        "name": ("text", ["Cup <&>", "Kettle", None, " Tea\n"]),
        "id": ("text", ["1", None, None, "007"]),
        "price": ("number", [2.5, None, None, 1e-7]),
        "added": ("date", ["2024-01-01T00:00:00", "2023-05-01T12:30:00.250", None, None]),
        "gift": ("boolean", [True, False, None, None]),
        "tags": ("list", [["a|b", "c"], [], None, ["\x00"]]),
        "notes": ("text", [None] * 4),
    }
    catalogue = from_values(
        ["cup", "kettle", "lid", "tea"],
        {name: values for name, (_, values) in columns.items()},
        {name: kind for name, (kind, _) in columns.items()},
    )
    events = make_events(**dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
    return Graph.from_events(events, catalogue=catalogue)


@pytest.mark.parametrize("route", ["network", "store", "GraphML", "NetworkX's files"])
def test_orders_kinds_returns_types_and_unsold_products_come_back(whole_shop, path, route):
    network, store = whole_shop.to_networkx(), graphrec.open_store()
    store.load(network)
    store.save(path)
    if route == "NetworkX's files":
        nx.write_graphml(nx.read_graphml(path), path)
    source = network if route == "network" else path
    graph = store.graph() if route == "store" else graphrec.read(source)
    pd.testing.assert_frame_equal(graph.events(), whole_shop.events(), check_categorical=False)
    assert graph.all_products.tolist() == ["cup", "tea", "kettle", "lid", "pot\uffff"]
    catalogue = whole_shop.catalogue
    pd.testing.assert_frame_equal(graph.catalogue.loc[catalogue.index], catalogue)


def test_only_purchases_are_edges(whole_shop):
    network = whole_shop.to_networkx()
    assert sorted(network.edges(data="weight")) == [
        ("consumer:ann", "product:cup", 1e15),
        ("consumer:ann", "product:tea", 0.1 + 0.2),
        ("consumer:bob", "product:cup", 2),
    ]
    latest = network.edges["consumer:ann", "product:tea"]["time_ms"]
    assert np.datetime64(latest, "ms") == np.datetime64("2024-01-02T10:00:00.123")


@pytest.mark.parametrize("min_weight", [None, 2])
def test_a_saved_store_knows_the_files_that_it_had_loaded(path, min_weight):
    texts = [*AWKWARD, "bell\x07", "line\rbreak", "tab\tand\nline"]
    odd = pd.DataFrame({"consumer": texts, "product": texts, "name": texts, "quantity": 2})
    first, second = graphrec.open_store(), graphrec.open_store()
    first.load(table(ORDERS), odd, products=table(CATALOGUE), min_weight=min_weight)
    first.save(path)

    assert_same_graph(graphrec.read(path), first.graph())
    second.load(path, min_weight=min_weight)
    assert_same_graph(second.graph(), first.graph())
    assert not second.load(table(ORDERS), odd)


def test_a_file_of_many_blocks(path):
    store = graphrec.open_store()
    store.load(random_orders(30_000, 900, 700))
    store.save(path)
    assert_same_graph(graphrec.read(path), graphrec.read(random_orders(30_000, 900, 700)))


def test_a_real_log_with_four_kinds(data, path):
    expected, store = graphrec.read(data / "tmall/events.parquet"), graphrec.open_store()
    store.load(data / "tmall/events.parquet")
    store.save(path)
    for graph in store.graph(), graphrec.read(path):
        assert (len(graph.info()["kinds"]), graph.weights.nnz) == (4, 4525)
        pd.testing.assert_frame_equal(graph.to_frame(), expected.to_frame())


def test_format_1_opens_whole(cases, path):
    """Version 0.1.0 wrote the file from these inputs."""
    bare = pd.DataFrame(
        {
            "consumer": ["bell\x07", "gil", "gil"],
            "product": ["jam", "line\rbreak", "mat"],
            "quantity": [2, 3, 1],
        }
    )
    products = table(CATALOGUE).assign(id=list("abcdefgh"), name=[""] * 7 + ["Kettle"])
    expected = graphrec.read(
        table(ORDERS), bare, products=products, products_id_column="product", min_weight=2
    )
    # That version did not record the live range.
    expected = replace(expected, catalogue=expected.catalogue.drop(columns="for_sale"))
    store = graphrec.open_store()
    store.load(cases / "format-1.graphml", min_weight=2)
    store.save(path)
    for graph in graphrec.read(cases / "format-1.graphml"), store.graph(), graphrec.read(path):
        assert_same_graph(graph, expected)
        pd.testing.assert_frame_equal(graph.to_frame(), expected.to_frame())
        assert graph.catalogue.loc["kettle"].tolist() == ["Kettle", "metal", 3, "h"]
        assert graph.names["spoon"] == "Spoon"
    assert edges(store.graph(min_weight=1))["gil", "mat"] == 1
    assert not store.load(table(ORDERS))


def test_a_network_can_be_edited_and_read_again(memory):
    network = memory.network
    network.remove_node("consumer:eve")
    network.edges["consumer:ann", "product:tea"]["weight"] = 10
    network.edges["consumer:ann", "product:cup"]["weight"] = 0
    network.add_edge("product:jam", "consumer:ann")
    network.add_node("fan", bipartite=1, stock=4)
    network.add_edge("consumer:bob", "fan", weight=np.int64(2))
    kept = {pair: weight for pair, weight in edges(memory.graph()).items() if pair[0] != "eve"}
    del kept["ann", "cup"]
    graph = graphrec.read(network)
    assert edges(graph) == kept | {("ann", "tea"): 10, ("ann", "jam"): 1, ("bob", "fan"): 2}
    assert graph.catalogue.loc["fan", "stock"] == 4


def test_a_forgotten_consumer_is_not_saved(memory, path):
    memory.forget("dee")
    memory.save(path)
    # Whole words, since a random hex digest can hold these three letters.
    words = re.findall("[a-z0-9]+", path.read_text())
    assert "dee" not in words
    assert "bob" in words


def test_a_new_file_is_private_and_a_replaced_one_keeps_its_mode(memory, path):
    memory.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o640)
    memory.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:1500],
        lambda text: text.replace("[[", "[{"),
        lambda text: text.replace("[[2,", '[["two",'),
        lambda text: text.replace(">4.0<", ">nan<"),
        lambda text: text.replace('key="e0"', 'key="lost"'),
        lambda text: text.replace('"number"', '"colour"'),
    ],
)
def test_a_damaged_file_is_refused(memory, path, damage):
    memory.save(path)
    path.write_text(damage(path.read_text()))
    assert str(path) in refusal(graphrec.read, path, error=DataError)
