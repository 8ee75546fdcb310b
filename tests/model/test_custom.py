"""The mistakes that a scorer's author makes."""

import numpy as np
import pytest

import graphrec
from graphrec.errors import UsageError
from tests.helpers import refusal


class Bestsellers:
    def __init__(self, spoil=np.asarray, name="bestsellers"):
        self.spoil, self.name = spoil, name

    def fit(self, graph):
        self.sales = graph.matrix.sum(axis=0) + np.arange(len(graph.products)) / 10

    def score(self, histories):
        return self.spoil(np.tile(self.sales, (histories.shape[0], 1)))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda scores: None, "returned None"),
        (lambda scores: scores[0], "gave the shape"),
        (lambda scores: scores * np.nan, "gave nan in column 0"),
        (lambda scores: scores * 1e60, "fits float32"),
        (lambda scores: scores * 1e-60, "all equal as float32"),
        (lambda scores: scores + 1e12, "all equal as float32"),
    ],
)
def test_scores_that_cannot_be_ranked_are_refused(tea_shop, spoil, words):
    model = graphrec.fit(tea_shop, Bestsellers(spoil))
    assert words in refusal(model.recommend, "eve", error=UsageError)


def test_a_history_may_leave_every_score_equal(tea_shop):
    assert len(graphrec.fit(tea_shop, Bestsellers(np.zeros_like)).recommend("eve", 2)) == 2


@pytest.mark.parametrize("call", [graphrec.fit, graphrec.evaluate])
def test_a_class_is_told_from_an_instance(tea_shop, call):
    assert "Bestsellers()" in refusal(call, tea_shop, Bestsellers, error=UsageError)


@pytest.mark.parametrize("names", [["mine", "mine"], ["popularity"]])
def test_each_signal_has_a_name_of_its_own(tea_shop, names):
    signals = [Bestsellers(name=name) for name in names]
    assert f'"{names[0]}"' in refusal(graphrec.fit, tea_shop, signals=signals, error=UsageError)
