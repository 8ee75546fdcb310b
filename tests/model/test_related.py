import networkx as nx
import numpy as np
import pytest

import graphrec
from graphrec.algorithms import ALGORITHMS
from tests.helpers import edges, random_orders


@pytest.fixture(scope="module")
def graph():
    return graphrec.read(random_orders(700, 90, 60))


def test_the_network_is_the_directed_projection(tea_shop):
    network = graphrec.fit(tea_shop, "nbi").network()
    # Of tea's three buyers, only ann has a cup, and she has two products.
    assert network["tea"]["cup"]["weight"] == pytest.approx(1 / 3 / 2)
    assert network["cup"]["tea"]["weight"] == pytest.approx(1 / 2 / 2)
    assert network.nodes["tea"] == {"name": "Green tea"}
    assert nx.number_of_selfloops(network) == 0


@pytest.mark.parametrize("name", ALGORITHMS)
def test_similar_products_are_the_networks_rows(graph, name):
    model = graphrec.fit(graph, name)
    similar, network = model.similar_products("p4", 5), model.network(5)
    assert similar["product"].tolist() == list(network["p4"])
    assert len(similar) == 5
    assert similar.score.is_monotonic_decreasing


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_audience_is_those_who_score_the_product_highest(graph, name):
    model, owned = graphrec.fit(graph, name), edges(graph)
    scores = {c: model.scores(c)["p4"] for c in graph.consumers if (c, "p4") not in owned}
    audience = model.audience("p4", 5)
    assert audience.score.tolist() == pytest.approx(sorted(scores.values())[:-6:-1], rel=1e-4)
    assert audience.score.tolist() == pytest.approx(
        [scores[c] for c in audience.consumer], rel=1e-4
    )


def test_link_analysis_gives_consumer_representativeness(graph):
    bought = graph.weights.toarray() > 0
    by_product, by_consumer = bought / bought.sum(axis=0), bought / bought.sum(axis=1)[:, None]
    scores = target = (graph.consumers == "c7") * 1.0
    for _ in range(5):
        scores = scores @ by_product @ by_consumer.T + target
    best = np.argsort(-scores * (1 - target))[:4]
    similar = graphrec.fit(graph, "link-analysis").similar_consumers("c7", 4)
    assert similar.consumer.tolist() == graph.consumers[best].tolist()
    assert similar.score.tolist() == pytest.approx(scores[best], rel=1e-5)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_nobody_is_similar_to_themselves(tea_shop, name):
    similar = graphrec.fit(tea_shop, name).similar_consumers("eve").consumer.tolist()
    assert similar[0] == "dee"
    assert "eve" not in similar
