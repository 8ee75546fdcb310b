"""Giving memory back, so that one stage's peak does not add to the next one's."""

import ctypes
import gc
import platform

import pyarrow as pa

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_memory() -> None:
    """Arrow and glibc each keep what is freed for themselves, where no large array can use it."""
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def return_memory() -> None:
    """Free a model or a graph, whose caches refer to one another, and give the room back."""
    gc.collect()
    release_memory()
