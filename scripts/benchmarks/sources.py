"""Time reading from SQL databases and GraphML, and loading a day into the NetworkX store."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import pandas as pd

import graphrec
from scripts.benchmarks import public_data
from scripts.benchmarks.measuring import measure
from tests import sql_servers


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def compared(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}"]


def sql(graph: graphrec.Graph, work: Path) -> None:
    """Beside pandas, over the same drivers. Its rows then go through `graphrec.read`."""
    events, lists = graph.to_frame(), graphrec.fit(graph, "popular").recommend_all(30)
    servers: dict[str, Callable[[], AbstractContextManager[Any]]] = {
        "SQLite": lambda: nullcontext(sql_servers.sqlite(work / "shop.db")),
        "PostgreSQL": sql_servers.postgresql,
        "MariaDB": sql_servers.mariadb,
    }
    rows = []
    for name, server in servers.items():
        with server() as database:
            os.environ.update(database.env)
            database.store(sales=events)
            ours = seconds(partial(graphrec.read, database.url, table="sales"))
            theirs = seconds(partial(read_with_pandas, database.engine))
            rows.append([f"{name}: read {len(events):,} events", *compared(ours, theirs)])
            ours = seconds(partial(graphrec.write_table, lists, database.url, "ours"))
            theirs = seconds(partial(lists.to_sql, "theirs", database.engine, index=False))
            rows.append([f"{name}: write {len(lists):,} rows of lists", *compared(ours, theirs)])
    public_data.print_table("SQL", ["graphrec", "pandas", "Ratio"], rows)


def read_with_pandas(engine: Any) -> graphrec.Graph:
    return graphrec.read(pd.read_sql_query("SELECT * FROM sales", engine))


def graphml(graph: graphrec.Graph, work: Path) -> None:
    store, path = graphrec.open_store(), work / "shop.graphml"
    store.load(graph.to_frame())
    graph.to_frame().to_csv(work / "shop.csv", index=False)
    network = store.network
    jobs = {
        "Write": (lambda: store.save(path), lambda: nx.write_graphml(network, work / "nx.graphml")),
        "Read": (lambda: graphrec.read(path), lambda: nx.read_graphml(path)),
    }
    rows = [[job, *compared(*map(seconds, both))] for job, both in jobs.items()]
    public_data.print_table("GraphML", ["graphrec", "NetworkX", "Ratio"], rows)


def graphml_beside_csv(work: Path) -> None:
    rows = []
    for path in work / "shop.csv", work / "shop.graphml":
        took, peak = measure("info", path)
        size = path.stat().st_size / 1e6
        rows.append([path.name, f"{size:.0f} MB", f"{took:.2f} s", f"{peak:.2f} GB"])
    public_data.print_table("`graphrec info`", ["File", "Time", "Peak memory"], rows)


def one_more_day(graph: graphrec.Graph, _: Path) -> None:
    events = graph.to_frame().sort_values("time")
    last_day = events["time"] >= events["time"].max().normalize()
    rows = []
    for past in events[~last_day].tail((~last_day).sum() // 10), events[~last_day]:
        store = graphrec.open_store()
        times = [seconds(partial(store.load, part)) for part in (past, events[last_day])]
        rows.append(
            [f"{len(past):,}", *(f"{each:.3f} s" for each in (*times, seconds(store.graph)))]
        )
    header = ["First load", f"One more day, {last_day.sum():,} events", "Export"]
    public_data.print_table("Events in the NetworkX store", header, rows)


def on_retail(job: Callable[[graphrec.Graph, Path], None], data: Path, work: Path) -> None:
    job(public_data.read(data, "online-retail"), work)


def main() -> None:
    asked = public_data.parser(__doc__, "sql", "networkx").parse_args()
    # A command's peak memory starts from its parent's, so this process holds no data.
    with TemporaryDirectory() as work, ProcessPoolExecutor(1) as worker:
        if "networkx" in asked.sets:
            for job in one_more_day, graphml:
                worker.submit(on_retail, job, asked.data, Path(work)).result()
            graphml_beside_csv(Path(work))
        if "sql" in asked.sets:
            on_retail(sql, asked.data, Path(work))


if __name__ == "__main__":
    main()
