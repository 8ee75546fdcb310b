"""A batch of live events and product changes, as `Store.add` takes it."""

from dataclasses import dataclass

import pandas as pd

from graphrec.graph.catalogue import attribute_type
from graphrec.graph.events import Events, apply_min_weight, without_consumers
from graphrec.graph.merging import merge_all
from graphrec.stores.attributes import ProductChanges, from_json, typed_column
from graphrec.stores.state import State, now


@dataclass(frozen=True, eq=False)
class Addition:
    events: Events
    products: ProductChanges

    def merged_with(self, known: Events, state: State) -> Events:
        events = self.events
        events = without_consumers(events, state.forgotten_among(events["consumer"].cat.categories))
        events = apply_min_weight(events, state.reading.get("min_weight"))
        return merge_all([known, events], missing_lines="keep", on_overlap="add")

    def typed_changes(self, state: State) -> ProductChanges:
        types = state.attribute_types
        return {
            product: {name: from_json(value, types.get(name)) for name, value in cells.items()}
            for product, cells in self.products.items()
        }

    def record_as_done(self, state: State) -> None:
        for cells in self.products.values():
            for name in cells.keys() - set(state.attributes):
                column = typed_column([cells[name]], pd.Index([name]))
                state.add_attributes({name: attribute_type(column)})
        state.added_at = now()
