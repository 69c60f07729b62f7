"""Builds values for a schema: valid ones, and ones that just fail."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from stipula.documents.equality import copy_json
from stipula.documents.pointers import Json, to_pointer
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.kinds import BOOLEAN, EVERY_KIND, each_kind, identity
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.near_misses import misses
from stipula.schema.pool import Pool
from stipula.schema.validation import Validator
from stipula.stack import stack_safe

_GOALS_PER_VALUE = 10
_LONGEST_PROBE = 20_000
"""In characters. A probe is for a live server, and for people to read."""
_MEMBERS_PER_ENUM = 8


@dataclass(frozen=True)
class NearMiss:
    value: Json
    pointer: str
    keyword: str
    reason: str
    """What is wrong with the part at `pointer`: "lacks the required property name"."""


@stack_safe
def valid_values(schema: Schema, limit: int = 20) -> list[Json]:
    """Distinct valid values: the smallest, then optional parts, choices and boundaries."""
    found: dict[object, Json] = {}
    with suppress(OutOfBudget):
        solver, root = _prepared(schema)
        validator = Validator(schema)
        for goal in islice(_variations(solver.terms, root), limit * _GOALS_PER_VALUE):
            for value in _probe(solver, solver.terms.all([root, goal])):
                if validator.is_valid(value):
                    found.setdefault(identity(value), value)
            if len(found) >= limit:
                break
    return list(found.values())


@stack_safe
def near_misses(schema: Schema, limit: int = 20) -> list[NearMiss]:
    """Distinct invalid values, each with one fault, the outermost faults first."""
    found: dict[object, NearMiss] = {}
    with suppress(OutOfBudget):
        solver, root = _prepared(schema)
        validator = Validator(schema)
        for goal, path, keyword, reason in islice(
            misses(solver.terms, root), limit * _GOALS_PER_VALUE
        ):
            for value in _probe(solver, goal):
                if not validator.is_valid(value):
                    miss = NearMiss(value, to_pointer(path), keyword, reason)
                    found.setdefault(identity(value), miss)
            if len(found) >= limit:
                break
    return list(found.values())


@stack_safe
def is_unsatisfiable(schema: Schema) -> bool:
    """True only with a proof that no value is valid."""

    def is_empty(options: CompileOptions) -> bool:
        solver, root = _compiled(schema, options)
        return solver.solve(root).is_empty

    try:
        return all(is_empty(CompileOptions(legacy_dependencies=is_on)) for is_on in (True, False))
    except OutOfBudget:
        return False


def _compiled(schema: Schema, options: CompileOptions) -> tuple[Solver, Term]:
    compiler = Compiler(Pool(), options)
    return Solver(compiler), compiler.term(compiler.pool.add(schema).node)


def _prepared(schema: Schema) -> tuple[Solver, Term]:
    solver, root = _compiled(schema, CompileOptions(open_objects=True, examples=True))
    return solver, root if solver.solve(root).found else root.unmarked


def _probe(solver: Solver, goal: Term) -> list[Json]:
    found = solver.solve(goal).found or ()
    try:
        return [copy_json(value) for value in found if len(repr(value)) <= _LONGEST_PROBE]
    except RecursionError:  # hundreds of levels deep, which no server would read either
        return []


def _variations(terms: Terms, root: Term) -> Iterator[Term]:
    """Goals that each steer a value to another corner of `root`, the outermost first."""
    pending: deque[tuple[Term, Callable[[Term], Term]]] = deque([(root, lambda goal: goal)])
    while pending:
        term, embed = pending.popleft()
        term = term.data() if term.op is Op.LAZY else term
        yield embed(term)
        yield from map(embed, _corners(terms, term))
        for part in term.conjuncts():
            if part.op is Op.ANY:
                pending += [(option, embed) for option in part.parts]
            elif part.op in (Op.PROPERTY, Op.ITEM, Op.ITEMS):
                pending.append((part.parts[0], _inside(terms, part.data, embed)))


def _inside(terms: Terms, step: str | int, embed: Callable[[Term], Term]) -> Callable[[Term], Term]:
    return lambda goal: embed(terms.having(step, goal))


def _corners(terms: Terms, term: Term) -> Iterator[Term]:
    if term.kinds.bit_count() > 1:
        yield from map(terms.kind, each_kind(term.kinds))
    if term.kinds & BOOLEAN:
        yield from (terms.enum([value]) for value in (True, False))
    for part in term.conjuncts():
        if part.op is Op.ENUM:
            yield from (terms.enum([one]) for one in islice(part.data.values(), _MEMBERS_PER_ENUM))
        elif part.op is Op.LIMIT and not part.data.is_exclusive:
            kind = EVERY_KIND & ~part.always_true_for
            yield terms.all([terms.kind(kind), terms.limit(kind, -part.data.sign, part.data.bound)])
