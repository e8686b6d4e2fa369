"""Joining two tables by the names of their samples."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from chemosense.arrays import Indices
from chemosense.data.names import line_key
from chemosense.errors import InputError
from chemosense.wording import listing

_PANELS = {"BR": "breast", "CNS": "CNS", "CO": "colon", "LE": "leukaemia", "ME": "melanoma", "LC": "lung"}
_PANELS |= {"OV": "ovary", "PR": "prostate", "RE": "kidney"}
CELLMINER_NAME = re.compile(rf"({'|'.join(_PANELS)})(?::|\.(?=[A-Z]\w|\d+\.\d$))")
"""BR:MCF7, or BR.MCF7 once it has been through R."""
_CCLE_SITE = re.compile(
    "(?<=.)_(ADRENAL_CORTEX|AUTONOMIC_GANGLIA|BILIARY_TRACT|BONE|BREAST|CENTRAL_NERVOUS_SYSTEM|CERVIX"
    "|ENDOMETRIUM|EYE|FIBROBLAST|HAEMATOPOIETIC_AND_LYMPHOID_TISSUE|KIDNEY|(LARGE|SMALL)_INTESTINE|LIVER|LUNG"
    "|MATCHED_NORMAL_TISSUE|OESOPHAGUS|OVARY|PANCREAS|PLACENTA|PLEURA|PROSTATE|SALIVARY_GLAND|SKIN"
    "|SOFT_TISSUE|STOMACH|TESTIS|THYROID|UPPER_AERODIGESTIVE_TRACT|URINARY_TRACT|UTERUS)$"
)
_DECORATION = re.compile(
    rf"^(X|(?i:cosmic|data)[ _.:-]?)(?=\d)|^{CELLMINER_NAME.pattern}|{_CCLE_SITE.pattern}|/ATCC$|\(TB\)$"
)
"""What R (X5637), GDSC (DATA.906826), CellMiner (LC:A549/ATCC) and CCLE (A549_LUNG) add to a name."""
_REPLICATE = re.compile(r"([ _.-]rep(licate)?[ _.]?\d+|[ _.]\d)$", re.IGNORECASE)
"""Not R1, which as often marks a resistant subline."""


def _bare(name: str) -> str:
    return _DECORATION.sub("", name)


def tissue_in(name: str) -> str:
    """The tissue that CellMiner's or CCLE's name for a line holds, or nothing.

    >>> tissue_in("LC:A549/ATCC"), tissue_in("HT29_LARGE_INTESTINE"), tissue_in("ME-180")
    ('lung', 'large intestine', '')
    """
    if panel := CELLMINER_NAME.match(name):
        return _PANELS[panel[1]]
    return site[1].lower().replace("_", " ") if (site := _CCLE_SITE.search(name)) else ""


def shorter_names(names: list[str]) -> list[list[str]]:
    """Other namings: without the beginning and the end that all share, and without replicate numbers.

    >>> shorter_names(["bam/A549_1.bam", "bam/A549_2.bam", "bam/PC9_1.bam"])
    [['A549_1', 'A549_2', 'PC9_1'], ['A549', 'A549', 'PC9']]
    """
    start, end = _shared_start(names), _shared_start([name[::-1] for name in names])
    cores = [name[start : len(name) - end] for name in names]
    namings = [cores, *([_REPLICATE.sub("", name) for name in naming] for naming in (cores, names))]
    return [naming for at, naming in enumerate(namings) if naming not in (names, *namings[:at])]


def _shared_start(names: list[str]) -> int:
    """The length of the longest beginning that all the names share and that ends in punctuation."""
    first, last = min(names), max(names)
    ends = [gap.end() for gap in re.finditer(r"[\W_]", first)]
    return max((end for end in ends if last.startswith(first[:end])), default=0)


def _differ(ours: str, theirs: str) -> bool:
    """Whether the punctuation of two names matters, as in p53+/+ and p53-/-, or P1-11 and P11-1."""
    numbers = [re.findall(r"\d+", name) for name in (ours, theirs)]
    regrouped = len(numbers[0]) == len(numbers[1]) and numbers[0] != numbers[1]
    return regrouped or ours.count("+") != theirs.count("+")


def all_names(namings: Iterable[Iterable[str]]) -> Collection[str]:
    """Every name that any naming scheme gives to a sample, in order."""
    return dict.fromkeys(name for naming in namings for name in naming if name)


def shared_names(names: Iterable[str], known: Collection[str]) -> int:
    """How many of the known samples are among these names, under any spelling."""
    wanted = {line_key(_bare(name)) for name in known} - {""}
    return len(wanted.intersection(line_key(_bare(name)) for name in set(names)))


Match = tuple[Indices, list[list[str]]]
"""For each name its place among the known names, or −1; and the spellings left in doubt."""


def match_names(names: Sequence[str], known: Sequence[str]) -> Match:
    """Match identical names first, and then what is left on both sides by ever looser spellings.

    >>> match_names(["NCI-H1975", "TT", "T-T", "X5637"], ["T-T", "TT", "h1975", "5637"])[0].tolist()
    [2, 1, 0, 3]
    """
    first = {name: at for at, name in reversed(list(enumerate(known))) if name}
    places = {name: first[name] for name in names if name in first}
    ambiguous = []
    for key in (line_key, lambda name: line_key(_bare(name))):
        taken = set(places.values())
        sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for name in dict.fromkeys(names):
            if name not in places:
                sides[key(name)][0].append(name)
        for name, at in first.items():
            if at not in taken:
                sides[key(name)][1].append(name)
        sides.pop("", None)
        for ours, theirs in sides.values():
            if len(ours) == len(theirs) == 1:
                if not _differ(ours[0], theirs[0]):
                    places[ours[0]] = first[theirs[0]]
            elif ours and theirs:
                ambiguous.append(list(dict.fromkeys(ours + theirs)))
    return np.array([places.get(name, -1) for name in names], dtype=np.intp), ambiguous


def best_match(namings: Sequence[Sequence[str]], known: Sequence[str], tables: str) -> Indices:
    """Match by whichever naming scheme, such as line names or COSMIC ids, joins the most samples.

    Raises InputError, which calls the two sides `tables`, if the best leaves a name in doubt.
    """

    def merit(match: Match) -> tuple[int, int]:
        # Distinct partners: a column of tissues would otherwise join every sample to something.
        found = match[0][match[0] >= 0]
        return len(set(found.tolist())) + len(match[1]), len(found)

    places, ambiguous = max((match_names(names, known) for names in namings), key=merit)
    if ambiguous:
        raise InputError(
            f"The names {listing(ambiguous[0])} in {tables} differ only in case, punctuation or a "
            "prefix, so it is not clear which is which. Spell each sample the same way in both tables."
        )
    return places
