import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from chemosense.studies.balko.scrutiny import Check
from scipy import stats

from chemosense import DiagonalLDA
from chemosense.claims.published import claims_of
from chemosense.claims.results import Result
from chemosense.data import lung
from chemosense.data.gdsc import gdsc
from chemosense.estimate import Estimate
from chemosense.figures import balko as figures
from chemosense.sections import Section, Skipped
from chemosense.studies import balko as study
from chemosense.studies.balko import conclusion, printed, transfer

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "balko2006.ipynb"
LISTS = ("genesigdb.gmt", "gse31625_log2fc.csv", "gse31625_differential.csv")
ANNOTATIONS = ("kegg.gmt", "tf_motifs.gmt", "hgu133a_probes.RData")
P = study.Parameters(n_permutations=0)


@cache
def run(**changes):
    p = study.Parameters(n_permutations=0, **changes)
    called = study.classes(study.load(p), p)
    return called, study.signature(called, p), study.cross_validation(called, p)


def values(*sections):
    return {result.id: result.estimate.value for made in sections for result in made.results}


def test_training_is_the_outer_thirds_without_the_papers_validation_lines():
    table = run()[0]["classes"].set_index("sample")
    assert table.loc[["PC-14", "H3255", "NCI-H1650"], "class"].eq("sensitive").all()
    assert not table.index.isin(lung.paper_lines().query("role != 'training'")["line"]).any()
    assert table["class"].value_counts().tolist() == [32, 32, 32]
    by_class = table.groupby("class")["response"]
    assert by_class.min()["sensitive"] > by_class.max()["intermediate"] > by_class.max()["resistant"]


def test_the_account_is_of_the_lines_and_drug_that_are_analysed():
    data = study.load(P)
    assert data.samples["lineage"].eq("lung_NSCLC").all()
    assert (list(data.blocks), list(data.response)) == (["transcripts"], ["Erlotinib"])
    assert f"That leaves {len(data.samples)} " in study.account(data).text
    assert "3 of its 5: H1650, PC-9 (GDSC's PC-14), H3255." in run()[0].text


@pytest.mark.parametrize(
    ("area", "expected"), [((0.7, 0.6, 0.8), "yes"), ((0.55, 0.4, 0.7), "not shown"), ((0.3, 0.2, 0.4), "no")]
)
def test_the_summary_holds_each_interval_against_its_own_chance_level(area, expected):
    called, _, validated = run()
    name = next(name for name in conclusion.QUESTIONS if name.startswith("mutants."))
    found = Section(text="", results=[Result(name, Estimate(*area))])
    rivals = Check(text="", found={"Erlotinib": {"random_genes": 0.6, "p_random": 0.4}})
    table = study.summary(validated, study.shuffles(called, P), rivals, found)["summary"]
    assert table["answer"].tolist() == ["not shown", expected]


def test_the_frozen_signature_is_the_estimators_dlda():
    called, fitted, _ = run()
    lead = called.lead
    genes = gdsc().blocks["transcripts"].values[fitted.genes["feature"]]
    margins = study.our_predictor(fitted).margins
    for size, n in (("10", 10), ("all", None)):
        model = DiagonalLDA(n).fit(genes.loc[lead.samples.index], lead.y)
        assert np.allclose(margins[size], model.decision_function(genes))
    X = genes.loc[lead.samples.index].to_numpy()
    assert np.allclose(fitted.genes["t"], stats.ttest_ind(X[lead.y == 1], X[lead.y == 0]).statistic)


def test_no_held_out_class_shapes_its_prediction():
    lead = run()[0].lead
    for train, test in lead.line_out()[::16] + lead.five_folds()[:2]:
        y = lead.y.copy()
        y[test] = 1 - y[test]
        scores = [training.evaluate([(train, test)]).scores for training in (lead, replace(lead, y=y))]
        assert np.array_equal(*scores)


def test_shuffled_profiles_do_not_beat_chance():
    null = study.shuffles(run()[0], study.Parameters(n_permutations=8))["shuffles"]
    assert null.query("test == 'whole signature, shuffled freely'")["shuffled"].mean() == pytest.approx(
        0.5, abs=0.07
    )


def test_the_headline_is_the_share_of_right_calls():
    validated = run()[2]
    calls = validated["predictions"]
    assert validated.headline.value == pytest.approx((calls["observed"] == calls["predicted"]).mean())


def test_the_papers_delta_is_labelled_as_a_leak():
    _, fitted, validated = run()
    assert study.papers_folds(fitted, validated, P)["fold_schemes"]["role"].tolist() == ["headline", "leak"]


def test_the_simulation_is_labelled_and_answers_no_claim():
    made = study.replicate_simulation(run()[0], P)
    assert made.text.startswith("Simulation")
    assert not any(result.evidence for result in made.results)
    assert values(made)["simulation.chip_out"] > 0.9 > 0.6 > values(made)["simulation.line_out"]
    assert figures.simulated_replicates(made["simulated_replicates"]).png()


def test_the_printed_percentages_fix_the_tumour_tables():
    assert printed.duke_tables() == [((9, 2, 22, 7), (29, 8, 2, 1), (28, 8, 3, 1))]
    assert printed.moffitt_table(50) == (12, 1, 2, 4)
    found = values(study.arithmetic(study.load(P)))
    assert found["implied.p_duke_mutants"] == pytest.approx((376992 * 4 + 1947792) / 3838380)
    assert found["implied.p_girard_9"] == pytest.approx(3473 / 2**14)


def test_a_centred_score_ignores_each_genes_level_and_follows_renamed_genes():
    cohort = pd.DataFrame({"RBFOX2": [1.0, 3.0], "EGFR": [4.0, 0.0]})
    weights = pd.Series({"EGFR": 1.0, "RBM9": 5.0})
    assert transfer.centred_score(weights, cohort + np.array([100, -7])).tolist() == [-3.0, 3.0]


def test_another_drug_answers_no_claim():
    called, fitted, validated = run(drugs="Cisplatin")
    assert (called.comparable(0.88), run()[0].comparable(0.88)) == (None, 0.88)
    assert not any(result.evidence for result in (*fitted.results, *validated.results))
    assert isinstance(study.our_predictor(fitted), Skipped)


def test_without_downloads_the_published_genes_are_not_run(monkeypatch, tmp_path):
    monkeypatch.setenv("CHEMOSENSE_MIRROR", str(tmp_path))
    monkeypatch.setenv("CHEMOSENSE_CACHE", str(tmp_path))
    called, fitted, validated = run()
    theirs = study.published_lines(study.published_predictor(fitted))
    assert theirs.not_run
    ours = study.our_lines(study.our_predictor(fitted))
    assert figures.line_calls(study.stacked(ours["held_out_lines"], theirs["held_out_lines_published"])).png()
    text = study.answer(validated, study.shuffles(called, P), study.baselines(called, P), P, theirs).text
    assert "not tested against shuffled" in text
    assert "own genes" not in text


@pytest.mark.downloads(*LISTS, *ANNOTATIONS, "tcga_luad_mutations.rds", "battle_erlotinib.RData")
def test_every_testable_claim_is_answered_by_its_own_section():
    data, (_, fitted, validated) = study.load(P), run()
    ours, published = study.our_predictor(fitted), study.published_predictor(fitted)
    assert set(published.trained_on) == {"NCI-H1650", "PC-14", "H3255", "A549"}
    sections = [fitted, validated, published, study.sam_terms(fitted), study.pathways(published)]
    sections += [study.our_lines(ours), study.published_lines(published), study.arithmetic(data)]
    sections += [study.our_tumours(ours, P), study.published_tumours(published)]
    sections += [study.mutant_tumours(ours, published, P), study.patients(ours, published)]
    assert conclusion.QUESTIONS.keys() <= values(*sections).keys()
    answered = {r.id: made.name for made in sections for r in made.results if r.evidence}
    assert answered == {c.id: c.section for c in claims_of("balko2006").values() if c.kind != "untestable"}


def assert_answer_has(number, *phrases):
    text = "".join(json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"][-1]["source"])
    answer = text.split("<details>")[number].partition("</details>")[0]
    assert [phrase for phrase in phrases if phrase not in answer] == []


def test_exercise_1():
    (_, usual, before), (_, lipid, after) = run(), run(go_term="GO:0006629")
    assert before.headline.holds(after.headline.value)
    assert_answer_has(
        1,
        f"from {len(usual.genes)} genes to {len(lipid.genes)}",
        f"from {before.headline.value:.0%} to {after.headline.value:.0%}",
    )


def test_exercise_2():
    _, strict, validated = run(fdr=0.00025)
    assert_answer_has(
        2,
        f"{len(strict.funnel.called)} genes in place of {len(run()[1].funnel.called)}",
        f"{len(strict.genes)} pass",
        f"is {validated.headline.value:.0%}",
    )


def test_exercise_3():
    free, held = run(drugs="Cisplatin")[2], run(drugs="Cisplatin", fewest_genes=0)[2]
    assert not free["predictions"]["sam_cut"].any()
    assert_answer_has(
        3,
        f"All {len(free.evaluation.folds)} folds",
        f"is {free.headline.value:.0%}",
        f"{held.evaluation.empty.sum()} folds select nothing",
        f"scores {held.headline.value:.0%}",
    )


def test_exercise_4():
    _, fitted, validated = run(drugs="Gefitinib")
    shared = fitted.genes["gene"].isin(run()[1].genes["gene"]).sum()
    assert_answer_has(4, f"{len(fitted.genes)} genes, {shared} are", f"is {validated.headline.value:.0%}")
