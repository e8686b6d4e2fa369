"""Run the benchmarks that are named, or all of them: `python -m benchmarks svm pcr`."""

import argparse
import os
import platform
from importlib import import_module

import numpy  # noqa: F401 (loads the BLAS that is named below)
from threadpoolctl import threadpool_info

from benchmarks.harness import run
from chemosense.suite.provenance import versions

RACES = ("svm", "pcr", "sam", "voting", "dlda", "permutations", "predict", "estimators", "readers")
REPORTS = ("startup", "cohort", "compare")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RACES + REPORTS))
names = parser.parse_args().names or RACES + REPORTS
if unknown := set(names).difference(RACES, REPORTS):
    parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")

blas = {
    f"{pool['internal_api']} ({pool.get('architecture')})"
    for pool in threadpool_info()
    if pool["user_api"] == "blas"
}
print(f"{platform.machine()}, {os.cpu_count()} cores, {', '.join(blas)}")
print(", ".join(f"{name} {version}" for name, version in versions().items()))
for name in names:
    print(f"\n== {name}", flush=True)
    module = import_module(f"benchmarks.{name}")
    for line in map(run, module.races()) if name in RACES else module.report():
        print(line, flush=True)
