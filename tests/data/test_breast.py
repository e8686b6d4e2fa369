import pytest

from chemosense.data import breast
from chemosense.data.downloads import fetch
from chemosense.data.r_files import read_rda

pytestmark = pytest.mark.downloads("docetaxel_patients.rda")


def test_the_ten_responders_are_those_that_the_file_calls_sensitive():
    sensitive = breast.docetaxel_sensitive()
    labels = read_rda(fetch("docetaxel_patients.rda"))["GSE6434"]["Annotation"]["dim_0"].to_numpy()
    assert sensitive.tolist() == (labels == "Sensitive").tolist()
    assert (sensitive.sum(), len(sensitive)) == (10, 24)


def test_each_gene_has_one_column():
    expression = breast.docetaxel_expression()
    assert expression.index[[0, -1]].tolist() == ["GSM4901", "GSM4924"]
    assert expression.columns.is_unique
    assert expression.columns.str.isdigit().all()
    assert expression.notna().all(axis=None)
