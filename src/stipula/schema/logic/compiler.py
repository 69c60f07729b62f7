"""Turns subschemas into terms, keyword by keyword."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from stipula.documents.equality import spelling
from stipula.documents.pointers import Json
from stipula.schema import formats
from stipula.schema.budget import OutOfBudget
from stipula.schema.dialects import KEYWORDS
from stipula.schema.logic.evaluated import Evaluated
from stipula.schema.logic.kinds import (
    ARRAY,
    BY_NAME,
    CONTAINERS,
    NUMBER,
    OBJECT,
    STRING,
    exact,
    kind_of,
)
from stipula.schema.logic.open_objects import DECLARING, declaration_of, mark_possible
from stipula.schema.logic.summaries import Summaries
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.pool import Pool
from stipula.schema.traversal import IN_PLACE_KEYWORDS, subschemas
from stipula.stack import stack_safe

Node = dict[str, Json]
_Compiled = tuple[Term, dict[str, Term]]

EXCLUSIVE = "exclusive"
"""Stands, like a keyword, for the half of `oneOf` that says "no two"."""
MARKS = "marks"

_MOST_OVERLAPS = 20_000


@dataclass(frozen=True)
class CompileOptions:
    """The choices that the specification leaves to a reader."""

    open_objects: bool = False
    """Values use only declared names in open objects. See `open_objects`."""
    formats: bool = False
    legacy_dependencies: bool = True
    examples: bool = False
    """Values are the schema's own defaults and examples, where those will do."""


class Compiler:
    """Gives the `Term` that each subschema of a pool means: true of just its valid values.

    Each keyword is a row of `_KEYWORDS`. A reference is replaced by its target's term, except
    that a recursive one below a property or an item stays lazy until the search needs it.
    Subschemas that mean the same get the same term, in one version of a contract or in two.
    """

    def __init__(self, pool: Pool, options: CompileOptions) -> None:
        self.pool = pool
        self.options = options
        self.terms = Terms()
        self.summaries = Summaries()
        self.evaluated = Evaluated(self.terms, self.term, self.child, pool.target)
        self.met_legacy_dependencies = False
        self._compiled: dict[int | bytes, _Compiled] = {}

    def term(self, node: Json) -> Term:
        """The meaning of a node of the pool."""
        if isinstance(node, bool):
            return self.terms.true if node else self.terms.false
        return (self._compiled.get(id(node)) or self._compile(node))[0]

    def keywords(self, node: Node) -> dict[str, Term]:
        """The same, as one term for each keyword that says something."""
        return (self._compiled.get(id(node)) or self._compile(node))[1]

    def child(self, node: Json) -> Term:
        """The meaning of a node that applies to a property or an item."""
        if self._recurses(node):
            return self.terms.lazy(self._identity(node), partial(self.term, node))
        return self.term(node)

    def _compile(self, node: Node) -> _Compiled:
        key = self._identity(node)
        compiled = self._compiled.get(key) or self._translate(node)
        self._compiled[key] = self._compiled[id(node)] = compiled
        return compiled

    def _identity(self, node: Node) -> int | bytes:
        """Most small subschemas differ only in their prose, and are translated once."""
        if "properties" in node or self.options.examples:
            return id(node)
        return spelling([entry for entry in node.items() if entry[0] in KEYWORDS])

    @stack_safe
    def _translate(self, node: Node) -> _Compiled:
        parts = {
            keyword: _KEYWORDS[keyword](self, value, node)
            for keyword, value in node.items()
            if keyword in _KEYWORDS
        }
        if "oneOf" in node:
            parts[EXCLUSIVE] = _no_two(self, node["oneOf"])
        if marks := self._marks(node, parts):
            parts[MARKS] = self.terms.all(marks)
        return self.terms.all(parts.values()), parts

    def _marks(self, node: Node, keywords: dict[str, Term]) -> list[Term]:
        terms = self.terms
        found = [terms.mark(Op.HINT, hint) for hint in _hints(node, self.options.examples)]
        if not self.options.open_objects:
            return found
        if not DECLARING.isdisjoint(node):
            found.append(terms.mark(Op.DECLARES, declaration_of(terms, node, keywords)))
        for keyword in ("not", "if"):
            if keyword in node:
                found.append(mark_possible(terms, self.term(node[keyword]), is_mention=True))
        if "contains" in node:
            held = terms.atom(Op.ITEMS, ARRAY, 0, self.child(node["contains"]))
            found.append(mark_possible(terms, held, is_mention=False))
        if "anyOf" in node:
            branches = [term for term in map(self.term, node["anyOf"]) if term.kinds & CONTAINERS]
            met = {term: None for pair in self.summaries.overlapping(branches) for term in pair}
            found += [mark_possible(terms, term, is_mention=False) for term in met]
        return found

    def _recurses(self, node: Json) -> bool:
        if not isinstance(node, dict):
            return False
        if "$ref" in node and self.pool.target(node["$ref"]).is_recursive:
            return True
        return not IN_PLACE_KEYWORDS.isdisjoint(node) and any(
            self._recurses(part) for path, part in subschemas(node) if path[0] in IN_PLACE_KEYWORDS
        )

    def conditional(self, test: Term, then: Term, otherwise: Term) -> Term:
        terms = self.terms
        if then is otherwise:
            return then
        return terms.any(
            [terms.all([terms.negate(test), otherwise]), terms.all([test.unmarked, then])]
        )

    def dependent(self, name: str, needs: Json) -> Term:
        terms = self.terms
        is_list = isinstance(needs, list)
        then = terms.all(map(terms.required, needs)) if is_list else self.term(needs)
        return self.conditional(terms.having(name, terms.true), then, terms.true)


def _hints(node: Node, with_examples: bool) -> list[Json]:
    hints = []
    if with_examples:
        examples = node.get("examples")
        hints += examples[:1] if isinstance(examples, list) else []
        hints += [node["default"]] if node.get("default") is not None else []
    if "format" in node and node["format"] in formats.SAMPLES:
        hints.append(formats.SAMPLES[node["format"]])
    return [(kind_of(hint), hint) for hint in hints if not kind_of(hint) & CONTAINERS]


def _type(compiler: Compiler, value: Json, node: Node) -> Term:
    terms, names = compiler.terms, [value] if isinstance(value, str) else value
    kind = terms.kind(sum({BY_NAME[name] for name in names}))
    if "integer" in names and "number" not in names:
        return terms.all([kind, terms.atom(Op.MULTIPLE, NUMBER, 1)])
    return kind


def _limit(kind: int, sign: int, is_exclusive: bool = False) -> "_Keyword":
    def limit(compiler: Compiler, value: Json, node: Node) -> Term:
        if kind != NUMBER and sign > 0 and value == 0:
            return compiler.terms.true
        return compiler.terms.limit(kind, sign, exact(value), is_exclusive)

    return limit


def _format(compiler: Compiler, name: Json, node: Node) -> Term:
    is_checked = compiler.options.formats and name in formats.SAMPLES
    names = (name, *formats.WIDER.get(name, ())) if is_checked else ()
    return compiler.terms.all(compiler.terms.atom(Op.FORMAT, STRING, name) for name in names)


def _prefix_items(compiler: Compiler, parts: Json, node: Node) -> Term:
    atom = partial(compiler.terms.atom, Op.ITEM, ARRAY)
    return compiler.terms.all([atom(i, compiler.child(part)) for i, part in enumerate(parts)])


def _items(compiler: Compiler, part: Json, node: Node) -> Term:
    first = len(node.get("prefixItems", ()))
    return compiler.terms.atom(Op.ITEMS, ARRAY, first, compiler.child(part))


def _contains(compiler: Compiler, part: Json, node: Node) -> Term:
    terms, item = compiler.terms, compiler.child(part).unmarked
    least = int(node.get("minContains", 1))
    enough = terms.atom(Op.CONTAINS, ARRAY, least, item) if least else terms.true
    if "maxContains" not in node:
        return enough
    too_many = terms.atom(Op.CONTAINS, ARRAY, int(node["maxContains"]) + 1, item)
    few = terms.any([terms.negate(terms.kind(ARRAY)), terms.negate(too_many)])
    return terms.all([enough, few])


def _properties(compiler: Compiler, parts: Json, node: Node) -> Term:
    atom = partial(compiler.terms.atom, Op.PROPERTY, OBJECT)
    return compiler.terms.all([atom(name, compiler.child(part)) for name, part in parts.items()])


def _pattern_properties(compiler: Compiler, parts: Json, node: Node) -> Term:
    return compiler.terms.all(
        compiler.terms.each(compiler.terms.names((), [pattern]), compiler.child(part))
        for pattern, part in parts.items()
    )


def _additional_properties(compiler: Compiler, part: Json, node: Node) -> Term:
    declared = compiler.terms.names(node.get("properties", ()), node.get("patternProperties", ()))
    return compiler.terms.each(compiler.terms.negate(declared), compiler.child(part))


def _property_names(compiler: Compiler, part: Json, node: Node) -> Term:
    return compiler.terms.each(compiler.terms.negate(compiler.child(part)), compiler.terms.false)


def _dependents(compiler: Compiler, table: Json, node: Node) -> Term:
    return compiler.terms.all([compiler.dependent(*entry) for entry in table.items()])


def _legacy_dependencies(compiler: Compiler, table: Json, node: Node) -> Term:
    compiler.met_legacy_dependencies = True
    return _dependents(compiler, table if compiler.options.legacy_dependencies else {}, node)


def _if(compiler: Compiler, test: Json, node: Node) -> Term:
    parts = (test, node.get("then", True), node.get("else", True))
    return compiler.conditional(*[compiler.term(part) for part in parts])


def _union(compiler: Compiler, branches: Json, node: Node) -> Term:
    return compiler.terms.any([compiler.term(branch) for branch in branches])


def _no_two(compiler: Compiler, branches: list[Json]) -> Term:
    terms = compiler.terms
    overlaps = compiler.summaries.overlapping([compiler.term(branch) for branch in branches])
    pairs = list(islice(overlaps, _MOST_OVERLAPS + 1))
    if len(pairs) > _MOST_OVERLAPS:
        raise OutOfBudget("a oneOf has too many branches that may overlap")
    return terms.all([terms.any(map(terms.negate, pair)) for pair in pairs])


_Keyword = Callable[[Compiler, Json, Node], Term]

# `then`, `else`, `minContains` and `maxContains` are read with the keyword that they serve.
_KEYWORDS: dict[str, _Keyword] = {
    "$ref": lambda c, reference, _: c.term(c.pool.target(reference).node),
    "type": _type,
    "const": lambda c, value, _: c.terms.enum([value]),
    "enum": lambda c, values, _: c.terms.enum(values),
    "minimum": _limit(NUMBER, 1),
    "maximum": _limit(NUMBER, -1),
    "exclusiveMinimum": _limit(NUMBER, 1, is_exclusive=True),
    "exclusiveMaximum": _limit(NUMBER, -1, is_exclusive=True),
    "multipleOf": lambda c, divisor, _: c.terms.atom(Op.MULTIPLE, NUMBER, exact(divisor)),
    "minLength": _limit(STRING, 1),
    "maxLength": _limit(STRING, -1),
    "pattern": lambda c, pattern, _: c.terms.atom(Op.PATTERN, STRING, pattern),
    "format": _format,
    "minItems": _limit(ARRAY, 1),
    "maxItems": _limit(ARRAY, -1),
    "uniqueItems": lambda c, is_on, _: c.terms.atom(Op.UNIQUE, ARRAY) if is_on else c.terms.true,
    "prefixItems": _prefix_items,
    "items": _items,
    "contains": _contains,
    "unevaluatedItems": lambda c, _, node: c.evaluated.rest_of_items(node),
    "minProperties": _limit(OBJECT, 1),
    "maxProperties": _limit(OBJECT, -1),
    "required": lambda c, names, _: c.terms.all(map(c.terms.required, names)),
    "properties": _properties,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": lambda c, _, node: c.evaluated.rest_of_properties(node),
    "propertyNames": _property_names,
    "dependentRequired": _dependents,
    "dependentSchemas": _dependents,
    "dependencies": _legacy_dependencies,
    "allOf": lambda c, parts, _: c.terms.all([c.term(part) for part in parts]),
    "anyOf": _union,
    "oneOf": _union,
    "not": lambda c, part, _: c.terms.negate(c.term(part)),
    "if": _if,
}
