"""Balko et al. (2006): SAM, a Gene Ontology filter and diagonal LDA for erlotinib response."""

from chemosense.studies.balko.analysis import Analysis
from chemosense.studies.balko.parameters import Parameters

__all__ = ["Analysis", "Parameters"]
