"""Joining tables: names, replicates, scales of expression, and the optional tables."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scripts.make_examples import DRUGS, example_tables

from chemosense.data.gdsc import gdsc
from chemosense.data.tables.own import own_panel
from chemosense.data.tables.scales import log_values
from chemosense.errors import InputError
from chemosense.locations import DATA


def account(panel):
    return " ".join(panel.notes)


def test_the_examples_read_back_as_the_embedded_data():
    folder, whole = DATA / "examples", gdsc()
    files = {name: folder / f"{name}.csv" for name in ("samples", "markers")}
    panel = own_panel(folder / "expression.csv", folder / "ic50.xlsx", "low", **files)
    lines = panel.samples.index
    for name, block in panel.blocks.items():
        np.testing.assert_allclose(block.values, whole.blocks[name].values.loc[lines, block.values.columns])
    np.testing.assert_allclose(panel.response * np.log(10), whole.response.loc[lines, DRUGS], atol=1e-3)
    assert panel.samples["mutation"]["HCC-827"]
    assert str(folder) not in account(panel) + " ".join(panel.provenance)
    for stem, table in example_tables().items():
        assert (folder / f"{stem}.csv").read_text(encoding="utf-8") == table.to_csv(lineterminator="\n")


@pytest.mark.parametrize("turn", [False, True])
def test_shared_names_decide_the_orientation(turn, expression, ic50):
    nameless = expression.set_axis([f"f{at}x" for at in range(30)], axis=1).rename_axis("gene")
    block = own_panel(nameless.T.rename_axis("sample") if turn else nameless, ic50, "low").blocks[
        "transcripts"
    ]
    np.testing.assert_array_equal(block.values, expression)


def test_unmatched_names_are_listed_and_ids_stay_text(expression, ic50, save):
    panel = own_panel(expression, save("x.csv", ic50.to_csv().replace("0123", "123")), "low")
    assert panel.samples.index.tolist() == expression.index.drop("0123").tolist()
    assert "no match in x.csv: '0123'" in account(panel)
    with pytest.raises(InputError, match="shares no sample names"):
        own_panel(expression, ic50.set_axis(list("abcdefgh")), "low")


def test_names_that_differ_only_in_punctuation(expression, ic50):
    twins = {"A549": "T-T", "PC-9": "TT"}
    exact = own_panel(expression.rename(twins), ic50.rename(twins), "low").response["Erlotinib"]
    assert (exact["T-T"], exact["TT"]) == (-1, 2)
    with pytest.raises(InputError, match="'T-T', 'TT', 'tt'"):
        own_panel(expression.rename(twins), ic50.rename({"A549": "tt"}), "low")
    with pytest.raises(InputError, match="not clear which is which"):
        own_panel(expression.rename({"A549": "tt"}), ic50.rename(twins), "low")


def test_replicates_share_their_groups_response(expression, ic50):
    chips = pd.concat([expression, expression + 0.1]).set_axis([f"chip{at}" for at in range(16)])
    samples = pd.DataFrame(
        {"Array": chips.index, "Replicate Group": [*expression.index] * 2, "LINEAGE": ["Lung", "lung "] * 8}
    )
    panel = own_panel(chips.T, ic50, "low", samples=samples.assign(EGFR_mut=["L858R", "WT"] * 8)[::-1])
    np.testing.assert_allclose(panel.response["Erlotinib"], np.tile(-np.log10(ic50.iloc[:, 0]), 2))
    assert panel.groups.tolist() == [*expression.index] * 2
    assert set(panel.samples["tissue"]) == {"Lung"}
    assert panel.samples["mutation"].tolist() == [True, False] * 8


def test_profiles_under_one_name_are_replicates(expression, ic50):
    panel = own_panel(pd.concat([expression, expression.iloc[:1] + 1]).T, ic50, "low")
    assert panel.groups[["A549", "A549 (2)"]].tolist() == ["A549", "A549"]


def test_counts_become_log_cpm_within_each_sample(expression, ic50):
    counts = (2**expression * 10).round().assign(SILENT=0)
    block = own_panel(counts, ic50, "low").blocks["transcripts"]
    expected = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1).drop(columns="SILENT")
    assert (block.scale, block.file_scale) == ("log", "counts")
    assert_frame_equal(block.values, expected)


def test_tpm_and_intensities(expression, ic50):
    linear = 2**expression
    tpm = linear.div(linear.sum(axis=1), axis=0) * 1e6
    assert_frame_equal(own_panel(tpm, ic50, "low").blocks["transcripts"].values, np.log2(tpm + 1))
    with pytest.raises(InputError, match="expression_scale"):
        own_panel(linear.round() + 1, ic50, "low")  # Filtered counts, or rounded intensities.
    for table, scale in (linear, "intensity"), (linear.add_suffix("_at"), None):
        block = own_panel(table, ic50, "low", expression_scale=scale).blocks["transcripts"]
        assert block.scale == "intensity"
        np.testing.assert_allclose(log_values(block), expression.clip(lower=0))


@pytest.mark.parametrize(
    ("scale", "message"), [("counts", "negative"), ("intensity", "logs already"), ("tmp", "'tpm'")]
)
def test_a_scale_that_the_values_contradict(scale, message, expression, ic50):
    with pytest.raises(InputError, match=message):
        own_panel(expression, ic50, "low", expression_scale=scale)


def test_gaps_stay_missing_and_useless_genes_go(expression, ic50):
    expression.iloc[0, 0], expression.iloc[1, 0], expression.iloc[1:, 1], expression["KRAS"] = (
        np.nan,
        -999,
        np.nan,
        3,
    )
    values = own_panel(expression, ic50, "low").blocks["transcripts"].values
    assert values.columns.tolist() == expression.columns.drop(["TP53", "KRAS"]).tolist()
    assert values["EGFR"].isna().sum() == 2
    with pytest.raises(InputError, match="no usable gene"):
        own_panel(expression * 0 + 1.5, ic50, "low")


def test_a_response_among_the_genes_is_not_a_gene(expression, ic50):
    sheet = expression.join(ic50).assign(Erlotinib=np.log(ic50.iloc[:, 0]), age=range(8))
    assert_frame_equal(own_panel(sheet, ic50, "low").blocks["transcripts"].values, expression)


def test_markers_alone_or_for_some_samples(expression, ic50, save):
    markers = pd.DataFrame({"EGFR": ["WT", "mutant"] * 4, "KRAS": ["mut", "NA", "wt", "wt"] * 2}, ic50.index)
    alone = own_panel(None, ic50, "low", markers=save("m.csv", markers.to_csv()))
    assert (list(alone.blocks), alone.blocks["markers"].scale) == (["markers"], "binary")
    np.testing.assert_array_equal(alone.blocks["markers"].values.iloc[:2], [[0, 1], [1, np.nan]])
    coded = pd.DataFrame({"m1": [1, 2] * 4}, ic50.index)[:0:-1]
    beside = own_panel(expression, ic50, "low", markers=coded.T).blocks["markers"]
    np.testing.assert_array_equal(beside.values["m1"], [np.nan, 1, 0, 1, 0, 1, 0, 1])


def test_probe_map_and_present_calls(expression, ic50, save):
    probes = (2**expression).set_axis([f"{at}_at" for at in range(30)], axis=1)
    platform = "#ID = probe set\nID\tGB_ACC\tGene Symbol\n"
    platform += "1_at\tU1\tDDR1 /// MIR4640\n0_at\tU2\tEGFR\n2_at\tU3\t---\n"
    calls = probes.map(lambda value: "P" if value > 20 else "A").T[::-1]
    files = {"probe_map": save("GPL.txt", platform), "present_calls": save("calls.csv", calls.to_csv())}
    block = own_panel(probes, ic50, "low", **files).blocks["transcripts"]
    assert block.symbols.tolist()[:3] == ["EGFR", "DDR1", "2_at"]
    np.testing.assert_array_equal(block.present, probes > 20)


def test_one_workbook_for_every_table(expression, ic50, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "study.xlsx") as book:
        ic50.to_excel(book, sheet_name="IC50")
        expression.T.to_excel(book, sheet_name="RNA")
    panel = own_panel(path, path, "low", sheet="expression=RNA, response=IC50")
    assert_frame_equal(panel.blocks["transcripts"].values, expression)
    assert panel.response.loc["PC-9", "Erlotinib"] == 2
