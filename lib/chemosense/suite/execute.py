"""Executing one notebook with papermill, in this Python, into a scratch folder."""

import logging
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from chemosense.errors import InputError, MissingDownload
from chemosense.suite.notebook_page import page_of
from chemosense.suite.notebooks import tidy
from chemosense.suite.runs import Run


@dataclass(frozen=True)
class Outcome:
    """How a run ended. With neither `error` nor `not_run`, its files are in the scratch folder."""

    seconds: float
    error: str = ""
    not_run: str = ""


class _ThisPython(AsyncKernelManager):
    """Starts the interpreter that is running, whatever kernels the user has registered."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def _async_interrupt_kernel(self) -> None:
        """Do nothing. This is called before every shutdown, and an idle kernel may log it as an error."""


def execute(scratch: Path, job: tuple[Run, Mapping[str, Any], Mapping[str, Any]]) -> Outcome:
    """Write RUN.ipynb, RUN.html and RUN/*.csv into `scratch`, from parameters as given and as validated."""
    run, parameters, checked = job
    start = time.perf_counter()
    try:
        notebook = _papermill(run.notebook, {**parameters, "out": str(scratch / run.name)})
    except papermill.PapermillExecutionError as error:
        seconds = time.perf_counter() - start
        if error.ename == MissingDownload.__name__:
            return Outcome(seconds, not_run=error.evalue)
        return Outcome(seconds, error=_describe(error))
    except DeadKernelError:
        return Outcome(time.perf_counter() - start, error="The kernel died, perhaps for lack of memory.")
    tidy(notebook, run.name)
    nbformat.write(notebook, scratch / f"{run.name}.ipynb")
    page = page_of(notebook, run, {name: checked.get(name, value) for name, value in parameters.items()})
    (scratch / f"{run.name}.html").write_text(page, encoding="utf-8")
    return Outcome(time.perf_counter() - start)


def _papermill(notebook: Path, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with TemporaryDirectory() as sockets:
        # Socket files need no free port, so notebooks that start together cannot collide.
        transport = {"transport": "ipc", "ip": str(Path(sockets, "kernel"))} if os.name == "posix" else {}
        return papermill.execute_notebook(
            str(notebook),
            None,
            parameters,
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            config=Config(KernelManager=Config(transport)),
            progress_bar=False,
        )


def _describe(error: papermill.PapermillExecutionError) -> str:
    source = "\n".join(f"    {line}" for line in error.source.splitlines())
    if error.ename == InputError.__name__:
        return f"{error.evalue}\n(stopped in cell {error.exec_count})"
    traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
    return f"cell {error.exec_count} raised {error.ename}: {error.evalue}\n\n{source}\n\n{traceback}"
