"""What a notebook's page keeps and leaves out."""

import re
from hashlib import sha256
from pathlib import Path

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from chemosense.studies.balko import Parameters
from chemosense.suite.notebook_page import page_of
from chemosense.suite.provenance import input_hashes
from chemosense.suite.runs import run_named

OWN = {
    "response": Path("/home/me/ic50.csv"),
    "expression": (Path("/home/me/a.csv"), Path("/home/me/<b>.csv")),
}


def prose(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def code(*texts, tags=(), source="step()"):
    outputs = [new_output("display_data", {"text/plain": text}) for text in texts]
    return new_code_cell(source, outputs=outputs, metadata={"tags": list(tags)})


def page(given, *cells):
    defaults = code(
        source="seed = 0  # any\nsizes = [10, 50]\nresponse = None\nout = None", tags=["parameters"]
    )
    injected = code(source='response = "/home/me/ic50.csv"', tags=["injected-parameters"])
    return page_of(
        new_notebook(cells=[defaults, injected, *cells]), run_named("balko2006", "balko2006"), given
    )


def words(html):
    return set(re.findall(r"\bW\w+", html.partition("<body>")[2]))


def test_a_users_page_has_their_analysis_alone():
    cells = [
        prose("# Wtitle\n\nWopening"),
        prose("## Wtoy\n\n### Wtoypart"),
        code("Wsimulated", tags=["paper"]),
        prose("Wremark", "paper"),
        prose("## Wkept\n\nWabout\n\n### Wempty\n\nWintroduction"),
        code("Skipped: Wwhy"),
        prose("### Wmixed\n\nWshared"),
        code("Skipped: Wwhy"),
        code("Wresult", "Skipped: Wwhy"),
        prose("## Wlast"),
        code("Skipped: Wwhy"),
    ]
    assert words(page(OWN, *cells)) == {"Wopening", "Wkept", "Wabout", "Wmixed", "Wshared", "Wresult"}
    assert words(page({}, *cells)) == set(re.findall(r"W\w+", str(cells)))


def test_parameters_have_their_values_and_files_no_folders():
    html = page(OWN)
    shown = re.findall(r"<li><code.*?>(.*)</code>", html)
    assert shown == [
        "seed = 0",
        "sizes = [10, 50]",
        "response = ic50.csv",
        "expression = a.csv, &lt;b&gt;.csv",
    ]
    assert "/home" not in html


def test_formulas_are_typeset_in_prose_alone():
    html = page(
        {}, prose("So $x_i$ and\n\n$$\\frac{a}{b}$$\n\n`$code$`"), code("$name$ <b>", tags=["claims-screen"])
    )
    assert html.count("<math ") == 2
    assert all(part in html for part in ("<mfrac>", "$code$", "$name$ &lt;b&gt;", 'id="claims-screen"'))


def test_each_of_several_files_is_hashed_even_if_they_share_a_name(tmp_path):
    files = [tmp_path / folder / "e.csv" for folder in "ab"]
    for file in files:
        file.parent.mkdir()
        file.write_text(str(file))
    for several in (list(map(str, files)), ",".join(map(str, files))):
        hashes = input_hashes(dict(Parameters(expression=several, response=files[0], sensitive="low")))
        for k, file in enumerate(files, 1):
            assert hashes[f"expression {k}: e.csv"] == sha256(file.read_bytes()).hexdigest()
