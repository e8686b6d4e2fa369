"""No paper's study: any of the five methods, or any gene list, on a user's tables or on GDSC."""

from chemosense.studies.signature.analysis import Analysis
from chemosense.studies.signature.parameters import Parameters

__all__ = ["Analysis", "Parameters"]
