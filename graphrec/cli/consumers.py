"""The consumers whom a command names, as the shop's state knows them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from graphrec.cli.options import SourceOptions, state_to_obey
from graphrec.options.addresses import is_neo4j

if TYPE_CHECKING:
    from graphrec.graph import Graph


def accounts(
    given: Path | Sequence[str], graph: "Graph", reader: SourceOptions, sources: Sequence[str]
) -> list[str]:
    """Each visitor who has signed in becomes their account, and a file loses the erased."""
    import pandas as pd

    from graphrec.graph.ids import clean_id
    from graphrec.reading.consumer_lists import read_consumers
    from graphrec.shop_state import ShopState

    is_file = isinstance(given, Path)
    ids = read_consumers(given, graph.consumers) if isinstance(given, Path) else given
    ids, env_file = list(map(clean_id, ids)), reader.database.env_file
    if not (unknown := pd.Index(ids, dtype="str").difference(graph.consumers).tolist()):
        return ids
    state, neo4j = state_to_obey(reader.state, env_file), any(map(is_neo4j, sources))
    with ShopState.opened(state, neo4j=neo4j, env_file=env_file) as shop:
        joins = shop.journal.joins.all() if shop.journal else {}
        journals = filter(None, [shop.journal, *shop.beside]) if is_file else ()
        erased = {each for journal in journals for each in journal.erased_among(unknown)}
    return [joins.get(each, each) for each in ids if each not in erased]
