"""Reaching a SQL database. The password comes from the environment and appears in no message."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from graphrec.errors import StoreError, UsageError, printable
from graphrec.options import option
from graphrec.options.addresses import DIALECTS, is_url
from graphrec.options.environment import read_env_file
from graphrec.sql import JOURNAL_ID, JOURNAL_SCHEMA, missing_driver
from graphrec.sql.mysql_tls import is_tls_option, tls_arguments

CONNECT_SECONDS = 10
SQLITE_BUSY_SECONDS = 60

_DRIVERS = {"postgresql": "psycopg", "mysql": "pymysql"}
_PASSWORD_VARIABLES = {"postgresql": "PGPASSWORD", "mysql": "MYSQL_PWD"}
_SCHEMAS = """SELECT DISTINCT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^(pg_|information_schema$)'"""
_URL_FORMS = "sqlite:///shop.db, postgresql://USER@HOST/DATABASE or mysql://USER@HOST/DATABASE"


@dataclass(frozen=True)
class Database:
    """The address of a database, and the password for it."""

    url: sa.URL
    label: str
    """What messages call it."""
    password: str | None = field(default=None, repr=False)

    @classmethod
    def at(
        cls, address: str | os.PathLike[str], env_file: str | os.PathLike[str] | None = None
    ) -> Self:
        """From a URL, or the path of a SQLite file."""
        text = os.fspath(address)
        url = _parse(text) if "://" in text else sa.URL.create("sqlite", database=text)
        dialect = url.get_backend_name()
        if dialect == "sqlite":
            return cls(url, str(url.database))
        variable = _PASSWORD_VARIABLES[dialect]
        password = read_env_file(env_file).get(variable) or os.environ.get(variable)
        return cls(url, str(url.set(drivername=dialect, query={})), password)

    @property
    def dialect(self) -> str:
        """`sqlite`, `postgresql` or `mysql`."""
        return self.url.get_backend_name()

    @property
    def path(self) -> Path:
        """The file of a SQLite database."""
        return Path(self.label).expanduser().absolute()

    @property
    def plain_url(self) -> str:
        """The URL as the database's own client takes it."""
        query = urlencode(self.url.query, doseq=True, quote_via=quote)
        return f"{self.label}?{query}" if query else self.label

    def is_journal(self) -> bool:
        """Whether it holds the journal of a live recommender, and nothing else."""
        if self.dialect == "mysql":
            return False
        with self.connect(read_only=True) as connection:
            if self.dialect == "sqlite":
                return connection.exec_driver_sql("PRAGMA application_id").scalar() == JOURNAL_ID
            return connection.exec_driver_sql(_SCHEMAS).scalars().all() == [JOURNAL_SCHEMA]

    @contextmanager
    def connect(self, *, read_only: bool) -> Iterator[sa.Connection]:
        """Open a connection. Whatever is not committed is rolled back."""
        with self._open(read_only) as connection:
            try:
                if self.dialect == "postgresql":
                    connection.execution_options(postgresql_readonly=read_only)
                    # The driver reads times in these styles only.
                    for style in "DateStyle = ISO", "IntervalStyle = postgres":
                        connection.exec_driver_sql(f"SET LOCAL {style}")
                elif self.dialect == "mysql":
                    # TIMESTAMP values arrive in the session's zone, and without it.
                    connection.exec_driver_sql("SET time_zone = '+00:00'")
                    if read_only:
                        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
                    connection.commit()
                yield connection
            except (DBAPIError, connection.dialect.loaded_dbapi.Error) as error:
                raise StoreError(f"{self.label}: {_describe(error)}.") from None

    def _open(self, read_only: bool) -> sa.Connection:
        try:
            return self._engine(read_only).connect()
        except (ImportError, RuntimeError):  # PyMySQL raises the second if it lacks cryptography.
            raise StoreError(missing_driver(self.dialect)) from None
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"{self.label}: the URL cannot be used: {printable(str(error))}."
            ) from None
        except DBAPIError as error:
            message = f"cannot open {self.label}: {_describe(error)}."
            if "password" in message:
                variable = _PASSWORD_VARIABLES.get(self.dialect)
                message += f" Set {variable}, in the environment or in {option('env_file')}."
            raise StoreError(message) from None

    def _engine(self, read_only: bool) -> sa.Engine:
        if self.dialect == "sqlite":
            creator = partial(self._open_sqlite, read_only)
            return sa.create_engine("sqlite://", poolclass=sa.NullPool, creator=creator)
        query = {"connect_timeout": str(CONNECT_SECONDS)} | dict(self.url.query)
        arguments: dict[str, Any]
        if self.dialect == "mysql":
            # PyMySQL would encode a password as Latin-1, unlike MySQL's own client.
            arguments = {"password": (self.password or "").encode(), "conv": _mysql_converters()}
            arguments |= tls_arguments(query)
            query = {name: value for name, value in query.items() if not is_tls_option(name)}
        else:
            arguments = {"password": self.password, "client_encoding": "utf8"}
        url = self.url.set(query=query)
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments)

    def _open_sqlite(self, read_only: bool) -> sqlite3.Connection:
        if read_only and not self.path.exists():
            raise StoreError(f"cannot open {self.label}: there is no such file.")
        uri = f"{self.path.as_uri()}?mode={'ro' if read_only else 'rwc'}"
        return sqlite3.connect(uri, SQLITE_BUSY_SECONDS, uri=True)


def _describe(error: Exception) -> str:
    """A driver's message, on one line."""
    cause = getattr(error, "orig", error)
    text = str(cause.args[-1] if cause.args else cause)
    return printable(text.strip().partition("\n")[0].rstrip(". ")[:500])


def _parse(text: str) -> sa.URL:
    # A faulty URL may hold a password, so no message repeats it.
    malformed = UsageError(f"a SQL URL looks like {_URL_FORMS}.")
    if not is_url(text):
        raise malformed
    scheme, _, rest = text.partition("://")
    dialect = DIALECTS[scheme.lower().partition("+")[0]]
    try:
        url = sa.make_url(f"{dialect}://{rest}")
    except (ArgumentError, ValueError):
        raise malformed from None
    if dialect == "sqlite":
        if url.host or url.username or not url.database:
            raise malformed
        return url
    if url.password or any("passw" in name.lower() for name in url.query):
        raise UsageError(
            "other users can see a password in a URL. Leave it out, and set "
            f"{_PASSWORD_VARIABLES[dialect]}, in the environment or in {option('env_file')}."
        )
    if dialect == "mysql" and not url.database:
        raise malformed
    return url.set(drivername=f"{dialect}+{_DRIVERS[dialect]}")


def _mysql_converters() -> dict[Any, Any]:
    from pymysql.constants import FIELD_TYPE
    from pymysql.converters import conversions

    # Times stay ISO text, which is parsed far faster by the column than by the cell.
    as_text = FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP, FIELD_TYPE.DATE, FIELD_TYPE.TIME
    kept = {kind: convert for kind, convert in conversions.items() if kind not in as_text}
    return kept | {FIELD_TYPE.BIT: int.from_bytes}
