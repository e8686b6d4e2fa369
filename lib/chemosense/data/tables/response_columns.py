"""Which columns of a response table hold the response, among its annotations and other measures."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemosense.data.tables import headings
from chemosense.data.tables.cells import Cells
from chemosense.data.tables.choices import Columns, headed, no_such_column
from chemosense.data.tables.classes import could_be_classes
from chemosense.data.tables.exports import export_of
from chemosense.data.tables.headings import heading_key
from chemosense.data.tables.measures import Measure, drug_in, measure_in, split_quantity
from chemosense.data.tables.numbers import NumberReader, is_missing, is_number
from chemosense.data.tables.scales import ResponseScale
from chemosense.errors import InputError
from chemosense.wording import listing, quote

_SPREAD = re.compile(r"(?i)^n$|(^|[ _.(])(sd|se|sem|std|stdev|ci|cv|error|(?-i:n))\)?$")
_NEVER_A_RESPONSE = {*headings.OF_DRUGS, *headings.SUMMARIES, *headings.REPEATS, *headings.FIT}
# A column headed "drug" that does not name the drugs of a long table is the response to one.
_NEVER_A_RESPONSE -= {"drug", "compound"}
_VALUE = ("response", "value", "sensitivity", "class", "label", "status")


@dataclass(frozen=True)
class Wanted:
    """What the parameters say of the response."""

    sensitive: str
    scale: ResponseScale | None
    columns: Columns
    among_genes: bool = False
    """Whether its table is that of the profiles too, so that most columns are something else."""


def column_kind(cells: Cells, at: int) -> str:
    """Whether a column is mostly "numbers" or "words", or is "empty"."""
    filled = [cell for cell in pd.unique(cells.body[:, at])[:40] if not is_missing(cell)]
    numbers = sum(is_number(split_quantity(cell)[1]) for cell in filled)
    return "empty" if not filled else "numbers" if 2 * numbers >= len(filled) else "words"


def response_columns(
    cells: Cells, others: list[int], wanted: Wanted, long: bool
) -> tuple[list[int], Measure]:
    """Those of the `others` that hold the response, and the measure that their headings give."""
    header, export = cells.header, export_of(cells.header)
    measures = {at: export.measure(header[at]) for at in others}
    named = [at for name in wanted.columns.named.get("response", []) for at in _named(name, header, measures)]
    chosen = named or _candidates(cells, others, wanted)
    found = {at: _with_direction(cells, at, measures) for at in chosen}

    def merit(one: Measure) -> tuple[bool, ...]:
        fits = one.sensitive == wanted.sensitive
        usual = one.name == export.usual, one.name == "IC50"
        return bool(one.name), fits, one.either_way and not fits, one.scale == wanted.scale, *usual

    if (best := max(found.values(), key=merit)).name:
        chosen = [at for at, one in found.items() if _is_same(one, best)]
        if named or not (long or wanted.among_genes):
            chosen = _with_other_drugs(cells, chosen, found, bool(named))
        best = replace(best, name=" or ".join(dict.fromkeys(filter(None, (found[at].name for at in chosen)))))
    elif not named:
        plain = headings.find(header, _VALUE if long or wanted.among_genes else _VALUE[:1])
        chosen = [at for at in plain if at in others][:1] or ([] if wanted.among_genes else chosen)
    if not chosen:
        raise InputError(
            f"{cells.name} holds the profiles, and nothing in it is headed as a response. Give the response "
            "a table of its own, or name it in `columns`, as in 'response=NAME'. There are "
            f"{listing(header[at] for at in others)}."
        )
    if long and len(chosen) > 1:
        rivals = [header[at] for at in chosen]
        raise InputError(
            f"{cells.name} has a row for each sample and drug, but any of {listing(rivals)} could be the "
            f"response. Name one in `columns`, as in {quote('response=' + rivals[0])}."
        )
    if len(chosen) > 1 and not all(header[at] for at in chosen):
        raise InputError(f"A column of {cells.name} has values but no heading. Name its drug, or remove it.")
    return chosen, best if best.name else measure_in(cells.title)


def _named(name: str, header: list[str], measures: dict[int, Measure]) -> list[int]:
    """The columns with this heading; or else those of this drug, or of this measure."""
    written = [header[at] for at in measures]
    for names in written, map(drug_in, written), (one.name for one in measures.values()):
        if found := headed(name, list(names)):
            return np.array(list(measures))[found].tolist()
    raise no_such_column("response", name, written, "the response table")


def _candidates(cells: Cells, others: list[int], wanted: Wanted) -> list[int]:
    """The columns whose cells could be responses, and whose headings do not say otherwise."""
    header = cells.header
    free = [at for at in others if heading_key(header[at]) not in _NEVER_A_RESPONSE]
    kinds = {
        at: column_kind(cells, at) for at in [at for at in free if not _SPREAD.search(header[at])] or others
    }
    numeric = [at for at, kind in kinds.items() if kind == "numbers"]
    worded = [at for at, kind in kinds.items() if kind == "words"]
    classes = [at for at in worded if could_be_classes(cells.column(at), wanted.sensitive)]
    wants_classes = wanted.scale == "classes" or wanted.sensitive not in ("low", "high")
    if chosen := (classes or numeric or worded) if wants_classes else (numeric or classes or worded):
        return chosen
    raise InputError(f"{cells.name} has no column of responses beside its names. Add one for each drug.")


def _with_direction(cells: Cells, at: int, measures: dict[int, Measure]) -> Measure:
    """The measure of a column. Which way an AUC runs shows in a potency of the same drug beside it."""
    for other, potency in measures.items() if measures[at].either_way else []:
        if potency.is_potency and drug_in(cells.header[other]) == drug_in(cells.header[at]):
            pair = NumberReader(cells.name, cells.separator).read_cells(cells.body[:5000, [at, other]])[0]
            if abs(rho := pd.DataFrame(pair).corr("spearman", min_periods=6).iat[0, 1]) > 0.5:
                is_low = (rho > 0) == (potency.sensitive == "low")
                return replace(measures[at], sensitive="low" if is_low else "high", either_way=False)
    return measures[at]


def _is_same(one: Measure, best: Measure) -> bool:
    return (one.name, one.scale) == (best.name, best.scale) and (
        one.either_way or one.sensitive == best.sensitive
    )


def _with_other_drugs(
    cells: Cells, chosen: list[int], measures: dict[int, Measure], named: bool
) -> list[int]:
    """Add the drugs that have no column of the chosen measure. If that may mix scales, refuse."""
    drugs = {at: set(re.findall(r"[^\W_]+", drug_in(cells.header[at]).casefold())) for at in measures}
    best, unlike = measures[chosen[0]], []
    for at in [at for at in measures if at not in chosen]:
        one = measures[at]
        # "Erlotinib AUC" and "Erlotinib Hill" are no other drug, and nor is a column of mutations.
        is_covered = any(drugs[other] <= drugs[at] for other in chosen) or not drugs[at]
        if (is_covered and (one.name or not named)) or (
            not named and set(cells.column(at)) <= {"0", "1", ""}
        ):
            continue
        if (named and not one.name) or (one.is_potency and _is_same(replace(one, name=best.name), best)):
            chosen = [*chosen, at]
        else:
            unlike.append(cells.header[at])
    if unlike:
        raise InputError(
            f"In {cells.name}, it is not clear that {listing(unlike)} is on the scale of "
            f"{quote(cells.header[chosen[0]])}, and a run takes one measure. Set `columns` to "
            f"{quote('response=' + best.name)}, or name each drug to use, as in 'response=A, response=B'."
        )
    return sorted(chosen)
