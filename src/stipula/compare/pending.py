"""Findings in the making."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from stipula.compare.ids import EITHER_WAY, finding_id
from stipula.compare.policy import Policy
from stipula.compare.report import COMPONENT, WORST_FIRST, Finding, FindingFacts, Use, Verdict
from stipula.compare.rules import RULES
from stipula.contract.model import Contract, Direction, Subject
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
    name: str = ""
    """What `message` calls the value at `location`."""
    http: str | None = None
    """The request or response that holds the witness."""
    uses: tuple[Use, ...] = ()

    @property
    def identity(self) -> Hashable:
        """Equal for one edit, through whichever operations it was found."""
        direction = None if self.rule in EITHER_WAY and not self.part else self.direction
        where = (self.subject, self.part, self.location, direction)
        return (*where, self.rule, self.verdict, repr(self.constraints))

    def finished(self, subject: Subject | None, policy: Policy) -> Finding:
        source = self.place.location() if self.place else None
        http = {"http": self.http} if self.http else {}
        finding = Finding(
            id="",
            rule=self.rule,
            verdict=policy.rules.get(self.rule) or self.verdict or RULES[self.rule].verdict,
            subject=self.subject,
            direction=self.direction,
            location=self.location,
            message=self.message,
            # A copy, because the search shares parts between values.
            witness=self.witness and {"value": copy_json(self.witness[0]), **http},
            affects=self.affects,
            file=source.file if source and source.line else None,
            line=source.line if source else None,
            part=self.part,
            subject_kind=subject.kind.name if subject else COMPONENT if self.uses else "",
            facts=FindingFacts(self.constraints, self.edit, self.uses),
        )
        return replace(finding, id=finding_id(finding, self.unformatted or self.constraints))


def presence_findings(
    old: Subject | None, new: Subject | None, to: Contract
) -> Iterator[PendingFinding]:
    if old:
        message = f"The {old.kind.noun} was removed."
        yield PendingFinding("subject-removed", old.name, message, to.place)
    if new:
        yield PendingFinding("subject-added", new.name, f"The {new.kind.noun} is new.", new.place)


def finish(
    pending: list[PendingFinding], subjects: Mapping[str, Subject], policy: Policy
) -> tuple[Finding, ...]:
    """The worst first. An edit that matters in one direction is not also called compatible."""
    pairs = [(one.finished(subjects.get(one.subject), policy), one.edit) for one in pending]
    pairs.sort(key=lambda pair: (WORST_FIRST.index(pair[0].verdict), pair[0].subject))
    serious = {
        (one.subject, one.part, edit) for one, edit in pairs if edit and one.verdict != "compatible"
    }
    findings: dict[str, Finding] = {}
    for finding, edit in pairs:
        if finding.verdict != "compatible" or (finding.subject, finding.part, edit) not in serious:
            findings.setdefault(finding.id, finding)
    return tuple(findings.values())
