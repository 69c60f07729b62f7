"""Findings in the making."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stipula.compare.ids import EITHER_WAY, finding_id
from stipula.compare.places import EditKey
from stipula.compare.policy import Policy
from stipula.compare.report import (
    COMPONENT,
    WORST_FIRST,
    Finding,
    FindingFacts,
    Identity,
    Use,
    Verdict,
)
from stipula.compare.rules import RULES
from stipula.contract.model import Contract, Direction, Subject
from stipula.documents.document import Place
from stipula.documents.equality import copy_json
from stipula.documents.json_types import JsonObject, JsonValue


class SubjectPair(NamedTuple):
    """A subject that both contracts have."""

    old: Subject
    new: Subject


class Witness(NamedTuple):
    """A value that shows a break. It is wrapped, because `null` can be one."""

    value: JsonValue
    http: str | None = None
    """The request or response that holds it."""


class FormerRule(NamedTuple):
    """How earlier releases of Stipula reported an edit, at the same place."""

    rule: str
    constraints: JsonValue


@dataclass(slots=True)
class PendingFinding:
    """A finding that judges may still move, reword or merge. `finish` gives it an id."""

    rule: str
    subject: str
    message: str
    place: Place | None
    """The edit in the new source, or the nearest place to it."""
    constraints: JsonValue = None
    """The old and the new constraint. With the rule and the location, they identify the finding."""
    direction: Direction | None = None
    location: str = ""
    verdict: Verdict | None = None
    """None stands for the rule's own verdict."""
    witness: Witness | None = None
    edit: EditKey | None = None
    affects: tuple[str, ...] = ()
    unformatted: JsonValue = None
    """Where formats are asserted, `constraints` as they would be if they were not."""
    part: str = ""
    name: str = ""
    """What `message` calls the value at `location`."""
    uses: tuple[Use, ...] = ()
    former_rule: FormerRule | None = None
    supersedes: tuple[Identity, ...] = ()
    """The findings that earlier releases gave in place of a verdict on this edit."""

    @property
    def identity(self) -> Identity:
        constraints = self.unformatted or self.constraints
        return Identity(
            self.subject, self.direction, self.rule, self.location, constraints, self.part
        )

    @property
    def sameness(self) -> Hashable:
        """A key that is equal for one edit, through whichever operations it was found."""
        direction = self.direction
        if self.rule in EITHER_WAY and not self.part:
            direction = None
        place = (self.subject, self.part, self.location, direction)
        return (place, self.rule, self.verdict, repr(self.constraints))

    def finish(self, subject: Subject | None, policy: Policy) -> Finding:
        """Make the finding final, with its id, its place and its verdict under `policy`."""
        subject_kind = ""
        if subject:
            subject_kind = subject.kind.name
        elif self.uses and self.subject:
            subject_kind = COMPONENT

        file = None
        line = None
        if self.place:
            source = self.place.location()
            if source.line:
                file = source.file
                line = source.line

        identity = self.identity
        former = self.supersedes
        if self.former_rule:
            former += (identity._replace(**self.former_rule._asdict()),)
        return Finding(
            id=finding_id(identity, subject_kind),
            rule=self.rule,
            verdict=policy.rules.get(self.rule) or self.verdict or RULES[self.rule].verdict,
            subject=self.subject,
            direction=self.direction,
            location=self.location,
            message=self.message,
            witness=self._write_witness(),
            affects=self.affects,
            file=file,
            line=line,
            part=self.part,
            subject_kind=subject_kind,
            facts=FindingFacts(self.constraints, self.edit, self.uses, former),
        )

    def _write_witness(self) -> JsonObject | None:
        if self.witness is None:
            return None
        # The search shares parts between values, and a reader may change this one.
        written = {"value": copy_json(self.witness.value)}
        if self.witness.http:
            written["http"] = self.witness.http
        return written


def judge_presence(
    old: Subject | None, new: Subject | None, contract: Contract
) -> Iterator[PendingFinding]:
    """Report a subject that went from the new `contract`, and one that came."""
    if old:
        message = f"The {old.kind.noun} was removed."
        yield PendingFinding("subject-removed", old.name, message, contract.place)
    if new:
        yield PendingFinding("subject-added", new.name, f"The {new.kind.noun} is new.", new.place)


def finish_findings(
    pending: list[PendingFinding], subjects: Mapping[str, Subject], policy: Policy
) -> tuple[Finding, ...]:
    """Give each finding its id, drop repeats, and put the worst first."""
    findings = [one.finish(subjects.get(one.subject), policy) for one in pending]
    findings.sort(key=lambda finding: (WORST_FIRST.index(finding.verdict), finding.subject))

    # An edit that matters in one direction is not also called compatible in the other.
    serious_edits: set[Hashable] = set()
    distinct: dict[str, Finding] = {}
    for finding in findings:
        edit = (finding.subject, finding.part, finding.facts.edit)
        if finding.verdict == "compatible" and edit in serious_edits:
            continue
        if finding.verdict != "compatible" and finding.facts.edit:
            serious_edits.add(edit)
        distinct.setdefault(finding.id, finding)
    return tuple(distinct.values())
