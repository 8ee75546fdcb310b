"""Naming an option in a message: as a keyword in Python, and as a flag on the command line."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_SHORT_FLAGS = {"n": "-n", "output": "-o", "algorithm": "-a", "algorithms": "-a"}

# Not a context variable, since worker threads must name options as the command does.
_flags = False


@contextmanager
def naming_flags(flags: bool = True) -> Iterator[None]:
    """Make `option` give flags, or keywords again."""
    global _flags
    before, _flags = _flags, flags
    try:
        yield
    finally:
        _flags = before


def option(name: str, value: object = None) -> str:
    """An option as the caller would type it, such as `decimal=','` or `--decimal ,`."""
    if not _flags:
        return f"{name}={'' if value is None else repr(value)}"
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if value is None:
        return flag(name)
    return f"{flag(name)}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"


def algorithm_arguments(name: str, parameters: Mapping[str, object]) -> str:
    """An algorithm as the caller would type it, such as `-a rp3beta -p beta=0.3`."""
    if _flags:
        pairs = (f"-p {key}={format_parameter(value)}" for key, value in parameters.items())
        return " ".join([f"-a {name}", *pairs])
    return ", ".join(f"{key}={value!r}" for key, value in {"algorithm": name, **parameters}.items())


def format_parameter(value: object) -> str:
    """A parameter's value as `-p` takes it."""
    return str(value).lower().removesuffix(".0")


def flag(name: str) -> str:
    return _SHORT_FLAGS.get(name, "--" + name.replace("_", "-"))
