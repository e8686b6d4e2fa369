"""`chemosense predict`: score new samples, write the table, and say how far to trust it."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from chemosense.errors import InputError, did_you_mean
from chemosense.files import write_csv
from chemosense.prediction.gdsc import predict_gdsc
from chemosense.prediction.saved import load_model
from chemosense.prediction.transfer import transfer_gist
from chemosense.wording import count, listed, span

GDSC = "gdsc"
_OF_GDSC = ("drugs", "probe_map", "sheet")
_OF_SAVED = (*_OF_GDSC, "new_expression_scale", "platform")
_FIRST_COLUMNS = b"sample,drug,score,percentile,"


def run_prediction(model: str, expression: Path, parameters: Mapping[str, Any], out: Path) -> str:
    """Write the predictions to `out`, and return what to tell the user."""
    from_gdsc = model.lower() == GDSC
    allowed = _OF_GDSC if from_gdsc else _OF_SAVED
    for name in parameters.keys() - set(allowed):
        hint = did_you_mean(name, allowed)
        raise InputError(f"This model takes no parameter {name!r}.{hint} It takes {listed(allowed)}.")
    _check_free(out)
    if from_gdsc:
        table, notes, doubts = predict_gdsc(expression, **parameters)
        trust = [_held_out(table, "r in cell lines"), transfer_gist()]
    else:
        saved = load_model(model)
        table = saved.predict(expression, **parameters)
        notes, doubts = table.attrs["notes"], table.attrs["doubts"]
        trust = [_held_out(table, saved.header.drugs[0].measure), saved.caution(set(table["drug"]))]
    write_csv(out, table)
    done = f"{count(table['sample'].nunique(), 'sample')} × {count(table['drug'].nunique(), 'drug')}"
    said = [*(f"Check: {note}" if note in doubts else note for note in notes), "", *trust, ""]
    lines = (fill(line, 110, subsequent_indent="    ") for part in said for line in part.split("\n"))
    return "\n".join([*lines, f"{done}: {out}. A higher score means more sensitive."])


def _check_free(out: Path) -> None:
    """Earlier predictions may be replaced, and nothing else."""
    if out.suffix.lower() not in (".csv", ""):
        raise InputError(f"Predictions are written as CSV, so {out.name} should end in .csv.")
    if out.exists():
        with out.open("rb") as file:
            if file.read(len(_FIRST_COLUMNS)) != _FIRST_COLUMNS:
                raise InputError(f"{out} exists, and is not a table of predictions. Choose another --out.")


def _held_out(table: pd.DataFrame, measure: str) -> str:
    return f"Held-out {measure}: {span(table['held_out'].dropna().unique(), 'z.2f')}."
