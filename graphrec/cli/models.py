"""The commands about data, algorithms and saved models."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from graphrec.cli.app import CHECKS, MODELS, app
from graphrec.cli.options import AlgorithmOptions, OnlyTyped, OutputOptions, SourceOptions, Sources
from graphrec.cli.wording import describe_algorithm
from graphrec.errors import UsageError, listed
from graphrec.export.replacing import replacing
from graphrec.options.naming import format_parameter

if TYPE_CHECKING:
    from graphrec.graph import Graph


@app.command(group=CHECKS)
def info(
    *sources: Sources, to: OutputOptions = OutputOptions(), reader: SourceOptions = SourceOptions()
) -> None:
    """Show what was read: columns, counts, kinds of event, fees, and rows skipped and why."""
    with to.open(*reader.files(sources)) as out:
        out.write_record(reader.open(sources).info())


@app.command(group=MODELS)
def fit(
    *sources: Sources,
    output: Annotated[Path | None, Parameter(alias="-o"), OnlyTyped] = None,
    like: Path | None = None,
    force: Annotated[bool, OnlyTyped] = False,
    fitting: AlgorithmOptions = AlgorithmOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """Save a fitted model, so that later queries start at once.

    Args:
        output: The *.graphrec file to write.
        like: Keep this older model's algorithm, parameters and ranker, which is much quicker.
        force: Accept data with under half the edges of the --like model's.
    """
    from graphrec.sources import MODEL_ENDING

    if output is None:
        raise UsageError(f"name the model to write, as in -o shop{MODEL_ENDING}.")
    if output.suffix.lower() != MODEL_ENDING:
        raise UsageError(f"a model's name ends in {MODEL_ENDING}, and {output} does not.")
    if force and not like:
        raise UsageError("--force goes with --like.")
    keywords = fitting.keywords()
    with replacing(output, private=True) as draft:
        model = reader.open(sources, fitting.threads).fit(like=like, force=force, **keywords)
        model.save(draft)
    _log_held_back(model.graph)
    logging.getLogger("graphrec").info("saved %s: %s", output, model.algorithm.describe())


def _log_held_back(graph: "Graph") -> None:
    names = {} if graph.names is None else graph.names.dropna().to_dict()
    for ids, why, remedy in (
        (graph.fees, "fees", "--keep-product ID"),
        (graph.not_for_sale, "not for sale", "--all-for-sale"),
    ):
        if len(ids):
            labels = [f"{each}: {names[each]}" if each in names else each for each in ids]
            logging.getLogger("graphrec").info(
                "held back as %s, unless you pass %s: %s", why, remedy, listed(labels, 20)
            )


@app.command(group=MODELS)
def algorithms(*, to: OutputOptions = OutputOptions()) -> None:
    """List the algorithms, with their parameters and when to use them."""
    import pandas as pd

    from graphrec.model.registry import describe_algorithms

    with to.open() as out:
        records = describe_algorithms()
        if out.format == "table":
            out.write_text(map(describe_algorithm, records))
        elif out.format == "json":
            out.write_json(records)
        else:
            for record in records:
                record["parameters"] = " ".join(
                    f"{k}={format_parameter(v)}" for k, v in record["parameters"].items()
                )
            out.write_tables([pd.DataFrame(records).drop(columns="meanings")])
