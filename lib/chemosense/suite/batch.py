"""The main job: execute the selected runs side by side, then write the report and print the scorecard."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs
from tqdm import tqdm

from chemosense.errors import InputError
from chemosense.evaluation.parallel import Workers
from chemosense.suite import provenance
from chemosense.suite.execute import Outcome, execute
from chemosense.suite.folder import ResultsFolder, RunState
from chemosense.suite.report import REPORT_FILES, write_report
from chemosense.suite.runs import Run, parameters_of, select
from chemosense.suite.terminal import scorecard_of


def run_batch(names: Sequence[str], parameters: Mapping[str, Any], out: Path, workers: Workers) -> int:
    """Execute runs into `out`. Returns the exit status: 1 if any failed, or if none could be run."""
    runs = select(names, parameters)
    if "out" in parameters:
        raise InputError("Give the results folder as --out, not as a parameter.")
    checked = {run: _validate(run, parameters) for run in runs}
    inputs = {run: provenance.input_hashes(checked[run]) for run in runs}
    folder = ResultsFolder(out)
    folder.check_free([*REPORT_FILES, *(f"{run.name}.{kind}" for run in runs for kind in ("ipynb", "html"))])

    # Whole notebooks are the cheapest unit to spread; cores that are left over go to their permutations.
    cores = effective_n_jobs(workers.n_jobs)
    spare = cores // len(runs)
    jobs = [(run, _injected(run, parameters, spare, workers.scheduler), checked[run]) for run in runs]
    outcomes: dict[Run, Outcome] = {}
    with folder.scratch() as scratch:
        for k, outcome in Workers(min(cores, len(runs))).as_completed(execute, scratch, jobs, "Notebooks"):
            run = runs[k]
            outcomes[run] = outcome
            state = RunState(
                paper=run.paper,
                not_run=outcome.not_run,
                parameters={name: str(value) for name, value in parameters.items()},
                versions=provenance.versions(),
                data=inputs[run],
            )
            tqdm.write(f"{run.name}: {_keep(folder, scratch, run, outcome, state)}", sys.stderr)

    done = [run.name for run in runs if not outcomes[run].error and not outcomes[run].not_run]
    failed = [run.name for run in runs if outcomes[run].error]
    if len(failed) < len(runs):
        write_report(folder)
        absent = {run.name: outcomes[run].not_run for run in runs if outcomes[run].not_run}
        print(scorecard_of({name: folder.record(name) for name in done}, absent))
        print(f"Report: {out / 'index.html'}")
    if failed and len(runs) > 1:
        print(f"Failed: {', '.join(failed)}. Their earlier results are unchanged.", file=sys.stderr)
    return 1 if failed or not done else 0


def _validate(run: Run, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The notebook checks its parameters too; this says what is wrong before any kernel has started."""
    if not run.notebook.is_file():
        raise InputError(f"{run.name} is a run of {run.paper}, but there is no {run.notebook}.")
    if not parameters and not run.parameters:
        return {}  # Importing a study takes seconds.
    return dict(parameters_of(run.paper)(**_injected(run, parameters, 1, None)))


def _injected(run: Run, parameters: Mapping[str, Any], n_jobs: int, scheduler: str | None) -> dict[str, Any]:
    ours = {"n_jobs": n_jobs if n_jobs > 1 else None, "scheduler": scheduler}
    return run.settings() | {name: value for name, value in ours.items() if value} | dict(parameters)


def _keep(folder: ResultsFolder, scratch: Path, run: Run, outcome: Outcome, state: RunState) -> str:
    """Move a run's results in, if it has any, and say how it ended."""
    if outcome.error:
        return f"FAILED. {outcome.error}"
    if outcome.not_run and folder.record(run.name):
        return "not run; its earlier results are kept"
    folder.publish(scratch, run.name)
    folder.note(run.name, state)
    return "not run" if outcome.not_run else f"done in {outcome.seconds:.0f} s"
