"""Two contracts in, a report out: what was edited, and what that means for existing clients."""

from typing import TYPE_CHECKING

from stipula import lazy

if TYPE_CHECKING:
    from stipula.compare.entry import compare, diff
    from stipula.compare.policy import Policy
    from stipula.compare.report import Change, Finding, Report, fails
    from stipula.compare.rules import RULES
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "entry": ["compare", "diff"],
            "policy": ["Policy"],
            "report": ["Change", "Finding", "Report", "fails"],
            "rules": ["RULES"],
        },
    )

__all__ = ["RULES", "Change", "Finding", "Policy", "Report", "compare", "diff", "fails"]
