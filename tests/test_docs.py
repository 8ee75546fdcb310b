"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def run_commands(cli, page):
    """Run each line that has a prompt. What a page shows as output must be the real output."""
    for block in blocks(page, "console"):
        for line, shown in re.findall(r"^\$ (?:uv run )?graphrec (.*)\n([^$]*)", block, re.M):
            outcome = cli(*shlex.split(line))
            assert outcome.code == 0, outcome.err
            if shown:
                assert without_scores(outcome.out) == without_scores(shown)


def without_scores(table):
    return re.sub(r"\d\.\d+", "", table).split()


@pytest.mark.parametrize("page", ["README.md", "docs/evaluation.md"])
def test_commands(cli, page):
    run_commands(cli, page)


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/neo4j.md"])
def test_commands_that_end_in_published_lists(cli, database, page):
    Path(".neo4j").mkdir()
    shutil.copy(database.env_file, ".neo4j/env")
    run_commands(cli, page)
    [query] = blocks(page, "cypher")
    names = [row["p.name"] for row in database.run(query)]
    assert (len(names), names[0]) == (10, "Bamboo whisk")


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md", "docs/networkx.md"])
def test_python(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
        assert "score" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
