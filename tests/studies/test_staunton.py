"""Staunton's study on the built-in panels: against a plain version, against leaks, and its exercises."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from chemosense.studies.staunton.classifiers import accuracy_of, classify, design_of, run_screen, tail_of
from chemosense.studies.staunton.controls import by_tissue_alone
from chemosense.studies.staunton.examples import accuracy_interval
from chemosense.studies.staunton.summaries import Resampler, families
from scipy import stats

from chemosense.claims.published import claims_of
from chemosense.data import nci60
from chemosense.data.panels import load_panel
from chemosense.errors import InputError
from chemosense.evaluation.folds import codes
from chemosense.locations import NOTEBOOKS
from chemosense.sections import Skipped
from chemosense.studies import staunton as study
from chemosense.studies.staunton import Parameters

needs_nci60 = pytest.mark.downloads(*nci60.FILES)


def plain_votes(train, y, new, most):
    S, R = train[y == 1], train[y == 0]
    difference = S.mean(axis=0) - R.mean(axis=0)
    difference[abs(difference) < 1e-12] = 0
    spread = np.maximum(S.std(axis=0, ddof=1) + R.std(axis=0, ddof=1), abs(difference) / 1000)
    w = difference / np.where(spread > 0, spread, 1)
    best = np.argsort(-np.round(abs(w) / abs(w).max(), 9), kind="stable")[:most]
    votes = w * (new - (S.mean(axis=0) + R.mean(axis=0)) / 2) / np.maximum(train.std(axis=0, ddof=1), 1e-12)
    return votes[:, best].cumsum(axis=1)


def plain_classifier(panel, drug):
    """The paper's methods for one compound, by name and on the whole array."""
    response = panel.response[drug].dropna()
    z = (response - response.mean()) / response.std()
    classed = z[z.abs() >= 0.8]
    by_tissue = [part for _, part in classed.groupby(panel.tissue) if part.max() > 0 > part.min()]
    pairs = [(part.idxmax(), part.idxmin()) for part in by_tissue]
    train = [line for pair in pairs for line in pair]
    test = classed.index.drop(train)
    values = panel.blocks["transcripts"].values.clip(lower=100)
    high, low = values.loc[train].max(), values.loc[train].min()
    differs = [values.loc[list(pair)].max() >= 2 * values.loc[list(pair)].min() for pair in pairs]
    logs = np.log2(values.loc[:, (high >= 5 * low) & (high - low >= 500) & np.any(differs, axis=0)])
    X, y, rows = logs.loc[train].to_numpy(), (z[train] > 0).to_numpy(), np.arange(len(train))
    right = sum((plain_votes(X[rows != k], y[rows != k], X[[k]], 200)[0] > 0) == y[k] for k in rows)
    n = np.flatnonzero(right == right.max())[-1] + 1
    return n, pd.Series(plain_votes(X, y, logs.loc[test].to_numpy(), n)[:, -1] / n, test)


@needs_nci60
def test_the_screen_agrees_with_a_plain_version():
    panel = load_panel("nci60")
    design = design_of(panel, Parameters())
    for compound in design.compounds[::16]:
        n, votes = plain_classifier(panel, compound.name)
        ours = classify(design.profiles, compound, design.p)
        assert ours.n_genes == [n]
        assert panel.samples.index[ours.rows].tolist() == votes.index.tolist()
        np.testing.assert_allclose(ours.votes, votes, atol=1e-9)


def test_compounds_are_chosen_by_the_papers_rules():
    panel = load_panel("gdsc")
    expected = []
    for drug, response in (panel.response / np.log(10)).items():
        z = stats.zscore(response.dropna(), ddof=1)
        sizes = (z >= 0.8).sum(), (z <= -0.8).sum()
        expected += [drug] * bool(min(sizes) >= 10 and sum(sizes) >= 30 and 1.6 * response.std() >= 1)
    compounds = design_of(panel, Parameters()).compounds
    assert [compound.name for compound in compounds] == expected
    for compound in compounds:
        [(train, test)] = compound.splits
        assert sorted([*train, *test]) == np.flatnonzero(~np.isnan(compound.classes)).tolist()
        assert (pd.crosstab(panel.tissue.to_numpy()[train], compound.classes[train]) == 1).all(axis=None)


def test_a_shuffle_is_the_screen_on_moved_profiles():
    design = design_of(load_panel("gdsc"), Parameters(drugs="Trametinib, Paclitaxel"))
    order = np.random.default_rng(0).permutation(len(design.profiles.logs))
    moved = replace(design, profiles=replace(design.profiles, logs=design.profiles.logs[order]))
    np.testing.assert_array_equal(run_screen(design, order), run_screen(moved))
    assert (run_screen(design, order) != run_screen(design)).any()


def test_shuffled_profiles_do_not_beat_chance_on_any_number_of_workers():
    p = Parameters(drugs="Trametinib, Paclitaxel, Dasatinib", n_permutations=19)
    screened = study.screen(study.choose_compounds(load_panel("gdsc"), p), p)
    coins = study.coin_flips(screened, p)
    one, two = (study.shuffles(screened, coins, p.but(n_jobs=n)) for n in (1, 2))
    pd.testing.assert_frame_equal(one["shuffles"], two["shuffles"])
    assert abs(one.accuracies["freely"].mean() - 0.5) < 0.015
    assert one.p_values == {"freely": 0.05, "within tissue": 0.05}


def test_tissue_alone_earns_nothing_from_labels_that_mean_nothing():
    panel = load_panel("gdsc").subset(load_panel("gdsc").samples.index[:60])
    rng = np.random.default_rng(0)
    panel = replace(
        panel,
        response=pd.DataFrame(rng.normal(0, 3, (60, 80)), panel.samples.index).add_prefix("noise "),
        samples=panel.samples.assign(tissue=np.arange(60) % 9),
    )
    compounds = design_of(panel, Parameters(fewest_classed=20)).compounds
    counts = np.array([by_tissue_alone(c, codes(panel.tissue), 0).counts for c in compounds])
    assert len(counts) > 50
    assert accuracy_of(counts).mean() < 0.52


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("alpha", [0.05, 0.01, 0.2])
def test_the_share_in_an_interval_is_that_of_the_binomial_test(strict, alpha):
    cases = [(right, n) for n in range(1, 36) for right in range(n + 1)]
    outcomes = np.zeros((35, len(cases), 4))
    for k, (right, n) in enumerate(cases):
        outcomes[:right, k, 0] = outcomes[right:n, k, 2] = 1
    exact = [sum(stats.binom.pmf(np.arange(right + strict, n + 1), n, 0.5)) for right, n in cases]
    np.testing.assert_allclose(tail_of(outcomes.sum(axis=0), strict=strict), exact, atol=1e-12)
    share = Resampler(np.arange(len(cases)), alpha, 0).significant_share(outcomes, strict=strict)
    assert share.value == pytest.approx(np.mean(np.array(exact) <= alpha))


def test_the_interval_of_a_share_covers_when_compounds_share_lines():
    def screen(rng):
        skill = rng.normal(0.3, 0.4, 20) + rng.normal(0, 0.4, (24, 1))
        right = rng.random((24, 20)) < 1 / (1 + np.exp(-skill))
        sensitive = np.arange(24)[:, None] % 2
        return np.eye(4)[2 * sensitive + (right == sensitive)]

    rng = np.random.default_rng(0)
    truth = np.mean([tail_of(screen(rng).sum(axis=0)) <= 0.05 for _ in range(1000)])
    intervals = [Resampler(np.arange(20), 0.05, seed).significant_share(screen(rng)) for seed in range(30)]
    assert sum(interval.holds(truth) for interval in intervals) >= 27
    assert np.mean([interval.high - interval.low for interval in intervals]) < 0.5


def test_copies_of_a_compound_are_one_family():
    response = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12)))
    family = families(pd.concat([response, response * 2], axis=1, ignore_index=True))
    assert family[:12].tolist() == family[12:].tolist()
    assert len(set(family)) == 12


@needs_nci60
def test_every_testable_claim_is_answered_by_its_section_without_shuffles():
    p = Parameters(n_permutations=0, n_coin_flips=50)
    chosen = study.choose_compounds(load_panel("nci60"), p)
    screened = study.screen(chosen, p)
    coins = study.coin_flips(screened, p)
    sections = [chosen, screened, coins, study.printed_tails(coins, p)]
    sections += [f(screened, p) for f in (study.correlates, study.named_classifiers, study.cytoskeleton)]
    answered = {r.id: section.name for section in sections for r in section.results if r.evidence}
    assert answered == {c.id: c.section for c in claims_of(p.paper).values() if c.kind != "untestable"}
    assert isinstance(study.shuffles(screened, coins, p), Skipped)


def test_a_drug_that_fails_the_rules_is_explained():
    with pytest.raises(InputError, match=r"less than 10-fold apart.*narrowest_gap"):
        study.choose_compounds(load_panel("gdsc"), Parameters(drugs="Erlotinib"))
    with pytest.raises(InputError, match="Erlotinib is not among the analysed"):
        study.choose_compounds(load_panel("gdsc"), Parameters(featured="erlotinib"))


def accuracies(panel, **changes):
    p = Parameters(**changes)
    return study.screen(study.choose_compounds(load_panel(panel), p), p)["accuracies"]


def assert_answer(number, *phrases):
    cells = json.loads((NOTEBOOKS / "staunton2001.ipynb").read_text(encoding="utf-8"))["cells"]
    answers = re.findall(r"<details>(.*?)</details>", "".join(cells[-1]["source"]), re.DOTALL)
    for phrase in phrases:
        assert phrase in " ".join(answers[number - 1].split())


@needs_nci60
def test_exercises_on_the_nci60():
    usual, small = accuracies("nci60"), accuracies("nci60", max_genes=10)
    assert_answer(
        1,
        f"from {usual['significant'].sum()} to {small['significant'].sum()}",
        f"from {usual['accuracy'].mean():.1%} to {small['accuracy'].mean():.1%}",
    )

    p, panel = Parameters(split="random"), load_panel("nci60")
    chosen = study.choose_compounds(panel, p)
    mixed = study.screen(chosen, p)["accuracies"]
    tissue = [by_tissue_alone(c, codes(panel.tissue), p.seed).counts for c in chosen.design.compounds]
    assert_answer(
        2,
        f"from {usual['accuracy'].mean():.1%} to {mixed['accuracy'].mean():.1%}",
        f"from {usual['training'].mean():.0f} lines to {mixed['training'].mean():.0f}",
        f"scores {accuracy_of(np.array(tissue)).mean():.1%}",
    )

    wide = accuracies("nci60", class_sd=0.5)
    assert_answer(3, f"{len(wide)} are run, against {len(usual)}", f"is {wide['accuracy'].mean():.1%}")


def test_exercise_on_gdsc():
    usual, every = accuracies("gdsc"), accuracies("gdsc", narrowest_gap=0)
    added = every[~every["drug"].isin(usual["drug"])]
    assert_answer(
        4,
        f"{len(added)} added drugs average {added['accuracy'].mean():.1%}",
        f"{usual['accuracy'].mean():.1%} for the {len(usual)}",
    )


def test_the_interval_of_one_classifier_covers_on_a_small_lopsided_test_set():
    covered = 0
    for resistant, sensitive in np.ndindex(13, 7):
        interval = accuracy_interval(np.array([resistant, 12 - resistant, 6 - sensitive, sensitive]))
        covered += interval.holds(0.8) * stats.binom.pmf([resistant, sensitive], [12, 6], [0.9, 0.7]).prod()
        assert 0 <= interval.low <= interval.value <= interval.high <= 1
    assert covered >= 0.95


def summing_up(panel, **changes):
    p = Parameters(drugs="Trametinib, Paclitaxel", max_genes=20, **changes)
    screened = study.screen(study.choose_compounds(panel, p), p)
    coins, rivals = study.coin_flips(screened, p), study.baselines(screened, p)
    shuffled = study.shuffles(screened, coins, p)
    return study.answer(screened, shuffled, rivals, p).text, study.what_holds_up(
        screened, coins, shuffled, rivals, p
    ).text


def test_the_summing_up_follows_the_data():
    panel = load_panel("gdsc")
    answer, account = summing_up(panel, n_permutations=19)
    assert "p = 0.05, the least that 19 shuffles can give" in answer
    assert account.startswith("What survives. Expression does carry a signal")
    assert "has not been tested against chance" in summing_up(panel, n_permutations=0)[0]

    block = panel.blocks["transcripts"]
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(block.values), 50)), block.values.index)
    noise = replace(block, values=noise.set_axis(block.values.columns[:50], axis=1))
    answer, account = summing_up(replace(panel, blocks={"transcripts": noise}), n_permutations=19)
    assert "does not clearly beat shuffled" in answer
    assert "What survives" not in account
