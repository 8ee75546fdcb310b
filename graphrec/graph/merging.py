"""The rule by which a later export joins earlier ones. `reconciling` adds the live events."""

from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.errors import DataError, printable
from graphrec.graph.events import Events, EventStatus, concat_events
from graphrec.graph.guests import join_guest_orders
from graphrec.graph.order_matching import EventMatcher, encode, group_numbers
from graphrec.options import option

MissingLines: TypeAlias = Literal["keep", "drop"]
OnOverlap: TypeAlias = Literal["add", "replace"]


class _Input(Protocol):
    @property
    def fingerprint(self) -> str: ...


InputT = TypeVar("InputT", bound=_Input)


def first_copies(inputs: Sequence[InputT]) -> list[InputT]:
    """Drop repeated inputs, since a second copy would undo the corrections after the first."""
    if len(inputs) == 1:
        return list(inputs)
    first: dict[str, InputT] = {}
    for each in inputs:
        first.setdefault(each.fingerprint, each)
    return list(first.values())


def merge_all(
    inputs: Sequence[Events],
    *,
    missing_lines: MissingLines | None = None,
    on_overlap: OnOverlap | None = None,
) -> Events:
    """Merge exports in turn, oldest first, and return the events that hold in the end.

    A known event matters only if it shares a pair or an order number with a later input, so a
    store may pass just those.
    """
    sizes = [len(table) for table in inputs]
    input_of = np.repeat(np.arange(len(sizes)), sizes)
    events = join_guest_orders(concat_events(inputs), input_of)
    holds = events["status"].to_numpy() <= EventStatus.SEEN
    if np.count_nonzero(sizes) > 1:
        encoded, bounds = encode(events), np.cumsum([0, *sizes])
        last_mention = _last_mentions(encoded, input_of)
        lacking, overlapping = np.zeros((2, len(events)), bool)
        # Only events that a later input refers to are compared, so many files stay cheap.
        known = np.empty(0, np.intp)
        for at in range(len(inputs)):
            new = np.arange(bounds[at], bounds[at + 1])
            if len(known) and len(new):
                orders = events["order"].cat.categories
                matcher = EventMatcher(encoded.iloc[known], encoded.iloc[new], orders)
                holds[known] = ~matcher.replaced()
                if missing_lines != "keep":
                    lacking[known] |= matcher.in_copied_order()
                if on_overlap != "add":
                    overlapping[known] |= matcher.overlapping()
                if missing_lines == "drop":
                    holds[known] &= ~lacking[known]
                if on_overlap == "replace":
                    holds[known] &= ~overlapping[known]
            known = np.append(known, new)
            known = known[holds[known] & (last_mention[known] > at)]
        _refuse_ambiguous(events[holds & lacking], events[holds & overlapping])
    return events if holds.all() else events[holds].reset_index(drop=True)


def _last_mentions(encoded: pd.DataFrame, input_of: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each event, the last input that could refer to it, by its pair or by its order."""

    def last_with(columns: list[str]) -> NDArray[np.intp]:
        groups = group_numbers(encoded, columns)
        last = np.zeros(len(groups), np.intp)
        np.maximum.at(last, groups, input_of)
        return last[groups]

    pair = ["consumer", "product", *(["time"] if encoded["timed"].all() else [])]
    return np.maximum(last_with(pair), last_with(["order"]) * encoded["ordered"].to_numpy())


def _refuse_ambiguous(lacking: Events, overlapping: Events) -> None:
    if len(lacking):
        line = lacking.iloc[0]
        raise DataError(
            printable(
                f'order "{line["order"]}" comes again without its line for "{line["product"]}". '
                f"Pass {option('missing_lines', 'drop')} if orders get edited, or "
                f"{option('missing_lines', 'keep')} if they are cut across files."
            )
        )
    if len(overlapping):
        event = overlapping.iloc[0]
        raise DataError(
            printable(
                f'consumer "{event["consumer"]}" and product "{event["product"]}" come again, '
                "with no time or order id to tell a new event from a copy. "
                f"Pass {option('on_overlap', 'add')} or {option('on_overlap', 'replace')}."
            )
        )
