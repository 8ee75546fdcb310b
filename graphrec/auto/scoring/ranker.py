"""The ranker: a linear term and one hidden layer, which correct the base score."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphrec.auto.scoring.features import BASE, CONSUMER, FEATURES, FLOORS, NAMES, Consumer
from graphrec.auto.scoring.named import HIDDEN, HIGH, LINEAR, LOW, TERMS, UNBOUNDED, Ranker
from graphrec.engine.compiled.arrays import paged_zeros
from graphrec.engine.compiled.jit import bound, in_place, inlined
from graphrec.engine.compiled.simd import (
    add,
    load,
    loader,
    maximum,
    minimum,
    multiply,
    rough_log2,
    splat,
    store,
    times,
    total,
)
from graphrec.engine.kernels import Dense

BIAS, OUTPUT = FEATURES, FEATURES + 1
load_features = loader(FEATURES)

_PRODUCTS, _VISITS, _CART = (
    CONSUMER + each for each in (Consumer.PRODUCTS, Consumer.VISITS, Consumer.CART)
)


class Weights(NamedTuple):
    """A `Ranker` by the positions that its features have today."""

    hidden: Dense
    """A row for each feature, and then `BIAS` and `OUTPUT`."""
    terms: Dense
    """`LINEAR`, `LOW` and `HIGH`, by features."""
    constant: float
    of_candidate: NDArray[np.uint64]
    of_list: NDArray[np.uint64]
    """These two are the features that it reads. Those of the list are the same in every row."""

    @classmethod
    def of(cls, ranker: Ranker) -> Self:
        columns = np.array([NAMES.index(name) for name in ranker.features], np.uint64)
        hidden = paged_zeros((FEATURES + 2, HIDDEN))
        hidden[[*columns.tolist(), BIAS, OUTPUT]] = ranker.table[:, :HIDDEN]
        terms = paged_zeros((TERMS, FEATURES))
        terms[LOW], terms[HIGH] = -UNBOUNDED, UNBOUNDED
        terms[:, columns] = ranker.table[:-2, HIDDEN:].T
        constant = float(ranker.table[-2, HIDDEN + LINEAR])
        own = columns < CONSUMER
        return cls(hidden, terms, constant, columns[own], columns[~own])

    def named(self) -> Ranker:
        columns = [*self.of_candidate.tolist(), *self.of_list.tolist()]
        table = np.zeros((len(columns) + 2, HIDDEN + TERMS), np.float32)
        table[:, :HIDDEN] = self.hidden[[*columns, BIAS, OUTPUT]]
        table[:-2, HIDDEN:], table[-2, HIDDEN + LINEAR] = self.terms[:, columns].T, self.constant
        return Ranker(tuple(NAMES[at] for at in columns), table)


@inlined
def add_inputs(sums: Any, hidden: Any, features: Any, row: Any, columns: Any) -> Any:
    """Add what some of a row's features send to the hidden units."""
    for column in columns:
        sums = add(sums, times(load(hidden, column), features[row, column]))
    return sums


@inlined
def output(ranker: Any, features: Any, row: Any, units: Any) -> Any:
    linear = multiply(load_features(features, row), load_features(ranker.terms, LINEAR))
    return total(linear) + total(multiply(units, load(ranker.hidden, OUTPUT)))


@in_place
def score(ranker: Weights, features: Dense, count: int, scores: Dense) -> None:
    """Score the first `count` rows, all of one list, between 0 and 1. It overwrites them."""
    hidden, terms = ranker.hidden, ranker.terms
    known = count and max(features[0, _PRODUCTS], features[0, _VISITS], features[0, _CART]) > 0
    for row in range(count):
        logs = rough_log2(add(load_features(features, row), load_features(FLOORS, 0)))
        logs = maximum(logs, load_features(terms, LOW))
        store(features, row, minimum(logs, load_features(terms, HIGH)))
    shared = load(hidden, BIAS)
    if count:
        shared = add_inputs(shared, hidden, features, 0, ranker.of_list)
    for row in range(count):
        if known:
            sums = add_inputs(shared, hidden, features, row, ranker.of_candidate)
            logit = output(ranker, features, row, maximum(sums, splat(0))) + ranker.constant
        else:
            # Training sees no visitor without a history, who gets the recent bestsellers.
            logit = features[row, BASE] * np.log(2)
        scores[row] = 1 / (1 + np.exp(-max(np.float32(logit), np.float32(-80))))


_score = bound(score)


def scores_of(ranker: Weights, features: Dense) -> Dense:
    """Of the candidates of one list."""
    scores = np.empty(len(features), np.float32)
    _score(ranker, features.copy(), len(features), scores)
    return scores
