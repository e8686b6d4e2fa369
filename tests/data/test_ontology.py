import pytest

from chemosense.data import ontology
from chemosense.data.gdsc import gdsc
from chemosense.errors import InputError


@pytest.fixture(scope="module")
def panel_genes():
    return gdsc().blocks["transcripts"].values.columns


def test_signal_transduction_includes_descendants_and_former_symbols(panel_genes):
    everything = ontology.genes_under(ontology.SIGNAL_TRANSDUCTION)
    on_panel = ontology.genes_under(ontology.SIGNAL_TRANSDUCTION, among=panel_genes)
    assert len(everything) == 6120
    assert set(ontology.genes_under("GO:0007173")) < set(everything)  # EGFR signalling.
    assert (panel_genes.isin(everything).sum(), len(on_panel)) == (2273, 2351)
    assert "GPR56" in set(on_panel) - set(everything)


def test_every_gene_of_the_panel_is_known(panel_genes):
    assert ontology.entrez_ids(panel_genes).notna().all()


def test_an_official_symbol_beats_an_alias_and_an_ambiguous_alias_is_not_guessed():
    assert ontology.current_symbols(["MET", "p40"]).fillna("").tolist() == ["MET", ""]


def test_matching_works_in_both_directions_and_uses_each_target_once():
    assert ontology.match_genes(["ADGRG1", "vegfa"], among=["GPR56", "VEGF"]).tolist() == ["GPR56", "VEGF"]
    matched = ontology.match_genes(
        ["GPR56", "ADGRG1", "probe 7", "unknown"], among=["ADGRG1", "probe 7", "other"]
    )
    assert matched.dropna().to_dict() == {"ADGRG1": "ADGRG1", "probe 7": "probe 7"}


def test_no_genes_give_empty_answers():
    assert ontology.match_genes([], among=["EGFR"]).empty
    assert ontology.genes_under(ontology.CYTOSKELETON, among=["probe 7"]) == []


def test_terms_have_their_names():
    assert ontology.term_names()["GO:0006260"] == "DNA replication"


def test_an_unknown_term_is_refused():
    with pytest.raises(InputError, match="GO:0007165"):
        ontology.genes_under("signalling")
