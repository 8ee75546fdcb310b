"""Tables as text for a terminal, and as CSV, JSON or Parquet for programs and spreadsheets."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphrec.output import printable

# What a spreadsheet would run. A signed number is just a number, and stays as it is.
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?$"


def as_text(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    from rich.cells import cell_len

    widths: dict[str, int] = {}
    for table in tables:
        columns = []
        for name in table.columns:
            cells = [name] * (name not in widths) + [_shown(cell) for cell in table[name].tolist()]
            widths[name] = max(widths.get(name, 0), max(map(cell_len, cells), default=0))
            pad = str.rjust if pd.api.types.is_numeric_dtype(table[name]) else str.ljust
            columns.append([pad(cell, widths[name] + len(cell) - cell_len(cell)) for cell in cells])
        yield "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))


def as_csv(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    for place, table in enumerate(tables):
        if place == 0:
            yield ",".join(table.columns) + "\n"
        cells = (_csv_cells(table[name]) for name in table.columns)
        comma = pa.scalar(",", pa.large_string())
        lines = pc.binary_join_element_wise(*cells, comma, null_handling="replace").to_pylist()
        yield "\n".join([*lines, ""])


def as_json(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    separator = "\n"
    yield "["
    for table in tables:
        if records := pa.Table.from_pandas(table, preserve_index=False).to_pylist():
            yield separator + ",\n".join(map(json.dumps, records))
            separator = ",\n"
    yield "\n]\n"


def write_parquet(tables: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    parts = (pa.Table.from_pandas(table, preserve_index=False) for table in tables)
    first = next(parts)
    with ParquetWriter(path, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def fields(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A nested record as flat pairs."""
    for key, value in record.items():
        if isinstance(value, list) and any(isinstance(each, Mapping) for each in value):
            value = value[0] if len(value) == 1 else {str(at): v for at, v in enumerate(value, 1)}
        if isinstance(value, Mapping):
            yield from fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, ", ".join(map(str, value)) if isinstance(value, list) else value


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.6g}"
    return "" if cell is None or cell is pd.NA else printable(str(cell))


def _csv_cells(column: "pd.Series[Any]") -> Any:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("str")
        runs = column.str.contains(_FORMULA) & ~column.str.match(_SIGNED_NUMBER)
        if runs.any():
            column = column.mask(runs, "'" + column)
        # Quoted here because Python's csv module, before 3.13, lets a lone \r start a new row.
        splits = column.str.contains(r'[",;\t\r\n]')
        if splits.any():
            column = column.mask(splits, '"' + column.str.replace('"', '""') + '"')
    return pc.cast(pa.array(column), pa.large_string())
