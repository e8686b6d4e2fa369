"""The opening lines follow the verdicts, whatever they are."""

import pytest

from chemosense.claims.published import claims_of
from chemosense.claims.record import Entry, Record
from chemosense.suite.overview import overview
from chemosense.suite.runs import papers, run_named

MARKERS, LINES = "ruderfer.markers_accuracy", "balko.line_out_accuracy"


def said(runs, ours=0.6, **fields):
    """The overview of runs, each given as its verdicts by claim."""
    records = {}
    for name, verdicts in runs.items():
        paper = next(paper for paper in papers() if paper.startswith(name.partition("-")[0]))
        entries = {id: Entry(ours=ours, evidence="substitute", verdict=word) for id, word in verdicts.items()}
        record = Record(paper=paper, panel="", seed=0, n_permutations=0, entries=entries, **fields)
        records[run_named(name, paper)] = record
    return overview(records)


@pytest.mark.parametrize(
    ("verdict", "words", "total"),
    [
        ("reproduced", "it holds that", "holds in 2 of 2 tests."),
        ("consistent", "it holds that", "holds in 2 of 2 tests."),
        ("inconclusive", "it is unclear whether", "holds in 1 of 2 tests and is unclear in 1."),
        ("depends on choices", "it depends on choices in the analysis whether", "is unclear in 1."),
        ("differs", "we do not find that", "holds in 1 of 2 tests and is not found in 1."),
    ],
)
def test_each_verdict_has_its_words_and_its_count(verdict, words, total):
    lines, together = said({"balko-gdsc": {LINES: verdict}, "ruderfer-bloom": {MARKERS: "consistent"}})
    assert lines["balko2006"].startswith(f"On GDSC lung cell lines (a substitute), {words} a gene signature")
    assert lines["balko2006"].endswith("(60% against 88%).")
    assert total in together


def test_a_claim_is_told_once_from_the_first_run_that_scores_it():
    verdicts = {"yeast": "described", "bloom": "differs", "gdsc": "consistent"}
    line = said({f"ruderfer-{panel}": {MARKERS: v} for panel, v in verdicts.items()}).lines["ruderfer2009"]
    assert line.startswith("On other yeast strains (a substitute), we do not find")
    assert line.count("On ") == 1


def test_tumours_are_not_called_cell_lines():
    line = said({"balko-gdsc": {"balko.tracks_phospho": "consistent"}}).lines["balko2006"]
    assert line.startswith("On TCGA lung tumours")


def test_with_nothing_scored_it_counts_and_other_parameters_are_named():
    lines, together = said({"ruderfer-yeast": {MARKERS: "described"}}, changed={"seed": "1"})
    assert lines["ruderfer2009"].endswith(
        "1 described. These verdicts are not those of the default analysis: seed = 1."
    )
    assert not together


@pytest.mark.parametrize("ours", [0.5, None])
@pytest.mark.parametrize("paper", papers())
def test_every_gist_can_be_told(paper, ours):
    gists = {claim.id: claim.gist for claim in claims_of(paper).values() if claim.gist}
    line = said({paper: dict.fromkeys(gists, "inconclusive")}, ours).lines[paper]
    assert all(gist.partition(" (")[0] in line for gist in gists.values())
    assert "{" not in line
