"""What every store does, with the rules that do not depend on where the graph is kept."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack, cast

import numpy as np
import pandas as pd

from graphrec.errors import StoreError, UsageError
from graphrec.events import Events, Standing
from graphrec.graph import Graph
from graphrec.options.reading import ReadKeywords, ReadOptions
from graphrec.options.rules import RuleArguments, Rules, texts
from graphrec.reading import Source
from graphrec.reading.ids import read_texts
from graphrec.reading.table import Column, to_arrow
from graphrec.stores.delivery import Delivery
from graphrec.stores.state import LOADED, Publication, State

if TYPE_CHECKING:
    from graphrec.model import Model

log = logging.getLogger("graphrec")

LIST_COLUMNS = ["consumer", "rank", "product", "score", "basis"]

Confirm: TypeAlias = Callable[[str], bool]
"""Is told what a load is about to remove or give up, and answers whether it may."""


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a load did to the edges, seen pairs included, and to names and attributes."""

    edges_added: int = 0
    edges_changed: int = 0
    edges_removed: int = 0
    products_changed: int = 0

    def __bool__(self) -> bool:
        return any(asdict(self).values())


@dataclass(frozen=True, kw_only=True, eq=False)
class Results:
    """What a store is given to publish."""

    publication: Publication
    consumers: int
    lists: Iterator[pd.DataFrame]
    network: pd.DataFrame
    popular: list[str]


class Store(ABC):
    """A graph that outlasts a run, with the lists that were published from it."""

    def load(
        self,
        *sources: Source,
        products: Source = None,
        replace: bool = False,
        confirm: Confirm | None = None,
        **options: Unpack[ReadKeywords],
    ) -> Changes:
        """Merge inputs into the graph, oldest first, and with `products`, refresh the catalogue.

        The keywords are those of `read`, and the store keeps them for its next load. `replace`
        starts afresh, once the inputs have been read and `confirm`, if given, has agreed.
        """
        if len(sources) == 1 and isinstance(sources[0], list | tuple):
            sources = tuple(sources[0])
        if not sources and (replace or products is None):
            raise UsageError("there is nothing to load. Name a file of events.")
        given = ReadOptions.from_keywords(options)
        remembered = {} if replace else self._state().reading
        return self._load(Delivery.read(sources, products, given, remembered), replace, confirm)

    @abstractmethod
    def graph(self, *, min_weight: float | None = None) -> Graph:
        """The whole graph, as `read` would give it for the same data."""

    def publish(
        self,
        model: "Model",
        n: int = 10,
        *,
        similar: int = 20,
        force: bool = False,
        reset_rules: bool = False,
        **rules: Unpack[RuleArguments],
    ) -> Publication:
        """Replace each consumer's list of `n`, and each product's `similar` strongest edges.

        A rule that is not given stays as in the last run, unless `reset_rules`. A model that was
        not fitted on the store's current graph is refused, unless `force`.
        """
        chosen = self.rules(reset=reset_rules, **rules)
        graph = model.graph
        with self._writing() as state:
            scope = self._scope(state)
            if not force and not self._is_current(graph, state):
                raise StoreError(
                    "the model was not fitted on the graph that the store holds now. "
                    "Fit it again, or pass --force."
                )
            log.info("rules: %s", _describe(chosen))
            publication = Publication(
                algorithm=model.algorithm.name,
                parameters=model.algorithm.parameters(),
                n=n,
                rules=json.loads(json.dumps(asdict(chosen))),
                published_at=datetime.now(UTC).isoformat(),
                revision=graph.revision,
                fingerprint=graph.fingerprint,
                min_weight=graph.account.get("min_weight"),
            )
            forgotten = state.forgotten_among(graph.consumers, scope)

            def results(absent: Iterable[str]) -> Results:
                arguments = _arguments(replace(chosen, exclude=(*chosen.exclude, *absent)))
                lists = model.stream(n, **arguments)
                return Results(
                    publication=publication,
                    consumers=len(graph.consumers),
                    lists=(table[~table["consumer"].isin(forgotten)] for table in lists),
                    network=model.network_edges(similar, **arguments),
                    popular=model.recommend(basket=[], n=n, **arguments)["product"].tolist(),
                )

            return self._publish(state, graph, results)

    def rules(self, *, reset: bool = False, **rules: Unpack[RuleArguments]) -> Rules:
        """The rules that `publish` would use: those given, and for the rest the last run's."""
        last = None if reset else self.publication()
        return Rules.of(cast(RuleArguments, (last.rules if last else {}) | dict(rules)))

    def publication(self) -> Publication | None:
        """The last run of `publish`."""
        state = self._state()
        return state.publications.get(self._scope(state))

    def published(self, consumer: object = None) -> pd.DataFrame:
        """The published lists of one consumer, of several, or of all."""
        lists = self._published(None if consumer is None else as_ids(texts(consumer)))
        types = dict.fromkeys(lists.columns, "str") | {"rank": "int64", "score": "float64"}
        lists = lists.astype(types).sort_values(["consumer", "rank"], ignore_index=True)
        return lists.drop(columns="name") if lists["name"].isna().all() else lists

    def forget(self, *consumers: object) -> None:
        """Erase consumers with their edges and lists, and leave them out of every later load."""
        ids = as_ids([text for consumer in consumers for text in texts(consumer)])
        if not ids or not all(ids):
            raise UsageError("name the consumer to forget.")
        self._forget(list(dict.fromkeys(ids)))
        log.info("Files, backups and saved models are out of reach, and may still hold the data.")

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _scope(self, state: State) -> str:
        return LOADED

    def _is_current(self, graph: Graph, state: State) -> bool:
        return graph.revision == state.revision_name

    @abstractmethod
    def _state(self) -> State: ...

    @abstractmethod
    def _writing(self) -> AbstractContextManager[State]:
        """Keep other writers out, and yield the state as it then is."""

    @abstractmethod
    def _load(self, delivery: Delivery, replace: bool, confirm: Confirm | None) -> Changes: ...

    @abstractmethod
    def _publish(
        self, state: State, graph: Graph, results: Callable[[Iterable[str]], Results]
    ) -> Publication:
        """Write the `results`, which leave out the products that they are told the store lacks."""

    @abstractmethod
    def _published(self, consumers: list[str] | None) -> pd.DataFrame:
        """The `LIST_COLUMNS` and `name`, in any order of rows."""

    @abstractmethod
    def _forget(self, consumers: list[str]) -> None: ...


def as_ids(keys: Iterable[Any]) -> list[str]:
    """Spell values as the reader would spell them in a file. A blank one is empty."""
    ids = read_texts(Column.of("id", to_arrow(list(keys))))
    return list(pd.Series(ids).astype("str").fillna(""))


def stored_graph(
    events: Events, catalogue: pd.DataFrame, state: State, min_weight: float | None
) -> Graph:
    """The graph of a store's events. Seen ones keep their weight, so any minimum can be applied."""
    if min_weight is not None:
        min_weight = ReadOptions(min_weight=min_weight).min_weight
        counts = events["weight"].to_numpy() >= min_weight
        events = events.assign(standing=np.where(counts, Standing.COUNTED, Standing.SEEN))
    if not (events["standing"] == Standing.COUNTED).any():
        raise StoreError(
            "the store holds no graph yet. Load some events into it."
            if events.empty
            else "the store holds no event that reaches the minimum weight."
        )
    account = {} if min_weight is None else {"min_weight": min_weight}
    return Graph.from_events(
        events, catalogue=catalogue, account=account, revision=state.revision_name
    )


def ask(confirm: Confirm | None, question: str) -> None:
    if confirm is not None and not confirm(question):
        raise StoreError("nothing was changed.")


def _arguments(rules: Rules) -> RuleArguments:
    return cast(RuleArguments, asdict(rules))


def _describe(rules: Rules) -> str:
    words = [
        *(f"--where '{condition}'" for condition in rules.where),
        *(f"--max-per '{quota}'" for quota in rules.max_per),
        "" if rules.only is None else f"--only (a list of {len(rules.only):,})",
        f"--exclude (a list of {len(rules.exclude):,})" if rules.exclude else "",
        "--include-owned" if rules.include_owned else "",
        "" if rules.fallback else "--no-fallback",
    ]
    return " ".join(filter(None, words)) or "none"
