"""The command that keeps placements in a file, and `--placement` on the commands that list."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from graphrec.cli.app import SHOP, app
from graphrec.cli.options import (
    AddedRuleOptions,
    OnlyTyped,
    OutputOptions,
    SourceOptions,
    StateOptions,
    state_to_obey,
)
from graphrec.cli.settings import invocation
from graphrec.errors import UsageError
from graphrec.options.addresses import is_neo4j

if TYPE_CHECKING:
    import pandas as pd

    from graphrec.placements.batch import Batch

PlacementName = Annotated[
    str | None,
    Parameter(metavar="NAME", help="Give this placement's lists, with its campaigns of today."),
    OnlyTyped,
]
Output = Annotated[Path | None, Parameter(alias="-o", help="Write to this file."), OnlyTyped]

placements = App(
    name="placements",
    help="Export the shop's placements as a file, or apply such a file.",
    group=SHOP,
)
app.command(placements)


@placements.default
@placements.command
def export(*, output: Output = None, shop: StateOptions = StateOptions()) -> None:
    """Write every placement, by name, as JSON."""
    from graphrec.placements import DEFAULTS, SavedPlacements
    from graphrec.shop_state import ShopState

    state = state_to_obey(shop.state, shop.env_file)
    with ShopState.opened(state, neo4j=False, env_file=shop.env_file) as found:
        journal = found.journal or next(iter(found.beside), None)
        named = dict(SavedPlacements(journal.documents) if journal else DEFAULTS)
    text = json.dumps(
        {n: each.to_json() for n, each in named.items()}, indent=2, ensure_ascii=False
    )
    with OutputOptions(output=output).open(endings=["json"]) as out:
        out.write_text([text, "\n"])


@placements.command
def apply(
    file: Annotated[Path, Parameter(name="FILE", help="As export writes it.")],
    /,
    *,
    prune: Annotated[bool, OnlyTyped] = False,
    dry_run: Annotated[bool, OnlyTyped] = False,
    shop: StateOptions = StateOptions(),
) -> None:
    """Save the placements of a file that differ from the shop's. If one is faulty, none is saved.

    Args:
        prune: Delete the placements that the file lacks.
        dry_run: Only say what would change.
    """
    from graphrec.placements import SavedPlacements
    from graphrec.placements.files import changes_to, read_placements

    wanted = read_placements(file)
    with shop.open(create=True) as journal:
        saved = SavedPlacements(journal.documents)
        changes = changes_to(saved, wanted, prune)
        for name, placement in changes.items():
            verb = "delete" if placement is None else "change" if name in saved else "add"
            print(f"would {verb} {name}" if dry_run else f"{verb.rstrip('e')}ed {name}")
            if dry_run:
                continue
            if placement is None:
                saved.delete(name, author=file.name)
            else:
                saved.save(name, placement, author=file.name)
    if not changes:
        print("the placements are as in the file")


@placements.command
def timezone(
    zone: Annotated[str | None, Parameter(name="ZONE", help="Such as Europe/Berlin.")] = None,
    /,
    *,
    shop: StateOptions = StateOptions(),
) -> None:
    """Show or set the time zone whose days campaigns follow."""
    from graphrec.placements import SavedPlacements

    with shop.open(create=zone is not None) as journal:
        saved = SavedPlacements(journal.documents)
        if zone is not None:
            saved.set_timezone(zone)
        print(saved.timezone or "not set, so each machine's own holds")


def open_batch(
    name: str,
    n: int,
    sources: Sequence[str],
    reader: SourceOptions,
    rules: AddedRuleOptions,
    fitting: dict[str, Any],
) -> "Batch":
    """The command's own rules hold for the placement as a server's would."""
    from graphrec.journal.shop import OtherShopError
    from graphrec.model import core_of
    from graphrec.placements.batch import Batch
    from graphrec.placements.saved import placement_today
    from graphrec.rules import read_rules
    from graphrec.shop_state import ShopState

    env_file, opened = reader.database.env_file, reader.open(sources, fitting.get("threads"))
    state = state_to_obey(reader.state, env_file)
    with ShopState.opened(state, neo4j=any(map(is_neo4j, sources)), env_file=env_file) as shop:
        journal = shop.journal
        try:
            if journal:
                journal.require_shop(opened.graph)
        except OtherShopError:
            # It was only found in this folder, and the source has passed it over too.
            journal = None
        placement, day = placement_today(journal, name)
    placement = placement.with_length(n if "n" in invocation().typed else None)
    standing = read_rules(rules.over(opened))
    return Batch(core_of(opened.fit(**fitting)), standing, placement, day)


def placed_lists(
    batch: "Batch",
    consumers: Sequence[str] | None,
    product: str | None = None,
    basket: Sequence[str] = (),
    because: bool = False,
    allow_unknown: bool = False,
    from_file: bool = False,
) -> "Iterator[pd.DataFrame]":
    """`consumers` are ids, or None for everyone. Unless a file is empty, no id is a stranger."""
    import numpy as np
    import pandas as pd

    from graphrec.model.lookup import carts_of, chosen_consumers, report_unknown

    core, graph = batch.core, batch.core.fitted.graph
    if product is None and batch.placement.needs_product:
        raise UsageError(
            "this placement is about a product. Pass --product ID, or use graphrec network."
        )
    labels, nodes = graph.consumers, np.arange(len(graph.consumers))
    if consumers is not None:
        ids, nodes = chosen_consumers(core.consumers, consumers, graph.consumers)
        if from_file and not allow_unknown:
            report_unknown(ids, nodes)
        elif not allow_unknown and (nodes < 0).any():
            core.consumers.require(ids[nodes.argmin()], " --allow-unknown gives a popular list.")
        listed = (nodes >= 0) | allow_unknown
        labels, nodes = pd.Index(ids, dtype="str")[listed], nodes[listed]
    if not (from_file or consumers is None or consumers):
        labels, nodes = pd.Index([None], dtype="str"), np.array([-1])
    viewed = -1 if product is None else core.products.require(product)
    cart = carts_of(core.products, basket, 1, allow_unknown).product.tolist()
    return batch.for_consumers(nodes, labels, viewed, cart, because)
