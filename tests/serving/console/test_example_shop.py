"""Each page's job, on the server that docs/console.md starts."""

import re
import shlex
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.pages import ROOT, blocks, commands
from tests.serving.console.helpers import (
    copied,
    downloaded,
    fits,
    listed,
    run_curl,
    slow_link,
    stats,
    take_errors,
)
from tests.serving.server import Server

pytestmark = pytest.mark.xdist_group("console")

ORDERS = pd.concat(pd.read_csv(ROOT / f"examples/{name}.csv") for name in ("orders", "reorders"))
CATALOGUE = pd.read_csv(ROOT / "examples/catalogue.csv", index_col="sku")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    manual = dict(blocks((ROOT / "docs/console.md").read_text("utf-8"))[::-1])
    [(command, _)] = commands(manual["console"])
    _, _, *words = shlex.split(command.replace("\\\n", " "))
    paths = [ROOT / word if word.startswith("examples/") else word for word in words]
    with Server(tmp_path_factory.mktemp("state"), *paths) as server:
        yield server


def sold(page):
    """The sum of the chart's columns."""
    titles = page.locator("#sales .column title").all_text_contents()
    return sum(int(re.search(r": (\d+) purchase", title)[1]) for title in titles)


def test_the_overview(page, server):
    popular = server.products(n=6)
    policy = page.goto("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|http", policy)
    assert stats(page) == {
        "Consumers": "300",
        "Products": "48",
        "Purchases": f"{len(ORDERS):,}",
        "Newest purchase": "30 Dec 2025",
    }
    assert sold(page) == len(ORDERS)
    assert listed(page, "popular") == popular
    signal = re.search(r"relies on ([a-z ]+) \d+%", server.log)[1]
    assert page.locator("#signals dt bdi").first.inner_text().lower() == signal
    assert "1,295" in page.inner_text("#data")
    calls = server.metric('graphrec_request_seconds_count{route="/v1/recommend"')
    assert page.locator("#traffic tr", has_text="recommend").inner_text().split()[1] == f"{calls:g}"


def test_from_a_consumer_to_the_paths_and_back_by_keyboard(page, server):
    page.goto("/")
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("c04")
    expect(page.get_by_role("status")).to_have_text("10 consumers")
    page.keyboard.type("2")
    expect(page.get_by_role("status")).to_have_text("1 consumer")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/consumer?id=C042")

    new = server.items(consumer="C042", because=True)
    assert listed(page, "new") == [item["product"] for item in new]
    assert page.locator("#new small").all_inner_texts() == [item["reason"] for item in new]
    assert listed(page, "again") == server.products(consumer="C042", only_owned=True)
    bought = ORDERS[ORDERS.customer_id == "C042"]
    assert stats(page)["Purchases"] == str(len(bought))
    assert set(bought.sku) <= set(listed(page, "history"))

    page.locator("#new .reason").first.press("Enter")
    expect(page.locator("#sentence")).to_have_text(new[0]["reason"] + ".")
    why = server.http.get("/v1/explain", params={"consumer": "C042", "product": new[0]["product"]})
    largest = max(why.json()["shares"].values())
    assert page.locator("#shares .value").first.inner_text() == f"{largest / 100:.0%}"
    assert page.locator(".paths li").last.inner_text() == new[0]["name"]
    assert not re.search(r"C(?!042)\d{3}", page.inner_text("main"))

    page.go_back()
    expect(page.locator("h1")).to_have_text("C042")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("c042")


def test_a_product(page, server):
    page.goto("/product")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("BEANS cof")
    expect(page.locator("#results .name")).to_have_text(["Coffee beans", "Decaf coffee beans"])
    page.get_by_role("link", name="Coffee beans", exact=True).click()
    expect(page).to_have_url("/product?id=P01")
    lines = ORDERS[ORDERS.sku == "P01"]
    assert stats(page)["Buyers"] == str(lines.customer_id.nunique())
    assert sold(page) == len(lines)
    assert listed(page, "alike") == server.products("similar", product="P01")
    assert listed(page, "together") == server.products("together", product="P01")
    audience = [each["consumer"] for each in server.items("audience", product="P01", n=100)]
    assert page.locator("#audience .name").all_inner_texts() == audience[:10]
    name, rows = downloaded(page)
    assert (name, [row["consumer"] for row in rows]) == ("audience-P01.csv", audience)

    page.goto("/product?q=decaf&open=")
    assert "had not sold" in page.inner_text("#sales")
    assert listed(page, "alike")[0] == "P01"


def test_the_playground(page, server):
    def shows(chips, **request):
        expect(page.locator(".chips bdi")).to_have_text(chips)
        assert listed(page, "preview") == server.products(**request) != []

    untouched = server.products(basket="P14")
    page.goto("/playground")
    page.get_by_label("Cart", exact=True).fill("matcha")
    page.locator("#found-basket a", has_text="Matcha powder").click()
    shows(["Matcha powder"], basket="P14")
    expect(page.get_by_label("Cart", exact=True)).to_be_focused()

    offered = page.locator("#values option").evaluate_all("all => all.map(each => each.value)")
    assert set(offered) == set(CATALOGUE.category)
    page.get_by_label("Attribute").select_option("price")
    page.get_by_label("Comparison").select_option(label="is below")
    page.get_by_label("Value").fill("20")
    page.keyboard.press("Enter")
    chips = ["Matcha powder", "price is below 20"]
    shows(chips, basket="P14", where="price<20")
    assert CATALOGUE.price[listed(page, "preview")].max() < 20
    brought = set(listed(page, "preview")) - set(untouched)
    assert page.get_by_text("Moved in").count() == len(brought) > 0

    page.get_by_label("Attribute").select_option("category")
    page.get_by_role("button", name="At most 2 of each").click()
    chips.append("At most 2 of each category")
    request = {"basket": "P14", "where": "price<20", "max_per": "category=2"}
    shows(chips, **request)
    page.get_by_label("Consumer").fill("C042")
    page.keyboard.press("Enter")
    shows(["C042", *chips], consumer="C042", **request)
    page.get_by_role("link", name="Remove price is below 20").click()
    del request["where"], chips[1]
    shows(["C042", *chips], consumer="C042", **request)
    page.get_by_label("New arrivals").select_option("1")
    expect(page.get_by_text("Not sold yet")).to_have_count(1)

    page.reload()
    shows(["C042", *chips], consumer="C042", new_arrivals=1, **request)
    assert run_curl(copied(page, "curl")) == listed(page, "preview")
    page.get_by_label("Show").select_option(label="Buy again")
    expect(page.get_by_label("New arrivals")).to_be_disabled()
    shows(["C042", *chips], consumer="C042", only_owned=True, **request)
    assert server.products(basket="P14") == untouched


def test_live_events_product_changes_and_erasures_show_at_once(page, server):
    server.send({"consumer": "newcomer", "product": "P25"})
    page.goto("/consumer?q=newc&open=")
    assert listed(page, "history") == ["P25"]
    assert "Live" in page.inner_text("#history")
    assert listed(page, "new") == server.products(consumer="newcomer") != server.products()

    server.send({"consumer": "stranger", "product": "not in the model"})
    page.goto("/consumer?id=stranger")
    assert (listed(page, "new"), page.locator(".reason").count()) == (server.products(), 0)

    server.http.patch("/v1/products", json=[{"product": "P30", "name": "Étiquettes"}])
    page.goto("/product?q=etiq")
    assert listed(page, "results") == ["P30"]

    for erased in ("newcomer", "V003"):
        assert f"id={erased}" in server.http.get("/consumer", params={"q": erased}).text
        server.http.delete("/v1/consumers", params={"consumer": erased})
        assert "0 consumers" in server.http.get("/consumer", params={"q": erased}).text
        assert server.http.get("/consumer", params={"id": erased}).status_code == 404


def test_the_overview_follows_live_events_and_counts_every_list(page, server):
    def served():
        page.goto("/")
        return int(re.search(r"(\d+) lists? of products served", page.inner_text("#traffic"))[1])

    server.items()
    before = served()
    server.items("similar", product="P01")
    server.items("together", product="P01")
    server.items(consumer="nobody", only_owned=True)
    assert server.http.get("/v1/similar", params={"product": "nothing"}).status_code == 404
    now = datetime.now(UTC) + timedelta(minutes=1)
    server.send({"consumer": "latest", "product": "P01", "time": now.isoformat()})
    server.send({"consumer": "latest", "product": "P02", "time": "2020-02-03T04:05:00Z"})
    assert served() == before + 3
    assert stats(page)["Newest purchase"] == f"{now.day} {now:%b %Y}"
    assert "since 3 Feb 2020, 04:05 UTC" in page.inner_text("#data")
    assert f"the newest on {now.day} {now:%b %Y, %H:%M}" in page.inner_text("#data")


def test_only_a_product_that_has_not_sold_is_badged(page, server):
    badges = page.locator("#preview .badge.warm")
    page.goto("/playground?basket=P50")
    assert (len(listed(page, "preview")), badges.count()) == (10, 0)
    page.goto("/playground?only=P51&only=P01")
    assert badges.all_inner_texts() == ["Not sold yet"]
    server.send({"consumer": "pioneer", "product": "P51"})
    page.reload()
    assert (len(listed(page, "preview")), badges.count()) == (2, 0)


def test_a_history_says_how_much_was_returned_and_what_was_in_the_cart(page, server):
    server.send(
        {"consumer": "trader", "product": "P01", "weight": 216, "time": "2025-03-01"},
        {"consumer": "trader", "product": "P01", "weight": -1, "time": "2025-03-09"},
        {"consumer": "trader", "product": "P02", "kind": "cart", "time": "2025-03-10"},
    )
    page.goto("/consumer?id=trader")
    assert page.locator("#history li small").all_inner_texts() == [
        "1 of 216 returned",
        "\N{MULTIPLICATION SIGN} 216",
    ]
    assert "Added to the cart once, on 10 Mar 2025" in page.inner_text("#new")
    assert "Bought once, on 1 Mar 2025" in page.inner_text("#again")


def test_a_live_consumer_is_found_by_any_part_in_any_case(page, server):
    server.send(*({"consumer": f"Zoë.{n}@Shop.test", "product": "P01"} for n in range(25)))
    page.goto("/consumer")
    page.get_by_role("searchbox").fill("SHOP zoe")
    expect(page.get_by_role("status")).to_have_text("The best 20 of 25 consumers")
    assert set(page.locator("#results li > small").all_inner_texts()) == {"1 product"}


def test_typing_goes_on_at_the_end_after_enter(page):
    page.goto("/product?q=te")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("a")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/product?q=tea&open=")
    page.keyboard.type(" cad")
    expect(page.locator("#results .name")).to_have_text(["Tea caddy"])
    expect(page.get_by_role("searchbox")).to_have_value("tea cad")

    with slow_link(page):
        page.get_by_role("searchbox").fill("tea")
        page.keyboard.press("Enter")
        page.keyboard.type(" strain")
    expect(page.locator("#results .name")).to_have_text(["Tea strainer"])
    expect(page.get_by_role("searchbox")).to_have_value("tea strain")


def test_the_filter_button_keeps_its_colours_under_the_pointer(page):
    page.goto("/playground")
    button = page.get_by_role("button", name="Filter")
    colours = "each => [getComputedStyle(each).color, getComputedStyle(each).backgroundColor]"
    before = button.evaluate(colours)
    button.hover()
    assert button.evaluate(colours) == before


def test_a_double_click_drops_one_product(page):
    page.goto("/playground")
    first, second, *_ = listed(page, "preview")
    page.get_by_title("Never list this").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("main:not([aria-busy]) .chips li")).to_have_count(1)
    assert page.url.endswith(f"?exclude={first}")
    assert listed(page, "preview")[0] == second


def test_on_a_slow_link_no_edit_and_no_typing_is_lost(page, server):
    page.goto("/playground?basket=P14&n=20")
    first, second, *_ = listed(page, "preview")
    with slow_link(page):
        page.get_by_title("Never list this").nth(0).click()
        page.get_by_title("Never list this").nth(1).click()
        page.get_by_role("link", name="Remove Matcha powder").click()
        page.get_by_label("Length").select_option("5")
        page.get_by_label("Length").select_option("20")
        page.get_by_label("Consumer").fill("C042")
        page.keyboard.press("Enter")
        page.get_by_label("Cart", exact=True).fill("coffee")
        page.get_by_label("Attribute").select_option("price")
        page.get_by_label("Value").fill("2")
    expect(page.locator("#chosen-consumer bdi")).to_have_text("C042")
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    asked = {"consumer": "C042", "exclude": [first, second], "n": 20}
    assert listed(page, "preview") == server.products(**asked)
    assert page.locator("#chosen-basket li").count() == 0
    expect(page.get_by_label("Cart", exact=True)).to_have_value("coffee")
    page.keyboard.type("5")
    page.keyboard.press("Enter")
    expect(page.locator("#chosen-rules bdi")).to_contain_text(["price is above 25"])
    page.locator("#found-basket a", has_text="Coffee beans").first.click()
    expect(page.locator("#chosen-basket bdi")).to_have_text("Coffee beans")
    assert listed(page, "preview") == server.products(**asked, where="price>25", basket="P01")


def test_on_a_phone_a_rule_shows_its_result(page):
    page.set_viewport_size({"width": 375, "height": 600})
    page.goto("/playground")
    page.get_by_label("Value").fill("Tea")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#chosen-rules li")).to_have_count(1)
    expect(page.locator("#preview li").first).to_be_in_viewport(ratio=1)


def test_a_long_history_has_pages(page, server):
    sent = CATALOGUE.index[:30].tolist()
    times = pd.date_range("2025-06-01", periods=30).astype(str)
    server.send(
        *({"consumer": "many", "product": p, "time": t} for p, t in zip(sent, times, strict=True))
    )
    page.goto("/consumer?id=many")
    newest = listed(page, "history")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("#history")).to_contain_text("Page 2 of 2")
    expect(page.locator("#history")).to_be_in_viewport()
    assert newest + listed(page, "history") == sent[::-1]


def test_empty_and_faulty_requests_say_what_to_do(page):
    for address, words in {
        "/product?q=zzz": "Nothing matches “zzz”",
        "/consumer?id=V001": "There is nothing to buy again",
        "/playground?where=category%3DTee": "Tea",
        "/playground?where=colour%3Dred": "category, stock, price",
        "/product?id=nothing": 'There is no product "nothing"',
        "/playground?n=0": "“n” in the address is not a whole number from 1 to 1,000",
        "/playground?wher=stock%3E0": "“wher” in the address has no effect. Did you mean “where”?",
        "/why?consumer=C042": "The address names no product.",
        "/consumers/C042": "The console has no page at /consumers/C042.",
    }.items():
        page.goto(address)
        assert words in page.inner_text("main")
    page.get_by_role("link", name="Search consumers").click()
    expect(page).to_have_url("/consumer")
    assert (take_errors(page, "404"), take_errors(page, "422")) == (2, 1)


def test_what_other_sites_add_to_an_address_changes_nothing(page):
    for address in ("/playground?basket=P01", "/why?consumer=C042&product=P15"):
        page.goto(address)
        plain = page.inner_text("main")
        page.goto(f"{address}&utm_source=mail&utm_medium=&fbclid=1")
        assert page.inner_text("main") == plain


def test_a_slow_or_absent_server_is_shown(page):
    page.goto("/")
    held = []
    page.route("**/product", lambda route: held.append(route), times=1)
    page.get_by_role("link", name="Products").click()
    expect(page.locator("main")).to_have_attribute("aria-busy", "true")
    page.wait_for_function("() => document.getAnimations().some(each => each.currentTime > 0)")
    held[0].continue_()
    expect(page.locator("main:not([aria-busy]) h1")).to_have_text("Products")

    page.context.set_offline(True)
    page.get_by_role("link", name="Playground").click()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("Playground")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert take_errors(page, "DISCONNECTED") == 1


def test_every_page_fits_a_small_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})
    for address in (
        "/",
        "/consumer",
        "/consumer?id=C042",
        "/why?consumer=C042&product=P15",
        "/product?id=P01",
        "/playground?consumer=C042&basket=P01&where=stock%3E0&find_basket=tea",
    ):
        page.goto(address)
        assert fits(page), address


def test_only_the_consoles_own_script_can_post(server):
    assert server.http.post("/").status_code == 405
    assert server.http.post("/playground?placement=home&revision=0&n=1").status_code == 403


def test_a_click_in_the_storefront_moves_the_lists_and_reaches_the_console(page):
    def picked():
        rows = page.locator("[placement=home] li")
        expect(rows.first).to_contain_text("€")
        return rows.evaluate_all("rows => rows.map(row => row.dataset.product)")

    page.goto("/")
    page.get_by_role("link", name="Open its storefront").click()
    before = picked()
    page.locator(f"[placement=home] [data-product={before[-1]}] a").click()
    name = CATALOGUE["name"][before[-1]]
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_role("list", name="Its buyers also chose")).to_be_visible()
    page.get_by_role("link", name="The Hobby Shop").click()
    assert picked() != before
    expect(page.get_by_role("list", name="You looked at")).to_contain_text(name)
    page.get_by_role("link", name="Your history in the console").click()
    expect(page.locator("#history")).to_contain_text(name)
