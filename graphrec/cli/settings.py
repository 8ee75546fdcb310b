"""Filling a command's options from the settings file, by what the commands themselves declare."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from cyclopts import App, Argument, ArgumentCollection, Token

from graphrec.errors import UsageError, quoted
from graphrec.options.addresses import is_neo4j
from graphrec.options.settings import FILE_NAME, Settings

log = logging.getLogger("graphrec")

CONFIG = "--config"
INIT = "init"
_SOURCE_NAMES = "SOURCE", "FILE", "URI"
"""The positional arguments that say which data a command is about."""


@dataclass
class Invocation:
    """One run of a command."""

    config: str | None = None
    settings: Settings | None = None
    typed: dict[str, Argument] = field(default_factory=dict)
    supplied: set[str] = field(default_factory=set)
    """The options that came from the settings file."""


_current = ContextVar("invocation", default=Invocation())  # noqa: B039


def invocation() -> Invocation:
    return _current.get()


@contextmanager
def invoked(app: App, words: Sequence[str]) -> Iterator[list[str]]:
    """Have `app` consult the settings file, and yield the words without `--config FILE`."""
    rest, config = _without_config(words)
    this = Invocation(config)
    app.config = lambda _, names, arguments: _fill(this, app, " ".join(names), arguments)
    token = _current.set(this)
    try:
        yield rest
    finally:
        _current.reset(token)


def is_path(argument: Argument) -> bool:
    metavar = argument.parameter.metavar or ""
    types = argument.hint, *get_args(argument.hint)
    return Path in types or metavar.startswith(("FILE", "FOLDER")) or _is_source(argument)


def _without_config(words: Sequence[str]) -> tuple[list[str], str | None]:
    rest, config, remaining = [], None, iter(words)
    for word in remaining:
        if word == "--":
            rest += [word, *remaining]
        elif word.partition("=")[0] != CONFIG:
            rest.append(word)
        elif not (config := word.partition("=")[2] if "=" in word else next(remaining, "")):
            raise UsageError(f"{CONFIG} needs a file, such as {FILE_NAME}.")
    return rest, config


def _fill(this: Invocation, app: App, command: str, arguments: ArgumentCollection) -> None:
    options = _options(arguments)
    this.typed = {key: each for key, each in options.items() if each.tokens}
    if command == INIT or not command:
        return
    own = [token.value for each in arguments if _is_source(each) for token in each.tokens]
    this.settings = settings = Settings.find(this.config, has_source=bool(own))
    if settings is None:
        if own and Path(FILE_NAME).exists():
            log.info("%s is not used: the command names a source, and no %s.", FILE_NAME, CONFIG)
        return
    shared, tables = _checked(settings, app, options)
    values = {key: shared[key] for key in shared.keys() & options if _suits(options[key], shared)}
    for key in _of_other_data(settings, own, options, this.typed):
        values.pop(key, None)
    for key, value in (values | tables.get(command.split()[0], {})).items():
        if key in options and key not in (*this.typed, "sources", "state"):
            _append(options[key], key, _texts(settings, options[key], key, value), settings)
            this.supplied.add(key)
    if "state" in options and "state" not in this.typed:
        _append(options["state"], "state", [settings.state], settings)
        this.supplied.add("state")
    loads = "into" in options and options["into"].parameter.metavar == "URI"
    if loads and settings.neo4j and not options["into"].tokens:
        _append(options["into"], "sources", [settings.neo4j], settings)
    for each in arguments if not own else ():
        if _is_source(each):
            _append(each, "sources", _sources_for(each, settings), settings)


def _options(arguments: ArgumentCollection) -> dict[str, Argument]:
    """By Python name. Of positional arguments, only the source can be written down."""
    options = {}
    for each in arguments:
        if _is_source(each):
            options["sources"] = each
        elif each.name.startswith("-") and not each.children:
            options[each.keys[-1] if each.keys else each.field_info.name] = each
    return options


def _is_source(argument: Argument) -> bool:
    kind = argument.field_info.kind
    several = kind is argument.field_info.VAR_POSITIONAL
    return argument.name in _SOURCE_NAMES and (several or argument.name != "FILE")


def _sources_for(argument: Argument, settings: Settings) -> list[str]:
    if argument.name == "URI":
        return [settings.neo4j] if settings.neo4j else []
    return [each for each in settings.sources if argument.name != "FILE" or not is_neo4j(each)]


def _suits(argument: Argument, values: dict[str, Any]) -> bool:
    """Whether a key for all commands is for this one. Two may share a name and mean two things."""
    if argument.name == "--into":
        return is_neo4j(str(values["into"])) == (argument.parameter.metavar == "URI")
    return bool(argument.parameter.allow_config)


def _of_other_data(
    settings: Settings, own: Sequence[str], options: dict[str, Argument], typed: dict[str, Argument]
) -> set[str]:
    """The keys that are about the file's own source or algorithm, where the command has another."""
    keys = {"param", "tune"} if "algorithm" in typed else set()
    if own:
        from graphrec.sources import idle_options

        keys |= idle_options(own, has_catalogue="products" in {*settings.values, *typed})
    source = options.get("sources")
    if source and source.name == "URI" and not any(map(is_neo4j, settings.sources)):
        keys |= {"query", "products_query"}  # They are SQL.
    return keys


def _checked(
    settings: Settings, app: App, options: dict[str, Argument]
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The keys for all commands, and those in each command's own table."""
    commands = [name for name in app if not name.startswith("-") and name != INIT]
    tables = {k: v for k, v in settings.values.items() if k in commands and isinstance(v, dict)}
    shared = {key: value for key, value in settings.values.items() if key not in tables}
    for name, table in tables.items():
        _refuse_unknown(settings, table, _keys_of(app[name]) - {"sources", "state"}, f"[{name}] ")
    known = {key for key, each in options.items() if each.parameter.allow_config}
    for name in commands:
        # Listing a command's options takes time, so stop when every key has been found.
        if shared.keys() <= known:
            break
        known |= _keys_of(app[name], shared=True)
    _refuse_unknown(settings, shared, known, "", commands)
    return shared, tables


def _keys_of(command: App, *, shared: bool = False) -> set[str]:
    keys = set[str]().union(
        *(_keys_of(command[name], shared=shared) for name in command if not name.startswith("-"))
    )
    if command.default_command:
        options = _options(command.assemble_argument_collection()).items()
        keys |= {key for key, each in options if each.parameter.allow_config or not shared}
    return keys


def _refuse_unknown(
    settings: Settings,
    values: dict[str, Any],
    known: set[str],
    table: str,
    more: Sequence[str] = (),
) -> None:
    for key, value in values.items():
        if key not in known:
            choices = [*known, *more] if isinstance(value, dict) else [*known]
            near = get_close_matches(key.lower().replace("-", "_"), choices, 1)
            advice = f"Did you mean {quoted(near[0])}?" if near else "A key is an option's name."
            raise UsageError(f"{settings.path}: {table}{quoted(key)} is not a setting. {advice}")


def _texts(settings: Settings, argument: Argument, key: str, value: Any) -> list[str]:
    """The value as it would be typed, once for each time that the flag would be."""
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if isinstance(value, list) and not argument.token_count()[1]:
        raise UsageError(f"{settings.path}: {quoted(key)} takes one value, not a list.")
    texts = [str(each) for each in (value if isinstance(value, list) else [value])]
    # Only the address of a SQLite file is changed among URLs.
    return [
        settings.located(each) if is_path(argument) or "://" in each else each for each in texts
    ]


def _append(argument: Argument, key: str, texts: Sequence[str], settings: Settings) -> None:
    for index, text in enumerate(texts):
        argument.append(Token(keyword=key, value=text, source=str(settings.path), index=index))
