"""Judges two versions of one schema, in one direction."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from stipula.compare import wording
from stipula.compare.ids import Fingerprints, text_fingerprint, variant_key
from stipula.compare.pending import PendingFinding
from stipula.compare.policy import BOTH, Policy
from stipula.compare.report import WORST_FIRST, Verdict
from stipula.compare.walk.edits import Edit, EditOutcome
from stipula.compare.walk.pairs import PairTable
from stipula.compare.walk.routes import Route, WitnessBuilder, routes_by_edit
from stipula.compare.walk.walker import differences
from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Direction, Side
from stipula.documents.document import Place
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition, Pool
from stipula.schema.witnesses import WitnessValidator
from stipula.stack import cached_property

_UNCONFIRMED = "the two validators do not both confirm the value that should show a break"


class ComparisonContext:
    """What all comparisons between two contracts share, so that no question is answered twice."""

    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self.old, self.new, self.policy, self.pool = old, new, policy, Pool()
        options = CompileOptions(open_objects=not policy.strict, formats=policy.formats == "assert")
        self.solver = Solver(Compiler(self.pool, options))
        self._other = Solver(Compiler(self.pool, replace(options, legacy_dependencies=False)))
        self.is_http = any(isinstance(one, Operation) for one in old.subjects.values())
        before, after = (
            {n for n, s in c.subjects.items() if s.kind is DEFINITION} for c in (old, new)
        )
        self.kept_definitions = before & after
        self.witnesses = WitnessBuilder(self.solver)
        self.fingerprints = Fingerprints(self.solver.terms)
        components = self.kept_definitions if self.is_http else None
        self.pairs = {flow: PairTable(self.solver, flow, components) for flow in BOTH}
        self.differences = cache(differences)

    @cached_property
    def validator(self) -> WitnessValidator:
        return WitnessValidator(self.pool, formats=self.solver.compiler.options.formats)

    def open(
        self, name: str, old: Schema, new: Schema, flow: Direction, peers: Collection[str] = ()
    ) -> "SchemaComparison | None":
        """`peers` are the definitions that answer for their own edits."""
        roots = (self.pool.add(old), self.pool.add(new))
        if roots[0] is roots[1]:
            return None
        return SchemaComparison(self, name, roots, new, flow, peers)

    def judge_sides(self, sides: Iterable[tuple[str, Side, Side]]) -> Iterator[PendingFinding]:
        """All are opened before any is judged, so that the validators are compiled once."""
        opened = [
            (self.open(name, old.schema, new.schema, new.direction), new.part)
            for name, old, new in sides
            if old.schema and new.schema and new.direction
        ]
        for one, part in opened:
            for finding in one.local_findings() + one.unattributed_findings() if one else ():
                finding.part = part
                yield finding

    def counterexamples(self, sender: Definition, receiver: Definition) -> list[Answer]:
        """One answer for each way in which validators read the schemas."""
        answers = [_find_counterexample(self.solver, sender, receiver)]
        if self.solver.compiler.met_legacy_dependencies:
            answers.append(_find_counterexample(self._other, sender, receiver))
        return answers


def _find_counterexample(solver: Solver, sender: Definition, receiver: Definition) -> Answer:
    try:
        sent, accepted = (solver.compiler.term(root.node) for root in (sender, receiver))
    except OutOfBudget as error:
        return Answer(unknown_reason=str(error))
    return solver.solve(solver.terms.all([sent, solver.terms.negate(accepted)]))


class SchemaComparison:
    """Turns the edits between two schemas into findings.

    The walk only proposes reasons: edits, each with the routes that lead to it. A break needs a
    whole value that two validators confirm, and "nothing breaks" needs a proof about the two whole
    schemas, whatever the walk has seen. So ask for `unattributed_findings` last.
    """

    def __init__(
        self,
        context: ComparisonContext,
        subject: str,
        roots: tuple[Definition, Definition],
        source: Schema,
        direction: Direction,
        peers: Collection[str],
        root_name: tuple[str, ...] = (),
    ) -> None:
        self._context, self._roots, self._source, self._peers = context, roots, source, peers
        self._direction, self._root_name = direction, root_name
        self._judged: dict[Hashable, PendingFinding | None] = {}
        self._sender, self._receiver = roots if direction == "input" else roots[::-1]
        self._findings: list[PendingFinding] = []
        self._obstacle: str | None = None
        self.subject = subject
        try:
            self.start = context.pairs[direction].start(*roots)
            self.routes = routes_by_edit(self.start, context.differences, self._is_peer)
        except OutOfBudget as error:
            self.routes, self._obstacle = {}, str(error)

    @property
    def is_broken(self) -> bool:
        return any(finding.witness or finding.verdict == "undecided" for finding in self._findings)

    def finding_about(self, edit: Hashable) -> PendingFinding | None:
        if edit not in self._judged:
            self._judged[edit] = self._worst(self.routes[edit])
        return self._judged[edit]

    def local_findings(self) -> list[PendingFinding]:
        own = [way for way in self.routes.values() if not self._is_peer(way[0][1].location.owner)]
        self._findings = [finding for ways in own if (finding := self._worst(ways))]
        return list(self._findings)

    def findings_via_refs(self, settled: dict[Hashable, Verdict]) -> list[PendingFinding]:
        """Edits to peers that do more harm here than `settled` says. It is raised to that."""
        findings = []
        for key, ways in self.routes.items():
            known = settled.get(key, "compatible")
            if known == "breaking" or not self._is_peer(ways[0][1].location.owner):
                continue
            finding = self._worst(ways)
            if finding and finding.verdict and _rank(finding.verdict) < _rank(known):
                settled[key] = finding.verdict
                findings.append(finding)
        self._findings += findings
        return findings

    def unattributed_findings(self, is_quiet: bool = False) -> list[PendingFinding]:
        """What is true of the whole schemas, but was traced to no edit."""
        if any(finding.witness for finding in self._findings):
            return []
        answers = [self._confirmed(answer) for answer in self._counterexamples]
        doubt = self._obstacle or next(filter(None, (a.unknown_reason for a in answers)), None)
        if witness := next((one.found for one in answers if one.found), None):
            rule = f"{self._direction}-constraint-{wording.BREAKING_WAY[self._direction]}"
            finding = self._whole(rule, "breaking", wording.whole_break(self._direction))
            finding.witness = witness
        elif doubt and not self.is_broken:
            finding = self._whole("undecided", "undecided", wording.undecided("the value", doubt))
        elif not (self._findings or is_quiet or doubt) and self._accepts_more():
            rule = wording.SAFE_RULE[self._direction]
            finding = self._whole(rule, "compatible", wording.whole_safe(self._direction))
        else:
            return []
        self._findings.append(finding)
        return [finding]

    @cached_property
    def _counterexamples(self) -> list[Answer]:
        return self._context.counterexamples(self._sender, self._receiver)

    def _accepts_more(self) -> bool:
        return any(one.found for one in self._context.counterexamples(self._receiver, self._sender))

    def _is_peer(self, owner: str | None) -> bool:
        return owner != self.subject and owner in self._peers

    def _worst(self, ways: list[tuple[Route, Edit]]) -> PendingFinding | None:
        """One edit may be reached by many routes. It is reported once, where it does most harm."""
        worst: tuple[Route, Edit, EditOutcome, Answer] | None = None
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
        if self._context.is_http and worst_rank >= _rank("compatible") * 2:
            worst = self._masked(ways) or worst
        if worst is None:
            return None
        # In a recursive union, one variant is met at many depths.
        variants = {variant_key((), route.variant(edit)[1]) for route, edit in ways}
        return self._finding(*worst, is_one_variant=len(variants) == 1)

    def _masked(
        self, ways: list[tuple[Route, Edit]]
    ) -> tuple[Route, Edit, EditOutcome, Answer] | None:
        """APIs often list variants that overlap, and tell them apart by other means."""
        for route, edit in ways:
            is_in_variant = any(edge.is_in_variant for edge in route.edges)
            # These two are asked of every union, edited or not.
            for outcome in () if edit.aspect in ("overlap", "remainder") else edit.outcomes:
                goal = outcome.within_variant or (outcome.goal if is_in_variant else None)
                if goal and outcome.needs_witness and self._context.solver.solve(goal).found:
                    sentence = wording.masked(outcome.sentence, self._direction)
                    review = EditOutcome("variant-changed", "review", sentence, goal)
                    return route, edit, review, Answer((None,))
        return None

    def _test(self, route: Route, outcome: EditOutcome) -> Answer:
        solve = self._context.solver.solve
        local = solve(outcome.goal)
        if local.is_empty and (not route.may_declare_more or solve(outcome.goal.unmarked).is_empty):
            return Answer()
        if not outcome.needs_witness:
            is_moot = outcome.verdict != "compatible" and solve(route.reach(outcome.goal)).is_empty
            return Answer() if is_moot else Answer((None,))
        whole = local.found and self._context.witnesses.build(route, local.found[0])
        answer = self._confirmed(Answer(whole) if whole else solve(route.rejection(outcome.goal)))
        is_cleared = answer.unknown_reason and all(one.is_empty for one in self._counterexamples)
        return Answer() if is_cleared else answer

    def _confirmed(self, answer: Answer) -> Answer:
        if answer.found is None:
            return answer
        confirms, value = self._context.validator.confirms, answer.found[0]
        is_sound = confirms(self._sender, value, True) and confirms(self._receiver, value, False)
        return answer if is_sound else Answer(unknown_reason=_UNCONFIRMED)

    def _finding(
        self, route: Route, edit: Edit, outcome: EditOutcome, answer: Answer, is_one_variant: bool
    ) -> PendingFinding:
        steps = (*route.steps, *edit.steps)
        name, doubt = wording.name_of((*self._root_name, *steps)), answer.unknown_reason
        message = wording.undecided(name, doubt) if doubt else outcome.sentence(name)
        tag, values = route.variant(edit) if is_one_variant else ([], ())
        if values:
            message = f"{message[:-1]} (where {wording.name_of(tag)} is {wording.any_of(values)})."
        variant, prints = variant_key(tag, values) if values else "", self._context.fingerprints
        asserts = self._context.solver.compiler.options.formats
        return PendingFinding(
            "undecided" if doubt else outcome.rule,
            self.subject,
            message,
            self._place(*edit.location.path),
            constraints=[variant, *map(prints.of, edit.constraints)],
            unformatted=[variant, *prints.without_formats(edit.constraints)] if asserts else None,
            direction=self._direction,
            location=wording.location_of(steps),
            verdict="undecided" if doubt else outcome.verdict,
            witness=answer.found if outcome.needs_witness else None,
            edit=edit.key,
            name=name,
        )

    def _whole(self, rule: str, verdict: Verdict, message: str) -> PendingFinding:
        texts = [text_fingerprint(self._context.pool, root) for root in self._roots]
        place, flow = self._source.place, self._direction
        return PendingFinding(rule, self.subject, message, place, texts, flow, verdict=verdict)

    def _place(self, owner: str | None, path: tuple[str | int, ...]) -> Place | None:
        place = self._source.place if owner is None else self._source.places.get(owner)
        return place and place.child(*path)


def _rank(verdict: Verdict) -> int:
    return WORST_FIRST.index(verdict)


def _harm(verdict: Verdict, outcome: EditOutcome) -> int:
    """Lower is worse. Of two equal verdicts, the one with a witness says more."""
    return _rank(verdict) * 2 + (not outcome.needs_witness)
