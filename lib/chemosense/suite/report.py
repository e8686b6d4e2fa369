"""`index.html` and `claims.csv`, from the executed notebooks in a results folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from chemosense.claims import scorecard
from chemosense.claims.published import claims_of
from chemosense.claims.record import Entry, Record, record_in
from chemosense.claims.verdicts import verdict
from chemosense.data.downloads import registry
from chemosense.figures.claims import published_against_ours
from chemosense.files import write_csv, write_whole
from chemosense.suite import provenance
from chemosense.suite.folder import ResultsFolder
from chemosense.suite.notebooks import tags
from chemosense.suite.overview import overview
from chemosense.suite.pages import render
from chemosense.suite.pins import read_pins
from chemosense.suite.runs import Run, listed_runs, papers, run_named, titles

COLUMNS = ["claim", "run", "published", "ours", "low", "high", "evidence", "verdict"]
_DRAWN = ["chance", "lowest", "highest", "published_low", "published_high"]


def write_report(folder: ResultsFolder) -> None:
    """Report on every run in the folder, whichever command made it."""
    with folder.lock, folder.scratch() as scratch:
        _write(folder, scratch)
        folder.publish(scratch, "index")
        folder.publish(scratch, "claims")


def report_on_kept(kept: ResultsFolder | None) -> str:
    """Give a result that was set aside a report of its own, and say where it is."""
    if kept is None:
        return ""
    write_report(kept)
    return f"The earlier result had other inputs, parameters or versions, and is kept in {kept.path}"


def _write(folder: ResultsFolder, scratch: Path) -> None:
    manifest = folder.manifest
    order = [run.name for run in listed_runs()]
    names = sorted(manifest.runs, key=lambda name: order.index(name) if name in order else len(order))
    executed = {run_named(name, manifest.runs[name].paper): folder.notebook(name) for name in names}
    records = {run: record_in(notebook) if notebook else None for run, notebook in executed.items()}
    claims = claims_table({run: _judged(run, record) for run, record in records.items()})
    drawn = headlines(claims)
    cautioned = [run.name for run, record in records.items() if record and scorecard.cautions(record)]
    starred = drawn["run"].isin(cautioned)
    drawn.loc[starred, "verdict"] += " *"
    page = render(
        "index.html",
        overview=overview({run: record for run, record in records.items() if record}),
        papers={paper: title for paper, title in titles().items() if paper in {run.paper for run in records}},
        pictures={title: published_against_ours(rows) for title, rows in drawn.groupby("paper")},
        starred=set(drawn.loc[starred, "paper"]),
        records=records,
        anchors={run: {tag for c in nb["cells"] for tag in tags(c)} for run, nb in executed.items() if nb},
        scorecard=scorecard,
        manifest=manifest,
        judged=not claims.empty,
        embedded=provenance.embedded_hashes(),
        downloads={name: download.sha256 for name, download in registry().items()},
    )
    write_whole(scratch / "index.html", page)
    write_csv(scratch / "claims.csv", claims[COLUMNS])


def _judged(run: Run, record: Record | None) -> dict[str, Entry]:
    if record:
        return dict(record.judged())
    pinned = read_pins(run.name) or claims_of(run.paper)
    claims = [claim for claim in claims_of(run.paper).values() if claim.id in pinned]
    return {claim.id: Entry(section=claim.section, verdict=verdict(claim, None)) for claim in claims}


def claims_table(runs: Mapping[Run, Mapping[str, Entry]]) -> pd.DataFrame:
    """One row for each claim of each run, in the paper's order."""
    citations = papers()
    rows = [
        {
            "claim": name,
            "run": run.name,
            "published": claim.value,
            "published_low": claim.estimate.low,
            "published_high": claim.estimate.high,
            **entry.model_dump(include={*COLUMNS, *_DRAWN}),
            "paper": citations[run.paper],
            "data": claim.data or run.data,
            "statement": claim.statement,
            "headline": int(claim.headline or 0),
        }
        for run, entries in runs.items()
        for name, claim in (claims_of(run.paper) if entries else {}).items()
        if (entry := entries.get(name))
    ]
    table = pd.DataFrame(rows, columns=[*COLUMNS, *_DRAWN, "paper", "data", "statement", "headline"])
    return table.astype(dict.fromkeys(["published", "ours", "low", "high", *_DRAWN, "headline"], float))


def headlines(claims: pd.DataFrame) -> pd.DataFrame:
    """The headline claims that have both a published value and ours, most important first."""
    chosen = claims[claims["headline"] > 0].dropna(subset=["published", "ours"])
    return chosen.sort_values("headline", kind="stable")
