"""graphrec.toml: a shop's options, written down once for every command."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from graphrec.errors import GraphrecError, UsageError, quoted
from graphrec.options.addresses import is_neo4j
from graphrec.options.base import Options
from graphrec.options.environment import read_text
from graphrec.options.state import OFF, default_state

FILE_NAME = "graphrec.toml"

_SQLITE = re.compile(r"(?i)(sqlite3?:///)([^/].*)")
_SECRET_KEY = re.compile(r"(?i)passw|pwd|secret|token|api.?key")
_SECRET_IN_URL = re.compile(r"(?i)://([^\s:/@]*:\S*@|\S*[?&](ssl)?passw(or)?d=)")


@dataclass(frozen=True)
class Settings:
    """A settings file. Paths in it are relative to its folder."""

    path: Path
    values: Mapping[str, Any]

    @classmethod
    def find(cls, config: str | os.PathLike[str] | None, *, has_source: bool) -> Self | None:
        """The file that was named, or else the current folder's for a command with no source."""
        if config is not None:
            return cls.read(Path(config).expanduser())
        return cls.read(Path(FILE_NAME)) if not has_source and Path(FILE_NAME).exists() else None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            values = tomllib.loads(read_text(path))
        except GraphrecError as error:
            raise UsageError(str(error)) from None
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"{path} is not valid TOML: {error}. Text goes in quotes, and a Windows path in "
                "single ones."
            ) from None
        settings = cls(path, values)
        settings.refuse_secrets()
        return settings

    def refuse_secrets(self) -> None:
        for key, value in _leaves(self.values):
            if _SECRET_KEY.search(key) or _SECRET_IN_URL.search(str(value)):
                raise UsageError(
                    f"{self.path} must hold no secret, and {quoted(key)} has one. Set "
                    "GRAPHREC_API_KEY, NEO4J_PASSWORD, PGPASSWORD or MYSQL_PWD in the environment, "
                    "or in a file that env_file names."
                )

    @property
    def sources(self) -> list[str]:
        return [self.located(each, pattern=True) for each in self._texts("sources")]

    @property
    def neo4j(self) -> str | None:
        """The database that is the shop's source, or that its files are loaded into."""
        return next(filter(is_neo4j, [*self._texts("sources"), *self._texts("into")]), None)

    @property
    def state(self) -> str:
        named = self.values.get("state")
        if named == OFF:
            return OFF
        if not isinstance(named, str | None):
            raise UsageError(f'{self.path}: "state" takes one folder or URL, in quotes.')
        on_neo4j = any(map(is_neo4j, self._texts("sources")))
        return self.located(named or str(default_state(neo4j=on_neo4j)))

    def keywords(self, group: type[Options], files: Collection[str] = ()) -> dict[str, Any]:
        """The values of a group's options. Those that are paths, or `files`, are located."""
        keywords = {}
        for each in fields(group):
            if each.name in self.values:
                value = self.values[each.name]
                if each.name in files:
                    value = [self.located(text) for text in self._texts(each.name)]
                elif each.type == Path | None:
                    value = self.located(str(value))
                keywords[each.name] = value
        return keywords

    def located(self, address: str, *, pattern: bool = False) -> str:
        """An address in the file, as the current folder must name it."""
        folder = self.path.parent
        if sqlite := _SQLITE.fullmatch(address):
            return sqlite[1] + self.located(sqlite[2])
        if "://" in address or address == "-":
            return address
        path = Path(os.path.expanduser(address))  # noqa: PTH111, as `~nobody` must not raise
        if pattern and glob.has_magic(address) and not (folder / path).exists():
            folder = Path(glob.escape(str(folder)))
        return str(folder / path)

    def relative(self, address: str) -> str:
        """The inverse of `located`. An absolute path stays as it is."""
        if sqlite := _SQLITE.fullmatch(address):
            return sqlite[1] + self.relative(sqlite[2])
        if "://" in address or address.startswith("~") or Path(address).is_absolute():
            return address
        return Path(os.path.relpath(Path.cwd() / address, self.path.parent.resolve())).as_posix()

    def to_toml(self) -> str:
        # JSON writes texts, numbers, booleans and lists of them as TOML does.
        pairs = self.values.items()
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in pairs)

    def _texts(self, key: str) -> list[str]:
        value = self.values.get(key, [])
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) and each for each in texts):
            raise UsageError(f"{self.path}: {quoted(key)} takes paths or addresses, in quotes.")
        return texts


def _leaves(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _leaves(value) if isinstance(value, dict) else [(key, value)]
