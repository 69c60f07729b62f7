"""Formulas about one JSON value. Equal formulas are one object, whatever their spelling was."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import members_of
from stipula.schema.logic.kinds import (
    ARRAY,
    BOOLEAN,
    EVERY_KIND,
    NULL,
    OBJECT,
    STRING,
    Exact,
    identity,
    kind_of,
)
from stipula.stack import stack_safe

Values = Mapping[Hashable, Any]
"""JSON values by their `identity`."""

_numbers = count()
_number_of = attrgetter("number")


class Op:
    """The sorts of term. This is no `Enum`, whose members take five times as long to look up."""

    ALL = "ALL"
    ANY = "ANY"
    NOT = "NOT"  # only ever around an atom or LAZY
    LAZY = "LAZY"  # a recursive subschema; data() builds it
    KIND = "KIND"
    ENUM = "ENUM"  # data: Values
    # Atoms. Each is about one kind of value, and true of all others.
    LIMIT = "LIMIT"  # data: Limit, on a number or on a length
    MULTIPLE = "MULTIPLE"
    PATTERN = "PATTERN"
    FORMAT = "FORMAT"
    UNIQUE = "UNIQUE"
    ITEM = "ITEM"  # the item at index `data`, if there is one, is parts[0]
    ITEMS = "ITEMS"  # every item from index `data` on is parts[0]
    CONTAINS = "CONTAINS"  # at least `data` items are parts[0]
    REQUIRED = "REQUIRED"
    PROPERTY = "PROPERTY"  # the property `data`, if there is one, is parts[0]
    EACH = "EACH"  # every property whose name is parts[0] is parts[1]
    # Marks are true of everything, but steer the search. See `open_objects`.
    HINT = "HINT"  # data: Hint
    DECLARES = "DECLARES"  # data: Declaration
    MAY = "MAY"  # parts[0] might apply; data says whether it is a mere mention


class Hint(NamedTuple):
    """A plain value to try first. Its kind keeps `true` apart from `1`."""

    kind: int
    value: Hashable


class Limit(NamedTuple):
    """A bound on a number, or on the length of a string, an array or an object."""

    sign: int
    """1 for a lower limit, -1 for an upper one."""
    bound: Exact
    is_exclusive: bool = False

    def admits(self, amount: Exact) -> bool:
        margin = (amount - self.bound) * self.sign
        if self.is_exclusive:
            return margin > 0
        return margin >= 0

    def opposite(self) -> "Limit":
        """Make the limit that admits just what this one does not."""
        return Limit(-self.sign, self.bound, not self.is_exclusive)


def multiples_within(limits: list[Limit], step: Exact) -> tuple[int | None, int | None]:
    """Find the least and the greatest whole `k` for which the limits admit `k * step`.

    None stands for an end that no limit bounds.
    """
    lows = []
    highs = []
    for limit in limits:
        nearest = limit.bound // step
        if limit.sign > 0:
            if not limit.admits(nearest * step):
                nearest += 1
            lows.append(nearest)
        else:
            if not limit.admits(nearest * step):
                nearest -= 1
            highs.append(nearest)
    return max(lows, default=None), min(highs, default=None)


class Term:
    """A formula that is true or false of each JSON value, such as "a number of at most 9".

    `op` says what sort of formula it is, `data` holds its bound, name or pattern, and `parts` are
    its subformulas. Only `Terms` makes them, and it makes each formula once, so `is` compares two.
    A term never changes its meaning.
    """

    __slots__ = (
        "always_true_for",
        "data",
        "is_marked",
        "kinds",
        "negation",
        "number",
        "op",
        "parts",
        "unmarked",
    )

    def __init__(
        self, op: str, data: Any, parts: tuple["Term", ...], kinds: int, always_true_for: int
    ) -> None:
        self.op = op
        self.data = data
        self.parts = parts
        self.kinds = kinds
        """It is false of every value of another kind."""
        self.always_true_for = always_true_for
        """It is true of every value of these kinds."""
        self.unmarked = self
        """The same term without marks."""
        self.is_marked = False
        self.negation: Term | None = None
        self.number = next(_numbers)
        """Stands for it in keys, which the garbage collector then need not look into."""

    def conjuncts(self) -> tuple["Term", ...]:
        if self.op is Op.ALL:
            return self.parts
        return (self,)

    def set_unmarked(self, unmarked: "Term") -> None:
        """Record, as the term is made, that it carries marks and what it is without them."""
        self.unmarked = unmarked
        self.is_marked = unmarked is not self


class Terms:
    """Makes terms, and simplifies them on the way."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self.true = Term(Op.ALL, None, (), EVERY_KIND, EVERY_KIND)
        self.false = Term(Op.ANY, None, (), 0, 0)
        self._kinds = [Term(Op.KIND, None, (), kinds, kinds) for kinds in range(EVERY_KIND)]
        self._kinds[0] = self.false
        self._kinds.append(self.true)

    def all(self, terms: Iterable[Term]) -> Term:
        """Make the conjunction. Nested ones are flattened, and their kinds become one part."""
        parts: dict[Term, None] = {}
        kinds = always_true_for = stated_kinds = EVERY_KIND
        for term in terms:
            kinds &= term.kinds
            always_true_for &= term.always_true_for
            last = term
            if term.op is not Op.ALL:
                parts[term] = None
            elif term.parts:
                parts.update(dict.fromkeys(term.parts))
                last = term.parts[-1]
            if last.op is Op.KIND:  # a conjunction holds at most one, at its end
                stated_kinds &= last.kinds
                del parts[last]
        if not kinds:
            return self.false
        if stated_kinds != EVERY_KIND:
            if len(parts) == 1:
                (only,) = parts
                if only.op is Op.ENUM:  # a type beside an enum only filters its values
                    return self.enum(one for one in only.data.values() if kind_of(one) & kinds)
            parts[self.kind(stated_kinds)] = None
        if not parts:
            return self.true
        return self._join(Op.ALL, parts, kinds, always_true_for)

    def any(self, terms: Iterable[Term]) -> Term:
        """Make the disjunction. Nested ones are flattened, and their enums become one part."""
        parts: dict[Term, None] = {}
        kinds = always_true_for = 0
        for term in terms:
            if term is self.true:
                return term
            kinds |= term.kinds
            always_true_for |= term.always_true_for
            if term.op is Op.ANY:
                parts.update(dict.fromkeys(term.parts))
            else:
                parts[term] = None
        if not parts:
            return self.false
        enums = [part for part in parts if part.op is Op.ENUM]
        if len(enums) > 1:
            values: JsonArray = []
            for enum in enums:
                values += enum.data.values()
            others = [part for part in parts if part.op is not Op.ENUM]
            parts = dict.fromkeys([self.enum(values), *others])
        return self._join(Op.ANY, parts, kinds, always_true_for)

    def negate(self, term: Term) -> Term:
        """Make the negation, which has no marks."""
        term = term.unmarked
        if term.negation is None:
            negation = term.negation = self._negation(term)
            negation.negation = negation.negation or term
        return term.negation

    def kind(self, kinds: int) -> Term:
        return self._kinds[kinds]

    def enum(self, values: Iterable[JsonValue]) -> Term:
        """Make the term that is true of just these values."""
        table = {identity(value): value for value in values}
        if not table:
            return self.false
        kinds = sum({kind_of(value) for value in table.values()})
        # It may list all the values that a kind has.
        always_true_for = kinds & NULL
        if identity(True) in table and identity(False) in table:
            always_true_for |= BOOLEAN
        return self._make((Op.ENUM, frozenset(table)), Op.ENUM, table, (), kinds, always_true_for)

    def atom(self, op: str, kind: int, data: Hashable = None, *parts: Term) -> Term:
        """Make an atom about one kind of value. Its last part, if any, is about members."""
        key = (op, kind, data, *map(_number_of, parts))
        term = self._known.get(key)
        if term is not None:
            return term
        if parts and parts[-1] is self.true and op is not Op.CONTAINS:
            return self.true
        term = self._known[key] = Term(op, data, parts, EVERY_KIND, EVERY_KIND & ~kind)
        if parts and parts[-1].is_marked:
            term.set_unmarked(self.atom(op, kind, data, *parts[:-1], parts[-1].unmarked))
        return term

    def mark(self, op: str, data: Hashable, *parts: Term) -> Term:
        term = self._make((op, data, parts), op, data, parts, EVERY_KIND, EVERY_KIND)
        term.set_unmarked(self.true)
        return term

    def lazy(self, key: Hashable, build: Callable[[], Term]) -> Term:
        """Make a stand-in for the term that `build()` will return."""

        def build_unmarked() -> Term:
            return build().unmarked

        term = self._make((Op.LAZY, key), Op.LAZY, build, (), EVERY_KIND, 0)
        term.set_unmarked(self._make((Op.LAZY, key, 0), Op.LAZY, build_unmarked, (), EVERY_KIND, 0))
        return term

    def limit(self, kind: int, sign: int, bound: Exact, is_exclusive: bool = False) -> Term:
        return self.atom(Op.LIMIT, kind, Limit(sign, bound, is_exclusive))

    def names(self, names: Iterable[str], patterns: Iterable[str] = ()) -> Term:
        """Make the term for the strings that are among `names` or match one of `patterns`."""
        matching = [self.atom(Op.PATTERN, STRING, pattern) for pattern in patterns]
        return self.any([self.enum(names), *matching])

    def required(self, name: str) -> Term:
        return self.atom(Op.REQUIRED, OBJECT, name)

    def absent(self, name: str) -> Term:
        return self.atom(Op.PROPERTY, OBJECT, name, self.false)

    def each(self, names: Term, value: Term) -> Term:
        """Make the term that says that each member with such a name has such a value."""
        return self.atom(Op.EACH, OBJECT, None, names.unmarked, value)

    def having(self, step: str | int, value: Term) -> Term:
        """Make the term for a container with `value` under this name or at this index."""
        if isinstance(step, str):
            held = self.atom(Op.PROPERTY, OBJECT, step, value)
            return self.all([self.kind(OBJECT), self.required(step), held])
        held = self.atom(Op.ITEM, ARRAY, step, value)
        return self.all([self.kind(ARRAY), self.limit(ARRAY, 1, step + 1), held])

    def spelled_out(self, container: JsonObject | JsonArray) -> Term:
        """Make the term that is true of just this object or array, member by member."""
        kind = kind_of(container)
        members = [self.having(step, self.enum([value])) for step, value in members_of(container)]
        return self.all([self.kind(kind), *members, self.limit(kind, -1, len(container))])

    def _negation(self, term: Term) -> Term:
        if term.op is Op.ALL or term.op is Op.ANY:
            return self._de_morgan(term)
        if term.op is Op.KIND:
            return self.kind(EVERY_KIND & ~term.kinds)
        kinds = EVERY_KIND & ~term.always_true_for
        always_true_for = EVERY_KIND & ~term.kinds
        return Term(Op.NOT, None, (term,), kinds, always_true_for)

    @stack_safe
    def _de_morgan(self, term: Term) -> Term:
        parts = [part.negation or self.negate(part) for part in term.parts]
        if term.op is Op.ALL:
            return self.any(parts)
        return self.all(parts)

    def _join(self, op: str, parts: dict[Term, None], kinds: int, always_true_for: int) -> Term:
        if len(parts) == 1:
            return next(iter(parts))
        key = (op, *sorted(map(_number_of, parts)))
        term = self._known.get(key)
        if term is not None:
            return term
        unmarked = [part.unmarked for part in parts]
        is_marked = unmarked != list(parts)
        if kinds == always_true_for and not is_marked:  # the kind alone decides
            return self.kind(kinds)
        term = self._known[key] = Term(op, None, tuple(parts), kinds, always_true_for)
        if is_marked and op is Op.ALL:
            term.set_unmarked(self.all(unmarked))
        elif is_marked:
            term.set_unmarked(self.any(unmarked))
        return term

    def _make(
        self,
        key: Hashable,
        op: str,
        data: Any,
        parts: tuple[Term, ...],
        kinds: int,
        always_true_for: int,
    ) -> Term:
        term = self._known.get(key)
        if term is None:
            term = self._known[key] = Term(op, data, parts, kinds, always_true_for)
        return term
