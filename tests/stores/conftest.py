import json
from typing import NamedTuple

import pytest

import graphrec
from graphrec.cli import run
from tests.stores.helpers import CATALOGUE, ORDERS, table


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The last line, which must be the only error."""
        assert self.code in (1, 2)
        assert "unexpected" not in self.err
        assert self.err.count("error: ") == 1
        assert self.err.splitlines()[-1].startswith("error: ")
        return self.err.splitlines()[-1]


@pytest.fixture
def cli(capsys):
    def cli(*words):
        capsys.readouterr()
        return Outcome(run([str(word) for word in words]), *capsys.readouterr())

    return cli


@pytest.fixture
def neo4j_store(database):
    with graphrec.open_store(database.uri) as store:
        yield store


@pytest.fixture(params=["memory", "neo4j"])
def store(request):
    if request.param == "memory":
        return graphrec.open_store()
    return request.getfixturevalue("neo4j_store")


@pytest.fixture
def shop(neo4j_store):
    """Neo4j with a small shop loaded and its lists published."""
    neo4j_store.load(table(ORDERS), products=table(CATALOGUE))
    neo4j_store.publish(graphrec.fit(neo4j_store.graph(), "nbi"), 3)
    return neo4j_store


@pytest.fixture
def orders_file(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    return path
