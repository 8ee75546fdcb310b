"""JSON Lines, a JSON array of records, and API responses that wrap one."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from graphrec.errors import DataError
from graphrec.output import quoted
from graphrec.reading import limits
from graphrec.reading.cell_text import cell_text
from graphrec.reading.formats.nesting import Record, flatten, line_items_key, unwrap, with_line_item
from graphrec.reading.roles import HEAD_ROWS, Roles
from graphrec.reading.table import Cells, Column, Faults, Table

_DEEPEST_WRAPPING = 3


@dataclass(kw_only=True)
class _RecordTable(Table):
    unit: str
    keys: list[str]
    rows: list[Record]
    numbers: list[int]
    """Each row's line in the file, or its record's index in the array."""
    faults: Faults = field(default_factory=Faults)

    def sample(self) -> list[list[str]]:
        head = self.rows[:HEAD_ROWS]
        return [[cell_text(row.get(key)) for key in self.keys] for row in head]

    def load(self, needed: Sequence[int], optional: Sequence[int] = ()) -> Cells:
        positions = {*needed, *optional}
        if len(positions) * len(self.rows) > max(limits.MAX_SHEET_CELLS, 10 * self._filled_cells()):
            raise DataError(f"{self.label} has too many keys that only a few records use.")
        columns = {}
        for at in positions:
            key, name = self.keys[at], self.header[at]
            try:
                columns[at] = Column.of_objects(name, [row.get(key) for row in self.rows])
            except UnicodeError as error:
                raise DataError(f"{self.label}: {quoted(name)} holds half a character.") from error
        label, unit, numbers = self.label, self.unit, self.numbers
        return Cells(columns, lambda row: f"{label}, {unit} {numbers[row]}", self.faults, ".")

    def _filled_cells(self) -> int:
        return sum(map(len, self.rows))


def json_table(label: str, data: bytes, roles: Roles) -> Table:
    """Faster parsers refuse a whole file for one cut emoji, or for an id that is sometimes text."""
    if not data or data.isspace():
        raise DataError(f"{label} is empty.")
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError) as error:
        fault = str(error)  # The error itself holds a decoded copy of the whole file.
    else:
        records = whole if isinstance(whole, list) else [whole]
        return record_table(label, "record", dict(enumerate(records, 1)), roles)
    is_array = re.match(rb"\s*\[", data)
    lines = io.TextIOWrapper(io.BytesIO(b"" if is_array else data), "utf-8")
    parsed = {number: _parse(line) for number, line in enumerate(lines, 1) if line.strip()}
    if not any(isinstance(record, dict) for record in parsed.values()):
        raise DataError(f"{label} is neither JSON nor JSON Lines: {fault}.")
    return record_table(label, "line", parsed, roles)


def record_table(label: str, unit: str, records: dict[int, Any], roles: Roles) -> Table:
    """A row for each record, or for each of its line items. `records` are given by number."""
    faults = Faults()
    for number in [number for number, record in records.items() if not isinstance(record, dict)]:
        faults.add(f"{label}, {unit} {number}", "this is not a JSON object")
        del records[number]
    for _ in range(_DEEPEST_WRAPPING):
        keys = _keys(label, [flatten(record) for record in islice(records.values(), HEAD_ROWS)])
        if roles.could_be_a_row(keys) or not (inner := unwrap(records.values())):
            break
        unit, records = "record", dict(enumerate(inner, 1))

    rows, numbers = list(map(flatten, records.values())), list(records)
    keys = _keys(label, rows)
    if key := line_items_key(rows, keys, roles):
        expanded = list(_expand(numbers, rows, key))
        numbers, rows = [number for number, _ in expanded], [row for _, row in expanded]
        keys = _keys(label, rows)
    return _RecordTable(
        label=label,
        header=[key.strip() for key in keys],
        line_items=key,
        unit=unit,
        keys=keys,
        rows=rows,
        numbers=numbers,
        faults=faults,
    )


def _expand(numbers: list[int], rows: list[Record], key: str) -> Iterator[tuple[int, Record]]:
    for number, row in zip(numbers, rows, strict=True):
        # An order without lines keeps one row, which may still cancel it.
        items = row.pop(key, None) or [{}]
        for item in items if isinstance(items, list) else [items]:
            yield number, with_line_item(row, key, item)


def _keys(label: str, rows: Sequence[Record]) -> list[str]:
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    if len(keys) > limits.MAX_COLUMNS:
        raise DataError(f"{label} is over the limit of {limits.MAX_COLUMNS:,} keys.")
    return keys


def _parse(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
