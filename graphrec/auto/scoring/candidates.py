"""The kernels that choose one history's candidates, and work out their features."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphrec.auto.scoring.features import (
    BASE,
    CONSUMER,
    CUSTOM,
    FEATURES,
    MATCH,
    PAIR,
    PRODUCT,
    TREND,
    Activation,
    Consumer,
    Match,
    Pair,
    Product,
)
from graphrec.auto.scoring.neighbourhood import write_neighbourhoods
from graphrec.auto.scoring.product_features import NEVER_SOLD
from graphrec.auto.scoring.seeding import Seeding
from graphrec.auto.scoring.spreading import (
    BEST,
    CART_END,
    HISTORY_END,
    SEEDS,
    SHARES,
    SLOTS_END,
    ProductTables,
    Scratch,
    claim,
    load_activations,
    load_consumer,
    load_pairs,
    prefetch_product,
)
from graphrec.engine.compiled.cutting import cut_key
from graphrec.engine.compiled.heap import key_of
from graphrec.engine.compiled.jit import inlined, subroutine
from graphrec.engine.compiled.simd import (
    add,
    load,
    loader,
    maximum,
    multiply,
    prefetch_one,
    splat,
    store,
    store_at,
    total,
)
from graphrec.engine.kernels import LANES, Dense
from graphrec.graph.timeline import ProductSets, Timeline

NEW, ANY, OWNED = range(3)
"""A list may hold products that the consumer lacks, any, or only those that they have."""

BESTSELLERS = 20
"""The number of bestsellers that are always candidates."""
OWN_WEIGHT, VIEW_WEIGHT, TREND_WEIGHT = 0.3, 0.1, 0.1
"""The weights in the base score of the consumer's own purchases and views, and of live sales."""
TREND_PARTS = 10_000


class CandidateFilter(NamedTuple):
    """What the rules allow in every list."""

    allowed: NDArray[np.bool_]
    bestsellers: NDArray[np.uint32]
    """The allowed products, best first."""
    owned: int
    """`NEW`, `ANY` or `OWNED`."""
    reached_only: bool


class Request(NamedTuple):
    """A row for each list."""

    timeline: Timeline
    clocks: NDArray[np.int64]
    """The time from which each row's ages count."""
    carts: ProductSets
    barred: ProductSets
    extra: ProductSets
    """Further candidates, if the filter allows them."""
    custom: Dense
    """The scores of the user's own scorers: rows by products by scorers."""
    trends: Dense
    """`Trends.shares`, with no products unless the lists are live."""
    staleness: float


_CLOSED, _BOOST = np.float32(-1), np.float32(1000)
_load_product, _CYCLE = loader(len(Product)), PRODUCT + Product.CYCLE


def own_score(bought: Any, activity: Any, viewed: Any, interest: Any) -> Any:
    """What the base score gives a product of the history, beside its links and popularity."""
    return OWN_WEIGHT * bought / (activity + 1) + VIEW_WEIGHT * viewed / (interest + 1)


_own_score = inlined(own_score)


@inlined
def _base(factors: Any, scratch: Any, mix: Any, slot: Any, product: Any, in_history: Any) -> Any:
    links = max(total(multiply(load_activations(scratch.activations, slot), mix)), np.float32(0))
    row = min(np.int64(product), len(factors) - 1)
    score = links * factors[row, 0] + factors[row, 1]
    if slot < in_history:
        score += np.float32(
            _own_score(
                scratch.pairs[slot, Pair.BOUGHT_MID.value],
                scratch.consumer[Consumer.ACTIVITY.value],
                scratch.pairs[slot, Pair.VIEWED_MID.value],
                scratch.consumer[Consumer.INTEREST.value],
            )
        )
    return score


@inlined
def is_reached(activations: Any, slot: Any, in_history: Any) -> Any:
    return slot < in_history or total(load_activations(activations, slot)) > 0


@subroutine
def choose(
    tables: ProductTables,
    seeding: Seeding,
    eligible: CandidateFilter,
    request: Request,
    row: int,
    wanted: int,
    scratch: Scratch,
) -> int:
    """After a row's history has spread, leave its candidates' slots in `scratch.candidates`.

    First come `wanted` of them: some bestsellers, and the best by the base score. The request's
    extra ones follow. Returns their number.
    """
    slots, products, priorities = scratch.slots, scratch.products, scratch.priorities
    activations, pairs, consumer = scratch.activations, scratch.pairs, scratch.consumer
    factors = tables.base_factors
    allowed = eligible.allowed
    candidates = scratch.candidates
    scores = scratch.scores
    in_cart, in_history = scratch.used[CART_END], scratch.used[HISTORY_END]
    used = reached = scratch.used[SLOTS_END]

    for slot in range(1, in_history):
        owned = pairs[slot, Pair.TIMES.value] > 0
        if slot < in_cart or eligible.owned == (NEW if owned else OWNED):
            priorities[slot] = _CLOSED
    for entry in range(request.barred.spans[row, 0], request.barred.spans[row, 1]):
        slot, used = claim(slots, products, used, np.uint32(request.barred.product[entry]))
        priorities[slot] = _CLOSED
    found = wanted if eligible.reached_only or eligible.owned == OWNED else 0
    for product in eligible.bestsellers:
        if found == wanted:
            break
        slot, used = claim(slots, products, used, product)
        if priorities[slot] == 0:
            found += 1
            priorities[slot] = _BOOST * (found <= BESTSELLERS)

    mix = multiply(load_activations(seeding.mix, 0), load_activations(scratch.scales, SHARES))
    count, best, strongest = np.uint64(0), np.float32(0), load_activations(activations, 0)
    for slot in range(1, used):
        product = products[slot]
        if product < len(tables.network.spans) or slot < in_history:
            score = _base(factors, scratch, mix, slot, product, in_history)
            is_open = allowed[product] & (priorities[slot] >= 0)
            # A product that nothing reached, and that is barred, is as if it were not allowed.
            if slot >= in_history and (is_open or slot < reached):
                best, strongest = (
                    max(best, score),
                    maximum(strongest, load_activations(activations, slot)),
                )
            if eligible.owned == OWNED:
                is_open &= slot < in_history
            elif eligible.reached_only:
                is_open &= is_reached(activations, slot, in_history)
            candidates[count], scores[count] = product, score + priorities[slot]
            count += np.uint64(is_open)
    scales = scratch.scales
    store(scales, BEST, multiply(strongest, load_activations(scales, SHARES)))
    consumer[Consumer.BEST_BASE.value] = best if reached > in_history else 0
    consumer[Consumer.BEST_MID.value] = scales[BEST, Activation.MID.value]
    consumer[Consumer.BEST_RECENT.value] = scales[BEST, Activation.RECENT_MID.value]
    consumer[Consumer.BEST_SOON.value] = scales[BEST, Activation.LAST_SOON.value]
    consumer[Consumer.STALENESS.value] = request.staleness

    cut, chosen = 0, 0
    if 0 < wanted < count:
        cut = cut_key(candidates, scores, count, wanted, scratch.histogram, scratch.keys)
    for at in range(count if wanted else 0):
        product = candidates[at]
        candidates[chosen] = slots[product]
        chosen += key_of(scores[at], product, 0) >= cut
    for at in range(chosen):
        priorities[candidates[at]] = _CLOSED
    for entry in range(request.extra.spans[row, 0], request.extra.spans[row, 1]):
        product = np.uint32(request.extra.product[entry])
        slot, used = claim(slots, products, used, product)
        if (
            allowed[product]
            and priorities[slot] >= 0
            and (eligible.owned != OWNED or slot < in_history)
            and (slot < reached or not eligible.reached_only)
        ):
            candidates[chosen], priorities[slot] = slot, _CLOSED
            chosen += 1
    scratch.used[SLOTS_END] = used
    return chosen


@subroutine
def write_features(
    tables: ProductTables,
    seeding: Seeding,
    request: Request,
    row: int,
    count: int,
    scratch: Scratch,
    features: Dense,
) -> None:
    """Write the features of the first `count` of `scratch.candidates`, one candidate a row."""
    pairs, scales, trends = scratch.pairs, scratch.scales, request.trends
    starts, columns, values = tables.tokens
    profiles, embedding, embeddings = scratch.profiles, scratch.embedding, tables.embeddings
    in_history, custom = scratch.used[HISTORY_END], request.custom
    shares = load_activations(scales, SHARES)
    mix = multiply(load_activations(seeding.mix, 0), shares)
    blocks, sold = len(embedding) // LANES, len(embeddings)
    for at in range(count):
        prefetch_product(tables.features, scratch.products[scratch.candidates[at]])
        prefetch_one(starts, scratch.products[scratch.candidates[at]])
    for at in range(count):
        slot, start = scratch.candidates[at], at * FEATURES
        product = scratch.products[slot]
        store_at(features, start, multiply(load_activations(scratch.activations, slot), shares))
        store_at(features, start + PAIR, load_pairs(pairs, slot if slot < in_history else 0))
        for column in range(MATCH, PRODUCT):
            features[at, column] = 0
        own = (
            _load_product(tables.features, product)
            if product < sold
            else _load_product(NEVER_SOLD, 0)
        )
        store_at(features, start + PRODUCT, own)
        store_at(features, start + CONSUMER, load_consumer(scratch.consumer, 0))

        features[at, BASE] = _base(tables.base_factors, scratch, mix, slot, product, in_history)
        if product < trends.shape[1]:
            features[at, BASE] += TREND_WEIGHT * trends[0, product]
            for half_life in range(len(trends)):
                features[at, TREND + half_life] = TREND_PARTS * trends[half_life, product]
        if slot < in_history:
            since, cycle = pairs[slot, Pair.SINCE_LAST.value], features[at, _CYCLE]
            span = pairs[slot, Pair.SINCE_FIRST.value] - since
            if cycle > 0:
                features[at, PAIR + Pair.DUE.value] = since / cycle
            if span > 0:
                repeats = pairs[slot, Pair.TIMES.value] - 1
                features[at, PAIR + Pair.OWN_DUE.value] = since * repeats / span

        whole = recent = np.float32(0)
        for entry in range(np.uint64(starts[product]), np.uint64(starts[product + 1])):
            whole += profiles[np.uint32(columns[entry]), 0] * values[entry]
            recent += profiles[np.uint32(columns[entry]), 1] * values[entry]
        whole *= scales[SEEDS, Activation.ATTRIBUTES.value]
        recent *= scales[SEEDS, Activation.RECENT_ATTRIBUTES.value]
        features[at, MATCH + Match.TOKENS.value] = whole
        features[at, MATCH + Match.RECENT_TOKENS.value] = recent
        if blocks and product < sold:
            sums = splat(0)
            for block in range(blocks):
                sums = add(
                    sums,
                    multiply(load(embeddings, product * blocks + block), load(embedding, block)),
                )
            filtered = total(sums) * np.sqrt(tables.features[product, Product.BUYERS.value])
            features[at, MATCH + Match.LOW_RANK.value] = max(
                filtered * scales[SEEDS, Activation.LONG.value], 0
            )
        for scorer in range(custom.shape[2] * (product < sold)):
            features[at, CUSTOM + scorer] = custom[row, product, scorer]
    if tables.neighbourhoods:
        write_neighbourhoods(tables, count, scratch, features)
