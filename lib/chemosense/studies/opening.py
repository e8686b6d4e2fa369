"""How every notebook opens: loading the data that the parameters ask for, and starting the ledger."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from chemosense.claims.ledger import Ledger, Reporters
from chemosense.claims.record import Record
from chemosense.data.panel import Panel
from chemosense.data.panels import load_panel
from chemosense.data.tables.own import own_panel
from chemosense.errors import MissingDownload
from chemosense.studies.parameters import CommonParameters

FALLBACK = "gdsc"
_READING = ("expression", "response", "sensitive", "samples", "probe_map")
_SETTLING = ("expression_scale", "response_scale", "sheet", "columns")


def load(p: CommonParameters) -> Panel:
    """The user's tables, the named panel, or for `auto` the paper's closest data that can be had."""
    if p.own_data:
        options: dict[str, Any] = {name: getattr(p, name) for name in (*_READING, *_SETTLING, *p.own_inputs)}
        return own_panel(**options)
    try:
        return load_panel(p.panels[0] if p.panel == "auto" else p.panel)
    except MissingDownload as absent:
        if p.panel != "auto":
            raise
        panel = load_panel(FALLBACK)
        return replace(panel, notes=(str(absent), *panel.notes))


def open_ledger(panel: Panel, p: CommonParameters, reporters: Reporters, doubts: list[str]) -> Ledger:
    """Start the notebook's ledger, saying which data are used and why."""
    out = p.out
    if panel.is_own:
        why, out = "Data: your own tables, so no published number applies.", out or Path(f"{p.paper}-tables")
    elif p.panel != "auto":
        why = f"Data: the {panel.name} panel, as asked."
    elif panel.name == p.panels[0]:
        why = f"Data: the {panel.name} panel, the closest to the paper's that can be had."
    else:
        why = f"Data: the {panel.name} panel, a substitute, since {p.panels[0]} is absent. "
        why += "".join(panel.notes[:1])
    blank = Record(
        paper=p.paper,
        panel=panel.name,
        seed=p.seed,
        n_permutations=p.n_permutations,
        sources=list(panel.provenance),
        doubts=doubts,
        changed={} if panel.is_own else p.changed,
    )
    return Ledger(blank, reporters, out, why, watched=[*type(p).model_fields, "analysis"])
