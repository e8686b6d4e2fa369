import numpy as np
import pytest

from chemosense.data import lung
from chemosense.data.downloads import fetch
from chemosense.data.gdsc import gdsc
from chemosense.data.ontology import current_symbols, match_genes
from chemosense.data.tables.gene_sets import read_gmt


def test_the_papers_lines_in_gdsc():
    assert len(lung.nsclc_lines()) == 109
    assert gdsc().response.loc[lung.nsclc_lines(), "Erlotinib"].count() == 106
    lines = lung.paper_lines()
    assert lines.groupby("role").size().to_dict() == {"Girard": 14, "training": 5, "validation": 5}
    assert lines.groupby("role")["line"].count().to_dict() == {"Girard": 9, "training": 4, "validation": 4}
    assert lines.loc[["H460", "UKY-29"], "line"].isna().all()


def test_table_3_gives_the_accuracies_that_the_paper_prints():
    table = lung.table3()
    assert table.filter(like="by_").eq(table["sensitive"], axis=0).sum().tolist() == [8, 8, 9, 9]
    assert table.loc["H1975", ["sensitive", "by_mutation", "by_180_genes"]].tolist() == [False, False, True]


@pytest.mark.downloads("genesigdb.gmt")
def test_the_signature_and_where_it_was_measured():
    signature = lung.published_signature()
    assert (len(signature), signature["best_50"].sum()) == (180, 50)
    assert match_genes(signature.index, gdsc().blocks["transcripts"].values.columns).count() == 110
    assert signature.index.isin(lung.tcga_expression().columns).sum() == 176


@pytest.mark.downloads("genesigdb.gmt", "gse31625_log2fc.csv", "gse31625_differential.csv")
def test_fold_changes_are_sensitive_minus_resistant():
    expression = gdsc().blocks["transcripts"].values
    ours = expression.loc[["NCI-H1650", "H3255", "PC-14"]].mean() - expression.loc["A549"]
    genes = lung.published_signature().index.intersection(ours.index)
    theirs = lung.fold_changes()
    matched = match_genes(genes, theirs.index).dropna()
    agree = np.sign(ours[matched.index]) == np.sign(matched.map(theirs))
    assert (agree.sum(), len(agree)) == (107, 110)
    assert theirs.index.is_unique
    assert {"BRAF", "DDR1"} <= set(theirs.index)
    assert lung.differential_genes().corr(ours) > 0.5


@pytest.mark.downloads("hgu133a_probes.RData", "kegg.gmt", "tf_motifs.gmt")
def test_the_array_and_the_gene_sets():
    probes = lung.u133a_probes()
    assert len(probes) == 22283
    assert probes["201983_s_at"] == "EGFR"
    sets, motifs = lung.pathway_sets(), read_gmt(fetch("tf_motifs.gmt"))
    assert {"EGFR", "BRAF"} <= set(sets["mapk"]) & set(lung.u133a_genes())
    assert "PIK3CA" in sets["pi"]
    assert set(sets["creb"]) == set(current_symbols(motifs["V$TAXCREB_01"] + motifs["V$TAXCREB_02"]).dropna())


def test_tcga_joins_expression_protein_and_mutation():
    expression, tumours = lung.tcga_expression(), lung.tcga_tumours()
    assert expression.index.equals(tumours.index)
    assert (len(expression), expression.index.is_unique) == (515, True)
    assert gdsc().blocks["transcripts"].values.columns.isin(expression.columns).all()
    assert tumours["phospho_egfr"].count() == 359
    assert (tumours.corrwith(expression["EGFR"]) > 0.25).all()
    assert tumours["phospho_egfr"].corr(tumours["egfr_mutated"]) > 0.25


@pytest.mark.downloads("tcga_luad_mutations.rds")
def test_tcga_protein_changes_agree_with_the_embedded_counts():
    egfr = lung.tcga_egfr_mutations()
    assert (len(egfr), egfr["mutated"].sum(), egfr["activating"].sum()) == (478, 66, 42)
    assert egfr["activating"][egfr["changes"].str.contains("L858R|ELREA746del")].all()
    assert (lung.tcga_tumours().loc[egfr.index[egfr["mutated"]], "egfr_mutated"] == 1).all()


@pytest.mark.downloads("battle_erlotinib.RData")
def test_battle():
    expression, patients = lung.battle_expression(), lung.battle_patients()
    assert expression.index.equals(patients.index)
    assert expression.columns.is_unique
    assert expression.notna().all(axis=None)
    assert expression["KRT8"].corr(expression["KRT18"]) > 0.5
    assert (len(patients), patients["progressed"].sum(), patients["egfr_mutated"].sum()) == (25, 25, 0)
    assert patients["months"].between(0.2, 6).all()
