"""The `bloom` panel: a thousand more segregants of the BY × RM cross, genotyped by sequencing."""

from pathlib import Path

import pandas as pd

from chemosense.data.downloads import loaded_from
from chemosense.data.linkage_map import marker_block
from chemosense.data.panel import Panel

FILES = ("yeast_bloom.hdf5",)


@loaded_from(*FILES)
def bloom(path: Path) -> Panel:
    """The 1,008 segregants of Bloom et al. (2013), grown in 46 conditions. Needs `yeast_bloom.hdf5`.

    Returns
    -------
    Panel
        The only block, `markers`, has 11,623 markers such as `chr8:208560`, 0 for BY and 1 for RM, with
        the `features` `chromosome` (1 to 16) and `position`. `response` is minus colony growth, with columns
        such as "Copper" and "Cadmium Chloride". `samples` has no columns.
    """
    import h5py

    with h5py.File(path) as file:
        genotype, phenotype = file["genotype"], file["phenotype"]
        strains = pd.Index(genotype["row_header/sample_ID"].asstr()[:], name="sample")
        loci = genotype["col_header/chrom"][:], genotype["col_header/pos"][:]
        markers = marker_block(genotype["matrix"][:], strains, *loci)
        # R put an x before the names that begin with a digit.
        growth = pd.DataFrame(
            phenotype["matrix"][:],
            phenotype["row_header/sample_ID"].asstr()[:],
            [
                name.removeprefix("x").replace("_", " ")
                for name in phenotype["col_header/phenotype_ID"].asstr()[:]
            ],
        )
    return Panel(
        name="bloom",
        blocks={"markers": markers},
        response=-growth.reindex(strains),
        response_scale="linear",
        response_units="−growth",
        samples=pd.DataFrame(index=strains),
        provenance=("Genotypes and growth: Bloom et al. 2013.",),
        notes=(
            "These are not the paper's strains, though they have the same parents. They have no expression.",
            "Some of the conditions are nutrients, temperatures or pH rather than drugs.",
        ),
    )
