"""Servers on a real Neo4j that others write to. Most jobs are called by hand, in one process."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

import graphrec
from graphrec.journal.journal import Journal
from graphrec.serving import store_sync
from graphrec.serving.model_sources import ModelSource
from graphrec.serving.releasing import Releaser
from graphrec.serving.state_folder import StateFolder
from graphrec.serving.switching import ModelSwitch
from tests.helpers import CATALOGUE, ORDERS, orders, table
from tests.serving import server as real
from tests.serving.live.helpers import event, ids


class Server:
    def __init__(self, cleanup, uri, path, **options):
        source = ModelSource.of((uri,), options, fitting={}, rules={})
        journal = cleanup.enter_context(closing(Journal(path)))
        journal.feed_store(True)
        folder, self.version = StateFolder(journal.folder), source.version()
        self.releaser = Releaser(source, folder, journal, threads=1)
        self.releaser.load(self.version)
        self._sync = store_sync.StoreSync(source, folder, journal)
        self._switch = switch = ModelSwitch(folder)
        self.live = graphrec.LiveRecommender(switch.model, path, **switch.release.rules)
        cleanup.enter_context(self.live)

    def for_sale(self):
        for job in self._sync.jobs():
            job.run()
        self._switch.run(self.live, SimpleNamespace())
        return set(ids(self.live.recommend(n=20, new_arrivals=5)))


@pytest.fixture
def start(database, tmp_path, monkeypatch):
    monkeypatch.setattr(store_sync, "READING_SHARE", float("inf"))
    with ExitStack() as cleanup:
        yield lambda name, **options: Server(cleanup, database.uri, tmp_path / name, **options)


@pytest.fixture
def store(database):
    with graphrec.open_store(database.uri) as store:
        store.load(table(ORDERS), products=table(CATALOGUE))
        store.publish(algorithm="nbi", n=3, where="stock>0")
        yield store


def test_what_others_write_to_products_reaches_the_lists(store, database, start):
    server = start("one")
    everything = server.for_sale()
    database.run("MATCH (p:Product {id: 'tea'}) SET p.stock = 0")
    assert everything - server.for_sale() == {"tea"}
    database.run("MATCH (p:Product) WHERE p.id IN ['tea', 'jam'] SET p.stock = 5")
    assert server.for_sale() == everything | {"jam"}

    # Whichever is written last holds, even if it brings back the model's own value.
    server.live.update_products([{"product": "cup", "stock": 0}])
    assert "cup" not in server.for_sale()
    database.run("MATCH (p:Product {id: 'cup'}) SET p.stock = 9")
    assert "cup" in server.for_sale()
    assert server.live.product_changes() == []

    database.run("MATCH (p:Product {id: 'pot'}) DETACH DELETE p")
    database.run("CREATE (:Product {graphrec: true, id: 'mug', stock: 1, for_sale: true})")
    assert server.for_sale() ^ everything == {"jam", "pot", "mug"}


def test_a_real_server_follows_over_http(store, database, tmp_path):
    with real.Server(tmp_path / "state", database.uri, "--refresh", "off") as server:
        assert "tea" in server.products(n=20)
        database.run("MATCH (p:Product {id: 'tea'}) SET p.stock = 0")
        real.wait_until(lambda: "tea" not in server.products(n=20), 60)


def test_in_a_graph_of_ones_own_a_live_change_holds_until_its_value_is_written(database, start):
    database.run(
        """UNWIND [['ann', 'tea'], ['ann', 'cup'], ['bob', 'tea'], ['bob', 'pot']] AS pair
        MERGE (c:Customer {id: pair[0]}) MERGE (p:Item {id: pair[1], stock: 3})
        CREATE (c)-[:BOUGHT]->(p)"""
    )
    names = {"consumer_label": "Customer", "product_label": "Item", "relationship": "BOUGHT"}
    with graphrec.open_store(database.uri, **names) as store:
        store.publish(algorithm="nbi", where="stock>0")
    server = start("one", **names)
    server.live.update_products([{"product": "cup", "stock": 0}, {"product": "tea", "stock": 7}])
    database.run("MATCH (p:Item {id: 'tea'}) SET p.stock = 0")
    assert server.for_sale() == {"pot"}


def test_after_a_refresh_one_of_two_servers_publishes(store, start):
    one, other = start("one"), start("other")
    assert one.releaser.refresh(one.version, {}) == (False, one.version, None)

    store.load(orders("7,fay,jam,Jam,1,2024-02-04"))
    one.live.add_events([event("gus", "cup", order="8", time="2024-02-04")])
    published = one.releaser.refresh(one.version, {}).version
    assert other.releaser.refresh(other.version, {}) == (True, other.version, None)
    last = store.publication()
    assert (last.published_at, last.n, last.algorithm) == (published, 3, "nbi")
    assert published != one.version
    one.for_sale()
    for consumer in ("fay", "gus"):
        assert store.published(consumer)["product"].tolist() == ids(one.live.recommend(consumer, 3))
    assert graphrec.verify(store, algorithms="nbi").ok
