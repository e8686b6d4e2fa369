"""Ruderfer et al. (2009): support vector machines on genetic markers, on transcripts and on both."""

from chemosense.studies.ruderfer.analysis import Analysis
from chemosense.studies.ruderfer.parameters import Parameters

__all__ = ["Analysis", "Parameters"]
