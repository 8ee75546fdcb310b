"""What reading one input yields."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphrec.events import Events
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
