"""The two versions of a message and of one of its parts, and the findings about them."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.messages import Message, Part
from stipula.compare.kinds.openapi.writer import MessageWriter, PartValue
from stipula.compare.pending import PendingFinding, Witness
from stipula.compare.policy import receiver_of, sender_of
from stipula.compare.report import Identity, Use, Verdict
from stipula.contract.http import Content
from stipula.contract.model import Direction
from stipula.documents.document import Place
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import from_pointer

_T = TypeVar("_T")

# Swagger keeps its shared parts at the top level.
_COMPONENT = re.compile(
    r"/(components/(?!pathItems/|callbacks/)[^/]+|parameters|responses|securityDefinitions)/[^/]+"
)


class Places(NamedTuple):
    """Where what was edited is written, in each version."""

    old: Place
    new: Place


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
    """The status as a document would list it. A request has none."""

    @property
    def context(self) -> ComparisonContext:
        return self.writer.context

    @property
    def direction(self) -> Direction:
        return self.new.direction

    @property
    def sender(self) -> Message:
        return self.choose_sender(self.old, self.new)

    @property
    def receiver(self) -> Message:
        return self.choose_receiver(self.old, self.new)

    def choose_sender(self, old: _T, new: _T) -> _T:
        return sender_of(self.direction, old, new)

    def choose_receiver(self, old: _T, new: _T) -> _T:
        return receiver_of(self.direction, old, new)

    def name_part(self, part: Part) -> str:
        """Name a part by the status that is being judged, which a range may stand for."""
        if isinstance(part, Content):
            return f"{self.status or 'body'} {part.media_type}"
        if self.status:
            return f"{self.status} {part.key}"
        return part.side.name

    def make_finding(
        self,
        rule: str,
        message: str,
        part: str = "",
        constraints: JsonValue = None,
        *,
        places: Places | None = None,
        verdict: Verdict | None = None,
    ) -> PendingFinding:
        """Make a finding about the operation, or about the component in which `places` lie."""
        operation = self.new.operation
        finding = PendingFinding(
            rule,
            operation.name,
            message,
            operation.place,
            constraints,
            verdict=verdict,
            part=part,
            uses=(Use(self.old.operation.name, part, part),),
        )
        if part:
            finding.direction = self.direction
        if places is None:
            return finding
        finding.place = places.new
        return self.move_to_component(finding, places)

    def move_to_component(self, finding: PendingFinding, places: Places) -> PendingFinding:
        """Let a finding stand at the shared component, if both versions have the part there."""
        before = _COMPONENT.match(places.old.pointer)
        after = _COMPONENT.match(places.new.pointer)
        if before is None or after is None or before[0] != after[0]:
            return finding
        subject = "/".join(from_pointer(after[0]))
        part = finding.part.removeprefix(self.status).lstrip()
        return replace(finding, subject=subject, part=part, affects=(self.new.operation.name,))

    def write_witness(self, part: Part, value: JsonValue) -> Witness:
        """Write a whole message of the sender that has this value in one of its parts."""
        return Witness(value, self.writer.write(self.sender, self.receiver, PartValue(part, value)))


@dataclass(frozen=True)
class PartPair:
    """A parameter, a header or a body in one media type, which both versions have."""

    messages: MessagePair
    old: Part
    new: Part
    supersedes: tuple[Identity, ...] = ()
    """The findings that earlier releases gave because they could not compare this part."""

    @property
    def sender(self) -> Part:
        return self.messages.choose_sender(self.old, self.new)

    @property
    def receiver(self) -> Part:
        return self.messages.choose_receiver(self.old, self.new)

    @property
    def name(self) -> str:
        return self.messages.name_part(self.new)

    @property
    def places(self) -> Places:
        return Places(self.old.place, self.new.place)

    def use_at(self, location: str = "") -> Use:
        operation = self.messages.old.operation
        return Use(operation.name, self.old.side.name, self.new.side.name, location)

    def make_finding(
        self, rule: str, message: str, constraints: JsonValue = None, verdict: Verdict | None = None
    ) -> PendingFinding:
        finding = self.messages.make_finding(
            rule, message, self.name, constraints, places=self.places, verdict=verdict
        )
        finding.uses = (self.use_at(),)
        return finding


Found = PendingFinding | PartPair
"""What comparing two messages gives: findings, and the parts whose schemas are compared next."""
