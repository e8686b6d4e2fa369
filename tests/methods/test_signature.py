"""A fixed signature against its formula, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.model_selection import KFold, cross_val_predict

from chemosense import FixedSignature, cross_val_path

WEIGHTS = pd.Series({"G7": 2.0, "G1": -1.0, "G4": 0.5})


def simulated(seed=0, n=40):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 9)) * rng.uniform(1, 5, 9) + 7).add_prefix("G")
    total = zscore(X[WEIGHTS.index].to_numpy()) @ WEIGHTS.to_numpy()
    return X, total + rng.normal(size=n), total


@given(seed=st.integers(0, 999), sign=st.sampled_from([1, -1]))
def test_no_response_changes_the_order_of_the_samples(seed, sign):
    X, y, total = simulated(seed)
    predicted = FixedSignature(WEIGHTS).fit(X, sign * y).predict(X)
    np.testing.assert_allclose(predicted, sign * y.mean() + y.std() * zscore(total))


def test_classes_are_cut_midway_with_the_larger_label_above():
    X, y, total = simulated()
    labels = np.where(y > 1, "S", "R")
    model = FixedSignature(WEIGHTS).fit(X, labels)
    above = total > (total[y > 1].mean() + total[y <= 1].mean()) / 2
    assert model.predict(X).tolist() == np.where(above, "S", "R").tolist()
    assert model.score(X, labels) == np.mean(above == (y > 1))
    assert not hasattr(model.fit(X, y), "classes_")


def test_a_signature_that_runs_backwards_scores_below_chance():
    X, y, _ = simulated()
    assert np.corrcoef(cross_val_path(FixedSignature(-WEIGHTS), X, y)[:, 0], y)[0, 1] < -0.8
    assert np.mean(cross_val_path(FixedSignature(-WEIGHTS), X, y > 0)[:, 0] == (y > 0)) < 0.25


@pytest.mark.parametrize("classes", [False, True])
def test_the_path_is_cross_val_predict(classes):
    X, y, _ = simulated()
    X.iloc[3, 7] = np.nan
    y = np.where(y > 0, "S", "R") if classes else y
    plain = cross_val_predict(FixedSignature(WEIGHTS), X, y, cv=KFold(4))
    assert cross_val_path(FixedSignature(WEIGHTS), X, y, cv=KFold(4))[:, 0].tolist() == pytest.approx(plain)


def test_genes_are_found_by_name_and_the_missing_ones_listed():
    X, y, _ = simulated()
    model = FixedSignature({"g7 ": 2, "ABSENT": 1, "G1": -1, "G4": 0.5, "G2": 0}).fit(X, y)
    assert (model.missing_, model.weights_.to_dict()) == (["ABSENT"], WEIGHTS.to_dict())
    np.testing.assert_allclose(model.predict(X.iloc[:, ::-1]), FixedSignature(WEIGHTS).fit(X, y).predict(X))
    with pytest.raises(ValueError, match="X lacks 'G4'"):
        model.predict(X.drop(columns="G4"))


def test_weights_that_cancel_predict_the_mean():
    X, y, _ = simulated()
    X["G2"] = 3 * X["G1"] + 0.1
    assert FixedSignature({"G1": 1, "G2": -1}).fit(X, y).predict(X) == pytest.approx(y.mean())


@pytest.mark.parametrize(
    ("weights", "change", "message"),
    [
        (["G1"], None, "Series of signs or weights"),
        ({"G1": "up"}, None, "'G1' is not a number"),
        ({"G1": 0}, None, "other than zero"),
        ({"G1": 1, "g1": -1}, None, "more than once"),
        ({"TP53": 1}, None, "None of the signature's genes"),
        (WEIGHTS, pd.DataFrame.to_numpy, "must be a DataFrame"),
        (WEIGHTS, lambda X: X.rename(columns={"G2": "G1"}), "more than one column for 'G1'"),
    ],
)
def test_what_cannot_be_a_signature_is_refused(weights, change, message):
    X, y, _ = simulated()
    with pytest.raises(ValueError, match=message):
        FixedSignature(weights).fit(change(X) if change else X, y)
