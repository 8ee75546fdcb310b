"""Finding ids among many."""

import pandas as pd

from graphrec.graph import id_index
from graphrec.model import lookup


def test_among_many_ids_each_is_found_even_if_their_hashes_collide(monkeypatch):
    monkeypatch.setattr(id_index, "MOST_AS_OBJECTS", 10)
    monkeypatch.setattr(id_index, "hash", len, raising=False)
    ids = [*map(str, range(95, 120)), "é"]
    found = lookup.Lookup(pd.Index(ids, dtype="str"), "consumer")
    assert list(map(found.find, ids)) == list(range(len(ids)))
    assert list(map(found.find, [95, "96.0", "94", "1000"])) == [0, 1, -1, -1]
