"""The runs and papers of `data/runs.csv`, and which of them a command line asks for."""

import csv
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from string import digits
from typing import Any

from chemosense.errors import InputError, did_you_mean
from chemosense.locations import DATA, NOTEBOOKS

RUNS = DATA / "runs.csv"


@dataclass(frozen=True)
class Run:
    """One notebook on one panel, or on a user's tables if `panel` is None: a row of `data/runs.csv`.

    Attributes
    ----------
    paper : the first author and the year, such as `balko2006`, which name the notebook and the claims;
        or `signature`.
    panel : `own` for an example, whose `parameters` name its tables.
    citation : the paper as the report and the README name it.
    committed : whether its output is the notebook in the repository.
    not_run : the sections that cannot be run on this panel, whatever has been downloaded.
    parameters : `name=value` for each, with spaces between; a file is named from `data/`.
    data : what it is run on, in a reader's words.
    """

    name: str
    paper: str
    panel: str | None
    citation: str = ""
    committed: bool = False
    not_run: tuple[str, ...] = ()
    about: str = ""
    parameters: str = ""
    data: str = ""

    @property
    def title(self) -> str:
        """Its name for a reader."""
        method = "The method of " if self.panel in (None, "own") and self.paper in papers() else ""
        return f"{method}{titles()[self.paper]} on {self.data}"

    @property
    def notebook(self) -> Path:
        """The notebook that it executes."""
        return NOTEBOOKS / f"{self.paper}.ipynb"

    @property
    def is_example(self) -> bool:
        """Whether it pins what a user is told about their own tables, and not a paper's claims."""
        return self.panel == "own"

    def settings(self) -> dict[str, str]:
        """The notebook's parameters that the row sets, with each file as a full path."""
        pairs = [setting.partition("=") for setting in shlex.split(self.parameters)]
        named = {name: str(DATA / value) if (DATA / value).is_file() else value for name, _, value in pairs}
        return ({"panel": self.panel} if self.panel else {}) | named


def author(paper: str) -> str:
    """A paper's name without its year, which is also the name of its study."""
    return paper.rstrip(digits)


def parameters_of(paper: str) -> Any:
    """The class `Parameters` that a paper's study exports."""
    return import_module(f"chemosense.studies.{author(paper)}").Parameters


def listed_runs() -> list[Run]:
    """The runs that the pins cover. A row may leave out its last columns."""
    return list(_runs_in(RUNS))


@cache
def _runs_in(table: Path) -> list[Run]:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, restval=""))
    return [
        Run(
            name=row["run"],
            paper=row["paper"],
            panel=row["panel"],
            citation=row["citation"],
            committed=row["committed"] == "yes",
            not_run=tuple(row["not_run"].split()),
            about=row["about"],
            parameters=row["parameters"],
            data=row["data"] or f"the {row['panel']} panel",
        )
        for row in rows
    ]


def titles() -> dict[str, str]:
    """Each notebook's citation or title, in the order of the runs."""
    return {run.paper: run.citation or run.paper for run in listed_runs()}


def papers() -> dict[str, str]:
    """The same, without the notebook that is of no paper."""
    return {name: title for name, title in titles().items() if name != author(name)}


def run_named(name: str, paper: str) -> Run:
    """The listed run, or else a paper's run on a user's tables or on another panel."""
    panel = name.partition("-")[2] or None
    unlisted = Run(name, paper, panel, data=f"the {panel} panel" if panel else "your tables")
    return next((run for run in listed_runs() if run.name == name), unlisted)


def select(names: Sequence[str], parameters: Mapping[str, Any]) -> list[Run]:
    """The runs that these names stand for. Only `examples`, `all` and its own name select an example.

    Own tables, or a `panel` among the parameters, give one run for each paper instead. With any parameter,
    `signature` is run only by name.

    >>> [run.name for run in select(["Staunton"], {})]
    ['staunton-nci60', 'staunton-gdsc']
    >>> [run.name for run in select(["balko"], {"response": "ic50.csv"})]
    ['balko2006']
    """
    listed = listed_runs()
    on_panels = [run for run in listed if not run.is_example]
    known = {"all": listed, "examples": [run for run in listed if run.is_example]}
    for paper in titles():
        known[paper] = known[author(paper)] = [run for run in on_panels if run.paper == paper]
    known |= {run.name: [run] for run in listed}
    for name in names:
        if not known.get(name.lower()):
            raise InputError(
                f"There is no run or paper {name!r}.{did_you_mean(name, filter(known.get, known))}"
                f" The runs are {', '.join(run.name for run in listed)}."
            )
    unnamed = [run for run in on_panels if run.paper in papers() or not parameters]
    runs = [run for name in names for run in known[name.lower()]] or unnamed

    if parameters.get("response") is not None:
        runs = [run_named(run.paper, run.paper) for run in runs]
    elif panel := str(parameters.get("panel") or "").lower():
        runs = [run_named(f"{author(run.paper)}-{panel}", run.paper) for run in runs]
    return list(dict.fromkeys(runs))
