import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge, RidgeCV

from chemosense.methods.many_ridges import many_ridges
from chemosense.methods.ridge import PENALTIES

N = 48
HALF = np.arange(N) % 2 == 0


def screen(seed, n_genes):
    """Responses that lack no sample, a few, the same few, and a third of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, (N, n_genes))
    Y = rng.normal(size=(6, n_genes)) @ X.T / n_genes**0.5 + rng.normal(size=(6, N)) * rng.random((6, 1)) * 2
    for y, n_gaps in zip(Y, [0, 1, 4, 0, 16, 18], strict=True):
        y[rng.choice(N, n_gaps, replace=False)] = np.nan
    Y[3, np.isnan(Y[2])] = np.nan
    return X, Y, PENALTIES * X.var(axis=0).sum()


@given(st.integers(0, 10**6), st.sampled_from([8, 40, 200]))
def test_each_response_is_fitted_as_ridgecv_fits_it_alone(seed, n_genes):
    X, Y, alphas = screen(seed, n_genes)
    fits = many_ridges(X @ X.T, Y, HALF)
    for y, dual, intercept in zip(Y, fits.duals, fits.intercepts, strict=True):
        peer = RidgeCV(alphas).fit(X[~np.isnan(y)], y[~np.isnan(y)])
        assert dual @ X == pytest.approx(peer.coef_, abs=1e-7)
        assert intercept == pytest.approx(peer.intercept_, abs=1e-6)


def test_held_out_predictions_are_refits_with_the_other_halfs_penalty():
    X, Y, alphas = screen(0, 40)
    held_out = many_ridges(X @ X.T, Y, HALF).held_out
    assert np.array_equal(np.isnan(held_out), np.isnan(Y))
    for k, i in np.argwhere(~np.isnan(Y))[::5]:
        others = ~np.isnan(Y[k]) & (np.arange(N) != i)
        across = others & (HALF[i] != HALF)
        alpha = RidgeCV(alphas).fit(X[across], Y[k, across]).alpha_
        assert held_out[k, i] == pytest.approx(Ridge(alpha).fit(X[others], Y[k, others]).predict(X[[i]])[0])


@given(st.integers(0, 10**6), st.integers(0, N - 1))
def test_no_response_shapes_its_own_held_out_prediction(seed, sample):
    X, Y, _ = screen(seed, 40)
    before = many_ridges(X @ X.T, Y, HALF).held_out[:, sample]
    Y[:, sample] += 100
    assert many_ridges(X @ X.T, Y, HALF).held_out[:, sample] == pytest.approx(before, abs=1e-7, nan_ok=True)
