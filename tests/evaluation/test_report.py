import pytest

import graphrec


@pytest.mark.parametrize("sparsity", [(), (0.2, 0.7)])
def test_the_page_has_the_figures_and_three_charts(graph, tmp_path, show, sparsity):
    path = tmp_path / "report.html"
    names = "nbi", "balanced-link-analysis"
    figures = graphrec.evaluate(graph, names, sparsity=sparsity, report=path)
    page = show(path.read_text(encoding="utf-8"))
    text = page.inner_text("body")
    assert all(f"{ndcg:.4f}" in text for ndcg in figures.ndcg)
    assert all(verdict in text for verdict in figures.attrs["verdicts"])
    assert [chart.bounding_box()["height"] > 200 for chart in page.locator("svg").all()] == [
        True
    ] * 3
    assert page.locator(".wide").first.evaluate("table => table.scrollWidth <= table.clientWidth")


def test_the_command_tells_the_verdict_and_what_was_left_out(cli, orders, tmp_path):
    orders.to_csv(tmp_path / "orders.csv", index=False)
    told = cli("evaluate", tmp_path / "orders.csv", "-a", "nbi").out
    for expected in ("popular", "nbi is really ahead", "Not judged", "history"):
        assert expected in told
