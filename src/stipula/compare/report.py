"""What a comparison says."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NamedTuple

from stipula.contract.model import Direction
from stipula.documents.pointers import Json
from stipula.stack import cached_property

Verdict = Literal["breaking", "undecided", "review", "compatible"]
Bump = Literal["major", "minor", "patch", "none"]

WORST_FIRST: tuple[Verdict, ...] = ("breaking", "undecided", "review", "compatible")

COMPONENT = "component"
"""The kind of a shared parameter, body, response or security scheme. It is no subject."""
_HTTP_KINDS = ("operation", "webhook", "callback", COMPONENT)


@dataclass(frozen=True)
class Change:
    """One literal edit."""

    subject: str
    side: str | None
    kind: Literal["added", "removed", "changed"]
    path: tuple[str, ...]
    old: Json = None
    new: Json = None
    subject_kind: str = field(default="", compare=False)

    def to_dict(self) -> dict[str, Json]:
        entry = _fields(self, "subject", "side", "kind") | {"path": list(self.path)}
        if self.kind != "added":
            entry["old"] = self.old
        if self.kind != "removed":
            entry["new"] = self.new
        return entry | _kind(self.subject_kind)


class Use(NamedTuple):
    """Where in the messages of an operation a finding shows."""

    subject: str
    """As the old version calls it."""
    old_part: str
    new_part: str
    location: str


class FindingFacts(NamedTuple):
    """What a finding rests on. It is in no written report."""

    constraints: Json = None
    """Digests of the old and the new, whatever their spelling."""
    edit: Hashable = None
    """What was edited, and where that is written. Equal for the two directions of one edit."""
    uses: tuple[Use, ...] = ()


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
    witness: Mapping[str, Json] | None = None
    """`{"value": …}`, so that `null` differs from no witness. An operation's also has `http`."""
    affects: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    part: str = ""
    subject_kind: str = ""
    calls: int | None = None
    """How many recorded calls it hits, if there was a recording. `call` is the first of them."""
    call: Mapping[str, Json] | None = None
    release: str | None = None
    """The release that it breaks, where that is older than the baseline."""
    facts: FindingFacts = field(default=FindingFacts(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Json]:
        entry = _fields(
            self, "id", "rule", "verdict", "subject", "direction", "location", "message"
        )
        entry["witness"] = None if self.witness is None else dict(self.witness)
        entry |= {} if self.calls is None else {"calls": self.calls}
        optional = {"affects": list(self.affects), **_fields(self, "file", "line", "part", "call")}
        optional["release"] = self.release
        return (
            entry
            | {key: value for key, value in optional.items() if value}
            | _kind(self.subject_kind)
        )


@dataclass(frozen=True)
class Cause:
    """One decision of a contract's authors, with all the findings that follow from it.

    A breaking cause has a `remedy`, which is how to make the change without the break, and a
    `migration`, which is what a client must change otherwise. The `id` hashes the ids of the
    findings that may fail a check, so it never stands for one that its reader has not seen.
    """

    message: str
    findings: tuple[Finding, ...]
    """The most harmful first."""
    excerpts: tuple[Mapping[str, Json], ...] = ()
    """The `old` and `new` schemas at a few of its places, cut down to what was edited."""
    remedy: str = ""
    migration: str = ""

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    @property
    def serious_findings(self) -> list[Finding]:
        """Those that are not compatible, unless all are."""
        return [one for one in self.findings if one.verdict != "compatible"] or [*self.findings]

    @property
    def id(self) -> str:
        ids = sorted(finding.id for finding in self.serious_findings)
        return sha256(" ".join(["cause", *ids]).encode()).hexdigest()[:12]

    def to_dict(self) -> dict[str, Json]:
        entry = _fields(self, "id", "verdict", "message")
        entry["findings"] = [finding.id for finding in self.findings]
        optional = _fields(self, "remedy", "migration") | {"excerpts": list(self.excerpts)}
        return entry | {key: value for key, value in optional.items() if value}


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
        """Traced when first read."""
        return self.trace(self.findings) if self.trace else ()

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
        return "patch" if self.changes else "none"

    def to_dict(self) -> dict[str, Json]:
        return {
            "verdict": self.verdict,
            "bump": self.bump,
            "causes": [cause.to_dict() for cause in self.causes],
            "changes": [change.to_dict() for change in self.changes],
            "findings": [finding.to_dict() for finding in self.findings],
            **({"recordings": [self.recording.to_dict()]} if self.recording else {}),
        }


def _kind(name: str) -> dict[str, Json]:
    """The kinds of MCP and of plain schemas go without saying."""
    return {"subject_kind": name} if name in _HTTP_KINDS else {}


def _fields(record: object, *names: str) -> dict[str, Json]:
    return {name: getattr(record, name) for name in names}


def fails(finding: Mapping[str, Json], fail_on: str = "undecided") -> bool:
    """Whether a report's finding fails a run that stops at the verdict `fail_on` or worse."""
    if fail_on == "never" or finding.get("acknowledged"):
        return False
    if fail_on == "used":  # without a recording, any break may be
        return fails(finding) and finding.get("calls") != 0
    return WORST_FIRST.index(finding["verdict"]) <= [*map(str, WORST_FIRST)].index(fail_on)
