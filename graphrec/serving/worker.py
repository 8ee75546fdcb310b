"""A worker process: it maps the current model, answers requests and watches for the next model."""

import asyncio
import gc
import logging
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from starlette.types import ASGIApp

from graphrec.engine.memory import return_freed_blocks, return_memory
from graphrec.journal.address import Address
from graphrec.journal.database import open_private
from graphrec.serving.http.access import Access
from graphrec.serving.http.app import Mount, make_app
from graphrec.serving.http.metrics import Metrics
from graphrec.serving.jobs import Job, Jobs
from graphrec.serving.live import LiveRecommender
from graphrec.serving.live.scoring import TURN_SECONDS, OrderScorer
from graphrec.serving.process import exit_with_parent
from graphrec.serving.state_folder import StateFolder
from graphrec.serving.switching import ModelSwitch

log = logging.getLogger("graphrec")

POLL_SECONDS = 0.25
THREAD_TURN_SECONDS = 0.0002
"""How long a job may keep a request waiting for the interpreter. Python's default is 5 ms."""


@dataclass(frozen=True)
class Worker:
    folder: StateFolder
    state: Address
    access: Access
    mount: Mount | None
    url: str
    started: int

    def start(self) -> ASGIApp:
        sys.setswitchinterval(THREAD_TURN_SECONDS)
        return_freed_blocks()
        switch = ModelSwitch(self.folder)
        # Garbage collection stops all requests, so spare it the libraries. Nothing that is frozen
        # may be in a cycle with a model's caches, which are all made after this.
        gc.freeze()
        live = LiveRecommender(switch.model, self.state, **switch.release.rules)
        metrics = Metrics(live, self.folder.metrics, self.started, switch.release.since)
        app = make_app(live, metrics, self.access, self.mount)
        # Only now, since the main process has already given any warnings about the rules.
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        jobs = Jobs(self._jobs(live, metrics, switch))
        threading.Thread(target=_stop_at_exit, args=(jobs,)).start()
        exit_with_parent(before=jobs.stop)
        return_memory()
        asyncio.get_event_loop().call_soon(log.info, "worker %d serves %s", os.getpid(), self.url)
        return app

    def _jobs(self, live: LiveRecommender, metrics: Metrics, switch: ModelSwitch) -> Iterator[Job]:
        """What each worker does beside answering. It competes with requests, so keep it light."""
        follow = partial(switch.run, live, metrics)
        yield Job(follow, f"worker {os.getpid()} keeps the old model", POLL_SECONDS)
        yield Job(_Scoring(live, self.folder).run, "incoming orders are not scored", TURN_SECONDS)


class _Scoring:
    """Only the worker that holds a lock scores orders. If it dies, another takes over."""

    def __init__(self, live: LiveRecommender, folder: StateFolder) -> None:
        self._live, self._scorer = live, OrderScorer(live.journal)
        self._lock = open_private(str(folder.path / "scoring.lock"), os.O_WRONLY)

    def run(self) -> None:
        import fcntl

        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        self._scorer.score(self._live.overlay)


def _stop_at_exit(jobs: Jobs) -> None:
    """Python waits for this thread, whereas `atexit` does not run in every child process."""
    threading.main_thread().join()
    jobs.stop()
