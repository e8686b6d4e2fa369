"""The main job: execute the selected runs side by side, then write the report and print the scorecard."""

import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from chemosense.errors import InputError
from chemosense.evaluation.parallel import Workers
from chemosense.files import uninterrupted
from chemosense.suite import provenance
from chemosense.suite.execute import Execution, side_by_side
from chemosense.suite.folder import REPORT_FILES, ResultsFolder
from chemosense.suite.kernels import Kernel, share_of
from chemosense.suite.report import report_on_kept, write_report
from chemosense.suite.runs import Run, parameters_of, select
from chemosense.suite.terminal import scorecard_of


def run_batch(
    names: Sequence[str],
    parameters: Mapping[str, Any],
    out: Path,
    workers: Workers,
    started: Mapping[Run, Kernel] | None = None,
) -> int:
    """Execute runs into `out`. Returns the exit status: 1 if any failed, or if none could be run."""
    runs = select(names, parameters)
    if "out" in parameters:
        raise InputError("Give the results folder as --out, not as a parameter.")
    cores = workers.cores
    executions = [_prepared(run, parameters, share_of(cores, runs), workers.scheduler) for run in runs]
    for execution in executions:
        execution.kernel = (started or {}).get(execution.run)
    states = {e: provenance.state_of(e.run.paper, parameters, e.checked) for e in executions}
    folder = ResultsFolder(out)
    made = (f"{run.name}{end}" for run in runs for end in (".ipynb", ".html", "/predictions.csv"))
    folder.check_free([*REPORT_FILES, *made])
    ended: list[str] = []  # Without failing.

    def carry_out(execution: Execution) -> None:
        name, start = execution.run.name, time.perf_counter()
        execution.into(scratch)
        if execution.error:
            tqdm.write(f"{name}: FAILED. {execution.error}", sys.stderr)
            return
        said = "not run" if execution.not_run else f"done in {time.perf_counter() - start:.0f} s"
        states[execution].not_run = execution.not_run
        ended.append(name)
        with folder.lock:
            if execution.not_run and folder.notebook(name):
                said += "; its earlier results are kept"
            elif kept := report_on_kept(folder.publish(scratch, name, states[execution])):
                said += f". {kept}"
        tqdm.write(f"{name}: {said}", sys.stderr)

    try:
        with folder.scratch() as scratch:
            side_by_side(carry_out, executions, cores)
    finally:
        with uninterrupted():
            if ended:
                write_report(folder)

    failed = [e.run.name for e in executions if e.error]
    absent = {e.run.name: e.not_run for e in executions if e.not_run}
    done = {run.name: folder.record(run.name) for run in runs if run.name not in (*failed, *absent)}
    if ended:
        print(scorecard_of(done, absent))
        print(f"Report: {out / 'index.html'}")
    if failed and len(runs) > 1:
        print(f"Failed: {', '.join(failed)}. Their earlier results are unchanged.", file=sys.stderr)
    return 1 if failed or not done else 0


def _prepared(run: Run, parameters: Mapping[str, Any], cores: int, scheduler: str | None) -> Execution:
    """The notebook checks its parameters too; this says what is wrong before any cell has run."""
    if not run.notebook.is_file():
        raise InputError(f"{run.name} is a run of {run.paper}, but there is no {run.notebook}.")
    given = run.settings() | dict(parameters)
    # Importing a study takes seconds.
    checked = dict(parameters_of(run.paper)(**given)) if parameters or run.parameters else {}
    ours = {"n_jobs": cores if cores > 1 else None, "scheduler": scheduler}
    return Execution(run, {name: value for name, value in ours.items() if value} | given, checked, cores)
