import numpy as np
import pandas as pd
import pytest

import graphrec


@pytest.fixture(scope="session")
def orders():
    """Consumers keep to one of six shelves, where what sells drifts with time."""
    random = np.random.default_rng(0)
    consumer, day = random.integers(300, size=4000), random.integers(300, size=4000)
    place = (day / 15 + random.exponential(4, 4000)).astype(int)
    return pd.DataFrame(
        {
            "consumer": consumer,
            "product": 100 * (consumer % 6) + place,
            "quantity": random.integers(1, 6, 4000),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, unit="D"),
        }
    )


@pytest.fixture(scope="session")
def graph(orders):
    return graphrec.read(orders)
