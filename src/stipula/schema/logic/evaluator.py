"""Whether a term is true of a value."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import BY_CLASS, NUMBER, exact, identity
from stipula.schema.logic.terms import Op, Term
from stipula.schema.patterns import search
from stipula.stack import stack_safe

TOO_LARGE = "the value that might show a difference is too large"

_LARGEST = 2**21 + 1000
_WEIGHT_OF_A_PART = 16  # in characters: each item or property costs the slower validator a call
_FEW_PARTS = 4
_PLAIN_ATOMS = frozenset({Op.LIMIT, Op.MULTIPLE, Op.PATTERN, Op.FORMAT, Op.UNIQUE})


class _Checklist(NamedTuple):
    """The parts of a conjunction or a disjunction, sorted by how they look at an object."""

    required: dict[str, Term]
    """The parts that decide it if an object lacks their name."""
    members: dict[Term, Term]
    """The parts that decide it if a member is wrong, by the atom about that member."""
    others: list[Term]


class Evaluator:
    """Evaluates terms, and remembers its answers, since both terms and values share their parts.

    A value is only ever looked into by a term that is about its kind, which is why it is `Any`.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._answers: dict[tuple[int, int], bool] = {}
        self._deciders: dict[Term, Term] = {}  # most often a tag, which will decide again
        self._checklists: dict[Term, _Checklist] = {}
        self._sizes: dict[int, int] = {}
        self._kept: dict[int, JsonValue] = {}  # so that no other value takes over an id

    def is_too_large(self, value: JsonValue) -> bool:
        return self._size(value) > _LARGEST

    def require_small(self, value: JsonValue) -> JsonValue:
        """Return a value that is to be compared, which visits its shared parts again and again."""
        if isinstance(value, list | dict) and self.is_too_large(value):
            raise OutOfBudget(TOO_LARGE)
        return value

    def learn(self, term: Term, value: JsonValue, holds: bool) -> None:
        """Take note of what is known from the way in which `value` was built."""
        self._answers[term.number, id(value)] = holds
        self._kept[id(value)] = value

    def holds(self, term: Term, value: Any) -> bool:
        kind = BY_CLASS.get(type(value), NUMBER)
        if term.always_true_for & kind:
            return True
        if not term.kinds & kind:
            return False
        op = term.op
        if op is Op.PROPERTY:
            return term.data not in value or self.holds(term.parts[0], value[term.data])
        if op is Op.REQUIRED:
            return term.data in value
        if op is Op.NOT:
            return not self.holds(term.parts[0], value)
        if op is Op.ENUM:
            if type(value) is str:
                return value in term.data
            return identity(self.require_small(value)) in term.data
        if op in _PLAIN_ATOMS:
            return self._plain_atom_holds(term, value)
        key = (term.number, id(value))
        answer = self._answers.get(key)
        if answer is None:
            self._budget.spend(1 + len(term.parts) // 16)
            answer = self._answers[key] = self._compound_holds(term, value)
            self._kept[id(value)] = value
        return answer

    def _plain_atom_holds(self, atom: Term, value: Any) -> bool:
        if atom.op is Op.LIMIT and isinstance(value, str | list | dict):
            return bool(atom.data.admits(len(value)))
        if atom.op is Op.LIMIT:
            return bool(atom.data.admits(exact(value)))
        if atom.op is Op.MULTIPLE:
            return not exact(value) % atom.data
        if atom.op is Op.PATTERN:
            return search(atom.data, value)
        if atom.op is Op.FORMAT:
            return has_format(atom.data, value)
        self.require_small(value)
        return len({identity(item) for item in value}) == len(value)

    @stack_safe
    def _compound_holds(self, term: Term, value: Any) -> bool:
        op = term.op
        if op is Op.ALL:
            return not self._some_part_gives(False, term, value)
        if op is Op.ANY:
            return self._some_part_gives(True, term, value)
        if op is Op.EACH:
            return self._each_member_holds(term, value)
        if op is Op.LAZY:
            return self.holds(term.data(), value)
        item_term = term.parts[0]
        if op is Op.ITEM:
            return len(value) <= term.data or self.holds(item_term, value[term.data])
        if op is Op.ITEMS:
            return all(self.holds(item_term, item) for item in value[term.data :])
        matches = sum(self.holds(item_term, item) for item in value)
        return bool(matches >= term.data)

    def _some_part_gives(self, answer: bool, term: Term, value: JsonValue) -> bool:
        holds = self.holds
        last_decider = self._deciders.get(term)
        if last_decider and holds(last_decider, value) is answer:
            return True
        if type(value) is dict and len(term.parts) > _FEW_PARTS:
            decider = self._find_decider_for_object(answer, term, value)
        else:
            decider = self._find_decider(answer, term.parts, value)
        if decider is None:
            return False
        self._deciders[term] = decider
        return True

    def _find_decider(self, answer: bool, parts: Iterable[Term], value: JsonValue) -> Term | None:
        for part in parts:
            if self.holds(part, value) is answer:
                return part
        return None

    def _find_decider_for_object(self, answer: bool, term: Term, value: JsonObject) -> Term | None:
        """Most parts are about one name each, and need no call where that name is absent."""
        if term not in self._checklists:
            self._checklists[term] = _write_checklist(term)
        required, members, others = self._checklists[term]
        for name in required:
            if name not in value:
                return required[name]
        for atom in members:
            if atom.data in value and not self.holds(atom.parts[0], value[atom.data]):
                return members[atom]
        return self._find_decider(answer, others, value)

    def _each_member_holds(self, term: Term, value: JsonObject) -> bool:
        names, member_term = term.parts
        if names.op is Op.NOT and names.parts[0].op is Op.ENUM:
            # This is `additionalProperties`, which is common enough for a short cut.
            declared = names.parts[0].data
            selected = [name for name in value if name not in declared]
        else:
            selected = [name for name in value if self.holds(names, name)]
        return all(self.holds(member_term, value[name]) for name in selected)

    def _size(self, value: JsonValue) -> int:
        if isinstance(value, str):
            return len(value)
        if not isinstance(value, list | dict):
            return 1
        if id(value) not in self._sizes:
            parts: Iterable[JsonValue] = value
            if isinstance(value, dict):
                parts = value.values()
            self._sizes[id(value)] = self._weigh(parts)
            self._kept[id(value)] = value
        return self._sizes[id(value)]

    @stack_safe
    def _weigh(self, parts: Iterable[JsonValue]) -> int:
        return sum([self._size(part) + _WEIGHT_OF_A_PART for part in parts])


def _write_checklist(term: Term) -> _Checklist:
    """An atom that is false decides a conjunction, and also a disjunction that negates it."""
    checklist = _Checklist({}, {}, [])
    for part in term.parts:
        is_negated = part.op is Op.NOT
        atom = part
        if is_negated:
            atom = part.parts[0]
        if is_negated != (term.op is Op.ANY):
            checklist.others.append(part)
        elif atom.op is Op.REQUIRED:
            checklist.required[atom.data] = part
        elif atom.op is Op.PROPERTY:
            checklist.members[atom] = part
        else:
            checklist.others.append(part)
    return checklist
