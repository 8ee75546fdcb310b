"""Sharing out one score among the signals, by their Shapley values."""

from collections.abc import Sequence
from functools import cache
from math import comb
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.signals import POPULARITY, SIGNALS, TRENDING
from graphrec.auto.scoring.candidates import (
    ANY,
    TREND_PARTS,
    TREND_WEIGHT,
    CandidateFilter,
    Request,
    own_score,
)
from graphrec.auto.scoring.extractor import FeatureExtractor
from graphrec.auto.scoring.features import (
    BASE,
    CONSUMER,
    CUSTOM,
    FEATURES,
    MATCH,
    PAIR,
    PRODUCT,
    SIGNAL_OF,
    TREND,
    Consumer,
    Pair,
    Product,
)
from graphrec.auto.scoring.ranker import Weights, scores_of
from graphrec.auto.scoring.seeding import Seeding
from graphrec.auto.scoring.spreading import ProductTables
from graphrec.engine.kernels import Dense
from graphrec.graph.timeline import ProductSets

_SIGNAL_NUMBERS = np.array([SIGNALS.index(name) if name else -1 for name in SIGNAL_OF])
_OWN = (
    PAIR + Pair.BOUGHT_MID,
    CONSUMER + Consumer.ACTIVITY,
    PAIR + Pair.VIEWED_MID,
    CONSUMER + Consumer.INTEREST,
)


class ScoreParts(NamedTuple):
    score: float
    by_signal: dict[str, float]
    """They sum to the score. `POPULARITY` includes what any unlinked product would get."""
    reached: bool


class Baseline(NamedTuple):
    """A candidate with every signal switched off: it has no links, and sells as the median one."""

    features: Dense
    base_factors: Dense

    @classmethod
    def of(cls, tables: ProductTables) -> Self:
        features = np.zeros(FEATURES, np.float32)
        features[PRODUCT:CONSUMER] = np.median(tables.features, axis=0)
        features[TREND:PRODUCT] = features[PRODUCT + Product.SHARE]
        return cls(features, np.median(tables.base_factors, axis=0))


def attribute_score(
    extractor: FeatureExtractor,
    baseline: Baseline,
    seeding: Seeding,
    ranker: Weights,
    request: Request,
    product: int,
    custom_names: Sequence[str],
) -> ScoreParts:
    """Score a product for the request's one row with every subset of the signals switched on."""
    tables = extractor.tables
    anything = CandidateFilter(
        np.ones(len(tables.is_fee), bool), np.zeros(0, np.uint32), ANY, False
    )
    request = request._replace(barred=ProductSets.shared(1), extra=ProductSets.shared(1, [product]))
    whole = extractor.candidates(seeding, anything, request, 0).features
    # It has some activation, or else it is in the history or the cart.
    reached = bool(whole[0, :MATCH].any()) or product in request.carts.product

    names, numbers = [*SIGNALS, *custom_names], _SIGNAL_NUMBERS.copy()
    numbers[CUSTOM : CUSTOM + len(custom_names)] = range(len(SIGNALS), len(names))
    if not request.trends.size:
        numbers[numbers == names.index(TRENDING)] = -1
    present = {*numbers[whole[0] != baseline.features].tolist(), names.index(POPULARITY)}
    players = sorted(present - {-1})
    # The last column is for the features that belong to no signal.
    is_on = np.ones((2 ** len(players), len(names) + 1), bool)
    is_on[:, players] = _subsets(len(players))
    features = np.where(is_on[:, numbers], whole, baseline.features)

    own = tables.base_factors[min(product, len(tables.base_factors) - 1)]
    lift, prior = np.where(is_on[:, [names.index(POPULARITY)]], own, baseline.base_factors).T
    features[:, BASE] = (
        np.maximum(features[:, :PAIR] @ seeding.mix, 0) * lift
        + prior
        + own_score(*features.T[_OWN,])
        + features[:, TREND] * (TREND_WEIGHT / TREND_PARTS)
    )
    features[-1] = whole
    scores = scores_of(ranker, features).astype(float)
    by_signal = {names[at]: v for at, v in zip(players, shapley_values(scores), strict=True)}
    by_signal[POPULARITY] += float(scores[0])
    return ScoreParts(float(scores[-1]), by_signal, reached)


def shapley_values(worth: NDArray[np.float64]) -> list[float]:
    """Each player's mean gain over all orders of joining. `worth` is indexed by a bit a player."""
    values: list[float] = (worth @ _shapley_weights(len(worth).bit_length() - 1)).tolist()
    return values


@cache
def _subsets(players: int) -> NDArray[np.bool_]:
    return np.asarray(np.arange(2**players)[:, None] >> np.arange(players) & 1, bool)


@cache
def _shapley_weights(players: int) -> NDArray[np.float64]:
    """Subsets by players: a subset's worth is a gain to those in it, and a loss to the others."""
    members = _subsets(players)
    chances = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    others = members.sum(axis=1, keepdims=True) - members
    return np.asarray(np.where(members, chances[others], -chances[others]))
