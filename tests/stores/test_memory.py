"""What the in-memory store adds to the contract: NetworkX graphs and GraphML."""

import networkx as nx
import pandas as pd
import pytest

import graphrec
from graphrec.errors import DataError, UsageError
from tests.helpers import AWKWARD, CATALOGUE, ORDERS, assert_same_graph, edges, table
from tests.stores.helpers import refusal


@pytest.fixture
def memory():
    store = graphrec.open_store()
    store.load(table(ORDERS), products=table(CATALOGUE))
    return store


def bipartite(*edges):
    network = nx.MultiGraph(edges)
    nx.set_node_attributes(network, {node: int(node.islower()) for node in network}, "bipartite")
    return network


def test_the_network_is_a_bipartite_graph(memory):
    network = memory.network
    assert type(network) is nx.Graph
    consumers = {node for node, side in network.nodes(data="bipartite") if side == 0}
    assert nx.bipartite.is_bipartite_node_set(network, consumers)
    assert (len(consumers), len(network), network.size()) == (5, 12, 13)
    assert network.edges["consumer:ann", "product:tea"]["weight"] == 4
    assert network.nodes["product:tea"] == {
        "bipartite": 1,
        "id": "tea",
        "name": "Green tea",
        "category": "food",
        "stock": 5,
    }


def test_consumer_1_is_not_product_1():
    store = graphrec.open_store()
    store.load(table("consumer,product\n1,1"))
    assert list(store.network.edges) == [("consumer:1", "product:1")]


def test_what_is_published_stays_outside_the_bipartite_graph(memory):
    model = graphrec.fit(memory.graph(), "nbi")
    memory.publish(model)
    assert memory.network.size() == 13
    assert nx.utils.edges_equal(
        memory.product_network.edges(data=True), model.network().edges(data=True)
    )


def test_davis_southern_women():
    women = nx.davis_southern_women_graph()
    store = graphrec.open_store()
    store.load(women)
    graph = store.graph()
    assert_same_graph(graph, graphrec.read(women))
    assert (graph.shape, graph.weights.nnz) == ((18, 14), 89)
    listed = graphrec.fit(graph, "nbi").recommend("Evelyn Jefferson", 3)["product"]
    assert len(listed) == 3
    assert not set(listed) & set(women["Evelyn Jefferson"])


@pytest.mark.parametrize("min_weight", [None, 2])
def test_graphml_brings_everything_back(tmp_path, min_weight):
    texts = [*AWKWARD, "bell\x07", "line\rbreak"]
    odd = pd.DataFrame({"consumer": texts, "product": texts, "name": texts, "quantity": 2})
    first, second = graphrec.open_store(), graphrec.open_store()
    first.load(table(ORDERS), odd, products=table(CATALOGUE), min_weight=min_weight)
    first.save(tmp_path / "shop.graphml")

    assert_same_graph(graphrec.read(tmp_path / "shop.graphml"), first.graph())
    second.load(tmp_path / "shop.graphml", min_weight=min_weight)
    assert_same_graph(second.graph(), first.graph())
    assert second.graph().catalogue.loc["kettle", "stock"] == 3
    assert not second.load(table(ORDERS), odd)


def test_a_network_can_be_edited_and_read_again(memory):
    network = memory.network.copy()
    network.remove_node("consumer:eve")
    network.edges["consumer:ann", "product:tea"]["weight"] = 10
    network.add_edge("consumer:ann", "product:jam")
    expected = edges(memory.graph()) | {("ann", "tea"): 10, ("ann", "jam"): 1}
    assert edges(graphrec.read(network)) == {
        pair: weight for pair, weight in expected.items() if pair[0] != "eve"
    }


def test_a_forgotten_consumer_is_not_saved(memory, tmp_path):
    memory.forget("dee")
    memory.save(tmp_path / "shop.graphml")
    assert "dee" not in (tmp_path / "shop.graphml").read_text()
    assert "bob" in (tmp_path / "shop.graphml").read_text()


def test_a_graph_of_ones_own_brings_weights_times_and_names(tmp_path):
    network = bipartite(
        ("ANN", "tea", {"plays": 2, "time": "2024-01-05"}),
        ("tea", "ANN", {"plays": 3, "time": "2024-03-01"}),
    )
    network.nodes["tea"]["name"] = "Green tea"
    nx.write_graphml(network, tmp_path / "own.graphml")
    for source in network, tmp_path / "own.graphml":
        graph = graphrec.read(source, weight_column="plays")
        assert edges(graph) == {("ANN", "tea"): 5}
        assert (graph.info()["last_day"], graph.names["tea"]) == ("2024-03-01", "Green tea")
    assert '"stars"' in refusal(graphrec.read, network, weight_column="stars", error=DataError)


@pytest.mark.parametrize(
    ("network", "words"),
    [
        (nx.path_graph(3), "bipartite=0"),
        (bipartite(("ANN", "BOB")), "not bipartite"),
        (bipartite(("ANN", "tea", {"weight": "lots"})), "not a number"),
        (nx.Graph(), "no events"),
        (nx.Graph(graphrec_format=2), "later release"),
    ],
)
def test_an_unfit_network_is_refused(network, words):
    assert words in refusal(graphrec.read, network, error=DataError)


def test_damaged_graphml_is_refused(memory, tmp_path):
    path = tmp_path / "shop.graphml"
    memory.save(path)
    whole = path.read_text()
    for damaged in whole[:500], whole.replace("[[", "[{"):
        path.write_text(damaged)
        assert str(path) in refusal(graphrec.read, path, error=DataError)


def test_an_option_for_neo4j_never_gives_the_memory_store():
    assert "NEO4J_URI" in refusal(graphrec.open_store, consumer_label="User", error=UsageError)
    assert "NEO4J_URI" in refusal(graphrec.open_store, "", error=UsageError)
    assert "unknown option" in refusal(graphrec.open_store, password="secret", error=UsageError)
