"""Events to the properties of edges, and back.

An edge has `weight` and `time_ms`: the sum, and the latest. With one event, `order` and `source`
complete it. With more, the parallel lists `weights`, `times`, `orders` and `sources` hold them.
A list cannot hold null, so it has `NO_TIME` or an empty text instead, and is left out if it has
nothing else.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.graph import NO_TIME
from graphrec.graph.events import Events, EventStatus, Kind, make_events
from graphrec.stores.neo4j.schema import Schema

_TEXTS = "order", "source"

_OTHER_TYPES = {
    Kind.VIEW: "VIEWED",
    Kind.CART: "ADDED_TO_CART",
    Kind.FAVOURITE: "FAVOURITED",
    Kind.OTHER: "ALSO_PURCHASED",
    Kind.DISMISS: "DISMISSED",
    Kind.REMOVE_FROM_CART: "REMOVED_FROM_CART",
    Kind.REMOVE_FROM_WISHLIST: "REMOVED_FROM_WISHLIST",
}


def edge_types(schema: Schema) -> dict[tuple[Kind, EventStatus], Schema]:
    """For each kind and status, a schema that makes a query about purchases match those events."""
    types = {(Kind.PURCHASE, EventStatus.COUNTED): schema.relationship}
    types[Kind.PURCHASE, EventStatus.SEEN] = "SEEN"
    for kind, name in _OTHER_TYPES.items():
        # The purchases may have been given this very name.
        types[kind, EventStatus.COUNTED] = f"ALSO_{name}" if name == schema.relationship else name
    return {sort: replace(schema, relationship=name) for sort, name in types.items()}


def event_types(schema: Schema) -> list[str]:
    return [names.relationship for names in edge_types(schema).values()]


class Edges:
    """Events of one kind and status, grouped by pair, and packed a batch at a time."""

    def __init__(self, events: Events) -> None:
        self._ids: dict[str, NDArray[np.object_]] = {}
        columns: dict[str, NDArray[Any]] = {}
        for name in ("consumer", "product", *_TEXTS):
            ids, indices = events[name].cat.categories.sort_values(return_indexer=True)
            # Index 0 is the missing text. Sorted ids make equal events pack to equal lists.
            self._ids[name] = np.array(["", *ids], object)
            columns[name] = np.append(np.argsort(indices) + 1, 0).astype(np.int32)[
                events[name].cat.codes
            ]
        columns["weight"] = events["weight"].to_numpy()
        columns["time"] = events["time"].to_numpy("datetime64[ms]").view(np.int64)
        pair = columns["consumer"].astype(np.int64) * len(self._ids["product"]) + columns["product"]
        order = np.lexsort([*(columns[name] for name in (*_TEXTS, "weight", "time")), pair])
        self._columns = {name: column[order] for name, column in columns.items()}
        self._bounds = np.append(np.flatnonzero(np.diff(pair[order], prepend=-1)), len(pair))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def parameters(self, edges: slice) -> dict[str, list[Any]]:
        """One list for each property, and the edges' ends as indices in two lists of ids."""
        bounds = self._bounds[edges.start : edges.stop + 1]
        events = {name: column[bounds[0] : bounds[-1]] for name, column in self._columns.items()}
        starts, ends = bounds[:-1] - bounds[0], bounds[1:] - bounds[0]
        several = ends - starts > 1
        latest = events["time"][ends - 1]
        packed = {
            "weight": np.add.reduceat(events["weight"], starts).tolist(),
            "weights": _runs(events["weight"], starts, ends, several),
            "time_ms": _or_none(latest, latest != NO_TIME),
            "times": _runs(events["time"], starts, ends, several & (latest != NO_TIME)),
        }
        for name in _TEXTS:
            texts = self._ids[name][events[name]]
            known = np.maximum.reduceat(events[name], starts) > 0
            packed[name] = _or_none(texts[starts], known & ~several)
            packed[f"{name}s"] = _runs(texts, starts, ends, known & several)
        for name in ("consumer", "product"):
            distinct, indices = np.unique(events[name][starts], return_inverse=True)
            packed[f"{name}_ids"], packed[name] = (
                self._ids[name][distinct].tolist(),
                indices.tolist(),
            )
        return packed


def unpack(records: Sequence[Mapping[str, Any]], kind: Kind, status: EventStatus) -> Events:
    """The events of consumers, from `edges-read` or from `edges-export`, which has no sources.

    For each edge, a column holds the list of its events' values, or one value for them all.
    """

    def cells(name: str) -> NDArray[np.object_]:
        return np.fromiter(chain.from_iterable(record[name] for record in records), object)

    weights = cells("weight")
    counts = np.ones(len(weights), np.intp)
    several = _are_lists(weights)
    counts[several] = np.fromiter(map(len, weights[several]), np.intp)

    def column(edges: NDArray[np.object_], dtype: type) -> NDArray[Any]:
        listed = _are_lists(edges)
        lists, in_lists = edges[listed], np.repeat(listed, counts)
        if not np.array_equal(np.fromiter(map(len, lists), np.intp), counts[listed]):
            raise ValueError("an edge's lists differ in length")
        values: NDArray[Any] = np.empty(len(in_lists), dtype)
        values[in_lists] = np.fromiter(chain.from_iterable(lists), dtype)
        values[~in_lists] = np.repeat(edges[~listed].astype(dtype, copy=False), counts[~listed])
        return values

    consumers = _categorical([record["consumer"] for record in records])
    degrees = [len(record["product"]) for record in records]
    texts = [name for name in _TEXTS if records and name in records[0]]
    return make_events(
        consumers.repeat(degrees).repeat(counts),
        _categorical(cells("product")).repeat(counts),
        weight=column(weights, np.float64),
        time=column(cells("time"), np.int64).view("datetime64[ms]"),
        kind=kind,
        status=status,
        **{name: _categorical(column(cells(name), object)) for name in texts},
    )


def _are_lists(cells: NDArray[np.object_]) -> NDArray[np.bool_]:
    return np.fromiter(map(isinstance, cells, repeat(list)), bool, len(cells))


def _categorical(texts: Any) -> Any:
    """Texts in order of appearance, of which the empty one is missing."""
    codes, distinct = pd.factorize(np.asarray(texts, object))
    categories = pd.Index(distinct, dtype="str")
    present = categories[categories != ""].unique()
    return pd.Categorical.from_codes(
        present.get_indexer(categories)[codes], present, validate=False
    )


def _or_none(values: NDArray[Any], present: NDArray[np.bool_]) -> list[Any]:
    cells = np.full(len(values), None)
    cells[present] = values[present]
    return list(cells)


def _runs(
    values: NDArray[Any],
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    wanted: NDArray[np.bool_],
) -> list[list[Any] | None]:
    runs: list[list[Any] | None] = [None] * len(starts)
    flat, edges = values.tolist(), np.flatnonzero(wanted)
    for edge, start, end in zip(
        edges.tolist(), starts[edges].tolist(), ends[edges].tolist(), strict=True
    ):
        runs[edge] = flat[start:end]
    return runs
