"""Counts, for one subject, the recorded calls that each finding hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from stipula.calls.recorded.call_matcher import Values, missing_parts
from stipula.calls.recorded.conditions import ChangedInput, HitConditions
from stipula.calls.recorded.exchanges import Exchange, has_succeeded
from stipula.calls.recorded.rereading import find_parts_to_reread, reread_parts
from stipula.calls.recorded.tallies import RecordedCall, Tally
from stipula.calls.recorded.versions import ComparedVersions, ValueTest
from stipula.compare.ids import text_fingerprint
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Finding
from stipula.compare.triggers import REMOVED_PROPERTY
from stipula.contract.http import Operation
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonValue
from stipula.schema.linked import Schema
from stipula.secrets.masking import MASK, is_masked


@dataclass(slots=True)
class _Use:
    """What one call sends, made fit to be judged."""

    values: Values
    """A part that was masked, or that the old schema rejects, holds a stand-in."""
    is_valid: bool = True
    """Whether the old version accepts the call as it was sent."""
    unknown_parts: tuple[str, ...] = ()
    """The parts for which no valid stand-in was found."""


class SubjectCalls:
    """Judges the calls of one subject of the old version.

    A call is a use if the old version accepts it, or if the server carried it out all the same.
    """

    def __init__(self, subject: Subject, tallies: Sequence[Tally], versions: ComparedVersions):
        self.uses = 0
        self.invalid = 0
        self.is_harmless: ValueTest = lambda value: False
        """A short cut for a tool's input: whether it is valid, and no finding depends on it."""
        self._subject = subject
        self._successor = versions.successor(subject)
        self._versions = versions
        self._conditions = HitConditions(subject, tallies, versions)
        self._first_use: RecordedCall | None = None
        self._first_invalid: RecordedCall | None = None
        self._unforeseen: dict[str, Tally] = {}
        self._old_test = cache(lambda part: self._make_test(subject, part))
        self._new_test = cache(lambda part: self._make_test(self._successor, part))
        self._format_test = cache(self._make_format_test)
        self._parts_to_reread = find_parts_to_reread(subject, self._conditions, versions)

    def add(self, values: Values | None, call: RecordedCall) -> None:
        """Count one call. Its `values` are None if the old version cannot read it."""
        use = None if values is None else self._prepare(values, call.exchange)
        if (use is None or not use.is_valid) and not has_succeeded(call.exchange):
            self.invalid += 1
            self._first_invalid = self._first_invalid or call
            return
        self.uses += 1
        if self._first_use is None:
            self._first_use = call
            self.is_harmless = self._make_short_cut()
        if use is None:
            hits = self._hit_everything()
        else:
            hits = self._find_hits(use, call.exchange)
        for tally, is_rejected in hits.items():
            if tally not in self._conditions.by_any_call:
                is_proof = is_rejected and use is not None and use.is_valid
                tally.add(call, is_proof=is_proof)

    def finish(self) -> list[Tally]:
        """Count what every call hits, and return the breaks that only the calls have shown."""
        for tally in self._conditions.by_any_call:
            tally.add(self._first_use, self.uses)
            if tally.finding.verdict == "undecided":  # Perhaps only we cannot read the old schema.
                tally.add(self._first_invalid, self.invalid)
        return list(self._unforeseen.values())

    def _prepare(self, values: Values, exchange: Exchange) -> _Use:
        """Check a call against the old version, and fill in its masked and invalid parts."""
        use = _Use(dict(values))
        for part in missing_parts(self._subject, values):
            # It may well have been sent: Chrome leaves cookies out of the files that it exports.
            use.is_valid = False
            use.values[part] = MASK
        may_be_masked = not use.is_valid or "mayBeMasked" in exchange
        for part, value in use.values.items():
            if may_be_masked and is_masked(value):
                value = self._fill_masks(part, value)
            if not self._old_test(part)(value):
                use.is_valid = False
                value = self._mend(part, value, exchange)
                if not self._old_test(part)(value):
                    use.unknown_parts += (part,)
            use.values[part] = value
        return use

    def _fill_masks(self, part: str, value: JsonValue) -> JsonValue:
        old = self._versions.input_schema(self._subject, part)
        if old is None:
            return value
        change = self._conditions.changes.get(part)
        return self._versions.fill_masks(value, old, change.new if change else old)

    def _mend(self, part: str, value: JsonValue, exchange: Exchange) -> JsonValue:
        change = self._conditions.changes.get(part)
        if change is None or not has_succeeded(exchange):  # Then the value does not matter.
            return value
        return self._versions.mend(value, change.old, change.new)

    def _find_hits(self, use: _Use, exchange: Exchange) -> dict[Tally, bool]:
        """Return the findings that a use hits, each with whether it is rejected for that reason."""
        reread = {}
        if self._parts_to_reread and isinstance(self._successor, Operation):
            reread = reread_parts(exchange, self._successor, self._parts_to_reread, use.values)
        hits = {}
        for tally, applies in self._conditions.by_parts:
            if applies(reread | use.values):
                hits[tally] = False
        for part, change in self._conditions.changes.items():
            if part in use.unknown_parts:
                hits |= dict.fromkeys(change.tallies, False)
            elif part in use.values:
                change_hits = self._judge(change, use.values[part])
                hits |= change_hits
                if reread and _explains(change_hits):
                    reread.pop(change.new_part, None)
        for part, value in reread.items():
            if part not in use.unknown_parts and self._is_newly_rejected(part, value, use):
                hits[self._find_unforeseen(part, value)] = True
        return hits

    def _judge(self, change: ChangedInput, value: JsonValue) -> dict[Tally, bool]:
        """Return the findings about one input that its value hits, as `_find_hits` does."""
        hits = {}
        for tally, is_used in change.using.items():
            if is_used(value):
                hits[tally] = False
        if change.accepts(value):
            is_unexplained = change.is_json and not hits and not change.unspecific
            if is_unexplained and change.breaks_format and change.breaks_format(value):
                hits[self._find_unforeseen(change.new_part, value)] = True
            return hits
        is_explained = False
        for tally, is_reason in change.rejecting.items():
            if is_reason(value):
                hits[tally] = True
                is_explained = True
        if is_explained:
            return hits
        if change.is_json and not change.unspecific:
            hits[self._find_unforeseen(change.new_part, value)] = True
        return hits | dict.fromkeys(change.unspecific, True)

    def _hit_everything(self) -> dict[Tally, bool]:
        """Count a call that cannot be read as hit by every finding."""
        tallies = [tally for tally, _ in self._conditions.by_parts]
        for change in self._conditions.changes.values():
            tallies += change.tallies
        return dict.fromkeys(tallies, False)

    def _is_newly_rejected(self, part: str, value: JsonValue, use: _Use) -> bool:
        if self._new_test(part)(value):
            breaks_format = self._format_test(part)
            return breaks_format is not None and not is_masked(value) and breaks_format(value)
        if not use.is_valid and part in use.values:
            return False  # The old schema rejects this too, and the server did not mind.
        if not is_masked(value):
            return True
        new = self._versions.input_schema(self._successor, part)
        assert new is not None
        return not self._new_test(part)(self._versions.fill_masks(value, new, new))

    def _find_unforeseen(self, part: str, value: JsonValue) -> Tally:
        """Return the tally for the rejections of a part that no finding explains."""
        if part not in self._unforeseen:
            self._unforeseen[part] = Tally(self._describe_unforeseen(part, value))
        return self._unforeseen[part]

    def _describe_unforeseen(self, part: str, value: JsonValue) -> Finding:
        """Make a finding for a rejection that the comparison did not foresee.

        That happens when callers send an undeclared name, or when no proof was found.
        """
        context = self._versions.context
        successor = self._successor
        new = self._versions.input_schema(successor, part)
        assert successor is not None and new is not None
        old = self._versions.input_schema(self._subject, part) or Schema(True)
        message = "The old version accepts recorded calls that the new one rejects"
        violations = self._versions.validator(new).errors(value)
        if violations and violations[0].pointer:
            message += f", at {violations[0].pointer}"
        fingerprints = [text_fingerprint(context.pool, context.pool.add(one)) for one in (old, new)]
        pending = PendingFinding(
            "input-constraint-narrowed",
            successor.name,
            f"{message}.",
            new.place,
            ["recorded", *fingerprints],
            "input",
            part=successor.sides[part].part,
        )
        return pending.finish(successor, context.policy)

    def _make_test(self, subject: Subject | None, part: str) -> ValueTest:
        return self._versions.make_test(self._versions.input_schema(subject, part))

    def _make_format_test(self, part: str) -> ValueTest | None:
        old = self._versions.input_schema(self._subject, part)
        new = self._versions.input_schema(self._successor, part)
        assert new is not None
        return self._versions.make_format_test(old, new)

    def _make_short_cut(self) -> ValueTest:
        """Make the quick test that `is_harmless` holds."""
        if self._conditions.by_parts:
            return self.is_harmless
        was_valid = self._old_test("input")
        change = self._conditions.changes.get("input")
        if change is None:
            return was_valid
        accepts = change.accepts
        use_tests = list(change.using.values())
        if change.breaks_format:
            use_tests.append(change.breaks_format)

        def is_harmless(value: JsonValue) -> bool:
            for is_used in use_tests:
                if is_used(value):
                    return False
            return accepts(value) and was_valid(value)

        return is_harmless


def _explains(hits: dict[Tally, bool]) -> bool:
    """Tell whether these findings say why a value fails. A removal alone does not."""
    return any(tally.finding.rule != REMOVED_PROPERTY or hits[tally] for tally in hits)
