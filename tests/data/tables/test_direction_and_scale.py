"""Direction and scale follow the evidence, and no one cell decides them or the answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from chemosense.data.gdsc import gdsc, gdsc_response
from chemosense.data.tables.own import own_panel
from chemosense.errors import InputError
from chemosense.locations import DATA

AREA_ABOVE = np.linspace(0.6, 0.05, 12)


def test_clean_files_with_clear_headings_raise_no_doubt(profiles, potency):
    folder = DATA / "examples"
    panel = own_panel(folder / "expression.csv", folder / "ic50.csv", "low", samples=folder / "samples.csv")
    assert panel.doubts == own_panel(profiles, potency, "low").doubts == ()


@pytest.mark.parametrize(("area", "ic50"), [("auc_recomputed", "ic50_recomputed"), ("AUC", "IC50")])
def test_high_takes_the_area_beside_an_ic50(area, ic50, profiles, potency):
    table = pd.DataFrame({"drugid": "drugA", area: AREA_ABOVE, ic50: potency})
    panel = own_panel(profiles, table, "high")
    assert_allclose(panel.response["drugA"], AREA_ABOVE)
    assert panel.doubts == ()
    with pytest.raises(InputError, match="Set `sensitive` to 'high'"):
        own_panel(profiles, table, "low", columns=f"response={area}")


@pytest.mark.parametrize(
    ("heading", "sensitive", "scale"),
    [
        ("IC50", "high", None),
        ("IC50", "high", "concentration"),
        ("LN_IC50", "high", "ln"),
        ("viability", "high", "linear"),
        ("pIC50", "low", None),
        ("GR_AOC", "low", None),
    ],
)
def test_a_measure_that_contradicts_sensitive_is_refused(heading, sensitive, scale, profiles, potency):
    with pytest.raises(InputError, match=f"`sensitive` is '{sensitive}', but"):
        own_panel(profiles, potency.rename(heading), sensitive, response_scale=scale)


def test_an_auc_alone_may_run_either_way_with_a_doubt(profiles, potency):
    panel = own_panel(profiles, pd.Series(AREA_ABOVE, potency.index, name="AUC"), "high")
    assert "though low values of AUC mean sensitive" in panel.doubts[0]


def test_a_log_scale_always_gives_back_the_concentration(profiles, potency):
    for values, sensitive, scale, base in [
        (potency, "low", None, 10),
        (np.log(potency), "low", "ln", np.e),
        (-np.log10(potency), "high", "log10", 10),
    ]:
        panel = own_panel(profiles, values, sensitive, response_scale=scale)
        assert_allclose(base ** -panel.response["IC50"], potency)
    rising = own_panel(profiles, potency.rename("LDH"), "high", response_scale="concentration")
    assert rising.response_scale == "plus log10"
    assert_allclose(rising.response["LDH"], np.log10(potency))


@pytest.mark.parametrize("names", ["resistant sensitive", "sensitive resistant", "progressed responded"])
@pytest.mark.parametrize("sensitive", ["sensitive", "S", "high"])
def test_cls_labels_outrank_their_order(names, sensitive, profiles, save):
    path = save("drug.cls", f"12 2 1\n# {names}\n{'S ' * 6}{'R ' * 6}\n")
    assert own_panel(profiles, path, sensitive).response["drug"].tolist() == [1] * 6 + [0] * 6


def test_a_code_that_is_called_resistant_is_not_sensitive(profiles, save):
    with pytest.raises(InputError, match="'sensitive' is the sensitive class"):
        own_panel(profiles, save("x.cls", f"12 2 1\n# resistant sensitive\n{'0 1 ' * 6}\n"), "0")
    resistant = pd.DataFrame({"cisplatin_resistant": [0, 1] * 6}, profiles.columns)
    with pytest.raises(InputError, match="seems to mean resistant"):
        own_panel(profiles, resistant, "high")
    assert own_panel(profiles, resistant, "low").response.iloc[:, 0].tolist() == [1, 0] * 6


@pytest.mark.parametrize("heading", ["DrugA IC50 (uM)", "DrugA IC50", "DrugA"])
@pytest.mark.parametrize("cells", [["LNE"], ["LNE", "LNF", "LNG"]])
def test_a_negative_code_does_not_make_a_table_logs(heading, cells, profiles, potency):
    potency[cells] = -1
    with pytest.raises(InputError, match="'-1' for 'LNE' and 'DrugA' is negative"):
        own_panel(profiles, potency.rename(heading), "low")


@pytest.mark.parametrize("highest", [7.5, 40])
def test_positive_logs_are_not_logged_again(highest, profiles, potency):
    logs = [*np.arange(2, 7.5, 0.5), highest]
    table = pd.DataFrame({"drug": "drugA", "Max_conc": 10, "IC50": logs}, potency.index)
    with pytest.raises(InputError, match="`response_scale`"):
        own_panel(profiles, table, "low")


def test_concentrations_are_not_logs_for_being_called_so(profiles, potency):
    with pytest.raises(InputError, match="cannot be logs"):
        own_panel(profiles, 1000 * potency, "high", response_scale="log10")


def test_gdsc_s_website_heads_its_logs_ic50(profiles, potency):
    logs = np.arange(2, 8, 0.5)
    columns = {"Drug Name": "X", "Drug ID": 1, "IC50": logs, "AUC": 0.9, "Max Conc": 10, "RMSE": 0.1}
    panel = own_panel(profiles, pd.DataFrame(columns | {"Z score": 0.2}, potency.index), "low")
    assert (panel.response_scale, panel.response["X"].tolist()) == ("ln", list(-logs))


def test_real_logs_that_are_all_positive_are_refused_and_their_concentrations_read():
    expression = gdsc().blocks["transcripts"].values.iloc[:40, :20]
    logs = -gdsc_response().iloc[:40]
    for _, drug in logs.loc[:, (logs.min() > 0) & (logs.count() > 30)].iloc[:, ::6].items():
        with pytest.raises(InputError, match="could be logs"):
            own_panel(expression, drug.rename("IC50"), "low")
    panel = own_panel(expression, np.exp(logs["Paclitaxel"]).rename("IC50"), "low")
    assert_allclose(panel.response["IC50"] * np.log(10), -logs["Paclitaxel"].dropna())


@pytest.mark.parametrize(("wild", "nearest"), [(2e17, 9), (np.inf, 9), ("Inf", 9), (5e4, 9), (1e-12, 0.02)])
def test_a_wild_ic50_is_censored_and_named(wild, nearest, profiles, potency):
    written = potency.astype(object)
    written["LNF"], potency["LNF"] = wild, nearest
    panel = own_panel(profiles, written, "low")
    assert_allclose(panel.response["IC50"], -np.log10(potency))
    assert "for 'LNF' and 'IC50'" in panel.doubts[0]


def test_wild_logs_and_wild_repeats(profiles, potency):
    logs = np.log(potency).rename("ln IC50")
    panel = own_panel(profiles, pd.concat([logs, logs[-1:] + 38]), "low")
    assert_allclose(panel.response["ln IC50"], -logs)


def test_what_a_dose_could_show_is_never_wild(profiles, potency):
    tight = pd.Series([*np.linspace(0.002, 0.004, 10), 20, 30], potency.index, name="IC50 (µM)")
    assert_allclose(own_panel(profiles, tight, "low").response.iloc[:, 0], -np.log10(tight))


def test_bounds_and_a_lone_value_are_doubts(profiles, potency):
    assert (
        "'>10' for 'LNL'" in own_panel(profiles, potency.astype(str).replace("9.0", ">10"), "low").doubts[0]
    )
    auc = pd.Series([*AREA_ABOVE[:11], 55], potency.index, name="AUC")
    assert "'LNL' for 'AUC'" in own_panel(profiles, auc, "low").doubts[0]


@pytest.mark.parametrize("stray", [1, -1, 0, 150])
def test_fold_changes_do_not_pass_for_logs(stray, profiles, potency):
    folds = 2 ** (profiles - 7)
    folds.iloc[3, 3] = stray
    with pytest.raises(InputError, match="`expression_scale`"):
        own_panel(folds, potency, "low")


def test_fold_changes_are_logged_once_named(profiles, potency):
    block = own_panel(2 ** (profiles - 7), potency, "low", expression_scale="ratio").blocks["transcripts"]
    assert_allclose(block.values, profiles.T - 7, atol=1e-12)


@pytest.mark.parametrize(
    "convert", [lambda x: np.log2(2 ** (3 * x - 20) // 1 + 1), lambda x: x * np.log10(2)]
)
def test_logs_near_zero_are_still_logs(convert, profiles, potency):
    assert own_panel(convert(profiles), potency, "low").blocks["transcripts"].file_scale == "log"


def test_one_cell_does_not_decide_the_scale_of_expression(profiles, potency):
    counts = (2 ** (3 * profiles - 17)).round()
    assert own_panel(counts, potency, "low").blocks["transcripts"].file_scale == "counts"
    for table, stray in (counts, -1), (profiles, 712):
        table.loc["GENE3", "LNB"] = stray
        with pytest.raises(InputError, match=rf"{stray} \('GENE3' in 'LNB'\)"):
            own_panel(table, potency, "low")
