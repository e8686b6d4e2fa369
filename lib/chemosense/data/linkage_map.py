"""Naming and finding the genetic markers of a cross."""

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
from chemosense.data.names import numbered
from chemosense.data.panel import Block


def marker_block(
    genotypes: np.ndarray, strains: pd.Index, chromosome: np.ndarray, position: np.ndarray
) -> Block:
    """Strains × markers coded 0 for BY and 1 for RM, as a block with marker names such as `chr3:201166`."""
    features = pd.DataFrame({"chromosome": chromosome, "position": position}).astype(np.int64)
    loci = "chr" + features["chromosome"].astype(str) + ":" + features["position"].astype(str)
    features.index = numbered(loci.tolist())
    return Block(
        pd.DataFrame(genotypes.astype(np.float64), strains, features.index),
        "binary",
        "BY (0) or RM (1)",
        features,
    )


LOCI = {"MAT": (3, 200_000), "CUP1": (8, 213_000), "PHO84": (13, 25_000)}
"""Chromosome and position in the reference genome, to the nearest kilobase."""


def marker_at(markers: Block, locus: str) -> Floats:
    """The genotypes at the marker nearest to one of the `LOCI`."""
    chromosome, position = LOCI[locus]
    positions = markers.features.loc[markers.features["chromosome"] == chromosome, "position"]
    return markers.values[(positions - position).abs().idxmin()].to_numpy()
