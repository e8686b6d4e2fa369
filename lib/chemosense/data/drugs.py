"""Finding drugs among a panel's responses, as a user or another screen names them."""

from collections.abc import Sequence

import pandas as pd

from chemosense.data.names import line_key
from chemosense.errors import InputError, did_you_mean
from chemosense.wording import count, listing

_COMMON_NAMES = {"NSC 749": "azaguanine", "NSC 209835": "cytochalasin D"}
"""The compounds of the NCI-60 screen that Staunton et al. call by name."""
_SHORT_NAMES = {"5-Fluorouracil": "5-FU", "Camptothecin": "CPT", "NSC 633713": "antifolate"}
_MOST_LISTED = 20
# Older screens list these drugs under their development codes.
_CODES = {
    "Crizotinib": "PF2341066",
    "Palbociclib": "PD-0332991",
    "Selumetinib": "AZD6244",
    "Tanespimycin": "17-AAG",
}


def full_name(drug: str) -> str:
    """A drug's name in a panel, with its common one if that is another.

    >>> full_name("NSC 749"), full_name("Erlotinib")
    ('NSC 749 (azaguanine)', 'Erlotinib')
    """
    return f"{drug} ({_COMMON_NAMES[drug]})" if drug in _COMMON_NAMES else drug


def named_drugs(asked: str | Sequence[str] | None, known: Sequence[str]) -> list[str] | None:
    """The panel's spelling of each drug, whatever its case and punctuation; None if none was named.

    >>> named_drugs("erlotinib, 2,4-DNP", ["2,4-DNP", "Erlotinib", "Gefitinib"])
    ['Erlotinib', '2,4-DNP']
    """
    if not asked:
        return None
    if isinstance(asked, str) and asked.lower() == "all" and asked not in known:
        return list(known)
    parts = asked.split(",") if isinstance(asked, str) else list(asked)
    found = []
    while parts:
        # A name may hold commas, so the longest run of parts that names a drug is taken.
        for end in range(len(parts) if isinstance(asked, str) else 1, 0, -1):
            if matches := _matches(",".join(parts[:end]).strip(), known):
                break
        if len(matches) > 1:
            raise InputError(f"{parts[0]!r} could be {' or '.join(map(repr, matches))}. Spell it exactly.")
        if not matches and parts[0].strip():
            raise _unknown(parts[0].strip(), known)
        found += matches
        parts = parts[end:]
    return list(dict.fromkeys(found)) or None


def same_drugs(screen: pd.DataFrame, drugs: Sequence[str]) -> pd.DataFrame:
    """The screen's columns for these drugs, under their names. A name that fits two columns is left out.

    >>> same_drugs(pd.DataFrame(columns=["PLX4720", "17-AAG"]), ["Tanespimycin", "PLX-4720", "JQ1"]).columns
    Index(['Tanespimycin', 'PLX-4720'], dtype='str')
    """
    keys = screen.columns.map(line_key)
    found = {}
    for drug in drugs:
        alike = screen.columns[keys.isin([line_key(drug), line_key(_CODES.get(drug, drug))])]
        if drug in alike or len(alike) == 1:
            found[drug] = screen[drug if drug in alike else alike[0]]
    return pd.DataFrame(found, index=screen.index)


def _matches(name: str, known: Sequence[str]) -> list[str]:
    if name in known:
        return [name]
    keys = {line_key(name), line_key(f"NSC {name}")} if name else set()
    return [drug for drug in known if not keys.isdisjoint(map(line_key, _names(drug)))]


def _names(drug: str) -> list[str]:
    return [drug, full_name(drug), _COMMON_NAMES.get(drug, drug), _SHORT_NAMES.get(drug, drug)]


def _unknown(name: str, known: Sequence[str]) -> InputError:
    # Unrelated drugs differ by one digit, or share an ending such as -tinib, so only a slip is offered.
    words = [one for drug in known for one in _names(drug) if not one.startswith("NSC ")]
    if hint := did_you_mean(name, words, likeness=0.85):
        return InputError(f"There is no drug {name!r} here.{hint}")
    drugs = f"These data have {count(len(known), 'drug')}: {listing(map(full_name, known), _MOST_LISTED)}."
    if len(known) > _MOST_LISTED:
        drugs += " `chemosense.data.panels.load_panel(NAME).response` has all of a built-in panel."
    return InputError(f"There is no drug {name!r} here. {drugs}")
