"""Repeating a simulated study, and counting how often a promise is kept."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any, TypeVar

import numpy as np
from scipy.stats import sem

from chemosense.assessment import ALPHA
from chemosense.estimate import Estimate
from chemosense.evaluation.intervals import proportion
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream

Found = TypeVar("Found")
LEAST_COVERAGE = 0.9

Intervals = Mapping[str, Estimate]
"""What one study estimates, by kind of interval."""


@dataclass(frozen=True)
class Cell:
    """One figure of a table. It has `failed` if it misses its target by more than sampling error."""

    row: str
    column: str
    text: str
    failed: bool = False


def rate(row: str, column: str, events: Sequence[Any], most: float = 1.0, least: float = 0.0) -> Cell:
    """How often something happened, with its exact 95% interval. Coverage that falls short is in bold."""
    count, runs = int(np.sum(events)), len(events)
    share, low, high = proportion(count, runs)
    text, failed = f"{count}/{runs} ({100 * low:.0f}–{100 * high:.0f}%)", low > most or high < least
    return Cell(row, column, f"**{text}**" if failed or share < least else text, failed)


def coverage(row: str, column: str, found: Sequence[Estimate], truth: float | None = None) -> Cell:
    """How often an interval holds the truth, which by default is the statistic's mean over the studies."""
    given = [each for each in found if not isnan(each.low)]
    target = float(np.mean([each.value for each in given])) if truth is None else truth
    return rate(row, column, [each.holds(target) for each in given], least=LEAST_COVERAGE)


def coverages(
    column: str, studies: Sequence[Intervals], truths: Mapping[str, float] | None = None
) -> Iterator[Cell]:
    """The `coverage` of each kind of interval."""
    for kind in studies[0]:
        yield coverage(kind, column, [study[kind] for study in studies], (truths or {}).get(kind))


def false_discovery_rate(row: str, found: Sequence[tuple[int, int]], n_real: int) -> Iterator[Cell]:
    """From each run's true and false discoveries: the mean share that is false, and the signals found."""
    true, false = np.transpose(found)
    if not n_real:
        yield rate(row, "false discovery rate", list(false > 0), ALPHA)
        return
    shares = false / np.maximum(true + false, 1)
    fdr, margin = shares.mean(), 1.96 * sem(shares)
    yield Cell(
        row, "false discovery rate", f"{fdr:.1%} ± {margin:.1%}, {len(found)} runs", fdr - margin > ALPHA
    )
    yield Cell(row, "signals found", f"{true.sum()}/{n_real * len(found)}")


def repeat(workers: Workers, n: int, study: Callable[..., Found], *settings: Any) -> list[Found]:
    """n runs of `study(*settings, rng)`, each on a stream of its own."""
    return workers.map(_run, (study, settings), range(n), study.__name__)


def _run(shared: tuple[Callable[..., Found], tuple[Any, ...]], k: int) -> Found:
    study, settings = shared
    return study(*settings, stream(k, study.__name__, *settings))


def seed(rng: np.random.Generator) -> int:
    """A seed for a run's folds and shuffles."""
    return int(rng.integers(2**31))


def table(title: str, cells: Sequence[Cell]) -> str:
    """The cells in Markdown."""
    text = {(cell.row, cell.column): cell.text for cell in cells}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*text, strict=True))
    lines = [[title, *columns], *([row, *(text.get((row, each), "") for each in columns)] for row in rows)]
    head, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body])
