"""SQLite, PostgreSQL and MySQL: addresses, read-only queries, and writing lists to a table.

This module imports no driver, so telling a database from a file costs nothing.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from graphrec.options.addresses import is_url

SQL_OPTIONS = ("table", "query", "products_query", "env_file")
"""The options that say how to reach a database, and what to read from it."""

JOURNAL_ID = 0x47524543
"""The `application_id` that marks a SQLite file as the journal of a live recommender."""
JOURNAL_SCHEMA = "graphrec_state"
"""Where PostgreSQL keeps a journal."""

_SQLITE_HEADER_BYTES = 100


def missing_driver(dialect: str) -> str:
    return (
        f"{dialect}:// needs its driver. In graphrec's folder, run: "
        f'pip install ".[{dialect}]", or uv sync --extra {dialect}'
    )


def is_sql(address: object) -> bool:
    """Whether this is the URL of a SQL database, or the path of a SQLite file."""
    if is_url(address):
        return True
    return isinstance(address, str | os.PathLike) and _is_sqlite_file(os.fspath(address))


def _is_sqlite_file(name: str) -> bool:
    # Closing a file that we opened ourselves would release every lock that this process holds on
    # it, such as a live journal's. So SQLite reads the header.
    try:
        path = Path(name).expanduser().absolute()
        if not path.is_file() or path.stat().st_size < _SQLITE_HEADER_BYTES:
            return False
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
    except (OSError, RuntimeError, ValueError):
        return False
    return True
