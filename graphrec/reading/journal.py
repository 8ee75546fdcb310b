"""A live recommender's journal as an input. `graphrec.live.journal` writes it."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphrec.errors import DataError
from graphrec.graph.events import (
    Events,
    apply_min_weight,
    concat_events,
    make_events,
)
from graphrec.options.reading import ReadOptions
from graphrec.reading.batch import Batch, make_batch

FORMAT = 1
BATCH_ROWS = 50_000


@dataclass(frozen=True, kw_only=True, eq=False)
class JournalBatch(Batch):
    salt: bytes
    erased: frozenset[bytes]
    """The digests of erased consumers."""

    def erased_among(self, consumers: Iterable[str]) -> list[str]:
        if not self.erased:
            return []
        return [each for each in consumers if digest(each, self.salt) in self.erased]


def read_journal(path: Path, options: ReadOptions) -> JournalBatch:
    """Its events were checked on arrival, so of the options only `min_weight` applies."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.execute("BEGIN")
            if database.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
                raise DataError(f"{path} is the journal of a newer graphrec.")
            [(salt,)] = database.execute("SELECT salt FROM settings")
            last = dict(database.execute("SELECT name, seq FROM sqlite_sequence")).get("entries", 0)
            erased = database.execute(
                "SELECT digest FROM erasures JOIN consumers ON key = consumer"
            )
            digests = frozenset(each for (each,) in erased)
            rows = database.execute(
                'SELECT id, product, kind, time, "order", weight '
                "FROM entries JOIN consumers ON key = consumer"
            )
            parts = iter(lambda: rows.fetchmany(BATCH_ROWS), [])
            events = concat_events([events_of(part, options.min_weight) for part in parts])
    except sqlite3.Error as error:
        raise DataError(f"cannot read the journal {path}: {error}.") from None
    report = {
        "rows_read": len(events),
        "rows_skipped": 0,
        "journal": {"id": journal_id(salt), "entries": last},
    }
    names = pd.Series(index=pd.Index([], dtype="str"), dtype="str")
    batch = make_batch(str(path), events, names=names, settled=options, read_report=report)
    return JournalBatch(**vars(batch), salt=salt, erased=digests)


def events_of(rows: Sequence[Sequence[Any]], min_weight: float | None = None) -> Events:
    """The table of rows of consumer, product, kind, milliseconds, order and weight."""
    if not rows:
        return make_events([], [])
    consumer, product, kind, time, order, weight = zip(*rows, strict=True)
    times = np.array(time, "datetime64[ms]")
    events = make_events(consumer, product, weight=weight, time=times, order=order, kind=kind)
    return apply_min_weight(events, min_weight)


def digest(consumer: str, salt: bytes) -> bytes:
    """What a journal keeps of an erased consumer's id."""
    text = consumer.encode(errors="surrogatepass")
    return hashlib.blake2b(text, digest_size=16, salt=salt).digest()


def journal_id(salt: bytes) -> str:
    return hashlib.sha256(salt).hexdigest()[:16]
