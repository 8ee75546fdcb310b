"""Named JSON documents with a history: placements, experiments, keys and secrets."""

import json
import secrets
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from graphrec.errors import GraphrecError
from graphrec.graph.times import now
from graphrec.journal.database import Database
from graphrec.journal.table import NUMBER, Table

TABLE = Table(
    "documents",
    {
        "number": NUMBER,
        "kind": "TEXT",
        "name": "TEXT",
        "revision": "INTEGER",
        "body": "TEXT",
        "author": "TEXT",
        "time": "INTEGER",
    },
    unique="kind, name, revision",
)
_SELECT = "SELECT name, body, revision, author, time FROM documents"


class ConflictError(GraphrecError):
    """Someone else has changed a document since it was read."""


class Document(NamedTuple):
    name: str
    body: Any
    """None for a deletion."""
    revision: int
    """It counts from 1, and goes on after a deletion."""
    author: str
    time: int
    """In milliseconds."""


class Documents:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._version: object = None
        self._latest: object = None
        self._kinds: dict[str, Mapping[str, Document]] = {}

    def all(self, kind: str) -> Mapping[str, Document]:
        """The current documents by name, cheaply enough for every request.

        It is the same object until one of them changes, so `is` tells whether one did.
        """
        with self._lock:
            if (version := self._database.version()) != self._version:
                self._catch_up()
                self._version = version
            if (found := self._kinds.get(kind)) is None:
                found = self._kinds[kind] = self._read(kind)
            return found

    def get(self, kind: str, name: str) -> Document | None:
        return self.all(kind).get(name)

    def history(self, kind: str, name: str | None = None) -> list[Document]:
        """Every revision of a document, or of all of a kind, newest first."""
        query = f"{_SELECT} WHERE kind = ? AND name = coalesce(?, name) ORDER BY number DESC"
        return list(map(_document, self._database.read(query, kind, name)))

    def put(
        self, kind: str, name: str, body: Any, *, author: str = "", revision: int | None = None
    ) -> Document:
        """Save a new revision. A `body` of None deletes the document.

        If `revision` is given, it must be the latest, or 0 where there is no document now.
        """
        text = json.dumps(body, allow_nan=False)
        with self._database.transaction() as transaction:
            query = f"{_SELECT} WHERE kind = ? AND name = ? ORDER BY revision DESC LIMIT 1"
            row = transaction.execute(query, [kind, name]).fetchone()
            last = _document(row) if row else Document(name, None, 0, "", 0)
            if revision not in (None, last.revision) and (revision or last.body is not None):
                raise ConflictError(
                    f'the {kind} "{name}" was changed meanwhile, and is at revision '
                    f"{last.revision}. Read it again."
                )
            row = name, text, last.revision + 1, author, now()
            transaction.execute(
                "INSERT INTO documents (kind, name, body, revision, author, time) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                [kind, *row],
            )
        return _document(row)

    def delete(
        self, kind: str, name: str, *, author: str = "", revision: int | None = None
    ) -> Document:
        return self.put(kind, name, None, author=author, revision=revision)

    def secret(self, name: str) -> bytes:
        """Random bytes on which all servers agree. The first call for a name writes them."""
        if name not in self.all("secret"):
            with suppress(ConflictError):
                self.put("secret", name, secrets.token_hex(32), revision=0)
            self._database.catch_up()
        return bytes.fromhex(self.all("secret")[name].body)

    def _catch_up(self) -> None:
        query = "SELECT number, time FROM documents ORDER BY number DESC LIMIT 1"
        if (latest := self._database.look_up(query)) != self._latest:
            for kind, known in self._kinds.items():
                if (current := self._read(kind)) != known:
                    self._kinds[kind] = current
            self._latest = latest

    def _read(self, kind: str) -> dict[str, Document]:
        rows = self._database.look_up(
            f"{_SELECT} WHERE body != 'null' AND number IN "
            "(SELECT max(number) FROM documents WHERE kind = ? GROUP BY name) ORDER BY name",
            kind,
        )
        return {row[0]: _document(row) for row in rows}


def _document(row: tuple[Any, ...]) -> Document:
    name, text, *rest = row
    return Document(name, json.loads(text), *rest)
