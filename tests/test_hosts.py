"""Machines that are not as a developer's: nowhere to write, and jobs that are killed."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil

import chemosense


def test_a_read_only_install_with_a_read_only_home_compiles_into_a_temporary_folder(tmp_path):
    uncompiled = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(chemosense.__file__).parent, tmp_path / "chemosense", ignore=uncompiled)
    # A file in a folder's place stops even root.
    for blocked in (copy / "methods" / "__pycache__", home := tmp_path / "home"):
        blocked.touch()
    (tmp_path / "tmp").mkdir()
    env = {"HOME": str(home), "PYTHONPATH": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}
    code = "import chemosense.methods.ranking as ranking; print(ranking.__file__)"
    finished = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert finished.stdout.startswith(str(copy)), finished.stderr
    assert not list((tmp_path / "tmp").iterdir())


BUSY = """
import os, time
from chemosense.evaluation.parallel import Workers

def work(seconds, _):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(seconds)

Workers(2).map(work, 60, [0, 1], "Waiting")
"""


def test_workers_end_when_their_parent_is_killed():
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", BUSY], **options) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        assert workers <= {child.pid for child in psutil.Process(parent.pid).children()}
        parent.kill()
        # The pipe closes when the last process that shares it has ended.
        parent.communicate(timeout=30)
