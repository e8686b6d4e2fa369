"""Small simulated tables, and a way to save them."""

import numpy as np
import pandas as pd
import pytest

LINES = ["A549", "NCI-H1975", "5637", "0123", "PC-9", "Calu-3", "HCC827", "SK-MES-1"]


@pytest.fixture
def expression():
    """Samples × genes, like log expression."""
    values = np.random.default_rng(0).normal(4, 3, (len(LINES), 30)).round(2)
    genes = ["EGFR", "TP53", "KRAS", *(f"ZNF{number}" for number in range(27))]
    return pd.DataFrame(values, pd.Index(LINES, name="sample"), pd.Index(genes, name="gene"))


@pytest.fixture
def ic50():
    values = [10.0, 2.5, 1.0, 0.5, 0.01, 0.2, 0.1, 1250.5]
    return pd.DataFrame({"Erlotinib IC50 (µM)": values}, pd.Index(LINES, name="cell_line"))


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def profiles():
    """Genes × twelve samples, like log expression."""
    values = np.random.default_rng(1).normal(7, 1, (30, 12)).round(2)
    genes = pd.Index([f"GENE{number}" for number in range(30)], name="gene")
    return pd.DataFrame(values, genes, [f"LN{letter}" for letter in "ABCDEFGHIJKL"])


@pytest.fixture
def potency(profiles):
    """IC50s of those samples, the first the most sensitive."""
    return pd.Series(np.geomspace(0.02, 9, 12).round(3), pd.Index(profiles.columns, name="line"), name="IC50")


@pytest.fixture
def series_file(save):
    def series_file(table, *lines, name="series.txt", first=100):
        ids = [f"GSM{first + at}" for at in range(table.shape[1])]
        rows = [["!Series_title", "A series"], ["!Sample_title", *table.columns], *lines]
        head = "".join("\t".join([tag, *(f'"{cell}"' for cell in cells)]) + "\n" for tag, *cells in rows)
        body = table.set_axis(ids, axis=1).to_csv(sep="\t", index_label="ID_REF")
        return save(name, f"{head}!series_matrix_table_begin\n{body}!series_matrix_table_end\n")

    return series_file
