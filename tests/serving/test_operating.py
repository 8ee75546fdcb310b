"""A server as an operator leaves it running: under nohup, among idle clients, over restarts."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
from contextlib import ExitStack, closing

import pandas as pd
import pytest

import graphrec
from graphrec.serving.model_sources import ModelSource
from tests.serving.live.helpers import event
from tests.serving.server import ROOT, Server, wait_until

pytestmark = pytest.mark.xdist_group("operating")

LOADED = "graphrec_model_loaded_timestamp_seconds"
SECRETS = {"C007": "zelda@example.test", "C008": "yann@example.test"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """On an export in which two consumers, and their orders, have ids that nothing else holds."""
    folder = tmp_path_factory.mktemp("operating")
    text = (ROOT / "examples/orders.csv").read_text()
    for id_, secret in SECRETS.items():
        text = text.replace(id_, secret)
    lines = [f"HERS{line}" if "zelda" in line else line for line in text.splitlines()]
    (folder / "orders.csv").write_text("\n".join(lines))
    server = Server(folder / "state", folder / "orders.csv")
    # A usual soft limit on open files.
    server.command = ["nohup", "sh", "-c", 'ulimit -Sn 1024; exec "$@"', "sh", *server.command]
    with server:
        yield server


def holders(folder, *texts):
    """The files that hold any of the texts."""
    try:
        files = {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    except FileNotFoundError:
        return holders(folder, *texts)
    return [name for name, content in files.items() if any(t.encode() in content for t in texts)]


def test_a_hang_up_changes_nothing_under_nohup(server):
    workers = server.worker_ids
    server.items()
    os.killpg(server.process.pid, signal.SIGHUP)
    with server.client() as client:
        assert client.get("/healthz").status_code == 200
    assert (server.process.poll(), server.worker_ids) == (None, workers)


def test_idle_and_stalled_connections_leave_room_for_the_health_check(server):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    body = b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n["
    with ExitStack() as connections:
        for sent in [b"", b"GET /heal", body] * 500:
            address = "127.0.0.1", server.port
            connections.enter_context(socket.create_connection(address, 10)).sendall(sent)
        with server.client() as client:
            assert client.get("/healthz", timeout=10).status_code == 200


def test_an_erased_consumer_leaves_the_state_and_a_restart_does_not_bring_them_back(server):
    zelda, yann = SECRETS.values()
    since = server.metric(LOADED)
    server.send(event(zelda, "P01", order="HERS-live"), event("stays", "P01"))
    assert len(holders(server.state, zelda)) > 1
    server.http.delete("/v1/consumers", params={"consumer": zelda}).raise_for_status()
    wait_until(lambda: not holders(server.state, zelda, "HERS"), 60)

    server.stop()
    server.start()
    assert holders(server.state, yann)
    assert not holders(server.state, zelda, "HERS")
    assert server.products(consumer="stays", only_owned=True) == ["P01"]
    assert server.metric(LOADED) == since


def test_a_model_file_keeps_its_age_and_its_erasures_over_restarts(model_file, tmp_path):
    path = tmp_path / "shop.graphrec"
    shutil.copy(model_file, path)
    with Server(tmp_path / "state", path) as server:
        since = server.metric(LOADED)
        server.http.delete("/v1/consumers?consumer=C007").raise_for_status()
        # Too soon for the copy to have been rewritten, and the next start has only that copy.
        server.kill()
        path.write_bytes(b"cut short")
        server.start()
        assert not holders(server.state, "C007")
        assert server.metric(LOADED) == since

        shutil.copy(model_file, path)
        wait_until(lambda: server.metric(LOADED) > since, 60)
        assert not holders(server.state, "C007")
        assert holders(server.state, "C008")


@pytest.mark.parametrize("kind", ["file", "file and journal", "sql"])
def test_a_fit_at_the_start_takes_the_journal_once(kind, example_model, tmp_path):
    export = ROOT / "examples/orders.csv"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        pd.read_csv(export).to_sql("orders", database, index=False)
    with graphrec.LiveRecommender(example_model, tmp_path / "state") as live:
        live.add_events([event("ada", "P01", order="new")])
        live.forget("C007")
        addresses, options = {
            "file": ([export], {"consumer_column": "customer_id"}),
            "file and journal": ([export, live.journal.path], {}),
            "sql": ([tmp_path / "shop.db"], {"table": "orders"}),
        }[kind]
        addresses = tuple(map(str, addresses))
        source = ModelSource.of(addresses, options, fitting={"algorithm": "nbi"}, rules={})
        events = source.fit(live.journal).model.graph.to_frame()
    assert events["consumer"][events["consumer"].isin(["ada", "C007"])].tolist() == ["ada"]
