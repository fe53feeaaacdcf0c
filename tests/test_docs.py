"""Every Python example of the README and the manual runs, and gives the values that it shows."""

import ast
import doctest
import re
import sys
import textwrap
import types
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def blocks(page, language="python"):
    """Return the page's blocks, each after enough empty lines for a traceback to name the page's line."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start(3)) + textwrap.dedent(block[3])
        for block in BLOCK.finditer(text)
        if block[2] == language
    ]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks(page)]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """Work in a folder with the files that the examples read."""
    monkeypatch.chdir(tmp_path)
    Path("mail.csv").write_text(blocks(ROOT / "docs/index.md", "csv")[0].lstrip())
    nx.to_pandas_edgelist(nx.les_miserables_graph()).to_csv("edges.csv", index=False)


def check_shown(value, comment, place):
    if re.fullmatch(r"<.*>", comment):
        assert repr(value) == comment, place
        return
    try:
        shown = ast.literal_eval(comment)
    except (SyntaxError, ValueError):
        return
    if isinstance(shown, float):
        value = round(value, len(comment.partition(".")[2]))
    assert value == shown, place


def run_block(code, page, names):
    if code.lstrip().startswith(">>>"):
        session = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
        assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
        names.update(session.globs)
        return
    lines = code.splitlines()
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Expr):
            value = eval(compile(ast.Expression(statement.value), page, "eval"), names)
            comment = lines[statement.end_lineno - 1].partition("  # ")[2]
            check_shown(value, comment, f"{page.name}, line {statement.end_lineno}")
        else:
            exec(compile(ast.Module([statement], []), page, "exec"), names)


@pytest.mark.usefixtures("readers_folder", "own_registrations")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of_a_page(page, monkeypatch):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    for code in blocks(page):
        run_block(code, page, vars(script))
    for name, value in list(vars(script).items()):
        if name.startswith("test_"):
            value()


def test_the_navigation_has_every_page():
    listed = re.findall(r"- ([\w/-]+\.md)$", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"), re.MULTILINE)
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert {page for page in {*listed} ^ {*pages} if not page.startswith("reference/")} == set()


@pytest.mark.parametrize(
    "code", ["1 + 1  # 3", "2 / 3  # 0.66", "object  # <Graph: 1 node>", ">>> 1 + 1\n3\n"], ids=repr
)
def test_a_value_that_is_shown_wrongly_fails(code):
    with pytest.raises(AssertionError):
        run_block(code, ROOT / "README.md", {})
