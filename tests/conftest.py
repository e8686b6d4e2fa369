import os

import pytest
from hypothesis import HealthCheck, settings

from chemosense.data.downloads import fetch
from chemosense.errors import MissingDownload

# No test may reach the network; those that download turn this off for a loopback server of their own.
os.environ["CHEMOSENSE_OFFLINE"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def is_available(file):
    try:
        return bool(fetch(file))
    except MissingDownload:
        return False


def pytest_runtest_setup(item):
    files = [file for marker in item.iter_markers("downloads") for file in marker.args]
    if not files:
        return
    if absent := [file for file in files if not is_available(file)]:
        stop = pytest.fail if os.environ.get("CHEMOSENSE_REQUIRE_DATA") == "1" else pytest.skip
        stop(f"needs {', '.join(absent)}")
