"""The kinds of link between products. Each is a walk of two hops from a product to others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from graphrec.algorithms import signals
from graphrec.auto.scoring.numbered import Numbered

Through = Literal["buyer", "basket", "step", "viewer", "token", "network"]
"""A basket is an order or else a consumer's day, and a step is what they bought at one moment."""

FAN_OUT = 1000
"""The most products that a consumer or basket leads to. The latest stay. It bounds a bot's cost."""
TOKEN_FAN_OUT = 150
"""The most products that a token leads to. The recent bestsellers stay."""
TOKEN_HALF_LIFE = 0.25
LARGEST_STEP = 5
"""A step of more products says little of what leads to what, and costs much, so it is left out."""
FILLED_SHARE = 0.05
"""A product that is linked to this share of the catalogue needs no more neighbours."""
EXPONENT = 0.65
"""How far a consumer, basket or step with many products is discounted."""


@dataclass(frozen=True)
class Link:
    through: Through
    signal: str
    """What explanations call it."""
    half_life: float = 1 / 3
    """In periods: how quickly the purchase of the target fades."""
    offsets: Mapping[int, float] = field(default_factory=lambda: {0: 1})
    """The weights of the source's own basket or step, 0, and of the consumer's others around it."""
    power: float = 1
    """0.5, 1 or 2, to which a link's sum is raised. With 0.5, many weak links beat a strong one."""
    undated_exponent: float = EXPONENT
    """Without times nothing fades, so channels through buyers differ in their discount."""
    twice: str = ""
    """Through the network: the channel of which it takes two links in a row."""
    fills_to: int = 0
    """If set, only a product with fewer neighbours has it, and gets new ones up to this number."""

    def exponent(self, dated: bool) -> float:
        return EXPONENT if dated else self.undated_exponent


class Channel(Numbered):
    """Neighbours that go through the same kind of node are walked together, which is quicker."""

    LONG = Link("buyer", signals.SAME_BUYERS, 4, undated_exponent=0.2)
    MID = Link("buyer", signals.SAME_BUYERS, 0.2, undated_exponent=0.55)
    SHORT = Link("buyer", signals.SAME_BUYERS, 0.04, undated_exponent=1)
    SECOND = Link("network", signals.SAME_BUYERS, twice="MID")
    """What everybody nearby buys."""
    BASKET = Link("basket", signals.SAME_ORDER)
    AFTER = Link("basket", signals.BOUGHT_NEXT, offsets={1: 0.7, 2: 0.49, 3: 0.343})
    ATTRIBUTES = Link("token", signals.ATTRIBUTES, power=2)
    INTEREST = Link("viewer", signals.VIEWS, 0.2)
    """Bought by a consumer who viewed the source."""
    NEXT = Link("step", signals.BOUGHT_NEXT, offsets={1: 1}, power=0.5)
    SOON = Link("step", signals.BOUGHT_NEXT, offsets={d: 1 / d for d in range(1, 9)}, power=0.5)
    BEFORE = Link("step", signals.SAME_BUYERS, offsets={-d: 1 / d for d in range(1, 5)}, power=0.5)
    FURTHER = Link("network", signals.SAME_BUYERS, twice="LONG", fills_to=96)
    """A product with few buyers has met few of those that go with it. Its neighbours know more."""


CHANNELS = tuple(Channel.__members__)
