"""Rows that hold no data: repeated headers, ruled lines and totals."""

from collections.abc import Callable

import numpy as np

from graphrec.errors import DataError
from graphrec.reading.meaning.numbers import Numbers
from graphrec.reading.meaning.times import Times
from graphrec.reading.table import Column, EventColumns, Mask
from graphrec.reading.vocabulary import TOTAL


def repeated_headers(rows: EventColumns) -> Mask:
    """Files that were joined end to end leave their headers among the rows."""
    names = [name for name in rows.header if name]
    headers = _both_ids(rows, lambda column: column.among(names, ignore_case=True))
    in_place = _both_ids(rows, lambda column: column.among([column.name], ignore_case=True))
    if (shuffled := headers & ~in_place).any():
        raise DataError(
            f"{rows.cells.location(int(shuffled.argmax()))}: a second header has the columns in "
            "another order. Split the file there."
        )
    return in_place


def ruled_lines(rows: EventColumns) -> Mask:
    """Database shells and Markdown draw one under the header."""
    return _both_ids(rows, lambda column: column.matches(r":?--+:?"))


def totals(rows: EventColumns, weight: Numbers, time: Times) -> Mask:
    """Undated rows with a total's label, unless they could be those of a consumer of that name."""
    consumer, product = rows.columns["consumer"], rows.columns["product"]
    labelled = _labelled(rows, "consumer", "product")
    certain = _labelled(rows, "order", "time")
    if labelled.any():
        others = ~labelled & ~certain
        lacking = product.blank[product.codes]
        if "order" not in rows.columns:
            lacking |= consumer.blank[consumer.codes]
        if rows.columns.keys() & {"weight", "time"}:
            lacking |= np.isnan(weight)
        adds_up = np.isclose(weight, np.nansum(weight[others]))
        adds_up[-1] |= str(others.sum()) in (consumer.cell(-1), product.cell(-1))
        certain |= labelled & (lacking | (adds_up & (others.sum() > 1)))
    return np.asarray(certain & np.isnat(time))


def _both_ids(rows: EventColumns, test: Callable[[Column], Mask]) -> Mask:
    consumer, product = rows.columns["consumer"], rows.columns["product"]
    return test(consumer)[consumer.codes] & test(product)[product.codes]


def _labelled(rows: EventColumns, *roles: str) -> Mask:
    found = np.zeros(len(rows.columns["consumer"].codes), bool)
    for role in roles:
        if (column := rows.columns.get(role)) and column.is_text:
            found |= column.matches(TOTAL.pattern)[column.codes]
    return found
