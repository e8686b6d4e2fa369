"""Parameters as papermill delivers them."""

import pytest

from chemosense.errors import InputError
from chemosense.data.drugs import named_drugs
from chemosense.studies.parameters import CommonParameters, Sizes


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


def test_a_notebook_may_have_other_variables_but_no_unknown_parameter():
    namespace = {"In": ["", "# Parameters\nseed = 3", "screen = 1"], "seed": 3, "screen": 1}
    assert Parameters.from_notebook(namespace).seed == 3
    namespace["In"].append("# Parameters\nsede = 4")
    with pytest.raises(InputError, match="Did you mean 'seed'"):
        Parameters.from_notebook(namespace | {"sede": 4})


def test_drugs_are_found_whatever_their_case_but_never_guessed():
    known = ["5-Fluorouracil", "NSC 749", "AB-1", "A-B1"]
    assert named_drugs("5 fluorouracil,749,", known) == ["5-Fluorouracil", "NSC 749"]
    assert named_drugs("all", known) == known
    with pytest.raises(InputError, match="Did you mean '5-Fluorouracil'"):
        named_drugs(["5-Flourouracil"], known)
    with pytest.raises(InputError, match="could be 'AB-1' or 'A-B1'"):
        named_drugs("ab1", known)
