"""Asks the solver and the validators whether the outcome of an edit applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.compare.context import ComparisonContext
from stipula.compare.lifting import witness_in
from stipula.compare.pending import Witness
from stipula.compare.policy import receiver_of, sender_of
from stipula.compare.polishing import Fault, Spot
from stipula.compare.rewriting import PoolRewriter
from stipula.compare.walk.edits import EditOutcome, Proof
from stipula.compare.walk.routes import Route
from stipula.compare.wording import Step
from stipula.contract.model import Direction
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Answer
from stipula.schema.pool import Definition
from stipula.stack import cached_property

_UNCONFIRMED = "the two validators do not both confirm the value that should show a break"


@dataclass(frozen=True, slots=True)
class Evidence:
    """Why an outcome applies, or may. Where it does not apply, there is no evidence."""

    witness: Witness | None = None
    doubt: str | None = None
    """Why the outcome could be neither shown nor ruled out."""


_WITHOUT_WITNESS = Evidence()


class Roots(NamedTuple):
    """The two whole schemas of a comparison, by their roles."""

    sender: Definition
    receiver: Definition


class Examiner:
    """Gathers the evidence for the edits between two whole schemas, in one direction."""

    def __init__(
        self,
        context: ComparisonContext,
        old: Definition,
        new: Definition,
        direction: Direction,
        name: str,
        examples: Sequence[JsonValue],
    ) -> None:
        """`name` and `examples` are those of the whole value, and help to make witnesses real."""
        self._context = context
        self._solver = context.solver
        self._old = old
        self._new = new
        self._direction = direction
        self._roots = self._by_role(old, new)
        self._name = name
        self._examples = examples

    def prepare(self, outcome: EditOutcome) -> None:
        """Announce the schemas that a witness may need, so that all are compiled at once."""
        if not outcome.needs_witness or self._solver.solve(outcome.goal).is_empty:
            return
        roots = self._roots
        if outcome.proof is Proof.WITNESS_FOR_FRAMEWORKS:
            roots = self._restate_roots()
        self._context.validator.expect(roots.sender)
        self._context.validator.expect(roots.receiver)

    def examine(self, route: Route, outcome: EditOutcome) -> Evidence | None:
        if outcome.proof is Proof.NONE:
            return _WITHOUT_WITNESS
        local = self._solver.solve(outcome.goal)
        if local.is_empty and not self._may_hold_in_context(route, outcome):
            return None
        if route.is_shadowed:
            return _WITHOUT_WITNESS  # no valid value reaches the edit
        if outcome.proof is Proof.GOAL:
            return self._examine_without_witness(route, outcome)
        if outcome.proof is Proof.WITNESS_FOR_FRAMEWORKS:
            return self._examine_for_frameworks(route, outcome)
        return self._examine_with_witness(route, outcome, witness_in(local))

    def examine_whole(self) -> Evidence | None:
        """Ask about the two whole schemas. No evidence is the proof that nothing breaks."""
        doubt = None
        for answer in self._counterexamples:
            evidence = self._confirm(answer, self._roots, None)
            if evidence and evidence.witness:
                return evidence
            doubt = doubt or evidence
        return doubt

    def receiver_accepts_more(self) -> bool:
        answers = self._context.find_counterexamples(self._roots.receiver, self._roots.sender)
        return any(witness_in(answer) for answer in answers)

    def _may_hold_in_context(self, route: Route, outcome: EditOutcome) -> bool:
        """Tell whether names that another branch declares could meet a goal that looks empty."""
        return route.may_declare_more and not self._solver.solve(outcome.goal.unmarked).is_empty

    def _examine_without_witness(self, route: Route, outcome: EditOutcome) -> Evidence | None:
        # An edit at a path that no value of the sender has can do no harm.
        if (
            outcome.verdict != "compatible"
            and self._solver.solve(route.reach(outcome.goal)).is_empty
        ):
            return None
        return _WITHOUT_WITNESS

    def _examine_with_witness(
        self, route: Route, outcome: EditOutcome, part: Witness | None
    ) -> Evidence | None:
        fault = Fault(_steps_to_pair(route), outcome.goal)
        lifted = part and self._context.lifter.lift(route, part)
        if lifted:
            evidence: Evidence | None = self._confirm_witness(lifted, self._roots, fault)
        else:
            goal = route.reach_rejected(outcome.goal)
            if outcome.proof is Proof.WITNESS_WITH_OTHER_NAMES:
                goal = goal.unmarked
            evidence = self._confirm(self._solver.solve(goal), self._roots, fault)

        # A proof about the whole schemas settles what the search for one part left open.
        is_open = evidence and evidence.doubt and outcome.proof is Proof.WITNESS
        if is_open and all(answer.is_empty for answer in self._counterexamples):
            return None
        return evidence

    def _examine_for_frameworks(self, route: Route, outcome: EditOutcome) -> Evidence | None:
        compiler = self._solver.compiler
        terms = compiler.terms
        roots = self._restate_roots()
        try:
            sent = compiler.term(roots.sender.node)
            rejected = terms.negate(compiler.term(roots.receiver.node))
        except OutOfBudget as error:
            return Evidence(doubt=str(error))
        answer = self._solver.solve(terms.all([sent, route.reach_by_path(outcome.goal), rejected]))
        fault = Fault(_steps_to_pair(route), outcome.goal, is_in_format=True)
        return self._confirm(answer, roots, fault)

    def _confirm(self, answer: Answer, roots: Roots, fault: Fault | None) -> Evidence | None:
        witness = witness_in(answer)
        if witness:
            return self._confirm_witness(witness, roots, fault)
        if answer.unknown_reason:
            return Evidence(doubt=answer.unknown_reason)
        return None

    def _confirm_witness(self, witness: Witness, roots: Roots, fault: Fault | None) -> Evidence:
        """Have two validators confirm the witness, in its polished form if they can."""
        flattener = self._context.flattener
        sender = flattener.schemas_of(self._roots.sender)
        receiver = flattener.schemas_of(self._roots.receiver)
        spot = Spot(sender, receiver, self._name, self._examples, fault)
        self._context.validator.expect(roots.receiver)
        confirms = self._context.validator.confirms
        for value in (self._context.polisher.polish(witness.value, spot), witness.value):
            if confirms(roots.sender, value, True) and confirms(roots.receiver, value, False):
                return Evidence(Witness(value))
        return Evidence(doubt=_UNCONFIRMED)

    @cached_property
    def _counterexamples(self) -> list[Answer]:
        old = self._old
        if self._context.pairs[self._direction].retired:
            old = PoolRewriter(self._context.pool, self._drop_retired).copy_of(old.node)
        return self._context.find_counterexamples(*self._by_role(old, self._new))

    def _drop_retired(self, original: JsonObject, copy: JsonObject) -> JsonObject:
        """Let old clients neither send nor read the properties that were removed as announced."""
        retired = self._context.pairs[self._direction].retired.get(id(original), set())
        if not retired.isdisjoint(copy.get("required", ())):
            copy["required"] = [name for name in copy["required"] if name not in retired]
        for name in retired.intersection(copy.get("properties", ())):
            copy["properties"][name] = self._direction == "output"
        return copy

    def _restate_roots(self) -> Roots:
        restate = self._context.frameworks.definition_of
        return Roots(restate(self._roots.sender.node), restate(self._roots.receiver.node))

    def _by_role(self, old: Definition, new: Definition) -> Roots:
        return Roots(sender_of(self._direction, old, new), receiver_of(self._direction, old, new))


def _steps_to_pair(route: Route) -> tuple[Step, ...]:
    return tuple(edge.step for edge in route.edges)
