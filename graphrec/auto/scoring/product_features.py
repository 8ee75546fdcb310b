"""The features and factors of each sold product."""

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.sales import Sales, fade
from graphrec.auto.scoring.channels import TOKEN_HALF_LIFE, Channel
from graphrec.auto.scoring.features import Activation, Product, Seeds
from graphrec.auto.scoring.walks import times_bought
from graphrec.engine.hop import Floats
from graphrec.engine.kernels import Dense

HORIZONS = (
    (0.004, Product.SALES_NOW, Product.MOMENTUM_NOW),
    (0.015, Product.SALES_SHORT, Product.MOMENTUM_SHORT),
    (RECENT := 0.06, Product.SALES_MID, Product.MOMENTUM_MID),
    (TOKEN_HALF_LIFE, Product.SALES_LONG, Product.MOMENTUM_LONG),
)
"""Half-lives, and their features. `RECENT` defines recent bestsellers."""

SHRINK, SOURCE, UNDATED_SOURCE, TARGET, MOMENTUM, PRIOR = 3, 0.6, 1.0, 0.2, 0.3, 0.05
"""As in `diffusion` at its defaults."""
RELEVANCE = 0.3
MOST_REPEATS = 20
"""The most repeat purchases that count for one consumer, so that no habit makes a staple."""

CYCLE_PRIOR = 2
"""A product's cycle counts this many consumers more, who have the shop's usual one."""

NEVER_SOLD = np.zeros(len(Product), np.float32)
"""The features of every product that has not sold."""
NEVER_SOLD[[Product.BUYERS, Product.LAST_SOLD]] = 0.25, 1


def product_features(sales: Sales, one_vote: bool) -> Dense:
    """Products by `Product`. All are free of the shop's scale, but for `BUYERS`."""
    graph, starts = sales.graph, sales.graph.edge_starts
    buyers, size = sales.buyers, len(graph.products)
    table = np.zeros((size, len(Product)), np.float32)
    table[:, Product.BUYERS] = buyers
    table[:, Product.SHARE] = buyers / buyers.sum() * 1e4
    sizes = np.repeat(np.log(np.maximum(graph.consumer_degrees, 1)), graph.consumer_degrees)
    table[:, Product.BUYER_SIZE] = np.exp(sales.sum_by_product(sizes * sales.votes) / buyers)
    table[:, Product.LIKED] = np.exp((sales.sum_by_product(sales.strengths) + 3) / (buyers + 3))
    repeats = np.diff(starts, append=len(graph.event_time)) - 1
    if one_vote:
        repeats = np.minimum(repeats, MOST_REPEATS)
    table[:, Product.REBOUGHT] = (sales.sum_by_product(repeats * sales.votes) + 0.5) / (buyers + 5)

    first, last = np.zeros(size), np.full(size, np.inf)
    np.maximum.at(first, graph.weights.indices, sales.ages_of(graph.event_time[starts]))
    np.minimum.at(last, graph.weights.indices, sales.ages)
    table[:, Product.FIRST_SOLD], table[:, Product.LAST_SOLD] = first, last
    table[:, Product.CYCLE] = _cycles(sales)
    for half_life, share, momentum in HORIZONS:
        recent = sales.recent(half_life)
        table[:, share] = recent / recent.sum() * 1e4
        table[:, momentum] = (recent * buyers.sum() / recent.sum() + 1) / (buyers + 1)

    _, viewed, _, time = graph.interest
    views = np.bincount(viewed, fade(sales.ages_of(time), RECENT), size)[:size]
    table[:, Product.INTEREST] = views / (views.sum() or 1) * 1e4
    return table


def _cycles(sales: Sales) -> Floats | float:
    """For each product, the geometric mean of its repeat buyers' mean times between purchases."""
    graph = sales.graph
    spans = sales.ages_of(graph.event_time[graph.edge_starts]) - sales.ages
    repeats = times_bought(sales) - 1
    again = (spans > 0) & (repeats > 0)
    if not again.any():
        return 0
    logs, products = np.log(spans[again] / repeats[again]), graph.weights.indices[again]
    sums, counts = (np.bincount(products, each, len(graph.products)) for each in (logs, None))
    return np.asarray(np.exp((sums + CYCLE_PRIOR * logs.mean()) / (counts + CYCLE_PRIOR)))


def bestsellers(features: Dense) -> NDArray[np.uint32]:
    """The products by their best rank in recent, all-time and the very latest sales.

    A promotion or a season can end at any moment, so no one horizon may crowd out the others.
    """
    horizons = features[:, [Product.SALES_MID, Product.SHARE, Product.SALES_SHORT]]
    ranks = np.argsort(np.argsort(-horizons, axis=0, kind="stable"), axis=0)
    return np.lexsort((ranks[:, 0], ranks.min(axis=1))).astype(np.uint32)


def source_factors(features: Dense, dated: bool) -> tuple[Dense, Dense]:
    """What a product of the history sends in each activation. A bestseller says less.

    It is the product of two tables: products by distinct discounts, and those by activations.
    """
    exponents = np.full(len(Activation), SOURCE, np.float32)
    for each in Activation:
        if each.spec.channel.spec.through == "token":
            exponents[each] = 0
        elif each.spec.seeds == Seeds.LATEST and not dated:
            # An undated history has no latest products, so these discount bestsellers more.
            exponents[each] = UNDATED_SOURCE
    distinct = np.unique(np.append(exponents, np.float32(0)))
    factors = (features[:, [Product.BUYERS]] + SHRINK) ** -distinct
    return factors, (distinct[:, None] == exponents).astype(np.float32)


def base_factors(features: Dense) -> Dense:
    """For each product, what its links are multiplied by in the base score, and what is added."""
    buyers, recent = features[:, Product.BUYERS], features[:, Product.SALES_MID]
    lift = buyers**-TARGET * features[:, Product.MOMENTUM_MID] ** MOMENTUM
    lift /= np.average(lift, weights=recent)
    return np.column_stack([lift, PRIOR * recent / recent.sum()]).astype(np.float32)


def relevance(sales: Sales) -> Dense:
    """Products by channels: how much a link to a product counts toward a place in the network."""
    graph = sales.graph
    table = np.repeat(sales.buyers[:, None] ** -RELEVANCE, len(Channel), axis=1)
    table[:, Channel.ATTRIBUTES] = sales.recent(TOKEN_HALF_LIFE) ** 0.2
    table[graph.products.isin(graph.fees)] = 0
    return table.astype(np.float32)
