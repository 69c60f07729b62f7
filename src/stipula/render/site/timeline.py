"""A contract's history, split by subject."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from stipula.compare.report import WORST_FIRST
from stipula.render.changes import is_whole_subject
from stipula.render.history import History, HistoryEntry

_KEYS = ("causes", "changes", "findings")


class Timeline:
    def __init__(self, history: History) -> None:
        self._entries = [(entry, _by_subject(entry.report or {})) for entry in history.entries]

    def of(self, subject: str) -> Iterator[HistoryEntry]:
        """Newest first, back to the release that brought the subject, which has no report."""
        for entry, reports in self._entries:
            report = reports.get(subject)
            if entry.report is None or (report and any(map(is_whole_subject, report["changes"]))):
                yield replace(entry, report=None)
                return
            if report:
                verdicts = (finding["verdict"] for finding in report["findings"])
                verdict = min(verdicts, key=WORST_FIRST.index, default="compatible")
                yield replace(entry, report={**report, "verdict": verdict})


def _by_subject(report: Mapping[str, Any]) -> dict[str, dict[str, list[Any]]]:
    """Each subject's changes, and the findings at it or at a definition that it uses."""
    reports: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {key: [] for key in _KEYS})
    holders: dict[str, list[str]] = defaultdict(list)
    for key in ("changes", "findings"):
        for item in report.get(key, ()):
            for subject in dict.fromkeys([item["subject"], *item.get("affects", ())]):
                reports[subject][key].append(item)
                holders[item.get("id")].append(subject)
    for cause in report.get("causes", ()):
        shares: dict[str, list[str]] = defaultdict(list)
        for identifier in cause["findings"]:
            for subject in holders[identifier]:
                shares[subject].append(identifier)
        for subject, findings in shares.items():
            edited = {holders[identifier][0] for identifier in findings}
            excerpts = [one for one in cause.get("excerpts", ()) if one["subject"] in edited]
            reports[subject]["causes"].append({**cause, "findings": findings, "excerpts": excerpts})
    return reports
