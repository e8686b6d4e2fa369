"""`predict_gdsc` against scikit-learn's RidgeCV, fitted for each drug in turn."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Race, SelfTimed
from chemosense.data.gdsc import gdsc
from chemosense.data.lung import tcga_expression
from chemosense.methods.ridge import PENALTIES
from chemosense.prediction.gdsc import GdscPrediction, predict_gdsc

EVERY = 11
"""The peer fits one drug in this many, in order of their numbers of lines, and its time is scaled up."""


def by_ridgecv(tumours: pd.DataFrame) -> SelfTimed:
    """Tumours × some of the drugs. Only fitting and predicting are timed, and no held-out score is made."""
    panel = gdsc()
    lines = panel.blocks["transcripts"].values
    scaler, alphas = StandardScaler(), PENALTIES * lines.shape[1]
    X = scaler.fit_transform(lines.rank(axis=1).to_numpy())
    new = scaler.transform(tumours[lines.columns].rank(axis=1).to_numpy())
    drugs = panel.response.count().sort_values(kind="stable").index[EVERY // 2 :: EVERY]
    scores, start = {}, time.process_time()
    for drug, y in panel.response[drugs].items():
        scores[drug] = RidgeCV(alphas).fit(X[y.notna()], y.dropna()).predict(new)
    seconds = (time.process_time() - start) * panel.response.shape[1] / len(drugs)
    return SelfTimed(pd.DataFrame(scores, tumours.index), seconds)


def agree(ours: GdscPrediction, theirs: pd.DataFrame) -> None:
    """The same score for each tumour and each of the peer's drugs."""
    scores = ours.table.pivot(index="sample", columns="drug", values="score")
    np.testing.assert_allclose(scores.loc[theirs.index, theirs.columns], theirs, rtol=0, atol=1e-8)


def races() -> Iterator[Race]:
    """All of ours is timed: matching and ranking the genes, fitting, held-out scores and the table."""
    tumours = tcga_expression()
    yield Race(
        f"predict_gdsc, {gdsc().response.shape[1]} drugs for TCGA's {len(tumours)} tumours",
        partial(predict_gdsc, tumours),
        {"scikit-learn RidgeCV": partial(by_ridgecv, tumours)},
        agree,
        goal=20,
    )
