"""Running a job block by block on all cores, with progress and a prompt stop on Ctrl-C."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from graphrec.engine.kernels import Kernels
from graphrec.errors import UsageError
from graphrec.progress import progress

Result = TypeVar("Result")

SPARSE_BLOCK = 256
"""Rows in a block of sparse work: enough to hide Python's share of the time."""

_BLOCKS_AHEAD = 16


def thread_count(limit: int | None) -> int:
    """The cores that this process may use, or fewer if there is a limit."""
    if limit is not None and limit < 1:
        raise UsageError(f"--threads must be 1 or more, not {limit}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return limit or cores or 1


@dataclass(frozen=True)
class Workers:
    kernels: Kernels
    threads: int = 1

    def map(
        self, task: Callable[[slice], Result], size: int, block: int, description: str
    ) -> Iterator[Result]:
        """Yield `task` of each block of `range(size)` in order, never far ahead of the caller."""
        blocks = deque(slice(at, min(at + block, size)) for at in range(0, size, block))
        if len(blocks) <= 1:
            yield from map(task, blocks)
            return
        pool = ThreadPoolExecutor(self.threads, "graphrec")
        running: deque[Future[Result]] = deque()
        try:
            with progress(description, len(blocks)) as advance:
                while blocks or running:
                    while blocks and len(running) < _BLOCKS_AHEAD * self.threads:
                        running.append(pool.submit(task, blocks.popleft()))
                    yield running.popleft().result()
                    advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
