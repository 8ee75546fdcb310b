"""The commands that publish to Neo4j, and print the Cypher that reads from it."""

import logging
from typing import Annotated

from cyclopts import Parameter

from graphrec.cli.app import NEO4J, app
from graphrec.cli.destination import destination
from graphrec.cli.neo4j import Uri, connect
from graphrec.cli.options import (
    AlgorithmOptions,
    Choice,
    Database,
    Length,
    OutputOptions,
    Restrictions,
    RuleOptions,
    To,
)
from graphrec.errors import UsageError
from graphrec.options.neo4j import Neo4jOptions

log = logging.getLogger("graphrec")

MinWeight = Annotated[
    float | None, Parameter(help="Leave out events under this weight, such as low ratings.")
]
Size = Annotated[int, Parameter(show_default=True)]
KeepProduct = Annotated[
    tuple[str, ...], Parameter(metavar="ID", help="A real product that is taken for a fee.")
]


@app.command(group=NEO4J)
def publish(
    uri: Uri = None,
    /,
    *,
    n: Length = 10,
    again: int | None = None,
    similar: Size = 20,
    together: Size = 10,
    links: int | None = None,
    audience: Size = 0,
    model: str | None = None,
    force: bool = False,
    reset_rules: bool = False,
    min_weight: MinWeight = None,
    keep_product: KeepProduct = (),
    choice: Choice = AlgorithmOptions(),
    rules: Restrictions = RuleOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """Write the lists of every consumer and product into Neo4j.

    Args:
        again: The length of each "buy it again" list (BUY_AGAIN). The default is that of -n.
        similar: How many alike products each product gets (SIMILAR_TO).
        together: How many products from the same orders each product gets (BOUGHT_WITH).
        links: How many edges each product gets for live lists (LEADS_TO). With auto, 20 by default.
        audience: How many likely buyers each product gets (AUDIENCE).
        model: Publish this saved model instead of fitting one.
        force: Accept a --model of an older graph, or a run that removes most of what is published.
        reset_rules: Drop the last run's rules. Otherwise each holds until it is given anew.
    """
    from graphrec import fit, load_model
    from graphrec.stores.neo4j.publishing import describe_edges

    keywords, given = choice.keywords(), rules.given()
    if model and (min_weight is not None or keep_product):
        raise UsageError("--min-weight and --keep-product do not apply to a saved model.")
    with connect(uri, database) as store:
        store.rules(reset=reset_rules, **given)  # Rules that clash should not wait for the fit.
        saved = load_model(model) if model else None
        graph = saved.graph if saved else store.graph(min_weight=min_weight)
        if not saved:
            graph = store.keeping(graph, keep_product, reset=reset_rules)
        fitted = fit(graph, like=saved, **keywords)
        run = store.publish(
            fitted,
            n,
            again=again,
            similar=similar,
            together=together,
            links=links,
            audience=audience,
            force=force,
            reset_rules=reset_rules,
            **given,
        )
    log.info("published %s: %s", describe_edges(run.edges), fitted.algorithm.describe())


@app.command(group=NEO4J)
def cypher(
    name: Annotated[str | None, Parameter(name="NAME", help="The query to print.")] = None,
    uri: Uri = None,
    /,
    *,
    min_weight: MinWeight = None,
    to: To = OutputOptions(),
    database: Database = Neo4jOptions(),
) -> None:
    """List the Cypher queries that come with graphrec, or print one under your graph's names.

    With a URI or NEO4J_URI, the names are those that the database remembers.
    """
    from graphrec.stores.neo4j.printing import query_text
    from graphrec.stores.neo4j.queries import query_descriptions

    if name is None:
        import pandas as pd

        with destination(to, ()) as out:
            out.tables(
                [pd.DataFrame(query_descriptions().items(), columns=["name", "description"])]
            )
        return
    with destination(to, [database.query], ["cypher"]) as out:
        out.text([query_text(name, uri, database, min_weight)])
