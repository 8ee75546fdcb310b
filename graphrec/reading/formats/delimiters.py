"""Finding the separator of delimited text, and splitting single rows with it."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode
from typing import TYPE_CHECKING

from graphrec.errors import DataError
from graphrec.reading import limits
from graphrec.reading.formats.quoting import mend_quotes
from graphrec.reading.roles import HEAD_ROWS, Roles
from graphrec.reading.table import line_location

if TYPE_CHECKING:
    from _csv import Reader

# Those that are rarest inside cells come first, and win a tie.
SEPARATORS = ("\t", "::", "|", ";", ",", " ")
DOUBLE_COLON = "\x1f"  # Parsers want a separator of one character.
_SAMPLE_BYTES = 2**18


def numbered_rows(label: str, data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row. Like Arrow, this passes over empty lines."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    reader, line = split_rows(lines, separator), 1
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        limit = f"{limits.MAX_FIELD_CHARACTERS:,} characters"
        location = line_location(label, line)
        raise DataError(f"{location}: a cell is over the limit of {limit}.") from error


def split_rows(lines: Iterable[str], separator: str) -> "Reader":
    """For rows of any length, which Arrow cannot return."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_CHARACTERS))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def leading_rows(label: str, data: bytes, separator: str) -> dict[int, list[str]]:
    """Those among which a header is looked for, by line."""
    rows = (row for row in numbered_rows(label, data, separator) if is_filled(row[1]))
    return dict(islice(rows, HEAD_ROWS))


def is_filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip(" \t\xa0\x1a"))


def with_one_character(data: bytes, separator: str) -> tuple[bytes, str]:
    if separator == "::":
        return data.replace(b"::", DOUBLE_COLON.encode()), DOUBLE_COLON
    return data, separator


def find_separator(label: str, data: bytes, roles: Roles) -> str:
    """The separator that gives a recognised header, or else rows of equal length."""
    sample = b"".join(data[:_SAMPLE_BYTES].lstrip().splitlines(keepends=True)[: 3 * HEAD_ROWS])

    def score(separator: str) -> tuple[int, ...]:
        text, mark = with_one_character(sample, separator)
        head = leading_rows(label, mend_quotes(text, mark)[0], mark)
        rows = [cells[: limits.MAX_COLUMNS] for cells in head.values()] or [[]]
        widths = [len(row) for row in rows]
        width = mode(widths)
        header = roles.locate(rows)
        if width < max(2, len(roles.positions)) and (header is None or separator == " "):
            return ()
        if header is not None and (separator != " " or widths[header] == width):
            return 2, separator != " ", -header, widths[header]
        return 1, separator != " ", widths.count(width), width == len(roles.positions)

    # A space is the costliest to try, and cannot beat another separator that shows a header.
    scores = {separator: score(separator) for separator in SEPARATORS if separator != " "}
    if max(scores.values()) < (2,):
        scores[" "] = score(" ")
    return max(scores, key=scores.__getitem__)
