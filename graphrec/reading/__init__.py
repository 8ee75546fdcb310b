"""Files and frames in; events and a report of every row out."""

from graphrec.reading.batch import Batch
from graphrec.reading.building import read, read_like
from graphrec.reading.catalogue import read_catalogue
from graphrec.reading.formats.sql import bind_sql
from graphrec.reading.id_lists import read_ids
from graphrec.reading.inputs import Source, read_batch, read_batches

__all__ = [
    "Batch",
    "Source",
    "bind_sql",
    "read",
    "read_batch",
    "read_batches",
    "read_catalogue",
    "read_ids",
    "read_like",
]
