"""The kernels that spread one history through the network.

Each product that the history holds or reaches gets a slot in a scratch table, the history's first,
so the cost of a list does not grow with the shop. Slot 0 stands for every other product.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.sales import FADE_FLOOR, liking
from graphrec.auto.scoring.features import Activation, Consumer, Pair, Product, Seeds
from graphrec.auto.scoring.network import ProductNetwork, load_channels, prefetch_channels
from graphrec.auto.scoring.seeding import Seeding
from graphrec.engine.compiled.arrays import paged_zeros
from graphrec.engine.compiled.cutting import BINS
from graphrec.engine.compiled.jit import inlined, subroutine
from graphrec.engine.compiled.simd import (
    add,
    load,
    loader,
    multiply,
    picker,
    prefetch_one,
    prefetcher,
    splat,
    store,
    times,
)
from graphrec.engine.kernels import LANES, Dense
from graphrec.graph import MILLISECONDS_A_DAY
from graphrec.graph.events import Kind
from graphrec.graph.timeline import ProductSets, Timeline

MOST_SEEDS = 200
"""The number of a history's latest products that spread. The rest still count as owned."""
LATELY, LAST_PRODUCTS = 0.125, 5
SHORT, MID, LAST_VISIT = 0.04, 0.2, 0.05
"""Half-lives. `LAST_PRODUCTS` is in products, and the others are in periods."""
SEED_DECAY, PURCHASE_DECAY, MOST_STEPS = 0.7, 0.85, 60
"""What each later step leaves of a seed, and of a purchase, until there are too many to count."""
CART_END, HISTORY_END, SLOTS_END = range(3)
"""Indices into `Scratch.used`."""
SHARES, SEEDS, BEST = range(3)
"""The rows of `Scratch.scales`."""

load_activations, load_pairs, load_consumer = map(loader, map(len, (Activation, Pair, Consumer)))
prefetch_pair, prefetch_product = prefetcher(2), prefetcher(len(Product))
by_activation = picker([int(each.spec.channel) for each in Activation])
"""From a link's weight in each channel to its weight for each activation."""
_ONES = np.ones(len(Activation), np.float32)
_liking = inlined(liking)


class Matrix(NamedTuple):
    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: Dense


class ProductTables(NamedTuple):
    """All that the kernels know of the products.

    Tables have a row for each sold product. `base_factors` has one more, which stands for all the
    others.
    """

    network: ProductNetwork
    features: Dense
    source_factors: Dense
    source_discounts: Dense
    base_factors: Dense
    embeddings: Dense
    tokens: Matrix
    postings: Matrix
    is_fee: NDArray[np.bool_]
    oldest: int
    periods_a_millisecond: float
    top_rating: float
    neighbourhoods: bool
    """Whether to work out the features that read a candidate's own links."""


class Scratch(NamedTuple):
    """One thread's working memory. Between lists, `clear` leaves its tables all 0."""

    slots: NDArray[np.uint32]
    """By product."""
    products: NDArray[np.uint32]
    """By slot, like the next four."""
    seeds: Dense
    activations: Dense
    pairs: Dense
    priorities: Dense
    senders: Dense
    """By product: what it would send on a second trip, and what it sent on the first."""
    fades: Dense
    """By `Seeds`: how far the event that is being read has faded."""
    profiles: Dense
    """By token: its weight in the history, and in its latest products."""
    embedding: Dense
    consumer: Dense
    scales: Dense
    """By activation: 1 / its total, 1 / its seeds' total, and its largest share."""
    used: NDArray[np.int64]
    """The number of slots in the cart, in the cart and history, and in all, counting slot 0."""
    candidates: NDArray[np.uint32]
    scores: Dense
    histogram: NDArray[np.uint32]
    keys: NDArray[np.int64]
    """These four serve the choice of candidates."""

    @classmethod
    def of(cls, tables: ProductTables) -> Self:
        size = len(tables.is_fee) + 2
        return cls(
            slots=paged_zeros(size, np.uint32),
            products=paged_zeros(size, np.uint32),
            seeds=paged_zeros((size, len(Activation))),
            activations=paged_zeros((size, len(Activation))),
            pairs=paged_zeros((size, len(Pair))),
            priorities=paged_zeros(size),
            senders=paged_zeros((size, 2)),
            fades=np.zeros(len(Seeds), np.float32),
            profiles=np.zeros((len(tables.postings.starts), 2), np.float32),
            embedding=np.zeros(tables.embeddings.shape[1], np.float32),
            consumer=np.zeros(len(Consumer), np.float32),
            scales=np.zeros((3, len(Activation)), np.float32),
            used=np.ones(3, np.int64),
            candidates=paged_zeros(size, np.uint32),
            scores=paged_zeros(size),
            histogram=np.zeros(BINS, np.uint32),
            keys=paged_zeros(size, np.int64),
        )


@inlined
def claim(slots: Any, products: Any, used: Any, product: Any) -> Any:
    """The product's slot, and the number in use once it has one. It has no branch to mispredict."""
    fresh = slots[product] == 0
    slot = np.uint32(used if fresh else slots[product])
    slots[product], products[np.uint64(used)] = slot, product
    return slot, used + fresh


@subroutine
def _fade(age: Any, half_life: Any) -> Any:
    return np.float32(np.exp2(np.float32(-age / half_life)) + FADE_FLOOR)


@subroutine
def _blend(rows: Any, factors: Any) -> Any:
    """The sum of some rows of activations, each times its factor. The first factor is 1."""
    blend = load_activations(rows, 0)
    for at in range(1, len(rows)):
        blend = add(blend, times(load_activations(rows, at), factors[at]))
    return blend


@subroutine
def read_history(
    tables: ProductTables,
    seeding: Seeding,
    timeline: Timeline,
    carts: ProductSets,
    row: int,
    now: int,
    scratch: Scratch,
) -> None:
    """Fill in the seeds, the pair features of the history's own products, and the consumer's."""
    slots, products, seeds, pairs = scratch.slots, scratch.products, scratch.seeds, scratch.pairs
    consumer, fades, used = scratch.consumer, scratch.fades, 1
    for entry in range(carts.spans[row, 0], carts.spans[row, 1]):
        slot, used = claim(slots, products, used, np.uint32(carts.product[entry]))
        weights = times(load_activations(_ONES, 0), np.float32(carts.weight[entry]))
        store(seeds, slot, add(load_activations(seeds, slot), weights))
    scratch.used[CART_END], consumer[Consumer.CART.value] = used, used - 1

    first, last = timeline.spans[row, 0], timeline.spans[row, 1]
    moment, day, steps, idle, age = 0, 0, 0, np.float32(0), np.float32(0)
    short = mid = last_visit = by_steps = np.float32(0)
    bought = viewed = load_activations(seeds, 0)
    for event in range(last - 1, first - 1, -1):
        time = max(timeline.time[event], tables.oldest)
        if time != moment or not steps:
            moment = time
            age = np.float32(max(now - time, 0) * tables.periods_a_millisecond)
            idle = idle if steps else age
            consumer[Consumer.VISITS.value] += time // MILLISECONDS_A_DAY != day
            day = time // MILLISECONDS_A_DAY
            short, mid = _fade(age, SHORT), _fade(age, MID)
            last_visit = _fade(age - idle, LAST_VISIT)
            counts = np.float32(steps < MOST_STEPS)
            by_steps = np.float32(by_steps * PURCHASE_DECAY * counts if steps else 1)
            later = used - scratch.used[CART_END]
            fades[Seeds.LATELY.value] = _fade(age - idle, LATELY)
            fades[Seeds.LATEST.value] = (
                _fade(later, LAST_PRODUCTS) if tables.periods_a_millisecond else 1
            )
            fades[Seeds.STEPS.value] = (
                fades[Seeds.STEPS.value] * SEED_DECAY * counts if steps else 1
            )
            fades[Seeds.LAST_STEP.value], fades[Seeds.STEP_BEFORE.value] = steps == 0, steps == 1
            bought, viewed = _blend(seeding.bought, fades), _blend(seeding.viewed, fades)
            steps += 1
        product = np.uint32(timeline.product[event])
        slot, used = claim(slots, products, used, product)
        if timeline.kind[event] != Kind.PURCHASE.value:
            if pairs[slot, Pair.VIEWED_MID.value] == 0:
                store(seeds, slot, add(load_activations(seeds, slot), viewed))
            pairs[slot, Pair.VIEWED_SHORT.value] += short
            pairs[slot, Pair.VIEWED_MID.value] += mid
            pairs[slot, Pair.WANTED.value] += mid * (timeline.kind[event] != Kind.VIEW.value)
            consumer[Consumer.INTEREST.value] += mid
            continue
        liked = np.float32(
            _liking(timeline.weight[event], tables.top_rating) if tables.top_rating else 1
        )
        if pairs[slot, Pair.TIMES.value] == 0:
            store(seeds, slot, add(load_activations(seeds, slot), times(bought, liked)))
            pairs[slot, Pair.SINCE_LAST.value], pairs[slot, Pair.PLACE.value] = age, 1 / steps
            consumer[Consumer.PRODUCTS.value] += 1
        elif pairs[slot, Pair.SINCE_FIRST.value] == age:
            continue
        pairs[slot, Pair.TIMES.value] += 1
        pairs[slot, Pair.SINCE_FIRST.value] = age
        pairs[slot, Pair.BOUGHT_SHORT.value] += short * liked
        pairs[slot, Pair.BOUGHT_MID.value] += mid * liked
        pairs[slot, Pair.BOUGHT_LAST_VISIT.value] += last_visit * liked
        pairs[slot, Pair.BOUGHT_STEPS.value] += by_steps * liked
        consumer[Consumer.PURCHASES.value] += 1
        consumer[Consumer.ACTIVITY.value] += mid
    consumer[Consumer.IDLE.value], consumer[Consumer.TENURE.value] = idle, age
    consumer[Consumer.STEPS.value] = steps
    scratch.used[HISTORY_END] = used


@subroutine
def spread(tables: ProductTables, seeding: Seeding, scratch: Scratch) -> None:
    """Send the seeds along the network, and sum the history's tokens and embeddings."""
    slots = scratch.slots
    products = scratch.products
    seeds = scratch.seeds
    activations = scratch.activations
    spans, targets, weights = tables.network
    tokens, postings, profiles = tables.tokens, tables.postings, scratch.profiles
    used, senders = scratch.used[HISTORY_END], min(scratch.used[HISTORY_END], MOST_SEEDS + 1)
    all_seeds, sold, mainstream, peer_size = load_activations(seeds, 0), 0, 0.0, 0.0
    # In a large shop most of the time is a wait for memory, so it is asked for ahead.
    for slot in range(1, senders):
        prefetch_pair(spans, products[slot])
        prefetch_product(tables.features, products[slot])
        prefetch_one(tables.source_factors, products[slot] * len(tables.source_discounts))
        prefetch_one(tokens.starts, products[slot])
    for slot in range(1, senders):
        source = products[slot]
        if tables.is_fee[source]:
            store(seeds, slot, load_activations(seeds, 0))
            continue
        all_seeds = add(all_seeds, load_activations(seeds, slot))
        whole = seeds[slot, Activation.ATTRIBUTES.value]
        recent = seeds[slot, Activation.RECENT_ATTRIBUTES.value]
        for entry in range(tokens.starts[source], tokens.starts[source + 1]):
            token, value = tokens.columns[entry], tokens.values[entry]
            profiles[token, 0] += whole * value
            profiles[token, 1] += recent * value
            # A product that has never sold has no edges, so it walks through its tokens instead.
            for edge in range(
                postings.starts[token], postings.starts[token + 1] * (source >= len(spans))
            ):
                target, used = claim(slots, products, used, np.uint32(postings.columns[edge]))
                link = (value * postings.values[edge]) ** 2
                activations[target, Activation.ATTRIBUTES.value] += whole * link
                activations[target, Activation.RECENT_ATTRIBUTES.value] += recent * link
        if source >= len(spans):
            continue
        sold += 1
        mainstream += np.log(tables.features[source, Product.SHARE.value])
        peer_size += np.log(tables.features[source, Product.BUYER_SIZE.value])
        blocks = len(scratch.embedding) // LANES
        weight = seeds[slot, Activation.LONG.value] / np.sqrt(
            tables.features[source, Product.BUYERS.value]
        )
        for block in range(blocks):
            factors = times(load(tables.embeddings, source * blocks + block), weight)
            store(scratch.embedding, block, add(load(scratch.embedding, block), factors))
        discounts = _blend(tables.source_discounts, tables.source_factors[source])
        sent = multiply(load_activations(seeds, slot), discounts)
        store(seeds, slot, sent)
        following = min(products[min(slot + 1, senders - 1)], len(spans) - 1)
        ahead = spans[following, 0] - spans[source, 0]
        for edge in range(np.uint64(spans[source, 0]), np.uint64(spans[source, 1])):
            prefetch_channels(weights, np.int64(edge) + ahead)
            prefetch_one(targets, np.int64(edge) + ahead)
            prefetch_pair(tables.base_factors, targets[edge])
            target, used = claim(slots, products, used, targets[edge])
            arriving = multiply(by_activation(load_channels(weights, edge)), sent)
            store(activations, target, add(load_activations(activations, target), arriving))
    scratch.used[SLOTS_END] = used

    sums = load_activations(activations, 0)
    for slot in range(1, used):
        sums = add(sums, load_activations(activations, slot))
    scales, consumer = scratch.scales, scratch.consumer
    store(scales, SEEDS, all_seeds)
    store(scales, SHARES, add(sums, multiply(all_seeds, load_activations(seeding.priors, 0))))
    consumer[Consumer.EVIDENCE.value] = scales[SHARES, Activation.LONG.value] / max(sold, 1)
    consumer[Consumer.MAINSTREAM.value] = np.exp(mainstream / max(sold, 1))
    consumer[Consumer.PEER_SIZE.value] = np.exp(peer_size / max(sold, 1))
    for at in range(BEST):
        for column in range(scales.shape[1]):
            scales[at, column] = 1 / scales[at, column] if scales[at, column] > 1e-20 else 0


@subroutine
def clear(tables: ProductTables, scratch: Scratch) -> None:
    tokens, nothing = tables.tokens, load_activations(scratch.seeds, 0)
    for slot in range(1, scratch.used[HISTORY_END]):
        store(scratch.seeds, slot, nothing)
        store(scratch.pairs, slot, load_pairs(scratch.pairs, 0))
        source = scratch.products[slot]
        for entry in range(tokens.starts[source], tokens.starts[source + 1] * (slot <= MOST_SEEDS)):
            token = tokens.columns[entry]
            scratch.profiles[token, 0] = scratch.profiles[token, 1] = 0
    for slot in range(1, scratch.used[SLOTS_END]):
        scratch.slots[scratch.products[slot]] = scratch.priorities[slot] = 0
        store(scratch.activations, slot, nothing)
    for block in range(len(scratch.embedding) // LANES):
        store(scratch.embedding, block, splat(0))
    store(scratch.consumer, 0, times(load_consumer(scratch.consumer, 0), np.float32(0)))
