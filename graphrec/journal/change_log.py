"""The journal's product changes, and the catalogues that end them."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from graphrec.graph.attribute_values import Value
from graphrec.graph.editions import Editions
from graphrec.journal.database import NO_LIMIT, Database, JournalError, Transaction, select_in
from graphrec.journal.table import NUMBER, Table

TABLES = (
    Table(
        "product_changes",
        {
            "number": NUMBER,
            "product": "TEXT",
            "attribute": "TEXT",
            "value": "TEXT",
            "previous": "TEXT",
            "time": "INTEGER",
            "ended": "INTEGER DEFAULT 0",
        },
        unique="product, attribute",
    ),
    Table("catalogues", {"digest": "TEXT PRIMARY KEY", "made": "INTEGER"}),
    Table("catalogue_load", {"one": "INTEGER PRIMARY KEY", "name": "TEXT"}),
)

_ENDED, _DROPPED = 1, 2
"""The bits of the column `ended`."""
_COLUMNS = "product, attribute, value, previous, time"
_END = f"UPDATE product_changes SET ended = ended | {_ENDED}"
_IN_FORCE = f"SELECT {_COLUMNS} FROM product_changes WHERE ended = 0"


class ProductChange(NamedTuple):
    product: str
    attribute: str
    value: Value
    previous: Value
    """What the catalogue said before the change."""
    time: int
    dropped: bool = False

    @property
    def stored_value(self) -> Value:
        """What a store is given. It has no catalogue to go back to, only the `previous` value."""
        return self.previous if self.dropped else self.value


class ChangeLog:
    """The latest change of each attribute of each product."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, changes: Sequence[ProductChange]) -> None:
        # A store's model may hold an earlier change, so `previous` stays that of the first.
        query = (
            "SELECT product, attribute, previous FROM product_changes "
            f"WHERE product IN (?) AND ended & {_ENDED} = 0"
        )
        with self._database.transaction() as transaction:
            known = select_in(transaction, query, {each.product for each in changes})
            first = {(product, name): previous for product, name, previous in known}
            rows = {}
            for product, name, value, previous, time, _ in changes:
                before = first.setdefault((product, name), json.dumps(previous))
                rows[product, name] = product, name, json.dumps(value), before, time
            _renumber(transaction, list(rows.values()))

    def after(
        self, number: int, *, ended: bool = False, limit: int = NO_LIMIT
    ) -> dict[int, ProductChange]:
        """The changes with a higher number, dropped ones included, by number."""
        rows = self._database.look_up(
            f"SELECT number, {_COLUMNS}, ended & {_DROPPED} FROM product_changes "
            f"WHERE number > ? AND ended & {_ENDED} <= ? ORDER BY number LIMIT ?",
            number,
            int(ended),
            limit,
        )
        return {
            number: ProductChange(product, name, json.loads(new), json.loads(old), time, bool(gone))
            for number, product, name, new, old, time, gone in rows
        }

    def ended(self) -> list[int]:
        """The numbers of the changes that no longer apply to new models."""
        query = f"SELECT number FROM product_changes WHERE ended & {_ENDED} > 0 ORDER BY number"
        return [number for (number,) in self._database.look_up(query)]

    def count(self) -> int:
        """How many changes are in force."""
        [(count,)] = self._database.look_up("SELECT count(*) FROM product_changes WHERE ended = 0")
        return int(count)

    def drop(self, products: Iterable[str], attributes: Collection[str] = ()) -> int:
        """Take back the products' changes, or just those of some attributes, and count them."""
        with self._database.transaction() as transaction:
            known = select_in(transaction, f"{_IN_FORCE} AND product IN (?)", set(products))
            rows = [row for row in known if not attributes or row[1] in attributes]
            _renumber(transaction, rows, _DROPPED)
        return len(rows)

    def end(self, numbers: Iterable[int]) -> None:
        """Stop applying these to new models. A process on an older model still reads them."""
        with self._database.transaction() as transaction:
            transaction.executemany(f"{_END} WHERE number = ?", zip(numbers, strict=False))

    def catalogue_times(self, editions: Editions) -> dict[str, int]:
        """When each attribute's catalogue was made. One that comes again keeps its first time."""
        made, unrecorded = {}, []
        for edition in set(editions.values()):
            known = self._database.look_up(
                "SELECT made FROM catalogues WHERE digest = ?", edition.digest
            )
            made[edition] = min([edition.made, *(time for (time,) in known)])
            if (made[edition],) not in known:
                unrecorded.append(edition)
        if unrecorded:
            # A full disk must not keep a new model out.
            with suppress(JournalError), self._database.transaction() as transaction:
                transaction.executemany(
                    "INSERT INTO catalogues VALUES (?, ?) "
                    "ON CONFLICT (digest) DO UPDATE SET made = excluded.made "
                    "WHERE excluded.made < catalogues.made",
                    unrecorded,
                )
        return {name: made[edition] for name, edition in editions.items()}

    def follow_load(self, load: str, editions: Editions) -> None:
        """After a load has overwritten a store's attributes, end older changes and resend the rest.

        `load` identifies the latest such load.
        """
        last = "SELECT name FROM catalogue_load"
        if self._database.look_up(last) == [(load,)]:
            return
        made = self.catalogue_times(editions)
        with self._database.transaction() as transaction:
            known = transaction.execute(last).fetchall()
            transaction.execute("DELETE FROM catalogue_load")
            transaction.execute("INSERT INTO catalogue_load VALUES (0, ?)", [load])
            transaction.executemany(f"{_END} WHERE attribute = ? AND time < ?", made.items())
            if known and known != [(load,)]:
                _renumber(
                    transaction, transaction.execute(f"{_IN_FORCE} ORDER BY number").fetchall()
                )


def _renumber(transaction: Transaction, rows: Sequence[Sequence[Any]], ended: int = 0) -> None:
    """Every process, and a store, reads a row again once it has a new number."""
    transaction.executemany(
        "DELETE FROM product_changes WHERE product = ? AND attribute = ?", [row[:2] for row in rows]
    )
    transaction.executemany(
        f"INSERT INTO product_changes ({_COLUMNS}, ended) VALUES (?, ?, ?, ?, ?, {ended})", rows
    )
