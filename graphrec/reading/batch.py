"""What reading one input yields."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphrec.events import Events, Standing
from graphrec.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """One file, frame or network, read whole and not yet merged."""

    label: str
    """What messages call the input."""
    events: Events
    """Every row that can add to the graph or correct it, of any `Standing`."""
    names: "pd.Series[str]"
    """Each product's commonest name in this input, by product id."""
    fingerprint: str
    """A digest of the events: equal for the same table, however it was saved."""
    settled: ReadOptions
    """The options with the chosen columns and date format filled in, for a store to remember."""
    account: dict[str, Any]
    """`rows_read`, `rows_skipped`, the reasons and the columns chosen, as JSON values."""


def make_batch(
    label: str,
    events: Events,
    *,
    names: "pd.Series[str]",
    settled: ReadOptions,
    account: dict[str, Any],
) -> Batch:
    """Fingerprint the events, and mark with it those that have neither time nor order."""
    content = events[["consumer", "product", "weight", "time", "order"]].assign(
        # The same table under another minimum weight is still the same table.
        lasting=events["standing"] <= Standing.SEEN
    )
    hashes = pd.util.hash_pandas_object(content, index=False).to_numpy()
    fingerprint = hashlib.sha256(np.sort(hashes).astype("<u8", copy=False).data).hexdigest()
    bare = (events["time"].isna() & events["order"].isna()).to_numpy()
    source = pd.Categorical.from_codes(
        bare.astype(np.int8) - 1, pd.Index([fingerprint[:16]], dtype="str")
    )
    return Batch(
        label=label,
        events=events.assign(source=source),
        names=names,
        fingerprint=fingerprint,
        settled=settled,
        account=account,
    )
