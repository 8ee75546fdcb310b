"""Which products a list may hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self, TypedDict

from graphrec.errors import UsageError


class RuleArguments(TypedDict, total=False):
    """The keyword arguments by which Python callers state `Rules`."""

    where: str | Iterable[str]
    only: Iterable[object] | None
    exclude: Iterable[object]
    include_owned: bool
    max_per: str | Iterable[str] | Mapping[str, int]
    fallback: bool


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Rules hold before a list is cut to its length, and for the fallback too."""

    where: tuple[str, ...] = ()
    """Conditions on catalogue attributes, such as `stock>0`. A missing value fails."""
    only: tuple[str, ...] | None = None
    """The products that may be listed, or None for all."""
    exclude: tuple[str, ...] = ()
    include_owned: bool = False
    max_per: tuple[str, ...] = ()
    """Quotas such as `category=2`."""
    fallback: bool = True
    """Fill with popular products a list that the graph cannot fill."""

    @classmethod
    def of(cls, arguments: RuleArguments) -> Self:
        """Accept a lone text for a list of one, numbers for ids, and a mapping for `max_per`."""
        if unknown := arguments.keys() - RuleArguments.__annotations__.keys():
            valid = ", ".join(RuleArguments.__annotations__)
            raise UsageError(f'unknown rule "{min(unknown)}". The rules are: {valid}.')
        only, max_per = arguments.get("only"), arguments.get("max_per", ())
        if isinstance(max_per, Mapping):
            max_per = [f"{attribute}={limit}" for attribute, limit in max_per.items()]
        return cls(
            where=texts(arguments.get("where")),
            only=None if only is None else texts(only),
            exclude=texts(arguments.get("exclude")),
            include_owned=arguments.get("include_owned", False),
            max_per=texts(max_per),
            fallback=arguments.get("fallback", True),
        )


def texts(values: object) -> tuple[str, ...]:
    """None, one value or several, as a tuple of text."""
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (str(values),)
    return tuple(map(str, values))
