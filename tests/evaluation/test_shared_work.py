"""Folds that share sums, and responses that share fits, against one at a time and against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, LeaveOneOut, RepeatedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chemosense import DiagonalLDA, GeneRidge, RankedSVC, ScreenedPCR, WeightedVoting, assess
from chemosense.assessment.shuffles import Sequential
from chemosense.evaluation.folds import blind_k_fold, deal, repeated_k_fold, square_k_fold
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.paths import RowScreen, best_inner, evaluate, evaluate_together
from chemosense.methods.ridge import PENALTIES

METHODS = {
    "voting": WeightedVoting(),
    "dlda": DiagonalLDA(),
    "pcr": ScreenedPCR(n_components=3),
    "ridge": GeneRidge(),
    "svm": RankedSVC(tol=1e-9, C=1, gamma=1),
    "unscaled svm": RankedSVC(tol=1e-9, C=1, gamma=1, scaling="none"),
}
each_method = pytest.mark.parametrize("name", METHODS)
seeds = st.integers(0, 9999)


def awkward(rng, n, gaps=False):
    """Noise with an offset; a constant gene, twins, genes at a floor in nearly every sample, and markers."""
    X = rng.normal(size=(n, 50)) + rng.choice([0, 1e4])
    X[:, 0], X[:, 1], X[:, 3:7] = 0.1, X[:, 2], 0.3
    X[[0, 1, 2, 3, 4], [3, 4, 5, 6, 6]] = 5.0, -2.0, 1.0, 2.0, 0.5
    X[:, 7:9] = rng.integers(2, size=(n, 2))
    X[(rng.random(X.shape) < 0.05) & gaps] = np.nan
    return X


def response(method, rng, n):
    return rng.permutation(n) % 2.0 if method.classifies else rng.normal(size=n) + 100


def assert_as_one_at_a_time(method, X, y, splits, sizes, **options):
    for fold, split in zip(evaluate(method, X, y, splits, sizes, **options).folds, splits, strict=True):
        (alone,) = evaluate(method, X, y, [split], sizes, **options).folds
        np.testing.assert_array_equal(fold.ranking, alone.ranking)
        np.testing.assert_allclose(fold.scores, alone.scores, rtol=1e-6, atol=1e-6)


@each_method
@given(seed=seeds, n=st.integers(12, 44), gaps=st.booleans(), grouped=st.booleans(), screened=st.booleans())
def test_folds_together_are_folds_one_at_a_time(name, seed, n, gaps, grouped, screened):
    method, rng = METHODS[name], np.random.default_rng(seed)
    X, y = awkward(rng, n + 3, gaps), response(method, rng, n)
    groups = np.arange(n) // 2 if grouped else None
    options = {"rows": rng.permutation(n + 3)[:n], "groups": groups}
    options["screen"] = RowScreen(lambda rows: np.arange(rows[0] % 3, 40)) if screened else None
    assert_as_one_at_a_time(method, X, y, repeated_k_fold(y, 5, rng, groups, 1), [4, 9, 60], **options)


@each_method
def test_the_sums_are_used_unless_there_is_a_gap(name, monkeypatch):
    method, rng = METHODS[name], np.random.default_rng(0)
    X, y = rng.normal(size=(20, 30)), response(method, rng, 20)
    merit, calls = method.merit, []
    monkeypatch.setattr(method, "merit", lambda *data: calls.append(1) or merit(*data))
    evaluate(method, X, y, repeated_k_fold(y, 5, rng, None, 1), [5])
    assert not calls
    X[3, 3] = np.nan
    evaluate(method, X, y, repeated_k_fold(y, 5, rng, None, 1), [5])
    assert len(calls) == 5


def test_a_subclass_ranks_by_its_own_merit():
    class ByVariance(ScreenedPCR):
        def merit(self, X, y):
            return X.var(axis=0)

    X, y = noise()
    assert_as_one_at_a_time(ByVariance(), X, y, blind_k_fold(24, 4, np.random.default_rng(0), None, 1), [5])


@pytest.mark.parametrize("name", ["voting", "dlda", "pcr", "ridge", "svm"])
@pytest.mark.parametrize("row", [0, 7])
def test_a_wild_held_out_value_leaves_no_trace(name, row):
    method, rng = METHODS[name], np.random.default_rng(1)
    X, y = rng.normal(size=(40, 30)), response(method, rng, 40)
    X[row, :2] = 1e6, -1e6
    splits = repeated_k_fold(y, 5, rng, None, 1)
    assert_as_one_at_a_time(method, X, y, splits, [30])
    if not method.classifies:
        y[row] = 1e12
        assert_as_one_at_a_time(method, X, y, splits, [30])


@each_method
def test_a_sample_may_train_twice_but_a_row_must_exist(name):
    method, rng = METHODS[name], np.random.default_rng(2)
    X, y = rng.normal(size=(20, 30)), response(method, rng, 20)
    splits = [(np.append(train, train[:3]), test) for train, test in repeated_k_fold(y, 5, rng, None, 1)]
    assert_as_one_at_a_time(method, X, y, splits, [5])
    with pytest.raises(IndexError):
        evaluate(method, X, y, splits, [5], rows=np.arange(1, 21))


@each_method
@given(seed=seeds, gaps=st.booleans(), nested=st.booleans())
def test_the_picked_size_scores_as_on_the_whole_path(name, seed, gaps, nested):
    method, rng = METHODS[name], np.random.default_rng(seed)
    X, y = awkward(rng, 20, gaps), response(method, rng, 20)
    splits, sizes = repeated_k_fold(y, 4, rng, None, 1), [3, 9, 60] if nested else [60]
    inner = (lambda y, _: deal(len(y), 3, np.random.default_rng(0), strata=y)) if nested else None
    whole, picked = (evaluate(method, X, y, splits, sizes, inner=inner, pick=x) for x in (None, best_inner))
    expected = whole.nested_scores() if nested else whole.scores[:, 0]
    np.testing.assert_allclose(picked.scores, np.tile(expected[:, None], len(sizes)), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("n_genes", [256, 700])
def test_unranked_votes_of_many_genes_are_the_ranked_ones(n_genes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(26, n_genes)), np.arange(26) % 2.0
    given = DiagonalLDA(), X, y, repeated_k_fold(y, 4, rng, None, 1), [n_genes]
    np.testing.assert_allclose(evaluate(*given, pick=best_inner).scores, evaluate(*given).scores)


@given(seed=seeds, n=st.sampled_from([12, 30, 90]), gaps=st.booleans(), count=st.sampled_from([1, 70]))
def test_responses_together_are_responses_one_at_a_time(seed, n, gaps, count):
    rng = np.random.default_rng(seed)
    X, rows, splits = awkward(rng, n + 3, gaps), rng.permutation(n + 3)[:n], blind_k_fold(n, 3, rng, None, 1)
    Y = rng.normal(size=(count, n)).round(1) + rng.uniform(0, 3, (count, 1)) * np.nan_to_num(X[rows, 7])
    together = evaluate_together(GeneRidge(), X, Y, splits, X.shape[1], rows)
    for k in {0, count // 2, count - 1}:
        alone = evaluate(GeneRidge(), X, Y[k], splits, [X.shape[1]], rows=rows)
        np.testing.assert_allclose(together[k].scores, alone.scores, atol=1e-7)


@pytest.mark.parametrize("name", ["svm", "unscaled svm", "voting"])
@given(seed=seeds, gaps=st.booleans())
def test_classes_together_are_classes_one_at_a_time(name, seed, gaps):
    rng = np.random.default_rng(seed)
    X, rows, splits = awkward(rng, 27, gaps), rng.permutation(27)[:24], blind_k_fold(24, 3, rng, None, 1)
    Y = np.array([rng.permutation(24) < n for n in (12, 9)], float)
    method = RankedSVC(tol=1e-9, C=(1, 10), gamma=1) if name == "svm" else METHODS[name]
    for y, together in zip(Y, evaluate_together(method, X, Y, splits, 9, rows), strict=True):
        alone = evaluate(method, X, y, splits, [9], rows=rows)
        np.testing.assert_allclose(together.scores, alone.scores, atol=1e-5)


@pytest.mark.parametrize("method", [GeneRidge(), RankedSVC()])
def test_responses_stay_if_a_shuffle_could_leave_a_training_set_constant(method):
    cv = KFold(2, shuffle=True, random_state=0)
    y = np.isin(np.arange(24), [test[0] for _, test in cv.split(range(24))]).astype(float)
    assert not moves_responses(assess(method, noise()[0], y, cv=cv))


def test_early_stops_give_the_same_tests_when_shuffles_are_spread_over_workers(monkeypatch):
    found = assess(GeneRidge(n_features=5), *noise(), cv=3, n_permutations=45)
    jobs = [(found.protocol, replace(found.tasks[0], y=noise(k)[1])) for k in range(5)]
    given = found.shuffler(), jobs, [-0.9, -0.2, 0.0, 0.1, 0.9]
    alone = Sequential(*given).tests(1)
    monkeypatch.setattr(Workers, "cores", 32)
    assert [x.null.tolist() for x in Sequential(*given).tests(1).values()] == [
        x.null.tolist() for x in alone.values()
    ]
    assert (len(alone[0].null), len(alone[4].null)) == (20, 45)


def test_responses_are_taken_a_few_at_a_time_with_the_same_results(monkeypatch):
    def null():
        return (
            assess(GeneRidge(), *noise(), cv=LeaveOneOut(), n_permutations=7).against_chance[0]["chance"].null
        )

    at_once = null()
    monkeypatch.setattr("chemosense.assessment.shuffles._MOST_CALLS_HELD", 30)
    np.testing.assert_allclose(null(), at_once, atol=1e-10)


@given(seed=seeds, n=st.integers(50, 140), share=st.floats(0.2, 0.8))
def test_square_folds_are_stratified_and_made_of_whole_cells(seed, n, share):
    rng = np.random.default_rng(seed)
    y = (rng.permutation(n) < share * n).astype(float)
    splits = square_k_fold(y, rng)
    assert len({tuple(test) for _, test in splits}) == 25
    assert (np.bincount(np.concatenate([test for _, test in splits])) == 5).all()
    for train, test in splits:
        assert not set(splits.cells[train]) & set(splits.cells[test])
        assert abs(len(test) - n / 5) < 1
        assert abs((y[test] == 0).sum() - (y == 0).sum() / 5) < 1


def test_the_null_of_the_svm_is_that_of_its_own_fits_on_classes_shuffled_within_cells():
    (X, _), y, svm = noise(n=100), np.arange(100) % 3 == 0, RankedSVC(n_features=10, tol=1e-9)
    found = assess(svm, X, y, n_permutations=2)
    (task,) = found.tasks
    for k, value in enumerate(found.against_chance[0]["chance"].null):
        dealt = y[found.shuffler().order(task.rows, k, task.splits.cells)]
        assert (dealt != y).any()
        assert [dealt[test].sum() for _, test in task.splits] == [y[test].sum() for _, test in task.splits]
        calls = [(dealt[b], svm.fit(X[a], dealt[a]).predict(X[b])) for a, b in task.splits]
        assert value == pytest.approx(balanced_accuracy_score(*np.hstack(calls)))


@pytest.mark.parametrize(
    ("n", "n_rare", "labels", "moves"),
    [
        (100, 25, {}, True),
        (100, 24, {}, False),
        (99, 40, {}, False),
        (100, 50, {"batch": np.arange(100) % 2}, False),
        (200, 100, {"groups": np.arange(200) // 2}, False),
    ],
)
def test_the_svms_classes_move_only_where_each_cell_has_both(n, n_rare, labels, moves):
    assert (
        moves_responses(assess(RankedSVC(5, 1, 1), noise(n=n)[0], np.arange(n) < n_rare, **labels)) == moves
    )


def test_a_subclass_with_its_own_fit_does_not_inherit_the_shared_one():
    class Halved(GeneRidge):
        def fit_path(self, X, y, sizes, groups=None):
            return super().fit_path(X, y / 2, sizes)

    assert not moves_responses(assess(Halved(), *noise(), cv=LeaveOneOut()))


def moves_responses(found):
    return found.shuffler().at_once(found.protocol, found.tasks[0]) > 1


def noise(seed=0, n=24):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 60)), rng.normal(size=n)


def test_the_null_of_ridge_is_scikit_learns_on_responses_shuffled_within_batch():
    (X, y), cv, batch = noise(), KFold(4, shuffle=True, random_state=0), np.arange(24) % 3
    found = assess(GeneRidge(), X, y, batch=batch, cv=cv, n_permutations=5)
    peer = make_pipeline(StandardScaler(), RidgeCV(PENALTIES * 60))
    for k, value in enumerate(found.against_chance[0]["chance"].null):
        order = found.shuffler().order(np.arange(24), k)
        assert (batch[order] == batch).all()
        assert value == pytest.approx(
            np.corrcoef(y[order], cross_val_predict(peer, X, y[order], cv=cv))[0, 1]
        )


@pytest.mark.parametrize(
    ("cv", "moves"),
    [
        (None, False),
        (LeaveOneOut(), True),
        (RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), True),
        (4, False),
        (list(KFold(4, shuffle=True, random_state=0).split(range(24))), False),
    ],
)
def test_responses_move_only_against_folds_that_cannot_know_them(cv, moves):
    found = assess(GeneRidge(), *noise(), cv=cv)
    assert moves_responses(found) == moves


def test_ridges_default_folds_ignore_the_response_from_a_hundred_lines():
    X, y = noise(n=100)
    first, second = (assess(GeneRidge(), X, each) for each in (y, y[::-1]))
    assert first.predictions["fold"].equals(second.predictions["fold"])
    assert moves_responses(first)


def test_a_drugs_shuffles_are_the_same_alone_and_among_others():
    X, y = noise()
    found = assess(GeneRidge(), X, y, groups=np.arange(24) // 2, cv=LeaveOneOut())
    jobs = [(found.protocol, replace(found.tasks[0], y=noise(k)[1])) for k in range(5)]
    jobs[2] = found.protocol, replace(jobs[2][1], splits=list(jobs[2][1].splits))  # Its profiles move.
    tests = Sequential(found.shuffler(), jobs, [protocol.fit(task).score for protocol, task in jobs]).tests()
    for job, test in zip(jobs, tests.values(), strict=True):
        alone = Sequential(found.shuffler(), [job], [test.observed]).tests()[0]
        np.testing.assert_allclose(test.null, alone.null[: len(test.null)], atol=1e-10)
