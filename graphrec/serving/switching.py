"""Keeping a worker on the latest model, with the products as Neo4j has them now."""

import logging
import os

from graphrec.engine.memory import return_memory
from graphrec.journal.change_log import ProductChange
from graphrec.journal.product_changes import changed_columns
from graphrec.model import Model
from graphrec.model.model import with_attributes
from graphrec.rules import read_rules
from graphrec.serving.http.metrics import Metrics
from graphrec.serving.live import LiveRecommender
from graphrec.serving.state_folder import Cells, StateFolder

log = logging.getLogger("graphrec")


class ModelSwitch:
    def __init__(self, folder: StateFolder) -> None:
        self._folder = folder
        self._followed = folder.followed()
        self.release = self._tried = folder.require_release()
        self._released = folder.open(self.release)
        self.model = _with_cells(self._released, self._released, {}, self._followed.cells)

    def run(self, live: LiveRecommender, metrics: Metrics) -> None:
        # In this order, since what was followed for a newer model says too little of an older one.
        followed, release = self._folder.followed(), self._folder.require_release()
        if release != self._tried:
            self._tried, released = release, self._folder.open(release)
            model = _with_cells(released, released, {}, followed.cells)
            live.set_model(model, read_rules(release.rules))
            self.release, self._released = release, released
            self.model, self._followed = model, followed
            metrics.model_since = release.since
            return_memory()
            log.info("worker %d has the new model", os.getpid())
        elif followed != self._followed:
            model = _with_cells(self.model, self._released, self._followed.cells, followed.cells)
            live.overlay.set_catalogue(model)
            self.model, self._followed = model, followed


def _with_cells(model: Model, released: Model, old: Cells, new: Cells) -> Model:
    """From the released model with the `old` cells, to the released model with the `new` ones."""
    if not (names := [name for name in {*old, *new} if old.get(name) != new.get(name)]):
        return model
    catalogue = released.graph.catalogue
    changes = (
        ProductChange(product, name, value, None, 0)
        for name in names
        for product, value in new.get(name, {}).items()
    )
    columns = changed_columns(catalogue, changes, stored=False)
    for name in set(names).difference(columns).intersection(model.graph.catalogue):
        columns[name] = catalogue.get(name, model.graph.catalogue[name][:0])
    return with_attributes(model, columns, {})
