"""Delimited text. Arrow reads a regular file; the `csv` module reads an untidy one, row by row."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphrec.errors import DataError
from graphrec.reading import limits
from graphrec.reading.roles import HEAD_ROWS, Roles
from graphrec.reading.table import Cells, Column, Faults, release_memory, text_columns
from graphrec.reading.vocabulary import TOTAL

# Those that are rarest inside cells come first, and win a tie.
_SEPARATORS = ("\t", "::", "|", ";", ",", " ")
_DOUBLE_COLON = "\x1f"  # Both parsers want a separator of one character.
_SAMPLE_BYTES = 2**18
_LINE_END = re.compile(rb"\r\n?|\n")


class _Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str] | None
    """None if its quotes do not pair up."""


class DelimitedTable:
    def __init__(self, label: str, data: bytes, roles: Roles, separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_CHARACTERS))
        separator = separator or _find_separator(label, data[:_SAMPLE_BYTES], roles)
        self.label = label
        self._data, self._separator = _one_character(data, separator)
        head = _head(label, self._data, self._separator)
        if not head:
            raise DataError(f"{label} is empty.")
        self._skipped, self.header = roles.find_header([record.cells or [] for record in head])
        self._skipped_lines = head[self._skipped - 1].last_line if self._skipped else 0

    def load(self, needed: Sequence[int], optional: Sequence[int] = ()) -> Cells:
        positions = [*needed, *optional]
        # Where commas are decimal marks, programs part columns with something else.
        decimal = "." if self._separator in (",", " ", _DOUBLE_COLON) else None
        if columns := self._read_regular(positions):
            return Cells(columns, self._placer(len(columns[needed[0]].codes)), decimal=decimal)
        lines, faults = array("q"), Faults()
        columns = text_columns(self.header, positions, self._rows(max(needed), lines, faults))
        return Cells(columns, lambda row: self._place(lines[row]), faults, decimal)

    def _read_regular(self, positions: Sequence[int]) -> dict[int, Column] | None:
        """The columns, if the rows are equally long, properly quoted and not blank."""
        ends = islice(_LINE_END.finditer(self._data), self._skipped_lines)
        body = pa.py_buffer(self._data)[max((end.end() for end in ends), default=0) :]
        if next(self._body(), None) is None or not self._quotes_are_regular(body):
            return None
        names = [str(position) for position in range(len(self.header))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator, newlines_in_values=b'"' in self._data
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=[names[position] for position in set(positions)],
                    column_types=dict.fromkeys(names, pa.string()),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns, blank = {}, np.ones(len(table), bool)
        for position in set(positions):
            column = columns[position] = Column.of(self.header[position], table[names[position]])
            table = table.drop_columns(names[position])
            blank &= column.blank[column.codes]
            release_memory()
        padded = self._separator == " " and any(column.blank.any() for column in columns.values())
        return None if padded or blank.any() else columns

    def _quotes_are_regular(self, body: pa.Buffer) -> bool:
        """Arrow would pass over a stray quote, and take the lines after it for one cell."""
        if b'"' not in self._data:
            return True
        end = rf"\x{ord(self._separator):02x}\r\n"
        cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "{end}][^{end}]*)?)'
        offsets = pa.array([0, body.size], pa.int64()).buffers()[1]
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
        return bool(pc.match_substring_regex(whole, rf"^{cell}(?:[{end}]{cell})*$")[0].as_py())

    def _rows(self, reach: int, lines: "array[int]", faults: Faults) -> Iterator[list[str]]:
        """The sound rows, padded to the header's width. Their line numbers go to `lines`."""
        width = len(self.header)
        for line, _, cells in self._body():
            if cells is None:
                faults.add(self._place(line), "a quote is not closed, or not doubled inside a cell")
            elif len(cells) == width or _is_harmless(cells, reach, width):
                lines.append(line)
                yield cells + [""] * (width - len(cells))
            else:
                faults.add(self._place(line), f"the row has {len(cells)} cells, not {width}")

    def _body(self) -> Iterator[_Record]:
        return islice(_records(self.label, self._data, self._separator), self._skipped, None)

    def _placer(self, rows: int) -> Callable[[int], str]:
        """Finds a regular file's rows. If each is one line, the text need not be kept for that."""
        label, first = self.label, self._skipped_lines + 1
        lines = self._data.count(b"\n") + (not self._data.endswith(b"\n"))
        if lines == self._skipped_lines + rows:
            return lambda row: f"{label}, line {first + row}"
        return lambda row: self._place(next(islice(self._body(), row, None)).line)

    def _place(self, line: int) -> str:
        return f"{self.label}, line {line}"


def _is_harmless(cells: list[str], reach: int, width: int) -> bool:
    """Whether a row of the wrong length differs only in unused cells, or is a note or a total."""
    if len(cells) > width:
        return not "".join(cells[width:]).strip()
    return len(cells) > reach or len(cells) == 1 or bool(TOTAL.fullmatch(cells[0].strip()))


def _records(label: str, data: bytes, separator: str) -> Iterator[_Record]:
    """Every record that is not blank. A stray quote spoils its own line and no other."""
    unread: Iterator[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    put_back: list[str] = []
    taken: list[str] = []

    def take() -> Iterator[str]:
        while line := put_back.pop() if put_back else next(unread, ""):
            taken.append(line)
            yield line

    done = 0
    while True:
        reader = csv.reader(take(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if "".join(cells).strip(" \t\xa0\x1a"):
                    yield _Record(done + 1, done + len(taken), cells)
                done += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            done += 1
            if "field limit" in str(error):
                raise DataError(
                    f"{label}, line {done}: a cell is over the limit of "
                    f"{limits.MAX_FIELD_CHARACTERS:,} characters, or its quote is never closed."
                ) from error
            yield _Record(done, done, _split_loosely(taken[0].rstrip("\r\n"), separator))
            put_back.extend(reversed(taken[1:]))
            taken.clear()


def _split_loosely(line: str, separator: str) -> list[str] | None:
    """Part a line whose quotes break the rules, where its meaning is still plain."""
    trimmed = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line)
    try:
        return next(csv.reader([trimmed], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        # Files with other separators are often written with no quoting, so a quote is just text.
        cells = line.split(separator)
        paired = all(cell.count('"') % 2 == 0 for cell in cells)
        return cells if paired or separator not in ",; " else None


def _head(label: str, data: bytes, separator: str) -> list[_Record]:
    head = list(islice(_records(label, data, separator), HEAD_ROWS))
    if any(len(record.cells or ()) > limits.MAX_COLUMNS for record in head):
        raise DataError(f"{label} is over the limit of {limits.MAX_COLUMNS:,} columns.")
    return head


def _one_character(data: bytes, separator: str) -> tuple[bytes, str]:
    if separator == "::":
        return data.replace(b"::", _DOUBLE_COLON.encode()), _DOUBLE_COLON
    return data, separator


def _find_separator(label: str, sample: bytes, roles: Roles) -> str:
    """The separator under which a header appears, or failing that, even rows."""

    def merit(separator: str) -> tuple[int, ...]:
        records = islice(_records(label, *_one_character(sample, separator)), HEAD_ROWS)
        rows = [(record.cells or [])[: limits.MAX_COLUMNS] for record in records] or [[]]
        widths = [len(row) for row in rows]
        width = mode(widths)
        header = roles.locate(rows)
        if width < max(2, len(roles.positions)) and (header is None or separator == " "):
            return ()
        if header is not None and (separator != " " or widths[header] == width):
            return 2, separator != " ", widths[header]
        return 1, separator != " ", widths.count(width), width == len(roles.positions)

    return max(_SEPARATORS, key=merit)
