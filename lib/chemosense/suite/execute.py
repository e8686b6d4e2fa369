"""Executing notebooks with papermill, in this Python, side by side, into a scratch folder."""

import asyncio
import logging
import os
import re
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm
from traitlets.config import Config

from chemosense import progress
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


class _Stopped(Exception):
    """The command is ending, so this notebook goes no further."""


class _ThisPython(AsyncKernelManager):
    """Starts the interpreter that is running, whatever kernels the user has registered."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def _async_interrupt_kernel(self) -> None:
        """Do nothing. This is called before every shutdown, and an idle kernel may log it as an error."""


@dataclass(eq=False)
class Execution:
    """One run, with its parameters as given and as validated. Another thread may watch it or stop it."""

    run: Run
    parameters: Mapping[str, Any]
    checked: Mapping[str, Any]
    cores: int

    def __post_init__(self) -> None:
        self._kernel: Any = None
        self._cells: list[Any] = []
        self._at: int | None = None
        self._line: tqdm | None = None
        self._stopped = False

    def into(self, scratch: Path) -> Outcome:
        """Write RUN.ipynb, RUN.html and RUN/* into `scratch`."""
        run, start = self.run, time.perf_counter()
        try:
            notebook = self._papermill({**self.parameters, "out": str(scratch / run.name)})
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            self._go_on()
            seconds = time.perf_counter() - start
            if isinstance(error, DeadKernelError):
                return Outcome(seconds, error="The kernel died, perhaps for lack of memory.")
            if error.ename == MissingDownload.__name__:
                return Outcome(seconds, not_run=error.evalue)
            return Outcome(seconds, error=_describe(error))
        tidy(notebook, run.name)
        nbformat.write(notebook, scratch / f"{run.name}.ipynb")
        given = {name: self.checked.get(name, value) for name, value in self.parameters.items()}
        (scratch / f"{run.name}.html").write_text(page_of(notebook, run, given), encoding="utf-8")
        return Outcome(time.perf_counter() - start)

    def show(self) -> None:
        """Say which code cell is running, with its bar if it has one, or else the heading above it."""
        if (line := self._line) is None or (at := self._at) is None:
            return
        code = [k for k, cell in enumerate(self._cells) if cell.cell_type == "code"]
        prose = "\n".join(cell.source for cell in self._cells[:at] if cell.cell_type == "markdown")
        outputs = self._cells[at].get("outputs", [])
        bars = [out.data["text/plain"] for out in outputs if progress.MARK in out.get("metadata", {})]
        doing = ["Loading", *re.findall(r"^##+ (.*)", prose, re.MULTILINE), *bars][-1]
        line.set_description_str(f"step {sum(k <= at for k in code)}/{len(code)}, {doing}", refresh=False)
        line.update()

    def stop(self) -> None:
        """Interrupt the cell that is running, and start no other."""
        self._stopped = True
        if self._at is not None:
            with suppress(RuntimeError, OSError):  # The kernel has just ended.
                asyncio.run(self._kernel.signal_kernel(signal.SIGINT))

    def _go_on(self) -> None:
        if self._stopped:
            raise _Stopped

    def _papermill(self, parameters: dict[str, Any]) -> nbformat.NotebookNode:
        execution = self

        class Kernel(_ThisPython):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                execution._kernel = self
                threads = {"OMP_NUM_THREADS": str(execution.cores)}
                await super().start_kernel(env=threads | os.environ, **options)

        def enter_notebook(notebook: nbformat.NotebookNode) -> None:
            self._cells = notebook.cells

        def enter_cell(cell: Any, cell_index: int) -> None:
            self._go_on()
            self._at = cell_index

        self._go_on()
        # Socket files need no free port, so notebooks cannot collide; but their paths must be short.
        posix = os.name == "posix"
        with (
            TemporaryDirectory(dir="/tmp" if posix else None) as sockets,
            closing(ensure_event_loop()),
            progress.status_line(self.run.name) as self._line,
        ):
            transport = {"transport": "ipc", "ip": str(Path(sockets, "kernel"))} if posix else {}
            return papermill.execute_notebook(
                str(self.run.notebook),
                None,
                parameters,
                kernel_name="python3",
                kernel_manager_class=Kernel,
                config=Config(KernelManager=Config(transport)),
                progress_bar=False,
                on_notebook_start=enter_notebook,
                on_cell_start=enter_cell,
            )


def side_by_side(job: Callable[[Execution], None], executions: Sequence[Execution], at_once: int) -> None:
    """Do the job for each, showing progress. An interruption stops the kernels, and spares what has finished.

    The jobs only wait for kernels, so threads serve; and a kernel ends by itself when its parent is killed.
    """
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with ThreadPoolExecutor(at_once) as pool:
        pending = {pool.submit(job, execution) for execution in executions}
        try:
            while pending:
                done, pending = wait(pending, 0.25)
                for future in done:
                    future.result()
                for execution in executions:
                    execution.show()
        finally:
            while pending:
                for execution in executions:
                    execution.stop()
                pending = wait(pending, 2).not_done


def _describe(error: papermill.PapermillExecutionError) -> str:
    source = "\n".join(f"    {line}" for line in error.source.splitlines())
    if error.ename == InputError.__name__:
        return f"{error.evalue}\n(stopped in cell {error.exec_count})"
    traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
    return f"cell {error.exec_count} raised {error.ename}: {error.evalue}\n\n{source}\n\n{traceback}"
