"""What a comparison says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from stipula.compare.places import EditKey
from stipula.contract.model import Direction
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.stack import cached_property

Verdict = Literal["breaking", "undecided", "review", "compatible"]
Bump = Literal["major", "minor", "patch", "none"]

WORST_FIRST: tuple[Verdict, ...] = ("breaking", "undecided", "review", "compatible")

COMPONENT = "component"
"""The kind of a shared parameter, body, response or security scheme. It is no subject."""

# A written report names these kinds. Those of MCP and of plain schemas go without saying.
_WRITTEN_KINDS = ("operation", "webhook", "callback", COMPONENT)


@dataclass(frozen=True)
class Change:
    """One literal edit."""

    subject: str
    side: str | None
    kind: Literal["added", "removed", "changed"]
    path: tuple[str, ...]
    old: JsonValue = None
    new: JsonValue = None
    subject_kind: str = field(default="", compare=False)

    def to_dict(self) -> JsonObject:
        entry: JsonObject = {
            "subject": self.subject,
            "side": self.side,
            "kind": self.kind,
            "path": list(self.path),
        }
        if self.kind != "added":
            entry["old"] = self.old
        if self.kind != "removed":
            entry["new"] = self.new
        if self.subject_kind in _WRITTEN_KINDS:
            entry["subject_kind"] = self.subject_kind
        return entry


class Use(NamedTuple):
    """A place in the messages of an operation at which a finding shows."""

    subject: str
    """The operation, as the old version calls it."""
    old_part: str = ""
    new_part: str = ""
    location: str = ""


class Identity(NamedTuple):
    """The facts from which the id of a finding is made."""

    subject: str
    direction: Direction | None
    rule: str
    location: str
    constraints: JsonValue
    part: str = ""


class FindingFacts(NamedTuple):
    """What a finding rests on. No written report holds this."""

    constraints: JsonValue = None
    """The old and the new constraint, in a form that does not depend on their spelling."""
    edit: EditKey | None = None
    """For an edit to a schema: what was edited, and where. Both directions share it."""
    uses: tuple[Use, ...] = ()
    former: tuple[Identity, ...] = ()
    """The findings that earlier releases of Stipula gave for the same edit."""

    @property
    def listed(self) -> JsonArray:
        """The constraints, where they are a list."""
        if isinstance(self.constraints, list):
            return self.constraints
        return []

    @property
    def variant(self) -> str:
        """For an edit to a schema: the tagged variant that holds it, if only one does."""
        if self.edit is None:
            return ""
        return str(self.listed[0])

    @property
    def digests(self) -> tuple[str, ...]:
        """For an edit to a schema: its constraints, whichever variant holds them."""
        return tuple(self.listed[1:])


@dataclass(frozen=True)
class Finding:
    """What one edit means for existing clients.

    `rule` names the sort of edit, and `verdict` its harm. `location` points into the value that
    flows in `direction`, and `part` says which value that is where a subject has several. The
    `id` stays the same while the constraints there do, so a team can accept the finding by it.
    """

    id: str
    rule: str
    verdict: Verdict
    subject: str
    direction: Direction | None
    location: str
    message: str
    witness: Mapping[str, Any] | None = None
    """It is `{"value": …}`, so that `null` differs from none. An operation's also has `http`."""
    affects: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    part: str = ""
    subject_kind: str = ""
    calls: int | None = None
    """How many recorded calls it hits, if there was a recording. `call` is the first of them."""
    call: Mapping[str, Any] | None = None
    release: str | None = None
    """The release that it breaks, where that is older than the baseline."""
    facts: FindingFacts = field(default=FindingFacts(), compare=False, repr=False)

    def to_dict(self) -> JsonObject:
        entry: JsonObject = {
            "id": self.id,
            "rule": self.rule,
            "verdict": self.verdict,
            "subject": self.subject,
            "direction": self.direction,
            "location": self.location,
            "message": self.message,
            "witness": None,
        }
        if self.witness is not None:
            entry["witness"] = dict(self.witness)
        if self.calls is not None:
            entry["calls"] = self.calls
        entry |= _without_empty_values(
            affects=list(self.affects),
            file=self.file,
            line=self.line,
            part=self.part,
            call=self.call,
            release=self.release,
        )
        if self.subject_kind in _WRITTEN_KINDS:
            entry["subject_kind"] = self.subject_kind
        return entry


@dataclass(frozen=True)
class Cause:
    """One decision of a contract's authors, with all the findings that follow from it.

    A breaking cause has a `remedy`, which is how to make the change without the break, and a
    `migration`, which is what a client must change otherwise. The `id` hashes the ids of the
    findings that may fail a check, so it never stands for one that its reader has not seen.
    """

    message: str
    findings: tuple[Finding, ...]
    """The most harmful comes first."""
    excerpts: tuple[Mapping[str, Any], ...] = ()
    """The `old` and `new` schemas at a few of its places, cut down to what was edited."""
    remedy: str = ""
    migration: str = ""
    split: Callable[[], list["Cause"]] | None = field(default=None, compare=False, repr=False)
    """Gives each subject's share of it, as a cause that is true of that subject alone."""

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    @property
    def serious_findings(self) -> list[Finding]:
        """The findings that are not compatible, or all of them if there are none such."""
        serious = [finding for finding in self.findings if finding.verdict != "compatible"]
        return serious or list(self.findings)

    @property
    def id(self) -> str:
        ids = sorted(finding.id for finding in self.serious_findings)
        return sha256(" ".join(["cause", *ids]).encode()).hexdigest()[:12]

    def to_dict(self) -> JsonObject:
        entry: JsonObject = {
            "id": self.id,
            "verdict": self.verdict,
            "message": self.message,
            "findings": [finding.id for finding in self.findings],
        }
        return entry | _without_empty_values(
            remedy=self.remedy, migration=self.migration, excerpts=list(self.excerpts)
        )


class RecordingTotals(NamedTuple):
    """What became of the calls in a contract's recordings."""

    calls: int
    invalid: int
    """The calls that the old version rejects, and that are not known to have succeeded."""
    unknown: int
    """The calls that are for no subject of the old version."""
    skipped: int = 0
    """The lines and entries that could not be read. They are not among `calls`."""
    prefix: str = ""
    """Where no call matches: what their paths have in front of the contract's, if anything."""

    @property
    def uses(self) -> int:
        return self.calls - self.invalid - self.unknown

    def to_dict(self) -> dict[str, int]:
        entry = {"calls": self.calls, "invalid": self.invalid, "unknown": self.unknown}
        if self.skipped:
            entry["skipped"] = self.skipped
        return entry


@dataclass(frozen=True)
class Report:
    """The literal changes between two contracts, and what they mean.

    `changes` say what was edited, prose included. `findings` say what that does to existing
    clients, the worst first, and `causes` gather them by the decisions that they follow from. A
    report is `compatible` only if that was proved of every subject.
    """

    changes: tuple[Change, ...]
    findings: tuple[Finding, ...]
    trace: Callable[[Sequence[Finding]], tuple[Cause, ...]] | None = field(
        default=None, compare=False, repr=False
    )
    recording: RecordingTotals | None = None

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """They are traced when they are first read."""
        if self.trace is None:
            return ()
        return self.trace(self.findings)

    @property
    def verdict(self) -> Verdict:
        verdicts = (finding.verdict for finding in self.findings)
        return min(verdicts, key=WORST_FIRST.index, default="compatible")

    @property
    def bump(self) -> Bump:
        if self.verdict in ("breaking", "undecided"):
            return "major"
        if self.findings:
            return "minor"
        if self.changes:
            return "patch"
        return "none"

    def write_shares(self, entries: Sequence[JsonObject]) -> list[JsonObject]:
        """Write each subject's share of each cause. `entries` are the findings as written.

        This takes time, and only pages show shares, so no JSON report has them.
        """
        ids = {one.id: entry["id"] for one, entry in zip(self.findings, entries, strict=True)}
        shares = []
        for cause in self.causes:
            if cause.split:
                shares += [share.to_dict() for share in cause.split()]
        for share in shares:
            share["findings"] = [ids[own_id] for own_id in share["findings"]]
        return shares

    def to_dict(self) -> JsonObject:
        report: JsonObject = {
            "verdict": self.verdict,
            "bump": self.bump,
            "causes": [cause.to_dict() for cause in self.causes],
            "changes": [change.to_dict() for change in self.changes],
            "findings": [finding.to_dict() for finding in self.findings],
        }
        if self.recording:
            report["recordings"] = [self.recording.to_dict()]
        return report


def fails(finding: Mapping[str, Any], fail_on: str = "undecided") -> bool:
    """Tell whether a written finding fails a run that stops at the verdict `fail_on` or worse."""
    if fail_on == "never" or finding.get("acknowledged"):
        return False
    if fail_on == "used":
        # Without a recording there is no count, and any break may be used.
        return fails(finding) and finding.get("calls") != 0
    verdicts: Sequence[str] = WORST_FIRST
    return verdicts.index(finding["verdict"]) <= verdicts.index(fail_on)


def _without_empty_values(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
