"""Judges two versions of one schema, in one direction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.context import ComparisonContext
from stipula.compare.evidence import Evidence, Examiner
from stipula.compare.ids import text_fingerprint, variant_key
from stipula.compare.pending import FormerRule, PendingFinding
from stipula.compare.places import EditKey, SchemaPath
from stipula.compare.report import WORST_FIRST, Verdict
from stipula.compare.walk.branch_pairs import CONSTRAINT
from stipula.compare.walk.edits import EditOutcome, Proof
from stipula.compare.walk.routes import Route, Variant
from stipula.contract.model import Direction
from stipula.documents.document import Place
from stipula.documents.json_types import JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema

# These two are asked of every union, whether it was edited or not.
_ASKED_ALWAYS = ("overlap", "remainder")
_WHOLE_IS_SAFE = {
    "input": "More values are accepted than before.",
    "output": "Fewer results are possible than before.",
}


@dataclass(frozen=True)
class Question:
    """Two versions of a schema, and the direction in which its values flow."""

    subject: str
    old: Schema
    new: Schema
    direction: Direction
    peers: Collection[str] = ()
    """The definitions that answer for their own edits."""
    value_name: str = ""
    """What sentences call the whole value, if it has a name as a parameter does."""
    examples: Sequence[JsonValue] = ()
    """Whole values that the sender's document shows outside the schema."""


class _Harm(NamedTuple):
    """How bad an outcome is. Lower is worse, and of equal verdicts a witness says more."""

    rank: int
    lacks_witness: bool

    @classmethod
    def of(cls, verdict: Verdict, outcome: EditOutcome) -> "_Harm":
        return cls(WORST_FIRST.index(verdict), not outcome.needs_witness)


_WORST_HARM = _Harm(0, lacks_witness=False)


class _Judgement(NamedTuple):
    """The outcome that an edit has on one route."""

    route: Route
    outcome: EditOutcome
    evidence: Evidence

    @property
    def verdict(self) -> Verdict:
        if self.evidence.doubt:
            return "undecided"
        return self.outcome.verdict

    @property
    def harm(self) -> _Harm:
        return _Harm.of(self.verdict, self.outcome)


def open_comparison(context: ComparisonContext, question: Question) -> "SchemaComparison | None":
    """Walk two schemas, unless they are the same.

    Open all comparisons before judging any, so that the validators are compiled only once.
    """
    if context.pool.add(question.old) is context.pool.add(question.new):
        return None
    return SchemaComparison(context, question)


class SchemaComparison:
    """Turns the edits between two schemas into findings.

    The walk only proposes reasons: edits, each with the routes that lead to it. A break needs a
    whole value that two validators confirm, and "nothing breaks" needs a proof about the two whole
    schemas, whatever the walk has seen. So call `judge_whole` last.
    """

    def __init__(self, context: ComparisonContext, question: Question) -> None:
        self.question = question
        self.subject = question.subject
        self.routes: dict[EditKey, list[Route]] = {}
        self._context = context
        self._old = context.pool.add(question.old)
        self._new = context.pool.add(question.new)
        self._examiner = Examiner(
            context,
            self._old,
            self._new,
            question.direction,
            question.value_name,
            question.examples,
        )
        self._judgements: dict[EditKey, _Judgement | None] = {}
        self._reported: list[_Judgement] = []
        self._whole_finding: PendingFinding | None = None
        self._obstacle: str | None = None
        try:
            self.start = context.pairs[question.direction].pair_roots(self._old, self._new)
            if question.peers:
                self.routes = context.route_finder.find_own_routes(self.start, self._is_peer)
            else:
                self.routes = context.route_finder.find_routes(self.start)
        except OutOfBudget as error:
            self._obstacle = str(error)
        for routes in self.routes.values():
            for outcome in routes[0].edit.outcomes:
                self._examiner.prepare(outcome)

    @property
    def is_broken(self) -> bool:
        """Whether a reported finding already keeps the whole schemas from being compatible."""
        if self._whole_finding and self._whole_finding.verdict != "compatible":
            return True
        if any(judgement.evidence.doubt for judgement in self._reported):
            return True
        return self._has_witness

    def judge(self) -> list[PendingFinding]:
        """Judge all edits, for a schema that has no peers."""
        return self.judge_own_edits() + self.judge_whole()

    def judge_edit(self, key: EditKey) -> PendingFinding | None:
        judgement = self._find_worst(key)
        if judgement is None:
            return None
        return self._write_finding(judgement)

    def judge_own_edits(self) -> list[PendingFinding]:
        """Judge the edits that are not written in a peer."""
        findings = []
        for key in self.routes:
            if self._is_peer(key.location.owner):
                continue
            judgement = self._find_worst(key)
            if judgement:
                self._reported.append(judgement)
                findings.append(self._write_finding(judgement))
        return findings

    def judge_peers_edits(self, settled: dict[EditKey, Verdict]) -> list[PendingFinding]:
        """Judge the peers' edits that do more harm here than `settled` says, and update that."""
        findings = []
        for key in self.routes:
            known = settled.get(key, "compatible")
            if known == "breaking" or not self._is_peer(key.location.owner):
                continue
            judgement = self._find_worst(key)
            if judgement and judgement.harm.rank < WORST_FIRST.index(known):
                settled[key] = judgement.verdict
                self._reported.append(judgement)
                findings.append(self._write_finding(judgement))
        return findings

    def judge_whole(self, *, is_quiet: bool = False) -> list[PendingFinding]:
        """Report what is true of the whole schemas, but was traced to no edit.

        With `is_quiet`, a harmless difference is not reported.
        """
        if self._has_witness:
            return []
        direction = self.question.direction
        evidence = self._examiner.examine_whole() or Evidence()
        doubt = self._obstacle or evidence.doubt
        if evidence.witness:
            message = f"The constraints, taken together, changed{wording.CONSEQUENCE[direction]}"
            finding = self._write_whole(CONSTRAINT.choose(direction), "breaking", message)
            finding.witness = evidence.witness
        elif doubt and not self.is_broken:
            message = wording.describe_doubt("the value", doubt)
            finding = self._write_whole("undecided", "undecided", message)
        elif not (doubt or is_quiet or self._reported) and self._examiner.receiver_accepts_more():
            message = _WHOLE_IS_SAFE[direction]
            finding = self._write_whole(wording.SAFE_RULE[direction], "compatible", message)
        else:
            return []
        self._whole_finding = finding
        return [finding]

    @property
    def _has_witness(self) -> bool:
        """Whether a reported witness is also a counterexample to the proof about the whole."""
        for judgement in self._reported:
            if judgement.evidence.witness and judgement.outcome.proof is Proof.WITNESS:
                return True
        return False

    def _is_peer(self, owner: str | None) -> bool:
        return owner != self.subject and owner in self.question.peers

    def _find_worst(self, key: EditKey) -> _Judgement | None:
        """Judge an edit once, on the route where it does most harm."""
        if key in self._judgements:
            return self._judgements[key]
        worst = None
        for route in self.routes[key]:
            worst = self._find_worse(route, worst)
            if worst and worst.harm == _WORST_HARM:
                break
        is_harmless = worst is None or worst.verdict == "compatible"
        if is_harmless and self._context.rules.judges_masked_variants:
            worst = self._find_masked_break(key) or worst
        self._judgements[key] = worst
        return worst

    def _find_worse(self, route: Route, worst: _Judgement | None) -> _Judgement | None:
        """Try an edit's outcomes in turn until one applies, and keep the worse judgement."""
        outcomes = route.edit.outcomes
        for index, outcome in enumerate(outcomes):
            if worst and all(_Harm.of(one.verdict, one) >= worst.harm for one in outcomes[index:]):
                break
            evidence = self._examiner.examine(route, outcome)
            if evidence is None:
                continue
            if route.is_shadowed and outcome.verdict == "breaking":
                outcome = self._as_masked(outcome, "undecided")
            judgement = _Judgement(route, outcome, evidence)
            if worst is None or judgement.harm < worst.harm:
                worst = judgement
            if not evidence.doubt:
                break
        return worst

    def _find_masked_break(self, key: EditKey) -> _Judgement | None:
        """Find what would be a break, if no other variant of a union overlapped with its own."""
        if key.aspect in _ASKED_ALWAYS:
            return None
        for route in self.routes[key]:
            is_in_variant = any(edge.is_in_variant for edge in route.edges)
            for outcome in route.edit.outcomes:
                goal = outcome.goal_within_variant
                if goal is None and is_in_variant:
                    goal = outcome.goal
                if goal and outcome.needs_witness and self._context.solver.solve(goal).found:
                    return _Judgement(route, self._as_masked(outcome, "review"), Evidence())
        return None

    def _as_masked(self, outcome: EditOutcome, verdict: Verdict) -> EditOutcome:
        sentence = wording.describe_masked_break(outcome.sentence, self.question.direction)
        return EditOutcome("variant-changed", verdict, sentence, outcome.goal)

    def _write_finding(self, judgement: _Judgement) -> PendingFinding:
        """Turn a judged edit into a finding, with its sentence and the facts that its id hashes."""
        edit = judgement.route.edit
        outcome = judgement.outcome
        steps = judgement.route.steps
        name = wording.name_of(steps)
        if self.question.value_name:
            name = wording.name_of([self.question.value_name, *steps])

        if judgement.evidence.doubt:
            rule = "undecided"
            message = wording.describe_doubt(name, judgement.evidence.doubt)
        else:
            rule = outcome.rule
            message = outcome.sentence(name)
        variant_name = ""
        variant = self._find_only_variant(judgement.route)
        if variant:
            variant_name = variant_key(variant.steps, variant.values)
            where = f"{wording.name_of(variant.steps)} is {wording.join_values(variant.values)}"
            message = f"{message[:-1]} (where {where})."

        fingerprints = self._context.fingerprints
        constraints = outcome.constraints or edit.constraints
        finding = PendingFinding(
            rule,
            self.subject,
            message,
            self._find_place(edit.location.new),
            constraints=[variant_name, *map(fingerprints.digest, constraints)],
            direction=self.question.direction,
            location=wording.location_of(steps),
            verdict=judgement.verdict,
            witness=judgement.evidence.witness,
            edit=edit.key,
            name=name,
        )
        if self._context.solver.compiler.options.formats:
            finding.unformatted = [variant_name, *fingerprints.digest_without_formats(constraints)]
        if outcome.former_rule:
            former = [variant_name, *map(fingerprints.digest, edit.constraints)]
            finding.former_rule = FormerRule(outcome.former_rule, former)
        return finding

    def _find_only_variant(self, route: Route) -> Variant | None:
        """Return the variant that holds an edit, unless other routes lead through others."""
        variant = route.find_variant()
        if variant is None:
            return None
        # In a recursive union one variant is met at many depths, so only its labels count.
        for other_route in self.routes[route.edit.key]:
            if other_route is not route:
                other = other_route.find_variant()
                if other is None or variant_key((), other.values) != variant_key(
                    (), variant.values
                ):
                    return None
        return variant

    def _write_whole(self, rule: str, verdict: Verdict, message: str) -> PendingFinding:
        pool = self._context.pool
        constraints = [text_fingerprint(pool, self._old), text_fingerprint(pool, self._new)]
        question = self.question
        return PendingFinding(
            rule,
            self.subject,
            message,
            question.new.place,
            constraints,
            question.direction,
            verdict=verdict,
        )

    def _find_place(self, path: SchemaPath) -> Place | None:
        source = self.question.new
        place = source.place
        if path.definition is not None:
            place = source.places.get(path.definition)
        return place and place.child(*path.keys)
