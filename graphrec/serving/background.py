"""Keeping the served model current: new versions of the source, refreshes and erasures."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

from graphrec.engine.memory import return_memory
from graphrec.errors import DataError, GraphrecError
from graphrec.graph.times import now
from graphrec.options import option
from graphrec.rules import read_rules
from graphrec.serving.exports import ExportWatch, Listing, is_open_for_writing, listing_of
from graphrec.serving.http.failures import describe_error
from graphrec.serving.jobs import LAST_TURN_SECONDS, Job
from graphrec.serving.process import Background
from graphrec.serving.releasing import Releaser
from graphrec.serving.state_folder import Followed, RefreshStatus

Result = TypeVar("Result")

log = logging.getLogger("graphrec")

SHORTEST_QUIET, LONGEST_QUIET = 2, 60
"""A changed file must rest for a tenth of the refresh interval, within these seconds."""
PATIENCE_SECONDS = 900
"""A file that is written for longer than this holds up the refresh, which someone should know."""


class Retry:
    """Spaces out the attempts at one thing, further and further, until the thing changes."""

    def __init__(self, first: float, longest: float) -> None:
        self._first, self._longest = min(first, longest), longest
        self._subject: object = object()
        self._pause = self._next = 0.0

    def is_due(self, subject: object) -> bool:
        return subject != self._subject or time.monotonic() >= self._next

    @contextmanager
    def attempt(self, subject: object) -> Iterator[None]:
        try:
            yield
        except Exception:
            pause = 2 * self._pause if subject == self._subject else self._first
            self._subject, self._pause = subject, min(pause, self._longest)
            self._next = time.monotonic() + self._pause
            raise
        self._subject = object()


class ModelKeeper:
    """Decides when to make a model. One is made at a time, and a failure leaves the old one."""

    def __init__(self, releaser: Releaser, interval: timedelta | None) -> None:
        self._releaser, self._source = releaser, releaser.source
        self._folder, self._journal = releaser.folder, releaser.journal
        every = interval.total_seconds() if interval else None
        if every and not self._source.can_refresh:
            log.info("a pipe, or data under %s, is not refreshed.", option("as_of"))
            every = None
        self._every = every or math.inf
        self._status, self._problems = RefreshStatus(every), dict[str, str]()
        self._turn, self._background = threading.Lock(), Background()
        self._exports = ExportWatch(min(max(self._every / 10, SHORTEST_QUIET), LONGEST_QUIET))
        self._load_retry, self._erase_retry = Retry(2, 300), Retry(10, 300)
        self._refresh_retry = Retry(60, self._every)

        self._served: object = None
        """The source's version, of which the served model is a copy or a descendant."""
        self._seen: object = None
        self._inputs: object = None
        """The files and the journal as they were when the model was made, if it has all of them."""
        self._due = 0.0
        self._waiting_since: float | None = None
        self._erasures_checked: object = None

    def start(self) -> None:
        """Make the first model in this process, or else go on with that of the last run."""
        last = self._folder.release()
        has_last = last is not None and last.source == self._source.digest
        try:
            with self._reporting("load"):
                files = listing_of(self._source.files())
                if has_last and (file := next(filter(is_open_for_writing, files), None)):
                    raise DataError(f"{file} is being written.")
                self._load(self._source.version(), here=True)
                self._folder.write_followed(Followed())
        except GraphrecError as error:
            if last and self._holds_erased():
                with suppress(GraphrecError):
                    self._releaser.erase()
            if not (has_last and (self._source.has_versions or self._status.every)):
                raise
            log.warning("serving the model of the last run: %s", error)

    def jobs(self) -> Iterator[Job]:
        yield Job(self._erase, "the model's copy holds an erased consumer")
        if self._source.has_versions:
            yield Job(self._take_new_version, "the old model stays")
        if self._status.every:
            yield Job(self._refresh, "the old model stays")

    def stop(self) -> None:
        self._background.stop()
        # The job that waited for it then removes its files.
        self._turn.acquire(timeout=LAST_TURN_SECONDS)

    def _take_new_version(self) -> None:
        version, before = self._source.version(), self._seen
        self._seen = version
        # Wait until it is unchanged for one poll, since a file may still be being copied.
        if version != before or version == self._served or not self._load_retry.is_due(version):
            return
        with self._turn:
            # The refresh that had the turn may have published.
            if self._source.version() == version != self._served:
                with self._load_retry.attempt(version), self._reporting("load"):
                    self._load(version, here=not self._source.needs_fitting)

    def _load(self, version: object, *, here: bool) -> None:
        files, position = listing_of(self._source.files()), self._journal.position()
        load = partial(Releaser.load, version=version)
        if here:
            load(self._releaser)
            return_memory()
        else:
            self._apart(load)
        self._served = self._seen = version
        self._problems = {}
        self._exports.record_as_read(files)
        self._inputs = (files, position) if self._source.needs_fitting else None
        is_stale = listing_of(self._source.files()) != files or any(map(is_open_for_writing, files))
        self._due = 0 if is_stale else self._source.time_of(version) + self._every
        log.info("rules: %s", read_rules(self._folder.require_release().rules).describe())

    def _refresh(self) -> None:
        with self._turn:
            if (started := time.time()) < self._due or self._seen != self._served:
                return
            files = listing_of(self._source.files())
            inputs = files, self._journal.position()
            if inputs == self._inputs and self._source.is_only_files:
                self._clear_problems()
                return
            if self._must_wait_for(files) or not self._refresh_retry.is_due(files):
                return
            with self._refresh_retry.attempt(files), self._reporting("refresh"):
                self._exports.require_whole(files)
                done = self._apart(partial(Releaser.refresh, version=self._served, files=files))
                if done is None:
                    return
                self._served, self._inputs, self._due = done.version, inputs, started + self._every
                self._exports.record_as_read(files)
                self._status.last, self._problems = now(), {}
                if done.has_new_model:
                    log.info("refreshed the model in %.0f s", time.time() - started)
                if done.unpublished:
                    self._fail("publish", f"the lists were not published: {done.unpublished}")
                    log.warning("%s", self._problems["publish"])

    def _must_wait_for(self, files: Listing) -> bool:
        if not (file := self._exports.being_written(files)):
            self._waiting_since = None
            return False
        self._waiting_since = self._waiting_since or time.monotonic()
        if time.monotonic() - self._waiting_since > PATIENCE_SECONDS:
            self._waiting_since = None
            with self._reporting("refresh"):
                raise DataError(f"{file} is never at rest. Write it elsewhere, and then move it.")
        return True

    def _erase(self) -> None:
        """Replace the served copy of the model if it holds someone who has been erased since."""
        with self._turn:
            latest = self._journal.position().erasures, self._folder.require_release().file
            if latest == self._erasures_checked or not self._erase_retry.is_due(latest):
                return
            with self._erase_retry.attempt(latest):
                if self._holds_erased():
                    self._apart(Releaser.erase)
            self._erasures_checked = latest

    def _holds_erased(self) -> bool:
        if not self._journal.position().erasures:
            return False
        model = self._folder.open(self._folder.require_release())
        return bool(self._journal.erased_among(model.graph.consumers))

    def _apart(self, work: Callable[[Releaser], Result]) -> Result:
        try:
            return self._background.call(self._releaser.for_another_process(work))
        finally:
            self._folder.remove_unused_models()

    @contextmanager
    def _reporting(self, work: str) -> Iterator[None]:
        """Let the workers show that the work is running, and then how it ended."""
        self._write_status(running=True)
        try:
            yield
        except Exception as error:
            self._fail(work, describe_error(error))
            raise
        finally:
            self._write_status(running=False)

    def _fail(self, work: str, cause: str) -> None:
        self._problems[work] = cause
        self._status.failures += 1

    def _clear_problems(self) -> None:
        """The file that failed has been taken away again."""
        if self._problems.pop("refresh", None):
            self._write_status(running=False)

    def _write_status(self, *, running: bool) -> None:
        self._status.running = running
        self._status.problem = " ".join(dict.fromkeys(self._problems.values())) or None
        self._folder.write_refresh_status(self._status)
