"""The command that compares algorithms on held-out data."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from graphrec.cli.app import MODELS, app
from graphrec.cli.options import (
    Count,
    FitOptions,
    OutputOptions,
    RuleOptions,
    SourceOptions,
    Sources,
)
from graphrec.cli.wording import describe_run
from graphrec.errors import GraphrecError, UsageError

if TYPE_CHECKING:
    from graphrec.graph import Graph


@app.command(group=MODELS)
def evaluate(
    *sources: Sources,
    algorithm: Annotated[tuple[str, ...], Parameter(alias="-a", metavar="NAME")] = (),
    task: Annotated[tuple[str, ...], Parameter(metavar="NAME")] = (),
    replay: bool = False,
    split: Literal["time", "half", "last", "random", "top-rated"] | None = None,
    holdout: Annotated[float | None, Parameter(metavar="SHARE")] = None,
    test: Path | None = None,
    sparsity: Annotated[str | None, Parameter(metavar="SHARES")] = None,
    n: Annotated[Count | None, Parameter(name="-n")] = None,
    r_value: Annotated[bool, Parameter(negative="--no-r-value")] = True,
    lists: Annotated[tuple[Path, ...], Parameter(metavar="FILE")] = (),
    segments: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    per_consumer: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    report: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    title: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    fitting: FitOptions = FitOptions(),
    rules: RuleOptions = RuleOptions(),
    to: OutputOptions = OutputOptions(),
    reader: SourceOptions = SourceOptions(),
) -> None:
    """Judge lists on held-out purchases, beside a shop's baselines.

    Args:
        algorithm: An algorithm to judge. Repeat for more. The default is a saved model's own, or
            else auto and four classical ones. -p rp3beta.beta=0.3 sets a parameter of just one.
        task: new (the default), any, cart, anonymous-cart, arrivals, audience, or all. Repeat for
            more.
        replay: In place of a split, predict orders one by one as a live server would, and show what
            staleness costs. It judges new and any, and by default auto alone.
        split: What to hold out. The default is time, or random where there are no times.
        holdout: The share that the time and random splits hold out. The default is 0.2.
        test: Train on all of SOURCE, and hold out this file.
        sparsity: Repeat the run on these shares of all events, such as 0.1,0.2,0.4,0.7.
        n: The length of the lists. The default is 10, or 100 for an audience.
        r_value: Rank every product for the r-value, which is the default and takes time.
        lists: Also judge another system's lists, with the columns consumer, product and rank.
        segments: Give figures for each segment in this file, which has consumer and segment.
        per_consumer: Write each consumer's figures to this CSV, JSON or Parquet file.
        report: Write a report to this HTML file.
        title: What the report calls the data. The default is the names of the files.
    """
    from graphrec import evaluation
    from graphrec.evaluation.specs import find_specs
    from graphrec.export.destination import refuse_overwriting

    names, shares = _words(algorithm), _shares(sparsity)
    keywords = fitting.keywords()
    keywords["seed"] = seed = fitting.seed or 0
    # A wrong name or parameter fails here, before any long read.
    find_specs(names, fitting.parameters(), fitting.tune, seed)
    inputs = [*reader.files(sources), *rules.files(), test, *lists, segments]
    for path in filter(None, [report, per_consumer]):
        refuse_overwriting(path, inputs)
        # `evaluate` opens these two itself, but only after the source is read.
        if not path.parent.is_dir():
            raise GraphrecError(f"cannot write {path}: there is no such folder.")
    outputs = [path.resolve() for path in (report, per_consumer, to.output) if path]
    if len(set(outputs)) < len(outputs):
        raise UsageError("--report, --per-consumer and -o each need a file of their own.")

    with to.open(*inputs) as out:
        opened = reader.open(sources, fitting.threads)
        results = evaluation.evaluate(
            opened.graph,
            names or opened.model,
            task=_words(task),
            replay=replay,
            split=split,
            holdout=holdout,
            test=_read_test(test, reader) if test else None,
            sparsity=shares,
            n=n,
            r_value=r_value,
            lists=lists,
            segments=segments,
            per_consumer=per_consumer,
            report=report,
            title=title or (_title(sources) if report else None),
            **keywords,
            **rules.given(),
        )
        if out.format == "table":
            out.write_text(["\n".join("".join(describe_run(run)) for run in results.runs)])
            return
        out.write_tables([results])
        for run in results.runs:
            sentences = f"{run.title()}.", run.headline(), run.counts_sentence(), run.verdict()
            logging.getLogger("graphrec").info("%s", " ".join([*sentences, *run.staleness()]))


def _words(texts: tuple[str, ...]) -> list[str]:
    return [word.strip() for text in texts for word in text.split(",")]


def _shares(text: str | None) -> list[float]:
    try:
        return [] if text is None else [float(share) for share in text.split(",")]
    except ValueError:
        raise UsageError(f'--sparsity "{text}" is not like 0.1,0.2,0.4,0.7.') from None


def _title(sources: tuple[str, ...]) -> str:
    """A report is passed around, so it names no folder and no server."""
    names = [Path(each).name for each in sources if "://" not in each and each != "-"]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


def _read_test(path: Path, reader: SourceOptions) -> "Graph":
    """Read it with the options of SOURCE, except --as-of, which would leave nothing of it."""
    from graphrec.reading import read_like

    return read_like(path, replace(reader.reading, as_of=None))
