"""The one rule by which a later input joins earlier ones, in a file list and in every store."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphrec.errors import DataError
from graphrec.events import TEXT_COLUMNS, Events, Standing, concat_events

MissingLines: TypeAlias = Literal["keep", "drop"]
OnOverlap: TypeAlias = Literal["add", "replace"]
Mask: TypeAlias = NDArray[np.bool_]


def merge(
    known: Events,
    new: Events,
    *,
    missing_lines: MissingLines | None = None,
    on_overlap: OnOverlap | None = None,
) -> Events:
    """Return the events that hold once `new` has joined `known`.

    Merging the same input again changes nothing. A known event can only be affected if it shares
    a pair or an order with `new`, so a store may pass just those.
    """
    lasting = new[new["standing"] <= Standing.SEEN]
    if known.empty:
        return lasting.reset_index(drop=True)
    overlap = _Overlap(known, new)
    replaced = (
        overlap.on("consumer", "product", "time", "order", "source")
        | _replaced_by_order(overlap, missing_lines)
        | _replaced_by_pair(overlap, on_overlap)
    )
    return concat_events([known[~replaced], lasting])


class _Overlap:
    """Finds the known events that agree with a new one in some columns."""

    def __init__(self, known: Events, new: Events) -> None:
        self.known, self.new = known, new
        both = concat_events([known, new])
        self._codes = both[["time"]].assign(**{name: both[name].cat.codes for name in TEXT_COLUMNS})

    def on(self, *columns: str, among: Mask | None = None) -> Mask:
        groups = self._codes.groupby(list(columns), sort=False, dropna=False).ngroup().to_numpy()
        known, new = np.split(groups, [len(self.known)])
        return np.isin(known, new if among is None else new[among])


def _replaced_by_order(overlap: _Overlap, missing_lines: MissingLines | None) -> Mask:
    new = overlap.new
    ordered = new["order"].notna().to_numpy()
    cancelled = ordered & (new["standing"] == Standing.CANCELLED).to_numpy()
    # A return filed under its order's id is an event of its own, not a new copy of the order.
    copied = ordered & ~(new["weight"] < 0).to_numpy()
    replaced = overlap.on("order", among=cancelled) | overlap.on("order", "product", among=copied)
    missing = overlap.on("order", among=copied) & ~replaced
    if missing_lines is None:
        unexplained = missing & ~overlap.on("order", "product")
        if unexplained.any():
            line = overlap.known[unexplained].iloc[0]
            raise DataError(
                f'order "{line["order"]}" comes again without its line for "{line["product"]}". '
                "Pass --missing-lines drop if orders get edited, or --missing-lines keep if they "
                "are cut across files."
            )
    return replaced | missing if missing_lines == "drop" else replaced


def _replaced_by_pair(overlap: _Overlap, on_overlap: OnOverlap | None) -> Mask:
    known, new = overlap.known, overlap.new
    stated = ~(new["weight"] < 0).to_numpy()
    # Once either side lacks both time and order, the pair is all that the two can be compared by.
    repeated = overlap.on("consumer", "product", among=stated & new["source"].notna().to_numpy())
    repeated |= overlap.on("consumer", "product", among=stated) & known["source"].notna().to_numpy()
    if on_overlap is None:
        unexplained = repeated & ~overlap.on("consumer", "product", "time", "order", "source")
        if unexplained.any():
            event = known[unexplained].iloc[0]
            raise DataError(
                f'consumer "{event["consumer"]}" and product "{event["product"]}" come again, '
                "with no time or order id to tell a new event from a copy. "
                "Pass --on-overlap add or --on-overlap replace."
            )
    return repeated if on_overlap == "replace" else np.zeros(len(known), bool)
