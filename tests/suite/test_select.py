"""Which runs a command line asks for, and what their rows give them."""

from pathlib import Path

import pytest

from chemosense.errors import InputError
from chemosense.suite.pins import PINS, read_pins
from chemosense.suite.runs import listed_runs, papers, parameters_of, select, titles

EXAMPLES = [run for run in listed_runs() if run.is_example]


def names(*asked, **parameters):
    return [run.name for run in select(asked, parameters)]


def test_an_example_is_run_only_when_asked_for():
    assert names("balko") == names("balko2006") == ["balko-gdsc"]
    assert names("Balko-example") == ["balko-example"]
    assert names("examples") == [run.name for run in EXAMPLES]
    assert not set(names()) & set(names("examples"))
    assert sorted(names() + names("examples")) == sorted(names("all"))


def test_own_tables_give_one_run_of_each_paper_without_the_parameters_of_its_example():
    runs = select(["all"], {"response": "mine.csv"})
    assert [(run.name, run.settings()) for run in runs] == [(paper, {}) for paper in titles()]
    unnamed = select([], {"response": "mine.csv"})
    assert [run.name for run in unnamed] == list(papers())


def test_a_misspelt_run_is_offered_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'examples'"):
        names("exmples")


def test_every_run_has_pins_and_all_pins_have_a_run():
    assert {file.stem for file in PINS.iterdir()} == set(names("all"))


@pytest.mark.parametrize("run", EXAMPLES, ids=lambda run: run.name)
def test_an_example_finds_its_tables_from_any_folder_and_pins_what_a_user_is_told(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Path(parameters_of(run.paper)(**run.settings()).response).is_file()
    assert {name.split(".")[0] for name in read_pins(run.name)} == {
        "signals",
        "predictions",
        "new_predictions",
    }
