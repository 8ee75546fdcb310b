"""Campaigns: rules with a name, which hold from date to date and on a condition."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from msgspec import Meta, Struct, field
from numpy.typing import NDArray

from graphrec.algorithms.ranked import Mask
from graphrec.errors import UsageError, quoted
from graphrec.graph import Graph
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import clean_id
from graphrec.graph.timeline import Indices
from graphrec.rules.attributes import attribute, attribute_names
from graphrec.rules.conditions import Condition
from graphrec.rules.in_view import InView, meeting_in_view, references, referred_to
from graphrec.rules.matching import meeting

MAX_BOOST = 1e6

_Text: TypeAlias = Annotated[str, Meta(min_length=1, max_length=1_000)]
_Conditions: TypeAlias = Annotated[tuple[_Text, ...], Meta(max_length=20)]
_Place: TypeAlias = Annotated[int, Meta(ge=1, le=1_000)]
_Factor: TypeAlias = Annotated[float, Meta(gt=0, le=MAX_BOOST)]


class Campaign(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Each condition of `promote`, `boost` and `hide` acts by itself."""

    name: Annotated[str, Meta(pattern=r"\S", max_length=100)]
    from_: date | None = field(default=None, name="from")
    until: date | None = None
    """The last day."""
    when: _Conditions = ()
    """The product in view, or one in the cart, must meet all of these."""
    pin: Annotated[dict[_Text, _Place], Meta(max_length=100)] = {}
    promote: _Conditions = ()
    promote_places: _Place = 1
    boost: Annotated[dict[_Text, _Factor], Meta(max_length=20)] = {}
    hide: _Conditions = ()

    def __post_init__(self) -> None:
        if "\0" in self.name:  # PostgreSQL could not store its totals.
            raise ValueError("a campaign's name cannot hold a null character")
        if self.from_ and self.until and self.until < self.from_:
            raise ValueError(f"the campaign {quoted(self.name)} ends before it starts")
        for text in (*self.when, *self.conditions):
            try:
                condition = Condition.parse(text)
            except UsageError as error:
                raise ValueError(f"{quoted(text)} {error}".rstrip(".")) from None
            if text in self.when and references(condition.values):
                raise ValueError(
                    f"`when` tests the product in view, so {quoted(text)} needs no {{}}"
                )

    @property
    def conditions(self) -> tuple[str, ...]:
        """Those that test the listed products."""
        return *self.promote, *self.boost, *self.hide

    def runs_on(self, day: date) -> bool:
        return (self.from_ or day) <= day <= (self.until or day)


class Pin(NamedTuple):
    product: int
    place: int
    """From 0."""
    campaign: str


class KeptPlaces(NamedTuple):
    products: Mask
    places: int
    campaign: str


class Effects:
    """What some running campaigns do to the products that the other rules allow.

    A part of a campaign that no product meets does nothing, and is a sentence in `idle`. Without
    `in_view`, a condition on the product in view is only checked.
    """

    def __init__(
        self, graph: Graph, campaigns: Sequence[Campaign], allowed: Mask, in_view: InView | None
    ) -> None:
        self._graph, self._in_view = graph, in_view
        self.idle: dict[str, list[str]] = {}
        """By campaign."""
        shown = (~self._meeting(each, text) for each in campaigns for text in each.hide)
        self.allowed = np.logical_and.reduce([allowed, *shown])
        self.pins = sorted(self._pins(campaigns), key=lambda pin: pin.place)
        promotions = [
            KeptPlaces(self._meeting(each, text, self.allowed), each.promote_places, each.name)
            for each in campaigns
            for text in each.promote
        ]
        self.promotions = [each for each in promotions if each.products.any()]
        boosts = [
            (self._meeting(each, text, self.allowed), factor, each.name)
            for each in campaigns
            for text, factor in each.boost.items()
        ]
        # The strongest comes last.
        self.boosts = sorted(
            (boost for boost in boosts if boost[0].any() and boost[1] != 1),
            key=lambda boost: abs(np.log(boost[1])),
        )
        self.factors = self._factors() if self.boosts else None
        """What each product's score is multiplied by."""
        self._movers = np.zeros(len(allowed), np.int16)
        self._names = [None, *(name for *_, name in self.boosts), *(p.campaign for p in self.pins)]
        for mover, (mask, _, _) in enumerate(self.boosts, 1):
            self._movers[mask] = mover
        for mover, pin in enumerate(self.pins, len(self.boosts) + 1):
            self._movers[pin.product] = mover

    def movers(self, products: Indices) -> list[str | None]:
        """For each product of one list, the campaign that moved it.

        That is its pin's, or that of the kept place that it fills, or that of its strongest boost.
        """
        movers = self._movers[products].tolist()
        names, taken = [self._names[mover] for mover in movers], set()
        for mask, places, campaign in self.promotions:
            found = mask[products].nonzero()[0].tolist()
            free = [at for at in found if movers[at] <= len(self.boosts) and at not in taken]
            for at in free[:places]:
                names[at] = campaign
                taken.add(at)
        return names

    def _factors(self) -> NDArray[np.float32]:
        factors = np.ones(len(self.allowed))
        for mask, factor, _ in self.boosts:
            factors[mask] = np.clip(factors[mask] * factor, MAX_BOOST**-2, MAX_BOOST**2)
        return factors.astype(np.float32)

    def _pins(self, campaigns: Sequence[Campaign]) -> Iterable[Pin]:
        pins: dict[int, Pin] = {}
        for campaign in campaigns:
            found = id_index(self._graph.all_products).find(map(clean_id, campaign.pin)).tolist()
            for (id_, place), product in zip(campaign.pin.items(), found, strict=True):
                if product < 0:
                    self._say(campaign, f"there is no product {quoted(id_)} to pin.")
                elif not self.allowed[product]:
                    self._say(campaign, f"the rules keep out {quoted(id_)}, so it is not pinned.")
                else:
                    pins.setdefault(product, Pin(product, place - 1, campaign.name))
        return pins.values()

    def _meeting(self, campaign: Campaign, text: str, among: Mask | None = None) -> Mask:
        found, fault = products_meeting(self._graph, text, self._in_view or {})
        if self._in_view is None and not fault and referred_to([text]):
            return np.zeros_like(found)
        if not fault and among is not None and not (found := found & among).any():
            fault = f"no product that the rules allow meets {quoted(text)}."
        if fault:
            self._say(campaign, fault)
        return found

    def _say(self, campaign: Campaign, sentence: str) -> None:
        self.idle.setdefault(campaign.name, []).append(sentence)


def products_meeting(graph: Graph, text: str, in_view: InView) -> tuple[Mask, str | None]:
    """The products that meet a campaign's condition, and the reason if there are none."""
    try:
        condition = Condition.parse(text, attribute_names(graph))
        if names := references(condition.values):
            # That one product has no match, or nothing to compare, is no fault of the campaign.
            return meeting_in_view(graph, condition, in_view) & any(map(in_view.get, names)), None
        found = meeting(condition, attribute(graph, condition.attribute))
    except UsageError as error:
        return np.zeros(len(graph.all_products), bool), f"{quoted(text)} {error}"
    return found, None if found.any() else f"no product meets {quoted(text)}."


def triggers(graph: Graph, campaign: Campaign) -> tuple[Mask, str | None]:
    """The products that meet a campaign's `when`, and the reason if there are none."""
    masks, faults = zip(*(products_meeting(graph, text, {}) for text in campaign.when), strict=True)
    found = np.logical_and.reduce(masks)
    together = None if found.any() else "no product meets all of its `when` at once."
    return found, next(filter(None, faults), together)


def sentences(idle: dict[str, list[str]]) -> list[str]:
    return [f"campaign {quoted(name)}: {each}" for name, found in idle.items() for each in found]
