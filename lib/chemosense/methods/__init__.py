"""The statistical methods: arrays in, arrays out."""

import atexit
import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import numba


def _forget_stale_kernels() -> None:
    """Drop compiled kernels that are older than any source file here.

    Numba renews a kernel only when its own file changes, not when one that it calls does. Without this, an
    edit could leave the old code running and the regression check green.
    """
    here = Path(__file__).parent
    edited = max(source.stat().st_mtime for source in here.glob("*.py"))
    for index in here.glob("__pycache__/*.nbi"):
        with suppress(OSError):  # Another process may be doing the same.
            if index.stat().st_mtime < edited:
                index.unlink()


def _find_room_for_kernels() -> None:
    """Numba refuses to define a cached kernel if it can write neither here nor in the user's home."""
    try:
        numba.njit(cache=True)(_find_room_for_kernels)
    except RuntimeError:
        os.environ["NUMBA_CACHE_DIR"] = folder = mkdtemp(prefix="chemosense-")
        numba.core.config.reload_config()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


_forget_stale_kernels()
_find_room_for_kernels()
