"""No drug, sample or annotation is dropped or merged in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from chemosense import read_expression
from chemosense.data.tables.own import own_panel
from chemosense.errors import InputError

PATIENTS = [f"PT{at // 2}" for at in range(12)]


def account(panel):
    return " ".join(panel.notes)


def test_drugs_under_mixed_headings(profiles, potency):
    table = pd.DataFrame({"DrugA IC50": potency, "DrugB": 2 * potency, "DrugC GI50": 3 * potency})
    with pytest.raises(InputError, match="'DrugB' is on the scale of 'DrugA IC50'"):
        own_panel(profiles, table, "low")
    assert list(own_panel(profiles, table.drop(columns="DrugB"), "low").response) == ["DrugA", "DrugC"]
    panel = own_panel(profiles, table, "low", columns="response=DrugA, response=DrugB, response=DrugC GI50")
    assert_allclose(panel.response, -np.log10(table))
    assert list(own_panel(profiles, table, "low", columns="response=IC50").response) == ["DrugA"]


def test_other_measures_of_the_same_drugs_are_passed_over(profiles, potency):
    table = pd.DataFrame({"A IC50": potency, "A AUC": potency / 10, "A Hill": 1.5, "B IC50": potency})
    assert list(own_panel(profiles, table, "low").response) == ["A", "B"]
    for heading in "C AUC", "C ln IC50":
        with pytest.raises(InputError, match=heading):
            own_panel(profiles, table.assign(**{heading: potency}), "low")


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("cell", ["", "NA"])
def test_a_drug_with_no_values_is_listed(turn, cell, profiles, potency):
    table = pd.DataFrame({"DrugA IC50": potency, "DrugC IC50": cell})
    panel = own_panel(profiles, table.T if turn else table, "low")
    assert list(panel.response) == ["DrugA"]
    assert "DrugC" in account(panel)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("nameless", ["-", ""])
def test_compounds_are_told_apart_by_id(long, nameless, profiles):
    activity = profiles[:5].reset_index(drop=True) - 7
    table = activity.assign(**{"NSC #": range(11, 16), "Drug name": ["A", nameless, nameless, "B", "B"]})
    panel = own_panel(
        profiles, table.melt(["NSC #", "Drug name"], var_name="line") if long else table, "high"
    )
    assert list(panel.response) == ["A", "NSC 12", "NSC 13", "B (NSC 14)", "B (NSC 15)"]
    assert_allclose(panel.response, activity.T)


def test_one_id_does_not_merge_two_names_nor_a_full_stop_split_one(profiles, potency):
    table = pd.concat([potency.to_frame().assign(drug=name, drug_id=1) for name in ("(+)-JQ1", "(-)-JQ1")])
    table.iloc[3, 1] = "(+)-jq1."
    assert own_panel(profiles, table, "low").response.count().to_dict() == {"(+)-JQ1": 12, "(-)-JQ1": 12}


def test_columns_with_no_name_stay_apart(profiles, potency):
    table = pd.concat([potency, 2 * potency], axis=1).set_axis(["-", "-"], axis=1)
    assert_allclose(own_panel(profiles, table, "low").response, -np.log10(table))


def gdsc_fits(potency, screen="GDSC2", drug_id=1):
    columns = {"DATASET": screen, "COSMIC_ID": range(900001, 900013), "CELL_LINE_NAME": potency.index}
    columns |= {"TCGA_DESC": ["LUAD", "SKCM", "BRCA"] * 4, "DRUG_ID": drug_id, "DRUG_NAME": "DrugX"}
    return pd.DataFrame(columns | {"LN_IC50": np.log(potency.to_numpy()), "AUC": 0.9})


def test_gdsc_gives_its_tissues_and_one_screen_for_each_drug(profiles, potency):
    earlier = gdsc_fits(potency / 50, "GDSC1", 2)
    table = pd.concat([earlier[:6], earlier.assign(DRUG_NAME="DrugY", DRUG_ID=3), gdsc_fits(potency)])
    panel = own_panel(profiles, table, "low")
    assert_allclose(panel.response[["DrugX", "DrugY"]], -np.log(pd.concat([potency, potency / 50], axis=1)))
    assert "'GDSC2' for 'DrugX'." in panel.doubts[0]
    assert panel.tissue.tolist() == ["LUAD", "SKCM", "BRCA"] * 4
    both = own_panel(profiles, table, "low", columns="drug=DRUG_NAME, drug=DATASET")
    assert list(both.response) == ["DrugX GDSC1", "DrugY GDSC1", "DrugX GDSC2"]


def test_prism_loses_its_failed_lines_and_its_smaller_screen(profiles):
    ids, auc = [f"ACH-{at:06}" for at in range(12)], np.linspace(0.4, 1, 12)
    table = pd.DataFrame({"broad_id": "BRD-K1", "depmap_id": ids, "screen_id": "HTS002", "auc": auc})
    table = table.assign(ccle_name=profiles.columns + ["_LUNG", "_SKIN"] * 6, name="drugx")
    table["passed_str_profiling"] = table.index > 0
    table = pd.concat([table, table[6:].assign(screen_id="MTS010", auc=auc[6:] - 0.3)])
    panel = own_panel(profiles.set_axis(ids, axis=1), table, "low")
    assert_allclose(panel.response["drugx"], -auc[1:])
    assert "'HTS002' for 'drugx'" in panel.doubts[0]
    assert "failed STR profiling: 'ACH-000000'" in account(panel)
    assert panel.tissue.tolist()[:2] == ["skin", "lung"]


def test_a_factor_that_a_few_rows_differ_in_is_not_averaged(profiles, potency):
    table = pd.concat(
        [potency.to_frame().assign(lab="ours"), (50 * potency[:3]).to_frame().assign(lab="CRO")]
    )
    with pytest.raises(InputError, match="differ in 'lab'"):
        own_panel(profiles, table, "low")
    assert_allclose(
        own_panel(profiles, table, "low", columns="screen=lab").response["IC50"], -np.log10(potency)
    )
    averaged = own_panel(profiles, table, "low", columns="replicate=lab").response["IC50"]
    assert averaged["LNA"] == pytest.approx(-np.log10(0.02 * 50**0.5))


def test_cbioportal_s_comments_are_no_header(profiles, potency, save):
    comments = "#Patient Identifier\tSample Identifier\tCancer Type\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    table = pd.DataFrame(
        {"PATIENT_ID": PATIENTS, "SAMPLE_ID": potency.index, "CANCER_TYPE": ["Lung", "Colon"] * 6}
    )
    panel = own_panel(
        profiles, potency, "low", samples=save("x.txt", comments + table.to_csv(sep="\t", index=False))
    )
    assert (panel.groups.tolist(), panel.tissue.nunique()) == (PATIENTS, 2)


def test_the_patient_groups_its_lines_wherever_it_is_named(profiles, potency):
    table = pd.DataFrame(
        {"cell line": potency.index + "x", "Donor": PATIENTS}, potency.index.rename("sample")
    )
    assert own_panel(profiles, potency, "low", samples=table).groups.tolist() == PATIENTS
    assert own_panel(profiles, table.assign(IC50=potency), "low").groups.tolist() == PATIENTS


def test_tissue_under_gdsc_s_heading_and_the_columns_that_went_unused(profiles, potency, save):
    table = pd.DataFrame({"GDSC\nTissue descriptor 1": ["lung", "skin"] * 6, "Medium": "R"}, potency.index)
    panel = own_panel(profiles, potency, "low", samples=save("lines.csv", table.to_csv()))
    assert (panel.tissue.tolist(), panel.doubts) == (["lung", "skin"] * 6, ())
    assert "not used: 'Medium'." in account(panel)
    unknown = own_panel(profiles, potency, "low", samples=table.set_axis(["Site", "Medium"], axis=1))
    assert "No tissue was found" in unknown.doubts[0]


@pytest.mark.parametrize("headings", [("Gene Description", "Gene Accession Number"), ("Symbol", "Spot")])
def test_probes_with_one_description_or_symbol_stay_apart(headings, profiles):
    probes = [f"X{at:05}_at" for at in range(30)]
    table = profiles.set_index(
        pd.MultiIndex.from_arrays([["kinase", *profiles.index[1:29], "kinase"], probes])
    )
    assert read_expression(table.rename_axis(headings)).columns.tolist() == probes


def test_genes_with_one_symbol_and_two_ids_stay_apart(profiles):
    table = profiles[:3].set_axis(["A (1)", "B (2)", "B (3)"])
    assert read_expression(table).columns.tolist() == ["A", "B (2)", "B (3)"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("DATA.9{}", "COSMIC_9{}"), ("COSMIC_9{}", "9{}"), ("LN{}", "BR:LN{}"), ("LC.LN{}", "LN{}")],
)
def test_a_provider_s_prefix_does_not_keep_names_apart(ours, theirs, profiles, potency):
    expression = profiles.set_axis(map(ours.format, range(12)), axis=1)
    panel = own_panel(expression, potency.set_axis(map(theirs.format, range(12)))[::-1], "low")
    assert_allclose(panel.response["IC50"], -np.log10(potency))


def test_names_to_spare_on_both_sides_are_a_doubt(profiles, potency):
    panel = own_panel(profiles, potency.rename({"LNA": "LNA_TREATED", "LNB": "other"}), "low")
    assert len(panel.response) == 10
    assert "'LNA', 'LNB'" in panel.doubts[0]


def test_many_samples_and_few_genes_are_not_turned_round():
    table = pd.DataFrame(np.ones((1200, 50)) / 2).rename(index="u{}x".format, columns="v{}y".format)
    with pytest.raises(InputError, match="`genes_in`"):
        read_expression(table)
