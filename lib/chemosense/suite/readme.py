"""The README's headline table and picture, made from the pins of the committed runs."""

import re

from chemosense.claims import scorecard
from chemosense.claims.published import claims_of
from chemosense.figures.claims import published_against_ours
from chemosense.figures.style import Picture
from chemosense.files import write_whole
from chemosense.locations import NOTEBOOKS
from chemosense.suite.pins import read_pins
from chemosense.suite.report import claims_table, headlines
from chemosense.suite.runs import listed_runs, papers

README = NOTEBOOKS.parent / "README.md"
PICTURE = NOTEBOOKS.parent / "docs" / "headlines.png"
_GENERATED = re.compile(r"(?<=<!-- headlines: written by `make pin` -->\n).*?(?=<!-- end -->)", re.DOTALL)


def table() -> str:
    """In Markdown, each paper's first headline claim on each of its panels."""
    lines = ["| paper | claim | published | panel | ours (95% interval) | verdict |", "|---" * 6 + "|"]
    for run in listed_runs():
        pins, claims = read_pins(run.name), claims_of(run.paper).values()
        first = next((claim for claim in claims if claim.headline == "1" and claim.id in pins), None)
        if first is None:
            continue  # An example answers no claim, and a new run has no pins yet.
        row = scorecard.row(first, pins[first.id])
        paper = f"[{papers()[run.paper].replace(' et al.', '')}](notebooks/{run.notebook.name})"
        panel = f"{run.panel} ({row['evidence']})"
        ours = f"{row['ours']} ({row['95% interval']})" if row["95% interval"] else row["ours"]
        lines.append(
            f"| {' | '.join([paper, row['claim'], row['published'], panel, ours, row['verdict']])} |"
        )
    return "\n".join(lines) + "\n"


def picture() -> Picture:
    """The headline claims of the committed runs, published against ours."""
    runs = {run.name: (run.paper, read_pins(run.name)) for run in listed_runs() if run.committed}
    drawn = published_against_ours(headlines(claims_table(runs)), "Published against ours")
    assert drawn is not None
    return drawn


def with_table(text: str) -> str:
    """The README's text with a current table."""
    updated, found = _GENERATED.subn(lambda _: table(), text)
    if found != 1:
        raise ValueError("README.md has lost the comments that mark its headline table.")
    return updated


def update() -> None:
    """Rewrite the table and the picture."""
    write_whole(README, with_table(README.read_text(encoding="utf-8")))
    write_whole(PICTURE, picture().png())
