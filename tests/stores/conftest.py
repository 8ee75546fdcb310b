import pytest

import graphrec
from tests.helpers import CATALOGUE, ORDERS, table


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
