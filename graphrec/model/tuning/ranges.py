"""Where tuning looks for each algorithm's parameters."""

from typing import NamedTuple

from graphrec.graph import Graph


class SearchRange(NamedTuple):
    """The search starts from the middle of the range, and leans towards it."""

    low: float
    high: float
    log: bool = False
    whole: bool = False
    timed: bool = False
    """Whether the parameter means nothing without times."""
    half_life: bool = False
    """Whether the range is in multiples of the time that the data covers."""


def _half_lives(low: float, high: float) -> SearchRange:
    return SearchRange(low, high, log=True, timed=True, half_life=True)


_LINK_ANALYSIS = {"mix": SearchRange(0, 1), "decay": SearchRange(0.1, 1)}
_NBI = {"beta": SearchRange(-1, 1)}

SEARCH_RANGES: dict[str, dict[str, SearchRange]] = {
    "diffusion": {
        "source": SearchRange(0, 1.2),
        "consumer": SearchRange(0.15, 1.15),
        "target": SearchRange(-0.25, 0.75),
        "sharpen": SearchRange(-1.1, 0.3),
        "shrink": SearchRange(0.1, 100, log=True),
        "prior": SearchRange(0.0025, 1, log=True),
        "trend": SearchRange(-0.45, 1.05, timed=True),
        "half_life": _half_lives(0.011, 4.5),
        "history_half_life": _half_lives(0.03, 12),
        "trend_half_life": _half_lives(0.003, 0.45),
    },
    "popular": {"half_life": _half_lives(0.002, 2)},
    "user-cf": {"neighbours": SearchRange(10, 1000, log=True, whole=True)},
    "link-analysis": _LINK_ANALYSIS,
    "balanced-link-analysis": _LINK_ANALYSIS,
    "nbi": _NBI,
    "jth-nbi": _NBI,
    "hybrid": {"mix": SearchRange(0, 1)},
    "rp3beta": {"alpha": SearchRange(0, 1.5), "beta": SearchRange(0, 1)},
    "leaky-capacitor": {
        "leak": SearchRange(0.1, 1),
        "spread": SearchRange(0.1, 1),
        "iterations": SearchRange(3, 6, whole=True),
    },
    "hopfield": {
        "threshold": SearchRange(0.02, 0.6, log=True),
        "steepness": SearchRange(0.01, 0.3, log=True),
        "max_active": SearchRange(20, 1000, log=True, whole=True),
    },
    "branch-and-bound": {"firings": SearchRange(50, 3000, log=True, whole=True)},
    "pagerank": {"damping": SearchRange(0.1, 0.95)},
}

# A random holdout rewards more sharpening, and less popularity, than a holdout by time does.
_UNDATED = {
    "diffusion": {
        "source": SearchRange(0.15, 1.35),
        "consumer": SearchRange(0.05, 0.95),
        "target": SearchRange(-0.2, 0.6),
        "sharpen": SearchRange(-1.3, -0.3),
        "shrink": SearchRange(0.4, 100, log=True),
        "prior": SearchRange(0.0003, 1, log=True),
    }
}


def search_ranges(graph: Graph, algorithm: str) -> dict[str, SearchRange]:
    """The ranges that mean something on this graph, with half-lives in days."""
    ranges = SEARCH_RANGES.get(algorithm, {})
    # Not the oldest edge, since one placeholder date would set the scale.
    days = graph.period
    if not days:
        ranges = ranges | _UNDATED.get(algorithm, {})
        return {key: each for key, each in ranges.items() if not each.timed}
    return {
        key: each._replace(low=each.low * days, high=each.high * days) if each.half_life else each
        for key, each in ranges.items()
    }
