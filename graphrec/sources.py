"""Opening a source, which is what a user names to read from: files, SQL, a model or Neo4j."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

import pandas as pd

from graphrec.errors import UsageError
from graphrec.graph import Graph
from graphrec.graph.availability import check_coverage, with_live_range
from graphrec.graph.catalogue import require_overlap
from graphrec.graph.editions import editions_of, time_of_making
from graphrec.graph.options import apply_options
from graphrec.journal.finding import exists
from graphrec.model import Model, load_model
from graphrec.model.fitting import fit, fit_unranked, refit
from graphrec.model.model import with_attributes
from graphrec.options import option
from graphrec.options.addresses import is_neo4j
from graphrec.options.neo4j import Neo4jOptions
from graphrec.options.patterns import expand
from graphrec.options.reading import CATALOGUE_OPTIONS, GRAPH_OPTIONS, ReadOptions
from graphrec.options.rules import ID_RULES, RuleArguments, Rules
from graphrec.options.settings import FILE_NAME, Settings
from graphrec.options.state import OFF
from graphrec.rules import Filter, combine, read_rules
from graphrec.shop_state import ShopState, StateArgument
from graphrec.sql import SQL_OPTIONS, is_sql

if TYPE_CHECKING:
    from graphrec.stores.contract import Store
    from graphrec.verification import Verification

SourceKind: TypeAlias = Literal["files", "sql", "model", "neo4j"]

MODEL_ENDING = ".graphrec"

_READING = {field.name for field in fields(ReadOptions)}
_NEO4J = {field.name for field in fields(Neo4jOptions)}
_KIND_NAMES = {
    "files": "files",
    "sql": "a SQL database",
    "model": "a saved model",
    "neo4j": "Neo4j",
}


@dataclass(frozen=True, eq=False)
class OpenedSource:
    """What `open_source` found at an address.

    Attributes
    ----------
    kind
        `"files"`, `"sql"`, `"model"` or `"neo4j"`.
    graph
        The events and the catalogue, as the state has them.
    model
        The saved model, if the source is one, brought up to date with the state.
    published_rules
        The rules of the last `publish`, if the source is a Neo4j database that has had one.
    own_rules
        The rules of the settings file, after `open_shop`.
    """

    kind: SourceKind
    graph: Graph
    model: Model | None = None
    published_rules: Rules | None = None
    own_rules: Rules | None = None

    def fit(self, algorithm: Any = None, *, ranked: bool = True, **keywords: Any) -> Model:
        """Return a model of the graph. A saved model is reused as far as the arguments allow.

        Parameters
        ----------
        algorithm, **keywords
            As for `graphrec.fit`.
        ranked
            If false, `auto` skips the training of its rankers. Similar products, products bought
            together and audiences do not use them.

        Examples
        --------
        >>> graphrec.open_source("examples/orders.csv").fit("nbi").algorithm.name
        'nbi'
        """
        if self.model and keywords.get("like") is None:
            return refit(self.model, self.graph, algorithm, **keywords)
        return (fit if ranked else fit_unranked)(self.graph, algorithm, **keywords)

    def info(self) -> dict[str, Any]:
        """Return `Graph.info`, and for a saved model its algorithm and its `Model.summary`.

        Examples
        --------
        >>> graphrec.open_source("examples/orders.csv").info()["consumers"]
        300
        """
        if self.model is None:
            return self.graph.info()
        algorithm = self.model.algorithm
        return self.graph.info() | {
            "algorithm": algorithm.name,
            "parameters": algorithm.parameters(),
            "summary": self.model.summary(),
        }

    def rules(self, **rules: Unpack[RuleArguments]) -> dict[str, Any]:
        """Return the keywords for a consumer's list: the standing rules, with these added.

        Examples
        --------
        >>> graphrec.open_source("examples/orders.csv").rules(where="stock>0")
        {'where': ('stock>0',)}
        """
        standing = combine(self.published_rules or Rules(), (self.own_rules or Rules()).given())
        return combine(standing, rules).given()

    def check_rules(self, **rules: Unpack[RuleArguments]) -> None:
        """Fail on a rule that cannot work, before a long fit.

        Examples
        --------
        >>> graphrec.open_source("examples/orders.csv").check_rules(where="stock>0")
        Traceback (most recent call last):
        graphrec.errors.UsageError: where='stock>0' cannot apply, as products have no attribute ...
        """
        if fault := Filter.of(self.graph, read_rules(rules), strict=False).fault:
            raise UsageError(fault)


def open_source(
    *sources: Any,
    products: Any = None,
    state: StateArgument = None,
    threads: int | None = None,
    **options: Any,
) -> OpenedSource:
    """Open data files, a SQL database, a saved model or Neo4j, as every command does.

    The result has the live events and product changes of the shop's state, and nobody who was
    erased there.

    Parameters
    ----------
    *sources
        Whatever `read` takes, or the path of one `.graphrec` file, or one Neo4j URI. With none,
        the URI is `NEO4J_URI`. A path may be a pattern, such as `orders-*.csv`.
    products
        A catalogue. Its columns replace those that a saved model or Neo4j holds.
    state
        The state's folder or PostgreSQL URL, or False for none. The default is the current
        folder's `graphrec-state`, or for Neo4j `graphrec-state-neo4j`, if it is this shop's.
    threads
        The most cores to use, if a saved model has to be rebuilt for the state.
    **options
        The options of `read` and `open_store`. One that does not apply to this kind of source is
        an error. `as_of`, `keep_product` and `all_for_sale` apply to every kind.

    Returns
    -------
    OpenedSource

    Examples
    --------
    >>> model.save("shop.graphrec")
    >>> opened = graphrec.open_source("shop.graphrec", products="examples/products.csv")
    >>> opened.kind, len(opened.graph.products)
    ('model', 48)
    """
    given, addresses = _given(options), expand(sources)
    kind = source_kind(addresses, given.get("env_file"))
    with ShopState.opened(state, neo4j=kind == "neo4j", env_file=given.get("env_file")) as shop:
        return _open(kind, addresses, products, shop, given, threads)


def open_shop(config: str | os.PathLike[str] = FILE_NAME, **options: Any) -> OpenedSource:
    """Open the sources, the catalogue and the state that a settings file names.

    Parameters
    ----------
    config
        The settings file. The result's `rules` are those in it.
    **options
        Keywords of `open_source`, which replace the file's.

    Examples
    --------
    >>> shop = graphrec.open_shop("examples/graphrec.toml")
    >>> len(shop.fit("nbi").recommend("C042", 3, **shop.rules()))
    3
    """
    settings = Settings.read(Path(config).expanduser())
    rules = read_rules(with_ids_from_files(settings.keywords(Rules, files=ID_RULES)))
    written = settings.keywords(ReadOptions) | settings.keywords(Neo4jOptions)
    if products := settings.values.get("products"):
        written["products"] = settings.located(products)
    written["state"] = existing(settings)
    opened = open_source(*settings.sources, **written | options)
    return replace(opened, own_rules=rules)


def existing(settings: Settings) -> str | None:
    """The state that a settings file names, unless nothing has made it yet."""
    env_file = settings.keywords(Neo4jOptions).get("env_file")
    is_made = settings.state == OFF or exists(settings.state, env_file)
    return settings.state if is_made else None


def with_ids_from_files(rules: Mapping[str, Any]) -> dict[str, Any]:
    """For the command line and the settings file, where `only` and `exclude` name files."""
    read = dict(rules)
    for name in rules.keys() & ID_RULES:
        lists = (getattr(read_rules({name: Path(file)}), name) for file in rules[name])
        read[name] = tuple(product for ids in lists for product in ids)
    return read


def idle_options(sources: Sequence[Any], *, has_catalogue: bool) -> set[str]:
    """The options of `open_source` that could have no effect on these sources."""
    kind = source_kind(expand(sources))
    idle = (_READING | _NEO4J) - _applicable(kind, has_catalogue=has_catalogue)
    return idle | {"table", "query"} if kind == "files" else idle


def _open(
    kind: SourceKind,
    sources: Sequence[Any],
    products: Any,
    shop: ShopState,
    given: dict[str, Any],
    threads: int | None,
) -> OpenedSource:
    if kind in ("model", "neo4j") and is_sql(products):
        from graphrec.reading import bind_sql

        query = {"products_query": given.pop("products_query", None)}
        _, products, _ = bind_sql((), products, query | {"env_file": given.get("env_file")})
    # An option that is ignored would give a wrong result in silence.
    if idle := given.keys() - _applicable(kind, has_catalogue=products is not None):
        raise UsageError(f"{option(min(idle))} does not apply to {_KIND_NAMES[kind]}.")
    reading = ReadOptions(**_among(given, _READING))

    if kind in ("files", "sql"):
        return OpenedSource(kind, shop.read(sources, products, given))
    made = time_of_making(products)
    catalogue = _read_catalogue(products, given)
    if kind == "model":
        model = load_model(sources[0])
        if catalogue is not None:
            catalogue = _checked(catalogue, model.graph, reading)
            model = with_attributes(model, catalogue, editions_of(catalogue, made))
        model = shop.over_model(model, threads)
        return OpenedSource(kind, apply_options(model.graph, reading), model)

    with _connect(sources, given) as store:
        graph = store.graph(min_weight=reading.min_weight)
        rules = store.rules() if store.publication() else None
    if catalogue is not None:
        catalogue = _checked(catalogue, graph, reading)
        graph = graph.with_catalogue(catalogue, editions_of(catalogue, made))
    graph = shop.over_graph(graph, delivered=catalogue is None)
    return OpenedSource(kind, apply_options(graph, reading), published_rules=rules)


def verify_source(
    *sources: Any,
    algorithms: str | Sequence[Any] = (),
    parameters: Mapping[str, object] | None = None,
    sample: int = 5,
    seed: int = 0,
    **options: Any,
) -> "Verification":
    """Open a source by its address, and `verify` it: in Cypher for Neo4j, or else over NetworkX.

    Parameters
    ----------
    *sources, **options
        As for `open_source`. Cypher walks Neo4j as it is, with no state, and of the reading
        options takes only `min_weight`.
    algorithms, parameters, sample, seed
        As for `verify`.

    Examples
    --------
    >>> graphrec.verify_source("examples/orders.csv", algorithms="nbi").ok
    True
    """
    from graphrec.verification import verify

    check = partial(verify, algorithms=algorithms, parameters=parameters, sample=sample, seed=seed)
    products, state = options.pop("products", None), options.pop("state", None)
    given = _given(options)
    if source_kind(sources, given.get("env_file")) != "neo4j":
        opened = open_source(*sources, products=products, state=state, **given)
        return check(opened.model or opened.graph)
    if products is not None or given.keys() - _NEO4J - {"min_weight"}:
        raise UsageError("Cypher walks the graph as it is, so reading options do not apply.")
    with _connect(sources, given) as store:
        return check(store, min_weight=given.get("min_weight"))


def source_kind(sources: Sequence[Any], env_file: Any = None) -> SourceKind:
    """Tell from their addresses what the sources are. Files beside a database count as SQL."""
    if not sources:
        from graphrec.stores import default_uri

        if default_uri(Neo4jOptions(env_file=env_file)):
            return "neo4j"
        raise UsageError("name a source: data files, a SQL URL, a saved model or a Neo4j URI.")
    kinds = {_kind_of(source) for source in sources}
    if len(sources) > 1 and kinds & {"model", "neo4j"}:
        raise UsageError("a saved model or a Neo4j URI must be the only source.")
    return "sql" if "sql" in kinds else kinds.pop()


def _kind_of(source: Any) -> SourceKind:
    if is_sql(source):
        return "sql"
    address = str(source).lower() if isinstance(source, str | os.PathLike) else ""
    if is_neo4j(address):
        return "neo4j"
    return "model" if address.endswith(MODEL_ENDING) else "files"


def _applicable(kind: SourceKind, *, has_catalogue: bool) -> set[str]:
    always = {"env_file", *GRAPH_OPTIONS, *(CATALOGUE_OPTIONS if has_catalogue else ())}
    if kind in ("files", "sql"):
        return always | _READING.union(SQL_OPTIONS)
    return always | _NEO4J | {"min_weight"} if kind == "neo4j" else always


def _connect(sources: Sequence[Any], given: dict[str, Any]) -> "Store":
    from graphrec.stores import open_store

    # With no URI and no option, `open_store` would open a store in memory, so pass one option.
    options = {"env_file": None} | _among(given, _NEO4J)
    return open_store(sources[0] if sources else None, **options)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if _is_set(value)}
    if unknown := given.keys() - _READING - _NEO4J:
        valid = ", ".join(sorted(_READING | _NEO4J))
        raise UsageError(f'unknown option "{min(unknown)}". Choose from: {valid}.')
    return given


def _is_set(value: object) -> bool:
    return not (value is None or value is False or (isinstance(value, tuple) and not value))


def _among(options: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}


def _checked(catalogue: pd.DataFrame, graph: Graph, reading: ReadOptions) -> pd.DataFrame:
    require_overlap(catalogue, graph.products)
    catalogue, all_for_sale = with_live_range(catalogue), reading.all_for_sale or graph.all_for_sale
    check_coverage(catalogue, graph.recent_sales(), all_for_sale=all_for_sale)
    return catalogue


def _read_catalogue(products: Any, options: dict[str, Any]) -> pd.DataFrame | None:
    if products is None:
        return None
    from graphrec.reading import read_catalogue

    return read_catalogue(products, ReadOptions(**_among(options, CATALOGUE_OPTIONS)))
