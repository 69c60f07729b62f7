"""A contract's past, as the changelog and the site need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.render.view import ReportView
from stipula.stack import cached_property


@dataclass(frozen=True)
class HistoryEntry:
    """One release, or the edits since the last."""

    version: str | None
    """None for unreleased edits."""
    date: str | None
    credit: str | None
    report: Mapping[str, Any] | None
    """The comparison with the release before. None where there is no such release."""

    @property
    def title(self) -> str:
        return self.version or "Unreleased"

    @cached_property
    def view(self) -> ReportView | None:
        return ReportView(self.report) if self.report else None


@dataclass(frozen=True)
class History:
    name: str
    credit: str | None
    entries: Sequence[HistoryEntry]
    """Newest first. Unreleased edits have one only if there are any."""

    @property
    def latest_release(self) -> HistoryEntry | None:
        return next((entry for entry in self.entries if entry.version), None)
