"""How far each figure could be from the one that other consumers would have given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphrec.evaluation.metrics import Floats, Key, Metrics

RESAMPLES = 1000
CONFIDENCE = 0.95

_AT_A_TIME = 50

# A resample repeats consumers, which always makes lists look more alike. Only the spread counts.
_RECENTRED = "coverage", "personalisation"


class Estimate(NamedTuple):
    value: float
    resampled: Floats

    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)

    def less(self, other: "Estimate") -> "Estimate":
        """The paired difference, since every system is judged on the same resamples."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def estimates(systems: Sequence[Metrics], seed: int) -> list[dict[Key, Estimate]]:
    size, random = len(systems[0].hits), np.random.default_rng(seed)
    batches = []
    for _ in range(RESAMPLES // _AT_A_TIME):
        draws = random.integers(size, size=(_AT_A_TIME, size))
        # Column by column in memory, which is how a sparse product reads it.
        counts = np.array([np.bincount(draw, minlength=size) for draw in draws], float, order="F")
        batches.append([metrics.of(counts) for metrics in systems])

    found: list[dict[Key, Estimate]] = [{} for _ in systems]
    for at, metrics in enumerate(systems):
        for key, [value] in metrics.of(np.ones((1, size))).items():
            resampled = np.concatenate([batch[at][key] for batch in batches])
            if key in _RECENTRED:
                resampled = np.clip(resampled - np.median(resampled) + value, 0, 1)
            found[at][key] = Estimate(float(value), resampled)
    return found
