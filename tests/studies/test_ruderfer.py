"""The Ruderfer study on a small simulated cross that stands in for the whole growth table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from chemosense.studies.ruderfer.linkage import difference_of_correlations
from chemosense.studies.ruderfer.tally import Tally
from scipy import stats
from scipy.stats import binomtest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from chemosense.claims.published import claims_of
from chemosense.data.linkage_map import marker_block
from chemosense.data.panel import Block, Panel
from chemosense.data.panels import load_panel
from chemosense.errors import InputError
from chemosense.evaluation.folds import splits_of
from chemosense.evaluation.intervals import fisher, share_of
from chemosense.figures import ruderfer as figures
from chemosense.sections import Section, Skipped
from chemosense.studies import ruderfer as study

CLAIMS = claims_of("ruderfer2009")
MAT, CUP1, PHO84, OTHER = 3, 8, 13, 5
OF_THE_SCREEN = [
    study.by_size,
    study.hindsight,
    study.genome_scan,
    study.single_marker,
    study.linkage_and_accuracy,
    study.head_to_head,
    study.marker_share,
    study.copper,
    study.named_compounds,
]


@pytest.fixture(scope="module")
def panel():
    """Sixteen chromosomes with a marker at each of three places, and responses with planted causes."""
    rng, n = np.random.default_rng(0), 64
    strains = pd.Index([f"strain {k}" for k in range(n)], name="sample")
    chromosome, position = np.repeat(np.arange(1, 17), 3), np.tile([25_000, 205_000, 900_000], 16)
    markers = marker_block(rng.integers(2, size=(n, 48)), strains, chromosome, position)
    allele = {k: markers.values[f"chr{k}:{25_000 if k == PHO84 else 205_000}"] for k in range(1, 17)}
    genes = ["STE2", "TFP1", *(f"gene {k}" for k in range(38))]
    transcripts = pd.DataFrame(rng.normal(size=(n, 40)), strains, genes)
    transcripts["STE2"] += 12 * allele[MAT]
    causes = {
        "alpha factor 24 h 5 µM": 40 * allele[MAT],
        "Niguldipine 48 h 20 µM": 40 * allele[OTHER],
        "tetrachloroisophthalonitrile 48 h 1 µM": 5 * allele[PHO84],
        "pentachlorophenol 48 h 1 µM": 0,
        "pentachlorophenol 72 h 9 µM": 4 * allele[PHO84],
        "copper sulfate 48 h 1 mM": 5 * allele[CUP1],
        "FCCP 48 h 2 µM": 5 * transcripts["TFP1"],
        **{f"inert {k} 48 h 1 µM": 0 for k in range(4)},
    }
    response = pd.DataFrame({name: rng.normal(size=n) + cause for name, cause in causes.items()}, strains)
    blocks = {"transcripts": Block(transcripts, "log", "log2"), "markers": markers}
    return Panel("perlstein", blocks, response, "linear", "−growth", pd.DataFrame(index=strains))


def screened(panel, **options):
    return study.screen(study.classes(panel, study.Parameters(**{"n_permutations": 0, **options})))


@pytest.fixture(scope="module")
def screen(panel):
    return screened(panel, n_permutations=5, n_folds=4, n_checked=2, n_random_draws=2)


@pytest.fixture(scope="module")
def sections(panel, screen):
    made = [study.inputs(panel), study.arithmetic(panel), study.mating_locus(screen.design)]
    return {s.name: s for s in made + [section(screen) for section in OF_THE_SCREEN]}


@pytest.fixture(scope="module")
def ours(sections):
    return {r.id.removeprefix("ruderfer."): r for s in sections.values() for r in s.results}


def test_every_testable_claim_is_answered_by_the_section_that_it_names(sections):
    answered = {r.id: name for name, s in sections.items() for r in s.results if r.evidence}
    assert answered == {c.id: c.section for c in CLAIMS.values() if c.kind != "untestable"}


def test_the_named_compounds_recover_their_planted_causes(ours, sections):
    assert min(ours["alpha_factor_lod"].estimate.low, ours["niguldipine_lod"].estimate.low) > 40
    assert ours["alpha_factor_transcripts"].estimate.value == 1
    assert ours["niguldipine_transcripts"].estimate.value < 0.75 < ours["niguldipine_markers"].estimate.low
    for name in [
        "copper_cup1",
        "pentachlorophenol_pho84",
        "tetrachloroisophthalonitrile_pho84",
        "ste2_mating",
    ]:
        assert ours[f"{name}_lod"].estimate.low > 4
    assert ours["pho84_compounds"].ours == 2
    assert ours["fccp_gain"].estimate.low > 0
    assert (ours["fccp_ydl185w"].ours, ours["fccp_ymr064w"].ours) == (1, 0)
    assert "pentachlorophenol 72 h 9 µM" in list(sections["named_compounds"]["named_compounds"]["drug"])


def test_doses_of_a_compound_count_once(screen, ours):
    assert (len(screen.design.trials), ours["markers_accuracy"].compounds) == (11, 10)


def test_without_the_whole_table_its_claims_are_not_run_and_one_compound_is_an_anecdote(panel):
    screen = screened(replace(panel, name="yeast"), drugs=list(panel.response.columns[3:5]), sizes=[500])
    for skipped in (study.copper(screen), study.named_compounds(screen)):
        assert skipped.not_run
        assert "perlstein" in skipped.reason
    assert "anecdote" in screen.text
    assert {r.compounds for r in study.by_size(screen).results if r.evidence} == {1}


def test_a_substitute_panel_does_not_wait_for_the_whole_table(panel):
    screen = screened(replace(panel, name="bloom"), drugs="FCCP 48 h 2 µM", sizes=[10], n_folds=2)
    assert not study.named_compounds(screen).not_run


def test_the_summary_follows_the_data(panel):
    def told(drug):
        screen = screened(panel, drugs=drug, sizes=[1, 5], n_folds=3, n_permutations=19, n_random_draws=1)
        parts = screen, study.baselines(screen), study.permutation_test(screen), study.marker_share(screen)
        return study.answer(*parts).text, study.summary(*parts).text

    answer, summary = told("Niguldipine 48 h 20 µM")
    assert "Markers are better than transcripts, as in the paper" in answer
    assert "transcripts are not clearly better than chance, while markers are better than chance" in summary
    answer, summary = told("FCCP 48 h 2 µM")
    assert "the reverse of the paper" in answer
    assert "larger class: transcripts are better than that, while markers" in summary


def test_a_named_compound_that_was_not_analysed_is_said_to_be_absent(panel):
    screen = screened(panel, drugs="FCCP 48 h 2 µM", sizes=[10], n_folds=2)
    assert "alpha factor, niguldipine" in study.named_compounds(screen).text
    assert not study.copper(screen).not_run


def test_the_papers_arithmetic(ours):
    names = ["sets_kept_sum", "responses_tested", "all_features", "transcript_group"]
    assert [ours[name].ours for name in names] == [333 - 107, 333 - 107, 6229 + 2894, 80]


def test_classes_lie_half_an_sd_from_the_mean(panel, screen):
    for drug, calls in screen["predictions"].groupby("drug"):
        z = (panel.response[drug] - panel.response[drug].mean()) / panel.response[drug].std()
        expected = z[z.abs() >= 0.5].map(lambda value: "sensitive" if value > 0 else "resistant")
        assert dict(zip(calls["sample"], calls["observed"], strict=True)) == expected.to_dict()


def test_no_usable_response_names_the_remedy(panel):
    with pytest.raises(InputError, match=r"needs 40 of each\. Lower class_cut"):
        screened(panel, fewest_in_class=40)


def plain_margins(X, y, train, test, n):
    linear = make_pipeline(MinMaxScaler(), SVC(kernel="linear", tol=1e-8)).fit(X[train], y[train])
    best = np.argsort(-(linear[-1].coef_[0] ** 2))[:n]
    radial = make_pipeline(MinMaxScaler(), SVC(C=2, gamma=1 / n, tol=1e-8)).fit(X[train][:, best], y[train])
    return radial.decision_function(X[test][:, best])


def test_the_nested_chain_agrees_with_scikit_learn(panel):
    sizes = [1, 5, 20]
    screen = screened(panel, drugs="inert 0 48 h 1 µM", sizes=sizes, C=2, gamma=1, n_folds=4)
    analysis, (trial,), fit = screen.design.analysis, screen.design.trials, screen.fits[0]["transcripts"]
    X, y = analysis.features("transcripts", trial.rows), trial.y
    for train, test in trial.splits:
        inner = splits_of(analysis.folds_for_n(y[train], None))
        right = [
            sum(((plain_margins(X, y, train[a], train[b], n) > 0) == y[train[b]]).sum() for a, b in inner)
            for n in sizes
        ]
        expected = np.column_stack([plain_margins(X, y, train, test, n) for n in sizes])
        np.testing.assert_allclose(fit.scores[test], expected, atol=0.01)
        np.testing.assert_allclose(fit.nested[test], expected[:, np.argmax(right)], atol=0.01)


def rescreened(screen, trials):
    p = screen.design.p.model_copy(update={"n_permutations": 0})
    return study.screen(replace(screen.design, trials=trials, p=p))


def test_held_out_classes_never_change_their_predictions(screen):
    trial = screen.design.trials[5]
    test, y = trial.splits[0][1], trial.y.copy()
    y[test] = 1 - y[test]
    (fits,) = rescreened(screen, [replace(trial, y=y)]).fits
    for kind, fit in screen.fits[5].items():
        np.testing.assert_array_equal(fits[kind].scores[test], fit.scores[test])
        np.testing.assert_array_equal(fits[kind].nested[test], fit.nested[test])
        assert not np.array_equal(fits[kind].scores, fit.scores)


def test_a_response_does_not_depend_on_which_others_are_run(panel, screen):
    alone = screened(panel, drugs="FCCP 48 h 2 µM", n_folds=4)["predictions"]
    pd.testing.assert_frame_equal(alone, screen["predictions"].query("drug == 'FCCP 48 h 2 µM'"))


def test_shuffled_profiles_do_not_beat_chance_but_hindsight_and_the_leak_do(panel):
    screen = screened(panel, drugs="inert 1 48 h 1 µM", sizes=[1, 5, 10, 20], n_folds=4, n_permutations=30)
    null, majority = screen.tally.shuffled, screen.tally.table["majority"][0]
    for kind in ("transcripts", "markers"):
        fixed = np.mean([null[f"{kind} {n}"] for n in (1, 5, 10, 20)])
        assert 0.43 < fixed < majority + 0.03
        assert null[f"{kind} best"].mean() > fixed + 0.03
    table = study.baselines(screen)["baselines"].groupby("role")["value"].mean()
    assert table["leak"] > table["headline"] + 0.1


def test_the_permutation_test_finds_a_planted_signal(screen):
    markers = study.permutation_test(screen)["null"].query("test == 'markers'")
    assert markers["observed"].min() == 1
    assert markers["shuffled"].max() < 0.75
    assert set(markers["p"]) == {1 / 6}


def test_head_to_head_counts_follow_from_the_table(sections, ours):
    table = sections["head_to_head"]["head_to_head"]
    lead = table["transcripts"] - table["markers"]
    assert ours["markers_better_by_15"].estimate.value == (lead < -0.15).mean()
    assert ours["mean_transcript_lead"].estimate.value == pytest.approx(lead[lead > 1e-9].mean())
    assert ours["head_to_head_r"].estimate.value == pytest.approx(table["markers"].corr(table["transcripts"]))


def test_the_correlation_with_lod_leaves_out_the_outliers(sections, ours):
    table = sections["linkage_and_accuracy"]["accuracy_by_lod"].query("n_features == 1 and lod <= 40")
    assert len(table) == 9
    assert ours["lod_r_1"].estimate.value == pytest.approx(table["lod"].corr(table["accuracy"]))


def test_the_interval_for_a_difference_of_correlations_has_its_coverage():
    rng, n = np.random.default_rng(0), 40
    covered = []
    for _ in range(400):
        r = np.corrcoef(rng.multivariate_normal([0] * 3, [[1, 0.6, 0.3], [0.6, 1, 0.7], [0.3, 0.7, 1]], n).T)
        found = difference_of_correlations(fisher(r[0, 1], n), fisher(r[0, 2], n), r[1, 2])
        covered.append(found.holds(0.3))
    assert 0.92 < np.mean(covered) < 0.98


def test_one_marker_falls_far_below_a_coin_only_by_leaving_one_out():
    screen = screened(load_panel("gdsc"), drugs="LMB_AB2", sizes=[1], C=1, gamma=1)
    (trial,), table = screen.design.trials, screen.tally.table
    X, y = screen.design.analysis.features("markers", trial.rows), trial.y
    right = []
    for k in range(len(y)):
        rest = np.arange(len(y)) != k
        varying = np.flatnonzero(np.ptp(X[rest], axis=0))
        r = stats.pearsonr(X[rest][:, varying], y[rest, None]).statistic
        best = np.abs(r).round(9).argmax()
        right.append((X[k, varying[best]] == (r[best] > 0)) == y[k])
    assert table["single marker"][0] == pytest.approx(np.mean(right))
    assert np.mean(right) < 0.1 < 0.3 < table["single marker in folds"][0]
    assert "trap" in study.single_marker(screen).text


def test_scaling_to_the_range_favours_markers_even_when_shuffled(panel):
    screen = screened(panel, drugs="inert 0 48 h 1 µM", sizes=[20], n_folds=2, n_permutations=9)
    share = study.marker_share(screen)["marker_share"].set_index(["scaling", "profiles"])["marker_share"]
    assert share["scaled to 0–1", "shuffled"] > share["z-scored", "shuffled"] + 0.1


@pytest.mark.parametrize("k", [0, 3, 20])
def test_shares_have_the_exact_binomial_interval(k):
    np.testing.assert_allclose(share_of(k / 20, 20), (k / 20, *binomtest(k, 20).proportion_ci()), atol=1e-9)


def test_copies_of_a_response_do_not_narrow_an_interval(screen):
    trials, right = screen.tally.trials[3:5], screen.tally.right[3:5]
    once, thrice = (Tally(trials * k, right * k, seed=0).accuracy("x", "markers 10") for k in (1, 3))
    np.testing.assert_allclose(once.estimate, thrice.estimate)
    assert once.estimate.high - once.estimate.low > 0.1


def test_a_mean_over_compounds_has_the_t_interval(screen):
    among = np.arange(11) != 3
    lod = screen.tally.lod
    expected = stats.ttest_1samp(lod[among], 0).confidence_interval()
    np.testing.assert_allclose(screen.tally.mean(lod, among)[1:], expected)


@pytest.mark.parametrize(("k", "kind"), [(6, "markers"), (8, "transcripts")])
def test_one_changed_prediction_stays_within_every_tolerance(screen, sections, k, kind):
    trial, fit = screen.design.trials[k], screen.fits[k][kind]
    scores = fit.scores.copy()
    scores[0] *= -1
    right = [*screen.tally.right]
    right[k] = {**right[k], **replace(fit, scores=scores).measures(trial, kind)}
    changed = replace(screen, tally=replace(screen.tally, right=right))
    moved = 0
    for section in (study.by_size, study.hindsight, study.linkage_and_accuracy, study.head_to_head):
        for before, after in zip(sections[section.__name__].results, section(changed).results, strict=True):
            distance = np.nan_to_num(np.abs(np.subtract(before.estimate, after.estimate))).max()
            assert distance <= before.tolerance + 1e-9, before.id
            moved += distance > 0
    assert moved > 10


def test_the_learning_curve_needs_spare_samples(panel, screen):
    assert isinstance(study.learning_curve(screen), Skipped)
    small = screened(panel, drugs="FCCP 48 h 2 µM", n_samples=30, fewest_in_class=5, sizes=[1], n_folds=3)
    curve = study.learning_curve(small)
    assert isinstance(curve, Section)
    table = curve["learning_curve"].query("features == 'transcripts'")
    assert list(table["samples"]) == [30, 60]
    assert table["value"].iloc[0] == pytest.approx(small.tally.table["transcripts 1"][0])
    assert "transcripts" in figures.learning_curve(curve["learning_curve"]).alt


@pytest.mark.parametrize("published", [lambda name: CLAIMS[name].value, lambda name: None])
def test_figures_mark_published_values_only_if_given_them(sections, published):
    pictures = [
        figures.accuracy_by_size(sections["by_size"]["accuracy_by_size"], published),
        figures.accuracy_by_lod(sections["linkage_and_accuracy"]["accuracy_by_lod"], published),
        figures.head_to_head(sections["head_to_head"]["head_to_head"], published),
        figures.marker_share(sections["marker_share"]["marker_share"], published("ruderfer.marker_share")),
    ]
    for picture in pictures:
        words = " ".join(text.get_text() for text in picture.findobj(lambda x: hasattr(x, "get_text")))
        assert ("published" in words) == (published("ruderfer.strains") is not None)
