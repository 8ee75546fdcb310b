"""The groups of options that commands share."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from cyclopts import Group, Parameter

from graphrec.cli.settings import invocation
from graphrec.errors import StoreError, UsageError
from graphrec.options.addresses import is_neo4j
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.patterns import expand
from graphrec.options.reading import ReadOptions
from graphrec.options.rules import Rules
from graphrec.options.state import DEFAULT_STATES, OFF, default_state

if TYPE_CHECKING:
    from graphrec.export.destination import Destination
    from graphrec.journal.journal import Journal
    from graphrec.rules.combining import Result
    from graphrec.shop_state import ShopState
    from graphrec.sources import OpenedSource, SourceKind

log = logging.getLogger("graphrec")

_FIT_KEYWORDS = (
    "graph",
    "algorithm",
    "like",
    "tune",
    "seed",
    "threads",
    "signals",
    "force",
    "ranked",
)


@cache
def _group(title: str, position: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=position))


def _at_least_one(_: object, value: int | None) -> None:
    if value is not None and value < 1:
        raise ValueError("It must be 1 or more.")


OnlyTyped = Parameter(allow_config=False)
"""Marks an option that a settings file may give only in its command's own table."""
Count = Annotated[int, Parameter(validator=_at_least_one, show_default=True)]
Length = Annotated[Count, Parameter(name="-n", help="How many to list.")]
Sources = Annotated[
    str,
    Parameter(
        name="SOURCE",
        help="Data files, - for standard input, a SQL URL, a *.graphrec model or a Neo4j URI. "
        "The default is in graphrec.toml, or in the settings file of --config FILE.",
    ),
]
Products = Annotated[
    str | None,
    Parameter(metavar="FILE", help="A catalogue of names and attributes: a file, or a SQL URL."),
]
State = Annotated[
    str | None,
    Parameter(
        metavar="FOLDER|URL",
        group=Group("The shop", sort_key=1),
        help="The shop's live events, product changes and erasures: a folder, a PostgreSQL URL, "
        "or off. The default is graphrec-state, or for Neo4j graphrec-state-neo4j.",
    ),
]
Reading = Annotated[ReadOptions, _group("Reading files", 5)]
Database = Annotated[Neo4jOptions, _group("Databases", 6)]


def state_to_obey(state: str | None, env_file: Path | None) -> str | None:
    """A state that is typed must exist. Until a settings file's does, the default one holds."""
    from graphrec.journal.finding import exists

    if state and state != OFF and "state" in invocation().supplied:
        # A database that is away is reported by whatever opens it.
        with suppress(StoreError):
            return state if exists(state, env_file) else None
    return state


def beside_neo4j(state: str | None, database: Neo4jOptions) -> "AbstractContextManager[ShopState]":
    """The state for a command that writes to Neo4j."""
    from graphrec.shop_state import ShopState

    env_file = database.env_file
    return ShopState.opened(state_to_obey(state, env_file), neo4j=True, env_file=env_file)


@_group("Databases", 6)
@dataclass(frozen=True, kw_only=True)
class StateOptions:
    """For a command that works on the state itself."""

    state: State = None
    env_file: Path | None = None
    """A file that sets PGPASSWORD."""

    def address(self, sources: Sequence[str] = ()) -> str | Path:
        from graphrec.journal.finding import exists

        if self.state == OFF:
            raise UsageError("this command works on the state, which therefore cannot be off.")
        if self.state:
            return self.state
        found = [] if sources else [*filter(exists, DEFAULT_STATES)]
        if len(found) > 1:
            raise UsageError(f"{found[0]} and {found[1]} are both here. Name one with --state.")
        return found[0] if found else default_state(neo4j=any(map(is_neo4j, sources)))

    def open(
        self, *, create: bool = False, sources: Sequence[str] = ()
    ) -> "AbstractContextManager[Journal]":
        from graphrec.journal.finding import open_journal

        create = create or "state" in invocation().supplied
        return closing(open_journal(self.address(sources), self.env_file, create=create))


@_group("Reading files", 5)
@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """How to open SOURCE. Every command that takes one passes `keywords` to `open_source`."""

    products: Products = None
    state: State = None
    reading: Reading = ReadOptions()
    database: Database = Neo4jOptions()

    def keywords(self) -> dict[str, Any]:
        """The keyword arguments of `open_source`."""
        shop = {
            "products": self.products,
            "state": state_to_obey(self.state, self.database.env_file),
        }
        return {**shop, **asdict(self.reading), **asdict(self.database)}

    def open_state(
        self, sources: Sequence[str], *, create: bool = False
    ) -> "AbstractContextManager[Journal]":
        shop = StateOptions(state=self.state, env_file=self.database.env_file)
        return shop.open(create=create, sources=sources)

    def open(self, sources: Sequence[str], threads: int | None = None) -> "OpenedSource":
        from graphrec.sources import open_source

        return open_source(*sources, threads=threads, **self.keywords())

    def files(self, sources: Sequence[str]) -> list[object]:
        """Every file that reading may open, which no output may replace."""
        files = [value for value in asdict(self.database).values() if isinstance(value, Path)]
        return [*expand(sources), self.products, *files]


@_group("Algorithm", 2)
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    param: Annotated[tuple[str, ...], Parameter(alias="-p", metavar="KEY=VALUE")] = ()
    """Set a parameter of the algorithm. Repeat for more."""
    tune: bool = False
    """Search for the parameters of the algorithm that -p does not set."""
    seed: int | None = None
    """Seeds every random choice. The default is 0, or a saved model's own."""
    threads: Annotated[int | None, Parameter(validator=_at_least_one)] = None
    """The most cores to use."""

    def parameters(self) -> dict[str, str]:
        pairs = [text.partition("=") for text in self.param]
        for key, sign, _ in pairs:
            if not sign:
                raise UsageError(f'-p "{key}" is not like KEY=VALUE.')
            if key.strip() in _FIT_KEYWORDS:
                raise UsageError(f'-p sets the parameters of an algorithm, and "{key}" is not one.')
        return {key.strip(): value.strip() for key, _, value in pairs}

    def keywords(self) -> dict[str, Any]:
        """The keyword arguments of `fit` and `evaluate`."""
        return {"tune": self.tune, "seed": self.seed, "threads": self.threads, **self.parameters()}


@dataclass(frozen=True, kw_only=True)
class AlgorithmOptions(FitOptions):
    algorithm: Annotated[str | None, Parameter(alias="-a", metavar="NAME")] = None
    """One of `graphrec algorithms`. The default is auto, or what a saved model holds."""

    def keywords(self) -> dict[str, Any]:
        """The keyword arguments of `fit`. A wrong name fails here, before any long read."""
        from graphrec.model.registry import make_algorithm

        if self.algorithm:
            make_algorithm(self.algorithm, self.parameters())
        return {"algorithm": self.algorithm, **super().keywords()}


@_group("Rules", 3)
@dataclass(frozen=True, kw_only=True)
class RuleOptions(Rules):
    """`Rules` as flags. A field is repeated here if its flag differs, as by naming a file."""

    only: Annotated[tuple[str, ...] | None, Parameter(metavar="FILE")] = None
    """List only the products in this file, which has one id a line or a product column."""
    exclude: Annotated[tuple[str, ...], Parameter(metavar="FILE")] = ()
    """Never list the products in this file, and never give them as a reason."""
    fallback: Annotated[bool, Parameter(negative="--no-fallback")] = True
    """Fill a short list with popular products, as by default. --no-fallback leaves it short."""

    def __new__(cls, **typed: Any) -> Self:
        # Note what was typed: --new-arrivals 0 asks for something, though 0 is the default.
        options = super().__new__(cls)
        object.__setattr__(options, "_typed", tuple(typed))
        return options

    def given(self) -> dict[str, Any]:
        """The rules that were given, as keyword arguments, with the ids read from their files."""
        from graphrec.sources import with_ids_from_files

        typed = [name for name in vars(self)["_typed"] if name in Rules.__dataclass_fields__]
        return with_ids_from_files({name: getattr(self, name) for name in typed})

    def were_typed(self) -> bool:
        return bool(set(vars(self)["_typed"]) - invocation().supplied)

    def files(self) -> list[str]:
        return [*(self.only or ()), *self.exclude]


@dataclass(frozen=True, kw_only=True)
class AddedRuleOptions(RuleOptions):
    """The rules of a command that lists, which add to those that were published."""

    reset_rules: Annotated[bool, OnlyTyped] = False
    """With Neo4j, leave out the rules of the last publish."""

    def over(
        self, opened: "OpenedSource", result: "Result" = "a consumer's list"
    ) -> dict[str, Any]:
        """These rules combined with the published ones, as keywords, checked before any fit."""
        from graphrec.rules import combine

        self.require_published(opened.kind)
        published = Rules() if self.reset_rules else opened.published_rules or Rules()
        if published.given():
            log.info("published rules: %s (--reset-rules leaves them out)", published.describe())
        # The settings file's rules are for every command, so they may be without meaning here.
        asked = self.given()
        written = {name: asked.pop(name) for name in asked.keys() & invocation().supplied}
        keywords = combine(combine(published, written), asked, result).given()
        opened.check_rules(**keywords)
        return keywords

    def require_published(self, kind: "SourceKind") -> None:
        if self.reset_rules and kind != "neo4j":
            raise UsageError("--reset-rules applies only to Neo4j, which has published rules.")


@_group("Output", 4)
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    output: Annotated[Path | None, Parameter(alias="-o"), OnlyTyped] = None
    """Write to this file, in the format of its ending."""
    format: Literal["table", "csv", "json"] | None = None
    """The format of standard output. The default is table."""

    def open(
        self, *inputs: object, endings: Sequence[str] = (), parts: bool = False
    ) -> "AbstractContextManager[Destination]":
        """Standard output, a folder of `parts`, or a file that is none of the `inputs`."""
        from graphrec.export import destination

        if self.output is None:
            return nullcontext(destination.Destination(self.format or "table"))
        if parts:
            return destination.open_parts(self.output)
        destination.refuse_overwriting(self.output, inputs)
        return destination.open_file(self.output, self.format, endings or destination.TABLE_ENDINGS)
