import json

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec import fit
from graphrec.cli.options import SourceOptions
from graphrec.errors import DataError, UsageError
from graphrec.graph.catalogue import attribute_type, to_values
from graphrec.options.reading import ReadOptions
from graphrec.reading import read, read_catalogue, read_ids
from tests.helpers import table
from tests.reading.helpers import refusal, workbook


def test_attributes_are_numbers_only_where_plainly_so(save):
    path = save(
        "id;name;kind;stock;price;code;size;barcode\n"
        "7.0;1984;Book;0;1,5;007;10;12345678901234567\n"
        "007;2001;Film;;1.200,5;8;XL;1\n"
    )
    expected = {
        "name": ["2001", "1984"],
        "kind": ["Film", "Book"],
        "stock": [np.nan, 0],
        "price": [1200.5, 1.5],
        "code": ["8", "007"],
        "size": ["XL", "10"],
        "barcode": ["1", "12345678901234567"],
    }
    catalogue = read_catalogue(path, ReadOptions(missing=("0",)))
    pd.testing.assert_frame_equal(catalogue, pd.DataFrame(expected, ["007", "7"]))


@pytest.mark.parametrize(
    ("name", "cells", "kind", "values"),
    [
        ("stock", ["1,200", "n/a"], "number", [1200, None]),
        ("Bestand", ["1.200", "3"], "number", [1200, 3]),
        ("price", ["£1,050.00", "4.50 EUR"], "number", [1050, 4.5]),
        ("mass", ["1,200", "3"], "text", ["1,200", "3"]),
        ("size", ["12 ozs", "8"], "text", ["12 ozs", "8"]),
        ("expires", ["31/01/2031", ""], "date", ["2031-01-31T00:00:00", None]),
        ("version", ["1.2.3", "1.10.24"], "text", ["1.2.3", "1.10.24"]),
        ("live", ["TRUE", "-"], "boolean", [True, None]),
        ("genre", ["a | b", "c"], "list", [["a", "b"], ["c"]]),
        ("Tags", ["gift, tea", ""], "list", [["gift", "tea"], None]),
        ("sizes", ['["S", 12]', "[]"], "list", [["S", "12"], []]),
        ("category", ["Pots, pans", "None"], "text", ["Pots, pans", "None"]),
        ("SEO Title", ["Tea | Shop", "Cup"], "text", ["Tea | Shop", "Cup"]),
        ("class:token_seq", ["a b", "c"], "list", [["a", "b"], ["c"]]),
    ],
)
def test_attribute_types(save, name, cells, kind, values):
    [(_, column)] = read_catalogue(save(f"sku;{name}\n1;{cells[0]}\n2;{cells[1]}\n")).items()
    assert (attribute_type(column), to_values(column)) == (kind, values)


def test_an_ambiguous_number_follows_the_other_columns(save):
    catalogue = read_catalogue(save("sku;mass;price\n1;1,200;4,5\n"))
    assert catalogue.loc["1"].tolist() == [1.2, 4.5]


def test_shopify_variants_inherit_and_need_no_sku(save):
    rows = "tee,Tee,Acme,S,TEE-S,5\ntee,,,M,,\ntee,,,,,\ncap,Cap,,Default Title,,2\n"
    header = "Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Inventory Qty\n"
    catalogue = read_catalogue(save(header + rows))
    assert [*catalogue.index] == ["Cap", "TEE-S", "Tee - M"]
    assert to_values(catalogue["Vendor"]) == [None, "Acme", "Acme"]
    assert to_values(catalogue["Variant Inventory Qty"]) == [2, 5, None]


def test_woocommerce_variations_inherit(save):
    rows = "1,variable,TEE,Tee,Shirts,\n2,variation,T-S,Tee S,,TEE\n3,variation,T-M,Tee M,,id:1\n"
    catalogue = read_catalogue(save("ID,Type,SKU,Name,Categories,Parent\n" + rows))
    assert to_values(catalogue["Categories"]) == [["Shirts"]] * 3


def test_products_with_nested_variants(save):
    variants = [{"id": 50 + n, "title": size, "sku": f"TEE-{size}"} for n, size in enumerate("SM")]
    product = {"id": 5, "title": "Tee", "tags": "new, sale", "variants": variants}
    catalogue = read_catalogue(save(json.dumps({"products": [product]})))
    assert catalogue["name"].to_dict() == {"TEE-M": "Tee", "TEE-S": "Tee"}
    assert to_values(catalogue["tags"]) == [["new", "sale"]] * 2


@pytest.mark.parametrize(
    "person", ["customer_id", "order_id", "first_name", "contact_email", "Kundennummer", "wer"]
)
def test_from_orders_only_columns_about_products_are_taken(save, caplog, person):
    path = save(f"{person},sku,Straße,Tags,name,Brand,finish\nann,1,High St,vip,Ann,Acme,matt\n")
    options = {"consumer_column": "wer", "attribute": "Finish"}
    catalogue = read_catalogue(path, ReadOptions(**options))
    assert catalogue.to_dict("index") == {"1": {"Brand": "Acme", "finish": "matt"}}
    assert '"Straße", "Tags", "name"' in caplog.text
    with pytest.raises(DataError, match="shade"):
        read_catalogue(path, ReadOptions(attribute="shade"))


def test_e_mail_addresses_show_a_table_of_orders_in_any_language(save):
    rows = "\n1,ann@m.co,High St\n"
    assert [*read_catalogue(save("sku,vásárló,cím" + rows))] == []
    assert [*read_catalogue(save("sku,supplier,depot" + rows))] == ["supplier", "depot"]


def test_a_frame_keeps_its_meaning():
    frame = pd.DataFrame({"sku": [1, 2], "price": [1e-7, 1.234], "live": [True, False]})
    assert read_catalogue(frame.set_index("sku")).to_dict("list") == {
        "price": [1e-7, 1.234],
        "live": [True, False],
    }


def test_orders_serve_as_a_catalogue_and_bring_nothing_personal(save):
    rows = "#1,a@b.co,Ann,1,Tea,Drinks\n#2,a@b.co,Ann,1,Tee,Food\n#3,a@b.co,Ann,1,Tea,Food\n"
    path = save("Name,Email,Billing Name,Lineitem sku,Lineitem name,Category\n" + rows)
    assert read_catalogue(path).to_dict("index") == {"1": {"name": "Tea", "Category": "Food"}}


@pytest.mark.parametrize(
    "content",
    [
        "1::Amélie, Le (2001)::Comedy|Romance\n2::Book::Drama\n".encode("latin-1"),
        'movieId,title,genres\n1,"Amélie, Le (2001)",Comedy|Romance\n',
    ],
)
def test_movielens_catalogues(save, content):
    catalogue = read_catalogue(save(content), ReadOptions(layout="movielens"))
    assert catalogue.loc["1"].to_dict() == {
        "name": "Amélie, Le (2001)",
        "genres": ["Comedy", "Romance"],
    }


def test_the_key_follows_the_orders_or_is_named(save):
    products = save("product_id,sku,title\n1,T-1,Tea\n")
    assert read(save("user,sku\na,T-1"), products=products).names.tolist() == ["Tea"]
    orders = save("user,item\na,T-1")
    assert "--products-id-column" in refusal(orders, products=products)
    assert "none of the products" in refusal(
        orders, products=products, products_id_column="product_id"
    )
    assert read(orders, products=products, products_id_column="sku").names.tolist() == ["Tea"]


def test_orders_and_catalogue_in_one_workbook(save):
    path = save(workbook(Orders=[["user", "sku"], ["a", 1]], Stock=[["sku", "name"], [1, "Tea"]]))
    assert "--products-sheet" in refusal(path, products=path)
    assert read(path, products=path, products_sheet="Stock").names.tolist() == ["Tea"]


def test_a_catalogue_beside_a_saved_model_takes_its_options(save, tmp_path):
    fit(read(save("user,item\na,T-1")), "popular").save(model := tmp_path / "shop.graphrec")
    products = save("product_id,sku,title\n1,T-1,Чай\n", encoding="cp1251")
    reading = ReadOptions(products_id_column="sku", encoding="cp1251")
    graph = SourceOptions(products=products, reading=reading).open([str(model)]).graph
    assert graph.names.tolist() == ["Чай"]
    with pytest.raises(UsageError, match="does not apply"):
        SourceOptions(reading=reading).open([str(model)])


@pytest.mark.parametrize(
    "content", ["", "sku,name\n", "a,b\n1,2\n", "sku,name\n1,Tea, green\n", "sku,a,a\n1,2,3"]
)
def test_bad_catalogues(save, content):
    path = save(content)
    with pytest.raises(DataError, match=path.name):
        read_catalogue(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_id_lists(save, encoding):
    path = save('007\r\n\r\n 42.0 \r\n"12"" pan"\rCafé, crème\n"a",\n007', encoding=encoding)
    assert read_ids(path) == ["007", "42", '12" pan', "Café, crème", "a"]
    assert read_ids(save("", encoding=encoding)) == []


@pytest.mark.parametrize("from_format_1", [False, True])
def test_a_bar_in_prose_separates_nothing(from_format_1):
    products = table("item,name,description,tags\nx,X,Tea | green,a|b\ny,Y,Tea,b\nz,Z,Cup,c")
    graph = read(table("user,item\na,x\na,y\na,z"), products=products)
    if from_format_1:
        graph = graph.with_catalogue(products.set_index("item")[["tags"]].astype("str"))
    model = graphrec.fit(graph, "popular")
    for condition, expected in ("description=Tea | green", ["x"]), ("tags=b", ["x", "y"]):
        assert sorted(model.recommend(basket=[], where=condition)["product"]) == expected
