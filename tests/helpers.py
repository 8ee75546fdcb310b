import io

import numpy as np
import pandas as pd
import pytest

import graphrec

ORDERS = """\
order,consumer,product,name,quantity,date
1,ann,tea,Green tea,3,2024-01-01
1,ann,cup,Cup,2,2024-01-01
2,bob,tea,Green tea,1,2024-01-02
2,bob,pot,Teapot,4,2024-01-02
2,bob,tray,Tray,2,2024-01-02
3,cy,cup,Cup,5,2024-01-09
3,cy,pot,Teapot,2,2024-01-09
3,cy,spoon,Spoon,1,2024-01-09
4,dee,tea,Green tea,2,2024-01-20
4,dee,tray,Tray,1,2024-01-20
4,dee,jam,Jam,6,2024-01-20
5,eve,jam,Jam,2,2024-02-01
5,eve,scone,Scone,3,2024-02-01
6,ann,tea,Green tea,1,2024-02-03
"""
CATALOGUE = """\
product,category,stock
tea,food,5
jam,food,0
scone,food,2
cup,china,9
pot,china,1
tray,china,4
spoon,metal,7
kettle,metal,3
"""
AWKWARD = [
    "o'brien",
    'say "hi"',
    "back`tick",
    "\\u0060",
    "x'}) DETACH DELETE n //",
    "$consumer",
    "<a>&amp;",
    "007",
    "7",
    "NA",
    "\U0001f375" * 2000,
]


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def orders(*lines):
    """More rows under the header of ORDERS."""
    return table("\n".join([ORDERS.partition("\n")[0], *lines]))


def random_orders(events, consumers, products, seed=0):
    rng = np.random.default_rng(seed)
    order = rng.integers(events // 3, size=events)
    return pd.DataFrame(
        {
            "order": [f"o{seed}-{each}" for each in order],
            "consumer": [f"c{each % consumers}" for each in order],
            "product": [f"p{int(each)}" for each in products * rng.random(events) ** 2],
            "quantity": rng.integers(1, 6, events),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(order * 7 % 200, unit="D"),
        }
    )


def short_visits(visits, products, seed=0):
    """Each visit has three clicks, on products whose numbers lie close together."""
    rng = np.random.default_rng(seed)
    visit = np.repeat(np.arange(visits), 3)
    product = (
        rng.integers(products, size=visits)[visit] + rng.integers(30, size=len(visit))
    ) % products
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(visit)), unit="h")
    return pd.DataFrame({"consumer": visit + 1, "product": product + 1, "time": time})


def edges(graph):
    weights = graph.matrix.tocoo()
    pairs = zip(graph.consumers[weights.row], graph.products[weights.col], strict=True)
    return dict(zip(pairs, weights.data, strict=True))


def assert_same_graph(graph, expected):
    assert edges(graph) == edges(expected)
    assert graph.fingerprint == expected.fingerprint
    ours, theirs = (
        each.catalogue.reindex(each.products).dropna(axis=1, how="all")
        for each in (graph, expected)
    )
    assert ours.astype(str).fillna("").to_dict() == theirs.astype(str).fillna("").to_dict()


def refusal(call, *arguments, error, **keywords):
    """The message with which a call fails, which is always one line."""
    with pytest.raises(error) as caught:
        call(*arguments, **keywords)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def graph_of(**baskets):
    """From keywords such as ann="tea cup"."""
    pairs = [(who, product) for who, basket in baskets.items() for product in basket.split()]
    return graphrec.read(pd.DataFrame(pairs, columns=["consumer", "product"]))


def shop_of_kind(kind):
    """Events and a catalogue that bring out one side of `auto`."""
    events, rng = random_orders(700, 30, 40), np.random.default_rng(1)
    names = [
        f"{colour} {thing}" for colour in ("red", "blue", "tall") for thing in "abcdefghijklmno"
    ]
    products = pd.DataFrame(
        {"product": [f"p{n}" for n in range(45)], "name": ["POSTAGE", *names[1:]]}
    )
    if kind == "views":
        events["event"] = rng.choice(["purchase", "view", "add_to_cart"], 700, p=[0.6, 0.3, 0.1])
        events.loc[(events["event"] == "view") & (events.index % 5 == 0), "product"] = "p44"
    elif kind == "ratings":
        stars = rng.choice([1, 2, 3, 4, 4, 5, 5], 700)
        events = events.drop(columns=["order", "quantity"]).assign(rating=stars)
    elif kind == "undated":
        events = events[["consumer", "product"]]
    elif kind == "partly dated":
        events["date"] = events["date"].where(events.index % 4 > 0)
        events["order"] = events["order"].where(events.index % 3 > 0)
    return events, products
