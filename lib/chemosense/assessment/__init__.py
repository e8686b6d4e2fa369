"""Whether a prediction means anything: one set of checks, for any method."""

from chemosense.assessment.assessment import Assessment, Row, comparison
from chemosense.assessment.controls import Controls
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.shuffles import ALPHA
from chemosense.assessment.task import Task
from chemosense.evaluation.nulls import Test

__all__ = ["ALPHA", "Assessment", "Controls", "HeldOut", "Protocol", "Row", "Task", "Test", "comparison"]
