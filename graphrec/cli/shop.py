"""The commands about the shop as a whole: its settings file, its health and its erasures."""

import inspect
import logging
import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Argument, Parameter

from graphrec.cli.app import SHOP, app
from graphrec.cli.neo4j import connect
from graphrec.cli.options import (
    AddedRuleOptions,
    AlgorithmOptions,
    Database,
    OnlyTyped,
    OutputOptions,
    Products,
    SourceOptions,
    Sources,
    State,
    state_to_obey,
)
from graphrec.cli.serving import check_ahead, serve
from graphrec.cli.settings import invocation, is_path
from graphrec.errors import StoreError, UsageError, listed, quoted
from graphrec.export.replacing import replacing
from graphrec.options.addresses import NEO4J_URI, is_neo4j
from graphrec.options.environment import read_env_file
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.patterns import expand
from graphrec.options.settings import FILE_NAME, Settings
from graphrec.options.state import DEFAULT_STATES, OFF, default_state

log = logging.getLogger("graphrec")

_NO_SHOP = (
    f"name a source, a Neo4j URI or --state, or set NEO4J_URI, or run this beside {FILE_NAME}."
)


def init(
    *sources: Sources,
    into: Annotated[str | None, Parameter(metavar="URI")] = None,
    force: Annotated[bool, OnlyTyped] = False,
    **options: Any,
) -> None:
    """Read a shop's data, show what was understood, and write the options to graphrec.toml.

    It takes every option of serve. Quote a pattern such as 'orders-*.csv' to follow new exports.

    Args:
        into: The Neo4j database that load, publish, status and forget mean.
        force: Replace a settings file that is already there.
    """
    path = Path(invocation().config or FILE_NAME).expanduser()
    if not sources or "-" in sources:
        raise UsageError("name the shop's data: files, a SQL URL, a saved model or a Neo4j URI.")
    if path.exists() and not force:
        raise UsageError(f"{path} is already there. Edit it, or pass --force to replace it.")
    if into and not NEO4J_URI.match(into):
        raise UsageError("--into takes a Neo4j URI, such as neo4j://localhost.")
    if "reset_rules" in invocation().typed:
        raise UsageError("--reset-rules is for one run, so it is not written down.")
    blank = Settings(path, {})
    typed = {key: _written(each, blank) for key, each in invocation().typed.items()}
    values = {"sources": [], **typed} | {"sources": [*map(blank.relative, _as_pattern(sources))]}
    values.setdefault("state", str(default_state(neo4j=is_neo4j(sources[0]))))
    settings = Settings(path, {key: value for key, value in values.items() if key != "force"})
    settings.refuse_secrets()
    check_ahead(options)

    from graphrec.sources import existing, open_source

    options.get("fitting", AlgorithmOptions()).keywords()
    with replacing(path) as draft:
        reading = options.get("reader", SourceOptions()).keywords()
        opened = open_source(*sources, **reading | {"state": existing(settings)})
        options.get("rules", AddedRuleOptions()).over(opened)
        draft.write_text(settings.to_toml(), "utf-8")
    with OutputOptions().open() as out:
        out.write_record(opened.info())
    log.info("wrote %s. Next: graphrec serve, graphrec evaluate or graphrec recommend --all", path)


def _with_options_of_serve() -> inspect.Signature:
    own = [*inspect.signature(init).parameters.values()][:-1]
    return inspect.Signature([*own, *[*inspect.signature(serve).parameters.values()][1:]])


init.__signature__ = _with_options_of_serve()  # type: ignore[attr-defined]
init.__annotations__ = serve.__annotations__ | init.__annotations__
init.__doc__ = f"{init.__doc__}".rstrip() + f"{serve.__doc__}".partition("Args:")[2]
app.command(init, group=SHOP)


def _written(argument: Argument, settings: Settings) -> object:
    """An option that was typed, as a value of the settings file."""

    def written(value: object) -> object:
        if isinstance(value, bool | int | float):
            return value
        return settings.relative(str(value)) if is_path(argument) else str(value)

    value = argument.convert()
    return list(map(written, value)) if isinstance(value, tuple | list) else written(value)


def _as_pattern(sources: Sequence[str]) -> Sequence[str]:
    """Put back a pattern that the shell has expanded, or later exports would go unread."""
    groups: dict[str, list[str]] = {}
    for each in sources:
        name = Path(each).name
        # A bare `*.csv` would take in every file that is written there later.
        general = re.sub(r"\d([\d_-]*\d)?", lambda found: "*" if found.start() else "[0-9]*", name)
        pattern = each if "://" in each else each.removesuffix(name) + general
        groups.setdefault(pattern, []).append(each)
    patterns = {pattern: files for pattern, files in groups.items() if len(files) > 1}
    result = [pattern if pattern in patterns else files[0] for pattern, files in groups.items()]
    # Later files correct earlier ones, so their order must not change either.
    if [*map(Path, expand(result))] != [*map(Path, expand(sources))]:
        return sources
    for pattern, files in patterns.items():
        log.info("%s stands for %s, and for later exports.", pattern, listed(files, 3))
    return result


@app.command(group=SHOP)
def forget(
    *sources: Sources,
    consumer: Annotated[tuple[str, ...], Parameter(metavar="ID"), OnlyTyped] = (),
    attribute: Annotated[tuple[str, ...], Parameter(metavar="NAME"), OnlyTyped] = (),
    state: State = None,
    database: Database = Neo4jOptions(),
) -> None:
    """Erase a consumer from the state and from Neo4j, and from every later model and load.

    Args:
        consumer: The consumer to erase. Repeat for more.
        attribute: An attribute with personal data, to remove from every product in Neo4j.
    """
    from graphrec.journal.finding import exists, open_journal
    from graphrec.serving.live.submitted import checked_consumers

    # A mistyped address must not pass for a file, and leave Neo4j as it was.
    for each in expand(sources) if "sources" in invocation().typed else ():
        if not ("://" in each or Path(each).exists()):
            raise UsageError(
                f"{quoted(each)} is no file, SQL URL or URI such as neo4j://localhost."
            )
    uri = _neo4j_of(sources, database)
    if attribute and not uri:
        raise UsageError("--attribute applies to Neo4j. Name its URI, or set NEO4J_URI.")
    ids = checked_consumers(consumer) if consumer or not attribute else []
    if state is None:
        # Neo4j keeps its own record of erasures, so it needs no new folder.
        new = [default_state(neo4j=False)] if sources and not uri else []
        states = [str(each) for each in DEFAULT_STATES if exists(each) or each in new]
    else:
        states = [] if state == OFF else [state]
    if not (states or uri):
        raise UsageError(_NO_SHOP)
    may_be_new = state is None or "state" in invocation().supplied
    for address in states if ids else ():
        with closing(open_journal(address, database.env_file, create=may_be_new)) as journal:
            ids = journal.erase(ids)
            log.info("%s: erased, and left out of every later list and model.", address)
    if uri:
        with connect(uri, database) as store:
            store.forget(*ids, attribute=attribute)
    else:
        log.info("Exports, backups and saved models are out of reach, and may still hold the data.")


@app.command(group=SHOP)
def status(
    *sources: Sources,
    max_age: Annotated[str | None, Parameter(metavar="AGE")] = None,
    products: Products = None,
    state: State = None,
    to: OutputOptions = OutputOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """Check the sources, the state, the server and Neo4j. Exit with 1 if a person is needed.

    Args:
        max_age: Fail if no new events or no publication came for this long, such as 36h or 7d.
    """
    from graphrec.journal.finding import exists
    from graphrec.serving.status import shop_status

    uri, state = _neo4j_of(sources, database), state_to_obey(state, database.env_file)
    if state is None:
        defaults = [default_state(neo4j=bool(uri))] if sources or uri else DEFAULT_STATES
        state = next(map(str, filter(exists, defaults)), OFF)
    if not (sources or uri) and state == OFF:
        raise UsageError(_NO_SHOP)
    with to.open(*sources, products) as out:
        report = shop_status(
            [each for each in sources if not is_neo4j(each)],
            products=products,
            state=None if state == OFF else state,
            neo4j=uri,
            max_age=max_age,
            login=asdict(database),
        )
        out.write_record(report)
    if not report["ok"]:
        raise StoreError(" Also, ".join(report["problems"]))


def _neo4j_of(sources: Sequence[str], database: Neo4jOptions) -> str | None:
    """The shop's Neo4j: a source, or where the settings file loads them, or else NEO4J_URI."""
    settings = invocation().settings
    if named := next(filter(is_neo4j, sources), settings and settings.neo4j):
        return named
    variables = {**os.environ, **read_env_file(database.env_file)}
    return variables.get("NEO4J_URI") if settings or not sources else None
