"""The groups of options that commands share."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from graphrec.errors import UsageError
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.reading import ReadOptions
from graphrec.options.rules import RuleArguments


@cache
def _group(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place))


def _at_least_one(_: object, value: int | None) -> None:
    if value is not None and value < 1:
        raise ValueError("It must be 1 or more.")


Count = Annotated[int, Parameter(validator=_at_least_one, show_default=True)]
Length = Annotated[Count, Parameter(name="-n", help="How many to list.")]
Sources = Annotated[
    str, Parameter(name="SOURCE", help="Data files, a saved *.graphrec model, or a Neo4j URI.")
]
Products = Annotated[
    Path | None, Parameter(help="A catalogue of product names and attributes, such as category.")
]
Reading = Annotated[ReadOptions, _group("Reading files", 5)]
Database = Annotated[Neo4jOptions, _group("Neo4j", 6)]


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    products: Products = None
    reading: Reading = ReadOptions()
    database: Database = Neo4jOptions()


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    param: Annotated[tuple[str, ...], Parameter(alias="-p", metavar="KEY=VALUE")] = ()
    """Set a parameter of the algorithm. Repeat for more."""
    tune: bool = False
    """Search for the algorithm's other parameters, as auto does for diffusion."""
    seed: int = 0
    """Seeds every random choice."""
    threads: Annotated[int | None, Parameter(validator=_at_least_one)] = None
    """Use at most so many cores."""

    def parameters(self) -> dict[str, str]:
        pairs = [text.partition("=") for text in self.param]
        for key, sign, _ in pairs:
            if not sign:
                raise UsageError(f'-p "{key}" is not like KEY=VALUE.')
        return {key.strip(): value.strip() for key, _, value in pairs}


@dataclass(frozen=True, kw_only=True)
class AlgorithmOptions(FitOptions):
    algorithm: Annotated[str | None, Parameter(alias="-a", metavar="NAME")] = None
    """One of `graphrec algorithms`. The default is auto, or what a saved model holds."""


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    where: Annotated[tuple[str, ...], Parameter(metavar="CONDITION")] = ()
    """List only products for which this holds, as in category=Books or 'stock>0'."""
    only: Path | None = None
    """List only the products in this file, one id a line."""
    exclude: Path | None = None
    """Never list the products in this file."""
    max_per: Annotated[tuple[str, ...], Parameter(metavar="ATTRIBUTE=N")] = ()
    """At most so many products with the same value, as in category=2."""
    include_owned: bool = False
    """Also list what the consumer already has."""
    no_fallback: bool = False
    """Leave a list short instead of filling it with popular products."""

    def arguments(self) -> RuleArguments:
        from graphrec.reading import read_ids

        return RuleArguments(
            where=self.where,
            only=None if self.only is None else read_ids(self.only),
            exclude=() if self.exclude is None else read_ids(self.exclude),
            max_per=self.max_per,
            include_owned=self.include_owned,
            fallback=not self.no_fallback,
        )


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    output: Annotated[Path | None, Parameter(alias="-o")] = None
    """Write to this file, in the format of its ending."""
    format: Literal["table", "csv", "json"] | None = None
    """The format of standard output. The default is table."""


From = Annotated[SourceOptions, _group("Reading files", 5)]
Fitting = Annotated[FitOptions, _group("Algorithm", 2)]
Choice = Annotated[AlgorithmOptions, _group("Algorithm", 2)]
Restrictions = Annotated[RuleOptions, _group("Rules", 3)]
To = Annotated[OutputOptions, _group("Output", 4)]
