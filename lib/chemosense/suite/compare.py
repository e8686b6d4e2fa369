"""`chemosense compare`: fit what the cache lacks, then write the tables and the page."""

import sys
from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from chemosense.data.panel import Panel
from chemosense.evaluation.parallel import Workers
from chemosense.figures import compare as figures
from chemosense.files import write_csv, write_whole
from chemosense.studies import opening
from chemosense.studies.compare.contestants import RIDGE, Contest, fit
from chemosense.studies.compare.finding import finding
from chemosense.studies.compare.inference import FEWEST_DRUGS_TO_GENERALISE
from chemosense.studies.compare.lines import Lines, prepare
from chemosense.studies.compare.parameters import Parameters
from chemosense.studies.compare.plan import NEW_LINES, plan
from chemosense.studies.compare.scoring import CHANCE
from chemosense.studies.compare.tables import OVERALL, TABLES, baselines, part, tabulate
from chemosense.suite import provenance
from chemosense.suite.cache import Cache
from chemosense.suite.folder import ResultsFolder
from chemosense.suite.pages import render
from chemosense.suite.report import REPORT_FILES, write_report
from chemosense.wording import count, listed, two

CACHE = "compare-cache"
_FILES = ("index.html", "methods.png", *(f"{name}.csv" for name in TABLES))


def run_comparison(parameters: Mapping[str, Any], out: Path, workers: Workers) -> int:
    """Compare into `out/compare/`, resuming from `out/compare-cache/`. Returns the exit status."""
    p = Parameters(**parameters)
    folder, cache = ResultsFolder(out), Cache(out / CACHE)
    has_report = "index.html" in folder.manifest.files
    folder.check_free([*(f"compare/{name}" for name in _FILES), *(REPORT_FILES if has_report else ())])

    panel = opening.load(p)
    lines = prepare(panel, p)
    contest, units = Contest.of(lines, p), plan(lines, p)
    fits = cache.map(workers, fit, contest, units, "Comparing")
    if cache.reused:
        print(f"compare: {cache.reused} of {len(units)} units came from {cache.path}", file=sys.stderr)
    tables = tabulate(lines, contest.methods, units, fits)

    with folder.scratch() as scratch:
        for name, table in tables.items():
            write_csv(scratch / "compare" / f"{name}.csv", table)
        _write_page(scratch / "compare", tables, panel, lines, p)
        folder.publish(scratch, "compare")
    if has_report:
        write_report(folder)
    said = (_subset(lines), *finding(tables), _copies(lines, most=5), *panel.doubts)
    print("\n\n".join(fill(text, 110) for text in said if text))
    print(f"\nComparison: {out / 'compare' / 'index.html'}")
    return 0


def _n_tested(lines: Lines) -> int:
    return int(lines.response[lines.drugs].notna().any(axis=1).sum())


def _subset(lines: Lines) -> str:
    drugs = f"{len(lines.drugs):,} of {lines.response.shape[1]:,} drugs"
    return (
        f"This is a subset: {drugs} and {_n_tested(lines):,} of {lines.of_lines:,} lines."
        if lines.is_subset
        else ""
    )


def _copies(lines: Lines, most: int) -> str:
    if not lines.copies:
        return ""
    pairs = listed((f"{first} ≈ {other}" for first, other in lines.copies), most)
    return f"Near-copies were averaged into one line, so that none is predicted from its twin: {pairs}."


def _write_page(
    folder: Path, tables: Mapping[str, pd.DataFrame], panel: Panel, lines: Lines, p: Parameters
) -> None:
    methods, curves = tables["summary"]["method"].unique().tolist(), tables["learning_curves"]
    base, *other_baselines = baselines(methods)
    main = figures.methods(tables["summary"], base, subset=lines.is_subset)
    tested = lines.response[lines.drugs].notna().any(axis=1)
    drug_scores = part(tables["scores"], NEW_LINES, OVERALL)
    drug_tests = tables["drug_tests"][tables["drug_tests"]["against"] == base]
    first_tests = part(drug_tests, NEW_LINES, OVERALL)
    page = render(
        "compare.html",
        panel=panel,
        lines=lines,
        subset=_subset(lines),
        copies=_copies(lines, most=len(lines.copies)),
        count=count,
        n_tested=_n_tested(lines),
        labels=lines.labels[tested].nunique().to_dict(),
        methods=methods,
        scopes=set(tables["summary"]["scope"]),
        tests=tables["summary"].groupby("test", sort=False)["drugs"].max().to_dict(),
        p=p,
        finding=finding(tables),
        baseline=base,
        main=main,
        means={metric: _means(tables["summary"], metric) for metric in CHANCE},
        differences=figures.differences(tables["differences"], [base, *other_baselines, RIDGE]),
        drugs=figures.drugs(first_tests),
        tallies=_tallies(drug_tests),
        each_drug=_each_drug(drug_scores, first_tests),
        curves=None if curves.empty else figures.learning_curves(curves),
        n_detailed=curves["drug"].nunique(),
        generalises=FEWEST_DRUGS_TO_GENERALISE,
        tables={name: holds for name, holds in TABLES.items() if len(tables[name])},
        given={name: getattr(p, name) for name in sorted(p.model_fields_set)},
        hashes=provenance.input_hashes(dict(p)) if panel.is_own else provenance.embedded_hashes(),
        versions=provenance.versions(),
    )
    write_whole(folder / "index.html", page)
    if main:
        write_whole(folder / "methods.png", main.png())


def _by_question(table: pd.DataFrame, cell: Any) -> list[dict[str, str]]:
    """A row for each test and scope, and a column for each method, filled by `cell(its rows)`."""
    return [
        {"test": f"{test}, {scope}"}
        | {str(method): cell(rows) for method, rows in question.groupby("method", sort=False)}
        for (test, scope), question in table.groupby(["test", "scope"], sort=False)
    ]


def _means(summary: pd.DataFrame, metric: str) -> list[dict[str, str]]:
    return _by_question(summary[summary["metric"] == metric], lambda rows: two(rows["score"].item()))


def _tallies(tests: pd.DataFrame) -> list[dict[str, str]]:
    results = ("better", "undecided", "worse")
    return _by_question(tests, lambda rows: " / ".join(str((rows["result"] == r).sum()) for r in results))


def _each_drug(scores: pd.DataFrame, tests: pd.DataFrame) -> list[dict[str, str]]:
    marks = tests.set_index(["drug", "method"])["result"].map({"better": " ▲", "worse": " ▼"}).dropna()
    return [
        {"drug": str(drug)}
        | {row.method: two(row.score) + marks.get((drug, row.method), "") for row in rows.itertuples()}
        for drug, rows in scores.groupby("drug")
    ]
