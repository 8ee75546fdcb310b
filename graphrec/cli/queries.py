"""The commands that ask a model a question."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from graphrec.cli.app import ASK, app
from graphrec.cli.consumers import accounts
from graphrec.cli.options import (
    AddedRuleOptions,
    AlgorithmOptions,
    Count,
    Length,
    OnlyTyped,
    OutputOptions,
    RuleOptions,
    SourceOptions,
    Sources,
)
from graphrec.cli.placements import PlacementName, open_batch, placed_lists
from graphrec.cli.settings import invocation
from graphrec.cli.wording import describe_explanation
from graphrec.errors import UsageError

if TYPE_CHECKING:
    from graphrec.export.destination import Destination
    from graphrec.export.sql_table import SqlTable
    from graphrec.graph import Graph

Id = Parameter(metavar="ID", allow_leading_hyphen=True)
Consumers = Annotated[Path | None, Parameter(metavar="FILE")]
Force = Annotated[
    bool, Parameter(help="Replace older results even if most lists would go."), OnlyTyped
]


@app.command(group=ASK)
def recommend(
    *sources: Sources,
    consumer: Annotated[tuple[str, ...], Id] = (),
    basket: Annotated[tuple[str, ...], Id] = (),
    consumers: Consumers = None,
    everyone: Annotated[bool, Parameter(name="--all")] = False,
    placement: PlacementName = None,
    product: Annotated[str | None, Id] = None,
    n: Length = 10,
    because: bool = False,
    allow_unknown: bool = False,
    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None,
    into: Annotated[str | None, Parameter(metavar="URL")] = None,
    to_table: Annotated[str | None, Parameter(metavar="NAME")] = None,
    force: Force = False,
    fitting: AlgorithmOptions = AlgorithmOptions(),
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """List the best products for consumers, for a cart, or for everyone.

    Args:
        consumer: Whose list to make. Repeat for more.
        basket: A product in the cart. Repeat for more. With --consumer, it joins their history.
        consumers: Make the lists of those in this file, such as all who agreed to get e-mail.
        everyone: Make every consumer's list.
        product: With --placement, the product in view.
        because: Add to each row the product of the history that contributes most.
        allow_unknown: Give an unknown consumer the popular list, and skip unknown products.
        scheduler: Share --all among a Dask cluster's workers, and write Parquet parts to -o FOLDER.
        into: Write the lists of --all to this SQL database, such as sqlite:///shop.db.
        to_table: The table of --into that the lists replace, in one transaction.
    """
    everyone = everyone or consumers is not None
    if product is not None and not placement:
        raise UsageError("--product goes with --placement NAME. A cart's products are --basket ID.")
    if scheduler and placement:
        raise UsageError("--scheduler does not go with --placement.")
    is_named = bool(consumer or basket)
    if everyone == is_named and (everyone or not placement):
        raise UsageError("pass either --all or --consumers FILE, or --consumer ID or --basket ID.")
    if scheduler and consumers:
        raise UsageError("--scheduler makes everyone's lists, so it does not go with --consumers.")
    if (scheduler or into or to_table) and not everyone:
        raise UsageError("--scheduler, --into and --to-table go with --all.")
    if bool(into) != bool(to_table) or (into and to != OutputOptions()):
        raise UsageError("--into URL and --to-table NAME go together, in place of -o and --format.")
    if scheduler and not into and (to.output is None or to.format):
        raise UsageError("--scheduler writes Parquet, and needs -o FOLDER.")
    keywords = fitting.keywords()

    def named(graph: "Graph") -> list[str] | None:
        if everyone and consumers is None:
            return None
        return accounts(consumers or consumer, graph, reader, sources)

    destination: AbstractContextManager[Destination | SqlTable]
    if into and to_table:
        from graphrec.export.sql_table import open_table

        destination = nullcontext(open_table(into, to_table, reader.database.env_file))
    else:
        destination = to.open(
            *reader.files(sources), *rules.files(), consumers, parts=bool(scheduler)
        )
    with destination as out, _cluster(scheduler) as client:
        if placement:
            batch = open_batch(placement, n, sources, reader, rules, keywords)
            whose = named(batch.core.fitted.graph)
            lists = placed_lists(batch, whose, product, basket, because, allow_unknown, everyone)
            out.write_lists(lists, force or not everyone)
            return
        opened = reader.open(sources, fitting.threads)
        arguments = {"because": because, "allow_unknown": allow_unknown, **rules.over(opened)}
        whose, model = named(opened.graph), opened.fit(**keywords)
        if everyone:
            out.write_lists(model.stream(n, consumers=whose, client=client, **arguments), force)
        else:
            table = model.recommend(whose or None, n, basket=basket or None, **arguments)
            out.write_lists([table], force=True)


@app.command(group=ASK)
def similar(
    *sources: Sources,
    product: Annotated[str | None, Id] = None,
    consumer: Annotated[str | None, Id] = None,
    placement: PlacementName = None,
    n: Length = 10,
    fitting: AlgorithmOptions = AlgorithmOptions(),
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """List the products that are most like a product, or the consumers most like a consumer."""
    if placement:
        recommend(
            *sources,
            consumer=() if consumer is None else (consumer,),
            product=product,
            placement=placement,
            n=n,
            fitting=fitting,
            rules=rules,
            to=to,
            reader=reader,
        )
        return
    if (product is None) == (consumer is None):
        raise UsageError("pass either --product ID or --consumer ID.")
    if consumer is not None and rules.were_typed():
        raise UsageError("rules restrict products, so they do not go with --consumer.")
    with to.open(*reader.files(sources), *rules.files()) as out:
        keywords, opened = fitting.keywords(), reader.open(sources, fitting.threads)
        arguments = rules.over(opened, "a product's list") if consumer is None else {}
        model = opened.fit(ranked=False, **keywords)
        if consumer is None:
            table = model.similar_products(product, n, **arguments)
        else:
            [account] = accounts([consumer], opened.graph, reader, sources)
            table = model.similar_consumers(account, n)
        out.write_tables([table])


@app.command(group=ASK)
def together(
    *sources: Sources,
    product: Annotated[str, Id],
    placement: PlacementName = None,
    n: Length = 10,
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """List the products that are bought, beyond chance, in the same order as a product."""
    with to.open(*reader.files(sources), *rules.files()) as out:
        if placement:
            batch = open_batch(placement, n, sources, reader, rules, {"algorithm": "popular"})
            if batch.placement.list != "together":
                raise UsageError("this placement has another kind of list. Use graphrec recommend.")
            out.write_lists(placed_lists(batch, (), product), force=True)
            return
        opened = reader.open(sources)
        arguments = rules.over(opened, "a product's list")
        # The list is the same under every algorithm, and this one needs no training.
        model = opened.fit("popular")
        out.write_tables([model.bought_together(product, n, **arguments)])


@app.command(group=ASK)
def trending(
    *sources: Sources,
    n: Length = 10,
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """List the products that are selling best now, or were when the data ended."""
    with to.open(*reader.files(sources), *rules.files()) as out:
        opened = reader.open(sources)
        arguments = rules.over(opened, "the trending list")
        out.write_tables([opened.fit("popular").trending(n, **arguments)])


@app.command(group=ASK)
def audience(
    *sources: Sources,
    product: Annotated[tuple[str, ...], Id],
    n: Length = 10,
    consumers: Consumers = None,
    per_consumer: Count | None = None,
    fitting: AlgorithmOptions = AlgorithmOptions(),
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """List the consumers most likely to want a product that they do not have.

    Args:
        product: Whose audience to list. Repeat for more.
        consumers: List only those in this file, such as all who agreed to get e-mail.
        per_consumer: The most products that one consumer is listed for.
    """
    with to.open(*reader.files(sources), *rules.files(), consumers) as out:
        keywords, opened = fitting.keywords(), reader.open(sources, fitting.threads)
        arguments = rules.over(opened, "an audience")
        among = consumers and accounts(consumers, opened.graph, reader, sources)
        model = opened.fit(ranked=False, **keywords)
        products = product if len(product) > 1 else product[0]
        table = model.audience(products, n, consumers=among, per_consumer=per_consumer, **arguments)
        out.write_tables([table])


@app.command(group=ASK)
def explain(
    *sources: Sources,
    consumer: Annotated[str, Id],
    product: Annotated[str, Id],
    paths: Count = 5,
    show_consumers: bool = False,
    exclude: Annotated[tuple[str, ...], Parameter(metavar="FILE")] = (),
    fitting: AlgorithmOptions = AlgorithmOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """Say why a consumer gets a product. -o FILE.html draws the paths between them.

    Args:
        paths: How many paths to show.
        show_consumers: Give the ids of the other consumers on the paths.
        exclude: Never give the products in this file as a reason.
    """
    with to.open(*reader.files(sources), *exclude, endings=("html", "json")) as out:
        asked, keywords = RuleOptions(exclude=exclude).given(), fitting.keywords()
        opened = reader.open(sources, fitting.threads)
        excluded = opened.rules(**asked).get("exclude", ())
        [account] = accounts([consumer], opened.graph, reader, sources)
        explanation = opened.fit(**keywords).explain(
            account, product, paths=paths, show_consumers=show_consumers, exclude=excluded
        )
        if out.format == "html":
            out.write_text([explanation.to_html()])
        elif out.format == "table":
            out.write_text([describe_explanation(explanation)])
        elif out.format == "csv":
            out.write_tables([explanation.parts()])
        else:
            out.write_record(explanation.to_dict())


@app.command(group=ASK)
def network(
    *sources: Sources,
    n: Annotated[Count, Parameter(name="-n", help="How many edges each product keeps.")] = 20,
    kind: Literal["similar", "together", "next"] = "similar",
    placement: PlacementName = None,
    force: Force = False,
    fitting: AlgorithmOptions = AlgorithmOptions(),
    rules: AddedRuleOptions = AddedRuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """Write the directed product network, as a table or with -o FILE.graphml.

    Args:
        kind: Link to products that are alike (the default), in the same orders, or likely next.
    """
    endings = "graphml", "csv", "json", "parquet"
    if placement:
        if "kind" in invocation().typed:
            raise UsageError("a placement says what it lists, so --kind does not go with it.")
        with to.open(*reader.files(sources), *rules.files()) as out:
            batch = open_batch(placement, n, sources, reader, rules, fitting.keywords())
            out.write_lists([batch.for_products()], force)
        return
    with to.open(*reader.files(sources), *rules.files(), endings=endings) as out:
        keywords, opened = fitting.keywords(), reader.open(sources, fitting.threads)
        arguments = rules.over(opened, "a product's list")
        model = opened.fit(ranked=kind == "next", **keywords)
        if out.draft and out.format == "graphml":
            from graphrec.graph.network.graphml import write_graphml

            write_graphml(model.network(n, kind=kind, **arguments), out.draft)
        else:
            out.write_lists([model.network_edges(n, kind=kind, **arguments)], force)


def _cluster(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    from graphrec.model.lists.cluster import connected

    return connected(scheduler)
