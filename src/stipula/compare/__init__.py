"""Two contracts in, a report out: what was edited, and what that means for existing clients."""

from stipula.compare.entry import compare, diff
from stipula.compare.policy import Policy
from stipula.compare.report import Change, Finding, Report, fails
from stipula.compare.rules import RULES

__all__ = ["RULES", "Change", "Finding", "Policy", "Report", "compare", "diff", "fails"]
