"""Parameters as papermill delivers them."""

import re

import numpy as np
import pytest

from chemosense import GeneRidge, assess
from chemosense.data.drugs import named_drugs
from chemosense.errors import InputError
from chemosense.studies.compare.parameters import Parameters as ComparisonParameters
from chemosense.studies.parameters import CommonParameters, Sizes
from chemosense.suite.runs import parameters_of, titles


class Parameters(CommonParameters):
    paper = "staunton2001"
    panels = ("nci60", "gdsc")
    sizes: Sizes = (10,)


@pytest.mark.parametrize("sizes", ["[50, 10]", "10,50", "(10, 50,)", [50, 10, 10], ["10", "50"]])
def test_a_list_may_come_as_text(sizes):
    assert Parameters(sizes=sizes).sizes == (10, 50)


def test_text_and_numbers_become_what_they_mean():
    p = Parameters(exhaustive="false", sizes=7, drugs=749, panel="GDSC", n_permutations="0")
    assert (p.exhaustive, p.sizes, p.drugs, p.panel, p.n_permutations) == (False, (7,), "749", "gdsc", 0)
    assert Parameters(drugs="['Erlotinib', 0123]").drugs == ("Erlotinib", "0123")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"n_permutation": 5}, "no parameter 'n_permutation'. Did you mean 'n_permutations'"),
        ({"panel": "gsdc"}, "Did you mean 'gdsc'"),
        ({"n_permutations": -1}, "n_permutations cannot be -1"),
        ({"exhaustive": "maybe"}, "exhaustive cannot be 'maybe'"),
        ({"sizes": "10,many"}, "sizes cannot be 'many'"),
        ({"expression_scale": "countz"}, "Did you mean 'counts'"),
        ({"expression": __file__}, "need a `response` table"),
        ({"expression": __file__, "response": __file__}, "which end of your response is sensitive"),
        ({"expression": __file__, "response": __file__, "sensitive": "low", "panel": "gdsc"}, "not both"),
        ({"response": __file__[:-1]}, "no such file. Did you mean 'test_parameters.py'"),
    ],
)
def test_a_mistake_stops_the_run_and_names_the_remedy(values, message):
    with pytest.raises(InputError, match=message):
        Parameters(**values)


def test_a_label_that_papermill_took_for_a_boolean_is_text():
    assert Parameters(expression=__file__, response=__file__, sensitive=True).sensitive == "True"


@pytest.mark.parametrize("model", [*map(parameters_of, titles()), ComparisonParameters])
def test_every_count_but_the_seed_has_a_limit(model):
    counts = {name for name, field in model.model_fields.items() if re.search(r"\bint\b", str(field))}
    assert "n_random" in counts
    absent = {"n_jobs", "n_permutations"} if model is ComparisonParameters else set()
    for name in counts - absent - {"seed"}:
        with pytest.raises(InputError, match=f"^{name} cannot be '1000000000': .*(limit is|less than)"):
            model(**{name: "1000000000"})
    assert model(seed=10**9, n_random=250_000).seed == 10**9


@pytest.mark.parametrize("count", ["n_permutations", "n_jobs"])
def test_so_has_every_count_of_assess(count):
    X = np.random.default_rng(0).normal(size=(20, 5))
    with pytest.raises(InputError, match="limit is"):
        assess(GeneRidge(), X, X[:, 0], **{count: 10**9})


DEFAULTS = "# Change these.\n" + "".join(f"{name} = {value!r}\n" for name, value in Parameters())


def after(*cells):
    """The parameters, once a notebook has run these cells."""
    namespace = {"In": ["", "a cell that is not Python", *cells]}
    for cell in cells:
        exec(cell, namespace)
    return Parameters.from_notebook(namespace)


@pytest.mark.parametrize(
    "cells",
    [
        [DEFAULTS + "note = 'for Monday'\nseed = 3"],
        [DEFAULTS + "seeds = [3, 4]\nseed = seeds[0]"],
        [DEFAULTS + "sede = 3", DEFAULTS + "seed = 3"],
        [DEFAULTS, "# Parameters\nseed = 3", "size = 1"],
        [DEFAULTS + "seed = 3", "p = 0.05", "# Parameters\nn_trees = 100"],
    ],
)
def test_a_notebook_may_have_variables_of_its_own(cells):
    assert after(*cells) == Parameters(seed=3)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([DEFAULTS + "sede = 4"], "Did you mean 'seed'"),
        (["import os", "# A comment.\n" + DEFAULTS + "drug = 'Erlotinib'", "p = 1"], "Did you mean 'drugs'"),
        ([DEFAULTS, "# Parameters\nshuffles = 4", "p = 1"], "no parameter 'shuffles'"),
        ([DEFAULTS, "# Parameters\n" + DEFAULTS + "shuffles = 4"], "no parameter 'shuffles'"),
    ],
)
def test_a_misspelt_parameter_is_refused_and_under_papermill_any_unknown_name(cells, message):
    with pytest.raises(InputError, match=message):
        after(*cells)


def test_drugs_are_found_whatever_their_case_but_never_guessed():
    known = ["5-Fluorouracil", "NSC 749", "AB-1", "A-B1"]
    assert named_drugs("5 fluorouracil,749,", known) == ["5-Fluorouracil", "NSC 749"]
    assert named_drugs("all", known) == known
    with pytest.raises(InputError, match="Did you mean '5-Fluorouracil'"):
        named_drugs(["5-Flourouracil"], known)
    with pytest.raises(InputError, match="could be 'AB-1' or 'A-B1'"):
        named_drugs("ab1", known)
