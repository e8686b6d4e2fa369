"""Staunton et al. (2001): a weighted-voting classifier for each of many compounds."""

from chemosense.studies.staunton.analysis import Analysis
from chemosense.studies.staunton.parameters import Parameters

__all__ = ["Analysis", "Parameters"]
