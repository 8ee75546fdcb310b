"""`verify FILE`: the matrices against plain walks over the NetworkX graph."""

import pytest

import graphrec
from graphrec.algorithms import ALGORITHMS, make_algorithm
from graphrec.algorithms.round_trip import Exponents, Rp3Beta
from graphrec.verification.in_networkx import verify_graph
from tests.helpers import random_orders


@pytest.mark.parametrize("name", ["figure1.csv", "weighted.csv"])
def test_every_algorithm_is_checked(cli, cases, name):
    report = cli("verify", cases / name, "--format", "json").json
    assert report["ok"]
    assert [each["algorithm"] for each in report["algorithms"]] == list(ALGORITHMS)


@pytest.mark.parametrize("seed", range(3))
def test_dated_graphs_with_other_parameters(seed):
    asked = [
        make_algorithm("diffusion", {"sharpen": -0.9, "trend": 0.8, "half_life": 20, "prior": 1}),
        make_algorithm("diffusion", {"sharpen": 0, "history_half_life": None}),
        make_algorithm("popular", {"half_life": 9}),
        make_algorithm("nbi", {"resource": "log", "beta": -0.5}),
        make_algorithm("link-analysis", {"mix": 0.3, "decay": 0.6, "iterations": 8}),
    ]
    checks = verify_graph(graphrec.read(random_orders(500, 60, 50, seed)), asked).algorithms
    assert max(check.largest_difference for check in checks) <= 1e-5


def test_a_wrong_formula_fails(cli, cases, monkeypatch):
    monkeypatch.setattr(Rp3Beta, "exponents", lambda _: Exponents(1, 1, 0.401))
    outcome = cli("verify", cases / "weighted.csv")
    assert "rp3beta" in outcome.error
