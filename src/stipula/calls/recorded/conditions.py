"""Works out what a call of one subject must be like for each finding to hit it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from stipula.calls.recorded.call_matcher import Values
from stipula.calls.recorded.tallies import Tally
from stipula.calls.recorded.versions import ComparedVersions, ValueTest
from stipula.compare.report import Finding
from stipula.compare.triggers import REMOVED_PROPERTY, Triggers
from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION, LISTINGS
from stipula.contract.model import Side, Subject
from stipula.documents.pointers import from_pointer
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.serialising.media import syntax_of

PartsTest = Callable[[Values], bool]

_HIT_BY_USE = (
    "parameter-removed",
    "request-body-removed",
    "media-type-removed",
    "encoding-changed",
)


@dataclass(eq=False)
class ChangedInput:
    """One input of a subject whose schema differs between the versions, and its findings."""

    old: Schema
    new: Schema
    new_part: str
    accepts: ValueTest
    """Whether the new version accepts a value."""
    breaks_format: ValueTest | None
    """Whether a value fails only where servers check formats. None if the new version has none."""
    is_json: bool
    """JSON means the same to both versions, whereas each reads a parameter as its own type."""
    rejecting: dict[Tally, ValueTest] = field(default_factory=dict)
    """For each finding, a test of whether a rejected value is rejected for its reason."""
    using: dict[Tally, ValueTest] = field(default_factory=dict)
    """For each removal or format, a test of whether it hits a value that may still be valid."""
    unspecific: list[Tally] = field(default_factory=list)
    """The findings that name no single edit, and so answer for any other rejection."""

    @property
    def tallies(self) -> list[Tally]:
        return [*self.rejecting, *self.using, *self.unspecific]


class _Concern(NamedTuple):
    """A finding about a subject, with the name that the side has in each version."""

    tally: Tally
    old_part: str
    new_part: str


class HitConditions:
    """Sorts the findings that concern a subject of the old version by what they depend on."""

    def __init__(self, subject: Subject, tallies: Sequence[Tally], versions: ComparedVersions):
        self._subject = subject
        self._versions = versions
        self._successor = versions.successor(subject)
        self._triggers = cache(lambda change: Triggers(versions.context, change.old, change.new))
        self.by_any_call: dict[Tally, None] = {}
        """The findings that hit every call."""
        self.by_parts: list[tuple[Tally, PartsTest]] = []
        """The findings that depend on which parts a call sends."""
        self.changes: dict[str, ChangedInput] = {}
        """The inputs whose values matter, by their names in the old version."""
        for tally in tallies:
            for concern in self._find_concerns(tally):
                self._sort(concern)
        # An input may reject a real call although no finding says so.
        if self.is_gated:
            for name, side in subject.sides.items():
                if is_json_input(side):
                    self._find_change(name, name)

    @property
    def is_gated(self) -> bool:
        """Whether the comparison is about what this subject receives."""
        policy = self._versions.context.policy
        if policy.subjects and self._subject.name not in policy.subjects:
            return False
        return self._subject.kind is not DEFINITION or policy.direction != "output"

    def _find_concerns(self, tally: Tally) -> Iterator[_Concern]:
        """Yield each side of the subject that a finding is about, if there is any."""
        finding = tally.finding
        subject = self._subject
        if not tally.may_fail and not _explains_rejections(finding):
            return
        if isinstance(subject, Operation) and finding.facts.uses:
            for use in finding.facts.uses:
                if use.subject == subject.name:
                    yield _Concern(tally, use.old_part, use.new_part)
        elif subject.name == finding.subject or subject.name in finding.affects:
            only_side = "value" if subject.kind is DEFINITION else "input"
            part = finding.part or only_side
            yield _Concern(tally, part, part)
        elif not finding.subject and _depends_on(subject, finding.location):
            yield _Concern(tally, "", "")

    def _sort(self, concern: _Concern) -> None:
        """File a finding by what it depends on: any call, the parts sent, or an input's value."""
        tally, old_part, new_part = concern
        finding = tally.finding
        if finding.verdict == "undecided" or finding.direction != "input":
            # A recording does not show which parts of an answer are read.
            self.by_any_call[tally] = None
            return
        parts_test = _make_parts_test(concern)
        if parts_test:
            self.by_parts.append((tally, parts_test))
            return
        change = _explains_rejections(finding) and self._find_change(old_part, new_part)
        if change:
            self._sort_edit(tally, change)
        else:
            self.by_any_call[tally] = None

    def _sort_edit(self, tally: Tally, change: ChangedInput) -> None:
        """File a finding about an input's value, with a test for the values that it hits."""
        finding = tally.finding
        edit = finding.facts.edit
        is_removal = finding.rule == REMOVED_PROPERTY
        make_test = self._versions.make_test
        with suppress(OutOfBudget):
            triggers = self._triggers(change)
            if edit is not None and edit in triggers:
                change.rejecting[tally] = make_test(triggers.of(edit, by_use=False))
                if is_removal or triggers.hits_valid_calls(edit):
                    change.using[tally] = make_test(triggers.of(edit, by_use=True))
                return
            is_of_definition = edit is not None and finding.subject != self._subject.name
            if is_of_definition and not isinstance(self._subject, Operation):
                return  # The subject uses the definition, but no value of it reaches this edit.
        if is_removal:
            change.using[tally] = lambda value: True
        change.unspecific.append(tally)

    def _find_change(self, old_part: str, new_part: str) -> ChangedInput | None:
        """Return the record of an input whose schema has changed, or None if it has not."""
        if old_part not in self.changes:
            old = self._versions.input_schema(self._subject, old_part)
            new = self._versions.input_schema(self._successor, new_part)
            pool = self._versions.context.pool
            if old is None or new is None or pool.add(old) is pool.add(new):
                return None
            accepts = self._versions.make_test(new)
            breaks_format = self._versions.make_format_test(old, new)
            is_json = is_json_input(self._subject.sides[old_part])
            self.changes[old_part] = ChangedInput(
                old, new, new_part, accepts, breaks_format, is_json
            )
        return self.changes[old_part]


def is_json_input(side: Side) -> bool:
    """Tell whether a side is received as JSON, and not as the text of a parameter or a form."""
    if side.direction == "output":
        return False
    if not side.part:
        return True
    location, _, media_type = side.part.partition(" ")
    return location == "body" and syntax_of(media_type) == "json"


def _explains_rejections(finding: Finding) -> bool:
    """Tell whether it says that inputs are rejected, even where a team has lowered its verdict."""
    is_proved = finding.witness is not None or finding.rule == REMOVED_PROPERTY
    return finding.direction == "input" and is_proved


def _depends_on(subject: Subject, location: str) -> bool:
    """Tell whether a finding about the whole contract, such as a lost capability, concerns it."""
    path = from_pointer(location)
    if path[:1] != ("capabilities",):
        return True
    needed = [listing.capability for listing in LISTINGS.values() if listing.kind is subject.kind]
    return list(path[1:]) == needed


def _make_parts_test(concern: _Concern) -> PartsTest | None:
    """Return a test for a finding that is about a part being there, and not about its value."""
    tally, old_part, new_part = concern
    rule = tally.finding.rule
    if rule.startswith("prompt-argument-"):
        (argument,) = from_pointer(tally.finding.location)
        if rule.endswith("removed"):
            return lambda values: argument in values
        return lambda values: argument not in values
    if rule == "required-part-added":
        return lambda values: not _sends(values, old_part or new_part)
    if rule in _HIT_BY_USE and old_part:
        return lambda values: _sends(values, old_part)
    return None


def _sends(values: Values, part: str) -> bool:
    """Tell whether a call sends a part. The part `body` stands for a body of any media type."""
    return any(name == part or name.startswith(f"{part} ") for name in values)
