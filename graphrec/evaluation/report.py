"""An evaluation as one self-contained page."""

from collections.abc import Callable
from io import StringIO
from itertools import product
from typing import Any

from markupsafe import Markup
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from graphrec.evaluation.bootstrap import CONFIDENCE, RESAMPLES, Estimate
from graphrec.evaluation.metrics import METRICS
from graphrec.evaluation.results import Evaluation, Result, Run
from graphrec.pages import render

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "graphrec",
    "font.family": "sans-serif",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e2e6ec",
}


def as_html(evaluation: Evaluation) -> str:
    fullest = max(evaluation.runs, key=lambda run: run.counts["train_edges"])
    return render(
        "report.html",
        evaluation=evaluation,
        fullest=fullest,
        metrics=METRICS,
        confidence=f"{CONFIDENCE:.0%}",
        resamples=f"{RESAMPLES:,}",
        hitting=chart(lambda axes: hitting_rates(axes, fullest)),
        sparsity=chart(lambda axes: _against_sparsity(axes, evaluation)),
        coverage=chart(lambda axes: _against_coverage(axes, fullest, evaluation.n)),
    )


def chart(draw: Callable[[Axes], None]) -> Markup:
    """An SVG in which the algorithms get their colours and markers in the order drawn."""
    looks = product("os^", colormaps["tab10"](range(10)))
    markers, colours = zip(*looks, strict=True)
    with rc_context(_STYLE):
        figure = Figure(figsize=(9, 4.2), layout="constrained")
        axes = figure.add_subplot()
        axes.set_prop_cycle(marker=markers, color=colours)
        draw(axes)
        axes.set_ylim(bottom=0)
        figure.legend(loc="outside right upper", frameon=False)
        svg = StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return Markup("<svg" + svg.getvalue().partition("<svg")[2])


def hitting_rates(axes: Axes, run: Run) -> None:
    for result in run.results:
        lengths, rates = zip(*result.hitting_rates.items(), strict=True)
        axes.plot(lengths, rates, label=result.name, markevery=6, markersize=4)
    axes.set(xscale="log", xlabel="length of the list", ylabel="held-out edges within it")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _against_sparsity(axes: Axes, evaluation: Evaluation) -> None:
    """With only one training set, the length of a consumer's history stands for sparsity."""
    runs = sorted(evaluation.runs, key=lambda run: run.sparsity or 1)
    axes.set(ylabel=f"NDCG@{evaluation.n}")
    if len(runs) == 1:
        for result in runs[0].results:
            judged = {label: ndcg for label, ndcg in result.by_history.items() if ndcg is not None}
            axes.plot(list(judged), list(judged.values()), label=result.name)
        axes.set(xlabel="products in the consumer's history")
        return
    for results in zip(*(run.results for run in runs), strict=True):
        _plot_ndcg(axes, [run.sparsity or 1 for run in runs], list(results))
    axes.set(xlabel="share of all events trained on")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _against_coverage(axes: Axes, run: Run, n: int) -> None:
    for result in run.results:
        _plot_ndcg(axes, [result.figures["coverage"].value], [result])
    axes.set(xlabel="share of products ever listed", ylabel=f"NDCG@{n}", xlim=(-0.02, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _plot_ndcg(axes: Axes, places: list[float], results: list[Result]) -> None:
    figures = [result.figures["ndcg"] for result in results]
    [line] = axes.plot(places, [figure.value for figure in figures], label=results[0].name)
    lows, highs = zip(*map(Estimate.interval, figures), strict=True)
    axes.vlines(places, lows, highs, color=line.get_color(), alpha=0.5)
