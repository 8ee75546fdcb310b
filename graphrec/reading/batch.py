"""What reading one input yields."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.graph.events import Events, EventStatus
from graphrec.graph.numbering import text_hashes
from graphrec.graph.ratings import WeightKind
from graphrec.options.reading import ReadOptions
from graphrec.reading.applicability import FOR_ANY_EVENTS

_CHUNK = 100_000


class Aliases(NamedTuple):
    """What one input knows about the other names of its consumers or products."""

    links: pd.DataFrame
    """Each distinct `alias` and `id` that share a line."""
    stand_ins: "pd.Index[str]"
    """The aliases that serve as ids, since no line links them to one."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """One file, frame or network, read whole and not yet merged."""

    label: str
    """What messages call the input."""
    events: Events
    """Every row that can add to the graph or correct it, of any `EventStatus`."""
    names: "pd.Series[str]"
    """Each product's commonest name in this input, by product id."""
    digest: Callable[[], str]
    """Works out the `fingerprint`, which a single input seldom needs."""
    settled: ReadOptions
    """The options with the chosen columns and date format filled in, for a store to remember."""
    read_report: dict[str, Any]
    """`rows_read`, `rows_skipped`, the reasons and the columns chosen, as JSON values."""
    usable_options: frozenset[str]
    """The options that can have an effect on this input."""
    aliases: Mapping[str, Aliases] = field(default_factory=dict)
    """By role, what other inputs of the same call need to know a guest or a product again."""
    weight_kind: WeightKind | None = None
    """What the input itself says that its weights are."""
    unweighted: bool = False
    """Whether it has no weights, so that each purchase has 1."""
    has_event_types: bool = False
    """Whether a column says of each row what kind of event it is."""
    erasures: frozenset[str] = frozenset()
    """The hashes of consumers whom every input must leave out."""

    @property
    def fingerprint(self) -> str:
        """A digest of the events as they were read: equal for one table, however it was saved."""
        return self.digest()


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredNetwork(Batch):
    """A network of the in-memory store, with its catalogue and the options that it keeps."""

    catalogue: pd.DataFrame
    kept_products: tuple[str, ...]
    all_for_sale: bool


def make_batch(
    label: str,
    events: Events,
    *,
    names: "pd.Series[str]",
    settled: ReadOptions,
    read_report: dict[str, Any],
) -> Batch:
    """Mark the events that have neither time nor order with the fingerprint of them all."""
    digest = cache(partial(_fingerprint, events))
    bare = (events["time"].isna() & events["order"].isna()).to_numpy()
    marks = pd.Index([digest()[:16]] if bare.any() else [], dtype="str")
    source = pd.Categorical.from_codes(bare.astype(np.int8) - 1, marks)
    return Batch(
        label=label,
        events=events.assign(source=source),
        names=names,
        digest=digest,
        settled=settled,
        read_report=read_report,
        usable_options=FOR_ANY_EVENTS.union(["target_kind"] if events["kind"].any() else []),
    )


def _fingerprint(events: Events) -> str:
    """Hash each row, then the sorted hashes, so that the order of rows does not matter."""
    # The fingerprint must not depend on the minimum weight.
    lasting = (events["status"] <= EventStatus.SEEN) & (events["weight"] > 0)
    # Stores hold fingerprints, so a table of purchases must keep the one that it always had.
    rows = lasting.to_numpy(np.uint64) + 2 * events["kind"].to_numpy(np.uint64)
    for name in ("consumer", "product", "order"):
        hashes = np.append(text_hashes(events[name].cat.categories), np.uint64(0))
        _mix(rows, hashes[events[name].cat.codes])
    for name in ("weight", "time"):
        _mix(rows, events[name].to_numpy().view(np.uint64))
    rows.sort()
    return hashlib.sha256(rows.astype("<u8", copy=False).data).hexdigest()


def _mix(hashes: NDArray[np.uint64], values: NDArray[np.uint64]) -> None:
    for at in range(0, len(hashes), _CHUNK):
        chunk = slice(at, at + _CHUNK)
        hashes[chunk] = pd.util.hash_array(hashes[chunk] ^ values[chunk])
