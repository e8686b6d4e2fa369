import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from chemosense.data import lung
from chemosense.data.gdsc import gdsc_response
from chemosense.estimate import Estimate
from chemosense.locations import DATA
from chemosense.prediction import transfer
from chemosense.prediction.gdsc import predict_gdsc
from chemosense.wording import bracketed

PINNED = pd.read_csv(transfer.PINNED).set_index("cohort", drop=False)
MANUAL = (DATA.parent / "docs" / "predict.md").read_text(encoding="utf-8")
CCLE, ORGANOIDS, BREAST, BATTLE, TCGA = transfer.COHORTS
DOWNLOADS = {
    CCLE: [],
    ORGANOIDS: ["organoid_expression.txt", "organoid_drugs.txt"],
    BREAST: ["docetaxel_patients.rda"],
    BATTLE: ["battle_erlotinib.RData"],
    TCGA: ["tcga_luad_mutations.rds"],
}


@pytest.mark.parametrize(
    "cohort", [pytest.param(name, marks=pytest.mark.downloads(*files)) for name, files in DOWNLOADS.items()]
)
def test_the_pinned_row_is_what_the_code_gives(cohort):
    assert transfer.transfer_row(cohort) == pytest.approx(PINNED.loc[cohort].to_dict(), abs=1e-6)


@pytest.mark.downloads(*DOWNLOADS[BATTLE])
def test_a_user_of_predict_gdsc_would_find_the_same():
    scores = predict_gdsc(lung.battle_expression(), drugs="erlotinib").table["score"]
    found = stats.spearmanr(scores, lung.battle_patients()["months"])
    assert found.statistic == pytest.approx(PINNED.loc[BATTLE, "value"])
    assert f"gives p = {found.pvalue:.2f}" in MANUAL


def test_no_line_of_ccle_is_trained_on(monkeypatch):
    calls, scores = [], transfer.gdsc_scores
    monkeypatch.setattr(transfer, "gdsc_scores", lambda *given: calls.append(given) or scores(*given))
    transfer.transfer_row(CCLE)
    ((_, _, without),) = calls
    assert set(without) == set(gdsc_response("CCLE").dropna(how="all").index)


def test_the_manual_has_the_pinned_table():
    def line(row):
        found = bracketed(Estimate(row.value, row.low, row.high), "z.2f")
        cells = [row.cohort, row.outcome, row.n, row.drugs, f"{row.genes:,}", row.measure, found]
        return f"| {' | '.join(map(str, cells))} | {row.chance:g} |\n"

    assert list(PINNED.index) == list(transfer.COHORTS)
    assert f"---|\n{''.join(map(line, PINNED.itertuples()))}\n" in MANUAL


def test_the_measures_agree_with_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    outcomes, scores = rng.integers(0, 6, (2, 30, 4)).astype(float)
    classes = outcomes[:, :1] > 3
    outcomes[rng.random(outcomes.shape) < 0.2] = np.nan
    each = [
        stats.spearmanr(y, x, nan_policy="omit").statistic for y, x in zip(outcomes.T, scores.T, strict=True)
    ]
    assert transfer.SPEARMAN.of(outcomes, scores) == pytest.approx(np.mean(each))
    assert transfer.AUC.of(classes, scores[:, :1]) == pytest.approx(
        roc_auc_score(classes[:, 0], scores[:, 0])
    )


def test_repeating_a_drug_does_not_narrow_the_interval():
    outcomes, scores = np.random.default_rng(0).normal(size=(2, 18, 1))
    repeated = transfer.SPEARMAN.estimate(np.tile(outcomes, 48), np.tile(scores, 48))
    assert repeated == pytest.approx(transfer.SPEARMAN.estimate(outcomes, scores))


def test_the_gist_follows_the_numbers(tmp_path, monkeypatch):
    rows = {"cohort": list("abc"), "n": 9, "measure": "AUC", "chance": 0.5, "value": [0.7, 0.6, 0.3]}
    table = pd.DataFrame(rows).eval("low = value - 0.15\nhigh = value + 0.15")
    table.to_csv(tmp_path / "transfer.csv")
    monkeypatch.setattr(transfer, "PINNED", tmp_path / "transfer.csv")
    assert transfer.transfer_gist().splitlines()[1:] == [
        "  a (n = 9): AUC 0.70 (0.55 to 0.85), better than chance",
        "  b (n = 9): AUC 0.60 (0.45 to 0.75), consistent with chance",
        "  c (n = 9): AUC 0.30 (0.15 to 0.45), worse than chance",
    ]
