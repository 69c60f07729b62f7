"""What it means that a property came, went, or changed in whether it is required."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stipula.compare.ids import Constraint
from stipula.compare.places import EditLocation, SchemaPath
from stipula.compare.report import Verdict
from stipula.compare.sunsets import Deprecation, judge_sunset
from stipula.compare.walk.branch_pairs import REQUIRED, BranchPair
from stipula.compare.walk.branches import SchemasAtPath, UnionBranch, find_keyword
from stipula.compare.walk.edits import Edit, EditOutcome
from stipula.compare.walk.pairs import Versions
from stipula.contract.sunsets import SUNSET, read_sunset
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Op, Term

_MISSING = {
    "input": "Callers must now send {}.",
    "output": "Results may now lack {}, which old clients require.",
}
_EASED = {"input": "Callers may now leave out {}.", "output": "Results now always hold {}."}


@dataclass(slots=True)
class Property:
    """One named property of an object, in both versions."""

    match: BranchPair
    name: str
    versions: Versions

    def addition_edit(self) -> Edit:
        if self.match.direction == "input":
            outcomes = self._input_addition()
        else:
            outcomes = self._output_addition()
        location = self.match.locate(None, self.match.new.properties[self.name].path)
        return self._edit(location, [*self._if_missing(), *outcomes])

    def removal_edit(self) -> Edit:
        match = self.match
        location = match.locate(match.old.declared[self.name].path, None)
        deprecation = _read_deprecation(self.versions.old)
        outcomes = self.removal_outcomes(deprecation.describe_early_removal())
        if match.settings.is_strict or not deprecation.is_over(match.settings.today):
            return self._edit(location, outcomes)

        # The proof about the whole schemas has to leave this property out too.
        for part in match.old.find_conditional_parts():
            match.pair.table.retired.setdefault(id(part.node), set()).add(self.name)
        sentence = f"{{}} was removed, as announced for {deprecation.sunset}."
        edit = self._edit(location, [self._if_sent("property-retired", "compatible", sentence)])
        edit.excused = outcomes
        return edit

    def removal_outcomes(self, when: str = "") -> list[EditOutcome]:
        """List what the removal may mean. The last outcome is the one that no validator sees."""
        if self.match.direction == "input":
            return self._input_removal(when)
        return self._output_removal(when)

    def requirement_edit(self) -> Edit:
        match = self.match
        location = match.locate(self._requiring(match.old), self._requiring(match.new))
        needed = match.terms.required(self.name)
        outcomes = self._if_missing()
        if not outcomes:
            outcomes = [match.compatible_outcome(_EASED[match.direction].format, needed)]
        return Edit("required", location, (needed,), outcomes, (self.name,), match.tag)

    def sunset_edits(self) -> Iterator[Edit]:
        match = self.match
        old = _read_deprecation(self.versions.old)
        new = _read_deprecation(self.versions.new)
        change = judge_sunset(old, new, match.settings.today)
        if change is None:
            return
        outcome = EditOutcome(
            change.rule,
            change.verdict,
            lambda name: change.sentence.format(f" of {name}"),
            match.sent,
        )
        location = match.locate_schemas(self.versions)
        yield Edit("sunset", location, change.dates, [outcome], (self.name,), match.tag)

    def _input_addition(self) -> list[EditOutcome]:
        rule = "input-property-added"
        clash = "{} is now declared, and rejects values that callers could send under that name."
        mistyped = self._if_mistyped(rule, clash)
        outcomes = [mistyped]
        if self.match.invites_other_names:
            # Any name was welcome, but that a caller chose this very one is not likely.
            outcomes.append(EditOutcome(rule, "review", clash.format, mistyped.goal.unmarked))
        outcomes.append(self._if_sent(rule, "compatible", "Callers may now send {}."))
        return outcomes

    def _output_addition(self) -> list[EditOutcome]:
        rule = "output-property-added"
        fact = "Results may now hold {}"
        if self.name in self.match.new.required:
            fact = "Results now hold {}"
        return [
            self._if_mistyped(rule, f"{fact}, which old clients reject."),
            self._if_sent(rule, "compatible", f"{fact}."),
        ]

    def _input_removal(self, when: str) -> list[EditOutcome]:
        rule = "input-property-removed"
        terms = self.match.terms
        verdict: Verdict = "breaking"
        if self.match.settings.is_strict:
            verdict = "review"
        rejected = f"{{}} was removed{when}, and calls that send it are rejected."
        ignored = (
            f"{{}} was removed{when}. Calls that send it still validate, but it may have no effect."
        )
        return [
            self._if_mistyped(rule, rejected),
            self._if_sent(rule, verdict, ignored, terms.having(self.name, terms.true)),
        ]

    def _output_removal(self, when: str) -> list[EditOutcome]:
        rule = "output-property-removed"
        # No validator misses an optional property, but a client that reads it does.
        verdict: Verdict = "breaking"
        if self.match.settings.is_strict and self.versions.new.term.kinds:
            verdict = "review"
        elif self.match.settings.is_strict:
            verdict = "compatible"
        early = ""
        if when:
            early = f" It was removed{when}."
        loose = (
            "{} is no longer declared, so results may hold values there that old clients reject."
        )
        return [
            *self._if_missing(f"Results no longer hold {{}}, which old clients require.{early}"),
            self._if_mistyped(rule, loose + early),
            self._if_sent(rule, verdict, f"Results no longer hold the optional {{}}.{early}"),
        ]

    def _if_missing(self, sentence: str | None = None) -> list[EditOutcome]:
        """Make the outcome in which the sender leaves the property out, if it is required."""
        match = self.match
        if self.name not in match.receiver.required:
            return []
        sentence = sentence or _MISSING[match.direction]
        needed = match.terms.required(self.name)
        return [match.breaking_outcome(match.choose_rule(REQUIRED), sentence.format, needed)]

    def _if_mistyped(self, rule: str, sentence: str) -> EditOutcome:
        """Make the outcome in which the receiver rejects what is sent under this name."""
        value = self.match.choose_receiver(*self.versions).term
        accepted = self.match.terms.atom(Op.PROPERTY, OBJECT, self.name, value)
        return self.match.breaking_outcome(rule, sentence.format, accepted)

    def _if_sent(
        self, rule: str, verdict: Verdict, sentence: str, *conditions: Term
    ) -> EditOutcome:
        """Make an outcome that applies if the sender sends such an object at all."""
        goal = self.match.terms.all([self.match.sent, *conditions])
        return EditOutcome(rule, verdict, sentence.format, goal)

    def _requiring(self, branch: UnionBranch) -> SchemaPath | None:
        if self.name in branch.required:
            return branch.required[self.name].path.below("required")
        return None

    def _edit(self, location: EditLocation, outcomes: Sequence[EditOutcome]) -> Edit:
        match = self.match
        constraints: list[Constraint] = [
            self.versions.old.term,
            self.versions.new.term,
            self.name in match.old.required,
            self.name in match.new.required,
        ]
        return Edit("property", location, constraints, outcomes, (self.name,), match.tag)


def _read_deprecation(schemas: SchemasAtPath) -> Deprecation:
    parts = schemas.describing_parts
    is_deprecated = any(part.keywords.get("deprecated") is True for part in parts)
    sunset = find_keyword(parts, SUNSET)
    if sunset is None:
        return Deprecation(is_deprecated, None)
    return Deprecation(is_deprecated, read_sunset(sunset.holder.keywords))
