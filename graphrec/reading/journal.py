"""A live recommender's journal as an input."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphrec.graph.events import apply_min_weight, concat_events, purchases
from graphrec.journal.address import Address
from graphrec.journal.shop import ShopData
from graphrec.journal.snapshot import Snapshot, read_snapshot
from graphrec.options.reading import ReadOptions
from graphrec.reading.batch import Batch, make_batch

_SIDES = "consumer", "product"


@dataclass(frozen=True, kw_only=True, eq=False)
class JournalBatch(Batch):
    snapshot: Snapshot

    def require_shop(self, sources: Sequence[Batch], names: "pd.Series[str]") -> None:
        """Refuse the sources of another shop. `names` are by product id."""
        if self.snapshot.shop is None or not (len(self.events) or self.erasures):
            return
        events = concat_events([each.events[purchases(each.events)] for each in sources])
        products = pd.Index(events["product"].unique(), dtype="str")
        consumers = events["consumer"].cat
        # An export of one day may have nothing but new products, which the journal has too.
        sent = [events[side].isin(self.events[side].cat.categories) for side in _SIDES]
        if 2 * np.all(sent, axis=0).sum() >= len(events):
            return
        sales = ShopData(
            products,
            names.reindex(products).dropna(),
            consumers.categories,
            consumers.codes.to_numpy(),
            events["time"].to_numpy().view(np.int64),
        )
        self.snapshot.shop.require(sales, self.snapshot.id, self.label)


def read_journal(address: Address, options: ReadOptions) -> JournalBatch:
    return journal_batch(read_snapshot(address), address.label, options)


def journal_batch(snapshot: Snapshot, label: str, options: ReadOptions) -> JournalBatch:
    """Its events were checked on arrival, so of the options only `min_weight` applies."""
    events = apply_min_weight(snapshot.events, options.min_weight)
    report = {"rows_read": len(events), "rows_skipped": 0}
    names = pd.Series(index=pd.Index([], dtype="str"), dtype="str")
    batch = make_batch(label, events, names=names, settled=options, read_report=report)
    # It is no copy of an export with the same events, since it brings erasures and its place too.
    fingerprint = hashlib.sha256(f"{snapshot.id} {batch.fingerprint}".encode()).hexdigest()
    batch = replace(batch, events=events, erasures=snapshot.erasures, digest=lambda: fingerprint)
    return JournalBatch(**vars(batch), snapshot=snapshot)
