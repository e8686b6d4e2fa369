"""A response that is one of two classes, and which of them is the sensitive one."""

import math
import re
from collections.abc import Iterable

from chemosense.data.tables.headings import heading_key
from chemosense.data.tables.numbers import is_missing
from chemosense.errors import InputError, did_you_mean
from chemosense.wording import listing, quote

_SENSITIVE = {
    *("s", "sens", "sen", "sensitive", "susceptible"),
    *("responder", "responders", "responsive", "response"),
}
_RESISTANT = {
    *("r", "res", "resistant", "resistent", "insensitive", "nonsensitive", "notsensitive", "refractory"),
    *("nr", "nonresponder", "nonresponders", "nonresponsive", "nonresponse", "noresponse", "unresponsive"),
}
_BETWEEN = {"i", "intermediate", "indeterminate", "moderate"}
_RANKS = {"false": 0, "no": 0, "n": 0, "true": 1, "yes": 1, "y": 1, "low": 0, "high": 1}


def _key(label: str) -> str:
    try:
        return f"{float(label.replace(',', '.')):g}"
    except ValueError:
        return heading_key(label) or label.strip()


def could_be_classes(cells: Iterable[str], sensitive: str) -> bool:
    """Whether a column of words holds labels of response, and not, say, tissues."""
    keys = {_key(cell) for cell in set(cells)}
    return not keys.isdisjoint({*_SENSITIVE, *_RESISTANT, *_RANKS, _key(sensitive)})


def say_which_is_sensitive(labels: Iterable[str]) -> bool:
    """Whether labels speak for themselves, as S and R do."""
    return set(map(_key, labels)) <= _SENSITIVE | _RESISTANT | _BETWEEN


def class_values(cells: Iterable[str], sensitive: str, name: str) -> tuple[dict[str, float], str]:
    """For each distinct cell 1 (sensitive), 0 (resistant) or NaN, and a sentence that says which is which.

    Labels that say which class is sensitive are believed. Numbers, and yes and no, have an order, and
    `sensitive` says at which end the sensitive class lies. Other labels need `sensitive` to name one of them.

    >>> class_values(["R", "NR", ""], "high", "trial.csv")[0]
    {'R': 1.0, 'NR': 0.0, '': nan}
    >>> class_values(["0", "1"], "low", "calls.csv")[0]
    {'0': 1.0, '1': 0.0}
    """
    keys = {cell: None if is_missing(cell) else _key(cell) for cell in cells}
    spelling = {key: cell.strip() for cell, key in reversed(keys.items()) if key is not None}
    labels = sorted(spelling.keys() - _BETWEEN)
    shown = listing(spelling[label] for label in labels)
    # Beside NR, R is a responder; beside S it is resistant.
    responders = _SENSITIVE | ({"r"} if "nr" in labels and _SENSITIVE.isdisjoint(labels) else set())
    if set(labels) <= responders | _RESISTANT:
        positive = responders.intersection(labels)
        if sensitive not in ("low", "high") and positive and _key(sensitive) not in responders:
            raise InputError(
                f"`sensitive` is {quote(sensitive)}, but the labels in {name} ({shown}) say that "
                f"{quote(spelling[min(positive)])} is the sensitive class. Set `sensitive` to that."
            )
    elif len(labels) > 2:
        raise InputError(
            f"{name} has {len(labels)} classes ({shown}), and two are needed. Merge them into sensitive and "
            "resistant, or leave the others empty. If the responses are numbers, correct the cells that "
            "are not."
        )
    else:
        positive = {_sensitive_label(labels, spelling, sensitive, name)} if len(labels) == 2 else set()
    if len(positive) in (0, len(labels)):
        raise InputError(
            f"{name} has only one class ({shown or 'none'}). Include both sensitive and resistant samples."
        )
    values = {cell: float(key in positive) if key in labels else math.nan for cell, key in keys.items()}
    negative = [spelling[label] for label in labels if label not in positive]
    between = [spelling[label] for label in spelling if label in _BETWEEN]
    chosen = [spelling[label] for label in labels if label in positive]
    note = f"In {name}, {listing(chosen)} is sensitive and {listing(negative)} is resistant"
    return values, note + (f"; {listing(between)} was left out." if between else ".")


def check_heading(heading: str, values: dict[str, float], sensitive: str, name: str) -> None:
    """Refuse `low` or `high` where it would make a 1 or a yes under "resistant" sensitive, or the reverse."""
    words = set(re.findall("[a-z]{5,}", re.sub("(non|not)[ _-]", r"\1", heading.lower()))) - {"response"}
    meant = {float(word in _SENSITIVE) for word in words & (_SENSITIVE | _RESISTANT)}
    for cell, value in values.items():
        if sensitive in ("low", "high") and _key(cell) in ("1", "yes", "y", "true") and meant == {1 - value}:
            raise InputError(
                f"In {name}, {quote(cell)} under {quote(heading)} seems to mean "
                f"{'resistant' if value else 'sensitive'}, but `sensitive` is {sensitive!r}. Set "
                "`sensitive` to the code of the sensitive class."
            )


def _sensitive_label(labels: list[str], spelling: dict[str, str], sensitive: str, name: str) -> str:
    shown = listing(spelling[label] for label in labels)
    if (named := _key(sensitive)) in labels:
        if named in _RESISTANT - {"r"} or _SENSITIVE.intersection(labels) - {named}:
            raise InputError(
                f"`sensitive` is {quote(sensitive)}, but the labels in {name} ({shown}) say otherwise. Name "
                "the other."
            )
        return named
    if sensitive not in ("low", "high"):
        hint = did_you_mean(sensitive, spelling.values())
        raise InputError(
            f"`sensitive` is {quote(sensitive)}, which is not a class in {name} ({shown}).{hint}"
        )
    try:
        ranks = {label: _RANKS[label] if label in _RANKS else float(label) for label in labels}
    except ValueError:
        raise InputError(
            f"The classes in {name} ({shown}) have no order, so {sensitive!r} does not say which is "
            "sensitive. Set `sensitive` to the label of the sensitive class."
        ) from None
    return (max if sensitive == "high" else min)(ranks, key=ranks.__getitem__)
