"""Gene lists as people save them."""

import numpy as np
import pandas as pd
import pytest

from chemosense.data.tables.gene_lists import GeneList, read_gene_list
from chemosense.errors import InputError

SYMBOLS = pd.Index(["CDH1", "VIM", "EGFR", "RBFOX2", "SEPT9", "ACTB"]).to_series()
WEIGHTS = {"CDH1": 1.5, "VIM": -2.0, "NOVEL1": 0.5}


def read(tmp_path, text, name="genes.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_gene_list(tmp_path / name, SYMBOLS).weights.rename(str.upper)


@pytest.mark.parametrize(
    "text",
    [
        "gene,weight\nCDH1,1.5\nVIM,-2\nNOVEL1,0.5\n",
        "CDH1,1.5\nVIM,-2\nNOVEL1,0.5",
        "NOVEL1,0.5\nCDH1,1.5\nVIM,-2",
        "\ufeffGene Symbol;Coefficient\r\ncdh1;1,5\r\n;\r\nvim;−2\r\nnovel1;0,5\r\n",
        "Table S2: our gene list\n\nSymbol\tRank\tlog2FC\tp-value\n"
        "CDH1\t1\t1.5\t.01\nVIM\t2\t-2\t.02\nNOVEL1\t3\t.5\t.03",
        "Our signature\nCDH1 1.5\nVIM -2\nNOVEL1 0.5\n",
        "t,gene\n1.5,CDH1\n-2,VIM\n0.5,NOVEL1\n",
        "gene,weight,direction\nCDH1,1.5,up\nVIM,2,down\nNOVEL1,0.5,up\n",
        "gene,weight\nCDH1,1\nCDH1,2\nVIM,-2\nNOVEL1,0.5\nACTB,0\nTotal,1.5\n",
        "gene,logFC,Up/Down\nCDH1,1.5,up\nVIM,2,down\nNOVEL1,0.5,up\nACTB,0,up\n",
        "gene,weight,group\nCDH1,1.5,sensitive\nVIM,-2,resistant\nNOVEL1,0.5,sensitive\n",
        ",baseMean,log2FoldChange,stat\nCDH1,90,1.5,3\nVIM,80,-2,-4\nNOVEL1,9,0.5,2\n",
        "logFC\tt\tB\nCDH1\t1.5\t3\t1\nVIM\t-2\t-4\t2\nNOVEL1\t0.5\t2\t-1\n",
        ",gene,weight\n0,CDH1,1.5\n1,VIM,-2\n2,NOVEL1,0.5\n",
    ],
)
def test_weights(text, tmp_path):
    assert read(tmp_path, text).to_dict() == WEIGHTS


@pytest.mark.parametrize(
    "text",
    [
        "gene,sign\nCDH1,+\nVIM,-\nEGFR,+\n",
        "gene,sign\nCDH1,'+\nVIM,'-\nEGFR,+1\n",
        "CDH1,Up\nVIM,Down-regulated\nEGFR,UP\n",
        "gene,higher_in\nCDH1,sensitive\nVIM,resistant\nEGFR,sensitive\n",
        "Up,Down\nCDH1,VIM\nEGFR,\n",
    ],
)
def test_signs(text, tmp_path):
    assert read(tmp_path, text).to_dict() == {"CDH1": 1, "VIM": -1, "EGFR": 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "NOVEL1\nCDH1\n\nSEPT9\nCDH1\n"),
        ("a.csv", "Genes of our study\nsymbol\nNOVEL1\nCDH1\n9-Sep\n"),
        ("a.txt", "# from the supplement\nNOVEL1\nCDH1\nSEPT9"),
        ("a.txt", "NOVEL1, CDH1, SEPT9\n"),
        ("a.csv", "rank,gene,description\n1,NOVEL1,new\n2,CDH1,cadherin 1\n3,SEPT9,septin 9\n"),
        ("a.csv", '"","x"\n"1","NOVEL1"\n"2","CDH1"\n"3","SEPT9"\n'),
        ("a.gmt", "OURS\tfrom a paper\tNOVEL1\tCDH1\tSEPT9\n"),
    ],
)
def test_no_signs(name, text, tmp_path):
    weights = read(tmp_path, text, name)
    assert weights.index.tolist() == ["NOVEL1", "CDH1", "SEPT9"]
    assert weights.isna().all()


@pytest.mark.parametrize("text", ["VIM,-2", "gene,weight,direction\nVIM,2,down\n"])
def test_one_gene_that_goes_down(text, tmp_path):
    assert read(tmp_path, text).to_dict() == {"VIM": -2}


def test_a_workbook_and_tables_in_memory(tmp_path):
    table = pd.DataFrame(WEIGHTS.items(), columns=["Gene", "Weight"])
    table.to_excel(tmp_path / "genes.xlsx", index=False, startrow=2, startcol=1)
    for source in (tmp_path / "genes.xlsx", table, table.set_index("Gene"), pd.Series(WEIGHTS)):
        assert read_gene_list(source, SYMBOLS).weights.to_dict() == WEIGHTS
    for source in (tuple(WEIGHTS), table["Gene"]):
        found = read_gene_list(source, SYMBOLS)
        assert (found.signed, found.weights.index.tolist()) == (False, list(WEIGHTS))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no gene"),
        ("gene\nfoo1\nfoo2\n", "names no gene"),
        ("gene,fold\nCDH1,2.5\nVIM,0.4\n", "not clear whether 'fold'"),
        ("gene,a,b\nCDH1,1,-1\nVIM,-1,1\n", "not clear whether"),
        ("gene,weight\nCDH1,1\nVIM,\n", "direction of 'VIM' is missing"),
        ("gene,direction\nCDH1,up\nVIM,either\n", "direction of 'VIM' is missing"),
        ("gene,weight,direction\nCDH1,1,up\nEGFR,1,up\nVIM,2,\n", "direction of 'VIM' is missing"),
        ("gene,weight,direction\nCDH1,1,up\nVIM,-2,up\n", "direction of 'VIM' .* both ways"),
        ("gene,direction\nCDH1,1\nVIM,0\n", "direction of 'VIM'"),
        ("Up\nCDH1\nDown\nVIM\n", "'Down' among its genes"),
        ("gene,Higher in resistant\nCDH1,down\nVIM,up\n", "positive for resistance"),
        ("gene,log2FC (resistant vs sensitive)\nCDH1,-1\nVIM,2\n", "positive for resistance"),
        ("gene,sign\nCDH1,+\ncdh1,-\n", "both up and down"),
        ("gene,weight\nCDH1,0\n", "other than zero"),
        ("CDH1,VIM\nEGFR,ACTB\n", "several columns"),
        ("epithelial,mesenchymal\nCDH1,VIM\nEGFR,ACTB\n", "several columns"),
    ],
)
def test_what_is_unclear_is_refused(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_genes_are_found_by_name_symbol_or_alias_and_probes_share_a_weight():
    symbols = pd.Series(["EGFR", "EGFR", "RBFOX2", "VIM", "ACTB"], ["1_at", "2_at", "3_at", "4_at", "5_at"])
    weights = pd.Series({"egfr": 3.0, "RBM9": -1.0, "4_AT": 2.0, "TP53": 1.0})
    found = GeneList("", weights).among(symbols)
    assert found["listed"].tolist() == ["egfr", "egfr", "RBM9", "4_AT"]
    np.testing.assert_array_equal(found[["column", "weight"]].T, [[0, 1, 2, 3], [1.5, 1.5, -1, 2]])
