"""The commands that write to Neo4j, and the Cypher that reads from it."""

import logging
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from graphrec.cli.destination import destination
from graphrec.cli.options import (
    AlgorithmOptions,
    Choice,
    Count,
    Database,
    Length,
    OutputOptions,
    Products,
    Reading,
    Restrictions,
    RuleOptions,
    To,
)
from graphrec.cli.sources import check_choice, fit_model
from graphrec.errors import StoreError, UsageError
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.reading import ReadOptions
from graphrec.output import printable

if TYPE_CHECKING:
    from graphrec.stores.contract import Store

log = logging.getLogger("graphrec")

Uri = Annotated[
    str | None, Parameter(name="URI", help="Such as neo4j://localhost. The default is NEO4J_URI.")
]
MinWeight = Annotated[
    float | None, Parameter(help="Leave out events under this weight, such as low ratings.")
]


def load(
    *file: Annotated[str, Parameter(name="FILE", help="Data files, oldest first.")],
    into: Annotated[str | None, Parameter(metavar="URI")] = None,
    products: Products = None,
    replace: bool = False,
    yes: bool = False,
    reading: Reading = ReadOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """Put events and a catalogue into Neo4j, merged with what it holds.

    Args:
        into: Such as neo4j://localhost. The default is NEO4J_URI.
        replace: First remove all that graphrec wrote.
        yes: Agree to --replace, or to going on without a load that did not finish.
    """

    def confirm(question: str) -> bool:
        if yes:
            log.info("%s", question)
            return True
        if not (sys.stdin and sys.stdin.isatty()):
            raise StoreError(f"{question} Pass --yes to agree.")
        print(printable(question), "Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    if any("://" in name for name in file):
        raise UsageError("load takes files, and the URI after --into.")
    with _open(into, database) as store:
        changes = store.load(
            *file, products=products, replace=replace, confirm=confirm, **asdict(reading)
        )
    counts = [
        f"{name.replace('_', ' ')}: {count:,}" for name, count in asdict(changes).items() if count
    ]
    log.info("%s", ", ".join(counts) or "The database already held all of this.")


def publish(
    uri: Uri = None,
    /,
    *,
    n: Length = 10,
    similar: Count = 20,
    model: str | None = None,
    force: bool = False,
    reset_rules: bool = False,
    min_weight: MinWeight = None,
    choice: Choice = AlgorithmOptions(),
    rules: Restrictions = RuleOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """Write every consumer's list and the product network into Neo4j.

    Args:
        similar: How many SIMILAR_TO edges each product gets.
        model: Publish this saved model instead of fitting one.
        force: Accept a --model that was not fitted on the graph as it is now.
        reset_rules: Drop the last run's rules. Otherwise each holds until it is given anew.
    """
    from graphrec.model.saving import read_model

    check_choice(choice)
    stated = asdict(rules) | {"fallback": rules.no_fallback}
    given: dict[str, Any] = {
        rule: value for rule, value in rules.arguments().items() if stated[rule]
    }
    if model and min_weight is not None:
        raise UsageError("--min-weight does not apply to a saved model.")
    with _open(uri, database) as store:
        graph, saved = read_model(model) if model else (store.graph(min_weight=min_weight), None)
        fitted = fit_model(graph, choice, saved)
        run = store.publish(
            fitted, n, similar=similar, force=force, reset_rules=reset_rules, **given
        )
    counts = f"{run.recommendations:,} recommendations and {run.network_edges:,} network edges"
    log.info("published %s: %s", counts, fitted.algorithm.options())


def forget(
    uri: Uri = None,
    /,
    *,
    consumer: Annotated[tuple[str, ...], Parameter(metavar="ID")],
    database: Database = Neo4jOptions(),
) -> None:
    """Erase a consumer from Neo4j, and leave them out of every later load.

    Args:
        consumer: The consumer to erase. Repeat for more.
    """
    with _open(uri, database) as store:
        store.forget(*consumer)


def cypher(
    name: Annotated[str | None, Parameter(name="NAME", help="The query to print.")] = None,
    /,
    *,
    min_weight: MinWeight = None,
    to: To = OutputOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """List the Cypher queries that come with graphrec, or print one under your graph's names."""
    from graphrec.stores.neo4j.queries import catalogue, public_query
    from graphrec.stores.neo4j.schema import Schema, given_names

    if name is None:
        import pandas as pd

        with destination(to, ()) as out:
            out.tables([pd.DataFrame(catalogue().items(), columns=["name", "description"])])
        return
    names = given_names(database)
    # Only a graph of the user's own has events that must be told by their weight.
    own = min_weight is not None or "weight_property" in names
    query = public_query(name, Schema(**names, own=own), min_weight)
    with destination(to, [database.query], ["cypher"]) as out:
        out.text([query])


def _open(uri: str | None, database: Neo4jOptions) -> "Store":
    from graphrec.stores import open_store

    return open_store(uri, **asdict(database))
