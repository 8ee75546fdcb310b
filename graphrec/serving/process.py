"""What the server asks of the operating system: room for connections, signals and processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar

from graphrec.errors import GraphrecError
from graphrec.options import naming_flags
from graphrec.serving.http.failures import describe_error

Result = TypeVar("Result")

NICENESS = 10
"""Requests go first, yet a machine that they keep busy still gives a refresh a tenth of a core."""
LONGEST_HOURS = 12
MAX_CONNECTIONS = 10_000
"""For each worker. macOS allows a process 10,240 open files."""
_OTHER_FILES = 200


def room_for_connections() -> int:
    """Raise the limit on open files, often 1,024, and return how many connections then fit."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + _OTHER_FILES
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max(files - _OTHER_FILES, files // 2)


def hang_up_restorer() -> Callable[[], object]:
    """A function that ignores SIGHUP again if it is ignored now, as under `nohup`.

    Granian installs a handler for it, and workers that are spawned after that would die of SIGHUP.
    """
    if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        return partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    return lambda: None


class Background:
    """Calls functions in a process of low priority, which gives all its memory back as it ends."""

    def __init__(self) -> None:
        self._child: BaseProcess | None = None

    def call(self, function: Callable[[], Result]) -> Result:
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_answer, args=(function, sender), daemon=True)
        with receiver:
            with sender:
                child.start()
            self._child = child
            try:
                assert child.pid is not None
                niceness = os.getpriority(os.PRIO_PROCESS, 0) + NICENESS
                os.setpriority(os.PRIO_PROCESS, child.pid, niceness)
                if not receiver.poll(LONGEST_HOURS * 3600):
                    raise GraphrecError(f"the work did not end within {LONGEST_HOURS} hours.")
                outcome: Result | GraphrecError = receiver.recv()
            except EOFError:
                raise GraphrecError("its process was killed, perhaps for lack of memory.") from None
            finally:
                self.stop()
        if isinstance(outcome, GraphrecError):
            raise outcome
        return outcome

    def stop(self) -> None:
        if child := self._child:
            child.kill()
            child.join()


def exit_with_parent(before: Callable[[], object] = lambda: None) -> None:
    """End this process if its parent is killed, since it would be in the next server's way."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        before()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _answer(function: Callable[[], object], sender: Connection) -> None:
    # Ctrl-C reaches the whole group, and the parent ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()
    try:
        with naming_flags():
            outcome = function()
    except Exception as error:
        outcome = GraphrecError(describe_error(error))
    sender.send(outcome)
