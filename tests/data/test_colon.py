import pytest

from chemosense.data import colon
from chemosense.data.gdsc import gdsc_response


def test_gdsc2_tested_46_lines_including_the_papers_and_their_relatives():
    tested = gdsc_response().loc[colon.colorectal_lines(), ["5-Fluorouracil", "Camptothecin"]].dropna().index
    lines = colon.paper_lines()
    assert (len(tested), len(colon.colorectal_lines())) == (46, 48)
    assert lines.count().to_dict() == {"line": 15, "relative": 3, "group": 10}
    assert lines.index.nunique() == 30
    assert (lines["line"].isin(tested).sum(), lines["relative"].isin(tested).sum()) == (15, 3)
    assert not (lines["line"].notna() & lines["relative"].notna()).any()


@pytest.mark.downloads("ccle_colon.json")
def test_ccle_has_20_of_the_papers_lines_and_relatives_resemble_each_other():
    expression = colon.ccle_colon()
    assert expression.shape == (61, 250)
    assert expression.index.isin(colon.PAPER_LINES).sum() == 20
    similarity = expression.T.corr()
    for line, relative in [("Colo201", "Colo205"), ("Dld-1", "HCT-15")]:
        assert similarity[line].drop(line).idxmax() == relative
