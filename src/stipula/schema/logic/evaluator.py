"""Whether a term is true of a value."""

from collections.abc import Callable, Iterable
from typing import Any

from stipula.documents.pointers import Json
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import BY_CLASS, NUMBER, exact, identity
from stipula.schema.logic.terms import Op, Term
from stipula.schema.patterns import search
from stipula.stack import stack_safe

TOO_LARGE = "the value that might show a difference is too large"

_LARGEST = 2**21 + 1000
_WEIGHT_OF_A_PART = 16  # in characters: each item or property costs the slower validator a call
_TESTS: dict[str, Callable[[Any, Json], bool]] = {
    Op.LIMIT: lambda limit, value: limit.admits(
        len(value) if isinstance(value, str | list | dict) else exact(value)
    ),
    Op.MULTIPLE: lambda divisor, number: exact(number) % divisor == 0,
    Op.PATTERN: search,
    Op.FORMAT: has_format,
    Op.UNIQUE: lambda _, items: len({identity(item) for item in items}) == len(items),
}


class Evaluator:
    """Remembers its answers, since both terms and values share their parts."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._answers: dict[tuple[int, int], bool] = {}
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
        self._answers[term.number, id(value)] = holds
        self._kept[id(value)] = value

    def holds(self, term: Term, value: Json) -> bool:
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
            return (value if type(value) is str else identity(self.comparable(value))) in term.data
        if op in _TESTS:
            return _TESTS[op](term.data, self.comparable(value) if op is Op.UNIQUE else value)
        key = (term.number, id(value))
        if (answer := self._answers.get(key)) is None:
            self._budget.spend(1 + len(term.parts) // 16)
            answer = self._answers[key] = self._compound(term, value)
            self._kept[id(value)] = value
        return answer

    @stack_safe
    def _compound(self, term: Term, value: Json) -> bool:
        holds, parts, op = self.holds, term.parts, term.op
        if op is Op.ALL or op is Op.ANY:
            decisive = op is Op.ANY
            last = self._deciders.get(term)
            if last and holds(last, value) is decisive:
                return decisive
            for part in parts:
                if part is not last and holds(part, value) is decisive:
                    self._deciders[term] = part
                    return decisive
            return not decisive
        if op is Op.EACH:
            if parts[0].op is Op.NOT and parts[0].parts[0].op is Op.ENUM:  # the undeclared names
                declared = parts[0].parts[0].data
                return all(holds(parts[1], value[name]) for name in value if name not in declared)
            return all(holds(parts[1], value[name]) for name in value if holds(parts[0], name))
        if op is Op.ITEM:
            return len(value) <= term.data or holds(parts[0], value[term.data])
        if op is Op.ITEMS:
            return all(holds(parts[0], item) for item in value[term.data :])
        if op is Op.CONTAINS:
            return bool(sum(holds(parts[0], item) for item in value) >= term.data)
        return holds(term.data(), value)
