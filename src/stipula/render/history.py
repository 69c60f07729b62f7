"""Holds a contract's past, as the changelog and the site tell it to consumers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.compare.report import WORST_FIRST
from stipula.documents.json_types import JsonObject
from stipula.render.view import ReportView
from stipula.render.wording import plural
from stipula.stack import cached_property

# What each verdict means to someone who uses the contract, the worst first.
CONSUMER_TITLES = {
    "breaking": "Breaking",
    "undecided": "May break",
    "review": "May behave differently",
    "compatible": "Compatible",
}
_EFFECTS = {
    "breaking": "can break clients",
    "undecided": "could not be proved safe",
    "review": "may alter behaviour",
    "compatible": "cannot break a client",
}


@dataclass(frozen=True)
class HistoryEntry:
    """Holds one release, or the edits since the latest one."""

    version: str | None
    """This is None for unreleased edits."""
    date: str | None
    credit: str | None
    report: Mapping[str, Any] | None
    """The report compares it with the release before. A first release has none."""

    @property
    def title(self) -> str:
        return self.version or "Unreleased"

    @cached_property
    def view(self) -> ReportView | None:
        if not self.report:
            return None
        return ReportView(self.report)

    @property
    def summary(self) -> str:
        """A sentence for each verdict tells consumers how many changes have it."""
        if self.view is None:
            return ""
        counts = Counter(cause.findings[0]["verdict"] for cause in self.view.causes)
        verdicts = [verdict for verdict in WORST_FIRST if counts[verdict]]
        return " ".join(f"{plural(counts[one], 'change')} {_EFFECTS[one]}." for one in verdicts)


@dataclass(frozen=True)
class History:
    name: str
    credit: str | None
    entries: Sequence[HistoryEntry]
    """The newest comes first. Unreleased edits have an entry only if there are any."""

    @property
    def latest_release(self) -> HistoryEntry | None:
        return next((entry for entry in self.entries if entry.version), None)


def address_consumers(report: JsonObject) -> None:
    """Drop the advice on how to avoid a break, which comes too late for those who meet it."""
    for cause in (*report["causes"], *report.get("shares", ())):
        cause.pop("remedy", None)
        if "migration" in cause:
            sentence = cause["migration"].removeprefix("Otherwise ")
            cause["migration"] = sentence[0].upper() + sentence[1:]
