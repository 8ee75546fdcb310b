"""Giving memory back, so that one stage's peak does not add to the next one's."""

import ctypes
import gc
import platform

import pyarrow as pa

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 4 << 20


def return_freed_blocks() -> None:
    """For a process that runs for weeks: give large blocks back as soon as they are freed.

    Left alone, glibc raises these limits to 32 and 64 MB, and each thread's heap keeps that much.
    Also, numpy asks for huge pages for arrays from 4 MB. If one has lain in the heap, Linux slowly
    fills the hole that it leaves with memory again.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _LARGE)


def release_memory() -> None:
    """Arrow and glibc each keep what is freed for themselves, where no large array can use it."""
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def return_memory() -> None:
    """Free a model or a graph, whose caches refer to one another, and give the room back."""
    gc.collect()
    release_memory()
