"""Restates `unevaluatedProperties` and `unevaluatedItems` in keywords that stand alone."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.kinds import ARRAY, OBJECT
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.pool import Definition
from stipula.stack import stack_safe

_MOST_CONDITIONS = 10
_Compile = Callable[[Json], Term]


class _Evaluation(NamedTuple):
    """Something that a subschema evaluates: a name, a pattern, a prefix, matching items or all."""

    keyword: str
    detail: Json = None


_Conditions = dict[_Evaluation, Term]
"""Each part is evaluated in the values of which its term is true."""

_ALL_PROPERTIES, _ALL_ITEMS = _Evaluation("additionalProperties"), _Evaluation("items")


class Evaluated:
    def __init__(
        self, terms: Terms, term: _Compile, child: _Compile, target: Callable[[str], Definition]
    ) -> None:
        self._terms, self._term, self._child, self._target = terms, term, child, target
        self._known: dict[tuple[int, int], _Conditions] = {}

    def rest_of_properties(self, node: Json) -> Term:
        terms, rest = self._terms, self._child(node["unevaluatedProperties"])
        conditions = self._beside(node, OBJECT)
        named = {p.detail: when for p, when in conditions.items() if p.keyword == "properties"}
        sometimes = {name: when for name, when in named.items() if when is not terms.true}

        def given(parts: list[_Evaluation]) -> Term:
            if _ALL_PROPERTIES in parts:
                return terms.true
            matched = terms.names((), [part.detail for part in parts])
            unknown = terms.negate(terms.any([terms.enum(named), matched]))
            rules = [terms.each(unknown, rest)]
            for name, when in sometimes.items():
                unmatched = terms.all([terms.enum([name]), terms.negate(matched)])
                rule = terms.atom(Op.PROPERTY, OBJECT, name, rest)
                rules.append(terms.any([terms.each(unmatched, rest) if parts else rule, when]))
            return terms.all(rules)

        wide = {part: when for part, when in conditions.items() if part.keyword != "properties"}
        return self._by_cases(wide, given)

    def rest_of_items(self, node: Json) -> Term:
        terms, rest = self._terms, self._child(node["unevaluatedItems"])

        def given(parts: list[_Evaluation]) -> Term:
            if _ALL_ITEMS in parts:
                return terms.true
            first = max((part.detail for part in parts if part.keyword == "prefixItems"), default=0)
            matching = [part.detail for part in parts if part.keyword == "contains"]
            return terms.atom(Op.ITEMS, ARRAY, first, terms.any([rest, *matching]))

        return self._by_cases(self._beside(node, ARRAY), given)

    def _by_cases(
        self, conditions: _Conditions, given: Callable[[list[_Evaluation]], Term]
    ) -> Term:
        """The more is evaluated, the less is asked, so no case needs to exclude another."""
        terms = self._terms
        always = [part for part, when in conditions.items() if when is terms.true]
        others = [part for part in conditions if part not in always]
        if len(others) > _MOST_CONDITIONS:
            raise OutOfBudget("too many branches decide what counts as unevaluated")
        return terms.any(
            terms.all([*(conditions[part] for part in case), given([*always, *case])])
            for size in range(len(others) + 1)
            for case in combinations(others, size)
        )

    @stack_safe
    def _beside(self, node: Json, kind: int) -> _Conditions:
        """What the other keywords of `node` evaluate in a valid value."""
        terms = self._terms
        ways = {part: [terms.true] for part in self._own(node, kind)}
        for condition, inner in self._applied(node):
            for part, when in self._within(inner, kind).items():
                ways.setdefault(part, []).append(terms.all([condition, when]))
        return {part: terms.any(whens) for part, whens in ways.items()}

    def _within(self, node: Json, kind: int) -> _Conditions:
        if not isinstance(node, dict):
            return {}
        if ("unevaluatedProperties" if kind == OBJECT else "unevaluatedItems") in node:
            return {_ALL_PROPERTIES if kind == OBJECT else _ALL_ITEMS: self._terms.true}
        if (id(node), kind) not in self._known:
            self._known[id(node), kind] = self._beside(node, kind)
        return self._known[id(node), kind]

    def _own(self, node: Json, kind: int) -> Iterator[_Evaluation]:
        everything = _ALL_PROPERTIES if kind == OBJECT else _ALL_ITEMS
        if everything.keyword in node:
            yield everything
        elif kind == OBJECT:
            for keyword in ("properties", "patternProperties"):
                yield from (_Evaluation(keyword, name) for name in node.get(keyword, ()))
        else:
            if "prefixItems" in node:
                yield _Evaluation("prefixItems", len(node["prefixItems"]))
            if "contains" in node:
                yield _Evaluation("contains", self._child(node["contains"]).unmarked)

    def _applied(self, node: Json) -> Iterator[tuple[Term, Json]]:
        """The subschemas that apply in place, each with the condition under which it counts."""
        terms = self._terms
        if "$ref" in node:
            yield terms.true, self._target(node["$ref"]).node
        yield from ((terms.true, part) for part in node.get("allOf", ()))
        for branch in (*node.get("anyOf", ()), *node.get("oneOf", ())):
            yield self._term(branch).unmarked, branch
        if "if" in node:
            test = self._term(node["if"]).unmarked
            yield test, node["if"]
            yield test, node.get("then")
            yield terms.negate(test), node.get("else")
        for name, part in node.get("dependentSchemas", {}).items():
            yield terms.required(name), part
