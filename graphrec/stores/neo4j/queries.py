"""The files in cypher/, and the one substitution that fits them to other names."""

import re
from functools import cache
from itertools import count
from pathlib import Path

from graphrec.errors import UsageError
from graphrec.stores.neo4j.schema import MARK, Schema

_PACKAGE = Path(__file__).parents[2]
# The wheel carries the folder inside the package, and a checkout has it alongside.
FOLDER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"

_NAMES = re.compile(
    r"""
      //.*
    | \[(?P<edge>\w*):PURCHASED(?P<or_seen>\|SEEN)?\]
    | :(?P<keyed>Consumer|Product)\ \{id:
    | (?<=[:|])(?P<name>Consumer|Product|PURCHASED|RECOMMENDED)\b
    | \b(?P<variable>\w+)\.(?P<property>id|name|weight|time_ms|popular_Product)\b
    """,
    re.VERBOSE,
)
_DECLARATION = re.compile(r"[(\[](\w+):(Consumer|Product|PURCHASED|Graphrec)\b")


def catalogue() -> dict[str, str]:
    """Each query for users, with the first line of its comment."""
    names = sorted(path.stem for path in FOLDER.glob("*.cypher"))
    return {name: source(name).partition("\n")[0].removeprefix("// ") for name in names}


@cache
def source(name: str) -> str:
    return (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")


def internal(name: str, schema: Schema | None = None, *, listing: str = "RECOMMENDED") -> str:
    """One of the queries that the store runs for itself."""
    return rewrite(source(f"internal/{name}"), schema or Schema(), listing=listing)


def public_query(name: str, schema: Schema, min_weight: float | None = None) -> str:
    if name not in (names := catalogue()):
        raise UsageError(f'there is no query "{name}". The queries are: {", ".join(names)}.')
    if schema.query:
        raise UsageError("a --query source has no single relationship for Cypher to follow.")
    return rewrite(source(name), schema, sift=schema.own, min_weight=min_weight)


def rewrite(
    cypher: str,
    schema: Schema,
    *,
    sift: bool = False,
    min_weight: float | None = None,
    listing: str = "RECOMMENDED",
) -> str:
    """Put the schema's names for the default ones, in one pass, so that no name is read as Cypher.

    A property is renamed where its variable appears with a label or type somewhere in the query.
    With `sift`, a plain `[:PURCHASED]` matches only the relationships that the export counts.
    """
    kinds = dict(_DECLARATION.findall(cypher))
    names = {
        "Consumer": schema.consumer_label,
        "Product": schema.product_label,
        "PURCHASED": schema.relationship,
        "RECOMMENDED": listing,
    }
    properties = {
        ("Consumer", "id"): schema.consumer_key,
        ("Product", "id"): schema.product_key,
        ("Product", "name"): schema.name_property or "name",
        ("PURCHASED", "weight"): schema.weight_property,
        ("Graphrec", "popular_Product"): popular_property(schema),
    }
    serial = count(1)

    def rename(match: re.Match[str]) -> str:
        if name := match["name"]:
            return _quote(names[name], name)
        if label := match["keyed"]:
            return f":{_quote(names[label], label)} {{{_quote(properties[label, 'id'], 'id')}:"
        if variable := match["variable"]:
            default = match["property"]
            kind = kinds.get(variable, ""), default
            if kind == ("PURCHASED", "time_ms") and schema.time_property:
                return _milliseconds(f"{variable}.{_quote(schema.time_property)}")
            if kind == ("PURCHASED", "time_ms") and sift:
                return "toInteger(null)"  # The export reads no time that was not named.
            return f"{variable}.{_quote(properties.get(kind, default), default)}"
        if match["edge"] is None:
            return match[0]
        relationship = _quote(schema.relationship, "PURCHASED")
        if not sift:
            return f"[{match['edge']}:{relationship}{match['or_seen'] or ''}]"
        edge = match["edge"] or f"edge{next(serial)}"
        floor = None if match["or_seen"] else min_weight
        return f"[{edge}:{relationship} WHERE {_counts(edge, schema, floor)}]"

    return _NAMES.sub(rename, cypher)


def popular_property(schema: Schema) -> str:
    """Where the marker keeps the keys of the published popular list."""
    return f"popular_{schema.product_label}"


def _quote(name: str, default: str | None = None) -> str:
    return name if name == default else "`{}`".format(name.replace("`", "``"))


def _counts(edge: str, schema: Schema, min_weight: float | None) -> str:
    """The condition under which a relationship of the user's own is an event."""
    weight = f"coalesce(toFloatOrNull({edge}.{_quote(schema.weight_property)}), 1)"
    conditions = [
        f"{weight} >= {float(min_weight)!r}" if min_weight and min_weight > 0 else f"{weight} > 0",
        f"startNode({edge}).{_quote(schema.consumer_key)} IS NOT NULL",
        f"endNode({edge}).{_quote(schema.product_key)} IS NOT NULL",
    ]
    if schema.relationship == "RECOMMENDED":
        conditions.append(f"{edge}.{MARK} IS NULL")
    return " AND ".join(conditions)


def _milliseconds(time: str) -> str:
    """Epoch milliseconds from a temporal value, ISO text, or epoch seconds or milliseconds."""
    number, text = f"toFloatOrNull({time})", f"toString({time})"
    return (
        f"(CASE WHEN {time} IS NULL THEN null"
        f" WHEN abs({number}) < 1e11 THEN round({number} * 1000)"
        f" WHEN {number} IS NOT NULL THEN {number}"
        f" WHEN {text} =~ '.*:.*[-+Z].*' THEN datetime(replace({text}, ' ', 'T')).epochMillis"
        f" ELSE datetime({{datetime: localdatetime(replace({text}, ' ', 'T')), timezone: 'UTC'}})"
        ".epochMillis END)"
    )
