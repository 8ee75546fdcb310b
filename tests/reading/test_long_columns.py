"""A long column is encoded by its runs of equal cells, which must change nothing."""

import pytest

import graphrec
from graphrec.reading import table
from graphrec.reading.formats import delimited
from tests.helpers import assert_same_graph, random_orders


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_runs_that_cross_chunks_and_hold_gaps(ending, tmp_path, monkeypatch):
    events = random_orders(3000, 40, 30).sort_values("order", ignore_index=True)
    events.loc[events["order"].str.endswith("3"), "consumer"] = None
    events.loc[events["order"].str.endswith("5"), "date"] = None
    events.loc[100:103, "order"] = " " + events["order"][100:104]
    path = tmp_path / f"orders.{ending}"
    getattr(events, f"to_{ending}")(path, index=False)
    plain = graphrec.read(path)

    runs, found = table._runs, []
    monkeypatch.setattr(table, "_LONG_COLUMN_ROWS", 10)
    monkeypatch.setattr(table, "_runs", lambda cells: found.append(cells) or runs(cells))
    monkeypatch.setattr(delimited.DelimitedTable._read, "__defaults__", (2**12,))
    graph = graphrec.read(path)
    assert len(found) > len(events.columns)
    assert_same_graph(graph, plain)
    assert graph.to_frame().equals(plain.to_frame())
