"""The committed notebooks as documents, and the README that quotes them."""

import re

import nbformat
import pytest
from PIL import Image

from chemosense.locations import NOTEBOOKS
from chemosense.suite import readme
from chemosense.suite.runs import papers, parameters_of


@pytest.fixture(params=papers())
def paper(request):
    return request.param


@pytest.fixture
def notebook(paper):
    notebook = nbformat.read(NOTEBOOKS / f"{paper}.ipynb", as_version=4)
    nbformat.validate(notebook)
    return notebook


def test_the_parameters_cell_lists_every_parameter_with_its_default(paper, notebook):
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    values = {}
    exec(cell.source, {}, values)
    model = parameters_of(paper)
    assert cell.source.startswith("# Parameters")
    assert values.keys() == model.model_fields.keys()
    assert model(**values) == model()


def test_cells_are_short_and_use_the_installed_library(notebook):
    for cell in [cell for cell in notebook.cells if cell.cell_type == "code"][1:]:
        assert len(cell.source.splitlines()) <= 20, cell.source
        assert not re.search(r"sys\.path|chemosense\.suite", cell.source)


def test_it_is_small_and_holds_no_residue(paper, notebook):
    file = NOTEBOOKS / f"{paper}.ipynb"
    assert file.stat().st_size < 1.3e6
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [
        output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"
    ]
    figures = [output for output in outputs if "image/png" in output.get("data", {})]
    assert figures
    assert all(len(output.metadata["image/png"]["alt"]) > 30 for output in figures)
    for output in figures:
        del output.data["image/png"]
    assert not re.search(r"/(tmp|home|root|work|Users)/|site-packages|it/s", nbformat.writes(notebook))


def test_the_readme_table_is_current():
    text = readme.README.read_text(encoding="utf-8")
    assert readme.with_lines(text) == text


def test_the_readme_picture_shows_the_pinned_values():
    with Image.open(readme.PICTURE) as committed:
        assert committed.text["Description"] == readme.picture().alt
