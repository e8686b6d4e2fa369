"""`index.html` and `claims.csv`, from the executed notebooks in a results folder."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from chemosense.claims import scorecard
from chemosense.claims.published import claims_of
from chemosense.claims.record import Entry, Record
from chemosense.claims.verdicts import verdict
from chemosense.data.downloads import registry
from chemosense.figures.claims import published_against_ours
from chemosense.files import write_csv, write_whole
from chemosense.suite import provenance
from chemosense.suite.folder import Manifest, ResultsFolder
from chemosense.suite.pages import render
from chemosense.suite.pins import read_pins
from chemosense.suite.runs import listed_runs, papers

REPORT_FILES = ("index.html", "claims.csv")
COLUMNS = ["claim", "run", "published", "ours", "low", "high", "evidence", "verdict"]
_DRAWN = ["chance", "lowest", "highest", "published_low", "published_high"]


def write_report(folder: ResultsFolder) -> None:
    """Report on every run in the folder, earlier ones included."""
    manifest = folder.manifest
    order = [run.name for run in listed_runs()]
    names = sorted(manifest.runs, key=lambda name: order.index(name) if name in order else len(order))
    records = {name: folder.record(name) for name in names}
    claims = claims_table({name: _judged(name, manifest.runs[name].paper, records[name]) for name in names})
    page = render(
        "index.html",
        papers=list(_papers(manifest, records, claims)),
        judged=not claims.empty,
        compared="compare/index.html" in manifest.files,
        embedded=provenance.embedded_hashes(),
        downloads={name: download.sha256 for name, download in registry().items()},
    )
    with folder.scratch() as scratch:
        write_whole(scratch / "index.html", page)
        write_csv(scratch / "claims.csv", claims[COLUMNS])
        folder.publish(scratch, "index")
        folder.publish(scratch, "claims")


def _judged(run: str, paper: str, record: Record | None) -> tuple[str, dict[str, Entry]]:
    if record:
        return paper, dict(record.judged())
    pinned = read_pins(run) or claims_of(paper)
    claims = [claim for claim in claims_of(paper).values() if claim.id in pinned]
    return paper, {claim.id: Entry(section=claim.section, verdict=verdict(claim, None)) for claim in claims}


def claims_table(runs: Mapping[str, tuple[str, Mapping[str, Entry]]]) -> pd.DataFrame:
    """One row for each claim of each run, from a run's name, its paper and its entries."""
    citations = papers()
    rows = [
        {
            "claim": name,
            "run": run,
            "published": claim.value,
            "published_low": claim.estimate.low,
            "published_high": claim.estimate.high,
            **entry.model_dump(include={*COLUMNS, *_DRAWN}),
            "paper": citations[paper],
            "panel": run.partition("-")[2],
            "statement": claim.statement,
            "headline": int(claim.headline or 0),
        }
        for run, (paper, entries) in runs.items()
        for name, entry in entries.items()
        if (claim := claims_of(paper).get(name))
    ]
    table = pd.DataFrame(rows, columns=[*COLUMNS, *_DRAWN, "paper", "panel", "statement", "headline"])
    return table.astype(dict.fromkeys(["published", "ours", "low", "high", *_DRAWN, "headline"], float))


def headlines(claims: pd.DataFrame) -> pd.DataFrame:
    """The headline claims that have both a published value and ours, most important first."""
    chosen = claims[claims["headline"] > 0].dropna(subset=["published", "ours"])
    return chosen.sort_values("headline", kind="stable")


def _papers(
    manifest: Manifest, records: Mapping[str, Record | None], claims: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    for paper, title in papers().items():
        runs = [
            _run(name, manifest, record)
            for name, record in records.items()
            if manifest.runs[name].paper == paper
        ]
        if not runs:
            continue
        drawn = headlines(claims[claims["paper"] == title]).drop(columns="paper")
        starred = drawn["run"].isin([run["name"] for run in runs if run.get("cautions")])
        drawn.loc[starred, "verdict"] += " *"
        with_sums = [r for run in runs if (r := run["record"]) and scorecard.arithmetic_summary(r)]
        yield {
            "id": paper,
            "title": title,
            "runs": runs,
            "picture": published_against_ours(drawn, "Published against ours") if len(drawn) else None,
            "starred": starred.any(),
            "arithmetic": scorecard.rows(with_sums[0], arithmetic=True) if with_sums else [],
            "arithmetic_summary": scorecard.arithmetic_summary(with_sums[0]) if with_sums else "",
        }


def _run(name: str, manifest: Manifest, record: Record | None) -> dict[str, Any]:
    about = next((run.about for run in listed_runs() if run.name == name), "")
    run = {"name": name, "about": about, "state": manifest.runs[name], "record": record}
    if record is None:
        return run
    return run | {
        "rows": scorecard.rows(record),
        "headlines": scorecard.rows(record, headlines_only=True),
        "cautions": scorecard.cautions(record),
        "counts": scorecard.counts(record),
        "tables": [file for file in manifest.files if file.startswith(f"{name}/")],
    }
