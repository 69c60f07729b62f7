"""What it means that a property came, went, or changed in whether it is required."""

from collections.abc import Sequence
from dataclasses import dataclass

from stipula.compare.report import Verdict
from stipula.compare.walk.branch_pairs import BranchPair, path_of
from stipula.compare.walk.edits import Edit, EditLocation, EditOutcome
from stipula.compare.walk.pairs import Versions
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Op, Term

_MISSING = {
    "input": "Callers must now send {}.",
    "output": "Results may now lack {}, which old clients require.",
}
_EASED = {"input": "Callers may now leave out {}.", "output": "Results now always hold {}."}


@dataclass(slots=True)
class Property:
    match: BranchPair
    name: str
    versions: Versions

    def addition(self) -> Edit:
        if self.match.direction == "input":
            rule = "input-property-added"
            broken = (
                "{} is now declared, and rejects values that callers could send under that name."
            )
            harmless = "Callers may now send {}."
        else:
            rule = "output-property-added"
            verb = "now hold" if self.name in self.match.new.required else "may now hold"
            broken = f"Results {verb} {{}}, which old clients reject."
            harmless = f"Results {verb} {{}}."
        outcomes = [self._mistyped(rule, broken), self._given(rule, "compatible", harmless)]
        location = self.match.location(None, self.match.new.properties[self.name].path)
        return self._edit(location, [*self._missing(), *outcomes])

    def removal(self) -> Edit:
        location = self.match.location(self.match.old.declared[self.name].path, None)
        is_input = self.match.direction == "input"
        return self._edit(location, self._input_removal() if is_input else self._output_removal())

    def requirement(self) -> Edit:
        match = self.match
        holders = (branch.required.get(self.name) for branch in (match.old, match.new))
        location = match.location(*(part and path_of(part, "required") for part in holders))
        needed, eased = match.terms.required(self.name), _EASED[match.direction].format
        outcomes = self._missing() or [match.compatible_outcome(eased, needed)]
        return Edit("required", location, (needed,), outcomes, (self.name,), match.tag)

    def _input_removal(self) -> list[EditOutcome]:
        rule, terms = "input-property-removed", self.match.terms
        verdict: Verdict = "breaking" if self.match.compiler.options.open_objects else "review"
        ignored = "{} was removed. Calls that send it still validate, but it may have no effect."
        return [
            self._mistyped(rule, "{} was removed, and calls that send it are rejected."),
            self._given(rule, verdict, ignored, terms.having(self.name, terms.true)),
        ]

    def _output_removal(self) -> list[EditOutcome]:
        rule = "output-property-removed"
        verdict: Verdict = "review" if self.versions[1].term.kinds else "compatible"
        loose = (
            "{} is no longer declared, so results may hold values there that old clients reject."
        )
        return [
            *self._missing("Results no longer hold {}, which old clients require."),
            self._mistyped(rule, loose),
            self._given(rule, verdict, "Results no longer hold the optional {}."),
        ]

    def _missing(self, sentence: str | None = None) -> list[EditOutcome]:
        match = self.match
        if self.name not in match.flow(match.old, match.new)[1].required:
            return []
        said = (sentence or _MISSING[match.direction]).format
        return [match.breaks(match.rule("required"), said, match.terms.required(self.name))]

    def _mistyped(self, rule: str, sentence: str) -> EditOutcome:
        value = self.match.flow(*self.versions)[1].term
        accepted = self.match.terms.atom(Op.PROPERTY, OBJECT, self.name, value)
        return self.match.breaks(rule, sentence.format, accepted)

    def _given(self, rule: str, verdict: Verdict, sentence: str, *conditions: Term) -> EditOutcome:
        goal = self.match.terms.all([self.match.sent, *conditions])
        return EditOutcome(rule, verdict, sentence.format, goal)

    def _edit(self, location: EditLocation, outcomes: Sequence[EditOutcome]) -> Edit:
        needs = [self.name in branch.required for branch in (self.match.old, self.match.new)]
        constraints = [*(one.term for one in self.versions), *needs]
        return Edit("property", location, constraints, outcomes, (self.name,), self.match.tag)
