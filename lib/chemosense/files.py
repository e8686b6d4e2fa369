"""Writing results: whole or not at all, and with names that a spreadsheet will not run."""

import os
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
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


def _csv(table: "pd.DataFrame") -> bytes:
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.10g").encode()


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table without its index. Text that starts like a formula gets a leading apostrophe."""
    write_whole(path, _csv(table))


def place_aside(folder: Path, stem: str) -> Path:
    """The first of `earlier/stem-1`, `earlier/stem-2` and so on that is not taken."""
    places = (folder / SET_ASIDE / f"{stem}-{k}" for k in count(1))
    return next(place for place in places if not place.exists())


def earlier_files(folder: Path, planned: Iterable[str] = ()) -> set[str]:
    """What a notebook wrote in its `out` folder. Any other table, or file in our way, is refused."""
    listing = folder / _OUR_FILES
    ours = set(listing.read_text(encoding="utf-8").split()) if listing.is_file() else set()
    found = {file.name for file in folder.glob("*.csv")}
    found |= {name for name in ours.union(planned) if name == Path(name).name and (folder / name).is_file()}
    if folder.is_file() or (folder / SET_ASIDE).is_file() or found - ours:
        raise InputError(f"Writing to {folder} could replace a file of yours. Set `out` to a new folder.")
    return found


def write_files(folder: Path, files: Mapping[str, "pd.DataFrame | bytes"]) -> Path | None:
    """Write a notebook's files, given by name.

    Unless they repeat every earlier one, those all move to a folder of their own, which is returned. Any that
    stayed would pass for part of this run.
    """
    contents = {name: each if isinstance(each, bytes) else _csv(each) for name, each in files.items()}
    earlier, kept = earlier_files(folder, files), None
    if any((folder / name).read_bytes() != contents.get(name) for name in earlier):
        kept = place_aside(folder, "run")
        kept.mkdir(parents=True)
        for name in earlier:
            (folder / name).replace(kept / name)
    write_whole(folder / _OUR_FILES, "\n".join(sorted(files)))
    for name, content in contents.items():
        write_whole(folder / name, content)
    return kept
