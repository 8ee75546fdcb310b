"""The main process: it keeps the model fresh, feeds the store, and supervises the workers."""

import logging
import multiprocessing
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from granian.constants import HTTPModes, Interfaces, RuntimeModes
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server import Server

from graphrec.engine.memory import return_freed_blocks
from graphrec.engine.workers import thread_count
from graphrec.errors import GraphrecError, UsageError
from graphrec.graph.times import now
from graphrec.journal.address import Address
from graphrec.journal.journal import Journal
from graphrec.options import option
from graphrec.options.state import default_local_state
from graphrec.serving.background import ModelKeeper
from graphrec.serving.counting import Counting
from graphrec.serving.expiring import Expiring
from graphrec.serving.http.access import Access
from graphrec.serving.http.app import Mount
from graphrec.serving.http.readiness import answering_not_ready
from graphrec.serving.jobs import Job, Jobs
from graphrec.serving.model_sources import ModelSource, Neo4jSource
from graphrec.serving.process import hang_up_restorer, room_for_connections
from graphrec.serving.releasing import Releaser
from graphrec.serving.state_folder import StateFolder
from graphrec.serving.store_sync import StoreSync
from graphrec.serving.worker import Worker

log = logging.getLogger("graphrec")

IDLE_SECONDS = 75
"""A load balancer must be the one to close an idle connection, and most do so after 60."""
GRACE_SECONDS = 8
"""How long requests in progress get at a stop. Docker kills after ten."""


def serve(
    source: ModelSource,
    mount: Mount | None = None,
    *,
    host: str,
    port: int,
    workers: int,
    state: str | None,
    refresh: timedelta | None,
    keep_events: timedelta | None = None,
    local_state: Path | None = None,
    origins: tuple[str, ...] = (),
    public_origins: tuple[str, ...] = (),
) -> None:
    """Serve until SIGTERM or SIGINT."""
    return_freed_blocks()
    family, address = _resolve(host)
    env_file = source.options.get("env_file")
    access = Access.of(address, env_file, origins, public_origins)
    place = Address.of(state or source.default_state, env_file)
    access.require_a_key(place)
    with ExitStack() as cleanup:
        with _listen(family, address, port) as listener, answering_not_ready(listener):
            port = listener.getsockname()[1]
            journal = Journal(_with_folder(place, local_state, port))
            cleanup.callback(journal.close)
            folder = StateFolder(journal.folder)
            cleanup.enter_context(folder.claimed())
            journal.feed_store(isinstance(source, Neo4jSource))
            # A fit leaves each worker its core.
            threads = source.fitting.get("threads") or max(thread_count(None) - workers, 1)
            models = ModelKeeper(Releaser(source, folder, journal, threads), refresh)
            models.start()
        cleanup.callback(models.stop)
        cleanup.callback(Jobs(_jobs(source, folder, journal, models, keep_events)).stop)
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        worker = Worker(folder, journal.address, access, mount, url, now())
        _run_workers(worker, address, port, workers)
    log.info("stopped")


def _jobs(
    source: ModelSource,
    folder: StateFolder,
    journal: Journal,
    models: ModelKeeper,
    keep_events: timedelta | None,
) -> Iterator[Job]:
    """What the main process does, once for the whole server."""
    yield from models.jobs()
    yield Counting(folder, journal).job()
    if keep_events:
        yield Expiring(keep_events, source, folder, journal).job()
    if isinstance(source, Neo4jSource):
        yield from StoreSync(source, folder, journal).jobs()


def _with_folder(state: Address, local: Path | None, port: int) -> Address:
    """Each server keeps its models, and its mirror of PostgreSQL, in a folder of its own."""
    if state.url:
        return replace(state, folder=(local or default_local_state(port)).expanduser().absolute())
    if local:
        raise UsageError(f"{option('local_state')} applies to a state in PostgreSQL.")
    return state


def _run_workers(worker: Worker, address: str, port: int, workers: int) -> None:
    # A fork would copy this process's threads' locks and its SQLite connections.
    multiprocessing.set_start_method("spawn", force=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(worker.folder.metrics)
    server = Server(
        "graphrec",
        address,
        port,
        interface=Interfaces.ASGINL,
        workers=workers,
        runtime_mode=RuntimeModes.st,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000),
        backpressure=room_for_connections(),
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=GRACE_SECONDS,
    )
    server.on_startup(hang_up_restorer())
    server.serve(target_loader=worker.start, wrap_loader=False)


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UsageError(f"{option('host', host)} is not an address such as 127.0.0.1.") from None
    family, *_, address = min(found)
    return family, str(address[0])


def _listen(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    """This also finds a second server, which the workers' SO_REUSEPORT would let pass."""
    try:
        return socket.create_server((address, port), family=family)
    except OverflowError:
        raise UsageError(f"{option('port', port)} is not between 0 and 65535.") from None
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise GraphrecError(f"cannot listen on {address}, port {port}: {reason}.") from None
