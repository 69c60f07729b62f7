"""Edits to `if`, `dependentSchemas` and `dependentRequired`.

Where both versions test the same thing, what follows from the test is walked like any other
branch. A test that only one version makes is judged whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import BranchPair, path_of
from stipula.compare.walk.branches import SchemaPath, Subschema, UnionBranch, are_alike
from stipula.compare.walk.edits import Edit
from stipula.compare.walk.keywords import fact
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Term


class _Condition(NamedTuple):
    term: Term
    path: SchemaPath
    noun: str
    cases: tuple[list[Subschema], list[Subschema]]
    """What applies when the test holds, and when it does not."""


def split(match: BranchPair) -> tuple[list[Edit], list[BranchPair]]:
    old, new = _conditions(match, match.old), _conditions(match, match.new)
    gone = [condition for test, condition in old.items() if test not in new]
    come = [condition for test, condition in new.items() if test not in old]
    edits = [_edit(match, *pair) for pair in zip_longest(gone, come)]
    cases = [
        case for test in old if test in new for case in _cases(match, test, old[test], new[test])
    ]
    return [*edits, *_dependent_edits(match)], cases


def _conditions(match: BranchPair, branch: UnionBranch) -> dict[Term, _Condition]:
    compiler, terms = match.compiler, match.terms
    found: dict[Term, _Condition] = {}

    def add(test: Term, condition: _Condition) -> None:
        if known := found.get(test):
            cases = (known.cases[0] + condition.cases[0], known.cases[1] + condition.cases[1])
            condition = known._replace(term=terms.all([known.term, condition.term]), cases=cases)
        found[test] = condition

    for part in branch.having("if", "dependentSchemas"):
        if part in match.handled:
            continue
        if "if" in part.node:
            cases = (part.keyword("then"), part.keyword("else"))
            term = compiler.keywords(part.node)["if"]
            condition = _Condition(term, path_of(part, "if"), "if/then condition", cases)
            add(compiler.term(part.node["if"]).unmarked, condition)
        for name, node in part.node.get("dependentSchemas", {}).items():
            inner, term = part.child("dependentSchemas", name), compiler.dependent(name, node)
            condition = _Condition(term, inner.path, f"condition on {name}", ([inner], []))
            add(terms.having(name, terms.true), condition)
    return found


def _cases(match: BranchPair, test: Term, old: _Condition, new: _Condition) -> Iterator[BranchPair]:
    handled = frozenset((*match.old.parts, *match.new.parts))
    for guard, *added in zip((test, match.terms.negate(test)), old.cases, new.cases, strict=True):
        if not are_alike(*added):
            before = reduce(UnionBranch.plus, added[0], match.old)
            after = reduce(UnionBranch.plus, added[1], match.new)
            scope = match.terms.all([match.scope, guard])
            yield replace(match, old=before, new=after, scope=scope, handled=handled)


def _edit(match: BranchPair, old: _Condition | None, new: _Condition | None) -> Edit:
    location = match.location(old.path if old else None, new.path if new else None)
    before, after = (one.term if one else match.terms.true for one in (old, new))
    noun = next(one.noun for one in (new, old) if one)
    sentence = fact(noun, "" if old else None, "" if new else None)
    return match.constraint_edit("constraint", "condition", location, before, after, sentence)


def _dependent_edits(match: BranchPair) -> Iterator[Edit]:
    old, new = (
        {
            (name, needed): (part.path[0], (*part.path[1], "dependentRequired", name))
            for part in branch.having("dependentRequired")
            for name, needs in part.node["dependentRequired"].items()
            for needed in needs
        }
        for branch in (match.old, match.new)
    )
    for given, needed in old | new if match.kinds & OBJECT else ():
        paths = old.get((given, needed)), new.get((given, needed))
        if not all(paths):
            term = match.compiler.dependent(given, [needed])
            before, after = (term if path else match.terms.true for path in paths)
            words = f"is {'now' if paths[1] else 'no longer'} required when {given} is present"
            at, said = match.location(*paths), wording.about("{} {}", words)
            edit = match.constraint_edit("constraint", "dependency", at, before, after, said)
            yield replace(edit, steps=(needed,))
