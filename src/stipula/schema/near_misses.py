"""Goals for values that break one constraint of a schema and keep the others."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stipula.schema.logic import kinds
from stipula.schema.logic.terms import Limit, Op, Term, Terms
from stipula.schema.traversal import Path

_DEEPEST = 5
_SIZES = {
    kinds.STRING: ("Length", "characters"),
    kinds.ARRAY: ("Items", "items"),
    kinds.OBJECT: ("Properties", "properties"),
}


class MissGoal(NamedTuple):
    goal: Term
    path: Path
    keyword: str
    reason: str


class _Reached(NamedTuple):
    term: Term
    path: Path
    embed: Callable[[Term], Term]
    """Turns a goal for this part into one for the whole value."""


def misses(terms: Terms, root: Term) -> Iterator[MissGoal]:
    """The outermost first."""
    pending = deque([_Reached(root, (), lambda goal: goal)])
    while pending:
        here = pending.popleft()
        term = here.term.data() if here.term.op is Op.LAZY else here.term
        if term.kinds != kinds.EVERY_KIND:
            wanted = " or ".join(kinds.NAMES[kind] for kind in kinds.each_kind(term.kinds))
            other = terms.kind(kinds.EVERY_KIND & ~term.kinds)
            yield MissGoal(here.embed(other), here.path, "type", f"is not of type {wanted}")
        for part in term.conjuncts():
            rest = [terms.kind(term.kinds), *(one for one in term.conjuncts() if one is not part)]
            broken = terms.all([*rest, terms.negate(part)])
            if fault := _fault(terms, part):
                yield MissGoal(here.embed(broken), here.path, *fault)
            if len(here.path) < _DEEPEST:
                pending += _within(terms, part, here, broken)


def _within(terms: Terms, part: Term, here: _Reached, broken: Term) -> Iterator[_Reached]:
    if part.op is Op.ANY:
        for option in part.parts:
            yield _Reached(option, here.path, lambda goal: here.embed(terms.all([broken, goal])))
    elif part.op in (Op.PROPERTY, Op.ITEM, Op.ITEMS):
        yield _Reached(
            part.parts[0],
            (*here.path, part.data),
            lambda goal: here.embed(terms.all([broken, terms.having(part.data, goal)])),
        )


def _fault(terms: Terms, atom: Term) -> tuple[str, str] | None:
    match atom.op:
        case Op.REQUIRED:
            return "required", f"lacks the required property {atom.data}"
        case Op.ENUM:
            return "enum", "is none of the allowed values"
        case Op.PATTERN:
            return "pattern", f"does not match {atom.data}"
        case Op.MULTIPLE if atom.data == 1:
            return "type", "is not an integer"
        case Op.MULTIPLE:
            return "multipleOf", f"is not a multiple of {_number(atom.data)}"
        case Op.UNIQUE:
            return "uniqueItems", "repeats an item"
        case Op.CONTAINS:
            return "contains", "has too few matching items"
        case Op.EACH if atom.parts[1] is terms.false:
            return "additionalProperties", "has a property that is not allowed"
        case Op.EACH:
            return "additionalProperties", "has an invalid value under a free name"
        case Op.LIMIT:
            return _limit_fault(kinds.EVERY_KIND & ~atom.always_true_for, atom.data)
    return None


def _limit_fault(kind: int, limit: Limit) -> tuple[str, str]:
    end, bound = "min" if limit.sign > 0 else "max", _number(limit.bound)
    if kind in _SIZES:
        suffix, unit = _SIZES[kind]
        return end + suffix, f"has {'fewer' if limit.sign > 0 else 'more'} than {bound} {unit}"
    if limit.is_exclusive:
        relation = "above" if limit.sign > 0 else "below"
        return f"exclusive{end.title()}imum", f"is not {relation} {bound}"
    return f"{end}imum", f"is {'below' if limit.sign > 0 else 'above'} the {end}imum of {bound}"


def _number(number: kinds.Exact) -> str:
    return json.dumps(number if isinstance(number, int) else float(number))
