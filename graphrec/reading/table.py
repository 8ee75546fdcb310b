"""The common form of every format: a header, and dictionary-encoded columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from math import isqrt
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphrec.errors import DataError, quoted
from graphrec.graph.ids import clean_id, composed
from graphrec.graph.numbering import categorical
from graphrec.reading.cell_text import SEQUENCES, cell_text, float_text

Mask = NDArray[np.bool_]
Codes = NDArray[np.int32]

_LONG_COLUMN_ROWS, _SAMPLED_ROWS = 500_000, 20_000
# Trimmed along with spaces: what fixed-width exports, joined files and web pages leave behind.
_UNSEEN = "\0\ufeff\u200b"
# Exports, graphrec's among them, keep a spreadsheet from dropping zeros or running a formula.
_GUARDED = r"""="(\d+)"|'(\d\S*|[-+=@].*)"""
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


class AmbiguityError(DataError):
    """A column that reads in several ways, among which another input may decide."""

    def __init__(self, message: str, option: str = "", readings: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.readings = option, readings


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`, so that work on a common value is done once."""

    name: str
    values: pa.Array
    codes: Codes
    floats: frozenset[str] = frozenset()
    """In a column of mixed types, the texts that were floats, whose decimal mark is a point."""
    nested: bool = False
    """Whether some cells were lists or records, which are held as JSON text."""

    @classmethod
    def of(cls, name: str, cells: pa.Array | pa.ChunkedArray) -> Self:
        if pa.types.is_dictionary(cells.type):
            kind = pa.dictionary(pa.int32(), _plain_type(cells.type.value_type))
            cells = _whole(cells.cast(kind))
            used = cls.of(name, cells.indices)
            return cls(name, cells.dictionary.take(used.values), used.codes)
        if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
            return cls.of_objects(name, cells.to_pylist())
        cells = cells.cast(_plain_type(cells.type))
        if _comes_in_runs(cells):
            values, lengths = _runs(cells)
            runs = cls._of_plain(name, values)
            return replace(runs, codes=np.repeat(runs.codes, lengths))
        return cls._of_plain(name, cells)

    @classmethod
    def _of_plain(cls, name: str, cells: pa.Array | pa.ChunkedArray) -> Self:
        if _seldom_repeats(cells):
            cells = cells.cast(pa.large_string()) if pa.types.is_string(cells.type) else cells
            return cls(name, _whole(cells), np.arange(len(cells), dtype=np.int32))
        encoded = _whole(pc.dictionary_encode(cells, null_encoding="encode"))
        return cls(name, encoded.dictionary, encoded.indices.to_numpy())

    @classmethod
    def of_objects(cls, name: str, cells: Sequence[Any]) -> Self:
        """From Python values of any types, with None for an empty cell."""
        column, types = cls.of(name, to_arrow(cells)), set(map(type, cells))
        if column.is_number or types <= {str, type(None)}:
            return column
        floats = (cell for cell in cells if isinstance(cell, float | np.floating | Decimal))
        nested = any(issubclass(each, (*SEQUENCES, dict)) for each in types)
        return replace(column, floats=frozenset(map(cell_text, floats)), nested=nested)

    @property
    def is_number(self) -> bool:
        kind = self.values.type
        return any(test(kind) for test in _NUMBER_TESTS)

    @property
    def is_text(self) -> bool:
        return not (self.is_number or pa.types.is_temporal(self.values.type))

    @cached_property
    def text(self) -> pa.Array:
        """Each value as trimmed text, which is empty for an empty cell."""
        values = self.values
        if pa.types.is_floating(values.type):
            values = pa.array(map(float_text, values.to_numpy(zero_copy_only=False)), pa.string())
        try:
            text = values.cast(pa.large_string())
        except pa.ArrowException as error:
            raise DataError(
                f"column {quoted(self.name)} holds neither text nor numbers."
            ) from error
        trimmed = pc.utf8_trim(text := text.fill_null(""), _SPACES + _UNSEEN)
        # Where nothing was trimmed, the values' own memory serves.
        return text if trimmed.equals(text) else trimmed

    @cached_property
    def blank(self) -> Mask:
        """For each value, whether it is an empty cell."""
        if not self.is_text:
            return np.asarray(self.values.is_null(nan_is_null=True))
        return np.asarray(pc.equal(self.text, ""))

    def matches(self, pattern: str) -> Mask:
        """For each value, whether the whole of it fits the pattern, in any case."""
        return np.asarray(pc.match_substring_regex(self.text, f"(?is)^(?:{pattern})$"))

    def among(self, texts: Iterable[str], *, ignore_case: bool = False) -> Mask:
        own, wanted = self.text, pa.array(list(texts), pa.large_string())
        if ignore_case:
            own, wanted = pc.utf8_lower(own), pc.utf8_lower(wanted)
        return np.asarray(pc.is_in(own, wanted))

    def take(self, rows: NDArray[np.integer[Any]] | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def cell(self, row: int) -> str:
        return str(self.text[self.codes[row]].as_py())


_NUMBER_TESTS = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal


def _whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.combine_chunks() if cells.num_chunks else pa.nulls(0, cells.type)


def _comes_in_runs(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether most cells repeat the one above, as an order's number, buyer and time do."""
    if len(cells) < _LONG_COLUMN_ROWS:
        return False
    first = cells[:_SAMPLED_ROWS]
    return bool(len(_runs(first)[1]) < len(first) / 2)


def _runs(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.ChunkedArray, Codes]:
    """The value and the length of each run of equal cells."""
    encoded = pc.run_end_encode(cells)
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    lengths = [np.diff(each.run_ends.to_numpy(), prepend=np.int32(0)) for each in chunks]
    return pa.chunked_array([each.values for each in chunks]), np.concatenate(lengths)


def _seldom_repeats(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether most values are distinct, as timestamps are. Encoding those only costs memory."""
    if len(cells) < _LONG_COLUMN_ROWS:
        return False
    size = 16 * isqrt(len(cells))
    rows = np.sort(np.random.default_rng(0).choice(len(cells), size, replace=False))
    # Taking from all the chunks at once would first copy them into one.
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    starts = np.cumsum([0, *map(len, chunks)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    sample = pa.chunked_array(
        [c.take(p - s) for c, p, s in zip(chunks, parts, starts, strict=False)]
    )
    # A sample of this size has 128 repeats for each further time that the average value occurs.
    return size - len(sample.unique()) < 2 * 128


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """The type itself, or text for those that Arrow's functions do not take."""
    odd = pa.types.is_null(kind) or pa.types.is_string_view(kind) or pa.types.is_binary_view(kind)
    return pa.large_string() if odd else kind


@dataclass
class Faults:
    """Rows that cannot be split into cells."""

    count: int = 0
    first: str = ""

    def add(self, location: str, problem: str) -> None:
        self.count += 1
        self.first = self.first or f"{location}: {problem}"


@dataclass(frozen=True, eq=False)
class Cells:
    """Some columns of a table, without its blank rows."""

    columns: dict[int, Column]
    location: Callable[[int], str]
    """Where a row is in the input, such as `orders.csv, line 7`."""
    faults: Faults = field(default_factory=Faults)
    decimal: str | None = None
    """The decimal mark that the format implies, unless the values show another."""
    records: Sequence[int] | None = None
    """For nested line items, the number of the record that each row came from."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many rows the format itself skipped, by reason."""

    def blame(self, column: Column, row: int) -> str:
        """The start of a message about one cell."""
        return f"{self.location(row)}, column {quoted(column.name)}: {quoted(column.cell(row))}"


@dataclass(frozen=True, kw_only=True, eq=False)
class EventColumns:
    """The columns of an input that bear on its events."""

    label: str
    header: list[str]
    encoding: str | None
    cells: Cells
    columns: dict[str, Column]
    """By role."""
    fallbacks: dict[str, list[Column]]
    """For the consumer and the product, the further columns that identify a line without one."""
    statuses: list[Column]
    """Those that may mark a cancellation."""
    quantities: dict[str, Column]
    """Those that say what went back, or which line another belongs to, by what they hold."""
    time_of_day: Column | None
    price: Column | None
    format_options: frozenset[str]


@dataclass(kw_only=True)
class Table(ABC):
    """An input of any format whose header is known, and whose columns can be loaded."""

    label: str
    header: list[str]
    encoding: str | None = None
    """That of a text file."""
    format_options: frozenset[str] = frozenset()
    """The options that this format uses and others may not, such as `sheet`."""
    line_items: str | None = None
    """The key of the nested line items, which have each become a row."""

    @abstractmethod
    def load(self, needed: Sequence[int], optional: Sequence[int] = ()) -> Cells:
        """Read columns by position. A row may stop short of those that are optional."""

    def sample(self) -> list[list[str]]:
        """The first rows as text, to tell what a column holds without loading it."""
        return []

    def objects(self) -> tuple[list[list[Any]], Cells]:
        """Every column as Python values, and where the rows are."""
        cells = self.load([0], range(1, len(self.header)))
        columns = (cells.columns[at] for at in range(len(self.header)))
        return [each.values.take(each.codes).to_pylist() for each in columns], cells


def line_location(label: str, line: int) -> str:
    return f"{label}, line {line}"


def read_texts(
    column: Column, missing: Collection[str] = (), *, ids: bool = True, absent: Mask | None = None
) -> "pd.Categorical[str]":
    """Each row's id, or with `ids=False` its name. Blank, `missing` and `absent` are NaN."""
    text = column.text
    if not ids:
        text = composed(text)
    elif (unusual := column.matches(rf".*\.0|.*@.*|.*[^\x00-\x7f].*|{_GUARDED}")).any():
        bare = pc.replace_substring_regex(text.filter(unusual), f"(?s)^(?:{_GUARDED})$", r"\1\2")
        cleaned = pa.array(map(clean_id, bare.to_pylist()), text.type)
        text = pc.replace_with_mask(text, pa.array(unusual), cleaned)
    blank = np.asarray(pc.is_in(text, pa.array(["", *map(clean_id, missing)], text.type)))
    blank = blank if absent is None else blank | absent
    merged = pc.dictionary_encode(pc.if_else(pa.array(blank), None, text))
    codes = merged.indices.fill_null(-1).to_numpy()[column.codes]
    return categorical(codes, pd.Index(merged.dictionary, dtype="str"))


def to_arrow(cells: Sequence[Any]) -> pa.Array:
    """Python values stay numbers or times if all of them are, and otherwise become text."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pa.array(cells, pa.large_string())
    if kinds <= {float, int} and all(abs(cell) < 2**53 for cell in cells if type(cell) is int):
        return pa.array(cells, pa.float64())
    if kinds <= {date, datetime, pd.Timestamp}:
        return pa.array(pd.to_datetime(pd.Series(cells, dtype=object), utc=True))
    return pa.array(map(cell_text, cells), pa.large_string())
