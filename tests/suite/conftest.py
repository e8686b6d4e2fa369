import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def chemosense():
    """The installed command, as a user would call it."""

    def call(*arguments, cwd=None, **environment):
        command = [Path(sys.executable).with_name("chemosense"), *arguments]
        env = os.environ | environment
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=env)

    return call


@pytest.fixture(scope="session")
def results(chemosense, tmp_path_factory):
    """Every run, executed once by papermill from a folder outside the checkout."""
    folder = tmp_path_factory.mktemp("suite")
    finished = chemosense("run", "all", cwd=folder)
    assert finished.returncode == 0, finished.stderr
    return folder / "results"


@pytest.fixture(scope="session")
def require_data():
    return os.environ.get("CHEMOSENSE_REQUIRE_DATA") == "1"
