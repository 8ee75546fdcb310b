"""What every algorithm promises, exact or pruned."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import graphrec
from graphrec.algorithms import ALGORITHMS
from graphrec.engine import compiled, plain
from graphrec.model import Model
from tests.helpers import edges, graph_of, random_orders

PRUNED = [each.of(dict.fromkeys(each.pruning, 8)) for each in ALGORITHMS.values() if each.pruning]
EVERY = [each() for each in ALGORITHMS.values()] + PRUNED

EDGE_GRAPHS = {
    "one edge": {"ann": "a"},
    "one has everything": {"ann": "a b c", "bob": "a", "cy": "b"},
    "one resembles nobody": {"ann": "a b", "bob": "a c", "hermit": "z"},
    "separate components": {"ann": "a b", "bob": "b c", "xi": "x y", "yo": "y z"},
    "square, with shared ids": {"a": "a b", "b": "b c", "c": "c"},
}

pytestmark = pytest.mark.parametrize("algorithm", EVERY, ids=lambda each: each.describe())


@pytest.fixture(scope="module")
def graph():
    return graphrec.read(random_orders(1200, 150, 90))


def assert_sound(lists, graph, n):
    pairs = list(zip(lists.consumer, lists["product"], strict=True))
    assert len(set(pairs)) == len(pairs)
    assert not set(pairs) & edges(graph).keys()
    assert np.isfinite(lists.score).all()
    room = np.minimum(len(graph.products) - graph.consumer_degrees, n)
    for consumer, length in zip(graph.consumers, room, strict=True):
        rows = lists[lists.consumer == consumer]
        assert rows["rank"].tolist() == list(range(1, length + 1))
        assert rows.score.is_monotonic_decreasing


def test_lists_are_full_sorted_and_new(algorithm, graph, kernels):
    assert_sound(Model(graph, algorithm, kernels=kernels).recommend_all(7), graph, 7)


def test_threads_change_nothing(algorithm, graph, kernels):
    one, three = (Model(graph, algorithm, threads=n, kernels=kernels) for n in (1, 3))
    assert_frame_equal(one.recommend_all(), three.recommend_all(), check_exact=True)


def test_one_consumer_gets_their_rows_of_the_batch(algorithm, graph):
    batch = Model(graph, algorithm, kernels=compiled).recommend_all()
    alone = Model(graph, algorithm, kernels=plain)
    lists = pd.concat(alone.recommend(each) for each in graph.consumers[::7])
    expected = batch[batch.consumer.isin(lists.consumer)]
    assert_frame_equal(lists.reset_index(drop=True), expected.reset_index(drop=True), rtol=1e-5)


def test_the_order_of_rows_changes_nothing(algorithm, graph):
    shuffled = graphrec.read(random_orders(1200, 150, 90).sample(frac=1, random_state=0))
    assert_frame_equal(*(Model(each, algorithm).recommend("c9") for each in (graph, shuffled)))


def test_a_basket_leads_to_what_goes_with_it(algorithm, kernels):
    graph = graph_of(**EDGE_GRAPHS["separate components"], di="a b")
    lists = Model(graph, algorithm, kernels=kernels).recommend(basket=["x"], n=9)
    assert sorted(lists["product"]) == ["a", "b", "c", "y", "z"]
    assert lists["product"][0] == ("b" if algorithm.name == "popular" else "y")


@pytest.mark.parametrize("shape", EDGE_GRAPHS)
def test_edge_graphs(algorithm, shape, kernels):
    graph = graph_of(**EDGE_GRAPHS[shape])
    lists = Model(graph, algorithm, kernels=kernels).recommend_all(5)
    assert_sound(lists, graph, 5)
    if algorithm.name != "popular":
        far = lists.consumer.isin(["hermit"]) | lists.consumer.eq("ann") & lists["product"].eq("z")
        assert lists.basis[far].eq("popular").all()
