"""The events of one consumer and product as a JSON text, which GraphML can hold."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphrec.graph.events import Events, EventStatus, Kind, make_events
from graphrec.graph.times import NO_TIME

_ROWS_AT_ONCE = 20_000


class Row(msgspec.Struct, array_like=True, gc=False):
    """One event. The rows of an edge are all purchases, so they end after `source`."""

    weight: float | None
    time: int | None = None
    order: str | None = None
    source: str | None = None
    kind: Kind = Kind.PURCHASE
    status: EventStatus = EventStatus.COUNTED


decode_rows = msgspec.json.Decoder(list[Row]).decode

EDGE_FIELDS = ("weight", "time", "order", "source")
ALL_FIELDS = Row.__struct_fields__

_TYPES = pa.float64(), pa.int64(), pa.large_string(), pa.large_string(), pa.int8(), pa.int8()


class Pairs(NamedTuple):
    """Parallel lists, with an entry for each consumer and product that have events."""

    consumers: list[int]
    """Codes of the events' categories, like `products`."""
    products: list[int]
    weights: list[float]
    """The sum."""
    times: list[int | None]
    """The latest."""
    rows: list[str]
    plain: list[bool]
    """Whether the weight and the time describe the only event in full."""


def encode_pairs(events: Events, fields: Sequence[str]) -> Pairs:
    """Group events by pair, and write each group's `fields` as JSON rows, oldest first."""
    events = events.iloc[np.lexsort(_sort_keys(events))]
    weight, time, product, consumer = _sort_keys(events)
    first = np.flatnonzero(np.diff(consumer, prepend=-1) | np.diff(product, prepend=-1))
    bounds = np.append(first, len(events))

    cells = pc.binary_join_element_wise(*(_json(events[name]) for name in fields), _text(","))
    joined = pc.binary_join(pa.LargeListArray.from_arrays(bounds, cells), _text("],["))
    latest = time[bounds[1:] - 1]
    unmarked = (events["order"].isna() & events["source"].isna()).to_numpy()
    return Pairs(
        consumers=consumer[first].tolist(),
        products=product[first].tolist(),
        weights=np.add.reduceat(weight, first).tolist(),
        times=pa.array(latest, mask=latest == NO_TIME).to_pylist(),
        rows=[f"[[{text}]]" for text in joined.to_numpy(zero_copy_only=False)],
        plain=(unmarked[first] & (np.diff(bounds) == 1)).tolist(),
    )


def events_of_pairs(
    consumers: Sequence[str], products: Sequence[str], rows: Iterable[list[Row]]
) -> Events:
    """The table of each pair's rows. Few rows exist as Python objects at any time."""
    counts: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in ALL_FIELDS]
    remaining = _flatten(rows, counts)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        for chunk, name, kind in zip(chunks, ALL_FIELDS, _TYPES, strict=True):
            chunk.append(pa.array(list(map(attrgetter(name), some)), kind))
    weight, time, order, source, kind, status = map(pa.chunked_array, chunks, _TYPES)
    pair = np.repeat(np.arange(len(counts)), counts)
    return make_events(
        _categories(pa.array(consumers, pa.large_string()))[pair],
        _categories(pa.array(products, pa.large_string()))[pair],
        weight=weight.to_numpy(),
        time=time.fill_null(NO_TIME).to_numpy().view("datetime64[ms]"),
        order=_categories(order.combine_chunks()),
        source=_categories(source.combine_chunks()),
        kind=kind.to_numpy(),
        status=status.to_numpy(),
    )


def _sort_keys(events: Events) -> list[NDArray[Any]]:
    codes = [events[name].cat.codes.to_numpy() for name in ("product", "consumer")]
    return [events["weight"].to_numpy(), events["time"].to_numpy().view(np.int64), *codes]


def _flatten(rows: Iterable[list[Row]], counts: list[int]) -> Iterator[Row]:
    for of_pair in rows:
        counts.append(len(of_pair))
        yield from of_pair


def _json(column: "pd.Series[Any]") -> pa.Array:
    """Each value as JSON text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, used = pd.factorize(column)
        texts = pa.array(map(json.dumps, used.tolist()), pa.large_string())
        values = texts.take(pa.array(codes, mask=codes < 0))
    else:
        values = pa.array(column, from_pandas=True)
        values = values.cast(pa.int64()) if column.dtype.kind == "M" else values
    return values.cast(pa.large_string()).fill_null("null")


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _categories(texts: pa.Array) -> "pd.Categorical[str]":
    encoded = texts.dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, pd.Index(encoded.dictionary.to_pandas(), dtype="str"))
