"""The commands that keep the graph in Neo4j."""

import dataclasses
import logging
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from graphrec.cli.app import NEO4J, app
from graphrec.cli.options import Database, OnlyTyped, Products, Reading, State, beside_neo4j
from graphrec.errors import StoreError, UsageError, printable
from graphrec.options.addresses import is_neo4j
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.patterns import expand
from graphrec.options.reading import ReadOptions
from graphrec.sql import SQL_OPTIONS

if TYPE_CHECKING:
    from graphrec.stores.contract import Store

log = logging.getLogger("graphrec")

Uri = Annotated[
    str | None,
    Parameter(
        name="URI",
        help="Such as neo4j://localhost. The default is in graphrec.toml, or else NEO4J_URI.",
    ),
]


@app.command(group=NEO4J)
def load(
    *file: Annotated[str, Parameter(name="FILE", help="Data files or SQL URLs, oldest first.")],
    into: Annotated[str | None, Parameter(metavar="URI")] = None,
    products: Products = None,
    partial_catalogue: Annotated[bool, OnlyTyped] = False,
    replace: Annotated[bool, OnlyTyped] = False,
    yes: Annotated[bool, OnlyTyped] = False,
    state: State = None,
    reading: Reading = ReadOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """Put events and a catalogue into Neo4j, merged with what it holds.

    Args:
        into: Such as neo4j://localhost. The default is NEO4J_URI.
        partial_catalogue: --products lists only products that changed. The rest keep their values.
        replace: Start afresh. Published lists stay until the next publish.
        yes: Agree to --replace, to clearing most of an attribute, or to leaving a load unfinished.
    """

    def confirm(question: str) -> bool:
        if yes:
            log.info("%s", question)
            return True
        if not (sys.stdin and sys.stdin.isatty()):
            raise StoreError(f"{question} Pass --yes to agree.")
        print(printable(question), "Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    if any(map(is_neo4j, file)):
        raise UsageError("load takes files and SQL URLs, and the Neo4j URI after --into.")
    # Here --query and --products-query are SQL, so they go to the reader and not to Neo4j.
    sql = {name: value for name, value in asdict(database).items() if name in SQL_OPTIONS}
    login = dataclasses.replace(database, query=None, products_query=None)
    with connect(into, login) as store, beside_neo4j(state, database) as shop:
        changes = store.load(
            *expand(file),
            products=products,
            partial_catalogue=partial_catalogue,
            replace=replace,
            confirm=confirm,
            state=shop,
            **asdict(reading) | sql,
        )
    counts = [
        f"{name.replace('_', ' ')}: {count:,}" for name, count in asdict(changes).items() if count
    ]
    log.info("%s", ", ".join(counts) or "The database already held all of this.")


def connect(uri: str | None, database: Neo4jOptions) -> "Store":
    from graphrec.stores import open_store

    return open_store(uri, **asdict(database))
