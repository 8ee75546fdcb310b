"""Checks on a workbook, made before calamine allocates whatever the file asks for."""

import io
import re
import zipfile
from collections.abc import Mapping

from graphrec.errors import DataError
from graphrec.reading import limits

_TAG = rb"<(?:\w+:)?"
_ROW = re.compile(_TAG + rb"""row\b(?:[^<>]*?\sr=["'](\d{1,12}))?""")
_PLACED_CELL = re.compile(_TAG + rb"""c\b(?=[^<>]*?\sr=["']([A-Za-z]+)(\d{1,12}))[^<>]*+(?<!/)>""")
_UNPLACED_CELL = re.compile(_TAG + rb"c\b(?![^<>]*\sr=)")
_SHARED_TEXT = re.compile(
    _TAG + rb"""c\b(?=[^<>]*?\st=["']s["'])[^<>]*+>\s*""" + _TAG + rb"v>\s*(\d{1,12})"
)


def repack(label: str, packed_bytes: int, parts: Mapping[str, bytes]) -> bytes:
    """An uncompressed workbook of just these parts, once they are found within the limits."""
    shared = b"".join(part for name, part in parts.items() if "sharedstrings" in name.lower())
    lengths = dict(enumerate(map(len, re.split(_TAG + rb"si\b", shared)[1:])))
    repacked, expanded_bytes = io.BytesIO(), 0
    with zipfile.ZipFile(repacked, "w") as archive:
        for name, part in parts.items():
            if b"sheetData" in part:
                _check_extent(label, part)
                # A text is stored once, and copied into every cell that refers to it.
                expanded_bytes += sum(lengths.get(int(at), 0) for at in _SHARED_TEXT.findall(part))
                limits.check_unpacked(label, packed_bytes, expanded_bytes)
            archive.writestr(name, part)
    return repacked.getvalue()


def _check_extent(label: str, sheet: bytes) -> None:
    """A sheet takes the memory of its whole rectangle, however few of its cells are filled."""
    columns, height = set(), 0
    for cell in _PLACED_CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    width = max(map(_column_number, columns), default=0)
    if _UNPLACED_CELL.search(sheet):
        # Such a cell follows the one before it, in a row that may also follow the one before it.
        _, *rows = _ROW.split(sheet)
        numbers, contents = rows[::2], rows[1::2]
        height = max(height, *map(int, filter(None, numbers)), 0) + numbers.count(None)
        width += max((len(_UNPLACED_CELL.findall(row)) for row in contents), default=0)
    check_cells(label, width, height)


def check_cells(label: str, width: int, height: int) -> None:
    if width * height > limits.MAX_SHEET_CELLS:
        raise DataError(
            f"{label} has a sheet of {height:,} rows by {width:,} columns, over the limit of "
            f"{limits.MAX_SHEET_CELLS:,} cells. Clear any stray cell, or save the table as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**power for power, letter in enumerate(reversed(letters[:8])))
