"""Edits to `if`, `dependentSchemas` and `dependentRequired`.

Where both versions test the same thing, what follows from the test is walked like any other
branch. A test that only one version makes is judged whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.places import SchemaPath
from stipula.compare.walk.branch_pairs import CONSTRAINT, BranchPair
from stipula.compare.walk.branches import Subschema, UnionBranch, are_alike
from stipula.compare.walk.edits import Edit
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Term


@dataclass
class _Condition:
    """All that one version makes depend on one test."""

    term: Term
    path: SchemaPath
    noun: str
    then: list[Subschema]
    otherwise: list[Subschema]


class _Dependency(NamedTuple):
    """Where the property `given` is present, `needed` must be too."""

    given: str
    needed: str


class ConditionDifferences(NamedTuple):
    edits: list[Edit]
    cases: list[BranchPair]
    """The branches that follow from tests which both versions make. They are walked in turn."""


def compare_conditions(match: BranchPair) -> ConditionDifferences:
    old = _conditions_by_test(match, match.old)
    new = _conditions_by_test(match, match.new)
    lost = [condition for test, condition in old.items() if test not in new]
    gained = [condition for test, condition in new.items() if test not in old]
    edits = [_condition_edit(match, before, after) for before, after in zip_longest(lost, gained)]
    edits += _dependency_edits(match)

    cases: list[BranchPair] = []
    for test, before in old.items():
        if test in new:
            after = new[test]
            cases += _case(match, test, before.then, after.then)
            cases += _case(match, match.terms.negate(test), before.otherwise, after.otherwise)
    return ConditionDifferences(edits, cases)


def _conditions_by_test(match: BranchPair, branch: UnionBranch) -> dict[Term, _Condition]:
    """Index a branch's `if` and `dependentSchemas` by their tests, joining equal ones."""
    compiler = match.compiler
    terms = match.terms
    found: dict[Term, _Condition] = {}

    def add(test: Term, condition: _Condition) -> None:
        known = found.setdefault(test, condition)
        if known is not condition:
            known.term = terms.all([known.term, condition.term])
            known.then += condition.then
            known.otherwise += condition.otherwise

    for part in branch.parts_with("if", "dependentSchemas"):
        if part in match.handled:
            continue
        if "if" in part.keywords:
            condition = _Condition(
                term=compiler.keywords(part.keywords)["if"],
                path=part.path.below("if"),
                noun="if/then condition",
                then=part.under("then"),
                otherwise=part.under("else"),
            )
            add(compiler.term(part.keywords["if"]).unmarked, condition)
        for name, node in part.keywords.get("dependentSchemas", {}).items():
            dependent = part.child("dependentSchemas", name)
            term = compiler.dependent(name, node)
            condition = _Condition(term, dependent.path, f"condition on {name}", [dependent], [])
            add(terms.having(name, terms.true), condition)
    return found


def _case(
    match: BranchPair, guard: Term, old_parts: list[Subschema], new_parts: list[Subschema]
) -> Iterator[BranchPair]:
    """Yield the pair for the values that meet `guard`, unless what applies to them is unchanged."""
    if are_alike(old_parts, new_parts):
        return
    yield replace(
        match,
        old=_extended(match.old, old_parts),
        new=_extended(match.new, new_parts),
        scope=match.terms.all([match.scope, guard]),
        handled=frozenset((*match.old.parts, *match.new.parts)),
    )


def _extended(branch: UnionBranch, parts: list[Subschema]) -> UnionBranch:
    for part in parts:
        branch = branch.extend(part)
    return branch


def _condition_edit(match: BranchPair, old: _Condition | None, new: _Condition | None) -> Edit:
    before = after = match.terms.true
    old_path = new_path = None
    old_words = new_words = None
    noun = ""
    if old:
        before = old.term
        old_path = old.path
        old_words = ""
        noun = old.noun
    if new:
        after = new.term
        new_path = new.path
        new_words = ""
        noun = new.noun
    fact = wording.describe_change(noun, old_words, new_words)
    location = match.locate(old_path, new_path)
    return match.constraint_edit(CONSTRAINT, "condition", location, before, after, fact)


def _dependency_edits(match: BranchPair) -> Iterator[Edit]:
    if not match.kinds & OBJECT:
        return
    old = _dependencies(match.old)
    new = _dependencies(match.new)
    for dependency in old | new:
        if dependency in old and dependency in new:
            continue
        before = after = match.terms.true
        term = match.compiler.dependent(dependency.given, [dependency.needed])
        if dependency in new:
            after = term
        else:
            before = term
        state = wording.describe_state(dependency in new)
        fact = wording.fill("{} {}", f"is {state} required when {dependency.given} is present")
        location = match.locate(old.get(dependency), new.get(dependency))
        edit = match.constraint_edit(CONSTRAINT, "dependency", location, before, after, fact)
        yield replace(edit, steps=(dependency.needed,))


def _dependencies(branch: UnionBranch) -> dict[_Dependency, SchemaPath]:
    found = {}
    for part in branch.parts_with("dependentRequired"):
        for given, needs in part.keywords["dependentRequired"].items():
            for needed in needs:
                found[_Dependency(given, needed)] = part.path.below("dependentRequired", given)
    return found
