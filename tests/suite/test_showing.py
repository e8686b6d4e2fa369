"""What the terminal and the report say about a record."""

import json

from chemosense.claims.record import MIME_TYPE, Record
from chemosense.suite.folder import ResultsFolder, RunState
from chemosense.suite.report import write_report
from chemosense.suite.terminal import scorecard_of


def report_of(record, folder):
    """The page for a record, given as the JSON that a notebook holds."""
    (folder / "run.ipynb").write_text(json.dumps({"cells": [{"outputs": [{"data": {MIME_TYPE: record}}]}]}))
    ResultsFolder(folder).note("run", RunState(paper=record["paper"]))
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
