"""Transactions on the driver, with each of its failures put in one plain line."""

import logging
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import neo4j
from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    DriverError,
    Neo4jError,
    TransientError,
)

from graphrec.errors import StoreError, UsageError
from graphrec.options import option
from graphrec.stores.neo4j.credentials import Credentials

CONNECT_SECONDS = 5
RETRY_SECONDS = 15

_SIZE_LIMIT = re.compile(r"logical size limit of (\d+) (\w+)")

Record: TypeAlias = dict[str, Any]
Run: TypeAlias = Callable[[str, dict[str, Any]], list[Record]]
T = TypeVar("T")

# Without any handler, Python would print the driver's log of each retry.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class BatchTooLargeError(StoreError):
    """The server has too little memory for this transaction."""


class Connection:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self.lost = False
        """Whether the last request found no server."""
        login = credentials.username, credentials.password or ""
        try:
            self._driver = neo4j.GraphDatabase.driver(
                credentials.uri,
                auth=login if credentials.password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                telemetry_disabled=True,
                notifications_min_severity="WARNING",
                notifications_disabled_classifications=["UNRECOGNIZED"],
            )
        except (ConfigurationError, ValueError):
            raise UsageError("a Neo4j URI looks like neo4j://HOST or neo4j://HOST:PORT.") from None
        try:
            # Outside a managed transaction nothing is retried, so a failure shows at once.
            with self._session(reached=False) as session:
                agent = session.run("RETURN 1").consume().server.agent
            if (version := re.search(r"(\d+)\.(\d+)", agent)) and (
                (int(version[1]), int(version[2])) < (5, 26)
            ):
                raise StoreError(f"graphrec needs Neo4j 5.26 or later, and this is {agent}.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._driver.close()

    def read(self, cypher: str, /, **parameters: Any) -> list[Record]:
        """Run a query in a transaction in which the server refuses writes."""
        with self._session() as session:
            return session.execute_read(self._attempt, lambda run: run(cypher, parameters))

    def write(self, work: Callable[[Run], T]) -> T:
        """Run `work` in one transaction, and again after a transient failure."""
        with self._session() as session:
            return session.execute_write(self._attempt, work)

    def constrain(self, cypher: str) -> None:
        """Create a constraint, which another writer may be creating too."""
        with self._session() as session:
            try:
                session.execute_write(lambda transaction: transaction.run(cypher).consume())
            except Neo4jError as error:
                if not (error.code or "").endswith("EquivalentSchemaRuleAlreadyExists"):
                    raise

    def inspect(self, cypher: str) -> tuple[list[str], bool]:
        """A query's columns and whether it only reads, without running it."""
        with self._session() as session:
            result = session.run(f"EXPLAIN\n{cypher}")
            return list(result.keys()), result.consume().query_type == "r"

    def _attempt(self, transaction: neo4j.ManagedTransaction, work: Callable[[Run], T]) -> T:
        try:
            return work(lambda cypher, parameters: _records(transaction.run(cypher, parameters)))
        except TransientError as error:
            # The driver treats this as transient, and would send the same batch again.
            if "MemoryPoolOutOfMemory" in (error.code or ""):
                raise self._explain(error, reached=True) from None
            raise

    @contextmanager
    def _session(self, *, reached: bool = True) -> Iterator[neo4j.Session]:
        try:
            with self._driver.session(
                database=self._credentials.database,
                default_access_mode=neo4j.READ_ACCESS,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session:
                yield session
            self.lost = False
        except (Neo4jError, DriverError, OSError, ValueError) as error:
            # Before the first answer, the driver raises ValueError for an unknown host.
            if reached and isinstance(error, ValueError):
                raise
            self.lost = not isinstance(error, Neo4jError)
            raise self._explain(error, reached=reached) from None

    def _explain(self, error: Exception, *, reached: bool) -> StoreError:
        server = f"Neo4j at {self._credentials.uri}"
        if isinstance(error, Neo4jError):
            return _refusal(error, server, self._credentials)
        if reached:
            return StoreError(f"lost the connection to {server}. Try again.")
        for cause in _causes(error):
            if isinstance(cause, ssl.SSLCertVerificationError):
                return StoreError(
                    f"{server} has a certificate that is not trusted ({cause.verify_message}). "
                    "Name its authority in SSL_CERT_FILE, or use neo4j+ssc:// to accept any."
                )
            # An old server lacks the protocol, or the settings for notices that the driver sends.
            if isinstance(cause, ConfigurationError):
                return StoreError(f"graphrec needs Neo4j 5.26 or later, and {server} is older.")
        return StoreError(
            f"cannot reach {server}. Is it running, and are the port and the scheme right?"
        )


def _refusal(error: Neo4jError, server: str, login: Credentials) -> StoreError:
    code, message = error.code or "", (error.message or "").strip()
    if code.endswith("CredentialsExpired"):
        return StoreError(
            f'{server} wants a new password for "{login.username}". Log in once with Browser or '
            "cypher-shell to set it, and put it in NEO4J_PASSWORD."
        )
    if isinstance(error, AuthError) and not login.password:
        return StoreError(
            f"{server} needs a login. Set NEO4J_PASSWORD, or use {option('env_file')}."
        )
    if isinstance(error, AuthError):
        return StoreError(f"{server} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.")
    if code.endswith("DatabaseNotFound"):
        return StoreError(f'{server} has no database "{login.database}". Check NEO4J_DATABASE.')
    if "MemoryPoolOutOfMemory" in code:
        return BatchTooLargeError(f"{server} ran out of memory. Give it a larger heap.")
    if limit := _SIZE_LIMIT.search(message):
        return StoreError(
            f"{server} is full: its Aura tier holds at most {int(limit[1]):,} {limit[2]}. Move "
            f"to a larger one, load less, or publish fewer edges, as with {option('again', 0)} "
            f"{option('together', 0)} {option('links', 0)}."
        )
    first_line = (message or code).partition("\n")[0]
    return StoreError(f"{server} says: {first_line}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and all behind it. Routing wraps those of each address in a group."""
    if error is not None:
        yield error
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _causes(member)
        yield from _causes(error.__cause__)


def _records(result: neo4j.Result) -> list[Record]:
    # Record.data() would look into every list, value by value.
    keys = result.keys()
    return [dict(zip(keys, record, strict=True)) for record in result]
