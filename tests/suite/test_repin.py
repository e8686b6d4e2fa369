"""Pinning one run touches only that run, and refuses results that are not whole."""

import json
import shutil

import pytest

from chemosense.claims.record import MIME_TYPE
from chemosense.errors import InputError
from chemosense.suite import notebooks, pins, readme, runs
from chemosense.suite.folder import ResultsFolder, RunState
from chemosense.suite.repin import repin

NEW = "balko-again"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Copies of all that pinning writes, with a new row among the runs."""
    monkeypatch.setattr(pins, "PINS", shutil.copytree(pins.PINS, tmp_path / "pins"))
    for module, name in [(runs, "RUNS"), (readme, "README"), (readme, "PICTURE")]:
        file = getattr(module, name)
        monkeypatch.setattr(module, name, shutil.copyfile(file, tmp_path / file.name))
    with runs.RUNS.open("a") as file:
        file.write(f"{NEW},balko2006,Balko et al. 2006,gdsc,no,trial\n")
    return tmp_path


def results(checkout, not_run=None, **state):
    notebook = notebooks.read(runs.NOTEBOOKS / "balko2006.ipynb")
    bundles = [output.get("data", {}) for cell in notebook["cells"] for output in cell.get("outputs", [])]
    next(bundle[MIME_TYPE] for bundle in bundles if MIME_TYPE in bundle)["not_run"] = not_run or {}
    folder = checkout / "results"
    ResultsFolder(folder).note(NEW, RunState(paper="balko2006", **state))
    (folder / f"{NEW}.ipynb").write_text(json.dumps(notebook))
    return folder


def test_a_new_run_is_pinned_alone(checkout):
    folder = results(checkout)
    others = {file: file.read_bytes() for file in pins.PINS.iterdir()}
    readme.README.write_text("<!-- headlines: written by `make pin` -->\nstale\n<!-- end -->")
    (move,) = pins.check(folder)[0]
    assert f"make pin RUNS={NEW}" in move.pinned

    repin(folder, [NEW])
    assert pins.check(folder)[0] == []
    assert {file: file.read_bytes() for file in others} == others
    assert readme.lines() in readme.README.read_text(encoding="utf-8")


def test_only_a_section_that_its_row_names_may_be_left_out(checkout):
    with pytest.raises(InputError, match="section tumours was not run: a file is absent"):
        repin(results(checkout, {"tumours": "a file is absent."}), [NEW])
    assert not pins.read_pins(NEW)
    repin(results(checkout, {"trial": "a file is absent."}), [NEW])
    assert pins.read_pins(NEW)


@pytest.mark.parametrize(
    ("names", "state", "message"),
    [
        ([NEW], {"parameters": {"seed": "1"}}, f"no results of {NEW} with its own parameters"),
        ([NEW, "balko-gdsc"], {}, "make pin RUNS=balko-gdsc"),
        (["balko-agian"], {}, f"Did you mean '{NEW}'"),
    ],
)
def test_nothing_is_pinned_unless_everything_can_be(checkout, names, state, message):
    with pytest.raises(InputError, match=message):
        repin(results(checkout, **state), names)
    assert not pins.read_pins(NEW)
