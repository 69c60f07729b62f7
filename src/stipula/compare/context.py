"""What all the comparisons between two contracts share, so that no question is answered twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from stipula.compare.frameworks import FrameworkReading
from stipula.compare.ids import Fingerprints
from stipula.compare.lifting import WitnessLifter
from stipula.compare.policy import BOTH, Policy
from stipula.compare.polishing import WitnessPolisher
from stipula.compare.walk.branches import Flattener
from stipula.compare.walk.pairs import PairTable, WalkSettings
from stipula.compare.walk.route_finder import RouteFinder
from stipula.compare.walk.walker import Aspect, Walker
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition, Pool
from stipula.schema.validation import Validator
from stipula.schema.witnesses import WitnessValidator
from stipula.stack import cached_property


@dataclass(frozen=True)
class SchemaRules:
    """What one protocol adds to the comparison of plain JSON Schemas."""

    aspects: Sequence[Aspect] = ()
    """They find edits to keywords that only this protocol gives a meaning."""
    judges_masked_variants: bool = False
    """Whether an edit to a variant counts although an overlapping variant hides it."""


class ComparisonContext:
    """One pool, one solver and one walk for two contracts. It belongs to one thread."""

    def __init__(self, old: Contract, new: Contract, policy: Policy, rules: SchemaRules) -> None:
        self.old = old
        self.new = new
        self.policy = policy
        self.rules = rules
        self.kept_definitions = _definition_names(old) & _definition_names(new)

        self.pool = Pool()
        options = CompileOptions(open_objects=not policy.strict, formats=policy.formats == "assert")
        compiler = Compiler(self.pool, options)
        self.solver = Solver(compiler)
        self.frameworks = FrameworkReading(compiler, policy)
        self.fingerprints = Fingerprints(compiler.terms)

        settings = WalkSettings(
            frameworks=self.frameworks,
            today=policy.today,
            is_strict=policy.strict,
            has_defects=bool(old.defects or new.defects),
            judges_masked_variants=rules.judges_masked_variants,
            kept_definitions=self.kept_definitions,
        )
        self.flattener = Flattener(compiler)
        self.pairs = {one: PairTable(self.solver, self.flattener, one, settings) for one in BOTH}
        self.walker = Walker(rules.aspects)
        self.route_finder = RouteFinder(self.walker)
        self.validator = WitnessValidator(self.pool, formats=options.formats)
        self.lifter = WitnessLifter(self.solver)
        self.polisher = WitnessPolisher(self.solver, self.flattener)
        # The findings about one part come in a row, and ask for two readings of two schemas.
        self.validator_of = lru_cache(maxsize=4)(self._make_validator)

    def find_counterexamples(self, sender: Definition, receiver: Definition) -> list[Answer]:
        """Look for a value that only the sender accepts, once for each way to read the schemas."""
        answers = [_find_counterexample(self.solver, sender, receiver)]
        # Validators disagree on whether `dependencies` still means something in later drafts.
        if self.solver.compiler.met_legacy_dependencies:
            answers.append(_find_counterexample(self._solver_without_legacy, sender, receiver))
        return answers

    def _make_validator(self, schema: Schema, as_frameworks_do: bool) -> Validator:
        if as_frameworks_do:
            schema = self.frameworks.restate(schema)
        return Validator(schema, formats=self.policy.formats == "assert")

    @cached_property
    def _solver_without_legacy(self) -> Solver:
        options = replace(self.solver.compiler.options, legacy_dependencies=False)
        return Solver(Compiler(self.pool, options))


def _definition_names(contract: Contract) -> set[str]:
    return {name for name, subject in contract.subjects.items() if subject.kind is DEFINITION}


def _find_counterexample(solver: Solver, sender: Definition, receiver: Definition) -> Answer:
    try:
        sent = solver.compiler.term(sender.node)
        accepted = solver.compiler.term(receiver.node)
    except OutOfBudget as error:
        return Answer(unknown_reason=str(error))
    return solver.solve(solver.terms.all([sent, solver.terms.negate(accepted)]))
