"""A few of the judged lists, with their reasons, for the reader of a report."""

from typing import NamedTuple

import numpy as np

from graphrec.evaluation.cases import Cases
from graphrec.model import Model, core_of

EXAMPLES = 3
LATEST = 3
LONGEST = 10


class Place(NamedTuple):
    name: str
    reason: str
    is_hit: bool


class Example(NamedTuple):
    """It holds nothing that names the consumer."""

    history: int
    """How many products they had bought."""
    latest: list[str]
    cart: list[str]
    places: list[Place]


def example_lists(model: Model, cases: Cases, n: int, seed: int) -> list[Example]:
    """One each with a short, a middling and a long history, drawn with no regard to hits."""
    by_history = np.argsort(cases.train.consumer_degrees[cases.subjects], kind="stable")
    random = np.random.default_rng(seed)
    thirds = np.array_split(by_history, min(EXAMPLES, len(by_history)))
    return [_example(model, cases, n, int(random.choice(rows))) for rows in thirds]


def _example(model: Model, cases: Cases, n: int, row: int) -> Example:
    lister = core_of(model).lister(cases.rules, strict=False)
    history = cases.histories(model).take(slice(row, row + 1))
    cart = history.carts.product[slice(*history.carts.spans[0])].tolist()
    bought = history.timeline.product[history.purchases()[1]][::-1].tolist()
    bought = [each for each in dict.fromkeys(bought) if not lister.filter.excluded[each]]
    wanted = cases.truth[[row]].indices

    def name(product: int) -> str:
        return str(lister.parts.names[product] or lister.parts.ids[product])

    places = []
    for item in lister.items(int(history.consumers[0]), n, cart=cart, because=True)[:LONGEST]:
        product = core_of(model).products.find(item["product"])
        places.append(Place(name(product), item["reason"], cases.families[product] in wanted))
    return Example(len(bought), [*map(name, bought[:LATEST])], [*map(name, cart)], places)
