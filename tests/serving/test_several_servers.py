"""Two real servers on one PostgreSQL."""

from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import httpx

import graphrec
from tests.serving.server import ROOT, Server, repeating, wait_until
from tests.sql_servers import only

ERASED, ORDERS = "C042", ROOT / "examples/orders.csv"


class Backend:
    """It sends each order until a ready server acknowledges it, and asks for a list each time."""

    def __init__(self, *servers):
        self.clients = [server.client() for server in servers]
        self.acknowledged, self.refusals = [], 0

    def order(self, thread, turn):
        order = f"{thread}-{turn}"
        events = [{"consumer": each, "product": "P01", "order": order} for each in ("w", ERASED)]
        for client in islice(cycle(self.clients), thread, 50_000):
            with suppress(httpx.TransportError):
                if client.get("/readyz").status_code != 200:
                    continue
                owned = client.get(f"/v1/recommend?consumer={ERASED}&only_owned=true")
                assert (owned.status_code, owned.json()["items"]) == (200, [])
                response = client.post("/v1/events", json=events)
                if response.status_code == 200:
                    assert response.json()["skipped"] == 1
                    return self.acknowledged.append(order)
                assert response.status_code == 503
                self.refusals += 1
        raise AssertionError("no server took the order")

    def wait_for_orders(self):
        enough = len(self.acknowledged) + 30
        wait_until(lambda: len(self.acknowledged) >= enough, 60)


@only("postgresql")
def test_no_write_is_lost_or_doubled_when_each_of_the_three_is_killed(sql, tmp_path):
    def server(name):
        words = "--algorithm", "popular", "--state", sql.url, "--local-state", tmp_path / name
        return Server(None, ORDERS, *words, "--refresh", "off", key="a key")

    with server("a") as one, server("b") as other:
        cookies = dict(one.http.post("/session").cookies)
        with httpx.Client(cookies=cookies, trust_env=False) as browser:
            wait_until(lambda: browser.get(other.url).status_code == 200, 30)
        assert other.items(consumer=ERASED, only_owned=True)
        assert one.http.delete(f"/v1/consumers?consumer={ERASED}").status_code == 200
        wait_until(lambda: not other.items(consumer=ERASED, only_owned=True), 30)

        backend = Backend(one, other)
        with repeating(backend.order, threads=4, seconds=300):
            backend.wait_for_orders()
            with sql.killed():
                wait_until(lambda: backend.refusals >= 20, 60)
            backend.wait_for_orders()
            one.kill()
            one.start()
            other.kill()
            backend.wait_for_orders()

        stored = sql.run('SELECT consumer, "order" FROM graphrec_state.events')
        assert Counter(stored) == Counter(("w", order) for order in backend.acknowledged)
        assert one.products(consumer="w", only_owned=True) == ["P01"]
        assert "lists go on" in other.log
        assert sql.password not in one.log + other.log


@only("postgresql")
def test_a_refresh_takes_up_what_another_server_was_told(sql, tmp_path):
    words = "--algorithm", "nbi", "--state", sql.url, "--local-state", tmp_path, "--refresh", "1s"
    with (
        Server(None, ORDERS, *words) as server,
        graphrec.LiveRecommender(graphrec.fit(graphrec.read(ORDERS), "nbi"), sql.url) as other,
    ):
        other.add_events([{"consumer": "ada", "product": each} for each in ("P01", "new")])
        other.forget(ERASED)
        # Only a new model has links from a product that first sold live.
        wait_until(lambda: server.http.get("/v1/similar?product=new").json().get("items"))
        assert server.products("similar", product="new") == ["P01"]
        assert server.metric("graphrec_live_events") == 0
        assert server.items(consumer=ERASED, only_owned=True) == []
        assert server.metric("graphrec_refresh_failures") == 0
