"""What an address names, as far as its scheme tells."""

import re

DIALECTS = {
    "sqlite": "sqlite",
    "sqlite3": "sqlite",
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
}
"""Of SQL, by the scheme of a URL."""

NEO4J_URI = re.compile(r"(?i)(neo4j|bolt)(\+\w+)?://")
_SQL_URL = re.compile(rf"(?i)({'|'.join(DIALECTS)})(\+\w+)?://")


def is_url(address: object) -> bool:
    """Whether it is the URL of a SQL database."""
    return isinstance(address, str) and bool(_SQL_URL.match(address))


def is_neo4j(address: str) -> bool:
    """A mistyped scheme counts, so that it is refused as a URI, which shows no password."""
    return "://" in address and not is_url(address)
