"""The main job: execute the selected runs side by side, then write the report and print the scorecard."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs
from tqdm import tqdm

from chemosense.errors import InputError
from chemosense.evaluation.parallel import Workers
from chemosense.files import uninterrupted
from chemosense.suite import provenance
from chemosense.suite.execute import Execution, Outcome, side_by_side
from chemosense.suite.folder import REPORT_FILES, ResultsFolder, RunState
from chemosense.suite.report import report_on_kept, write_report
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
    made = (f"{run.name}{end}" for run in runs for end in (".ipynb", ".html", "/predictions.csv"))
    folder.check_free([*REPORT_FILES, *made])

    # Whole notebooks are the cheapest unit to spread; cores that are left over go to their permutations.
    cores = effective_n_jobs(workers.n_jobs)
    share = max(1, cores // len(runs))
    executions = [
        Execution(run, _injected(run, parameters, share, workers.scheduler), checked[run], share)
        for run in runs
    ]
    outcomes: dict[Run, Outcome] = {}

    def carry_out(execution: Execution) -> None:
        run = execution.run
        outcomes[run] = outcome = execution.into(scratch)
        state = provenance.state_of(run.paper, parameters, inputs[run], outcome.not_run)
        tqdm.write(f"{run.name}: {_keep(folder, scratch, run, outcome, state)}", sys.stderr)

    try:
        with folder.scratch() as scratch:
            side_by_side(carry_out, executions, cores)
    finally:
        with uninterrupted():
            if not all(outcome.error for outcome in outcomes.values()):
                write_report(folder)

    done = [run.name for run in runs if not outcomes[run].error and not outcomes[run].not_run]
    failed = [run.name for run in runs if outcomes[run].error]
    if len(failed) < len(runs):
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
    if outcome.not_run and any(folder.path.glob(f"{run.name}.*")):
        return "not run; its earlier results are kept"
    with folder.locked():
        kept = report_on_kept(folder.publish(scratch, run.name, state))
    return "not run" if outcome.not_run else f"done in {outcome.seconds:.0f} s{kept and f'. {kept}'}"
