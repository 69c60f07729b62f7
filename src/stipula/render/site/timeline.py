"""Splits a contract's history by subject, so that each page tells only what is true of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from stipula.compare.report import WORST_FIRST
from stipula.documents.json_types import JsonObject
from stipula.render.changes import is_whole_subject
from stipula.render.entries import CauseEntry, ChangeEntry, FindingEntry
from stipula.render.history import History, HistoryEntry

_WENT = "subject-removed"
_CAME = "subject-added"


class Event(NamedTuple):
    """What one release did to one subject."""

    entry: HistoryEntry
    """Its report is the subject's part. It has none in the release that brought the subject."""
    former_name: str = ""
    """The name that the subject had before, if this release renamed it."""


@dataclass
class _Part:
    """All in one report that is true of one subject."""

    causes: list[CauseEntry] = field(default_factory=list)
    findings: list[FindingEntry] = field(default_factory=list)
    changes: list[ChangeEntry] = field(default_factory=list)
    former_name: str = ""

    def write_report(self) -> JsonObject:
        verdicts = [finding["verdict"] for finding in self.findings]
        return {
            "verdict": min(verdicts, key=WORST_FIRST.index, default="compatible"),
            "causes": self.causes,
            "findings": self.findings,
            "changes": self.changes,
        }


class Timeline:
    def __init__(self, history: History) -> None:
        self._entries = history.entries
        self._parts = [_split_by_subject(entry) for entry in history.entries]

    def list_events(self, subject: str) -> Iterator[Event]:
        """Go from the newest release back to the one that brought the subject, through renames."""
        for entry, parts in zip(self._entries, self._parts, strict=True):
            if entry.report is None:
                yield Event(entry)
                return
            part = parts.get(subject)
            if part is None:
                continue
            if part.former_name:
                subject = part.former_name
                yield Event(replace(entry, report=part.write_report()), subject)
            elif any(map(is_whole_subject, part.changes)):
                yield Event(replace(entry, report=None))
                return
            else:
                yield Event(replace(entry, report=part.write_report()))


def _split_by_subject(entry: HistoryEntry) -> dict[str, _Part]:
    """Give each subject its changes, and the findings at it or at a definition that it uses."""
    parts: dict[str, _Part] = defaultdict(_Part)
    if entry.view is None:
        return parts
    for change in entry.view.changes:
        parts[change["subject"]].changes.append(change)

    for share in entry.view.shares:
        for subject in share.reach:
            parts[subject].findings += [_narrow_finding(one, subject) for one in share.findings]
            if share.entry:
                parts[subject].causes.append(share.entry)
        subjects = {finding["rule"]: finding["subject"] for finding in share.findings}
        if subjects.keys() == {_WENT, _CAME}:
            parts[subjects[_CAME]].former_name = subjects[_WENT]
    return parts


def _narrow_finding(finding: FindingEntry, subject: str) -> FindingEntry:
    """On the page of a definition's user, leave out what speaks of its other users."""
    if finding["subject"] == subject or "affects" not in finding:
        return finding
    narrowed = finding.copy()
    del narrowed["affects"]
    witness = finding["witness"]
    if witness and "http" in witness:
        # That message belongs to any one of the users.
        narrowed["witness"] = None
    return narrowed
