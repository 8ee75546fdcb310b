"""Every command obeys the shop's state, whatever its source."""

import os
import time
from pathlib import Path

import pandas as pd
import pytest

import graphrec

pytestmark = pytest.mark.usefixtures("scratch_checkout")

FILES = "examples/orders.csv", "--products", "examples/products.csv", "-a", "nbi"


def tell(model, state="graphrec-state"):
    with graphrec.LiveRecommender(model, state) as live:
        live.forget("C042")
        live.update_products([{"product": "P15", "stock": 0}])
        live.add_events([{"consumer": "ada", "product": "P01", "order": "O9001"}])


def mailing(cli, *source):
    return pd.DataFrame(
        cli("recommend", *source, "--all", "--where", "stock>0", "--format", "json").json
    )


def obeys(lists):
    consumers = set(lists["consumer"])
    return "C042" not in consumers, "P15" not in set(lists["product"]), "ada" in consumers


@pytest.fixture
def model():
    model = graphrec.open_source(FILES[0], products=FILES[2]).fit("nbi")
    model.save("shop.graphrec")
    return model


@pytest.mark.parametrize("source", [FILES, ["shop.graphrec"]])
def test_a_batch_obeys_the_state_in_its_folder(cli, model, source):
    tell(model)
    assert obeys(mailing(cli, *source)) == (True, True, True)
    assert obeys(mailing(cli, *source, "--state", "off")) == (False, False, False)
    assert "C042" not in cli("audience", *source, "--product", "P14", "-n", 300).out


def test_a_saved_model_gives_the_lists_of_its_files(cli, model):
    tell(model, "elsewhere")
    state = "--state", "elsewhere"
    assert mailing(cli, "shop.graphrec", *state).equals(mailing(cli, *FILES, *state))
    assert (
        "C042" not in graphrec.open_source("shop.graphrec", state="elsewhere").model.graph.consumers
    )


def test_a_fit_counts_each_event_and_return_once(model):
    def send(**event):
        with graphrec.LiveRecommender(model, "graphrec-state") as live:
            live.add_events([{"consumer": "ada", "product": "P01", "order": "O9001", **event}])

    for minute, event in enumerate([{"weight": 5}, {"weight": -1}, {"weight": -2}]):
        send(time=f"2025-03-01T10:0{minute}:00Z", **event)
        graphrec.open_source("shop.graphrec").model.save("shop.graphrec")
    events = graphrec.open_source("shop.graphrec").graph.events()
    assert sorted(events["weight"][events["consumer"] == "ada"]) == [-2, -1, 5]


def test_a_change_in_a_saved_model_can_still_be_dropped(cli, model):
    with graphrec.LiveRecommender(model, "graphrec-state") as live:
        live.update_products([{"product": "P15", "stock": 0}])
        assert cli("fit", *FILES, "-o", "new.graphrec").code == 0
        live.set_model(graphrec.load_model("new.graphrec"))
        assert live.base_model.graph.catalogue["stock"]["P15"] == 0
        live.drop_product_changes("P15")
        assert live.model.graph.catalogue["stock"]["P15"] > 0
    assert "P15" in set(mailing(cli, "new.graphrec")["product"])


def test_a_later_catalogue_ends_a_change(cli, model):
    tell(model)
    time.sleep(0.02)  # The clock that dates files lags by some milliseconds.
    os.utime("examples/products.csv")
    assert obeys(mailing(cli, *FILES)) == (True, False, True)


def test_forget_needs_no_server(cli):
    assert "name a source" in cli("forget", "--consumer", "C042").error
    assert cli("init", *FILES).code == cli("forget", "--consumer", "C042").code == 0
    assert cli("fit", "-o", "shop.graphrec").code == 0
    assert "C042" not in graphrec.load_model("shop.graphrec").graph.consumers
    assert cli("status", "--format", "json").json["state"]["forgotten"] == 1


def test_a_visitors_id_names_their_account(cli, model):
    with graphrec.LiveRecommender(model, "graphrec-state") as live:
        live.merge_consumers("cookie", into="C042")
    for command in (["explain", *FILES, "--product", "P15"], ["similar", *FILES]):
        answer = cli(*command, "--consumer", "cookie").out
        assert answer == cli(*command, "--consumer", "C042").out != ""


def test_a_mistyped_state_is_refused(cli):
    assert "no state" in cli("recommend", *FILES, "--all", "--state", "grafrec-state").error
    assert "no state" in cli("forget", "--consumer", "C042", "--state", "grafrec-state").error
    assert "neo4j://" in cli("forget", "localhost:7687", "--consumer", "C042").error
    assert not list(Path().glob("*-state"))


def test_a_key_or_a_backup_never_goes_by_a_guess_at_the_state(cli):
    for state in ("graphrec-state", "graphrec-state-neo4j"):
        assert cli("keys", "add", "site", "--scope", "read", "--state", state).code == 0
    for command in (["keys", "remove", "site"], ["state", "copy", "--to", "backup"]):
        assert "Name one with --state" in cli(*command).error


def test_another_shops_state_is_passed_over_unless_it_is_named(cli, model, orders_file):
    tell(model)
    ask = "recommend", orders_file, "-a", "nbi", "--all"
    assert cli(*ask).out == cli(*ask, "--state", "off").out != ""
    assert "another shop" in cli(*ask, "--state", "graphrec-state").error


def test_an_erasure_made_on_neo4j_holds_for_the_files_too(cli, model):
    tell(model, "graphrec-state-neo4j")
    assert obeys(mailing(cli, *FILES)) == (True, False, False)


def test_a_load_leaves_out_the_erased(model):
    store = graphrec.open_store()
    store.load("examples/orders.csv")
    tell(model)
    store.load("examples/reorders.csv")
    fresh = graphrec.open_store()
    fresh.load("examples/orders.csv")
    assert [len(each.graph().consumers) for each in (store, fresh)] == [299, 299]
    assert store.forgotten_among(["C042"]) == fresh.forgotten_among(["C042"]) == ["C042"]


def test_neo4j_obeys_a_state_that_has_not_reached_it(cli, model, database):
    assert cli("init", *FILES, "--into", database.uri, "--env-file", database.env_file).code == 0
    assert cli("load").code == 0
    tell(model)
    source = database.uri, "--config", "graphrec.toml"
    assert obeys(mailing(cli, *source)) == (True, True, True)
    assert cli("publish", "--where", "stock>0").code == 0
    edges = "MATCH (c)-[:RECOMMENDED]->(p) RETURN c.id AS consumer, p.id AS product"
    assert obeys(pd.DataFrame(database.run(edges)))[:2] == (True, True)

    assert cli("forget", "--consumer", "C001").code == 0
    report = cli("status", "--format", "json").json
    assert (report["forgotten"], report["state"]["forgotten"]) == (1, 2)

    with graphrec.LiveRecommender(model, "graphrec-state") as live:
        live.merge_consumers("cookie", into="C002")
    assert cli("forget", "--consumer", "cookie").code == 0
    assert not database.run("MATCH (c:Consumer {id: 'C002'}) RETURN c")
