"""Ridge from a Gram matrix, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from chemosense import GeneRidge
from chemosense.methods.ridge import PENALTIES, ridge, standardised_gram


def ours(X, y, new):
    gram, n = standardised_gram(X, new), len(X)
    model = ridge(gram[:n, :n], y)
    return model.predict(gram[n:, :n]), model.penalty


@given(
    seed=st.integers(0, 999),
    n=st.integers(5, 40),
    n_genes=st.sampled_from([3, 30, 1100]),
    offset=st.sampled_from([0, 1e6]),
    gaps=st.sampled_from([0, 0.1]),
)
def test_predictions_and_penalty_are_those_of_ridgecv(seed, n, n_genes, offset, gaps):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 4, n_genes)) + rng.normal(size=(n + 4, 1))
    y = X[:n, 1] + rng.normal(size=n)
    X[:n, 0] = 0.1
    X[2:][rng.random(X[2:].shape) < gaps] = np.nan
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[:n, 1:])
    peer = RidgeCV(PENALTIES * (n_genes - 1)).fit(scaler.transform(X[:n, 1:]), y)
    predicted, penalty = ours(X[:n] + offset, y, X[n:] + offset)
    assert penalty == pytest.approx(peer.alpha_)
    np.testing.assert_allclose(predicted, peer.predict(scaler.transform(X[n:, 1:])), atol=1e-6)


def test_a_part_of_a_shared_gram_matrix_is_centred_again():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 50)) + 3, rng.normal(size=25)
    y += X[:25, :20].sum(axis=1)
    peer = RidgeCV(PENALTIES * X[:25].var(axis=0).sum()).fit(X[:25], y)
    found = ridge(X[:25] @ X[:25].T, y).predict(X[25:] @ X[:25].T)
    np.testing.assert_allclose(found, peer.predict(X[25:]), atol=1e-8)


def test_features_that_say_nothing_give_the_mean():
    X = np.column_stack([np.full(6, 0.1), np.full(6, np.nan)])
    assert ours(X, np.arange(6.0), np.ones((2, 2)))[0].tolist() == [2.5, 2.5]


@parametrize_with_checks([GeneRidge()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@given(seed=st.integers(0, 999), n=st.integers(5, 40), n_genes=st.sampled_from([1, 8, 300]))
def test_the_estimator_is_ridgecv_on_standardised_genes(seed, n, n_genes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 4, n_genes)) * rng.uniform(0.1, 9, n_genes) + 5
    y = X[:n, 0] + rng.normal(size=n)
    peer = make_pipeline(StandardScaler(), RidgeCV(PENALTIES * n_genes)).fit(X[:n], y)
    model = GeneRidge().fit(X[:n], y)
    assert model.alpha_ == pytest.approx(peer[1].alpha_)
    np.testing.assert_allclose(model.coef_, peer[1].coef_ / peer[0].scale_, atol=1e-8)
    np.testing.assert_allclose(model.predict(X[n:]), peer.predict(X[n:]), atol=1e-7)
    np.testing.assert_allclose(X[n:] @ model.coef_ + model.intercept_, peer.predict(X[n:]), atol=1e-7)
