"""A fitted model as a header and arrays, in any format of the model file."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import IO, Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from graphrec.algorithms.custom import Custom, Scorer
from graphrec.algorithms.round_trip import Nbi
from graphrec.auto.algorithm import Auto
from graphrec.auto.learned import Learned
from graphrec.auto.scoring.named import COLUMNS, Ranker, checked_tables
from graphrec.graph import Graph
from graphrec.graph.catalogue import attribute_type, from_values, to_values
from graphrec.graph.derived import keep_derived
from graphrec.graph.editions import editions_from_json
from graphrec.graph.events import FIRST_RUN, Bookmark, Events, EventStatus, Kind, make_events
from graphrec.graph.numbering import indices_in
from graphrec.graph.ratings import WeightKind
from graphrec.graph.timeline import Timeline
from graphrec.model.files import format_2
from graphrec.model.files.archive import Arrays, File, read_archive, write_archive
from graphrec.model.fitted import Fitted
from graphrec.model.registry import make_algorithm

Packed = tuple[bytes, Custom | None, Mapping[str, Any] | None, Sequence[Scorer]]

_PURCHASES = {
    "event_consumer": np.int32,
    "event_product": np.int32,
    "event_weight": np.float64,
    "event_time": np.int64,
    "event_order": np.int32,
}
_IDS = "consumers", "products", "orders"
_TEXTS = "consumer", "product", "order"
_TIMELINE = {
    "spans": np.int64,
    "product": np.int32,
    "time": np.int64,
    "weight": np.float64,
    "kind": np.int8,
}


def write_model(file: IO[bytes], fitted: Fitted) -> None:
    graph, learned = fitted.graph, fitted.learned
    catalogue, others = graph.catalogue, graph.other_events
    header: dict[str, Any] = {
        "algorithm": fitted.algorithm.name,
        "parameters": fitted.algorithm.parameters(),
        "recipe": fitted.recipe,
        "training": learned and learned.report,
        "one_vote": learned and learned.one_vote,
        "revision": graph.revision,
        "journals": dict(graph.journals),
        "read_report": {**graph.read_report, **graph.lasting_options()},
        "other_ids": {name: others[name].cat.categories.tolist() for name in _TEXTS},
        "unlinked_products": graph.unlinked_products,
        "editions": dict(graph.editions),
        "kept_products": graph.kept_products,
        "weight_kind": graph.weight_kind,
        "all_for_sale": graph.all_for_sale,
        "as_of": graph.as_of,
        "catalogue": {
            "ids": catalogue.index.tolist(),
            "types": {name: attribute_type(catalogue[name]) for name in catalogue},
            "columns": {name: to_values(catalogue[name]) for name in catalogue},
        },
    }
    header |= {"guests": graph.guests.tolist()} if len(graph.guests) else {}
    if learned:
        features = {task: ranker.features for task, ranker in learned.rankers.items()}
        header |= {"rankers": features, "channels": learned.channels, "columns": COLUMNS}
    elif not len(graph.guests):
        # It holds nothing that format 3 added, and so stays open to earlier releases.
        header["version"] = 2
    groups = {
        "": {name: getattr(graph, name) for name in _PURCHASES}
        | ({} if graph.event_price is None else {"event_price": graph.event_price}),
        "other/": {name: others[name].cat.codes.to_numpy(np.int32) for name in _TEXTS}
        | {name: others[name].to_numpy() for name in ("weight", "kind", "status")}
        | {"time": others["time"].to_numpy().view(np.int64)},
    }
    if learned:
        timeline = {name: getattr(graph.timeline, name) for name in _TIMELINE}
        groups |= {
            "timeline/": timeline,
            "network/": dict(learned.tables),
            "ranker/": {task: ranker.table for task, ranker in learned.rankers.items()},
        }
    if "version" not in header:
        # They can be millions, which as JSON would take seconds to read, in every worker.
        groups |= {f"{name}/": _text_arrays(getattr(graph, name)) for name in _IDS}
    else:
        header |= {name: getattr(graph, name).tolist() for name in _IDS}
    arrays = {
        prefix + name: array for prefix, group in groups.items() for name, array in group.items()
    }
    write_archive(file, header, arrays)


def read_model(file: File, mapped: bool = False, derived: dict[str, Any] | None = None) -> Fitted:
    """`derived` is for a server's own copy, which needs no checks: see `keep_derived`."""
    with read_archive(file, mapped, checked=derived is None) as (header, arrays):
        if header["version"] == 1:
            header, arrays = _from_format_1(header, arrays)
        catalogue, report = header["catalogue"], dict(header["read_report"])
        ids = {
            name: pd.Index(header[name], dtype="str")
            if name in header
            else _texts(_group(arrays, f"{name}/"))
            for name in _IDS
        }
        ids["guests"] = pd.Index(header.get("guests", []), dtype="str")
        fields: dict[str, Any] = ids | _typed(arrays, _PURCHASES)
        if "event_price" in arrays:
            fields |= _typed(arrays, {"event_price": np.float32})
            _require(arrays["event_price"].shape == arrays["event_time"].shape)
        graph = Graph(
            **fields,
            other_events=_other_events(header["other_ids"], _group(arrays, "other/")),
            unlinked_products=int(header["unlinked_products"]),
            catalogue=from_values(catalogue["ids"], catalogue["columns"], catalogue["types"]),
            editions=editions_from_json(header.get("editions", {})),
            kept_products=tuple(header["kept_products"]),
            weight_kind=header.get("weight_kind"),
            all_for_sale=bool(header.get("all_for_sale")),
            as_of=header["as_of"],
            min_weight=report.get("min_weight"),
            target_kind=tuple(report.get("target_kind", ())),
            read_report=report,
            revision=header["revision"],
            journals=_journals(header),
        )
        if derived is None:
            _require(_is_sound(graph))
        else:
            keep_derived(graph, derived)
        algorithm, learned = make_algorithm(header["algorithm"], header["parameters"]), None
        if isinstance(algorithm, Auto):
            learned = _learned(header, arrays, len(graph.products))
            # Stored rather than sorted again, so that processes that map the file share it.
            vars(graph)["timeline"] = _timeline(graph, _group(arrays, "timeline/"))
        return Fitted(graph, algorithm, header["recipe"], learned)


def _learned(header: dict[str, Any], arrays: Arrays, products: int) -> Learned:
    columns = header.get("columns", format_2.COLUMNS)
    tables = checked_tables(_group(arrays, "network/"), columns, products)
    _, period, _ = tables["constants"]
    return Learned(
        rankers={
            task: Ranker.checked(header["rankers"][task], table)
            if "rankers" in header
            else format_2.ranker(table, dated=bool(period))
            for task, table in _group(arrays, "ranker/").items()
        },
        report=header["training"],
        tables=tables,
        channels=tuple(header.get("channels", format_2.CHANNELS)),
        one_vote=header.get("one_vote", False),
    )


def pack(fitted: Fitted) -> Packed:
    """For another process: the bytes of a file, and the user's own objects, which no file holds."""
    custom = fitted.algorithm if isinstance(fitted.algorithm, Custom) else None
    file = io.BytesIO()
    write_model(file, replace(fitted, algorithm=Nbi() if custom else fitted.algorithm, recipe=None))
    return file.getvalue(), custom, fitted.recipe, fitted.learned.scorers if fitted.learned else ()


def unpack(packed: Packed) -> Fitted:
    content, custom, recipe, scorers = packed
    fitted = read_model(io.BytesIO(content))
    learned = fitted.learned and replace(fitted.learned, scorers=scorers)
    return Fitted(fitted.graph, custom or fitted.algorithm, recipe, learned)


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """It had no orders, no events of interest, and only text and numbers for attributes."""
    catalogue, (consumers, products) = header["catalogue"], arrays["seen"]
    types = {
        name: "number" if name in catalogue["numbers"] else "text" for name in catalogue["columns"]
    }
    header = header | {
        "catalogue": catalogue | {"types": types},
        "other_ids": {"consumer": header["consumers"], "product": header["products"], "order": []},
        "read_report": header["account"],
        "orders": [],
        "kept_products": [],
        "as_of": None,
        # Its `auto` was saved as `diffusion`, with nothing to tell which parameters were tuned.
        "recipe": {"algorithm": "diffusion", "tune": True}
        if header["algorithm"] == "diffusion"
        else None,
    }
    seen = {
        "order": -1,
        "weight": np.nan,
        "time": np.iinfo(np.int64).min,
        "kind": Kind.PURCHASE,
        "status": EventStatus.SEEN,
    }
    return header, {
        **arrays,
        "event_order": np.full(len(arrays["event_time"]), -1, np.int32),
        "other/consumer": consumers,
        "other/product": products,
        **{f"other/{name}": np.full(len(consumers), value) for name, value in seen.items()},
    }


def _journals(header: dict[str, Any]) -> dict[str, Bookmark]:
    """Version 0.2 noted one journal, which had no runs, in the reading report."""
    if (note := header["read_report"].get("journal")) and header["as_of"] is None:
        return {note["id"]: Bookmark({FIRST_RUN: note["entries"]}, note.get("product_changes", 0))}
    return {id_: Bookmark(*each) for id_, each in header.get("journals", {}).items()}


def _group(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _typed(arrays: Arrays, types: Mapping[str, Any]) -> dict[str, Any]:
    return {n: arrays[n].astype(kind, casting="equiv", copy=False) for n, kind in types.items()}


def _text_arrays(texts: "pd.Index[str]") -> dict[str, Any]:
    chunks = pa.table({"texts": pa.array(texts, pa.large_string())})["texts"].chunks
    _, ends, content = pa.concat_arrays([pa.array([], pa.large_string()), *chunks]).buffers()
    starts = np.frombuffer(ends, np.int64, len(texts) + 1)
    return {"starts": starts, "utf8": np.frombuffer(content, np.uint8, starts[-1])}


def _texts(arrays: Arrays) -> "pd.Index[str]":
    starts, content = _typed(arrays, {"starts": np.int64, "utf8": np.uint8}).values()
    texts = pa.LargeStringArray.from_buffers(len(starts) - 1, *map(pa.py_buffer, (starts, content)))
    texts.validate(full=True)
    return pd.Index(pd.array(texts, dtype="str"))


def _other_events(ids: Mapping[str, list[str]], arrays: Arrays) -> Events:
    texts = {
        name: pd.Categorical.from_codes(
            arrays[name], pd.Index(ids[name], dtype="str")
        ).remove_unused_categories()
        for name in _TEXTS
    }
    numbers = {name: arrays[name] for name in ("weight", "kind", "status")}
    return make_events(**texts, **numbers, time=arrays["time"].view("datetime64[ms]"))


def _timeline(graph: Graph, arrays: Arrays) -> Timeline:
    spans, product, time, weight, kind = _typed(arrays, _TIMELINE).values()
    _require(
        spans.shape == (graph.shape[0] + 1, 2)
        and len({column.shape for column in (product, time, weight, kind)}) == 1
        and _within(spans, len(product) + 1)
        and _within(product, len(graph.all_products))
    )
    return Timeline(spans, product, time, weight, kind, graph.now)


def _is_sound(graph: Graph) -> bool:
    """The compiled kernels trust their indices, so nothing out of range may get past here."""
    consumers, products = graph.shape
    pairs = graph.event_consumer.astype(np.int64) * products + graph.event_product
    others = graph.other_events
    return bool(
        {getattr(graph, name).shape for name in _PURCHASES} == {(len(pairs),)}
        and _within(graph.event_consumer, consumers)
        and _within(graph.event_product, products)
        and _within(graph.event_order + 1, len(graph.orders) + 1)
        and (np.diff(pairs) >= 0).all()
        and 0 < graph.event_weight.min() <= graph.event_weight.max() < np.inf
        and graph.product_degrees.all()
        and graph.weight_kind in (None, *get_args(WeightKind))
        and all(
            ids.is_unique for ids in (graph.all_consumers, graph.products, graph.catalogue.index)
        )
        and (indices_in(graph.all_consumers, others["consumer"]) >= 0).all()
        and others["product"].notna().all()
        and others["kind"].isin(list(Kind)).all()
    )


def _within(indices: Any, size: int) -> bool:
    return bool(indices.min() >= 0 and indices.max() < size)


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("inconsistent arrays")
