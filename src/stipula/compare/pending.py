"""Findings in the making."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

from stipula.compare.ids import finding_id
from stipula.compare.policy import Policy
from stipula.compare.report import WORST_FIRST, Finding, FindingFacts, Verdict
from stipula.compare.rules import RULES
from stipula.contract.model import Direction, Subject
from stipula.documents.document import Place
from stipula.documents.equality import copy_json
from stipula.documents.pointers import Json

SubjectPairs = list[tuple[Subject, Subject]]


@dataclass(slots=True)
class PendingFinding:
    rule: str
    subject: str
    message: str
    place: Place | None
    """The edit in the new source, or the nearest place to it."""
    constraints: Json = None
    """The old and the new. With the rule and the location, they identify the finding."""
    direction: Direction | None = None
    location: str = ""
    verdict: Verdict | None = None
    """None means the rule's own."""
    witness: tuple[Json] | None = None
    edit: Hashable = None
    """Equal for the two directions of one edit."""
    affects: tuple[str, ...] = ()
    unformatted: Json = None
    """Where formats are asserted, `constraints` as they would be if not."""
    part: str = ""

    def finished(self, subject: Subject | None, policy: Policy) -> Finding:
        source = self.place.location() if self.place else None
        finding = Finding(
            id="",
            rule=self.rule,
            verdict=policy.rules.get(self.rule) or self.verdict or RULES[self.rule].verdict,
            subject=self.subject,
            direction=self.direction,
            location=self.location,
            message=self.message,
            # A copy, because the search shares parts between values.
            witness=self.witness and {"value": copy_json(self.witness[0])},
            affects=self.affects,
            file=source.file if source and source.line else None,
            line=source.line if source else None,
            part=self.part,
            subject_kind=subject.kind.name if subject else "",
            facts=FindingFacts(self.constraints, self.edit),
        )
        return replace(finding, id=finding_id(finding, self.unformatted or self.constraints))


def finish(
    pending: list[PendingFinding], subjects: Mapping[str, Subject], policy: Policy
) -> tuple[Finding, ...]:
    """The worst first. An edit that matters in one direction is not also called compatible."""
    pairs = [(one.finished(subjects.get(one.subject), policy), one.edit) for one in pending]
    pairs.sort(key=lambda pair: (WORST_FIRST.index(pair[0].verdict), pair[0].subject))
    serious = {(one.subject, edit) for one, edit in pairs if edit and one.verdict != "compatible"}
    findings: dict[str, Finding] = {}
    for finding, edit in pairs:
        if finding.verdict != "compatible" or (finding.subject, edit) not in serious:
            findings.setdefault(finding.id, finding)
    return tuple(findings.values())
