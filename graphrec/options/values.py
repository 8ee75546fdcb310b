"""Arguments that many functions take: ids, counts and seeds."""

from collections.abc import Iterable
from numbers import Integral

from graphrec.errors import UsageError
from graphrec.options.naming import option


def texts(values: object) -> tuple[str, ...]:
    """None, one value or several, as a tuple of text."""
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (str(values),)
    return tuple(map(str, values))


def require_count(name: str, value: int, least: int = 1) -> None:
    if not _is_whole(value) or value < least:
        raise UsageError(f"{option(name)} must be a whole number of {least} or more, not {value}.")


def checked_seed(seed: int) -> int:
    """The seed as numpy takes it, which is without a sign."""
    if not _is_whole(seed):
        raise UsageError(f"{option('seed')} must be a whole number, not {seed}.")
    return abs(int(seed))


def _is_whole(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
