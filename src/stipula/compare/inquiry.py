"""Judges one side of one subject in one direction.

The walk only proposes reasons. A break needs a whole value that two validators confirm, and
"nothing breaks" needs a proof about the two whole schemas, whatever the walk has seen.
"""

from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property

from stipula.compare import wording
from stipula.compare.drafts import Draft
from stipula.compare.grafting import Grafter
from stipula.compare.ids import Fingerprints, text_fingerprint, variant_key
from stipula.compare.policy import BOTH, Direction, Policy
from stipula.compare.report import WORST_FIRST, Verdict
from stipula.compare.walk.edits import Edit, Outcome
from stipula.compare.walk.routes import Route, routes_by_edit
from stipula.compare.walk.walker import Walker
from stipula.documents.document import Place
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition, Pool
from stipula.schema.witnesses import WitnessValidator

_UNCONFIRMED = "the two validators do not both confirm the value that should show a break"


class Court:
    """What all inquiries of one comparison share, so that no question is answered twice."""

    def __init__(self, policy: Policy) -> None:
        self.pool = Pool()
        reading = CompileOptions(open_objects=not policy.strict, formats=policy.formats == "assert")
        self.solver = Solver(Compiler(self.pool, reading))
        self._other = Solver(Compiler(self.pool, replace(reading, legacy_dependencies=False)))
        self.grafter = Grafter(self.solver)
        self.fingerprints = Fingerprints(self.solver.terms)
        self.walkers = {flow: Walker(self.solver, flow) for flow in BOTH}

    @cached_property
    def judge(self) -> WitnessValidator:
        return WitnessValidator(self.pool, formats=self.solver.compiler.options.formats)

    def open(
        self, name: str, old: Schema, new: Schema, flow: Direction, peers: Collection[str] = ()
    ) -> "Inquiry | None":
        """`peers` are the definitions that answer for their own edits."""
        roots = (self.pool.add(old), self.pool.add(new))
        return None if roots[0] is roots[1] else Inquiry(self, name, roots, new, flow, peers)

    def counterexamples(self, sender: Definition, receiver: Definition) -> list[Answer]:
        """One answer for each way in which validators read the schemas."""
        answers = [_beyond(self.solver, sender, receiver)]
        if self.solver.compiler.met_legacy_dependencies:
            answers.append(_beyond(self._other, sender, receiver))
        return answers


def _beyond(solver: Solver, sender: Definition, receiver: Definition) -> Answer:
    try:
        sent, accepted = (solver.compiler.term(root.node) for root in (sender, receiver))
    except OutOfBudget as error:
        return Answer(unknown_reason=str(error))
    return solver.solve(solver.terms.all([sent, solver.terms.negate(accepted)]))


class Inquiry:
    def __init__(
        self,
        court: Court,
        subject: str,
        roots: tuple[Definition, Definition],
        source: Schema,
        direction: Direction,
        peers: Collection[str],
    ) -> None:
        self._court, self._roots, self._source, self._peers = court, roots, source, peers
        self._direction = direction
        self._sender, self._receiver = roots if direction == "input" else roots[::-1]
        self._drafts: list[Draft] = []
        self._obstacle: str | None = None
        self.subject = subject
        try:
            pair = court.walkers[direction].start(*roots)
            self._routes = routes_by_edit(pair, self._is_borrowed)
        except OutOfBudget as error:
            self._routes, self._obstacle = {}, str(error)

    @property
    def is_broken(self) -> bool:
        return any(draft.witness or draft.verdict == "undecided" for draft in self._drafts)

    def own_drafts(self) -> list[Draft]:
        own = [way for way in self._routes.values() if not self._is_borrowed(way[0][1].site.owner)]
        self._drafts = [draft for ways in own if (draft := self._worst(ways))]
        return list(self._drafts)

    def borrowed_drafts(self, settled: dict[Hashable, Verdict]) -> list[Draft]:
        """Edits to other definitions that do more harm here than they do there."""
        drafts = []
        for key, ways in self._routes.items():
            known = settled.get(key, "compatible")
            if known == "breaking" or not self._is_borrowed(ways[0][1].site.owner):
                continue
            draft = self._worst(ways)
            if draft and draft.verdict and _rank(draft.verdict) < _rank(known):
                settled[key] = draft.verdict
                drafts.append(draft)
        self._drafts += drafts
        return drafts

    def closing_drafts(self, is_quiet: bool = False) -> list[Draft]:
        """What is true of the whole schemas, but was traced to no edit."""
        if any(draft.witness for draft in self._drafts):
            return []
        answers = [self._confirmed(answer) for answer in self._counterexamples]
        doubt = self._obstacle or next(
            (one.unknown_reason for one in answers if one.unknown_reason), None
        )
        if witness := next((one.found for one in answers if one.found), None):
            rule = f"{self._direction}-constraint-{wording.BREAKING_WAY[self._direction]}"
            draft = self._whole(rule, "breaking", wording.whole_break(self._direction))
            draft.witness = witness
        elif doubt and not self.is_broken:
            draft = self._whole("undecided", "undecided", wording.undecided("the value", doubt))
        elif not (self._drafts or is_quiet or doubt) and self._has_room():
            rule = wording.SAFE_RULE[self._direction]
            draft = self._whole(rule, "compatible", wording.whole_safe(self._direction))
        else:
            return []
        self._drafts.append(draft)
        return [draft]

    @cached_property
    def _counterexamples(self) -> list[Answer]:
        return self._court.counterexamples(self._sender, self._receiver)

    def _has_room(self) -> bool:
        return any(one.found for one in self._court.counterexamples(self._receiver, self._sender))

    def _is_borrowed(self, owner: str | None) -> bool:
        return owner != self.subject and owner in self._peers

    def _worst(self, ways: list[tuple[Route, Edit]]) -> Draft | None:
        """One edit may be reached by many routes. It is reported once, where it does most harm."""
        worst: tuple[Route, Edit, Outcome, Answer] | None = None
        worst_rank = len(WORST_FIRST) * 2
        for route, edit in ways:
            for index, outcome in enumerate(edit.outcomes):
                if all(_harm(one.verdict, one) >= worst_rank for one in edit.outcomes[index:]):
                    break
                answer = self._test(route, outcome)
                if answer.is_empty:
                    continue
                verdict = "undecided" if answer.unknown_reason else outcome.verdict
                if (rank := _harm(verdict, outcome)) < worst_rank:
                    worst, worst_rank = (route, edit, outcome, answer), rank
                if answer.found:
                    break
            if worst_rank == 0:
                break
        if worst is None:
            return None
        # In a recursive union, one variant is met at many depths.
        variants = {variant_key((), route.variant(edit)[1]) for route, edit in ways}
        return self._draft(*worst, is_one_variant=len(variants) == 1)

    def _test(self, route: Route, outcome: Outcome) -> Answer:
        solve = self._court.solver.solve
        local = solve(outcome.goal)
        if local.is_empty and (not route.has_companions or solve(outcome.goal.unmarked).is_empty):
            return Answer()
        if not outcome.needs_witness:
            is_moot = outcome.verdict != "compatible" and solve(route.reach(outcome.goal)).is_empty
            return Answer() if is_moot else Answer((None,))
        whole = local.found and self._court.grafter.graft(route, local.found[0])
        answer = self._confirmed(Answer(whole) if whole else solve(route.rejection(outcome.goal)))
        is_cleared = answer.unknown_reason and all(one.is_empty for one in self._counterexamples)
        return Answer() if is_cleared else answer

    def _confirmed(self, answer: Answer) -> Answer:
        if answer.found is None:
            return answer
        confirms, value = self._court.judge.confirms, answer.found[0]
        is_sound = confirms(self._sender, value, True) and confirms(self._receiver, value, False)
        return answer if is_sound else Answer(unknown_reason=_UNCONFIRMED)

    def _draft(
        self, route: Route, edit: Edit, outcome: Outcome, answer: Answer, is_one_variant: bool
    ) -> Draft:
        steps = (*route.steps, *edit.steps)
        name = wording.name_of(steps)
        message = (
            wording.undecided(name, answer.unknown_reason)
            if answer.unknown_reason
            else outcome.sentence(name)
        )
        tag, values = route.variant(edit) if is_one_variant else ([], ())
        if values:
            message = f"{message[:-1]} (where {wording.name_of(tag)} is {wording.any_of(values)})."
        variant, prints = variant_key(tag, values) if values else "", self._court.fingerprints
        asserts = self._court.solver.compiler.options.formats
        return Draft(
            "undecided" if answer.unknown_reason else outcome.rule,
            self.subject,
            message,
            self._place(*edit.site.spot),
            constraints=[variant, *map(prints.of, edit.constraints)],
            unformatted=[variant, *prints.without_formats(edit.constraints)] if asserts else None,
            direction=self._direction,
            location=wording.location_of(steps),
            verdict="undecided" if answer.unknown_reason else outcome.verdict,
            witness=answer.found if outcome.needs_witness else None,
            edit=edit.key,
        )

    def _whole(self, rule: str, verdict: Verdict, message: str) -> Draft:
        texts = [text_fingerprint(self._court.pool, root) for root in self._roots]
        place = self._source.place
        return Draft(rule, self.subject, message, place, texts, self._direction, verdict=verdict)

    def _place(self, owner: str | None, path: tuple[str | int, ...]) -> Place | None:
        place = self._source.place if owner is None else self._source.places.get(owner)
        return place and place.child(*path)


def _rank(verdict: Verdict) -> int:
    return WORST_FIRST.index(verdict)


def _harm(verdict: Verdict, outcome: Outcome) -> int:
    """Lower is worse. Of two equal verdicts, the one with a witness says more."""
    return _rank(verdict) * 2 + (not outcome.needs_witness)
