"""Writing results: whole or not at all, and with names that a spreadsheet will not run."""

import os
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chemosense.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

SET_ASIDE = "earlier"
_OUR_FILES = ".chemosense-tables"
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside the target and then move, so that an interruption leaves the earlier file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and termination until the block has ended."""
    received: list[int] = []
    usual = {s: signal.signal(s, lambda s, _: received.append(s)) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_STARTS_A_FORMULA) else value


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table without its index. Text that starts like a formula gets a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    write_whole(path, safe.to_csv(index=False, lineterminator="\n", float_format="%.10g"))


def earlier_files(folder: Path, planned: Iterable[str] = ()) -> set[str]:
    """What a notebook wrote in its `out` folder. Any other table, or file in our way, is refused."""
    listing = folder / _OUR_FILES
    ours = set(listing.read_text(encoding="utf-8").split()) if listing.is_file() else set()
    found = {file.name for file in folder.glob("*.csv")}
    found |= {name for name in ours.union(planned) if name == Path(name).name and (folder / name).is_file()}
    if folder.is_file() or found - ours:
        raise InputError(f"Writing to {folder} could replace a file of yours. Set `out` to a new folder.")
    return found


def write_files(folder: Path, files: Mapping[str, "pd.DataFrame | bytes"]) -> list[str]:
    """Write a notebook's files, given by name. Returns those of an earlier run that were set aside.

    They move to a folder of their own: beside the new ones, they would pass for part of this run.
    """
    earlier = earlier_files(folder, files)
    write_whole(folder / _OUR_FILES, "\n".join(sorted(earlier.union(files))))
    for file, content in files.items():
        if isinstance(content, bytes):
            write_whole(folder / file, content)
        else:
            write_csv(folder / file, content)
    older = sorted(earlier.difference(files))
    for file in older:
        (folder / SET_ASIDE).mkdir(exist_ok=True)
        (folder / file).replace(folder / SET_ASIDE / file)
    return older
