"""The two versions of a message and of one of its parts, and findings about them."""

import re
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from stipula.compare.kinds.openapi.messages import Message, MessageWriter, Part
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Use, Verdict
from stipula.contract.http import Content, Parameter
from stipula.contract.model import Direction
from stipula.documents.document import Place
from stipula.documents.pointers import Json, from_pointer

_T = TypeVar("_T")
_Part = TypeVar("_Part", bound=Part, covariant=True)

# Swagger keeps its shared parts at the top level.
_COMPONENT = re.compile(
    r"/(components/(?!pathItems/|callbacks/)[^/]+|parameters|responses|securityDefinitions)/[^/]+"
)


@dataclass(frozen=True)
class MessagePair:
    """The old and the new description of one message.

    Old clients talk to the new server. So the old version is the `sender` of what flows in, the
    new one of what flows out, and a break is a message of the sender that the `receiver` refuses.
    """

    old: Message
    new: Message
    writer: MessageWriter
    status: str = ""
    """As a document would list it. A request has none."""

    @property
    def direction(self) -> Direction:
        return self.new.direction

    @property
    def sender(self) -> Message:
        return self.flow(self.old, self.new)[0]

    @property
    def receiver(self) -> Message:
        return self.flow(self.old, self.new)[1]

    def flow(self, old: _T, new: _T) -> tuple[_T, _T]:
        """The sender's, then the receiver's."""
        return (old, new) if self.direction == "input" else (new, old)

    def name_of(self, part: Part) -> str:
        """With the status that is being judged, which a range or a default may stand for."""
        if isinstance(part, Content):
            return f"{self.status or 'body'} {part.media_type}"
        return f"{self.status} {part.key}" if self.status else part.side.name

    def finding(
        self,
        rule: str,
        message: str,
        part: str = "",
        constraints: Json = None,
        *,
        holders: tuple[Place, Place] | None = None,
        verdict: Verdict | None = None,
    ) -> PendingFinding:
        """`holders` are what was edited, in each version. If that is a component, so is this."""
        operation = self.new.operation
        place = holders[1] if holders else operation.place
        direction = self.direction if part else None
        finding = PendingFinding(rule, operation.name, message, place, constraints, direction)
        finding.verdict, finding.part = verdict, part
        finding.uses = (Use(self.old.operation.name, part, part, ""),)
        return self.at_component(finding, holders) if holders else finding

    def at_component(self, finding: PendingFinding, holders: tuple[Place, Place]) -> PendingFinding:
        before, after = (_COMPONENT.match(place.pointer) for place in holders)
        if not (before and after and before[0] == after[0]):
            return finding
        part = finding.part.removeprefix(self.status).lstrip()
        subject = "/".join(from_pointer(after[0]))
        return replace(finding, subject=subject, part=part, affects=(self.new.operation.name,))

    def shown(
        self, finding: PendingFinding, part: Part | None = None, value: Json = None
    ) -> PendingFinding:
        """With a message of the sender as its witness, which has `value` in `part`."""
        return with_witness(
            finding, self.writer.text(self.sender, self.receiver, part, value), value
        )


@dataclass(frozen=True)
class PartPair(Generic[_Part]):
    """A parameter, a header or a body in one media type, which both versions have."""

    messages: MessagePair
    old: _Part
    new: _Part

    @property
    def sender(self) -> _Part:
        return self.messages.flow(self.old, self.new)[0]

    @property
    def receiver(self) -> _Part:
        return self.messages.flow(self.old, self.new)[1]

    @property
    def name(self) -> str:
        return self.messages.name_of(self.new)

    def use(self, location: str = "") -> Use:
        return Use(
            self.messages.old.operation.name, self.old.side.name, self.new.side.name, location
        )

    def finding(self, rule: str, message: str, constraints: Json = None) -> PendingFinding:
        holders = (self.old.place, self.new.place)
        finding = self.messages.finding(rule, message, self.name, constraints, holders=holders)
        return replace(finding, uses=(self.use(),))


def with_witness(finding: PendingFinding, http: str | None, value: Json = None) -> PendingFinding:
    return replace(finding, witness=(value,), http=http) if http else finding


def noun_of(part: Part) -> str:
    """Such as "query parameter limit"."""
    if isinstance(part, Content):
        return f"{part.media_type} body"
    assert isinstance(part, Parameter)
    is_plain = part.location in ("header", "cookie")
    return f"{part.location}{'' if is_plain else ' parameter'} {part.name}"
