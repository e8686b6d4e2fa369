"""The one place where work is spread over cores or a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from numbers import Integral
from threading import Thread
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from chemosense.errors import InputError
from chemosense.progress import progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_JOBS = 1024


@dataclass(frozen=True)
class Workers:
    """Where jobs run: `n_jobs` local processes (−1 for every core), or the Dask cluster at `scheduler`."""

    n_jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(n := self.n_jobs, Integral) or not (n == -1 or 0 < n <= MAX_JOBS):
            raise InputError(f"Give n_jobs as a number of cores, or -1 for all: the limit is {MAX_JOBS:,}.")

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
        if not items:
            return
        with self._backend(partial(job, shared)) as work:
            # A cluster is given every job at once, so that workers who join later find some.
            parallel = Parallel(
                return_as="generator_unordered", pre_dispatch="all" if self.scheduler else "2*n_jobs"
            )
            calls = (delayed(_numbered)(k, work, item) for k, item in enumerate(items))
            yield from progress(parallel(calls), len(items), label)

    def _backend(self, work: Callable[[Any], Any]) -> Any:
        if self.scheduler is None:
            return _on_cores(self.n_jobs, work)
        if not find_spec("distributed"):
            raise InputError("A scheduler needs Dask. Install chemosense with its 'cluster' extra.")
        from chemosense.evaluation.cluster import on_cluster

        return on_cluster(self.scheduler, work)


@contextmanager
def _on_cores(n_jobs: int, work: Callable[[Item], Result]) -> Iterator[Callable[[Item], Result]]:
    # Copy-on-write maps look writable, so Numba reuses the kernels that it has already compiled.
    options = {"mmap_mode": "c", "initializer": _end_with, "initargs": (os.getpid(),)}
    with threadpool_limits(1), parallel_config("loky", n_jobs=n_jobs, inner_max_num_threads=1, **options):
        try:
            yield work
        except BrokenExecutor as error:
            raise InputError(
                "A worker process was killed, most often for lack of memory. Try again with fewer jobs."
            ) from error


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each looks out for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _numbered(k: int, work: Callable[[Item], Result], item: Item) -> tuple[int, Result]:
    return k, work(item)
