"""`columns` settles what headings leave open, and a mistake in it is named."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from chemosense.data.tables.own import own_panel
from chemosense.errors import InputError

CLASSES = [1] * 6 + [0] * 6


@pytest.fixture
def tables(profiles, potency):
    response = pd.DataFrame(
        {"Zelle": potency.index, "Stoff": "X", "GR_AOC": np.linspace(1, 0, 12), "GR50": 2.5}
    )
    samples = pd.DataFrame({"Site, main": ["a", "b"] * 6, "Person": list("ppqqrrssttuu")}, potency.index)
    return {"expression": profiles, "response": response.assign(Plate=[1, 2, 3] * 4), "samples": samples}


@pytest.mark.parametrize(
    "columns",
    [
        "response=GR_AOC, sample=Zelle, drug=Stoff, tissue=Site, main, group=Person, batch=Plate",
        "Response = gr aoc; DRUG=stoff; tissue='Site, main' group=person batch=PLATE,",
        {"response": "GR_AOC", "drug": "Stoff", "tissue": "Site, main", "group": "Person", "batch": "Plate"},
    ],
)
def test_each_role_can_be_named(columns, tables):
    panel = own_panel(**tables, sensitive="high", columns=columns)
    assert_allclose(panel.response["X"], np.linspace(1, 0, 12))
    assert panel.samples.iloc[2].to_dict() == {"tissue": "a", "group": "q", "batch": "3"}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("GR_AOC", "Write it as 'response=NAME"),
        ("response: GR_AOC", "Write it as"),
        ("tissue=", "Write it as"),
        ("tisue=Site", "Did you mean 'tissue'"),
        ("response=GR_AOX", "Did you mean 'GR_AOC'"),
        ("group=Persons", "Did you mean 'Person'"),
        ("drug=Medikament", "There are 'Zelle', 'Stoff'"),
        ("batch=Plate, batch=Person", "two columns for batch"),
        ("mutation=Person", "mutant and WT"),
    ],
)
def test_mistakes(columns, message, tables):
    with pytest.raises(InputError, match=message):
        own_panel(**tables, sensitive="high", columns=columns)


def test_batch_by_its_heading_and_none_for_no_column(profiles, potency):
    samples = pd.DataFrame({"Batch": [1, 2] * 6, "group": ["treated", "control"] * 6}, potency.index)
    panel = own_panel(profiles, potency, "low", samples=samples, columns="group=none")
    assert (panel.samples["batch"].tolist(), panel.groups) == (["1", "2"] * 6, None)


def test_a_named_column_among_the_genes_is_no_gene(profiles, potency):
    panel = own_panel(profiles.T.assign(Run=[1, 2] * 6), potency, "low", columns="batch=Run")
    assert panel.samples["batch"].tolist() == ["1", "2"] * 6
    assert_allclose(panel.blocks["transcripts"].values, profiles.T)


def test_a_series_matrix_as_both_tables(profiles, series_file):
    outcome = ["!Sample_characteristics_ch1", *(f"outcome: {'pCR' if one else 'RD'}" for one in CLASSES)]
    path = series_file(
        profiles, outcome, ["!Sample_characteristics_ch1", *(f"size: {at}" for at in range(12))]
    )
    with pytest.raises(InputError, match=r"`columns`.*'outcome', 'size'"):
        own_panel(path, path, "high")
    assert own_panel(path, path, "pCR", columns="response=outcome").response["outcome"].tolist() == CLASSES


@pytest.mark.parametrize("turn", [False, True])
def test_a_response_in_a_row_among_the_genes(turn, profiles, save):
    table = pd.concat([pd.DataFrame([CLASSES], ["drugA"], profiles.columns), profiles])
    path = save("merged.tsv", (table.T if turn else table).to_csv(sep="\t"))
    with pytest.raises(InputError, match="a table of its own"):
        own_panel(path, path, "high")
    panel = own_panel(path, path, "high", columns="response=drugA")
    assert panel.response["drugA"].tolist() == CLASSES
    assert_allclose(panel.blocks["transcripts"].values, profiles.T)


def test_sam_s_classes_in_place_of_sample_names(profiles, save):
    table = profiles.set_axis([1] * 6 + [2] * 6, axis=1).set_axis(
        [[f"g{at}" for at in range(30)], profiles.index]
    )
    path = save("sam.tsv", table.to_csv(sep="\t", index_label=["", ""]))
    with pytest.raises(InputError, match="a table of its own"):
        own_panel(path, path, "high")
