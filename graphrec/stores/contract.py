"""What every store does, with the rules that do not depend on where the graph is kept."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack, get_args

import pandas as pd

from graphrec.errors import StoreError, UsageError, quoted
from graphrec.graph import Graph
from graphrec.graph.catalogue import Catalogue
from graphrec.graph.erasures import erased_among
from graphrec.graph.events import Events, apply_min_weight, purchases
from graphrec.graph.ratings import WeightKind
from graphrec.options import option
from graphrec.options.reading import ReadOptions
from graphrec.options.rules import RuleArguments, Rules
from graphrec.options.values import read_duration, texts
from graphrec.placements import Placement, published_today
from graphrec.reading import Source
from graphrec.reading.building import bind_inputs
from graphrec.rules import read_rules
from graphrec.shop_state import ShopState, StateArgument
from graphrec.stores.addition import Addition, Delivered, Step
from graphrec.stores.attributes import ProductChanges
from graphrec.stores.load_request import Confirm, LoadRequest
from graphrec.stores.published_lists import (
    COLUMNS,
    FOR_CONSUMERS,
    ListKind,
    PublishedLists,
    StoreContents,
)
from graphrec.stores.publishing import (
    ModelChoice,
    as_ids,
    checked_lengths,
    checked_recipe,
    describe_edges,
    lengths_after,
    record_of,
    refuse_loss,
    with_kept_products,
)
from graphrec.stores.spool import Spool
from graphrec.stores.state import LOADED, Publication, State
from graphrec.stores.status import Status

if TYPE_CHECKING:
    from graphrec.model import Model

log = logging.getLogger("graphrec")


class EmptyStoreError(StoreError):
    """The store holds no purchases."""


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a load did: to the edges of every kind, and to products' names and attributes."""

    edges_added: int = 0
    edges_changed: int = 0
    edges_removed: int = 0
    products_changed: int = 0

    def __bool__(self) -> bool:
        return any(asdict(self).values())

    @property
    def has_events(self) -> bool:
        return bool(self.edges_added or self.edges_changed or self.edges_removed)


class Store(ABC):
    """A graph that outlasts a run, with the lists that were published from it."""

    def load(
        self,
        *sources: Source,
        products: Source = None,
        partial_catalogue: bool = False,
        replace: bool = False,
        confirm: Confirm | None = None,
        state: StateArgument = None,
        **options: Any,
    ) -> Changes:
        """Merge inputs into the graph, and refresh the catalogue.

        An input that has been loaded before changes nothing.

        Parameters
        ----------
        *sources
            Whatever `read` takes, oldest first.
        products
            A catalogue. Each of its columns replaces the stored one of that name, so a product
            that it does not list loses its values in those columns.
        partial_catalogue
            The catalogue lists only products that changed, and the others keep their values.
        replace
            Start afresh, once the inputs have been read. Published lists and their rules stay,
            for the consumers and products that remain.
        confirm
            Called with a sentence before `replace` removes anything, or before an unfinished
            load is given up, or most of an attribute's values are cleared. Unless it returns True,
            nothing is changed. Without it, the last two raise `StoreError`.
        state
            As for `open_source`. Whoever was erased there is left out, and erased from the store.
        **options
            The options of `read`. The store keeps them for its next load.

        Returns
        -------
        Changes
            Counts of `edges_added`, `edges_changed`, `edges_removed` and `products_changed`.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> store.load("examples/orders.csv").edges_added == graph.weights.nnz
        True
        >>> bool(store.load("examples/orders.csv"))
        False
        """
        inputs, products, given = bind_inputs(sources, products, options)
        if not inputs and (replace or products is None):
            raise UsageError("there is nothing to load. Name a file of events.")
        if partial_catalogue and (replace or products is None):
            raise UsageError(
                f"{option('partial_catalogue', True)} needs {option('products')}, and does not go "
                f"with {option('replace', True)}."
            )
        self._exported.clear()
        stored = State() if replace else self._state()
        with ShopState.opened(state, neo4j=True) as shop:
            request = LoadRequest.read(
                inputs, products, given, stored, partial_catalogue=partial_catalogue, shop=shop
            )
        erased = []
        if not replace and (erasures := request.erasures.difference(stored.forgotten)):
            with suppress(EmptyStoreError):
                erased = erased_among(erasures, self.graph().consumers)
        changes = self._load(request, replace, confirm)
        if erased:
            self._forget(erased)
        return changes

    def add(
        self,
        events: Events,
        products: ProductChanges | None = None,
        *,
        step: Step | None = None,
        joins: Mapping[str, str] | None = None,
    ) -> Changes:
        """Merge a small batch of live events and product changes, in one transaction.

        This is how `graphrec serve` writes. It never waits: if another writer is at work, or a load
        is unfinished, it raises `StoreError`. A batch that is sent again counts once. Ids are
        cleaned as in a load. A value of the wrong type raises `DataError`, and nothing is changed.

        Parameters
        ----------
        events
            From `graphrec.graph.events.make_events`. They may be just some lines of an order.
        products
            For each product id, new values for some attributes, as JSON values. None clears one.
        step
            The part of a journal that these are, which `delivered` then reports.
        joins
            For each visitor's id, the account to which their stored events move.

        Examples
        --------
        >>> from graphrec.graph.events import make_events
        >>> store = graphrec.open_store()
        >>> store.add(make_events(["ann"], ["tea"], order=["1"]), {"tea": {"stock": 4}})
        Changes(edges_added=1, edges_changed=0, edges_removed=0, products_changed=1)
        """
        return self._add(Addition.of(events, products or {}, step, joins or {}))

    def delivered(self, journal: str) -> Delivered:
        """Return how much the graph holds of the journal with this id. `replace` resets it."""
        return Delivered.of(self._state(), journal)

    def publish(
        self,
        model: "Model | str | os.PathLike[str] | None" = None,
        n: int | None = None,
        *,
        again: int | None = None,
        similar: int | None = None,
        together: int | None = None,
        links: int | None = None,
        audience: int | None = None,
        algorithm: Any = None,
        parameters: Mapping[str, Any] | None = None,
        tune: bool = False,
        seed: int | None = None,
        threads: int | None = None,
        min_weight: float | None = None,
        keep_product: str | Iterable[object] = (),
        weight_kind: WeightKind | None = None,
        all_for_sale: bool = False,
        force: bool = False,
        reset_rules: bool = False,
        state: StateArgument = None,
        **rules: Unpack[RuleArguments],
    ) -> Publication:
        """Fit a model, or take the one given, and replace all published lists with its own.

        Each rule and length, the algorithm and `min_weight` hold for later runs until they are
        given anew. A run that is refused changes nothing.

        Parameters
        ----------
        model
            A model of this store's `graph()`, or its file. Consumers and products that have left
            the store since then are left out. The default is to fit one now. Unless the algorithm
            or its options are given, `auto` keeps the last run's rankers while they are young.
        n
            The length of each consumer's list, by default 10.
        again
            The length of each "buy it again" list, by default `n`. This and the next four can be 0.
        similar, together
            How many alike products, and how many from the same orders, each product gets. The
            defaults are 20 and 10.
        links
            How many edges lead from each product to what its buyers want next. Live lists and carts
            follow them. The default is 20 for `auto`; other algorithms use the `similar` edges.
        audience
            How many likely buyers are listed for each product, by default none.
        algorithm, parameters, tune, seed, threads
            As for `fit`, with the algorithm's parameters as a mapping.
        min_weight, keep_product, all_for_sale
            As for `graph` and `keeping`. They do not go with a `model`.
        weight_kind
            As for `graphrec.read`. It holds until it is given anew.
        force
            Accept a model of another graph, and a run that removes most of what is published.
        reset_rules
            Drop all that the last run chose: rules, lengths, the algorithm and what is a purchase.
        state
            As for `open_source`. The lists follow it, even where it has not reached the store.

        Returns
        -------
        Publication
            A record of the run, whose `edges` counts each kind of list.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv", products="examples/products.csv")
        >>> store.publish(n=3, where="stock>0").edges["recommended"]
        900
        >>> store.publish(graphrec.fit(store.graph(), "nbi")).edges["recommended"]
        900
        """
        # A faulty argument need not wait for the fit, or for other writers.
        lengths = checked_lengths(
            n=n, again=again, similar=similar, together=together, links=links, audience=audience
        )
        self.rules(reset=reset_rules, **rules)
        choice = ModelChoice(
            recipe=checked_recipe(algorithm, parameters, tune, seed),
            threads=threads,
            min_weight=min_weight,
            keep_product=texts(keep_product),
            weight_kind=weight_kind,
            all_for_sale=all_for_sale,
        )
        with ShopState.opened(state, neo4j=True) as shop:
            if model is None:
                last = None if reset_rules else self.publication()
                choice = choice.after(last)
                graph = shop.over_graph(self.graph(min_weight=choice.min_weight), delivered=True)
                model = choice.fit(graph, last)
            else:
                model = shop.over_model(choice.applied_to(model), threads)
            placements = published_today(shop.journal)

        with self._writing() as stored:
            if not force:
                self._require_current(model.graph, stored)
            chosen = self.rules(reset=reset_rules, **rules)
            log.info("rules: %s", chosen.describe())
            lengths = lengths_after(None if reset_rules else self.publication(), lengths)
            return self._write_lists(
                stored, model, choice, chosen, lengths, placements, force=force
            )

    def republish(
        self,
        after: str,
        model: "Model | None" = None,
        *,
        threads: int | None = None,
        state: StateArgument = None,
    ) -> Publication | None:
        """Publish with all of the last run's choices, unless someone else has published since.

        This is how one of several servers publishes after a refresh.

        Parameters
        ----------
        after
            The `published_at` of the last run that the caller knows.
        model, threads
            As for `publish`.
        state
            Where the placements are kept, as for `publish`.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv")
        >>> first = store.publish(algorithm="nbi", n=3).published_at
        >>> store.republish(first).n, store.republish(first)
        (3, None)
        """
        choice = ModelChoice(recipe={}, threads=threads).after(last := self.publication())
        model = model or choice.fit(self.graph(min_weight=choice.min_weight), last)
        with ShopState.opened(state, neo4j=True) as shop:
            placements = published_today(shop.journal)
        with self._writing() as stored:
            last = self.publication()
            # A run that is unfinished now that the store is ours has been killed.
            if last is None or (last.finished and last.published_at != after):
                return None
            lengths = lengths_after(last, {})
            return self._write_lists(
                stored, model, choice, self.rules(), lengths, placements, force=False
            )

    @abstractmethod
    def graph(self, *, min_weight: float | None = None) -> Graph:
        """Return the whole graph, as `read` would give it for the same data.

        Parameters
        ----------
        min_weight
            The weight under which a purchase makes no edge. The default is that of the loads.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv")
        >>> store.graph().fingerprint == graph.fingerprint
        True
        """

    def rules(self, *, reset: bool = False, **rules: Unpack[RuleArguments]) -> Rules:
        """Return the rules that `publish` would use: those given, and for the rest the last run's.

        Parameters
        ----------
        reset
            Ignore the last run's rules.

        Examples
        --------
        >>> graphrec.open_store().rules(where="stock>0").where
        ('stock>0',)
        """
        last = None if reset else self.publication()
        return read_rules((last.rules if last else {}) | dict(rules))

    def keeping(
        self, graph: Graph, products: Iterable[object] = (), *, reset: bool = False
    ) -> Graph:
        """Return the graph, with products that look like fees marked as real ones.

        It also takes the `all_for_sale` of the last `publish`.

        Parameters
        ----------
        graph
            From `graph()`.
        products
            Their ids. The default is those of the last `publish`.
        reset
            Ignore the last `publish`.

        Examples
        --------
        >>> graphrec.open_store().keeping(graph, ["P14"]).kept_products
        ('P14',)
        """
        return with_kept_products(graph, products, None if reset else self.publication())

    def publication(self) -> Publication | None:
        """Return the record of the last `publish`, or None.

        Examples
        --------
        >>> graphrec.open_store().publication() is None
        True
        """
        state = self._state()
        return state.publications.get(self._scope(state))

    def published(
        self,
        consumer: object = None,
        *,
        placement: ListKind = "recommended",
        product: object = None,
        because: bool = False,
    ) -> pd.DataFrame:
        """Return published lists as they were written.

        Parameters
        ----------
        consumer
            One id or several. The default is everyone.
        placement
            `"recommended"` and `"again"` come in the columns of `Model.recommend`. `"similar"`,
            `"together"`, `"links"` and `"audience"` come in those of `Model.network_edges`.
        product
            One id or several, for a product's list.
        because
            Add the reason for each product of a consumer's list.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv")
        >>> _ = store.publish(graphrec.fit(store.graph(), "nbi"), n=3, together=2)
        >>> len(store.published("C042")), len(store.published(placement="together", product="P14"))
        (3, 2)
        """
        if placement not in get_args(ListKind):
            names = ", ".join(get_args(ListKind))
            raise UsageError(f"{option('placement', placement)} is not one of: {names}.")
        personal = placement in FOR_CONSUMERS
        sources, idle = (consumer, product) if personal else (product, consumer)
        if idle is not None:
            side = "consumer" if personal else "product"
            raise UsageError(f"the lists of {placement} are chosen by {option(side)}.")
        lists = self._published(placement, None if sources is None else as_ids(texts(sources)))
        types = dict.fromkeys(lists.columns, "str") | {"rank": "int64", "score": "float64"}
        lists = lists.astype(types).sort_values(["source", "rank"], ignore_index=True)
        if not personal:
            return lists[COLUMNS[:-1]]
        lists = lists.rename(columns={"source": "consumer", "target": "product"})
        lists = lists if because else lists.drop(columns="because")
        return lists.drop(columns="name") if lists["name"].isna().all() else lists

    def forgotten_among(self, consumers: Iterable[str]) -> list[str]:
        """Return those `consumers` that have been erased. The store keeps only their hashes.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> store.forget("ann")
        >>> store.forgotten_among(["ann", "bob"])
        ['ann']
        """
        state = self._state()
        return state.forgotten_among(consumers, self._scope(state))

    def forget(self, *consumers: object, attribute: str | Iterable[str] = ()) -> None:
        """Erase consumers with their events and lists, and leave them out of every later load.

        Parameters
        ----------
        *consumers
            Their ids.
        attribute
            One or more attributes to remove from every product, because they hold personal data.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv")
        >>> store.forget("C042")
        >>> "C042" in store.graph().consumers
        False
        """
        ids = as_ids([text for consumer in consumers for text in texts(consumer)])
        attributes = [attribute] if isinstance(attribute, str) else list(attribute)
        if not (ids or attributes) or not all(ids):
            raise UsageError("name the consumer to forget.")
        if attributes:
            held = self._state().attributes
            if unknown := [name for name in attributes if name not in held]:
                raise UsageError(
                    f"no load has brought an attribute {quoted(unknown[0])}. "
                    f"The store has: {', '.join(held) or 'none'}."
                )
            self._drop_attributes(attributes)
        if ids:
            self._forget(list(dict.fromkeys(ids)))
            log.info("Later loads will leave out %s.", "this id" if len(ids) == 1 else "these ids")
        log.info("Files, backups and saved models are out of reach, and may still hold the data.")

    def erasures(self) -> int:
        """Return how many consumers have been erased.

        Examples
        --------
        >>> graphrec.open_store().erasures()
        0
        """
        return len(self._state().forgotten)

    def status(self, max_age: str | timedelta | None = None) -> Status:
        """Report the last load and publication, and anything that needs a person.

        Parameters
        ----------
        max_age
            Such as `"36h"` or `"7d"`. It is then a problem if no new events have come, or nothing
            has been published, for that long.

        Returns
        -------
        Status
            Its `ok` says whether all is well, and its `problems` say what is not.

        Examples
        --------
        >>> store = graphrec.open_store()
        >>> _ = store.load("examples/orders.csv")
        >>> store.status().ok, store.status("36h").problems
        (True, ('nothing has been published.',))
        """
        limit = None if max_age is None else read_duration("max_age", max_age)
        state, running = self._progress()
        newest = self._newest_event(state)
        return Status.of(state, self._scope(state), newest, running=running, max_age=limit)

    @abstractmethod
    def close(self) -> None:
        """Release the connection, as leaving a `with` block does."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _state(self) -> State: ...

    @abstractmethod
    def _writing(self) -> AbstractContextManager[State]:
        """Keep other writers out, and yield the state as it then is."""

    @abstractmethod
    def _contents(self, state: State, graph: Graph) -> StoreContents: ...

    @abstractmethod
    def _publish(
        self, state: State, held: StoreContents, run: Publication, output: PublishedLists
    ) -> Publication:
        """Replace all lists, and return the run, marked as finished."""

    @abstractmethod
    def _published(self, kind: ListKind, sources: list[str] | None) -> pd.DataFrame:
        """The `COLUMNS`, `because` and the target's `name`, in any order of rows."""

    @abstractmethod
    def _load(self, request: LoadRequest, replace: bool, confirm: Confirm | None) -> Changes: ...

    @abstractmethod
    def _add(self, addition: Addition) -> Changes: ...

    @abstractmethod
    def _forget(self, consumers: list[str]) -> None: ...

    @abstractmethod
    def _drop_attributes(self, names: list[str]) -> None: ...

    @abstractmethod
    def _newest_event(self, state: State) -> int | None:
        """Its time in milliseconds."""

    def _write_lists(
        self,
        stored: State,
        model: "Model",
        choice: ModelChoice,
        rules: Rules,
        lengths: dict[str, int],
        placements: Mapping[str, Placement],
        *,
        force: bool,
    ) -> Publication:
        held = self._contents(stored, model.graph)
        held = held.without(stored.forgotten_among(model.graph.consumers, self._scope(stored)))
        with Spool() as spool:
            output = PublishedLists.of(model, rules, lengths, held, spool, placements)
            if not force:
                refuse_loss(held, output)
            loaded = stored.reading if self._scope(stored) == LOADED else {}
            run = record_of(model, choice, rules, lengths, output, loaded.get("min_weight"))
            run = replace(run, placements={n: each.to_json() for n, each in placements.items()})
            run = self._publish(stored, held, run, output)
        log.info("published %s: %s", describe_edges(run.edges), model.algorithm.describe())
        return run

    def _scope(self, state: State) -> str:
        return LOADED

    @cached_property
    def _exported(self) -> set[str | None]:
        """The revisions that `graph` has given since this object's own last load."""
        return set()

    def _is_current(self, graph: Graph, state: State) -> bool:
        # Others may load or forget during a fit, so any graph that this object exported counts.
        return graph.revision == state.revision_name or graph.revision in self._exported

    def _require_current(self, graph: Graph, state: State) -> None:
        if not self._is_current(graph, state):
            raise StoreError(
                "the model was not fitted on the graph that the store holds now. "
                f"Fit it again, or pass {option('force', True)}."
            )

    def _progress(self) -> tuple[State, bool]:
        """The state, and whether a writer is still at work on what it shows as unfinished."""
        return self._state(), False


def stored_graph(
    events: Events, catalogue: Catalogue, state: State, min_weight: float | None
) -> Graph:
    """The graph of a store's events. Seen ones keep their weight, so any minimum can be applied."""
    if min_weight is None:
        min_weight = state.reading.get("min_weight")
    else:
        min_weight = ReadOptions(min_weight=min_weight).min_weight
        events = apply_min_weight(events, min_weight)
    if not purchases(events).any():
        raise EmptyStoreError(
            "the store holds no graph yet. Load some events into it."
            if events.empty
            else "the store holds no purchase that reaches the minimum weight."
        )
    return Graph.from_events(
        events,
        catalogue=catalogue,
        editions=state.editions,
        kept_products=state.kept_products,
        weight_kind=state.reading.get("weight_kind"),
        all_for_sale=state.all_for_sale,
        min_weight=min_weight,
        target_kind=tuple(state.reading.get("target_kind", ())),
        revision=state.revision_name,
        journals=dict(state.journals or {}),
    )
