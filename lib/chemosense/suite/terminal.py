"""The scorecard, as plain text."""

from collections.abc import Mapping, Sequence
from textwrap import fill, indent, shorten

from chemosense.claims import scorecard
from chemosense.claims.record import Record
from chemosense.suite.overview import overview
from chemosense.suite.runs import papers, run_named

_WIDTH = 110


def columns(rows: Sequence[Mapping[str, str]]) -> str:
    """Rows that share their keys, aligned under a header.

    >>> print(columns([{"run": "balko-gdsc", "ours": "0.81"}]))
    run         ours
    balko-gdsc  0.81
    """
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def scorecard_of(records: Mapping[str, Record | None], not_run: Mapping[str, str]) -> str:
    """Each run's headline claims and counts of verdicts, or its answer, and all that was not run."""
    done = {run_named(name, record.paper): record for name, record in records.items() if record}
    blocks = [_block(f"{run.title} ({run.name})", record) for run, record in done.items()]
    sums = {r.paper: line for r in records.values() if r and (line := scorecard.arithmetic_summary(r))}
    if sums:
        lines = [_wrapped(f"{papers()[paper]}: {line}") for paper, line in sums.items()]
        blocks.append("\n".join(["Each paper's own arithmetic, counted apart", *lines]))
    blocks += [f"{name}: not run\n{_wrapped(reason)}" for name, reason in not_run.items()]
    if (said := overview(done)).lines:
        lines = [*(f"{papers()[paper]}. {line}" for paper, line in said.lines.items()), said.together]
        blocks.append("\n".join(["What holds up", *map(_wrapped, filter(None, lines))]))
    return "\n" + "\n\n".join(blocks) + "\n"


def _block(name: str, record: Record) -> str:
    headlines = scorecard.rows(record, headlines_only=True)
    doubts = [_wrapped(f"Check: {doubt}") for doubt in record.doubts]
    answer = [_wrapped(part) for part in record.answer.split("\n\n")]
    if not scorecard.counts(record):
        return "\n".join([name, *answer, *doubts])
    for row in headlines:
        row["claim"] = shorten(row["claim"], 60, placeholder="…")
        del row["why"]
    absent = [_wrapped(f"Not run: {reason}") for reason in dict.fromkeys(record.not_run.values())]
    cautions = map(_wrapped, scorecard.cautions(record))
    counts, table = _wrapped(scorecard.summary(record)), indent(columns(headlines), "  ")
    asked = [*answer, ""] if "drugs" in record.changed else []
    return "\n".join([name, *asked, counts, *cautions, table, *doubts, *absent])


def _wrapped(text: str) -> str:
    return fill(text, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
