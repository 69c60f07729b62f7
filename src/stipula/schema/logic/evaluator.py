"""Whether a term is true of a value."""

from collections.abc import Callable, Iterable
from typing import Any

from stipula.documents.pointers import Json
from stipula.documents.stack import stack_safe
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import exact, identity, kind_of
from stipula.schema.logic.terms import Op, Term
from stipula.schema.patterns import search

TOO_LARGE = "the value that might show a difference is too large"

_LARGEST = 2**21 + 1000
_WEIGHT_OF_A_PART = 16  # in characters: each item or property costs the slower validator a call
_TESTS: dict[Op, Callable[[Any, Json], bool]] = {
    Op.ENUM: lambda values, value: identity(value) in values,
    Op.LIMIT: lambda limit, value: limit.admits(
        len(value) if isinstance(value, str | list | dict) else exact(value)
    ),
    Op.MULTIPLE: lambda divisor, number: exact(number) % divisor == 0,
    Op.PATTERN: search,
    Op.FORMAT: has_format,
    Op.UNIQUE: lambda _, items: len({identity(item) for item in items}) == len(items),
    Op.REQUIRED: lambda name, members: name in members,
}
_COMPARING = {Op.ENUM, Op.UNIQUE}
_PROPERTY, _NOT = Op.PROPERTY, Op.NOT


class Evaluator:
    """Remembers its answers, since both terms and values share their parts."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._answers: dict[tuple[Term, int], bool] = {}
        self._deciders: dict[Term, Term] = {}  # most often a tag, which will decide again
        self._sizes: dict[int, int] = {}
        self._kept: dict[int, Json] = {}  # so that no other value takes over an id

    def is_too_large(self, value: Json) -> bool:
        return self._size(value) > _LARGEST

    def comparable(self, value: Json) -> Json:
        """Comparing a value visits its shared parts again and again, so it must be small."""
        if isinstance(value, list | dict) and self.is_too_large(value):
            raise OutOfBudget(TOO_LARGE)
        return value

    def _size(self, value: Json) -> int:
        if not isinstance(value, list | dict):
            return len(value) if isinstance(value, str) else 1
        if id(value) not in self._sizes:
            self._sizes[id(value)] = self._weigh(value.values() if type(value) is dict else value)
            self._kept[id(value)] = value
        return self._sizes[id(value)]

    @stack_safe
    def _weigh(self, parts: Iterable[Json]) -> int:
        return sum([self._size(part) + _WEIGHT_OF_A_PART for part in parts])

    def learn(self, term: Term, value: Json, holds: bool) -> None:
        """Take note of what is known from the way in which `value` was built."""
        self._answers[term, id(value)] = holds
        self._kept[id(value)] = value

    def holds(self, term: Term, value: Json) -> bool:
        return self._holds(term, value, kind_of(value))

    def _holds(self, term: Term, value: Json, kind: int) -> bool:
        if term.always_true_for & kind:
            return True
        if not term.kinds & kind:
            return False
        if test := _TESTS.get(op := term.op):
            return test(term.data, self.comparable(value) if op in _COMPARING else value)
        if op is _PROPERTY:
            return term.data not in value or self.holds(term.parts[0], value[term.data])
        if op is _NOT:
            return not self._holds(term.parts[0], value, kind)
        key = (term, id(value))
        if key not in self._answers:
            self._budget.spend(1 + len(term.parts) // 16)
            self._answers[key] = self._compound(term, value, kind)
            self._kept[id(value)] = value
        return self._answers[key]

    @stack_safe
    def _compound(self, term: Term, value: Json, kind: int) -> bool:
        holds, parts = self.holds, term.parts
        match term.op:
            case Op.ALL | Op.ANY:
                decisive = term.op is Op.ANY
                last = self._deciders.get(term)
                if last and self._holds(last, value, kind) is decisive:
                    return decisive
                for part in parts:  # a loop, unlike `any`, needs no C stack however deep it goes
                    if part is not last and self._holds(part, value, kind) is decisive:
                        self._deciders[term] = part
                        return decisive
                return not decisive
            case Op.ITEM:
                return len(value) <= term.data or holds(parts[0], value[term.data])
            case Op.ITEMS:
                return all(holds(parts[0], item) for item in value[term.data :])
            case Op.CONTAINS:
                return bool(sum(holds(parts[0], item) for item in value) >= term.data)
            case Op.EACH:
                return all(holds(parts[1], value[name]) for name in value if holds(parts[0], name))
        return holds(term.data(), value)
