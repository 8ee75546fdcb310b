"""Fitting a ranker to examples by gradient descent on a softmax over each list's candidates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphrec.auto.scoring.features import BASE, CONSUMER, FEATURES
from graphrec.auto.scoring.named import HIDDEN, HIGH, LINEAR, LOW, TERMS, UNBOUNDED, Ranker
from graphrec.auto.scoring.ranker import BIAS, OUTPUT, Weights, add_inputs, load_features, output
from graphrec.engine.compiled.arrays import paged_zeros
from graphrec.engine.compiled.jit import inlined, kernel
from graphrec.engine.compiled.simd import add, exceeds, load, maximum, multiply, splat, store, times
from graphrec.engine.kernels import Dense

PRECISION = 1 / 512
BATCH = 32
STEPS, LISTS, MOST_LENGTH = 640, 4500, 2.5
"""So many steps suit so many lists. More lists get more steps, up to this factor."""
MOST_EPOCHS = 12
RATE = 0.015
DECAY = 0.3
INIT = 0.1
LEAST_RANGE = 0.01
"""A feature whose logarithm varies by less is left out, or it would get a weight by chance."""
NORMALISING = 0.01
"""The pull on each list's scores to sum to 1 (Devlin et al. 2014), which keeps them readable."""


class Examples(NamedTuple):
    """Lists of candidates, one candidate a row."""

    sizes: NDArray[np.int64]
    """The number of rows in each list."""
    weights: Dense
    """How often each list is drawn."""
    features: NDArray[np.int16]
    """Their logarithms in steps of `PRECISION`, which halves the memory that training takes."""
    labels: Dense
    """How far each row is a right answer. They sum to 1 in each list."""
    offsets: Dense
    """The logarithm of the number of products that a sampled row stands for."""


def fit_ranker(examples: Examples, random: np.random.Generator, effort: int = 1) -> Ranker:
    """By AdamW (Loshchilov and Hutter 2019), from a ranker that orders by the base score.

    `effort` multiplies the steps, which are then shorter, and share the same weight decay.
    """
    sample = examples.features[:: len(examples.features) // 20_000 + 1] * np.float32(PRECISION)
    low, high, mean = sample.min(axis=0), sample.max(axis=0), sample.mean(axis=0, dtype=float)
    varies = high - low > LEAST_RANGE
    varies[BASE], low[BASE], high[BASE] = True, -UNBOUNDED, UNBOUNDED
    scale = varies / (sample.std(axis=0, dtype=float) + 0.05)
    offsets = examples.offsets + np.float32(np.log(2) * PRECISION) * examples.features[:, BASE]
    standard = np.array([mean / PRECISION, scale * PRECISION], np.float32)

    parameters, ranker = _blank(varies)
    hidden, terms = ranker.hidden, ranker.terms
    hidden[:FEATURES] = random.normal(0, INIT, (FEATURES, HIDDEN))
    hidden[OUTPUT] = random.normal(0, 0.01, HIDDEN)
    _descend(parameters, ranker, examples._replace(offsets=offsets), standard, random, effort)

    # From here on the ranker takes features as they come.
    hidden[:FEATURES] *= scale[:, None]
    hidden[BIAS] -= (mean[:, None] * hidden[:FEATURES]).sum(axis=0)
    terms[LINEAR] *= scale
    terms[LOW], terms[HIGH] = low, high
    constant = -(mean * terms[LINEAR]).sum()
    terms[LINEAR, BASE] += np.log(2)
    return ranker._replace(constant=constant).named()


def _blank(reads: NDArray[np.bool_]) -> tuple[Dense, Weights]:
    """Zeros as one array, and as the weights of a ranker that reads some features."""
    parameters = paged_zeros((FEATURES + 2) * HIDDEN + TERMS * FEATURES)
    hidden, terms = np.split(parameters, [-TERMS * FEATURES])
    columns = np.flatnonzero(reads).astype(np.uint64)
    own, shared = columns[columns < CONSUMER], columns[columns >= CONSUMER]
    return parameters, Weights(
        hidden.reshape(-1, HIDDEN), terms.reshape(TERMS, -1), 0.0, own, shared
    )


def _descend(
    parameters: Dense,
    ranker: Weights,
    examples: Examples,
    standard: Dense,
    random: np.random.Generator,
    effort: int,
) -> None:
    lists, starts = len(examples.sizes), np.cumsum(examples.sizes) - examples.sizes
    length = effort * min(max(lists / LISTS, 1), MOST_LENGTH)
    steps = min(int(length * STEPS), MOST_EPOCHS * lists // BATCH + 1)
    chances = examples.weights / examples.weights.sum(dtype=float)
    drawn = np.searchsorted(np.cumsum(chances), (np.arange(steps * BATCH) + 0.5) / (steps * BATCH))
    batches = random.permutation(np.minimum(drawn, lists - 1)).reshape(steps, BATCH)
    gradient, slopes = _blank(np.zeros(FEATURES, bool))
    first, second = np.zeros((2, len(gradient)), np.float32)
    for step, batch in enumerate(batches, 1):
        gradient[:] = 0
        _add_gradient(ranker, examples, standard, starts, batch, NORMALISING, slopes)
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient**2 - second)
        rate = RATE / length**0.5 * min(step / 20, 1) * (1 - (step - 1) / steps)
        direction = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-6)
        parameters -= rate * (direction + DECAY / effort * parameters)


@inlined
def _add_to(table: Any, row: Any, values: Any) -> None:
    store(table, row, add(load(table, row), values))


@kernel
def _add_gradient(
    ranker: Weights,
    examples: Examples,
    standard: Dense,
    starts: NDArray[np.int64],
    batch: NDArray[np.int64],
    normalising: float,
    gradient: Weights,
) -> None:
    """`standard` has what to take from each feature, and what then to multiply it by."""
    sizes, _, stored, labels, offsets = examples
    weights, slopes = ranker.hidden, gradient.hidden
    longest = 0
    for example in batch:
        longest = max(longest, sizes[example])
    hidden, logits = np.empty((longest, HIDDEN), np.float32), np.empty(longest, np.float32)
    features = np.empty((longest, FEATURES), np.float32)
    for example in batch:
        first, count = starts[example], sizes[example]
        for at in range(count):
            row = stored[first + at]
            for column in range(FEATURES):
                features[at, column] = (np.float32(row[column]) - standard[0, column]) * standard[
                    1, column
                ]
        shared = add_inputs(load(weights, BIAS), weights, features, 0, ranker.of_list)
        highest, whole = -np.inf, 0.0
        for at in range(count):
            sums = add_inputs(shared, weights, features, at, ranker.of_candidate)
            units = maximum(sums, splat(0))
            store(hidden, at, units)
            logits[at] = output(ranker, features, at, units) + offsets[first + at]
            highest = max(highest, logits[at])
        for at in range(count):
            logits[at] = np.exp(logits[at] - highest)
            whole += logits[at]
        factor = (1 + 2 * normalising * (np.log(whole) + highest)) / whole
        # From here on, `hidden` holds the error that reaches each unit.
        all_passed = splat(0)
        for at in range(count):
            error, units = logits[at] * factor - labels[first + at], load(hidden, at)
            passed = times(multiply(exceeds(units, splat(0)), load(weights, OUTPUT)), error)
            store(hidden, at, passed)
            all_passed = add(all_passed, passed)
            _add_to(slopes, OUTPUT, times(units, error))
            linear = times(load_features(features, at), error)
            store(gradient.terms, LINEAR, add(load_features(gradient.terms, LINEAR), linear))
        _add_to(slopes, BIAS, all_passed)
        for column in ranker.of_list:
            _add_to(slopes, column, times(all_passed, features[0, column]))
        for column in ranker.of_candidate:
            sums = load(slopes, column)
            for at in range(np.uint64(count)):
                sums = add(sums, times(load(hidden, at), features[at, column]))
            store(slopes, column, sums)
