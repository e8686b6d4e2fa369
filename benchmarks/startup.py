"""What users wait for besides the methods: start-up, compiling, and notebooks on large tables."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.estimators import simulated
from chemosense.suite.runs import papers

COMMAND = str(Path(sys.executable).with_name("chemosense"))
SHAPES = ((30, 2000), (100, 20_000), (1000, 60_000))
FIRST_FIT = (
    "import numpy as np, chemosense;"
    "X = np.random.default_rng(0).random((12, 40));"
    "chemosense.cross_val_path(chemosense.{}(), X, [0, 1] * 6, [5, 20])"
)


def measured(*command: object, **environment: str) -> tuple[float, float]:
    """Wall seconds of a command, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        list(map(str, command)), stdout=quiet, stderr=quiet, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def commands() -> Iterator[str]:
    """The commands that should feel instant, beside starting Python and importing pandas."""
    pandas = min(measured(sys.executable, "-c", "import pandas")[0] for _ in range(3))
    for arguments in (["--help"], *([["check"]] if Path("results").is_dir() else [])):
        seconds = min(measured(COMMAND, *arguments)[0] for _ in range(3))
        yield f"chemosense {arguments[0]}: {seconds:.2f} s, {seconds / pandas:.2f} of importing pandas"


def compiling() -> Iterator[str]:
    """A first use of each estimator, with an empty and then a full cache of compiled kernels."""
    for name in ("WeightedVoting", "RankedSVC", "ScreenedPCR", "DiagonalLDA"):
        with TemporaryDirectory() as cache:
            script = FIRST_FIT.format(name)
            cold, warm = (measured(sys.executable, "-c", script, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
        yield f"{name}: {cold - warm:.1f} s to compile, once"


def notebooks() -> Iterator[str]:
    """Each notebook on one drug of a simulated table, with the default 99 permutations."""
    for shape in SHAPES:
        X, y = simulated(*shape, continuous=True)
        lines = pd.Index([f"line_{k}" for k in range(len(X))], name="line")
        genes = pd.Index([f"GENE{k}" for k in range(X.shape[1])], name="gene")
        with TemporaryDirectory() as name:
            folder = Path(name)
            pd.DataFrame(X.T + 8, genes, lines).to_parquet(folder / "expression.parquet")
            pd.DataFrame({"drug": np.exp(y)}, lines).to_csv(folder / "ic50.csv")
            tables = (
                "-p",
                "expression",
                folder / "expression.parquet",
                "-p",
                "response",
                folder / "ic50.csv",
            )
            for paper in papers():
                seconds, peak = measured(
                    COMMAND, "run", paper, *tables, "-p", "sensitive", "low", "--out", folder
                )
                yield f"{paper}, {shape[0]:,} × {shape[1]:,}: {seconds:.0f} s, peak {peak:,.0f} MB"


def report() -> Iterator[str]:
    """A line for each measurement."""
    yield from commands()
    yield from compiling()
    yield from notebooks()
