"""The manual is true, the layers import one way, and computing is kept apart from wording."""

import ast
import re

import pytest

from chemosense.locations import NOTEBOOKS
from chemosense.suite.pins import read_pins
from chemosense.suite.runs import author, listed_runs, titles

ROOT = NOTEBOOKS.parent
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

MAY_NOT_IMPORT = {
    "suite": {"cli"},
    "studies": {"cli", "suite"},
    "prediction": {"cli", "suite", "studies", "claims"},
    "assessment": {"cli", "suite", "studies", "data", "claims"},
    "evaluation": {"cli", "suite", "studies", "assessment", "data", "figures", "claims"},
    "methods": {"cli", "suite", "studies", "assessment", "evaluation", "data", "figures", "claims"},
    "data": {"cli", "suite", "studies", "assessment", "evaluation"},
    "figures": {"cli", "suite", "studies", "assessment", "evaluation"},
    "claims": {"cli", "suite", "studies", "assessment", "evaluation"},
}


@pytest.mark.parametrize("layer", MAY_NOT_IMPORT)
def test_imports_run_one_way(layer):
    for file in (ROOT / "lib" / "chemosense" / layer).rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        layers = {name.split(".")[1] for name in imported if name.startswith("chemosense.")}
        assert not layers & MAY_NOT_IMPORT[layer], file


@pytest.mark.parametrize("run", listed_runs(), ids=lambda run: run.name)
def test_pins_have_plain_ids(run):
    pins = read_pins(run.name)
    assert pins
    assert [name for name in pins if not re.fullmatch(r"[a-z0-9_]+(\.[a-z0-9_]+)*", name)] == []


def sentences_in(source):
    """The strings of five words or more, or of two and a full stop, docstrings aside."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    words = r"\b[A-Za-z]+(,? [a-z]+){4}| [a-z]+ [a-z]+[.?!]( |$)"
    return [text for text in texts if isinstance(text, str) and re.search(words, text)]


@pytest.mark.parametrize("paper", titles())
def test_an_analysis_holds_no_sentence(paper):
    assert sentences_in('"""A docstring may."""\nsay(f"{drug} has a signal.")') == [" has a signal."]
    folder = ROOT / "lib" / "chemosense" / "studies" / author(paper)
    for file in [folder / "analysis.py", *folder.glob("protocol.py")]:
        assert sentences_in(file.read_text(encoding="utf-8")) == [], file


@each_page
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in file.read_text(encoding="utf-8").lower(), heading


def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert names["predicted"].shape == (len(names["response"]), 3)
