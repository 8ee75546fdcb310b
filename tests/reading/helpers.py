import io

import openpyxl
import pytest

from graphrec.errors import DataError
from graphrec.reading import read


def edges(graph):
    weights = graph.weights.tocoo()
    return {
        (graph.consumers[consumer], graph.products[product]): weight
        for consumer, product, weight in zip(*weights.coords, weights.data, strict=True)
    }


def times(graph):
    return [str(time) for time in graph.event_time.astype("datetime64[ms]").astype("datetime64[s]")]


def refusal(*sources, error=DataError, **options):
    """The message with which reading fails, which is always one line."""
    with pytest.raises(error) as caught:
        read(*sources, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
