import pytest

import graphrec
from graphrec import UnknownIdError, UsageError
from tests.helpers import ORDERS, table


@pytest.fixture(params=["nbi", "diffusion", "hopfield"])
def model(request, tea_shop):
    return graphrec.fit(tea_shop, request.param)


def listed(model, consumer="ann", **rules):
    alone = model.recommend(consumer, **rules)["product"].tolist()
    everyone = model.recommend_all(**rules)
    assert everyone["product"][everyone.consumer == consumer].tolist() == alone
    return alone


@pytest.mark.parametrize(
    ("rules", "products"),
    [
        ({}, "pot tray spoon jam scone"),
        ({"where": "category=food"}, "jam scone"),
        ({"where": ["category != china", "stock>0"]}, "spoon scone"),
        ({"where": "Stock<=1"}, "pot jam"),
        ({"only": ["scone", "tea", "nonesuch"]}, "scone"),
        ({"only": []}, ""),
        ({"exclude": ["pot", "scone"]}, "tray spoon jam"),
        ({"include_owned": True, "where": "category=china"}, "cup pot tray"),
        ({"only": ["pot", "jam", "tray"], "exclude": ["tray"], "where": "stock>0"}, "pot"),
    ],
)
def test_rules_filter_and_keep_the_order(model, rules, products):
    unruled = listed(model, include_owned=True)
    assert listed(model, **rules) == [each for each in unruled if each in products.split()]


def test_max_per_keeps_the_best_of_each_value(model):
    unruled = listed(model)
    best = model.graph.catalogue.category[unruled].drop_duplicates().index.tolist()
    assert listed(model, max_per={"category": 1}) == best
    assert listed(model, n=2, max_per="category=1") == best[:2]


def test_the_fallback_fills_what_the_walk_cannot_reach(tea_shop):
    model = graphrec.fit(tea_shop, "nbi")
    assert model.recommend("ann").basis.tolist() == ["graph"] * 4 + ["popular"]
    assert "scone" not in listed(model, fallback=False)


def test_an_unknown_consumer_gets_popular_products_on_request(model):
    with pytest.raises(UnknownIdError, match="zed"):
        model.recommend("zed")
    lists = model.recommend("zed", allow_unknown=True, where="category=metal")
    assert lists[["consumer", "product", "basis"]].values.tolist() == [["zed", "spoon", "popular"]]


def test_a_cart_joins_the_history(model):
    lists = model.recommend("ann", basket=["jam"]).set_index("product")
    assert set(lists.index) == {"pot", "tray", "spoon", "scone"}
    assert lists.basis["scone"] == "graph"


def test_a_pair_under_the_minimum_weight_is_never_offered():
    model = graphrec.fit(graphrec.read(table(ORDERS), min_weight=2), "nbi")
    assert "tea" not in listed(model, "bob")
    assert "tea" in listed(model, "cy")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"where": "colour=red"}, 'no attribute "colour"'),
        ({"max_per": "colour=1"}, 'no attribute "colour"'),
        ({"where": "stock>many"}, '"many" is not one'),
        ({"where": "category>3"}, "holds text"),
        ({"where": "stock"}, "is not like"),
        ({"max_per": "category=0"}, "1 or more"),
        ({"n": 0}, "1 or more"),
    ],
)
def test_a_wrong_rule_is_named(model, rules, cause):
    with pytest.raises(UsageError, match=cause):
        model.recommend("ann", **rules)


def test_no_movielens_consumer_is_offered_a_film_they_rated_lower(data, movielens):
    rated = {tuple(line.split()[:2]) for line in (data / "ml-100k/u.data").read_text().splitlines()}
    lists = graphrec.fit(movielens, "nbi").recommend_all(50)
    assert len(lists) == 943 * 50
    assert rated.isdisjoint(zip(lists.consumer, lists["product"], strict=True))
