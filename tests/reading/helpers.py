import io
from functools import partial

import openpyxl

from graphrec.errors import DataError
from graphrec.reading import read
from tests import helpers

refusal = partial(helpers.refusal, read, error=DataError)


def times(graph):
    return [str(time) for time in graph.event_time.astype("datetime64[ms]").astype("datetime64[s]")]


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
