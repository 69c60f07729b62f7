"""Splits a contract's history by subject, so that each page tells only what is true of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from stipula.compare.report import WORST_FIRST
from stipula.documents.json_types import JsonObject
from stipula.render.causes import CauseView
from stipula.render.changes import is_whole_subject
from stipula.render.entries import CauseEntry, ChangeEntry, FindingEntry, labels_reached_by
from stipula.render.history import History, HistoryEntry


class Event(NamedTuple):
    """What one release did to one subject."""

    entry: HistoryEntry
    """Its report is the subject's share. It has none in the release that brought the subject."""
    former_name: str = ""
    """The name that the subject had before, if this release renamed it."""


@dataclass
class _Share:
    """The parts of one report that are true of one subject."""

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
        self._shares = [_split_by_subject(entry) for entry in history.entries]

    def list_events(self, subject: str) -> Iterator[Event]:
        """Go from the newest release back to the one that brought the subject, through renames."""
        for entry, shares in zip(self._entries, self._shares, strict=True):
            if entry.report is None:
                yield Event(entry)
                return
            share = shares.get(subject)
            if share is None:
                continue
            if share.former_name:
                subject = share.former_name
                # What clients felt is that the old name stopped working.
                share = _Share(findings=shares[subject].findings)
                yield Event(replace(entry, report=share.write_report()), subject)
            elif any(map(is_whole_subject, share.changes)):
                yield Event(replace(entry, report=None))
                return
            else:
                yield Event(replace(entry, report=share.write_report()))


def _split_by_subject(entry: HistoryEntry) -> dict[str, _Share]:
    """Give each subject its changes, and the findings at it or at a definition that it uses."""
    shares: dict[str, _Share] = defaultdict(_Share)
    if entry.view is None:
        return shares
    for change in entry.view.changes:
        shares[change["subject"]].changes.append(change)

    for cause in entry.view.causes:
        for finding in cause.findings:
            for subject in labels_reached_by(finding):
                shares[subject].findings.append(_narrow_finding(finding, subject))
        # The message of a cause that spans subjects may be untrue of any one of them.
        subjects = {finding["subject"] for finding in cause.findings}
        if cause.entry and len(subjects) == 1:
            shares[subjects.pop()].causes.append(cause.entry)
        for new_name, old_name in _find_renames(cause).items():
            shares[new_name].former_name = old_name
    return shares


def _narrow_finding(finding: FindingEntry, subject: str) -> FindingEntry:
    """On the page of a definition's user, leave out what speaks of its other users."""
    if finding["subject"] == subject:
        return finding
    narrowed = finding.copy()
    del narrowed["affects"]
    witness = finding["witness"]
    if witness and "http" in witness:
        # That message belongs to any one of the users.
        narrowed["witness"] = None
    return narrowed


def _find_renames(cause: CauseView) -> dict[str, str]:
    """Give the old name for each new one. A cause of renames lists both in the same order."""
    went = [finding for finding in cause.findings if finding["rule"] == "subject-removed"]
    came = [finding for finding in cause.findings if finding["rule"] == "subject-added"]
    # Findings are sorted by their verdicts, so the order holds only while these are alike.
    verdicts = {finding["verdict"] for finding in went}
    if len(went) != len(came) or len(verdicts) != 1:
        return {}
    return {new["subject"]: old["subject"] for old, new in zip(went, came, strict=True)}
