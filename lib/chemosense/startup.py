"""Quick imports for the processes that chemosense starts: the command, its kernels and their workers."""

import atexit
import gc
from importlib import import_module


def preload(*modules: str) -> None:
    """Import modules out of the garbage collector's sight.

    They make half a million objects that live to the end. Each full collection would walk them all.
    """
    atexit.register(gc.freeze)  # Nor need the last collections walk what came later.
    gc.disable()
    try:
        for module in modules:
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()
