"""Jobs that worker processes import by name."""

import os
import signal
import time
from pathlib import Path

from threadpoolctl import threadpool_info

from chemosense.studies.compare.contestants import fit


class Tracked:
    """An input that signs a file whenever a process unpacks it."""

    def __init__(self, log, value):
        self.log, self.value = log, value

    def __setstate__(self, state):
        self.__dict__ = state
        with Path(self.log).open("a") as file:
            print(os.getpid(), file=file)


def whoami(shared, seconds):
    time.sleep(seconds)
    return os.getpid(), max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def fit_but_die_once(tracked, numbered):
    """The worker that first meets unit 6 is killed in the middle of it."""
    number, unit = numbered
    marker = Path(tracked.log).with_name("killed")
    if number == 6 and not marker.exists():
        marker.write_text(str(os.getpid()))
        die()
    return fit(tracked.value, unit)


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def process_id(_, item):
    return os.getpid()
