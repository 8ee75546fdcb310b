"""Names, parameters, models and scorers as rows of an evaluation."""

import pickle

import numpy as np
import pytest

import graphrec
from graphrec import UsageError
from graphrec.options import naming_flags


class CoPurchases:
    def fit(self, graph):
        bought = graph.matrix.sign()
        self.counts = bought.T @ bought

    def score(self, histories):
        return (histories.sign() @ self.counts).toarray()


def test_each_algorithm_takes_its_own_parameters(graph):
    asked = {"rp3beta": {"beta": 0.9}, "mild": {"algorithm": "rp3beta", "beta": 0.1}, "nbi": {}}
    results = graphrec.evaluate(graph, asked, alpha=0.5).set_index("algorithm")
    assert results.options[list(asked)].tolist() == [
        "algorithm='rp3beta', alpha=0.5, beta=0.9",
        "algorithm='rp3beta', alpha=0.5, beta=0.1",
        "algorithm='nbi'",
    ]
    alone = graphrec.evaluate(graph, "rp3beta", alpha=0.5, beta=0.9).iloc[-1]
    assert results.ndcg["rp3beta"] == alone.ndcg != results.ndcg["mild"]


def test_rows_of_one_algorithm_are_told_apart(graph):
    asked = [{"nbi": {"beta": 0.5}}, {"nbi": {"beta": -0.5}}, CoPurchases(), CoPurchases()]
    names = graphrec.evaluate(graph, asked).algorithm.tolist()
    assert names[2:] == ["nbi beta=0.5", "nbi beta=-0.5", "CoPurchases", "CoPurchases (2)"]


@pytest.mark.parametrize(
    ("asked", "keywords", "message"),
    [
        ({"rp3beta": {"gamma": 1}}, {}, 'no parameter "gamma"'),
        ({"rp3beta": 0.3}, {}, "cannot evaluate 0.3"),
        ({"mine": {"beta": 1}}, {}, 'unknown algorithm "mine"'),
        (CoPurchases, {}, "is a class"),
        (CoPurchases(), {"beta": 1}, "needs an algorithm's name"),
        ("nbi", {"rp3beta.beta": 1}, "not being evaluated"),
        ("nbi", {"signals": CoPurchases()}, "auto, which is not being evaluated"),
    ],
)
def test_nothing_that_is_asked_is_ignored(graph, asked, keywords, message):
    with pytest.raises(UsageError, match=message):
        graphrec.evaluate(graph, asked, **keywords)


def test_a_scorer_is_judged_like_the_algorithm_that_it_copies(shop):
    class ItemCf(CoPurchases):
        def fit(self, graph):
            bought = graph.matrix.sign()
            unit = bought / np.sqrt(bought.sum(axis=0))
            self.counts = unit.T @ unit

    asked = [{"item-cf": {"normalize": False}}, ItemCf()]
    results = graphrec.evaluate(shop, asked, task=["new", "any", "cart", "audience"], n=5)
    figures = results.pivot_table("ndcg", "task", "algorithm")
    assert figures["ItemCf"].tolist() == pytest.approx(figures["item-cf"].tolist(), abs=0.01)


@pytest.mark.parametrize("words", [[], ["-a", "jth-nbi", "--tune"]])
def test_a_saved_model_keeps_nothing_that_it_learned_from_the_held_out_period(
    cli, orders, tmp_path, words
):
    source, model = tmp_path / "orders.csv", tmp_path / "shop.graphrec"
    orders.to_csv(source, index=False)
    assert cli("fit", source, *words, "-o", model).code == 0
    saved = cli("evaluate", model, "--format", "json").json
    assert saved == cli("evaluate", source, *(words or ["-a", "auto"]), "--format", "json").json
    if words:
        assert saved[-1]["options"].startswith("-a jth-nbi -p ")
        with naming_flags():
            assert saved[-1]["options"] != graphrec.load_model(model).algorithm.describe()


def test_a_model_of_the_training_part_is_not_fitted_again(shop, shop_model, caplog):
    caplog.set_level("INFO")
    whole = graphrec.fit(shop, "nbi", beta=0.2)
    results = graphrec.evaluate(shop, {"ours": shop_model, "walk": whole})
    assert results.options.iloc[-1] == "algorithm='nbi', beta=0.2"
    assert "walk is fitted again" in caplog.text
    assert "ours is fitted again" not in caplog.text


def test_the_result_is_a_frame_that_displays_briefly(graph):
    results = graphrec.evaluate(graph, {"<i>nbi": "nbi"})
    for shown in (repr(results), results._repr_html_()):
        assert len(shown) < 1500
        assert f"{results.ndcg.iloc[-1]:.4f}" in shown
        assert "rank_score" not in shown
    assert "<i>" not in results._repr_html_()
    assert "rank_score" in repr(results[["algorithm", "rank_score"]])
    assert repr(pickle.loads(pickle.dumps(results))) == repr(results)
