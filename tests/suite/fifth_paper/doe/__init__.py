"""A made-up paper, which regresses the response of breast lines on their best genes."""

from .analysis import Analysis
from .parameters import Parameters

__all__ = ["Analysis", "Parameters"]
