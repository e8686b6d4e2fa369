"""The parameters of the Ruderfer notebook."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from chemosense.evaluation.classes import FEWEST_IN_A_CLASS
from chemosense.studies.parameters import CommonParameters, Numbers, Sizes, Table


class Parameters(CommonParameters):
    """The common parameters, with the paper's constants and our readings of what it leaves open.

    Attributes
    ----------
    markers : own data: genotypes or mutation calls.
    response_sd : own data: the SD of each response's replicates, for the paper's rule for classes.
    most_in_class : own data: a larger class is cut to this many lines, as an SVM's cost is not linear.
    replicate_cut : with `response_sd`, how many of its own SDs a classed line lies from the mean.
    class_cut : on a built-in panel, how many between-sample SDs a classed sample lies from the mean.
    fewest_in_class : on a built-in panel, a response with a smaller class is left out.
    n_samples : on a built-in panel with more, how many samples are drawn for each response.
    n_drugs : on `gdsc`, how many drugs are drawn if none is named.
    n_folds : the folds of the outer cross-validation.
    sizes : the numbers of features, N.
    scaling : each feature to 0–1 (`range`), to z-scores (`standard`), or `none`.
    C, gamma : the grid that each training fold tunes; the kernel is exp(−gamma/N × distance²).
    strong_lod : the peak LOD from which a response counts as linked.
    n_checked : how many responses, from the first, get the paper's costly checks and other readings.

    Examples
    --------
    >>> Parameters(panel="gdsc", sizes="50, 10").sizes
    (10, 50)
    """

    paper: ClassVar[str] = "ruderfer2009"
    panels: ClassVar[tuple[str, ...]] = ("yeast", "bloom", "gdsc", "perlstein")
    own_inputs: ClassVar[tuple[str, ...]] = ("markers", "response_sd")
    refusals: ClassVar[Mapping[str, str]] = {
        "no_overlap": "No sample has both expression and markers. Match their names, or give one table.",
        "small_class": "{n_sensitive} sensitive and {n_resistant} resistant lines, where a classifier needs"
        " {fewest} of each. Add lines, or lower the cut between the classes",
        "no_table": "{examples} need the whole growth table, {file}. Set panel to perlstein to fetch it.",
    }

    markers: Table | None = None
    response_sd: Table | None = None
    most_in_class: int = Field(100, ge=FEWEST_IN_A_CLASS)

    replicate_cut: float = Field(1.0, ge=0)
    class_cut: float = Field(0.5, ge=0)
    fewest_in_class: int = Field(10, ge=FEWEST_IN_A_CLASS)
    n_samples: int = Field(104, ge=2 * FEWEST_IN_A_CLASS)
    n_drugs: int = Field(60, ge=1)
    n_folds: int = Field(10, ge=2)
    sizes: Sizes = (1, 10, 50, 100, 200, 500, 1000)
    scaling: Literal["range", "standard", "none"] = "range"
    C: Numbers = (1, 10, 100)
    gamma: Numbers = (0.1, 1, 4)
    strong_lod: float = Field(4.0, gt=0)
    n_checked: int = Field(3, ge=1)
