"""The one place where work is spread over cores or a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from numbers import Integral
from threading import Thread
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from chemosense.errors import InputError
from chemosense.progress import progress
from chemosense.startup import preload

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_JOBS = 1024
SECONDS_ALONE = 32.0
"""Workers would only delay a short analysis. They start once this much work, divided by the cores, is due."""


@dataclass(frozen=True)
class Workers:
    """Where jobs run: `n_jobs` local processes (−1 for every core), or the Dask cluster at `scheduler`.

    With `when_needed`, this process works alone at first, and until its local workers have started.
    """

    n_jobs: int = 1
    scheduler: str | None = None
    when_needed: bool = False

    def __post_init__(self) -> None:
        if not isinstance(n := self.n_jobs, Integral) or not (n == -1 or 0 < n <= MAX_JOBS):
            raise InputError(f"Give n_jobs as a number of cores, or -1 for all: the limit is {MAX_JOBS:,}.")

    @property
    def cores(self) -> int:
        """How many local processes that is."""
        return effective_n_jobs(self.n_jobs)

    def map(
        self, job: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], label: str
    ) -> list[Result]:
        """`[job(shared, item) for item in items]`, with a progress bar if it takes long.

        `job` is a module-level function. `shared` holds the large inputs and reaches each worker once.
        Every job has one BLAS thread, so its result does not depend on where it runs.

        >>> Workers().map(pow, 2, [3, 4], "Powers")
        [8, 16]
        """
        results = dict(self.as_completed(job, shared, items, label))
        return [results[k] for k in range(len(items))]

    def as_completed(
        self, job: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], label: str
    ) -> Iterator[tuple[int, Result]]:
        """Like `map`, but yields each item's position and result as soon as it is ready."""
        return progress(self._results(partial(job, shared), list(enumerate(items))), len(items), label)

    def _results(
        self, job: Callable[[Item], Result], waiting: list[tuple[int, Item]]
    ) -> Iterator[tuple[int, Result]]:
        with threadpool_limits(1):
            if self.when_needed and self.scheduler is None and self.cores > 1:
                yield from _pool_of(self.cores).until_ready(job, waiting)
            if not waiting:
                return
            with self._backend(job) as work:
                # A cluster is given every job at once, so that workers who join later find some.
                ahead = "all" if self.scheduler else "2*n_jobs"
                parallel = Parallel(return_as="generator_unordered", pre_dispatch=ahead)
                yield from parallel(delayed(_numbered)(work, *each) for each in waiting)

    def _backend(self, work: Callable[[Any], Any]) -> Any:
        if self.scheduler is None:
            return _on_cores(self.n_jobs, work)
        if not find_spec("distributed"):
            raise InputError("A scheduler needs Dask. Install chemosense with its 'cluster' extra.")
        from chemosense.evaluation.cluster import on_cluster

        return on_cluster(self.scheduler, work)


class _Pool:
    """Local workers, which are started in the background once enough work is done or in sight."""

    def __init__(self, cores: int) -> None:
        self.cores, self.seconds, self.starter = cores, 0.0, Thread(target=self._start, daemon=True)

    def _start(self) -> None:
        with _local(self.cores), suppress(RuntimeError):  # Python is exiting, or a job will say why.
            Parallel()(delayed(os.getpid)() for _ in range(self.cores))

    def until_ready(
        self, job: Callable[[Item], Result], waiting: list[tuple[int, Item]]
    ) -> Iterator[tuple[int, Result]]:
        """Take jobs off the list, and do them here."""
        latest = [0.0, 0.0]  # Two, since a job that has to load its kernels is no guide to the rest.
        while waiting and (self.starter.ident is None or self.starter.is_alive()):
            due = self.seconds + min(latest) * len(waiting)
            if due * self.cores >= SECONDS_ALONE and self.starter.ident is None:
                self.starter.start()
            start, found = time.perf_counter(), _numbered(job, *waiting.pop(0))
            latest = [latest[1], time.perf_counter() - start]
            self.seconds += latest[1]
            yield found


_pool_of = cache(_Pool)


@contextmanager
def _on_cores(n_jobs: int, work: Callable[[Item], Result]) -> Iterator[Callable[[Item], Result]]:
    with _local(n_jobs):
        try:
            yield work
        except BrokenExecutor as error:
            raise InputError(
                "A worker process was killed, most often for lack of memory. Try again with fewer jobs."
            ) from error


def _local(n_jobs: int) -> parallel_config:
    # Copy-on-write maps look writable, so Numba reuses the kernels that it has already compiled.
    options = {"mmap_mode": "c", "initializer": _work_for, "initargs": (os.getpid(),)}
    return parallel_config("loky", n_jobs=n_jobs, inner_max_num_threads=1, **options)


def _work_for(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each looks out for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
    preload("chemosense.assessment")


def _numbered(work: Callable[[Item], Result], k: int, item: Item) -> tuple[int, Result]:
    return k, work(item)
