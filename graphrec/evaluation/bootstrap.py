"""How far each figure could be from the one that other consumers would have given."""

from typing import NamedTuple

import numpy as np

from graphrec.engine.hop import Floats
from graphrec.evaluation.metrics import Metrics

RESAMPLES = 1000
CONFIDENCE = 0.95

_AT_A_TIME = 20

# A resample repeats consumers, which always makes lists look more alike. Only the spread counts.
_RECENTRED = "coverage", "personalisation"


class Estimate(NamedTuple):
    value: float
    resampled: Floats

    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)

    def less(self, other: "Estimate") -> "Estimate":
        """The paired difference, since one seed draws the same consumers for every algorithm."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def estimates(metrics: Metrics, seed: int) -> dict[str, Estimate]:
    consumers, random = len(metrics.holdout.consumers), np.random.default_rng(abs(seed))

    def draw() -> Floats:
        return np.bincount(random.integers(consumers, size=consumers), minlength=consumers) * 1.0

    batches = [
        metrics.of(np.array([draw() for _ in range(_AT_A_TIME)]))
        for _ in range(RESAMPLES // _AT_A_TIME)
    ]
    found = {}
    for name, [value] in metrics.of(np.ones((1, consumers))).items():
        resampled = np.concatenate([batch[name] for batch in batches])
        if name in _RECENTRED:
            resampled = np.clip(resampled - np.median(resampled) + value, 0, 1)
        found[name] = Estimate(float(value), resampled)
    return found
