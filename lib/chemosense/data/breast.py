"""The 24 breast cancer patients of Chang et al. (2003), biopsied before they were given docetaxel."""

from pathlib import Path

import pandas as pd

from chemosense.data.downloads import loaded_from
from chemosense.data.r_files import named_matrix, read_rda


def docetaxel_expression() -> pd.DataFrame:
    """The tumours × Entrez ids, as text, in log2. Needs `docetaxel_patients.rda`.

    Probe sets that share an id are averaged.
    """
    probes = named_matrix(_trial()["GeneExpression"])
    tumours = probes.columns.str.removesuffix(".CEL.gz").rename("sample")
    return probes.groupby(level=0).mean().T.set_axis(tumours)


def docetaxel_sensitive() -> pd.Series:
    """Whether each row of `docetaxel_expression` responded, as 10 did. Needs `docetaxel_patients.rda`."""
    responded = _trial()["Annotation"].to_numpy()
    return pd.Series(responded, docetaxel_expression().index, name="sensitive")


@loaded_from("docetaxel_patients.rda")
def _trial(path: Path) -> dict:
    return read_rda(path)["GSE6434"]
