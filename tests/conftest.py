import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.neo4j_server"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the project may not redistribute."""
    folder = os.environ.get("GRAPHREC_DATA")
    if not folder:
        pytest.skip("set GRAPHREC_DATA to the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cases():
    """Small inputs with their right results."""
    return Path(__file__).parent / "cases"
