"""False signals, power, and the search for a few signals among many drugs."""

from collections.abc import Iterator

import numpy as np

from chemosense.assessment import ALPHA
from chemosense.evaluation.parallel import Workers
from scripts.calibrate import cohorts
from scripts.calibrate.cohorts import STRENGTHS, Cohort
from scripts.calibrate.methods import METHODS, assessment, discoveries, finds_signal, runs, score_on
from scripts.calibrate.rates import Cell, false_discovery_rate, rate, repeat, seed

TRAPS = {
    "noise": (lambda rng: cohorts.planted(0, rng)[0], ALPHA),
    "duplicates at 0.75": (lambda rng: cohorts.duplicated(0.75, rng), 0.1),
    "duplicates at 0.93": (lambda rng: cohorts.duplicated(0.93, rng), 0.1),
    "batch": (cohorts.batched, ALPHA),
}
"""Cohorts with nothing to find, and the share of false signals that is allowed."""
N_DRUGS, N_REAL = 10, 3
MODERATE = 0.7
"""The strength of a signal at which models score about what a run calls detectable."""
PERFECT_AMONG = {"Staunton": (30,), "Ruderfer": (10,), "Mariadason": (30, 300), "Balko": (10,)}


def false_signal(method: str, trap: str, rng: np.random.Generator) -> bool:
    return finds_signal(assessment(method, TRAPS[trap][0](rng), seed(rng)))


def weak_signal(method: str, rng: np.random.Generator) -> bool:
    return finds_signal(assessment(method, cohorts.planted(STRENGTHS["weak"], rng)[0], seed(rng)))


def moderate_signal(method: str, rng: np.random.Generator) -> tuple[bool, float, float]:
    """Whether it is found, the score on new lines, and the score that the run says it takes to be found."""
    cohort, new = cohorts.planted(MODERATE, rng)
    found = assessment(method, cohort, seed(rng))
    return discoveries(found)[0], score_on(new, found), found.detectable(0)


def many_drugs(n_real: int, rng: np.random.Generator) -> tuple[int, int]:
    """The true and the false discoveries among drugs whose noise correlates at 0.4."""
    rows = cohorts.draw(rng)
    noise = cohorts.mixed(np.tile(rng.normal(size=(len(rows), 1)), N_DRUGS), np.sqrt(0.4), rng)
    strengths = STRENGTHS["strong"] * (np.arange(N_DRUGS) < n_real)
    y = strengths * cohorts.programmes()[rows, :1] + np.sqrt(1 - strengths**2) * noise
    found = discoveries(
        assessment("Mariadason", Cohort(cohorts.profiles().to_numpy()[rows], y), seed(rng), 99)
    )
    return int(found[:n_real].sum()), int(found[n_real:].sum())


def perfect_drug(method: str, n_drugs: int, rng: np.random.Generator) -> bool:
    return bool(discoveries(assessment(method, cohorts.one_perfect(n_drugs, rng), seed(rng), 99))[-1])


def false_signals(workers: Workers) -> Iterator[Cell]:
    for method in METHODS:
        for trap, (_, most) in TRAPS.items():
            yield rate(method, trap, repeat(workers, runs(method, 150), false_signal, method, trap), most)


def power(workers: Workers) -> Iterator[Cell]:
    for method in METHODS:
        yield rate(method, "weak", repeat(workers, runs(method, 60), weak_signal, method))
        found, true, said = zip(*repeat(workers, runs(method, 60), moderate_signal, method), strict=True)
        yield rate(method, "moderate", found)
        yield Cell(method, "its true score", f"{np.mean(true):.2f}")
        yield Cell(method, "score called detectable", f"{np.mean(said):.2f}")


def drugs(workers: Workers) -> Iterator[Cell]:
    for n_runs, n_real in ((40, 0), (20, N_REAL)):
        found = repeat(workers, n_runs, many_drugs, n_real)
        yield from false_discovery_rate(f"Mariadason, {n_real} signals in {N_DRUGS} drugs", found, n_real)
    for method, sizes in PERFECT_AMONG.items():
        for n in sizes:
            (hit,) = repeat(workers, 1, perfect_drug, method, n)
            yield Cell(f"{method}, a perfect drug last of {n}", "signals found", f"{hit:d}/1", not hit)
