"""Time `graphrec serve` with wrk on loopback. It needs Linux, wrk and the `peers` group.

speed   each kind of request on Online Retail, beside FastAPI around implicit's ALS
placed  a recorded placement, alone and among events, beside the same
large   a list at 8 million edges against one on Online Retail, and the memory that workers share
older   each kind of request beside the same on an older version, whose checkout --older names
workers each process's own memory at 8 million edges, after every kind of request
memory  the workers' memory over a million requests
"""

import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import graphrec
from graphrec import Graph
from graphrec.serving.live.scoring import TURN_SECONDS
from graphrec.serving.state_folder import StateFolder
from scripts.benchmarks import make_large_shop, public_data
from scripts.benchmarks.public_data import print_table

CONNECTIONS = 16
DISTINCT_REQUESTS = 20_000
SOAK_REQUESTS = 1_000_000
START_SECONDS = 900
PEER = "scripts.benchmarks.als_service:app"
UVICORN = ["uvicorn", PEER, "--no-access-log", "--log-level", "error"]
COMPARED = (
    "A list",
    "With its own `exclude`",
    "`similar`",
    "`audience`",
    "`explain`",
    "A stock change",
)

# Sends a file's requests in turn. A new number takes the place of each @, so no write is a retry.
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    requests[#requests + 1] = {line:match("(%S+) (%S+) (.*)")}
  end
  sent = tonumber(arguments[2])
end
function request()
  sent = sent + 1
  local method, path, body = unpack(requests[sent % #requests + 1])
  return wrk.format(method, path, nil, body ~= "" and body:gsub("@", sent) or nil)
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, e.connect + e.read + e.write + e.status, latency:percentile(99))
end
"""


class Figures(NamedTuple):
    requests: int
    cpu_ms: float
    """Of all the server's processes, for one request."""
    per_second: float
    slowest_ms: float
    """The 99th percentile."""


@dataclass
class Server:
    process: psutil.Process
    url: str
    folder: Path
    sent: int = 0

    @property
    def workers(self) -> list[psutil.Process]:
        spawned = (each for each in self.process.children() if "spawn_main" in str(each.cmdline()))
        # A refresh is spawned too, at a lower priority.
        return [each for each in spawned if each.nice() == self.process.nice()]

    def own_megabytes(self) -> list[int]:
        """Of the main process and of each worker: what no file backs, and so none shares."""
        processes = [self.process, *self.workers]
        return [sum(part.anonymous for part in each.memory_maps()) // 10**6 for each in processes]

    def load(self, requests: list[str], seconds: int) -> Figures:
        script, lines = self.folder / "script.lua", self.folder / "requests.txt"
        script.write_text(WRK_SCRIPT)
        lines.write_text("\n".join(requests))
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "-s", script]
        before = self._cpu_seconds()
        output = subprocess.check_output(["wrk", *options, self.url, lines, str(self.sent)])
        cpu = self._cpu_seconds() - before
        count, errors, slowest = map(int, output.splitlines()[-1].split())
        if errors:
            sys.exit(f"{errors} of {count} requests like this failed: {requests[0]}")
        self.sent += count + 2 * CONNECTIONS
        return Figures(count, 1000 * cpu / count, count / seconds, slowest / 1000)

    def _cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in [self.process, *self.process.children()])


@contextmanager
def running(*words: object, **environment: str) -> Iterator[Server]:
    """Start `python -m WORDS` in a folder of its own, and wait until it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *map(str, words), "--host", "127.0.0.1", "--port", str(port)]
    usual = {"PYTHONPATH": str(Path(__file__).parents[2]), "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | usual | environment | {"GRAPHREC_API_KEY": ""}
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as child,
    ):
        try:
            while not answers(url):
                if child.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"did not start: {' '.join(command)}")
                time.sleep(0.2)
            yield Server(psutil.Process(child.pid), url, Path(folder))
        finally:
            child.terminate()


def answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/healthz", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


def workloads(graph: Graph) -> dict[str, Callable[[], str]]:
    """Makers of requests, by what they ask. Those that write come last."""
    rng, consumers = random.Random(0), graph.consumers.tolist()
    products = graph.products.difference(graph.fees).tolist()

    def get(route: str, **parameters: Any) -> str:
        return f"GET /v1/{route}?{urlencode(parameters, doseq=True)} "

    def listing(**parameters: Any) -> str:
        return get("recommend", consumer=rng.choice(consumers), **parameters)

    def placement() -> str:
        return get("lists", placement="home", consumer=rng.choice(consumers))

    def events(count: int) -> str:
        order = {"consumer": rng.choice(consumers), "order": "live-@"}
        lines = [order | {"product": product} for product in rng.sample(products, count)]
        return f"POST /v1/events {json.dumps(lines)}"

    def restock() -> str:
        change = {"product": rng.choice(products), "stock": rng.randrange(5)}
        return f"PATCH /v1/products {json.dumps([change])}"

    return {
        "A list": listing,
        "A recorded placement": placement,
        "Bestsellers": lambda: get("recommend"),
        "With `where`": lambda: listing(where="name!~christmas"),
        "With its own `exclude`": lambda: listing(exclude=rng.sample(products, 3)),
        "`only_owned`": lambda: listing(only_owned="true"),
        "A cart of 3": lambda: get("recommend", basket=rng.sample(products, 3)),
        "A history and a cart": lambda: listing(basket=rng.sample(products, 3)),
        "`because`": lambda: listing(because="true"),
        "`similar`": lambda: get("similar", product=rng.choice(products)),
        "`together`": lambda: get("together", product=rng.choice(products)),
        "`audience`": lambda: get("audience", product=rng.choice(products)),
        "`explain`": lambda: get(
            "explain", consumer=rng.choice(consumers), product=rng.choice(products)
        ),
        "One event": lambda: events(1),
        "Lists, and 1 in 10 an event": lambda: events(1) if rng.random() < 0.1 else listing(),
        "Placements, and 1 in 10 an event": lambda: (
            events(1) if rng.random() < 0.1 else placement()
        ),
        "An order of 20 lines": lambda: events(20),
        "A stock change": restock,
    }


def many(make: Callable[[], str]) -> list[str]:
    return [make() for _ in range(DISTINCT_REQUESTS)]


def take_turns(contenders: dict[str, tuple[Server, list[str]]]) -> dict[str, Figures]:
    """The medians of several rounds, after one to warm up."""
    rounds = [
        {name: server.load(requests, 2) for name, (server, requests) in contenders.items()}
        for _ in range(6)
    ]
    return {
        name: Figures._make(map(median, zip(*(each[name] for each in rounds[1:]), strict=True)))
        for name in contenders
    }


def speed(retail: Path) -> None:
    makers = workloads(graphrec.load_model(retail).graph)
    lists = many(makers.pop("A list"))
    commands = {
        "FastAPI and ALS, uvicorn": UVICORN,
        "FastAPI and ALS, granian": ["granian", PEER, "--interface", "asgi", "--no-log"],
        "graphrec: a list": ["graphrec", "serve", retail],
    }
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(running(*words, MODEL=str(retail)))
            for name, words in commands.items()
        }
        results = take_turns({name: (server, lists) for name, server in servers.items()})
        *_, ours = servers.values()
        results |= {name: ours.load(many(make), 3) for name, make in makers.items()}
    print_speeds(results)


def placed(retail: Path) -> None:
    makers = workloads(graphrec.load_model(retail).graph)
    with (
        running(*UVICORN, MODEL=str(retail)) as peer,
        running("graphrec", "serve", retail) as reader,
        running("graphrec", "serve", retail) as writer,
    ):
        contenders = {"FastAPI and ALS, uvicorn": (peer, many(makers["A list"]))}
        for name, server in (
            ("A list", reader),
            ("A recorded placement", reader),
            ("Placements, and 1 in 10 an event", writer),
        ):
            contenders[name] = server, many(makers[name])
        print_speeds(take_turns(contenders))


def print_speeds(results: dict[str, Figures]) -> None:
    baseline = next(iter(results.values())).cpu_ms
    print_table(
        "Request",
        ["CPU ms", "Requests a CPU second", "Against the first row", "99th percentile, ms"],
        [
            (name, f"{ms:.3f}", f"{1000 / ms:,.0f}", f"{baseline / ms:.2f}", f"{slowest:.1f}")
            for name, (_, ms, _, slowest) in results.items()
        ],
    )


def older(retail: Path, checkout: Path, data: Path) -> None:
    """Each version fits its own model, since an older one may not read ours."""
    file = data.resolve() / "online-retail"
    graph, theirs = graphrec.load_model(retail).graph, retail.with_name("older.graphrec")
    graph.to_frame().to_parquet(retail.with_name("events.parquet"))
    fit = ["fit", "events.parquet", "--products", file / "products.parquet", "-o", theirs]
    environment = {"PYTHONPATH": str(checkout.resolve())}
    subprocess.run(
        [sys.executable, "-m", "graphrec", *fit],
        env=os.environ | environment,
        cwd=retail.parent,
        check=True,
    )
    makers, rows = workloads(graph), []
    with (
        running("graphrec", "serve", theirs, **environment) as old,
        running("graphrec", "serve", retail, "--refresh", "off") as new,
    ):
        for name in COMPARED:
            requests = many(makers[name])
            # In turns, and from a cold cache of lists, as in `speed`.
            rounds = [[server.load(requests, 1) for server in (old, new)] for _ in range(9)]
            before, after = map(_cpu_ms, zip(*rounds, strict=True))
            rows.append([name, f"{before:.3f}", f"{after:.3f}", f"{after / before:.2f}"])
    print_table("CPU ms", ["Older", "This version", "Ratio"], rows)


def _cpu_ms(rounds: Sequence[Figures]) -> float:
    return sum(each.cpu_ms * each.requests for each in rounds) / sum(e.requests for e in rounds)


def large(retail: Path) -> None:
    shop = retail.with_name("large.graphrec")
    graphrec.fit(graphrec.read(make_large_shop.orders(10))).save(shop)
    rows = []
    with ExitStack() as stack:
        contenders = {}
        for path in (retail, shop):
            graph = graphrec.load_model(path, mmap=True).graph
            server = stack.enter_context(running("graphrec", "serve", path, "--workers", 2))
            contenders[f"{graph.weights.nnz:,}"] = server, many(workloads(graph)["A list"])
        results = take_turns(contenders)
        for edges, (server, _) in contenders.items():
            worker, ms = server.workers[0], results[edges].cpu_ms
            mapped = sum(each.rss for each in worker.memory_maps() if each.path.endswith(".model"))
            main, own, *_ = server.own_megabytes()
            ratio = ms / next(iter(results.values())).cpu_ms
            rows.append([edges, f"{ms:.3f}", f"{ratio:.2f}", mapped // 10**6, own, main])
    memory = "Shared model, MB", "Each worker's own, MB", "The main process, MB"
    print_table("Edges", ["CPU ms a list", "Against the first row", *memory], rows)


def workers(retail: Path) -> None:
    orders = retail.with_name("large.parquet")
    pq.write_table(pa.concat_tables(make_large_shop.dated_lines(8_400_000)), orders)
    own_memory(orders)
    make_large_shop.orders(10).to_parquet(orders)
    own_memory(orders)


def own_memory(orders: Path) -> None:
    """Training adds nothing to a worker's memory, so it is left out."""
    with running("graphrec", "serve", orders, "-p", "learn=false", "--workers", 2) as server:
        folder = StateFolder(server.folder / "graphrec-state")
        graph = folder.open(folder.require_release()).graph
        makers = workloads(graph)
        del makers["With `where`"]  # An invented shop has no names.
        # A new connection for each request reaches both workers.
        once = {"connection": "close"}
        with httpx.Client(base_url=server.url, headers=once, trust_env=False, timeout=60) as http:
            for make in makers.values():
                for method, path, body in (make().split(" ", 2) for _ in range(20)):
                    http.request(method, path, content=body).raise_for_status()
        time.sleep(10 * TURN_SECONDS)  # One worker scores the orders, with counters of its own.
        files = sum(each.stat().st_size for each in folder.path.glob("*.model")) // 10**6
        row = [repr(graph), files, *server.own_megabytes()]
    print_table("Shop", ["Mapped files, MB", "The main process", "One worker", "The other"], [row])


def memory(retail: Path) -> None:
    makers, rng = workloads(graphrec.load_model(retail).graph), random.Random(0)
    shares = {"A list": 80, "A cart of 3": 8, "With `where`": 8, "With its own `exclude`": 1}
    mixed = many(lambda: makers[rng.choices(list(shares), list(shares.values()))[0]]())
    # Every hundredth request brings a consumer who has never been seen.
    mixed[::100] = ['POST /v1/events [{"consumer": "v@", "product": "22960"}]'] * len(mixed[::100])
    rows, total = [], 0
    with running("graphrec", "serve", retail, "--workers", 2) as server:
        for share in (0.05, 0.25, 0.5, 0.75, 1):
            for _ in range(100):
                if total < share * SOAK_REQUESTS:
                    total += server.load(mixed, 3).requests
            own = sum(worker.memory_full_info().uss for worker in server.workers)
            rows.append([f"{total:,}", f"{own / 1e6:.1f}"])
    print_table("Requests", ["Two workers' own memory, MB"], rows)


if __name__ == "__main__":
    parts = {"speed": speed, "placed": placed, "large": large, "workers": workers, "memory": memory}
    parser = public_data.parser(__doc__)
    parser.add_argument("part", choices=[*parts, "older"])
    parser.add_argument("--older", type=Path, metavar="CHECKOUT")
    asked = parser.parse_args()
    if (asked.part == "older") != bool(asked.older):
        parser.error("the part older and --older CHECKOUT go together")
    parts["older"] = lambda model: older(model, asked.older, asked.data)
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "retail.graphrec")
        graphrec.fit(public_data.read(asked.data, "online-retail", catalogue=True)).save(model)
        parts[asked.part](model)
