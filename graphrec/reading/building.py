"""From inputs to a `Graph`."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphrec.errors import DataError, UsageError
from graphrec.graph import Graph
from graphrec.graph.catalogue import merge_catalogues, require_overlap
from graphrec.graph.events import Events, Kind, purchases
from graphrec.graph.ids import clean_id
from graphrec.graph.merging import first_copies
from graphrec.options import option
from graphrec.options.reading import ReadOptions
from graphrec.output import listed
from graphrec.reading.batch import Batch
from graphrec.reading.catalogue import load_catalogue
from graphrec.reading.formats.sql import bind_sql
from graphrec.reading.inputs import Source, describe_skipped, read_batches
from graphrec.reading.journal import merge_batches
from graphrec.reading.meaning.kinds import kind_of, no_purchases

_log = logging.getLogger("graphrec")


def read(*sources: Source, products: Source = None, **options: Any) -> Graph:
    """Read files, frames, SQL tables, sparse matrices or NetworkX graphs into one graph.

    Parameters
    ----------
    *sources
        Paths, `"-"` for standard input, SQL URLs, pandas or Polars frames, scipy sparse matrices
        or NetworkX graphs. Later sources correct earlier ones, so give them oldest first. A matrix
        has a row for each consumer, and its row and column numbers become the ids.
    products
        A catalogue of names and attributes, as a path or a frame.
    **options
        The reading options of the command line, such as `date_format="%d/%m/%Y"`.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import pandas as pd
    >>> graphrec.read(pd.DataFrame({"customer": ["ann", "bob"], "sku": ["tea", "cup"]}))
    <Graph: 2 consumers, 2 products, 2 edges>

    >>> from scipy.sparse import csr_array
    >>> graphrec.read(csr_array([[2, 0, 1], [0, 0, 1]])).products.tolist()
    ['0', '2']
    """
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        sources = tuple(sources[0])
    inputs, products, options = bind_sql(sources, products, options)
    return read_graph(inputs, ReadOptions.from_keywords(options), products)


def read_graph(sources: Sequence[Source], options: ReadOptions, products: Source = None) -> Graph:
    """`read`, for callers that hold the options as one object."""
    if not sources:
        raise UsageError("there is nothing to read. Name a file, a frame or a NetworkX graph.")
    batches = read_batches(sources, options)
    report = _read_report(batches)
    # Live events are read as these were.
    if options.min_weight is not None:
        report["min_weight"] = options.min_weight
    if options.target_kind:
        report["target_kind"] = list(options.target_kind)
    batches = first_copies(batches)
    events = merge_batches(batches, options)
    if not purchases(events).any():
        label = batches[0].label if len(batches) == 1 else "the input"
        types = report.get("event_types", {})
        if types and Kind.PURCHASE not in (kind_of(word, options.target_kind) for word in types):
            raise no_purchases(label, types, options)
        raise DataError(
            f"{label} has no events: {report['rows_read']:,} rows read, "
            f"{report['rows_skipped']:,} skipped{describe_skipped(report)}."
        )
    _check_options(events, report, options)
    if products is None:
        if options.attribute:
            raise UsageError(f"{option('attribute')} names a column of {option('products')}.")
        # A network that the in-memory store wrote brings its own.
        brought = (getattr(batch, "catalogue", pd.DataFrame()) for batch in reversed(batches))
        catalogue = next((table for table in brought if not table.empty), pd.DataFrame())
    else:
        catalogue, encodings = load_catalogue(products, batches[0].settled)
        if encodings:
            report["encoding"] = report.get("encoding", {}) | encodings
    graph = Graph.from_events(
        events,
        catalogue=_add_names(catalogue, batches, events, options.as_of_time),
        kept_products=map(clean_id, options.keep_product),
        as_of=options.as_of_time,
        read_report=report,
    )
    if products is not None:
        require_overlap(catalogue, graph.products)
    if unknown := [each for each in graph.kept_products if each not in graph.all_products]:
        _log.warning("%s: there is no product %s.", option("keep_product"), listed(unknown))
    return graph


def _check_options(events: Events, report: Mapping[str, Any], options: ReadOptions) -> None:
    """Refuse the options that these events give no meaning to."""
    if options.target_kind and "event_types" not in report and not events["kind"].any():
        raise UsageError(
            f"{option('target_kind')} needs a column of event types. "
            f"Name it with {option('kind_column')}."
        )
    if options.as_of_time is not None:
        times = events["time"][purchases(events)]
        if times.isna().all():
            raise UsageError(f"{option('as_of')} needs events with times, and these have none.")
        if (times > np.datetime64(options.as_of_time, "ms")).all():
            raise DataError(f"there are no purchases up to {option('as_of', options.as_of)}.")


def _add_names(
    catalogue: pd.DataFrame, batches: Sequence[Batch], events: Events, as_of: int | None
) -> pd.DataFrame:
    """A later input's name replaces an earlier one's, and the catalogue's replaces them all."""
    names = pd.concat([batch.names for batch in batches])
    if len(names) and (len(batches) > 1 or as_of is not None):
        # A name alone would keep a product whose every order is gone.
        later = events["time"] > np.datetime64("NaT" if as_of is None else as_of, "ms")
        names = names[
            names.index.intersection(pd.Index(events["product"][~later].unique(), dtype="str"))
        ]
    if names.empty:
        return catalogue
    names = names[~names.index.duplicated(keep="last")].astype("str")
    return merge_catalogues(names.to_frame("name"), catalogue)


def _read_report(batches: Sequence[Batch]) -> dict[str, Any]:
    reports = [batch.read_report for batch in batches]
    skipped: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for report in reports:
        types.update(report.get("event_types", {}))
        skipped.update(report.get("skipped", {}))
    encodings = {b.label: b.read_report["encoding"] for b in batches if "encoding" in b.read_report}
    return {
        "rows_read": sum(report["rows_read"] for report in reports),
        "rows_skipped": sum(report["rows_skipped"] for report in reports),
        "skipped": dict(skipped),
        "empty_weights": sum(report.get("empty_weights", 0) for report in reports),
        "columns": reports[0].get("columns", {}),
        **({"encoding": encodings} if encodings else {}),
        **({"event_types": dict(types)} if types else {}),
        **{key: report[key] for report in reports for key in report.keys() & {"journal"}},
    }
