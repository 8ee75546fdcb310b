"""An option must have an effect on at least one input of its call."""

import pytest

from graphrec.errors import UsageError
from graphrec.options.reading import ReadOptions
from graphrec.reading import read, read_catalogue, read_like
from tests.helpers import edges, table
from tests.reading.helpers import refusal, workbook

EVENTS = "user,item\na,x\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sheet", "May"),
        ("products_sheet", "May"),
        ("products_id_column", "item"),
        ("date_format", "%d/%m/%Y"),
    ],
)
def test_on_delimited_text(save, name, value):
    assert name.replace("_", "-") in refusal(save(EVENTS), error=UsageError, **{name: value})


@pytest.mark.parametrize(
    "options", [{"layout": "baskets"}, {"separator": ";"}, {"encoding": "gbk"}], ids=str
)
def test_on_a_frame_and_a_workbook(save, options):
    for source in table(EVENTS), save(workbook(May=[["user", "item"], ["a", "x"]])):
        assert min(options) in refusal(source, error=UsageError, **options)


def test_on_a_catalogue(save):
    products = save("item,stock\nx,1\n")
    refusal(table(EVENTS), products=products, products_sheet="May", error=UsageError)
    with pytest.raises(UsageError):
        read_catalogue(table("item,stock\nx,1"), ReadOptions(encoding="gbk"))
    assert read(table(EVENTS), products=products, encoding="gbk")


def test_one_input_that_uses_it_is_enough(save):
    book = save(workbook(May=[["user", "item"], ["b", "y"]], June=[["user", "item"], ["c", "z"]]))
    graph = read(save(EVENTS), book, sheet="May", separator=",")
    assert sorted(edges(graph)) == [("a", "x"), ("b", "y")]


def test_options_chosen_for_other_inputs_need_not_apply(save):
    assert read_like(save(EVENTS), ReadOptions(sheet="May", attribute="size")).shape == (1, 1)
