"""What a monitor needs to know of a whole shop. A part that cannot be reached is a problem."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from datetime import timedelta
from pathlib import Path
from typing import Any

from graphrec.errors import GraphrecError, UsageError
from graphrec.graph.times import iso_time, now
from graphrec.impact import experiments
from graphrec.journal.address import Address
from graphrec.journal.finding import exists, open_journal
from graphrec.journal.journal import Journal
from graphrec.journal.opening import is_in_use
from graphrec.options.addresses import is_url
from graphrec.options.patterns import expand
from graphrec.options.values import read_duration
from graphrec.placements import saved
from graphrec.serving.state_folder import StateFolder
from graphrec.stores import open_store
from graphrec.stores.status import Status, too_old

Report = dict[str, Any]


def shop_status(
    sources: Sequence[str],
    *,
    products: str | None,
    state: str | None,
    neo4j: str | None,
    max_age: str | None,
    login: Mapping[str, Any],
) -> Report:
    """`ok` and `problems`, the other fields of Neo4j's `Status`, and then a record of each part."""
    limit = None if max_age is None else read_duration("max_age", max_age)
    problems: list[str] = []
    env_file = login.get("env_file")

    def checked(part: Callable[..., Report], *arguments: Any) -> Report:
        try:
            report = part(*arguments)
        except (GraphrecError, OSError) as error:
            if isinstance(error, UsageError) and part is _neo4j:
                raise
            report = {"reachable": False, "problems": [str(error)]}
        problems.extend(report.pop("problems", ()))
        return report

    report: Report = {}
    if neo4j:
        report |= dict.fromkeys(each.name for each in fields(Status) if each.name != "problems")
        report |= {"reachable": True} | checked(_neo4j, neo4j, limit, login)
        report["neo4j"] = {"address": neo4j, "reachable": report.pop("reachable")}
    report["sources"] = [
        {"address": _label(each)} | checked(_source, each, env_file) for each in sources
    ]
    if products:
        report["catalogue"] = {"address": _label(products)} | checked(_source, products, env_file)
    report["state"] = state and {"address": _label(state)} | checked(_state, state, env_file)
    report["server"] = (report["state"] or {}).pop("server", None)
    if limit is not None and not neo4j:
        problems += _staleness(report, limit)
    report.pop("ok", None)
    return {"ok": not problems, "problems": problems, **report}


def _label(address: str) -> str:
    """A URL that is refused may hold a password."""
    if not is_url(address):
        return address
    scheme, _, rest = address.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def _neo4j(uri: str, limit: timedelta | None, login: Mapping[str, Any]) -> Report:
    with open_store(uri, **login) as store:
        report = asdict(store.status(limit))
    return {key: list(each) if isinstance(each, tuple) else each for key, each in report.items()}


def _source(address: str, env_file: Any) -> Report:
    if is_url(address):
        from graphrec.sql.database import Database

        with Database.at(address, env_file).connect(read_only=True):
            return {"reachable": True}
    files = [Path(each).expanduser() for each in expand([address])]
    if unreadable := [each for each in files if not os.access(each, os.R_OK)]:
        raise GraphrecError(f"cannot read {unreadable[0]}.")
    written = max(each.stat().st_mtime_ns for each in files) // 1_000_000
    return {"reachable": True, "files": len(files), "written": iso_time(written)}


def _state(address: str, env_file: Any) -> Report:
    # Asked first, since this process is about to use it too.
    in_use = exists(address, env_file) and is_in_use(Address.of(address, env_file))
    with closing(open_journal(address, env_file)) as journal:
        newest = journal.times_after(0, now()).last_event
        waiting = journal.count_after(journal.delivered().entries) if journal.feeds_store() else 0
        server = _last_model(journal)
        return {
            "reachable": True,
            "in_use": in_use,
            "events": journal.count_after(0),
            "newest_event": newest and iso_time(newest),
            "undelivered_events": waiting,
            "product_changes": journal.products.count(),
            "forgotten": journal.erasures(),
            "placements": len(journal.documents.all(saved.KIND)),
            "experiments": len(journal.documents.all(experiments.KIND)),
            "keys": len(journal.keys.by_digest()),
            "problems": server.pop("problems", []),
            "server": server or None,
        }


def _last_model(journal: Journal) -> Report:
    """Servers that share PostgreSQL each have a folder of their own, and say this in /readyz."""
    folder = journal.address.folder and StateFolder(journal.address.folder)
    if not folder or (release := folder.release()) is None:
        return {}
    refresh = folder.refresh_status()
    return {
        "model_since": iso_time(release.since),
        "refreshed_at": refresh.last and iso_time(refresh.last),
        "problems": [f"the last refresh failed: {refresh.problem}"] if refresh.problem else [],
    }


def _staleness(report: Report, limit: timedelta) -> list[str]:
    """A SQL source does not say when it last changed, so there only live events can be judged."""
    times = [each.get("written") for each in report["sources"]]
    times.append((report["state"] or {}).get("newest_event"))
    if not (newest := max(filter(None, times), default=None)):
        return ["no export or live event shows the age of the data."]
    return too_old("export or live event", newest, limit)
