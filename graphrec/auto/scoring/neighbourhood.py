"""Features from a candidate's own edges, for data without times or with short histories.

A history spreads only along the edges that its products kept. Reading the candidate's edges as
well recovers much of what pruning cut off. Other data gains nothing from this.
"""

import numpy as np

from graphrec.auto.scoring.channels import Channel
from graphrec.auto.scoring.features import MATCH, Activation, Match
from graphrec.auto.scoring.spreading import (
    HISTORY_END,
    MOST_SEEDS,
    SHARES,
    SLOTS_END,
    ProductTables,
    Scratch,
)
from graphrec.engine.compiled.jit import subroutine
from graphrec.engine.kernels import Dense

_CHANNEL, _MID = int(Channel.MID), int(Activation.MID)
# These bring typical values well above the features' floor.
_SECOND_SCALE, _LINK_SCALE, _COUNT_SCALE = 10, 50, 0.003


@subroutine
def write_neighbourhoods(
    tables: ProductTables, count: int, scratch: Scratch, features: Dense
) -> None:
    """Write these features of the first `count` of `scratch.candidates`."""
    spans, targets, weights = tables.network
    products, senders, scale = scratch.products, scratch.senders, scratch.scales[SHARES, _MID]
    discount = 0
    while not tables.source_discounts[discount, _MID]:
        discount += 1
    for slot in range(1, scratch.used[SLOTS_END]):
        product = products[slot]
        if product < len(spans):
            share = scratch.activations[slot, _MID] * scale
            senders[product, 0] = share * tables.source_factors[product, discount]
            if slot <= MOST_SEEDS and slot < scratch.used[HISTORY_END]:
                senders[product, 1] = scratch.seeds[slot, _MID] * scale
    for at in range(count):
        product = products[scratch.candidates[at]]
        second = strength = squares = links = np.float32(0)
        if product < len(spans):
            for edge in range(np.uint64(spans[product, 0]), np.uint64(spans[product, 1])):
                weight, neighbour = weights[edge, _CHANNEL], targets[edge]
                link = weight * senders[neighbour, 1]
                second += weight * senders[neighbour, 0]
                strength += link
                squares += link * link
                links += np.float32(link > 0)
        features[at, MATCH + Match.SECOND_TRIP.value] = _SECOND_SCALE * second
        features[at, MATCH + Match.STRENGTH.value] = _LINK_SCALE * strength
        features[at, MATCH + Match.NORM.value] = _LINK_SCALE * np.sqrt(squares)
        features[at, MATCH + Match.LINKS.value] = _COUNT_SCALE * links
    for slot in range(1, scratch.used[SLOTS_END]):
        senders[products[slot], 0] = senders[products[slot], 1] = 0
