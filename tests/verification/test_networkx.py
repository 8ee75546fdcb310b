"""`verify FILE`: the matrices against plain walks over the NetworkX graph."""

import numpy as np
import pytest

import graphrec
from graphrec.algorithms import ALGORITHMS
from graphrec.algorithms.round_trip import Exponents, Rp3Beta
from graphrec.auto.scoring import channels, network, spreading
from graphrec.model import core_of
from graphrec.model.registry import make_algorithm
from tests.helpers import random_orders, shop_of_kind, short_visits


@pytest.mark.parametrize("name", ["figure1.csv", "weighted.csv"])
def test_every_algorithm_is_checked(cli, cases, name):
    report = cli("verify", cases / name, "--format", "json").json
    assert report["ok"]
    assert [each["algorithm"] for each in report["algorithms"]] == ["auto", *ALGORITHMS]


@pytest.mark.parametrize("seed", range(3))
def test_dated_graphs_with_other_parameters(seed):
    asked = [
        make_algorithm("diffusion", {"sharpen": -0.9, "trend": 0.8, "half_life": 20, "prior": 1}),
        make_algorithm("diffusion", {"sharpen": 0, "history_half_life": None}),
        make_algorithm("popular", {"half_life": 9}),
        make_algorithm("nbi", {"resource": "log", "beta": -0.5}),
        make_algorithm("link-analysis", {"mix": 0.3, "decay": 0.6, "iterations": 8}),
    ]
    checks = graphrec.verify(graphrec.read(random_orders(500, 60, 50, seed)), asked).algorithms
    assert max(check.largest_difference for check in checks) <= 1e-5


def test_a_wrong_formula_fails(cli, cases, monkeypatch):
    monkeypatch.setattr(Rp3Beta, "exponents", lambda _: Exponents(1, 1, 0.401))
    outcome = cli("verify", cases / "weighted.csv")
    assert "rp3beta" in outcome.error


def test_ages_count_from_as_of_and_not_from_a_stray():
    events = random_orders(500, 60, 50)
    events.loc[0, "date"] = np.datetime64("2026-01-01")
    for options in ({}, {"as_of": "2024-09-01"}):
        assert graphrec.verify(graphrec.read(events, **options), "diffusion").ok


def auto(kind="orders"):
    events, products = shop_of_kind(kind)
    return graphrec.fit(graphrec.read(events, products=products), neighbours=12, learn=False)


def auto_on_visits():
    return graphrec.fit(graphrec.read(short_visits(500, 400)), learn=False)


def test_auto_where_products_have_few_neighbours(monkeypatch):
    monkeypatch.setattr(network, "SECOND_STEPS", 6)
    model = auto_on_visits()
    assert graphrec.verify(model, sample=40).ok
    # The model has filled each product up to 20 neighbours.
    monkeypatch.setattr(network, "FILLED_SHARE", 0.04)
    assert not graphrec.verify(model, sample=40).ok


@pytest.mark.parametrize("kind", ["orders", "views", "ratings", "undated", "partly dated"])
def test_auto_with_every_cut_in_force(kind, monkeypatch):
    monkeypatch.setattr(channels, "FAN_OUT", 9)
    monkeypatch.setattr(channels, "TOKEN_FAN_OUT", 5)
    monkeypatch.setattr(network, "SECOND_STEPS", 4)
    [check] = graphrec.verify(auto(kind), sample=30).algorithms
    assert (check.algorithm, check.ok) == ("auto", True)
    assert check.largest_difference > 0


@pytest.mark.parametrize("channel", channels.Channel, ids=lambda channel: channel.name)
def test_a_wrong_weight_in_any_channel_fails(channel):
    model = auto_on_visits() if channel.spec.fills_to else auto("views")
    core_of(model).fitted.learned.tables["weights"][:, channel] *= 1.001
    assert not graphrec.verify(model, sample=30).ok


def test_a_network_that_keeps_the_wrong_neighbours_fails(monkeypatch):
    with monkeypatch.context() as fault:
        fault.setattr("graphrec.auto.scoring.product_features.RELEVANCE", 1.0)
        model = auto()
    assert not graphrec.verify(model).ok


def test_signals_that_spread_from_the_wrong_seeds_fail(monkeypatch):
    model = auto()
    assert graphrec.verify(model).ok
    # The compiled kernel keeps the value that it was compiled with.
    monkeypatch.setattr(spreading, "LATELY", spreading.LATELY * 1.01)
    assert not graphrec.verify(model).ok


def test_a_saved_model_is_checked_as_it_is_stored(cli, tmp_path):
    model = auto()
    model.save(tmp_path / "sound.graphrec")
    core_of(model).fitted.learned.tables["weights"][:] *= 2
    model.save(tmp_path / "spoiled.graphrec")
    assert cli("verify", tmp_path / "sound.graphrec").code == 0
    assert cli("verify", tmp_path / "spoiled.graphrec").error.endswith("differ for auto.")
