"""All that the ranker knows of a candidate. It sees each feature's logarithm.

Each feature is declared here, once. docs/extending.md shows how to add one.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np

from graphrec.algorithms.signals import (
    ATTRIBUTES,
    OWN_PURCHASES,
    POPULARITY,
    SAME_BUYERS,
    TRENDING,
    VIEWS,
)
from graphrec.auto.scoring.channels import Channel
from graphrec.auto.scoring.numbered import Numbered


@dataclass(frozen=True)
class Feature:
    signal: str | None = None
    """The signal that explanations credit it to. With None, it is always there."""
    floor: float = 1e-3
    """Added before the logarithm is taken. A feature that is far below it reads as absent."""


class Seeds(IntEnum):
    """The ways to weigh the products of a history. A step is what happened at one moment."""

    ALL = 0
    LATELY = 1
    """Faded by the time before the consumer's last event."""
    LATEST = 2
    """Faded by the number of products that came after."""
    STEPS = 3
    """Faded by the number of steps that came after."""
    LAST_STEP = 4
    STEP_BEFORE = 5


@dataclass(frozen=True)
class Spread:
    """What reaches a candidate when some seeds spread through a channel, as a share of all."""

    channel: Channel
    seeds: Seeds
    mix: float = 0
    """Its weight in the base score."""
    cart_mix: float = 0
    """The same with a cart, which takes the place of all seeds but `ALL` and `LATELY`."""
    prior: float = 0
    """Added to the total for each seed, so that a few weak links are no large share."""
    floor: float = 2e-5

    @property
    def signal(self) -> str:
        return str(self.channel.spec.signal)


class Activation(Numbered):
    LONG = Spread(Channel.LONG, Seeds.ALL, 0.15)
    MID = Spread(Channel.MID, Seeds.ALL, 0.4, 0.3)
    SHORT = Spread(Channel.SHORT, Seeds.ALL, 0.2, 0.1)
    SECOND = Spread(Channel.SECOND, Seeds.ALL, -0.15, -0.1)
    BASKET = Spread(Channel.BASKET, Seeds.LATELY, 0.1, 0.05)
    AFTER = Spread(Channel.AFTER, Seeds.LATELY)
    ATTRIBUTES = Spread(Channel.ATTRIBUTES, Seeds.LATELY, 0.05, 0.02)
    INTEREST = Spread(Channel.INTEREST, Seeds.LATELY, 0.1, 0.1)

    RECENT_LONG = Spread(Channel.LONG, Seeds.LATEST)
    RECENT_MID = Spread(Channel.MID, Seeds.LATEST, 0.1, 0.15)
    RECENT_SHORT = Spread(Channel.SHORT, Seeds.LATEST, 0, 0.05)
    RECENT_SECOND = Spread(Channel.SECOND, Seeds.LATEST, 0, -0.05)
    RECENT_BASKET = Spread(Channel.BASKET, Seeds.LATEST, 0, 0.4)
    RECENT_AFTER = Spread(Channel.AFTER, Seeds.LATEST, 0.1)
    RECENT_ATTRIBUTES = Spread(Channel.ATTRIBUTES, Seeds.LATEST, 0.05, 0.08)
    RECENT_INTEREST = Spread(Channel.INTEREST, Seeds.LATEST, 0.05)

    LAST_NEXT = Spread(Channel.NEXT, Seeds.LAST_STEP, 0.1, prior=1, floor=2e-4)
    LAST_SOON = Spread(Channel.SOON, Seeds.LAST_STEP, 0.3, prior=1, floor=2e-4)
    LAST_BEFORE = Spread(Channel.BEFORE, Seeds.LAST_STEP, 0.1, prior=1, floor=2e-4)
    LAST_FURTHER = Spread(Channel.FURTHER, Seeds.LAST_STEP, 0.3)
    PREVIOUS_SOON = Spread(Channel.SOON, Seeds.STEP_BEFORE, prior=1, floor=2e-4)
    RECENT_NEXT = Spread(Channel.NEXT, Seeds.STEPS, prior=1, floor=2e-4)
    RECENT_SOON = Spread(Channel.SOON, Seeds.STEPS, 0.4, prior=1, floor=2e-4)
    RECENT_BEFORE = Spread(Channel.BEFORE, Seeds.STEPS, 0.2, prior=1, floor=2e-4)


class Pair(Numbered):
    """What the history says of one of its own products. Times are in periods."""

    TIMES = Feature(OWN_PURCHASES, 0.1)
    SINCE_LAST = Feature(OWN_PURCHASES)
    SINCE_FIRST = Feature(OWN_PURCHASES)
    BOUGHT_SHORT = Feature(OWN_PURCHASES)
    BOUGHT_MID = Feature(OWN_PURCHASES)
    BOUGHT_LAST_VISIT = Feature(OWN_PURCHASES)
    BOUGHT_STEPS = Feature(OWN_PURCHASES, 0.01)
    """Purchases, faded by the steps since."""
    PLACE = Feature(OWN_PURCHASES, 0.01)
    """1 if it was last bought in the last step, 1/2 in the one before, and so on."""
    DUE = Feature(OWN_PURCHASES, 0.03)
    """The time since it was bought, over the product's `CYCLE`."""
    OWN_DUE = Feature(OWN_PURCHASES, 0.03)
    """The same over the consumer's own mean time between purchases of it."""
    VIEWED_SHORT = Feature(VIEWS)
    VIEWED_MID = Feature(VIEWS, 0.1)
    WANTED = Feature(VIEWS, 0.1)
    """Put in a cart, or among the favourites."""


class Match(Numbered):
    """Worked out for each candidate."""

    BASE = Feature(None, 1e-9)
    """The activations at fixed weights. It picks the candidates, and the ranker corrects it."""
    TOKENS = Feature(ATTRIBUTES, 5e-3)
    RECENT_TOKENS = Feature(ATTRIBUTES, 5e-3)
    LOW_RANK = Feature(SAME_BUYERS)
    SECOND_TRIP = Feature(SAME_BUYERS)
    """This and the next three read the candidate's own links, in undated or sparse data."""
    STRENGTH = Feature(SAME_BUYERS)
    """The sum of its links to the history. The next two are their Euclidean norm and number."""
    NORM = Feature(SAME_BUYERS)
    LINKS = Feature(SAME_BUYERS)


class Custom(Numbered):
    """The user's own signals, which explanations call by their own names."""

    FIRST = Feature()
    SECOND = Feature()
    THIRD = Feature()


class Trend(Numbered):
    """A live list's `Trends.shares`, in parts of 10,000."""

    HOUR = Feature(TRENDING, 0.01)
    HOURS_6 = Feature(TRENDING, 0.01)
    DAY = Feature(TRENDING, 0.01)
    DAYS_4 = Feature(TRENDING, 0.01)
    DAYS_16 = Feature(TRENDING, 0.01)
    DAYS_64 = Feature(TRENDING, 0.01)


class Product(Numbered):
    BUYERS = Feature(POPULARITY)
    SHARE = Feature(POPULARITY)
    BUYER_SIZE = Feature(POPULARITY)
    FIRST_SOLD = Feature(POPULARITY)
    LAST_SOLD = Feature(POPULARITY)
    REBOUGHT = Feature(POPULARITY)
    CYCLE = Feature(POPULARITY)
    """The usual time until a consumer buys it again."""
    INTEREST = Feature(POPULARITY)
    LIKED = Feature(POPULARITY)
    SALES_NOW = Feature(POPULARITY)
    SALES_SHORT = Feature(POPULARITY)
    SALES_MID = Feature(POPULARITY)
    SALES_LONG = Feature(POPULARITY)
    MOMENTUM_NOW = Feature(POPULARITY)
    MOMENTUM_SHORT = Feature(POPULARITY)
    MOMENTUM_MID = Feature(POPULARITY)
    MOMENTUM_LONG = Feature(POPULARITY)


class Consumer(Numbered):
    """The same for all the candidates of a list."""

    PRODUCTS = Feature(floor=0.5)
    VISITS = Feature(floor=0.5)
    PURCHASES = Feature(floor=0.5)
    STEPS = Feature(floor=0.5)
    IDLE = Feature()
    TENURE = Feature()
    ACTIVITY = Feature(floor=0.3)
    MAINSTREAM = Feature()
    PEER_SIZE = Feature()
    CART = Feature(floor=0.3)
    INTEREST = Feature(floor=0.3)
    BEST_BASE = Feature()
    EVIDENCE = Feature()
    BEST_MID = Feature()
    BEST_RECENT = Feature()
    BEST_SOON = Feature()
    STALENESS = Feature()
    """The time since the model's last purchase, which tells how far to trust it over trends."""


BLOCKS = Activation, Pair, Match, Custom, Trend, Product, Consumer
_, PAIR, MATCH, CUSTOM, TREND, PRODUCT, CONSUMER, FEATURES = accumulate(map(len, BLOCKS), initial=0)
"""Where each block starts in a candidate's row, and the row's length."""

_ALL: list[Numbered] = [feature for block in BLOCKS for feature in block]
NAMES = tuple(f"{type(each).__name__}.{each.name}".lower() for each in _ALL)
SIGNAL_OF = np.array([each.spec.signal for each in _ALL], object)
FLOORS = np.array([each.spec.floor for each in _ALL], np.float32)
BASE = MATCH + Match.BASE
