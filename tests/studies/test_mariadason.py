"""The Mariadason study on GDSC's colorectal lines, against plain versions of its steps."""

import re
from dataclasses import replace

import nbformat
import numpy as np
import pytest
from chemosense.studies.mariadason.association import correlate, textbook_p
from chemosense.studies.mariadason.checks import label_alone, nested
from chemosense.studies.mariadason.gene_lists import over_subsets, signs
from chemosense.studies.mariadason.markers import rival
from chemosense.studies.mariadason.prediction import line_of_equality
from chemosense.studies.mariadason.related_drugs import what_is_left
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chemosense.claims.published import claims_of
from chemosense.data.gdsc import gdsc
from chemosense.evaluation.metrics import correlation
from chemosense.locations import NOTEBOOKS
from chemosense.sections import Section
from chemosense.studies import mariadason as study

QUICK = study.Parameters(n_permutations=2, n_random=3, fewest_genes=40, most_genes=50)


@pytest.fixture(scope="module")
def data():
    return gdsc()


@pytest.fixture(scope="module")
def cohort(data):
    return study.cell_lines(data, QUICK)


@pytest.fixture(scope="module")
def jackknifed(cohort):
    return study.jackknife(cohort, QUICK)


def test_the_jackknife_is_the_papers_chain_in_scikit_learn(cohort, jackknifed):
    X, y = cohort.expression, cohort.response["5-Fluorouracil"]
    ours = jackknifed["predictions"].query("drug == '5-Fluorouracil'").set_index("sample")
    for line in X.index[::9]:
        rest, known = X.drop(line), y.drop(line)
        expressed = rest[rest.min().sort_values(ascending=False, kind="stable").index[:3725]]
        genes = expressed.columns[np.argsort(-abs(stats.pearsonr(expressed.T, known, axis=1).statistic))[:50]]
        model = make_pipeline(StandardScaler(), PCA(10, svd_solver="full"), LinearRegression())
        expected = model.fit(rest[genes], known).predict(X.loc[[line], genes])[0]
        assert ours.loc[line, ["observed", "predicted"]].tolist() == pytest.approx([y[line], expected])


def test_a_held_out_response_never_changes_its_prediction(cohort):
    problem = replace(cohort.problems[0], splits=cohort.problems[0].splits[:2])
    general = np.linspace(-1, 1, len(problem.y))

    def predictions(q):
        return np.column_stack(
            [q.evaluate([10, 50]).scores, nested(q, [10, 50]), what_is_left(q, general)[1]]
        )

    y = problem.y.copy()
    y[problem.splits[0][1]] += 100
    before, after = predictions(problem), predictions(replace(problem, y=y))
    np.testing.assert_array_equal(before[0], after[0])
    assert (before[1] != after[1]).all()


def test_a_shuffle_gives_each_line_another_lines_profile(cohort):
    problem = cohort.problems[0]
    order = np.random.default_rng(0).permutation(len(problem.y))
    moved = replace(problem, X=problem.X[order])
    np.testing.assert_allclose(problem.shuffled(order).evaluate().scores, moved.evaluate().scores)


def test_shuffled_profiles_do_not_beat_chance(cohort):
    rng, problem = np.random.default_rng(0), cohort.problems[0]
    null = [problem.shuffled(rng.permutation(len(problem.y))).score()[0] for _ in range(20)]
    assert np.mean(null) < 0.1 < problem.score()[0]


def test_the_ranked_genes_are_scipys(cohort):
    ranked = study.correlated_genes(cohort, QUICK)["ranked_genes"].query("drug == 'Camptothecin'")
    expected = stats.pearsonr(cohort.expression[ranked["gene"]].T, cohort.response["Camptothecin"], axis=1)
    assert len(ranked) == 3725
    assert ranked["r"].abs().round(8).is_monotonic_decreasing
    np.testing.assert_allclose(ranked[["r", "p"]].T, expected, atol=1e-9)


def test_gene_lists_hold_the_genes_under_alpha():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(30, 400)), rng.normal(size=30)
    r, p = stats.pearsonr(X.T, y, axis=1)
    np.testing.assert_array_equal(signs(X, y, 0.05), np.sign(r) * (p < 0.05))
    np.testing.assert_allclose(textbook_p(r, 30), p)


def test_the_interval_over_subsets_is_the_usual_one_for_a_mean():
    rng = np.random.default_rng(2)
    values = rng.uniform(0.2, 0.8, 46)
    found = over_subsets(
        np.array([rng.choice(values, 30, replace=False).mean() for _ in range(3000)]), 30, 46
    )
    assert found.high - found.value == pytest.approx(1.96 * stats.sem(values), rel=0.05)


def test_the_line_of_equality_is_tested_by_the_extra_sum_of_squares():
    rng = np.random.default_rng(3)
    predicted = rng.normal(size=30)
    observed = 0.7 * predicted + rng.normal(size=30)
    line = stats.linregress(predicted, observed)
    free, tied = (
        np.sum((observed - fit) ** 2) for fit in (line.intercept + line.slope * predicted, predicted)
    )
    p = stats.f.sf((tied - free) / 2 / (free / 28), 2, 28)
    assert line_of_equality(observed, predicted) == pytest.approx((line.intercept, line.slope, p))


def test_a_skewed_variable_is_correlated_by_rank():
    rng = np.random.default_rng(4)
    a = stats.norm.ppf(np.linspace(0.02, 0.98, 30))
    b = rng.permutation(a)
    for other, name, test in [
        (b, "Pearson's r", stats.pearsonr),
        (np.exp(2 * b), "Spearman's ρ", stats.spearmanr),
    ]:
        found, estimate = correlate(a, other, rng)
        assert (found, estimate.value) == (name, pytest.approx(test(a, other).statistic))


@pytest.mark.parametrize(("classes", "nothing"), [(False, 0.0), (True, 0.5)])
def test_a_meaningless_tissue_scores_no_association_on_average(cohort, classes, nothing):
    rng, problem = np.random.default_rng(5), cohort.problems[0]
    y = (problem.y > np.median(problem.y)).astype(float) if classes else problem.y
    problem = replace(problem, y=y, classes=classes)
    scores = [label_alone(problem, rng.integers(3, size=len(y))) for _ in range(40)]
    assert np.mean(scores) == pytest.approx(nothing, abs=0.06)
    assert label_alone(problem, np.zeros(len(y))) == nothing


def test_a_real_tissue_scores_its_correlation_with_response(cohort):
    problem = cohort.problems[0]
    tissue = np.arange(len(problem.y)) % 2
    y = problem.y + 3 * tissue
    assert label_alone(replace(problem, y=y), tissue) == pytest.approx(stats.pearsonr(tissue, y)[0], abs=0.03)


def test_a_useless_signature_does_not_beat_a_useless_marker(cohort, jackknifed):
    problem, fit = cohort.problems[0], jackknifed.fits["5-Fluorouracil"]
    noise = np.random.default_rng(6).normal(fit.observed.mean(), 0.5, len(fit.observed))
    found = rival(problem, replace(fit, predicted=noise), "constant", np.ones(len(noise)))
    assert correlation(fit.observed, found.predicted) == pytest.approx(-1)
    assert found.lead.holds(0)
    errors = [np.mean((fit.observed - guess) ** 2) for guess in (noise, found.predicted)]
    assert found.saved.value == pytest.approx(1 - errors[0] / errors[1])
    assert found.contest.outcome == "does not clearly beat"


def test_the_answer_without_shuffles_claims_nothing_about_chance(data, cohort, jackknifed):
    p = QUICK.model_copy(update={"n_permutations": 0})
    random, shuffled = (step(cohort, jackknifed, p) for step in (study.random_genes, study.shuffles))
    tally, others = study.summary(cohort, shuffled, random), study.readings(data, cohort, jackknifed, p)
    text = study.answer(cohort, jackknifed, random, shuffled, others, tally, p).text
    assert set(tally["contests"]["rival"]) == {"random genes"}
    assert text.count("was not tested against chance") == 2


def test_two_printed_p_values_need_fewer_lines(data):
    fits = study.arithmetic(data)["printed_p_values"].set_index("correlation")["lines that fit"]
    assert fits[fits != 30].to_dict() == {"apoptosis with GI50": 29, "colonies with GI50": 27}


def test_every_testable_claim_is_answered_by_the_section_that_it_names(data, cohort, jackknifed):
    sections = [jackknifed, study.arithmetic(data)]
    sections += [step(cohort) for step in (study.named_genes, study.named_lines)]
    sections += [step(cohort, QUICK) for step in (study.correlated_genes, study.gene_lists, study.two_drugs)]
    sections += [step(cohort, jackknifed) for step in (study.single_markers, study.status)]
    sections += [step(cohort, jackknifed, QUICK) for step in (study.random_genes, study.shuffles)]
    answered = {(made.name, result.id) for made in sections for result in made.results if result.evidence}
    claims = claims_of("mariadason2003").values()
    assert {(c.section, c.id) for c in claims if c.section not in ("", "clustering")} <= answered


@pytest.mark.downloads("ccle_colon.json")
def test_the_tree_is_average_linkage_on_correlation(cohort):
    from scipy.cluster.hierarchy import linkage

    from chemosense.data.colon import ccle_colon

    made = study.clustering(cohort)
    expected = linkage(ccle_colon().loc[made["leaves"]["line"]], "average", "correlation")
    np.testing.assert_allclose(made["tree"], expected)
    assert len(made.results) == 3


def test_a_twin_in_training_inflates_the_jackknife(cohort):
    made = study.twins(cohort, QUICK.model_copy(update={"n_permutations": 20}))
    line_out, family_out = (result.estimate.value for result in made.results)
    assert family_out < 0.1 < line_out


def test_a_drug_that_a_screen_lacks_is_left_out_with_its_reason(data):
    made = study.cell_lines(data, study.Parameters(screen="GDSC1"))
    assert isinstance(made, Section)
    assert "Camptothecin was tested in 0 lines" in made.text


def test_the_exercises_have_the_answers_that_the_study_gives(data):
    def first(**changes):
        return study.cell_lines(data, study.Parameters(**changes))

    def r(**changes):
        return first(**changes).problems[0].score()[0]

    usual = first()
    problem, other = usual.problems[0], first(drugs="Oxaliplatin")
    general = study.general_sensitivity(other, study.Parameters(n_permutations=0))
    expected = [
        [r(), r(screen="GDSC1")],
        [r(n_genes=10), correlation(problem.y, nested(problem, usual.grid))],
        [r(n_components=1), r(n_components=40)],
        [other.problems[0].score()[0], *(result.estimate.value for result in general.results)],
    ]
    last = nbformat.read(NOTEBOOKS / "mariadason2003.ipynb", as_version=4).cells[-1].source
    folded = re.findall(r"<details>(.*?)</details>", last, flags=re.S)
    assert [re.findall(r"\d\.\d\d", text) for text in folded] == [
        [f"{x:.2f}" for x in row] for row in expected
    ]
    assert f"{r(n_components=1):.2f}" == f"{r():.2f}"
    assert general.results[1].estimate.holds(0)
