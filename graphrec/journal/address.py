"""Where a state is: SQLite in a folder, or PostgreSQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self, TypeAlias

from graphrec.errors import UsageError
from graphrec.options.addresses import DIALECTS

if TYPE_CHECKING:
    from graphrec.sql.database import Database

FILE_NAME = "journal.db"
MIRROR_NAME = "mirror.db"

State: TypeAlias = "str | os.PathLike[str] | Address"


@dataclass(frozen=True)
class Address:
    """It can be handed to another process."""

    label: str
    """What messages call the journal: its file, or its URL."""
    folder: Path | None = None
    """The folder of the SQLite file. With PostgreSQL, that of a mirror, if one is to be kept."""
    url: str | None = None
    password: str | None = field(default=None, repr=False)
    follows: bool = True
    """Whether to keep the mirror up to date. One process does so for the others."""

    @classmethod
    def of(cls, state: State, env_file: str | os.PathLike[str] | None = None) -> "Address":
        if isinstance(state, Address):
            return state
        text = os.fspath(state)
        scheme, is_url, _ = text.partition("://")
        if not is_url:
            return cls.of_file(Path(text) / FILE_NAME)
        if DIALECTS.get(scheme.lower().partition("+")[0]) != "postgresql":
            raise UsageError("a state is a folder, or postgresql://USER@HOST/DATABASE.")
        from graphrec.sql.database import Database

        return cls.of_database(Database.at(text, env_file))

    @classmethod
    def of_database(cls, database: "Database") -> Self:
        if database.dialect == "sqlite":
            return cls.of_file(database.path)
        return cls(database.label, url=database.plain_url, password=database.password)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        path = path.expanduser().absolute()
        return cls(str(path), path.parent)

    @property
    def file(self) -> Path:
        """The SQLite file: the journal itself, or its mirror."""
        assert self.folder is not None
        return self.folder / MIRROR_NAME if self.url else Path(self.label)


@contextmanager
def with_folder(state: "State | None") -> Iterator[Address]:
    """A temporary folder holds the mirror of PostgreSQL, or with no state, the journal itself."""
    address = None if state is None else Address.of(state)
    if address and address.folder:
        yield address
    else:
        with TemporaryDirectory() as folder:
            yield replace(address, folder=Path(folder)) if address else Address.of(folder)
