import csv
from statistics import mean

import pytest

from chemosense.data.downloads import fetch
from chemosense.data.gdsc import gdsc_response
from chemosense.data.organoids import organoids

pytestmark = pytest.mark.downloads("organoid_expression.txt", "organoid_drugs.txt")


def rows(file):
    with fetch(file).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def test_nineteen_organoids_of_eighteen_patients_share_48_drugs_with_gdsc2():
    panel = organoids()
    assert panel.blocks["transcripts"].values.shape == (19, 12037)
    assert panel.response.notna().sum().tolist() == [19] * 48
    assert panel.response.columns.isin(gdsc_response().columns).all()
    assert panel.groups.index[panel.groups.duplicated(keep=False)].tolist() == ["P19a", "P19b"]


def test_values_are_the_files_with_ic50_negated():
    panel = organoids()
    tests = [row for row in rows("organoid_drugs.txt") if row["Drug Name"] == "PLX4720"]
    ic50 = mean(float(row["IC50"]) for row in tests if row["Organoid"] == "P19b")
    assert panel.response.loc["P19b", "PLX-4720"] == pytest.approx(-ic50)
    gene = rows("organoid_expression.txt")[0]
    assert panel.blocks["transcripts"].values.loc["P19b", gene["geneID"]] == pytest.approx(
        float(gene["P19B"])
    )
