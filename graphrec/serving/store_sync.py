"""Keeping Neo4j and a server in step: the journal flows there, and products flow back."""

import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphrec.errors import StoreError, loses_most
from graphrec.graph.availability import FOR_SALE
from graphrec.graph.catalogue import Catalogue, to_values
from graphrec.journal.journal import Journal
from graphrec.journal.product_changes import outdated
from graphrec.serving.jobs import Job
from graphrec.serving.live.delivery import Delivery
from graphrec.serving.model_sources import Neo4jSource
from graphrec.serving.state_folder import Cells, Followed, StateFolder

if TYPE_CHECKING:
    from graphrec.stores.neo4j.store import Neo4jStore

READING_SHARE = 0.1
"""The products are read again and again, for at most this share of the time."""


class StoreSync:
    """It has its own connection, so a fit cannot block it."""

    def __init__(self, source: Neo4jSource, folder: StateFolder, journal: Journal) -> None:
        self._source, self._folder, self._journal = source, folder, journal
        self._checked: object = None
        self._next_reading = 0.0
        self._served: tuple[str, Catalogue] = "", pd.DataFrame()
        self._followed = folder.followed()

    def jobs(self) -> Iterator[Job]:
        yield Job(self._deliver, "writes wait in the journal", at_stop=True)
        # A separate catalogue overrides the database's attributes.
        if not self._source.options.get("products"):
            yield Job(self._follow_products, "changes to products in Neo4j wait", every=1)

    def _deliver(self) -> None:
        release = self._folder.require_release()
        if (latest := (self._store.erasures(), release.file)) != self._checked:
            served = self._folder.open(release).graph.consumers
            self._delivery.adopt_erasures([*served, *self._journal.consumers()])
            self._checked = latest
        self._delivery.send_all()

    def _follow_products(self) -> None:
        """Neo4j Community has no feed of changes, so compare its products with the model's."""
        if (started := time.monotonic()) < self._next_reading:
            return
        delivered, current = self._journal.delivered().product_changes, self._store.catalogue()
        if (release := self._folder.require_release()).file != self._served[0]:
            self._served = release.file, self._folder.open(release).graph.catalogue
        cells = differences(self._served[1], current)
        self._end_overwritten(current, delivered)

        if (followed := Followed(cells, self._journal.products.ended())) != self._followed:
            self._folder.write_followed(followed)
            self._followed = followed
        self._next_reading = started + (time.monotonic() - started) / READING_SHARE

    def _end_overwritten(self, current: Catalogue, delivered: int) -> None:
        """End the journal's changes of the values that someone has written since."""
        self._delivery.follow_load()
        changes = self._journal.products.after(0)
        if self._store.schema.own:
            # The user's own graph never got them, and so holds what it held before each.
            changes = {number: each._replace(dropped=True) for number, each in changes.items()}
            delivered = max(changes, default=0)
        if ended := outdated(changes, current, {}, delivered):
            self._journal.products.end(ended)

    @cached_property
    def _store(self) -> "Neo4jStore":
        return self._source.connect()

    @cached_property
    def _delivery(self) -> Delivery:
        return Delivery(self._journal, self._store)


def differences(served: Catalogue, current: Catalogue) -> Cells:
    """The current values that are not the served ones. A product that is gone is not for sale."""
    deleted = served.index.difference(current.index)
    if loses_most(len(served), len(served) - len(deleted)):
        raise StoreError("the database has lost most of the model's products.")
    cells: Cells = {}
    for name in {*map(str, served), *map(str, current)}:
        old, new = (_column(each, name, current.index) for each in (served, current))
        if not old.equals(new):
            rows = zip(current.index.tolist(), to_values(old), to_values(new), strict=True)
            cells[name] = {product: value for product, before, value in rows if value != before}
    cells[FOR_SALE] = cells.get(FOR_SALE, {}) | dict.fromkeys(deleted, False)
    return {name: values for name, values in cells.items() if values}


def _column(catalogue: Catalogue, name: str, ids: "pd.Index[str]") -> "pd.Series[Any]":
    return catalogue[name].reindex(ids) if name in catalogue else pd.Series(None, ids, "str")
