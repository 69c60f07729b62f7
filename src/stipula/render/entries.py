"""The types of the entries in a JSON report. `schemas/report.json` describes each key."""

from typing import Literal, NotRequired, TypedDict

from stipula.compare.report import Verdict
from stipula.documents.json_types import JsonValue

Severity = Literal["error", "warning", "hint"]


class Witness(TypedDict):
    value: JsonValue
    http: NotRequired[str]


class Acknowledgement(TypedDict):
    by: Literal["accepted", "version"]
    reason: str


class Excerpt(TypedDict):
    subject: str
    location: str
    old: JsonValue
    new: JsonValue


class FindingEntry(TypedDict):
    id: str
    rule: str
    verdict: Verdict
    subject: str
    direction: Literal["input", "output"] | None
    location: str
    message: str
    witness: Witness | None
    contract: NotRequired[str]
    subject_kind: NotRequired[str]
    part: NotRequired[str]
    release: NotRequired[str]
    affects: NotRequired[list[str]]
    calls: NotRequired[int]
    call: NotRequired[dict[str, JsonValue]]
    file: NotRequired[str]
    line: NotRequired[int]
    acknowledged: NotRequired[Acknowledgement]
    reason: NotRequired[str]
    """Why the owner made this break. Only the reports in a history have it."""


class CauseEntry(TypedDict):
    id: str
    verdict: Verdict
    message: str
    findings: list[str]
    contract: NotRequired[str]
    remedy: NotRequired[str]
    migration: NotRequired[str]
    excerpts: NotRequired[list[Excerpt]]


class ChangeEntry(TypedDict):
    subject: str
    side: str | None
    kind: Literal["added", "removed", "changed"]
    path: list[str]
    old: NotRequired[JsonValue]
    new: NotRequired[JsonValue]
    contract: NotRequired[str]
    subject_kind: NotRequired[str]
    file: NotRequired[str]
    line: NotRequired[int | None]


class ProblemEntry(TypedDict):
    rule: str
    severity: Severity
    subject: str
    message: str
    file: str | None
    line: int | None
    contract: NotRequired[str]
    clients: NotRequired[list[str]]
    fix: NotRequired[str]


Entry = FindingEntry | ChangeEntry | ProblemEntry


def label_of(entry: Entry) -> str:
    """Name the subject of an entry, after its contract if the entry has one."""
    names = (entry.get("contract"), entry["subject"])
    return "/".join(name for name in names if name)


def labels_reached_by(finding: FindingEntry) -> list[str]:
    """Name the subject of a finding, and each subject that uses it."""
    labels = [label_of(finding)]
    for user in finding.get("affects", ()):
        labels.append(label_of({**finding, "subject": user}))
    return list(dict.fromkeys(labels))
