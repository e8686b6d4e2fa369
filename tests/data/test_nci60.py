import numpy as np
import pytest

from chemosense.data.downloads import fetch
from chemosense.data.gdsc import find_lines, gdsc
from chemosense.data.nci60 import FILES, _scherf, _shimada, nci60

pytestmark = pytest.mark.downloads(*FILES)


def scherf_response():
    return _scherf(fetch("nci60_gi50_scherf.rda"))


def shimada_response():
    return _shimada(fetch("nci60_gi50_shimada.rda"))


def test_counts():
    panel = nci60()
    block = panel.blocks["transcripts"]
    assert block.values.shape == (60, 5726)
    assert block.values.columns.is_unique
    assert not block.values.duplicated().any()
    assert block.values.min(axis=None) < 0
    assert block.features["named"].sum() == block.features["description"].count() == 1516
    assert block.symbols["M69066_at"] == "MSN"
    assert panel.response.shape == (60, 3521)
    assert sorted(panel.tissue.value_counts()) == [2, 6, 6, 6, 7, 8, 8, 8, 9]


def test_every_probe_that_can_pass_the_papers_filter_is_named():
    block = nci60().blocks["transcripts"]
    spans_500 = np.ptp(block.values.clip(lower=100).to_numpy(), axis=0) >= 500
    assert block.features["named"][spans_500].all()


def test_recovered_names_agree_with_gdscs_profiles_of_the_same_lines():
    block = nci60().blocks["transcripts"]
    theirs = gdsc().blocks["transcripts"].values
    lines = find_lines(block.values.index).dropna()
    symbols = block.symbols[block.symbols.isin(theirs.columns)]
    ours = np.log2(block.values.loc[lines.index, symbols.index].clip(lower=100)).to_numpy()
    theirs = theirs.loc[lines, symbols].to_numpy()
    r = np.corrcoef(ours - ours.mean(axis=0), theirs - theirs.mean(axis=0))[: len(lines), len(lines) :]
    assert len(lines) > 40
    assert (r.argmax(axis=1) == np.arange(len(lines))).mean() > 0.9


def test_the_two_releases_agree_and_the_earlier_is_preferred():
    earlier, later = scherf_response(), shimada_response()
    shared = earlier.columns.intersection(later.columns)
    assert (earlier.shape[1], later.shape[1], len(shared)) == (1429, 2555, 463)
    assert earlier[shared].corrwith(later[shared]).median() == pytest.approx(0.98, abs=0.005)
    assert later.index[later.isna().all(axis=1)].tolist() == ["MDA-N"]
    assert nci60().response[shared].equals(earlier[shared])


@pytest.mark.parametrize("release", [scherf_response, shimada_response])
def test_the_line_selected_in_doxorubicin_is_the_least_sensitive_to_it(release):
    assert release()["NSC 123127"].idxmin() == "NCI/ADR-RES"
