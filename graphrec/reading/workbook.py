"""Spreadsheet workbooks, read with calamine."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from graphrec.errors import DataError
from graphrec.reading import limits
from graphrec.reading.roles import HEAD_ROWS, Roles
from graphrec.reading.table import Cells, Column, listed, quoted, spell, to_arrow

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")


@dataclass
class _SheetTable:
    label: str
    header: list[str]
    rows: list[tuple[int, list[Any]]]

    def load(self, needed: Sequence[int], optional: Sequence[int] = ()) -> Cells:
        from python_calamine import CellError

        columns = {}
        for at in (*needed, *optional):
            cells = (row[at] if at < len(row) else None for _, row in self.rows)
            values = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
            columns[at] = Column.of(
                self.header[at], to_arrow([None if v == "" else v for v in values])
            )
        return Cells(columns, lambda row: f"{self.label}, row {self.rows[row][0]}", decimal=".")


def is_workbook(members: Mapping[str, bytes]) -> bool:
    return any(name.startswith("xl/") for name in members)


def repack(label: str, members: Mapping[str, bytes]) -> bytes:
    """An uncompressed workbook of parts that are known to be within the limits."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            _check_extent(label, content)
            archive.writestr(name, content)
    return packed.getvalue()


def workbook_table(label: str, data: bytes, roles: Roles, sheet: str | None) -> _SheetTable:
    """The named sheet, or the only visible one that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is None:
            names = [
                each.name
                for each in book.sheets_metadata
                if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
            sheet = _find_sheet(
                label,
                {n: _head(book.get_sheet_by_name(n, load_merged_cells=False)) for n in names},
                roles,
            )
        elif sheet not in book.sheet_names:
            raise DataError(
                f"{label} has no sheet {quoted(sheet)}. Its sheets are {listed(book.sheet_names)}."
            )
        rows = _rows(book.get_sheet_by_name(sheet, load_merged_cells=True))
    except CalamineError as error:
        raise DataError(f"{label} is a damaged or locked workbook.") from error
    if len(book.sheet_names) > 1:
        label = f"{label}, sheet {quoted(sheet)}"
    if not rows:
        raise DataError(f"{label} is empty.")
    skipped, header = roles.find_header([list(map(spell, row)) for _, row in rows[:HEAD_ROWS]])
    return _SheetTable(label, header, rows[skipped:])


def _find_sheet(label: str, heads: Mapping[str, list[list[str]]], roles: Roles) -> str:
    filled = [name for name, head in heads.items() if head]
    fitting = [name for name in filled if any(map(roles.is_header, heads[name]))] or filled
    if not fitting:
        raise DataError(f"{label} is empty.")
    if len(fitting) > 1:
        raise DataError(
            f"{label} has the sheets {listed(fitting)}. Choose one with {roles.flags['sheet']}."
        )
    return fitting[0]


def _head(sheet: "CalamineSheet") -> list[list[str]]:
    rows = (list(map(spell, row)) for row in sheet.to_python(nrows=HEAD_ROWS))
    return list(islice(filter(any, rows), HEAD_ROWS))


def _rows(sheet: "CalamineSheet") -> list[tuple[int, list[Any]]]:
    """The rows that are not blank, by number. A cell merged downwards holds for all its rows."""
    if sheet.start is None:
        return []
    top, left = sheet.start
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    filled = [any(cell != "" for cell in row) for row in rows]
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [(top + at + 1, row) for at, row in enumerate(rows) if filled[at]]


def _check_extent(label: str, part: bytes) -> None:
    """Calamine allocates a sheet's whole rectangle, however few of its cells are filled."""
    columns, height = set(), 0
    for cell in _FILLED_CELL.finditer(part):
        columns.add(cell[1])
        height = max(height, int(cell[2][:12]))
    width = max(map(_column_number, columns), default=0)
    if width * height > limits.MAX_SHEET_CELLS:
        raise DataError(
            f"{label} has a sheet of {height:,} rows by {width:,} columns, over the limit of "
            f"{limits.MAX_SHEET_CELLS:,} cells. Clear any stray cell, or save the table as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**power for power, letter in enumerate(reversed(letters[:8])))
