"""The decorators that compile kernels with numba."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from graphrec.progress import announce


class _Cache(FunctionCache):
    """numba's cache of compiled code, made to load sooner, never go stale and bear a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, though its code holds all that it calls.
        callees = (each.py_func for each in function.__globals__.values() if is_jitted(each))
        folders = {Path(inspect.getfile(each)).parent for each in (kernel, function, *callees)}
        # The version is compared before anything is unpickled, such as a class that is now gone.
        self._cache_file._version = self._cache_file._version, sorted(map(_digest, folders))
        self._cache_file._source_stamp = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler. Finished code needs only the runtime.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if compiled := self._load_overload(signature, context):
                return compiled
        announce("Compiling for this processor. Later runs start at once.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


@cache
def _digest(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))).digest()


def kernel(function: Callable[..., Any], allocates: bool = True) -> Any:
    """Compile a function at its first call, and keep the code if any cache folder is writable."""
    compiled = njit(nogil=True, error_model="numpy", _nrt=allocates, no_cfunc_wrapper=True)(
        function
    )
    with suppress(RuntimeError):  # numba found no such folder, as in a read-only container.
        compiled._cache = _Cache(function)
    return compiled


def in_place(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array. It counts no references, so it compiles and runs faster."""
    return kernel(function, allocates=False)


def bound(compiled: Any) -> Callable[..., Any]:
    """The kernel for a caller whose arguments always have the types of its first call.

    numba works out their types at each call, which for one list is a tenth of the whole cost.
    """
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = compiled.compile(tuple(map(compiled.typeof_pyval, arguments)))
        return entry(*arguments)

    return call


inlined = njit(inline="always")
