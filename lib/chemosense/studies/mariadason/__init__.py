"""Mariadason et al. (2003): principal-component regression on the best-correlated genes, by jackknife."""

from chemosense.studies.mariadason.analysis import Analysis
from chemosense.studies.mariadason.parameters import Parameters

__all__ = ["Analysis", "Parameters"]
