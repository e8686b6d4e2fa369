"""A drug is found by any name that a notebook prints for it."""

import pytest

from chemosense.data.drugs import full_name, named_drugs
from chemosense.errors import InputError

KNOWN = ["NSC 749", "NSC 209835", "5-Fluorouracil", "Erlotinib"]


def test_printed_names():
    assert named_drugs([full_name(drug) for drug in KNOWN], KNOWN) == KNOWN
    assert named_drugs("azaguanine, Cytochalasin D, 5-FU", KNOWN) == KNOWN[:3]


@pytest.mark.parametrize("name", ["Gefitinib", "Nilotinib", "NSC 748"])
def test_an_unknown_drug_gets_the_list_and_no_far_fetched_match(name):
    with pytest.raises(InputError, match=r"here\. These data have 4 drugs: 'NSC 749 \(azaguanine\)'"):
        named_drugs(name, KNOWN)
