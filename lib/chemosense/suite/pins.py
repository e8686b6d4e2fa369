"""The regression check: what a notebook reports, held against our own pinned values and verdicts."""

import csv
import io
from collections.abc import Iterator, Mapping
from math import log10
from pathlib import Path
from typing import NamedTuple

from chemosense.claims.record import Entry, record_in
from chemosense.errors import InputError
from chemosense.files import write_whole
from chemosense.locations import DATA
from chemosense.suite import notebooks
from chemosense.suite.folder import MANIFEST, ResultsFolder
from chemosense.suite.runs import Run, listed_runs

PINS = DATA / "pins"


class Move(NamedTuple):
    """One way in which a run departs from its pins."""

    run: str
    what: str
    pinned: str
    now: str


def pins_file(run: str) -> Path:
    """Where a run's pins are, or will be."""
    return PINS / f"{run}.csv"


def read_pins(run: str) -> dict[str, Entry]:
    """A run's pinned entries, by name; none if it has never been pinned."""
    if not pins_file(run).exists():
        return {}
    with pins_file(run).open(encoding="utf-8", newline="") as file:
        return {
            row.pop("name"): Entry.model_validate({k: v for k, v in row.items() if v})
            for row in csv.DictReader(file)
        }


def write_pins(path: Path, entries: Mapping[str, Entry]) -> None:
    """Write entries as pins, to ten digits, so that another BLAS leaves the file as it is."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    fields = [field for field in Entry.model_fields if field != "reason"]  # Wording is not pinned.
    writer.writerow(["name", *fields])
    writer.writerows([name, *(_text(getattr(e, field)) for field in fields)] for name, e in entries.items())
    write_whole(path, text.getvalue())


def _text(value: object) -> str:
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def moves(
    run: Run, notebook: notebooks.Notebook, pins: Mapping[str, Entry], *, require_data: bool
) -> Iterator[Move]:
    """Every departure of an executed notebook from the pins, or from the code in `notebooks/`.

    A section that lacked a download is passed over, unless `require_data`.
    """
    current = notebooks.code_fingerprint(notebooks.read(run.notebook))
    if {notebooks.executed_fingerprint(notebook), notebooks.code_fingerprint(notebook)} != {current}:
        yield Move(run.name, "notebook", "outputs of the current code", "stale")
    record = record_in(notebook)
    if record is None:
        yield Move(run.name, "notebook", "a record of results", "none")
        return
    if not pins:
        yield Move(run.name, "pins", f"none: `make pin RUNS={run.name}`", f"{len(record.entries)} numbers")
        return
    for name in {**pins, **record.entries}:
        pinned, now = pins.get(name), record.entries.get(name)
        if pinned and pinned.section in record.not_run and pinned.verdict != "not run" and not require_data:
            continue
        if pinned is None or now is None:
            yield Move(run.name, name, "present" if pinned else "absent", "present" if now else "missing")
            continue
        for field in ("ours", "low", "high", "chance", "lowest", "highest", "evidence", "verdict"):
            before, after = getattr(pinned, field), getattr(now, field)
            if not _same(before, after, pinned):
                yield Move(run.name, f"{name} ({field})", _text(before), _text(after))


def _same(before: object, after: object, pin: Entry) -> bool:
    if not (isinstance(before, float) and isinstance(after, float)):
        return before == after
    if pin.log and min(before, after) > 0:
        before, after = log10(before), log10(after)
    return abs(after - before) <= pin.tolerance + 1e-9 * abs(before)


def check(path: Path, *, require_data: bool = False) -> tuple[list[Move], list[str]]:
    """Hold a results folder against the pins. Returns what moved, and a line on each pinned run."""
    folder = ResultsFolder(path)
    manifest = folder.manifest
    found = [Move("", MANIFEST, "whole", "cut short; the next run mends it")] if folder.was_cut else []
    owners = {name: run for run in manifest.runs for name in manifest.files_of(run)}
    lost = [name for name in manifest.files if not (path / name).is_file()]
    found += [Move(owners.get(name, ""), name, "present", "missing") for name in lost]
    if not found and not any(run.name in manifest.runs for run in listed_runs()):
        raise InputError(
            f"{path} holds none of the pinned runs. Make them with `chemosense run --out {path}`."
        )
    lines = []
    for run in listed_runs():
        state = manifest.runs.get(run.name)
        if notebook := folder.notebook(run.name):
            pins = read_pins(run.name)
            moved = list(moves(run, notebook, pins, require_data=require_data))
            if not moved and "claims.csv" in {*manifest.files} - {*lost}:
                moved = list(_misreported(run, notebook, path / "claims.csv"))
            found += moved
            n_moves = sum(move.run == run.name for move in found)
            line = f"{n_moves} differences from" if n_moves else "agrees with"
            lines.append(
                f"{run.name}: {line} {len(pins)} pins{_caveats(notebook, state.parameters if state else {})}"
            )
            continue
        why = "not in this folder" if state is None else "not run" if state.not_run else "missing or damaged"
        lines.append(f"{run.name}: {why}")
        if state and (require_data or not state.not_run):
            found.append(Move(run.name, "notebook", "complete", why))
    return found, lines


def _misreported(run: Run, notebook: notebooks.Notebook, table: Path) -> Iterator[Move]:
    """The claims whose row in `claims.csv` is not what the notebook recorded."""
    with table.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = {row.get("claim"): row for row in csv.DictReader(file) if row.get("run") == run.name}
    record = record_in(notebook)
    for name, entry in record.judged() if record else ():
        if name not in rows:
            yield Move(run.name, f"{name} in claims.csv", "present", "missing")
            continue
        for field in ("ours", "low", "high", "evidence", "verdict"):
            recorded, written = getattr(entry, field), rows[name].get(field) or ""
            try:
                value: object = float(written)
            except ValueError:
                value = written or None
            if not _same(recorded, value, entry):
                yield Move(run.name, f"{name} ({field}) in claims.csv", _text(recorded), written)


def _caveats(notebook: notebooks.Notebook, parameters: Mapping[str, str]) -> str:
    record = record_in(notebook)
    changed = f"; run with other parameters ({', '.join(parameters)})" if parameters else ""
    return changed + (f"; not run: {', '.join(record.not_run)}" if record and record.not_run else "")
