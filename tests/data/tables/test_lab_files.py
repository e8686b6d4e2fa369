"""The example tables, rearranged as a laboratory might keep them. Each must give the same panel."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from chemosense.data.tables.expression import read_expression
from chemosense.data.tables.own import own_panel
from chemosense.errors import InputError
from chemosense.locations import DATA

GENES = pd.read_csv(DATA / "examples" / "expression.csv", index_col=0).iloc[:40, :12]
DRUGS = ["Erlotinib", "Paclitaxel", "Trametinib"]
IC50 = pd.read_csv(DATA / "examples" / "ic50.csv", index_col=0)[:12].set_axis(DRUGS, axis=1)
HEADED = IC50.add_suffix(" IC50")
LONG = IC50.reset_index().melt("cell_line", var_name="drug", value_name="IC50")


def assert_as_clean(panel):
    assert list(panel.response) == DRUGS
    assert_allclose(panel.response, -np.log10(IC50))
    assert_allclose(panel.blocks["transcripts"].values, GENES.T)


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Cell line,IC50 (µM),,\n,Erlotinib,Paclitaxel,Trametinib", 1),
        (",Erlotinib,Paclitaxel,Trametinib\nCell line,IC50,IC50,IC50", 1),
        (",Erlotinib,,Paclitaxel,,Trametinib,\nCell line,IC50,SD,IC50,SD,IC50,SD", 2),
        (",Erlotinib,,Paclitaxel,,Trametinib,\nCell line" + ",rep 1,rep 2" * 3, 2),
    ],
)
def test_a_header_of_two_rows(header, times, save):
    body = IC50[np.repeat(DRUGS, times)].to_csv(header=False)
    assert_as_clean(own_panel(GENES, save("results.csv", f"{header}\n{body}"), "low"))


def merged(column):
    table = LONG.sort_values(column, kind="stable")
    return table.assign(**{column: table[column].mask(table[column].duplicated(), "")})


@pytest.mark.parametrize(
    "response",
    [
        merged("cell_line"),
        merged("drug"),
        pd.concat([LONG.assign(experiment="first"), LONG.assign(experiment="second")]),
        HEADED.map(lambda value: f"{value} ± 0.2"),
        HEADED.map(lambda value: f"~{value} (0.1–20)*"),
        HEADED.assign(KRAS=[0, 1] * 6, weight=range(20, 32)),
        IC50.assign(**{"No.": range(1, 13)}),
    ],
)
def test_what_stands_beside_the_responses(response):
    assert_as_clean(own_panel(GENES, response, "low"))


def test_a_first_row_without_numbers_is_still_a_sample():
    table = pd.DataFrame({"notes": "", "line": IC50.index, "IC50": ["failed", *IC50["Erlotinib"][1:]]})
    table.loc[11, "notes"] = "repeated"
    with pytest.raises(InputError, match="'failed' for 'CAL-12T'"):
        own_panel(GENES, table, "low")


def test_an_ic50_with_negative_values_is_labelled_a_log():
    assert own_panel(GENES, np.log(HEADED), "low").response_units == "−log IC50"


def test_one_sheet_for_genes_and_responses():
    sheet = GENES.T.join(HEADED)
    assert_as_clean(own_panel(sheet, sheet, "low"))


def test_a_column_headed_response_outranks_other_numbers():
    table = pd.DataFrame({"response": ["S", "R"] * 6, "purity": np.linspace(0.7, 1, 12)}, IC50.index)
    assert own_panel(GENES, table, "low").response.to_dict("list") == {"response": [1, 0] * 6}


@pytest.mark.parametrize("names", [["SELUMETINIB", "PMX205", "Drug N"], ["apoptosis-activator-II", "A", "B"]])
def test_a_drug_s_name_is_not_a_unit_or_a_measure(names):
    panel = own_panel(GENES, IC50.set_axis(names, axis=1), "low")
    assert list(panel.response) == names
    assert_allclose(panel.response, -np.log10(IC50))


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (LONG.rename(columns={"drug": "Substanz"}), "differ in 'Substanz'"),
        (pd.concat([LONG.assign(time=24), LONG.assign(time=72)]), "differ in 'time'"),
        (pd.concat([IC50.assign(dose=1), IC50.assign(dose=10)]), "differ in 'dose'"),
        (HEADED.replace(7.516, -1), "'-1' for 'CAL-12T'"),
    ],
)
def test_responses_that_would_be_misread_are_refused(response, message):
    with pytest.raises(InputError, match=message):
        own_panel(GENES, response, "low")


def test_a_file_name_does_not_get_logs_logged_again(save):
    with pytest.raises(InputError, match="`response_scale`"):
        own_panel(GENES, save("ic50.csv", np.log10(1e4 * IC50).to_csv()), "low")


def test_rows_and_columns_that_are_not_expression(save):
    classes = pd.DataFrame([[0, 1] * 6], ["class"], GENES.columns)
    table = pd.concat([classes, GENES]).assign(logFC=0.5, padj=0.01)
    path = save("genes.csv", table.to_csv(index_label="gene") + "Values are z-scores" + "," * 14)
    assert_allclose(read_expression(path), GENES.T)


@pytest.mark.parametrize("form", ["aligned/{}.sorted.bam", "{}_TPM", "FPKM.{}"])
def test_names_with_a_shared_beginning_or_end(form):
    panel = own_panel(GENES.rename(columns=form.format).rename_axis(None), IC50[::-1], "low")
    assert_as_clean(panel)
    assert panel.samples.index[0] == form.format("CAL-12T")


@pytest.mark.parametrize("endings", [("_rep1", "_rep2"), ("_1", "_2"), ("", ".1")])
def test_numbered_replicates_share_a_group(endings):
    panel = own_panel(pd.concat([GENES.add_suffix(ending) for ending in endings], axis=1), IC50, "low")
    assert panel.groups.tolist() == 2 * list(IC50.index)


@pytest.mark.parametrize(("ours", "theirs"), [("HCT116 p53+/+", "HCT116 p53-/-"), ("P1-11", "P11-1")])
def test_punctuation_that_tells_samples_apart(ours, theirs):
    panel = own_panel(GENES.rename(columns={"HARA": ours}), IC50.rename(index={"HARA": theirs}), "low")
    assert list(panel.samples.index) == list(IC50.index.drop("HARA"))


def test_classes_under_the_heading_group_are_not_replicates():
    with pytest.raises(InputError, match=r"form 2 groups.*group=none"):
        own_panel(GENES, IC50, "low", samples=pd.DataFrame({"group": ["treated", "control"] * 6}, IC50.index))


@pytest.mark.parametrize(
    ("values", "scale"),
    [(2 * GENES + 26, "log"), (2 ** (2 * GENES + 8), "intensity"), (2 ** (3 * GENES + 2), "tpm")],
)
def test_scales_without_zeros_or_probe_names(values, scale):
    assert own_panel(values, IC50, "low").blocks["transcripts"].file_scale == scale


def test_a_stray_high_column_does_not_make_logs_unlogged():
    with pytest.raises(InputError, match="'weight'"):
        own_panel((GENES - GENES.min()).T.assign(weight=range(200, 212)), IC50, "low")


def test_responses_in_parquet_with_a_column_of_units(tmp_path):
    small = LONG["IC50"] < 1
    table = LONG.assign(IC50=LONG["IC50"] * np.where(small, 1000, 1), unit=np.where(small, "nM", "uM"))
    table.to_parquet(tmp_path / "results.parquet")
    assert_as_clean(own_panel(GENES, tmp_path / "results.parquet", "low"))


def test_a_profile_with_no_response_takes_its_group_s():
    profiles = GENES.assign(retry=GENES["HARA"] + 0.1)
    samples = pd.DataFrame({"group": ["HARA", "HARA"]}, ["HARA", "retry"])
    panel = own_panel(profiles, IC50, "low", samples=samples)
    assert_allclose(panel.response.loc["retry"], -np.log10(IC50.loc["HARA"]))
    assert panel.groups["retry"] == panel.groups["HARA"] != panel.groups["EKVX"]


def test_a_line_that_is_spelt_otherwise_for_one_drug_is_still_one_line():
    lines = LONG["cell_line"].mask(LONG["drug"] == "Paclitaxel", LONG["cell_line"].str.lower())
    assert_as_clean(own_panel(GENES, LONG.assign(cell_line=lines), "low"))
