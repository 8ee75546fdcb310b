"""Why a consumer gets a product."""

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from graphrec.algorithms.base import Query
from graphrec.model.fitted import Fitted
from graphrec.model.lists import require_length, tidy
from graphrec.model.paths import strongest_paths
from graphrec.model.reasons import pull
from graphrec.output import replacing


@dataclass(frozen=True)
class Contribution:
    product: str
    name: str | None
    contribution: float


@dataclass(frozen=True)
class Path:
    products: list[str]
    """From an owned product to the explained one."""
    names: list[str | None]
    consumers: list[str]
    """Who has each product together with the next: stand-ins such as "shopper A", unless asked."""
    strength: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """`score` is the sum of the contributions, the prior and the remainder."""

    consumer: str
    product: str
    name: str | None
    algorithm: str
    score: float
    basis: str
    linear: bool
    """If not, the score cannot be split by product, and the whole walk is in the remainder."""
    contributions: list[Contribution]
    prior: float
    remainder: float
    paths: list[Path]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Draw the paths and contributions as one self-contained page."""
        from graphrec.model.drawing import draw

        with replacing(path) as draft:
            draft.write_text(draw(self), encoding="utf-8")


def explain(
    fitted: Fitted, consumer: int, product: int, paths: int, show_consumers: bool
) -> Explanation:
    require_length(paths)
    graph, scorer, kernels = fitted.graph, fitted.scorer, fitted.workers(1).kernels
    query = Query.of(graph, np.array([consumer]))
    walk = scorer.scores(query, kernels).at(product)
    prior = np.array([0 if scorer.prior is None else scorer.prior[product]], np.float32)
    score, prior_part = tidy(np.concatenate([walk + prior, prior])).tolist()

    def name(index: int) -> str | None:
        found = None if graph.names is None else graph.names.iloc[index]
        return found if isinstance(found, str) else None

    contributions = []
    if scorer.linear:
        seed = scorer.seed(query)
        strength = pull(fitted, query, np.array([product]), kernels)[0]
        shares = tidy((seed.data * strength[seed.indices]).astype(np.float32))
        contributions = [
            Contribution(
                graph.products[seed.indices[at]], name(seed.indices[at]), float(shares[at])
            )
            for at in np.argsort(-shares, kind="stable")
            if shares[at]
        ]

    aliases: dict[int, str] = {}

    def call(other: int) -> str:
        if show_consumers:
            return graph.consumers[other]
        return aliases.setdefault(other, f"shopper {_letters(len(aliases))}")

    found = strongest_paths(fitted.trip, fitted.projector.seed(query), consumer, product, paths)
    return Explanation(
        consumer=graph.consumers[consumer],
        product=graph.products[product],
        name=name(product),
        algorithm=fitted.algorithm.name,
        score=score,
        basis="graph" if walk[0] > 0 or not scorer.prior_is_fallback else "popular",
        linear=scorer.linear,
        contributions=contributions,
        prior=prior_part,
        remainder=score - prior_part - sum(each.contribution for each in contributions),
        paths=[
            Path(
                [graph.products[index] for index in path.products],
                [name(index) for index in path.products],
                [call(other) for other in path.consumers],
                float(f"{path.strength:.7g}"),
            )
            for path in found
        ],
        notes=_notes(fitted, consumer, product, bool(found)),
    )


def _notes(fitted: Fitted, consumer: int, product: int, has_paths: bool) -> list[str]:
    graph, name = fitted.graph, fitted.algorithm.name
    notes = {
        "The consumer already has this product.": graph.weights[consumer, product] > 0,
        "This pair is under the minimum weight, so it is never recommended.": graph.seen[
            consumer, product
        ],
        f"With these parameters {name} is not linear in the history, so there are only paths.": not fitted.scorer.linear,
        f"{name} has no product network of its own, so paths are weighed as in NBI.": has_paths
        and not fitted.scorer.trip,
        "No short path leads from the consumer's products to this one.": not has_paths,
    }
    return [note for note, applies in notes.items() if applies]


def _letters(number: int) -> str:
    """A to Z, then AA: unlike numbers, these cannot be taken for ids."""
    leading, last = divmod(number, 26)
    return (_letters(leading - 1) if leading else "") + chr(ord("A") + last)
