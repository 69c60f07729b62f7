"""Counts, for one subject, the calls that each finding hits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from stipula.calls.recorded.exchanges import Exchange, is_masked
from stipula.calls.recorded.matching import Values, missing_parts
from stipula.calls.recorded.recordings import MAY_BE_MASKED, RecordingFile
from stipula.calls.recorded.versions import ComparedVersions, ValueTest
from stipula.compare.ids import text_fingerprint
from stipula.compare.pending import PendingFinding
from stipula.compare.report import WORST_FIRST, Finding
from stipula.compare.triggers import REMOVED_PROPERTY, Triggers
from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION, LISTINGS
from stipula.contract.model import Side, Subject
from stipula.documents.pointers import Json, from_pointer
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.serialising.media import syntax_of

RecordedCall = tuple[RecordingFile, int, Exchange]

_HIT_BY_USE = (
    "parameter-removed",
    "request-body-removed",
    "media-type-removed",
    "encoding-changed",
)


@dataclass(eq=False)
class Tally:
    finding: Finding
    count: int = 0
    first: RecordedCall | None = None
    is_rejected: bool = False
    """Whether the new version rejects the input of `first`, for this finding's reason."""

    def add(self, call: RecordedCall | None, count: int = 1, *, is_rejected: bool = False) -> None:
        self.count += count
        if self.first is None:
            self.first, self.is_rejected = call, is_rejected


@dataclass(eq=False)
class _InputChange:
    """One input of a subject in both versions, and the findings about it."""

    old: Schema
    new: Schema
    accepts: ValueTest
    is_comparable: bool
    """Whether a value means the same to both. A parameter's text may be read as another type."""
    rejecting: list[tuple[Tally, ValueTest]] = field(default_factory=list)
    using: list[tuple[Tally, ValueTest]] = field(default_factory=list)
    unspecific: list[Tally] = field(default_factory=list)
    """Those that name no single edit, and so answer for any other rejection."""


class _Concern(NamedTuple):
    """A finding about a subject, with the name that the side has in each version."""

    tally: Tally
    old_part: str
    new_part: str


class SubjectCalls:
    """The calls of one subject of the old version."""

    def __init__(self, subject: Subject, tallies: Sequence[Tally], versions: ComparedVersions):
        self.valid = self.invalid = 0
        self._subject, self._versions, self._context = subject, versions, versions.context
        self._successor, context = versions.successor(subject), versions.context
        self._first: RecordedCall | None = None
        self._first_invalid: RecordedCall | None = None
        self._accepted = cache(
            lambda name: self._versions.test(versions.input_schema(subject, name))
        )
        self._changes: dict[str, _InputChange] = {}
        self._by_any_call: dict[Tally, None] = {}
        self._by_values: list[tuple[Tally, Callable[[Values], bool]]] = []
        self._added: list[Tally] = []
        self._triggers = cache(lambda change: Triggers(context, change.old, change.new))
        for tally in tallies:
            for concern in self._concerns(tally):
                self._watch(concern)
        is_received = subject.kind is not DEFINITION or context.policy.direction != "output"
        if not context.policy.subjects or subject.name in context.policy.subjects:
            for name, side in subject.sides.items():
                if _is_whole_value(side) and is_received:
                    self._change(name, name)
        self.is_harmless: ValueTest = lambda value: False
        """A short cut for a tool's input: whether it is valid, and no finding depends on it."""

    def add(self, values: Values | None, call: RecordedCall) -> None:
        if values is None or (values := self._valid(values, MAY_BE_MASKED in call[2])) is None:
            self.invalid += 1
            self._first_invalid = self._first_invalid or call
            return
        self.valid += 1
        if self._first is None:
            self._first, self.is_harmless = call, self._short_cut()
        hit = {tally: False for tally, applies in self._by_values if applies(values)}
        for name, change in self._changes.items():
            if name in values:
                self._judge(name, change, values[name], hit)
        for tally, is_rejected in hit.items():
            if tally not in self._by_any_call:
                tally.add(call, is_rejected=is_rejected)

    def finish(self) -> list[Tally]:
        """Count what every call hits. Returns the breaks that only the calls have shown."""
        for tally in self._by_any_call:
            tally.add(self._first, self.valid)
            if tally.finding.verdict == "undecided":  # perhaps only we cannot read the old schema
                tally.add(self._first_invalid, self.invalid)
        return self._added

    def _short_cut(self) -> ValueTest:
        was_valid, change = self._accepted("input"), self._changes.get("input")
        if self._by_values:
            return self.is_harmless
        if change is None:
            return was_valid
        accepts, uses = change.accepts, [test for _, test in change.using]

        def is_harmless(value: Json) -> bool:
            for is_used in uses:
                if is_used(value):
                    return False
            return accepts(value) and was_valid(value)

        return is_harmless

    def _judge(self, name: str, change: _InputChange, value: Json, hit: dict[Tally, bool]) -> None:
        is_rejected = not change.accepts(value)
        reasons = [tally for tally, test in change.rejecting if is_rejected and test(value)]
        hit |= {tally: False for tally, test in change.using if test(value)}
        if is_rejected and not reasons:
            if not change.unspecific and change.is_comparable:
                self._added.append(Tally(self._unforeseen(name, change, value)))
                change.unspecific.append(self._added[-1])
            reasons = change.unspecific
        hit |= dict.fromkeys(reasons, True)

    def _valid(self, values: Values, may_be_masked: bool) -> Values | None:
        """With a stand-in for each masked part. None if the old version rejects them."""
        if any(missing_parts(self._subject, values)):
            return None
        for name, value in values.items():
            if (
                may_be_masked
                and (old := self._versions.input_schema(self._subject, name))
                and is_masked(value)
            ):
                new = self._changes[name].new if name in self._changes else old
                value = self._versions.unmasked(value, old, new)
                values = {**values, name: value}
            if not self._accepted(name)(value):
                return None
        return values

    def _concerns(self, tally: Tally) -> Iterator[_Concern]:
        finding, subject = tally.finding, self._subject
        if finding.verdict not in WORST_FIRST[:2] and not _explains(finding):
            return
        if isinstance(subject, Operation) and finding.facts.uses:
            uses = (use for use in finding.facts.uses if use.subject == subject.name)
            yield from (_Concern(tally, use.old_part, use.new_part) for use in uses)
        elif subject.name == finding.subject or subject.name in finding.affects:
            side = "value" if subject.kind is DEFINITION else "input"
            yield _Concern(tally, finding.part or side, finding.part or side)
        elif not finding.subject and _depends_on(subject, finding.location):
            yield _Concern(tally, "", "")

    def _watch(self, concern: _Concern) -> None:
        tally, old_part, new_part = concern
        finding = tally.finding
        if finding.verdict == "undecided" or finding.direction != "input":
            # A recording does not show which parts of an answer are read.
            self._by_any_call[tally] = None
        elif applies := _test_of_presence(finding, old_part, new_part):
            self._by_values.append((tally, applies))
        elif _explains(finding) and (change := self._change(old_part, new_part)):
            self._watch_edit(tally, change)
        else:
            self._by_any_call[tally] = None

    def _watch_edit(self, tally: Tally, change: _InputChange) -> None:
        edit, is_removal = tally.finding.facts.edit, tally.finding.rule == REMOVED_PROPERTY
        with suppress(OutOfBudget):
            if edit in (triggers := self._triggers(change)):
                change.rejecting.append(
                    (tally, self._versions.test(triggers.of(edit, by_use=False)))
                )
                if is_removal:
                    change.using.append(
                        (tally, self._versions.test(triggers.of(edit, by_use=True)))
                    )
                return
            if (
                edit is not None
                and tally.finding.subject != self._subject.name
                and not isinstance(self._subject, Operation)
            ):
                return  # the definition is used, but not on the way to this edit
        if is_removal:
            change.using.append((tally, lambda value: True))
        change.unspecific.append(tally)

    def _change(self, old_part: str, new_part: str) -> _InputChange | None:
        if old_part not in self._changes:
            old = self._versions.input_schema(self._subject, old_part)
            new = self._successor and self._versions.input_schema(self._successor, new_part)
            pool = self._context.pool
            if not (old and new) or pool.add(old) is pool.add(new):
                return None
            is_comparable = _is_whole_value(self._subject.sides[old_part])
            self._changes[old_part] = _InputChange(
                old, new, self._versions.test(new), is_comparable
            )
        return self._changes[old_part]

    def _unforeseen(self, name: str, change: _InputChange, value: Json) -> Finding:
        """No finding explains this: callers send an undeclared name, or no proof was found."""
        subject, context = self._successor or self._subject, self._context
        roots = map(context.pool.add, (change.old, change.new))
        violations = self._versions.validator(change.new).errors(value)
        where = f", at {violations[0].pointer}" if violations and violations[0].pointer else ""
        return PendingFinding(
            "input-constraint-narrowed",
            subject.name,
            f"The old version accepts recorded calls that the new one rejects{where}.",
            change.new.place,
            ["recorded", *(text_fingerprint(context.pool, root) for root in roots)],
            "input",
            part=subject.sides[name].part,
        ).finished(subject, context.policy)


def _explains(finding: Finding) -> bool:
    """Whether it says that inputs are rejected, even where a team has lowered its verdict."""
    is_proved = finding.witness is not None or finding.rule == REMOVED_PROPERTY
    return finding.direction == "input" and is_proved


def _is_whole_value(side: Side) -> bool:
    kind, _, media_type = side.part.partition(" ")
    is_json_body = kind == "body" and syntax_of(media_type) == "json"
    return side.direction != "output" and (not side.part or is_json_body)


def _depends_on(subject: Subject, location: str) -> bool:
    """Whether a finding about the whole contract, such as a lost capability, concerns it."""
    path = from_pointer(location)
    needed = [listing.capability for listing in LISTINGS.values() if listing.kind is subject.kind]
    return path[:1] != ("capabilities",) or [*path[1:]] == needed


def _test_of_presence(
    finding: Finding, old_part: str, new_part: str
) -> Callable[[Values], bool] | None:
    """For findings that are about a part being there, and not about its value."""
    if finding.rule.startswith("prompt-argument-"):
        (name,), is_removed = from_pointer(finding.location), finding.rule.endswith("removed")
        return lambda values: (name in values) is is_removed

    def has(values: Values, part: str) -> bool:
        return any(name == part or name.startswith(f"{part} ") for name in values)

    if finding.rule == "required-part-added":
        return lambda values: not has(values, old_part or new_part)
    if finding.rule in _HIT_BY_USE and old_part:
        return lambda values: has(values, old_part)
    return None
