"""Quick, seeded versions of the worst cases of `make calibrate`. All responses are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scripts.calibrate import cohorts, genes, scores, screens, sequential, signals
from scripts.calibrate.methods import assessment, finds_signal
from scripts.calibrate.rates import coverage, rate, repeat

from chemosense.assessment import ALPHA
from chemosense.estimate import Estimate
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream

ONE = Workers()


@pytest.mark.parametrize("trap", ["duplicates at 0.75", "batch"])
def test_a_trap_is_seldom_taken_for_a_signal(trap):
    assert sum(repeat(ONE, 20, signals.false_signal, "Mariadason", trap)) <= 3


def test_the_traps_would_catch_a_method_that_did_not_know_of_them(monkeypatch):
    monkeypatch.setattr("chemosense.evaluation.copies.LEAST_CORRELATION", 0.999)
    twice = [cohorts.duplicated(0.75, stream(k)) for k in range(12)]
    unlabelled = [replace(cohorts.batched(stream(k)), batch=None) for k in range(12)]
    for trap in (twice, unlabelled):
        assert sum(finds_signal(assessment("GeneRidge", cohort, 0)) for cohort in trap) >= 4


def test_stopping_at_the_first_match_decides_as_the_whole_test_does():
    runs = [assessment("Mariadason", cohorts.planted(k / 8, stream(k))[0], k) for k in range(8)]
    whole = [found.against_chance[0]["chance"].p <= ALPHA for found in runs]
    assert list(map(finds_signal, runs)) == whole
    assert set(whole) == {True, False}


def test_the_sequential_test_keeps_its_false_discovery_rate_and_finds_a_lone_signal():
    assert sum(false > 0 for _, false in repeat(ONE, 200, sequential.search, 20, 0)) <= 15
    assert sum(true for true, _ in repeat(ONE, 20, sequential.search, 20, 1)) >= 14


@pytest.mark.parametrize(
    ("design", "strength"),
    [
        ("GeneRidge", "weak"),
        ("GeneRidge, leave-one-out", "noise"),
        ("Ridge(alpha=1e6), leave-one-out", "strong"),
    ],
)
def test_the_interval_of_a_model_that_is_biased_low_covers(design, strength):
    runs = repeat(ONE, 20, scores.scored, design, strength)
    truth = np.mean([run.new for run in runs])
    assert np.mean([run.alone.value for run in runs]) < truth - 0.05
    assert sum(run.shuffled.holds(truth) for run in runs) >= 18


def test_the_intervals_of_a_useless_marker_and_of_random_genes_hold_zero():
    studies = [found for found, _ in repeat(ONE, 10, genes.rivals, 0.0)]
    assert min(found["one marker's r"].value for found in studies) < -0.5
    for kind in ("one marker's r", "lead over a marker", "mean r of random genes"):
        assert sum(found[kind].holds(0) for found in studies) >= 9


def test_a_rate_fails_only_beyond_its_sampling_error():
    assert [rate("", "", np.arange(100) < k, most=0.05).failed for k in (9, 12)] == [False, True]
    narrow = [Estimate(x, x - 1, x + 1) for x in stream(0).normal(size=100)]
    assert coverage("", "", narrow).failed


def test_the_share_of_significant_classifiers_is_covered_on_noise():
    shares = [found["share significant"] for found in repeat(ONE, 4, screens.staunton_screen, 0.0)]
    assert all(share.holds(np.mean([each.value for each in shares])) for share in shares)
