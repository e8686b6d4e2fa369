"""Colorectal cancer organoids with their drug screen: new samples for a model that was trained on lines."""

import pandas as pd

from chemosense.data.downloads import fetch
from chemosense.data.drugs import same_drugs
from chemosense.data.gdsc import gdsc_response
from chemosense.data.panel import Block, Panel


def organoids() -> Panel:
    """The 19 organoids of van de Wetering et al. (2015) that have both a profile and responses.

    Needs `organoid_expression.txt` and `organoid_drugs.txt`.

    Returns
    -------
    Panel
        Block `transcripts` has 12,037 gene symbols. The response is minus ln IC50 for the 48 of the
        83 drugs that `same_drugs` finds in GDSC2, under its names. `group` is the patient: P19a and P19b
        share one.
    """
    tests = pd.read_csv(fetch("organoid_drugs.txt"), sep="\t")
    ic50 = tests.pivot_table("IC50", "Organoid", "Drug Name", "mean").rename_axis(
        index="sample", columns=None
    )
    names = ic50.index
    profiles = pd.read_csv(fetch("organoid_expression.txt"), sep="\t", index_col="geneID")
    expression = profiles[names.str.upper()].T.set_axis(names).rename_axis(columns=None)
    genes = pd.DataFrame({"symbol": expression.columns}, index=expression.columns)
    return Panel(
        name="organoids",
        blocks={"transcripts": Block(expression, "log", "log2 intensity", genes)},
        response=same_drugs(-ic50, list(gdsc_response())),
        response_scale="ln",
        response_units="−ln IC50 (µM)",
        samples=pd.DataFrame({"group": names.str.rstrip("ab")}, names),
        provenance=(
            "Organoids: van de Wetering et al. 2015 (GEO GSE64392 and their Table S2b), as processed by "
            "Kong et al. 2020.",
        ),
        notes=(
            "Three of 22 organoids were dropped because they have no responses.",
            "Replicate tests of a drug on an organoid were averaged.",
            "Many IC50s are extrapolated beyond the highest dose tested.",
        ),
    )
