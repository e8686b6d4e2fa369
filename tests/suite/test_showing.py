"""What the terminal and the report say about a record."""

import json

import pytest

from chemosense.claims import scorecard
from chemosense.claims.published import Claim
from chemosense.claims.record import MIME_TYPE, Entry, Record, record_in
from chemosense.suite.folder import ResultsFolder, RunState
from chemosense.suite.report import write_report
from chemosense.suite.terminal import scorecard_of

HEADLINE = Entry(ours=0.67, low=0.54, high=0.78, evidence="substitute", verdict="consistent")
SUM = Entry(ours=14, evidence="arithmetic", verdict="reproduced")


def judged(headline=HEADLINE, **fields):
    entries = {"balko.line_out_accuracy": headline, "balko.sensitive_chips": SUM}
    return Record(paper="balko2006", panel="gdsc", seed=0, n_permutations=99, entries=entries, **fields)


def notebook_with(record):
    cell = {"cell_type": "code", "source": "", "metadata": {"tags": ["claims-tagged"]}}
    return {"cells": [cell | {"outputs": [{"data": {MIME_TYPE: record}}]}], "metadata": {}}


def everywhere(record, folder):
    """The terminal, the report and the notebook's scorecard."""
    page = report_of(record.model_dump(exclude_defaults=True), folder)
    return [scorecard_of({"run": record}, {}), page, scorecard.bundle(record)["text/html"]]


def report_of(record, folder, run="run"):
    """The page after adding a record, given as the JSON that a notebook holds."""
    (folder / f"{run}.ipynb").write_text(json.dumps(notebook_with(record)))
    ResultsFolder(folder).note(run, RunState(paper=record["paper"]))
    write_report(ResultsFolder(folder))
    return (folder / "index.html").read_text(encoding="utf-8")


def test_doubts_stand_beside_the_answer_as_text(tmp_path):
    doubt = "The column <b>IC50</b> was read as logs."
    record = Record(
        paper="balko2006", panel="own", seed=0, n_permutations=19, answer="A signal.", doubts=[doubt]
    )
    assert f"  A signal.\n  Check: {doubt}\n" in scorecard_of({"run": record}, {})
    after_the_answer = report_of(record.model_dump(), tmp_path).partition("A signal.")[2]
    assert (
        "The column &lt;b&gt;IC50&lt;/b&gt; was read as logs." in after_the_answer.partition("<details>")[0]
    )


def test_other_parameters_are_named_wherever_a_verdict_is_shown(tmp_path):
    assert not [text for text in everywhere(judged(), tmp_path) if "These verdicts" in text]
    terminal, *pages = everywhere(judged(changed={"fdr": "0.5", "go_term": "<b>"}), tmp_path)
    assert "default analysis: fdr = 0.5, go_term = <b>." in terminal
    for page in pages:
        assert "default analysis: fdr = 0.5, go_term = &lt;b&gt;." in page


def test_a_verdict_that_depends_on_choices_shows_their_range(tmp_path):
    entry = HEADLINE.model_copy(update={"verdict": "depends on choices", "lowest": 0.31, "highest": 0.72})
    for text in everywhere(judged(entry), tmp_path):
        assert "depends on choices (0.31 to 0.72)" in text


def test_a_claim_links_to_its_cell_or_else_its_page_and_gives_its_reason(tmp_path):
    for section, link in {"tagged": "run.html#claims-tagged", "other": "run.html"}.items():
        entry = HEADLINE.model_copy(update={"section": section, "reason": "so it is"})
        page = report_of(judged(entry).model_dump(), tmp_path)
        assert f'<a href="{link}">Accuracy when a cell line is left out</a>' in page
        assert "<small>so it is</small>" in page


def test_claims_stand_in_the_papers_order_whatever_the_records():
    record = judged()
    record.entries = {"balko.duke_resected": HEADLINE, **record.entries, "balko.tracks_phospho": HEADLINE}
    assert [claim.where for claim, _ in scorecard.judged(record)] == [
        "Abstract",
        "Results: validation",
        "Methods",
    ]


@pytest.mark.parametrize(
    ("printed", "n", "shown"),
    [
        ("420/3725", "3725", "0.113 (420/3725)"),
        ("22/226", "89", "0.0973 (22/226, n = 89)"),
        ("9e3", "", "9,000"),
    ],
)
def test_a_published_value_is_in_our_unit(printed, n, shown):
    claim = Claim("x", "", "", "estimate", printed, statistic="share" if n else "", n=n)
    assert scorecard.row(claim, HEADLINE)["published"] == shown


def test_arithmetic_is_counted_apart_and_once_for_a_paper_with_two_runs(tmp_path):
    record = judged()
    assert scorecard.counts(record) == {"consistent": 1}
    report_of(record.model_dump(), tmp_path, "first")
    page = report_of(record.model_dump(), tmp_path, "second")
    assert page.count("add up to the printed total") == 1
    for text in (page, scorecard_of({"first": record, "second": record}, {})):
        assert text.count("1 of 1 figures follow") == 1


def test_a_record_from_before_these_rules_keeps_its_verdicts_and_says_so(tmp_path):
    written = judged(HEADLINE.model_copy(update={"verdict": "differs"})).model_dump(exclude_defaults=True)
    assert not scorecard.cautions(record_in(notebook_with(written)))
    del written["edition"]
    page = report_of(written, tmp_path)
    assert "differs (lower)" in page
    assert "an earlier version" in page
