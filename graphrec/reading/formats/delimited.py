"""Delimited text. Arrow reads it, and hands back rows of the wrong length for checking."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphrec.engine.memory import release_memory
from graphrec.errors import DataError
from graphrec.reading import limits
from graphrec.reading.formats.delimiters import (
    DOUBLE_COLON,
    SEPARATORS,
    find_separator,
    is_filled,
    leading_rows,
    numbered_rows,
    split_rows,
    with_one_character,
)
from graphrec.reading.formats.quoting import BROKEN_QUOTE, mend_quotes
from graphrec.reading.roles import Roles
from graphrec.reading.table import Cells, Column, Faults, Mask, Table, line_location
from graphrec.reading.vocabulary import TOTAL

_BLOCK_BYTES = 2**22
# The closing line of a report, such as "3 record(s) downloaded".
_ROW_COUNT = re.compile(r"(?i)\d+ (record|row)(\(s\)|s? (downloaded|exported|selected|returned))")


class DelimitedTable(Table):
    def __init__(self, label: str, data: bytes, roles: Roles, separator: str | None) -> None:
        separator = separator or find_separator(label, data, roles)
        data, self._separator = with_one_character(data, separator)
        self._data, broken = mend_quotes(data, self._separator)
        head = leading_rows(label, self._data, self._separator)
        lines, rows = [*head], [*head.values()]
        if not rows:
            raise DataError(f"{label} is empty.")
        if max(map(len, rows)) > limits.MAX_COLUMNS:
            raise DataError(f"{label} is over the limit of {limits.MAX_COLUMNS:,} columns.")
        skipped, header = roles.find_header(label, rows)
        super().__init__(label=label, header=header)
        self._head, width = rows[skipped:], len(header)
        self._first_line = lines[skipped] if self._head else 0
        self._broken = [line for line in broken if not skipped or line > lines[skipped - 1]]
        self._usual_width = median_low([*map(len, self._head)] or [width])
        self._may_end_empty = any(
            len(row) == max(width, self._usual_width) and not row[width - 1].strip()
            for row in self._head
        )

    def sample(self) -> list[list[str]]:
        return self._head

    def load(self, needed: Sequence[int], optional: Sequence[int] = ()) -> Cells:
        positions, reach, named = {*needed, *optional}, max(needed), len(self.header)
        # Some programs end each row with a separator, or leave off its last cell.
        width = self._usual_width if self._usual_width > reach and self._separator != " " else named
        table, ragged = self._read(width, [*positions, *range(named, width)])
        line_of = self._line_finder(len(table) + len(ragged))
        rows = np.delete(np.arange(len(table) + len(ragged), dtype=np.int32), [*ragged])

        fits = _is_blank(table.select(range(len(positions), table.num_columns)))
        misfits = dict.fromkeys(rows[~fits].tolist(), width)
        if _is_blank(table).any():
            fits &= ~_is_blank(self._read(width, range(width))[0])
        if not fits.all():
            table, rows = table.filter(fits), rows[fits]
        padded = {}
        for row, cells in ragged.items():
            if not is_filled(cells) or (len(cells) <= 3 and _ROW_COUNT.match(" ".join(cells))):
                continue
            if self._is_harmless(cells, reach):
                padded[row] = cells + [""] * (named - len(cells))
            else:
                misfits[row] = len(cells)

        rows = np.concatenate([rows, np.fromiter(padded, np.int32)])
        order = np.argsort(rows, kind="stable") if padded else slice(None)
        columns = {}
        for at in positions:
            release_memory()
            more = pa.array([cells[at] for cells in padded.values()], pa.string())
            column = Column.of(self.header[at], pa.chunked_array([*table[str(at)].chunks, more]))
            columns[at], table = column.take(order), table.drop_columns(str(at))
        release_memory()
        label, rows = self.label, rows[order]
        # Where commas are decimal marks, programs separate columns with something else.
        decimal = "." if self._separator in (",", " ", DOUBLE_COLON) else None
        faults = self._faults(misfits, line_of)
        return Cells(columns, lambda row: line_location(label, line_of(rows[row])), faults, decimal)

    def _read(
        self, width: int, positions: Iterable[int], block_size: int = _BLOCK_BYTES
    ) -> tuple[pa.Table, dict[int, list[str]]]:
        """The columns of the rows that have `width` cells, and the other rows by their index."""
        names, texts = [*map(str, positions)], {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            texts[row.number - 1] = row.text
            return "skip"

        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self._body()),
                # Threads would leave the rows unnumbered.
                pyarrow.csv.ReadOptions(
                    column_names=[*map(str, range(width))], block_size=block_size, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator,
                    newlines_in_values=True,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=names,
                    include_missing_columns=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            if block_size >= len(self._data):
                raise
            # A row is longer than a block. Going through the rows checks the limit on a cell.
            for _ in numbered_rows(self.label, self._data, self._separator):
                pass
            return self._read(width, map(int, names), len(self._data))
        return table, dict(zip(texts, split_rows(texts.values(), self._separator), strict=True))

    def _body(self) -> memoryview | bytes:
        if not self._head:
            return b"\n"
        ends = islice(re.finditer(rb"\r\n?|\n", self._data), self._first_line - 1)
        return memoryview(self._data)[max((end.end() for end in ends), default=0) :]

    def _is_harmless(self, cells: list[str], reach: int) -> bool:
        """Whether a row differs from the header only in unused cells, or is no event."""
        width, first = len(self.header), cells[0].strip()
        if len(cells) > width and "".join(cells[width:]).strip():
            return False
        if TOTAL.fullmatch(first) or (len(cells) > 1 and not "".join(cells[1:]).strip()):
            return True
        if len(cells) > width:
            # An unquoted separator pushes an empty last cell out of the row, where it looks spare.
            return len(cells) <= self._usual_width or not self._may_end_empty
        if len(cells) == 1 < width:
            # One cell is a note, unless it is a row with another separator, from a joined file.
            return all(first.count(other) != width - 1 for other in SEPARATORS if other != " ")
        return len(cells) > reach

    def _faults(self, misfits: dict[int, int], line_of: Callable[[int], int]) -> Faults:
        """`misfits` has the number of cells of each row that does not line up with the header."""
        problems = dict.fromkeys(self._broken[:1], BROKEN_QUOTE)
        if misfits:
            row = min(misfits)
            problems[line_of(row)] = f"expected {len(self.header)} cells, found {misfits[row]}"
        if not problems:
            return Faults()
        first = f"{line_location(self.label, min(problems))}: {problems[min(problems)]}"
        return Faults(len(self._broken) + len(misfits), first)

    def _line_finder(self, size: int) -> Callable[[int], int]:
        """From a row's index to its line. If each row is one line, the text need not be kept."""
        label, data, separator, first = self.label, self._data, self._separator, self._first_line
        if data.count(b"\n") + (not data.endswith(b"\n")) == first - 1 + size:
            return lambda row: first + row

        def find(row: int) -> int:
            lines = (line for line, _ in numbered_rows(label, data, separator) if line >= first)
            return next(islice(lines, row, None))

        return find


def _is_blank(table: pa.Table) -> Mask:
    """For each row, whether all its cells are."""
    blank = np.ones(len(table), bool)
    for column in table.columns:
        if blank.any():
            blank &= pc.equal(pc.utf8_trim_whitespace(column), "").fill_null(True).to_numpy()
    return blank
