"""Whole permutation tests: `assess` against scikit-learn's `permutation_test_score`, on the same folds."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.estimators import ScaledCentroid, simulated
from benchmarks.harness import Race, SelfTimed
from benchmarks.pcr import plain_pcr
from benchmarks.peers.numpy_voting import SelectThenVote
from benchmarks.svm import plain_svc
from chemosense import DiagonalLDA, GeneRidge, RankedSVC, ScreenedPCR, WeightedVoting, assess
from chemosense.arrays import Floats
from chemosense.assessment import Assessment, Task
from chemosense.evaluation.folds import Blind
from chemosense.methods.ridge import PENALTIES

SHAPE, N_SHUFFLES = (100, 20_000), 999
PEER_SHUFFLES = 4
"""The peer's time for these and the real response is scaled up to 999 and the real response."""
ENTRANTS = [
    (GeneRidge(), make_pipeline(StandardScaler(), RidgeCV(PENALTIES * SHAPE[1])), 200),
    (WeightedVoting(), SelectThenVote(), 30),
    (ScreenedPCR(), plain_pcr(svd_solver="full"), 30),
    (DiagonalLDA(), ScaledCentroid(), 30),
    (RankedSVC(), plain_svc(), 100),
]


def ours(estimator: Any, X: Floats, y: Floats, n_shuffles: int) -> Assessment:
    """`assess` with its default folds, as far as the p-value."""
    found = assess(estimator, X, y, n_permutations=n_shuffles)
    _ = found.p
    return found


def theirs(peer: Any, task: Task) -> SelfTimed:
    """The real and the shuffled responses, each as its held-out samples' truths and predictions."""
    seen = []

    def note(fitted: Any, X: Floats, y: Floats) -> float:
        seen.append([y, fitted.predict(X)])
        return 0.0

    start = time.process_time()
    permutation_test_score(peer, task.X, task.y, cv=task.splits, n_permutations=PEER_SHUFFLES, scoring=note)
    seconds = (time.process_time() - start) * (N_SHUFFLES + 1) / (PEER_SHUFFLES + 1)
    return SelfTimed(np.split(np.hstack(seen), PEER_SHUFFLES + 1, axis=1), seconds)


def agree(peer: Any, found: Assessment, answers: list[Floats]) -> None:
    """Give us the peer's shuffles, and the peer our first two.

    An SVM stops at a tolerance, so one call in 500 may differ.
    """
    (task,), protocol, shuffler = found.tasks, found.protocol, found.shuffler()
    tested, score = found.held_out[0].sample, found.measure.function
    cut, tolerance = task.classes / 2, 0.0021 if isinstance(protocol.method, RankedSVC) else 1e-9
    same = partial(np.testing.assert_allclose, rtol=0, atol=tolerance)
    for observed, predicted in answers:
        y = observed[np.unique(tested, return_index=True)[1]]
        same(protocol.fit(replace(task, y=y)).score, score(observed, predicted - cut))
    for k, value in enumerate(found.against_chance[0]["chance"].null[:2]):
        moves_responses = isinstance(task.splits, Blind) and shuffler.at_once(protocol, task) > 1
        order = shuffler.order(task.rows, k, getattr(task.splits, "cells", None))
        X, y = (task.X, task.y[order]) if moves_responses else (task.X[order], task.y)
        predicted = np.hstack([clone(peer).fit(X[a], y[a]).predict(X[b]) for a, b in task.splits])
        same(value, score(y[tested], predicted - cut))


def races() -> Iterator[Race]:
    """Each estimator with its defaults."""
    for estimator, peer, goal in ENTRANTS:
        X, y = simulated(*SHAPE, continuous=not estimator.classifies)
        (task,) = assess(estimator, X, y).tasks
        yield Race(
            f"assess, {type(estimator).__name__}, {len(X)} × {X.shape[1]:,}, {N_SHUFFLES} shuffles",
            partial(ours, estimator, X, y, N_SHUFFLES),
            {"permutation_test_score": partial(theirs, peer, task)},
            partial(agree, peer),
            goal,
            rehearsal=partial(ours, estimator, X, y, 9),
        )
