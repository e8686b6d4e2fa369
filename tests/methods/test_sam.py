import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import median_abs_deviation
from tests.reference.samr.regenerate import CASES, HERE, TOLERANCE, extremes

from chemosense.errors import InputError
from chemosense.methods.fudge import fudge_factor
from chemosense.methods.sam import _count_beyond, _quantile_of_rows, sam

assert_close = partial(assert_allclose, rtol=0, atol=TOLERANCE)
seeds = st.integers(0, 2**32 - 1)
class_sizes = st.tuples(st.integers(2, 8), st.integers(2, 8))

SAMR_COLUMNS = {
    "delta": "delta",
    "called": "# called",
    "false_calls": "# med false pos",
    "false_calls_90": "90th perc false pos",
    "fdr": "median FDR",
    "fdr_90": "90th perc FDR",
    "cut_low": "cutlo",
    "cut_high": "cuthi",
}


def beside_samr(X, y, stored):
    """Our SAM on samr's shuffles. The labels are sorted, so the ranks of a shuffle reproduce it."""
    shuffled = np.array([list(labels) for labels in stored["shuffled_labels"]])
    return sam(X, y, permutations=shuffled.argsort(kind="stable").argsort())


@pytest.fixture(scope="module", params=CASES)
def pair(request):
    stored = json.loads((HERE / f"{request.param}.json").read_text())
    return beside_samr(*extremes(*CASES[request.param]), stored), stored


@pytest.mark.parametrize("quantity", ["s0", "scores", "expected", "pi0"])
def test_statistics_are_those_of_samr(pair, quantity):
    ours, samr = pair
    assert_close(getattr(ours, quantity), samr[quantity])


def test_delta_table_is_that_of_samr(pair):
    ours, samr = pair
    # The last delta equals the largest excess, so rounding decides whether samr calls anything there.
    for column, samr_column in SAMR_COLUMNS.items():
        values = np.clip(getattr(ours.delta_table, column), -1e10, 1e10)
        assert_close(values[:-1], np.array(samr["delta_table"][samr_column][:-1], float), err_msg=column)
    assert ours.delta_table.called[-1] == 0


def test_called_genes_are_those_of_samr(pair):
    ours, samr = pair
    for delta, genes in samr["called_at_delta"].items():
        assert_array_equal(np.flatnonzero(ours.select_at(float(delta))), genes)
    for fdr, genes in samr["called_at_fdr"].items():
        assert_array_equal(np.flatnonzero(ours.select(float(fdr))), genes)


def test_every_ordering_of_few_samples_is_used_once():
    stored = json.loads((HERE / "every_ordering.json").read_text())
    assert_close(sam(*extremes(*CASES["every_ordering"])).expected, stored["expected"])


def simulate(seed, class_sizes=(6, 5), n_genes=600):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1], class_sizes))
    X = rng.normal(size=(len(y), n_genes)) * rng.lognormal(0, 0.5, n_genes)
    X[y == 1, :30] += rng.normal(0, 4, 30)
    return X, y


def plain_scores(X, y, s0):
    zero, one = X[y == 0], X[y == 1]
    pooled = (len(zero) * zero.var(0) + len(one) * one.var(0)) / (len(y) - 2)
    return (one.mean(0) - zero.mean(0)) / (np.sqrt(pooled * (1 / len(zero) + 1 / len(one))) + s0)


@given(seed=seeds, class_sizes=class_sizes)
def test_scores_and_their_expectation_follow_the_formula(seed, class_sizes):
    X, y = simulate(seed, class_sizes)
    orders = [np.random.default_rng([seed, k]).permutation(len(y)) for k in range(7)]
    result = sam(X, y, permutations=orders)
    assert_close(result.scores, plain_scores(X, y, result.s0))
    assert_close(result.expected, np.sort([plain_scores(X, y[order], result.s0) for order in orders]).mean(0))


@pytest.mark.parametrize("seed", range(4))
def test_s0_evens_out_the_spread_of_the_scores(seed):
    rng = np.random.default_rng(seed)
    errors = np.sort(rng.lognormal(size=2000))
    differences = rng.normal(size=2000) * (errors + seed / 2)
    candidates = np.quantile(errors, np.linspace(0, 1, 21))
    scores = differences / (errors + np.array([0, *candidates[1:]])[:, None])
    spreads = median_abs_deviation(scores.reshape(21, 100, 20), axis=2)
    shuffle = rng.permutation(2000)
    best = candidates[np.argmin(spreads.std(1) / spreads.mean(1))]
    assert fudge_factor(differences[shuffle], errors[shuffle]) == pytest.approx(best)


@given(seed=seeds, class_sizes=class_sizes)
def test_offset_units_and_the_names_of_the_classes_do_not_change_the_calls(seed, class_sizes):
    X, y = simulate(seed, class_sizes)
    X = np.round(X * 2**20) / 2**20  # so that adding the offset is exact
    result, swapped = sam(X, y, 20), sam(8 * X + 2.0**30, np.where(y, "a", "b"), 20)
    assert_close(swapped.scores, -result.scores)
    assert_array_equal(swapped.delta_table.called, result.delta_table.called)
    assert_array_equal(swapped.select(0.2), result.select(0.2))


@given(seed=seeds, class_sizes=class_sizes, n_constant=st.sampled_from([1, 100, 3000]))
def test_constant_duplicate_and_separating_genes(seed, class_sizes, n_constant):
    X, y = simulate(seed, class_sizes, 200)
    result = sam(np.column_stack([X, X, 100 * y, np.full((len(y), n_constant), 0.1)]), y, 20)
    called = result.select_at(0.1)
    assert result.s0 > 0
    assert np.isfinite(result.expected).all()
    assert_array_equal(called[:200], called[200:400])
    assert result.scores.argmax() == 400
    assert not result.scores[401:].any()
    assert not called[401:].any()


def test_binary_features_are_scored():
    X, y = simulate(0, n_genes=2000)
    result = sam(X > 0.5, y)
    assert_close(result.scores, plain_scores(X > 0.5, y, result.s0))


def test_selection_agrees_with_the_table():
    result = sam(*simulate(1))
    table = result.delta_table
    assert_array_equal([result.select_at(delta).sum() for delta in table.delta], table.called)
    assert result.select(0.1).sum() == table.called[table.fdr <= 0.1].max() > 0


def test_nothing_is_called_when_no_delta_reaches_the_fdr():
    X, _ = simulate(2)
    result = sam(np.vstack([X, X]), np.repeat([0, 1], len(X)))
    assert result.delta_for(0.05) == np.inf
    assert not result.select(0.05).any()


def test_the_seed_fixes_the_shuffles_and_later_edits_of_x_do_not_matter():
    X, y = simulate(3)
    first, again, other = sam(X, y).expected, sam(X, y), sam(X, y, random_state=1).expected
    X[:] = 0
    assert_array_equal(again.expected, first)
    assert not np.allclose(other, first)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda X, y: sam(X.T, y), "samples × features"),
        (lambda X, y: sam(np.where(X > 3, np.nan, X), y), "missing"),
        (lambda X, y: sam(X[:2], [0, 1]), "vary within a class"),
        (lambda X, y: sam(X, y, n_permutations=0), "n_permutations"),
        (lambda X, y: sam(X, y, n_permutations=10**9), "from 1 to 250,000"),
        (lambda X, y: sam(X, y, permutations=[y]), "once each"),
        (lambda X, y: sam(X, y).select(fdr=5), "between 0 and 1"),
        (lambda X, y: sam(X, y).select_at(-1), "zero or more"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(*simulate(4))


@given(seed=st.integers(0, 999), rows=st.integers(1, 9), width=st.integers(1, 30), digits=st.integers(0, 3))
def test_quantiles_and_counts_of_sorted_rows_are_numpys(seed, rows, width, digits):
    rng = np.random.default_rng(seed)
    null = np.sort(rng.normal(size=(rows, width)).round(digits) * rng.integers(1, 4, (rows, 1)))
    for share in (0.25, 0.75):
        assert _quantile_of_rows(null, share) == pytest.approx(np.quantile(null, share))
    cuts = np.array([0, abs(null[0, 0]), 1, np.inf])
    expected = (abs(null[:, :, None]) > cuts).sum(axis=1)
    np.testing.assert_array_equal(_count_beyond(null, -cuts, cuts), expected)
