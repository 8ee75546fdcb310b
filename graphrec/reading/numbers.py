"""Numbers as people write them. One decimal mark holds for a whole column."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphrec.reading.table import AmbiguityError, Cells, Column

Numbers = NDArray[np.float64]

_GAPS = " '\u00a0\u202f\u2019"


def read_numbers(cells: Cells, column: Column, decimal: str | None) -> tuple[Numbers, str | None]:
    """Each value as a number, or NaN, and the decimal mark if it was given or has shown itself."""
    if column.is_number or pa.types.is_boolean(column.values.type):
        # By way of text, the float32 0.1 stays 0.1.
        exact = column.text if column.values.type == pa.float32() else column.values
        return _floats(exact if exact is column.values else _blanks_to_null(exact)), decimal
    if decimal:
        return parse(column.text, decimal), decimal
    point, comma = parse(column.text, "."), parse(column.text, ",")
    if np.array_equal(point, comma, equal_nan=True):
        return point, None
    lead = int(np.isnan(comma).sum() - np.isnan(point).sum())
    if lead:
        return (point, ".") if lead > 0 else (comma, ",")
    differing = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    if not differing.any():
        return point, "."
    if cells.decimal == "." and not column.matches(".*,.*")[differing].any():
        return point, None
    raise AmbiguityError(
        f"{cells.blame(column, int(differing[column.codes].argmax()))} may have a decimal mark or "
        "a thousands separator. Pass --decimal . or --decimal , to name the decimal mark.",
        "decimal",
        (".", ","),
    )


def parse(text: pa.Array, decimal: str) -> Numbers:
    """Read text that uses this decimal mark. Digits may be grouped, but only in threes."""
    groups = f"[{',' if decimal == '.' else '.'}{_GAPS}]"
    mark = re.escape(decimal)
    unsigned = rf"(([1-9]\d{{0,2}}({groups}\d{{3}})+|\d+)({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?"
    # Accounts write a negative number in brackets, or with the sign behind.
    text = pc.replace_substring_regex(text, r"^(?:\((.*)\)|(.*\d)-|\x{2212}(.*))$", r"-\1\2\3")
    text = pc.if_else(pc.match_substring_regex(text, rf"^[+-]?{unsigned}$"), text, None)
    text = pc.replace_substring_regex(text, rf"{groups}|^\+", "")
    return _floats(pc.replace_substring(text, decimal, "."))


def _blanks_to_null(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(text, ""), None, text)


def _floats(values: pa.Array) -> Numbers:
    return np.asarray(values.cast(pa.float64(), safe=False).fill_null(np.nan), np.float64)
