"""Near-copies are found among real profiles, and tissues, batches and chance are not taken for them."""

import numpy as np
import pytest

from chemosense.data.gdsc import gdsc
from chemosense.evaluation.copies import with_copies


@pytest.fixture(scope="module")
def profiles():
    return gdsc().blocks["transcripts"].values


@pytest.fixture
def lung(profiles):
    return profiles[gdsc().tissue == "Lung"].to_numpy()[:20]


def replicated(X, times, r, rng):
    """Each profile several times over, with simulated noise that leaves a correlation of about r."""
    X = np.tile(X - X.mean(axis=0), (times, 1))
    return X + rng.normal(size=X.shape) * X.std(axis=1, keepdims=True) * np.sqrt(1 / r - 1)


@pytest.mark.parametrize(("times", "r"), [(2, 0.75), (2, 0.93), (3, 0.75), (6, 0.93), (9, 1.0)])
def test_replicates_are_joined(lung, times, r):
    group, pairs = with_copies(replicated(lung, times, r, np.random.default_rng(0)))
    assert group.tolist() == list(range(20)) * times
    assert pairs == [(line, line + 20 * k) for line in range(20) for k in range(1, times)]


def test_copies_are_found_through_gaps_and_across_a_dominant_batch(lung):
    rng = np.random.default_rng(0)
    X = replicated(lung, 2, 0.85, rng)
    X[20:] += 4 * rng.normal(size=X.shape[1])
    X[rng.random(X.shape) < 0.2] = X[:, 0] = np.nan
    X = np.vstack([X, np.full(X.shape[1], np.nan)])
    assert with_copies(X)[0].tolist() == [*range(20), *range(20), 20]


def test_given_groups_are_kept_and_only_new_pairs_reported(lung):
    group, pairs = with_copies(lung[[0, 0, 1, 2, 2, *range(3, 9)]], list("aabbcdefghh"))
    assert (group.tolist(), pairs) == ([0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 6], [(3, 4)])


def test_tissues_are_not_fused(profiles):
    correlated = np.triu(np.corrcoef(profiles - profiles.mean()) >= 0.7, 1)
    group, pairs = with_copies(profiles)
    assert correlated.sum() > 500
    assert 0 < len(pairs) < 10
    assert np.bincount(group).max() == 2
    assert not with_copies(profiles[gdsc().tissue.isin(["Peripheral Nervous System", "Head and Neck"])])[1]


@pytest.mark.parametrize("strength", [1, 3, 10])
def test_a_batch_or_a_strong_signal_makes_at_most_a_stray_pair(lung, strength):
    rng = np.random.default_rng(0)
    assert not with_copies(lung + strength * rng.normal(size=(2, lung.shape[1]))[np.arange(20) % 2])[1]
    signal = np.outer(rng.normal(size=20), rng.random(lung.shape[1]) < 0.1)
    assert len(with_copies(lung + strength * signal)[1]) <= 1


@pytest.mark.parametrize("shape", [(100, 1), (100, 5), (100, 20), (100, 50), (2, 500), (4, 500)])
def test_chance_makes_no_copies_in_a_small_table(shape):
    rng = np.random.default_rng(0)
    linked = (rng.random(shape) < 0.03).cumsum(axis=1) % 2 == rng.integers(2, size=(shape[0], 1))
    for X in (rng.normal(size=shape), rng.integers(2, size=shape), linked, np.ones(shape)):
        assert not with_copies(X)[1]
