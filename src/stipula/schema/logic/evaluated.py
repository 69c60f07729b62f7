"""Restates `unevaluatedProperties` and `unevaluatedItems` in keywords that stand alone."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from stipula.documents.json_types import JsonObject
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.kinds import ARRAY, OBJECT
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.pool import Definition
from stipula.schema.traversal import SchemaNode
from stipula.stack import stack_safe

_MOST_CONDITIONS = 10
_Compile = Callable[[SchemaNode], Term]


class _Evaluation(NamedTuple):
    """Something that a subschema evaluates: a name, a pattern, a prefix, matching items or all."""

    keyword: str
    detail: Any = None
    """The name, the pattern, the length of the prefix, or the term that items match."""


_Conditions = dict[_Evaluation, Term]
"""Each evaluation takes place in the values of which its term is true."""

_EVERYTHING = {OBJECT: _Evaluation("additionalProperties"), ARRAY: _Evaluation("items")}
_UNEVALUATED = {OBJECT: "unevaluatedProperties", ARRAY: "unevaluatedItems"}


class Evaluated:
    """Works out which members the neighbours of an `unevaluated` keyword evaluate, and when."""

    def __init__(
        self, terms: Terms, term: _Compile, child: _Compile, target: Callable[[str], Definition]
    ) -> None:
        """The three functions are the compiler's `term` and `child`, and the pool's `target`."""
        self._terms = terms
        self._term = term
        self._child = child
        self._target = target
        self._known: dict[tuple[int, int], _Conditions] = {}

    def rest_of_properties(self, node: JsonObject) -> Term:
        """Compile the `unevaluatedProperties` of `node`."""
        rest = self._child(node["unevaluatedProperties"])
        # A single name can be given a rule of its own, so only the others need cases.
        by_name: dict[str, Term] = {}
        others: _Conditions = {}
        for evaluation, condition in self._evaluated_beside(node, OBJECT).items():
            if evaluation.keyword == "properties":
                by_name[evaluation.detail] = condition
            else:
                others[evaluation] = condition
        return self._by_cases(others, partial(self._constrain_properties, rest, by_name))

    def rest_of_items(self, node: JsonObject) -> Term:
        """Compile the `unevaluatedItems` of `node`."""
        rest = self._child(node["unevaluatedItems"])
        conditions = self._evaluated_beside(node, ARRAY)
        return self._by_cases(conditions, partial(self._constrain_items, rest))

    def _constrain_properties(
        self, rest: Term, by_name: dict[str, Term], evaluations: list[_Evaluation]
    ) -> Term:
        terms = self._terms
        if _EVERYTHING[OBJECT] in evaluations:
            return terms.true
        matched = terms.names((), [evaluation.detail for evaluation in evaluations])
        unknown = terms.negate(terms.any([terms.enum(by_name), matched]))
        rules = [terms.each(unknown, rest)]
        for name, condition in by_name.items():
            if condition is terms.true:
                continue
            # The member fits `rest`, unless a pattern or its condition has it evaluated.
            if evaluations:
                unmatched = terms.all([terms.enum([name]), terms.negate(matched)])
                fits_rest = terms.each(unmatched, rest)
            else:
                fits_rest = terms.atom(Op.PROPERTY, OBJECT, name, rest)
            rules.append(terms.any([fits_rest, condition]))
        return terms.all(rules)

    def _constrain_items(self, rest: Term, evaluations: list[_Evaluation]) -> Term:
        terms = self._terms
        if _EVERYTHING[ARRAY] in evaluations:
            return terms.true
        prefixes = [one.detail for one in evaluations if one.keyword == "prefixItems"]
        matching = [one.detail for one in evaluations if one.keyword == "contains"]
        return terms.atom(Op.ITEMS, ARRAY, max(prefixes, default=0), terms.any([rest, *matching]))

    def _by_cases(
        self, conditions: _Conditions, constrain: Callable[[list[_Evaluation]], Term]
    ) -> Term:
        """Make a case of each set of evaluations that may take place together.

        The more is evaluated, the less is asked, so no case needs to exclude another.
        """
        terms = self._terms
        certain = [one for one, condition in conditions.items() if condition is terms.true]
        uncertain = [one for one in conditions if one not in certain]
        if len(uncertain) > _MOST_CONDITIONS:
            raise OutOfBudget("too many branches decide what counts as unevaluated")
        cases = []
        for size in range(len(uncertain) + 1):
            for chosen in combinations(uncertain, size):
                premises = [conditions[evaluation] for evaluation in chosen]
                cases.append(terms.all([*premises, constrain([*certain, *chosen])]))
        return terms.any(cases)

    @stack_safe
    def _evaluated_beside(self, node: JsonObject, kind: int) -> _Conditions:
        """Find what the other keywords of `node` evaluate in a valid value."""
        terms = self._terms
        ways = {evaluation: [terms.true] for evaluation in self._own_evaluations(node, kind)}
        for applies, inner in self._applied_in_place(node):
            for evaluation, condition in self._evaluated_within(inner, kind).items():
                ways.setdefault(evaluation, []).append(terms.all([applies, condition]))
        return {evaluation: terms.any(conditions) for evaluation, conditions in ways.items()}

    def _evaluated_within(self, node: SchemaNode, kind: int) -> _Conditions:
        if not isinstance(node, dict):
            return {}
        if _UNEVALUATED[kind] in node:
            return {_EVERYTHING[kind]: self._terms.true}
        key = (id(node), kind)
        if key not in self._known:
            self._known[key] = self._evaluated_beside(node, kind)
        return self._known[key]

    def _own_evaluations(self, node: JsonObject, kind: int) -> Iterator[_Evaluation]:
        if _EVERYTHING[kind].keyword in node:
            yield _EVERYTHING[kind]
        elif kind == OBJECT:
            for keyword in ("properties", "patternProperties"):
                for name in node.get(keyword, ()):
                    yield _Evaluation(keyword, name)
        else:
            if "prefixItems" in node:
                yield _Evaluation("prefixItems", len(node["prefixItems"]))
            if "contains" in node:
                yield _Evaluation("contains", self._child(node["contains"]).unmarked)

    def _applied_in_place(self, node: JsonObject) -> Iterator[tuple[Term, SchemaNode]]:
        """Yield the subschemas that apply in place, each after the condition for it to count."""
        terms = self._terms
        if "$ref" in node:
            yield terms.true, self._target(node["$ref"]).node
        for part in node.get("allOf", ()):
            yield terms.true, part
        for branch in (*node.get("anyOf", ()), *node.get("oneOf", ())):
            yield self._term(branch).unmarked, branch
        if "if" in node:
            test = self._term(node["if"]).unmarked
            yield test, node["if"]
            yield test, node.get("then", True)
            yield terms.negate(test), node.get("else", True)
        for name, part in node.get("dependentSchemas", {}).items():
            yield terms.required(name), part
