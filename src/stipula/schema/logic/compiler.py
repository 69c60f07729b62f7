"""Turns subschemas into terms, keyword by keyword."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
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
from stipula.schema.logic.open_objects import DECLARING, mark_possible, read_declaration
from stipula.schema.logic.summaries import Summaries
from stipula.schema.logic.terms import Hint, Op, Term, Terms
from stipula.schema.pool import Pool
from stipula.schema.traversal import IN_PLACE_KEYWORDS, SchemaNode, subschemas
from stipula.stack import stack_safe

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


class _Compiled(NamedTuple):
    whole: Term
    keywords: dict[str, Term]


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

    def term(self, node: SchemaNode) -> Term:
        """Compile a node of the pool."""
        if node is True:
            return self.terms.true
        if node is False:
            return self.terms.false
        compiled = self._compiled.get(id(node)) or self._compile(node)
        return compiled.whole

    def keywords(self, node: JsonObject) -> dict[str, Term]:
        """Compile a node into one term for each keyword that says something."""
        compiled = self._compiled.get(id(node)) or self._compile(node)
        return compiled.keywords

    def child(self, node: SchemaNode) -> Term:
        """Compile a node that applies to a property or an item, where recursion may start."""
        if isinstance(node, dict) and self._recurses(node):
            return self.terms.lazy(self._key_of(node), partial(self.term, node))
        return self.term(node)

    def conditional(self, test: Term, then: Term, otherwise: Term) -> Term:
        terms = self.terms
        if then is otherwise:
            return then
        if_false = terms.all([terms.negate(test), otherwise])
        if_true = terms.all([test.unmarked, then])
        return terms.any([if_false, if_true])

    def dependent(self, name: str, needs: list[str] | SchemaNode) -> Term:
        """Compile "if the object has `name`, then it has these names too, or fits this schema"."""
        terms = self.terms
        if isinstance(needs, list):
            then = terms.all(map(terms.required, needs))
        else:
            then = self.term(needs)
        return self.conditional(terms.having(name, terms.true), then, terms.true)

    def _compile(self, node: JsonObject) -> _Compiled:
        key = self._key_of(node)
        compiled = self._compiled.get(key) or self._translate(node)
        self._compiled[key] = compiled
        self._compiled[id(node)] = compiled
        return compiled

    def _key_of(self, node: JsonObject) -> int | bytes:
        """Key a small subschema by its keywords, since most differ only in their prose."""
        if "properties" in node or self.options.examples:
            return id(node)
        return spelling([(key, value) for key, value in node.items() if key in KEYWORDS])

    @stack_safe
    def _translate(self, node: JsonObject) -> _Compiled:
        keywords = {
            keyword: _KEYWORDS[keyword](self, value, node)
            for keyword, value in node.items()
            if keyword in _KEYWORDS
        }
        if "oneOf" in node:
            keywords[EXCLUSIVE] = _no_two(self, node["oneOf"])
        marks = [self.terms.mark(Op.HINT, hint) for hint in _hints(node, self.options.examples)]
        if self.options.open_objects:
            marks += self._open_object_marks(node, keywords)
        if marks:
            keywords[MARKS] = self.terms.all(marks)
        return _Compiled(self.terms.all(keywords.values()), keywords)

    def _open_object_marks(self, node: JsonObject, keywords: dict[str, Term]) -> list[Term]:
        terms = self.terms
        marks = []
        if not DECLARING.isdisjoint(node):
            marks.append(terms.mark(Op.DECLARES, read_declaration(terms, node, keywords)))
        for keyword in ("not", "if"):
            if keyword in node:
                marks.append(mark_possible(terms, self.term(node[keyword]), is_mention=True))
        if "contains" in node:
            any_item = terms.atom(Op.ITEMS, ARRAY, 0, self.child(node["contains"]))
            marks.append(mark_possible(terms, any_item, is_mention=False))
        if "anyOf" in node:
            # A value that takes one branch may also use the names of another that it satisfies.
            branches = [term for term in map(self.term, node["anyOf"]) if term.kinds & CONTAINERS]
            overlapping: dict[Term, None] = {}
            for pair in self.summaries.overlapping(branches):
                overlapping.update(dict.fromkeys(pair))
            marks += [mark_possible(terms, term, is_mention=False) for term in overlapping]
        return marks

    def _recurses(self, node: JsonObject) -> bool:
        """Tell whether `node` applies a recursive definition to its own value."""
        pending = [node]
        for part in pending:
            if "$ref" in part and self.pool.target(part["$ref"]).is_recursive:
                return True
            if IN_PLACE_KEYWORDS.isdisjoint(part):
                continue
            for path, inner in subschemas(part):
                if path[0] in IN_PLACE_KEYWORDS and isinstance(inner, dict):
                    pending.append(inner)
        return False


def _hints(node: JsonObject, with_examples: bool) -> list[Hint]:
    values = []
    if with_examples and isinstance(node.get("examples"), list):
        values += node["examples"][:1]
    if with_examples and node.get("default") is not None:
        values.append(node["default"])
    if "format" in node and node["format"] in formats.SAMPLES:
        values.append(formats.SAMPLES[node["format"]])
    return [Hint(kind_of(value), value) for value in values if not kind_of(value) & CONTAINERS]


_Keyword = Callable[[Compiler, Any, JsonObject], Term]
"""Compiles one keyword, given its value and the node that holds it."""


def _reference(compiler: Compiler, reference: str, node: JsonObject) -> Term:
    return compiler.term(compiler.pool.target(reference).node)


def _type(compiler: Compiler, names: str | list[str], node: JsonObject) -> Term:
    terms = compiler.terms
    if isinstance(names, str):
        names = [names]
    kind = terms.kind(sum({BY_NAME[name] for name in names}))
    if "integer" in names and "number" not in names:
        return terms.all([kind, terms.atom(Op.MULTIPLE, NUMBER, 1)])
    return kind


def _const(compiler: Compiler, value: JsonValue, node: JsonObject) -> Term:
    return compiler.terms.enum([value])


def _enum(compiler: Compiler, values: JsonArray, node: JsonObject) -> Term:
    return compiler.terms.enum(values)


def _limit(kind: int, sign: int, is_exclusive: bool = False) -> _Keyword:
    def compile_limit(compiler: Compiler, bound: float, node: JsonObject) -> Term:
        if kind != NUMBER and sign > 0 and bound == 0:  # every length is at least zero
            return compiler.terms.true
        return compiler.terms.limit(kind, sign, exact(bound), is_exclusive)

    return compile_limit


def _multiple_of(compiler: Compiler, divisor: float, node: JsonObject) -> Term:
    return compiler.terms.atom(Op.MULTIPLE, NUMBER, exact(divisor))


def _pattern(compiler: Compiler, pattern: str, node: JsonObject) -> Term:
    return compiler.terms.atom(Op.PATTERN, STRING, pattern)


def _format(compiler: Compiler, name: str, node: JsonObject) -> Term:
    terms = compiler.terms
    if not compiler.options.formats or name not in formats.SAMPLES:
        return terms.true
    # With the formats that it implies, a move to one of those is proved by logic alone.
    names = (name, *formats.WIDER.get(name, ()))
    return terms.all([terms.atom(Op.FORMAT, STRING, each) for each in names])


def _unique_items(compiler: Compiler, is_unique: bool, node: JsonObject) -> Term:
    if is_unique:
        return compiler.terms.atom(Op.UNIQUE, ARRAY)
    return compiler.terms.true


def _prefix_items(compiler: Compiler, parts: list[SchemaNode], node: JsonObject) -> Term:
    terms = compiler.terms
    atoms = []
    for index, part in enumerate(parts):
        atoms.append(terms.atom(Op.ITEM, ARRAY, index, compiler.child(part)))
    return terms.all(atoms)


def _items(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    first = len(node.get("prefixItems", ()))
    return compiler.terms.atom(Op.ITEMS, ARRAY, first, compiler.child(part))


def _contains(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    terms = compiler.terms
    item = compiler.child(part).unmarked
    least = int(node.get("minContains", 1))
    enough = terms.true
    if least:
        enough = terms.atom(Op.CONTAINS, ARRAY, least, item)
    if "maxContains" not in node:
        return enough
    too_many = terms.atom(Op.CONTAINS, ARRAY, int(node["maxContains"]) + 1, item)
    # An atom is true of other kinds, so its negation alone would demand an array.
    few_enough = terms.any([terms.negate(terms.kind(ARRAY)), terms.negate(too_many)])
    return terms.all([enough, few_enough])


def _unevaluated_items(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    return compiler.evaluated.rest_of_items(node)


def _required(compiler: Compiler, names: list[str], node: JsonObject) -> Term:
    return compiler.terms.all(map(compiler.terms.required, names))


def _properties(compiler: Compiler, parts: JsonObject, node: JsonObject) -> Term:
    terms = compiler.terms
    atoms = []
    for name, part in parts.items():
        atoms.append(terms.atom(Op.PROPERTY, OBJECT, name, compiler.child(part)))
    return terms.all(atoms)


def _pattern_properties(compiler: Compiler, parts: JsonObject, node: JsonObject) -> Term:
    terms = compiler.terms
    rules = []
    for pattern, part in parts.items():
        rules.append(terms.each(terms.names((), [pattern]), compiler.child(part)))
    return terms.all(rules)


def _additional_properties(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    terms = compiler.terms
    declared = terms.names(node.get("properties", ()), node.get("patternProperties", ()))
    return terms.each(terms.negate(declared), compiler.child(part))


def _unevaluated_properties(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    return compiler.evaluated.rest_of_properties(node)


def _property_names(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    terms = compiler.terms
    invalid_names = terms.negate(compiler.child(part))
    return terms.each(invalid_names, terms.false)


def _dependents(compiler: Compiler, table: JsonObject, node: JsonObject) -> Term:
    return compiler.terms.all([compiler.dependent(name, needs) for name, needs in table.items()])


def _legacy_dependencies(compiler: Compiler, table: JsonObject, node: JsonObject) -> Term:
    compiler.met_legacy_dependencies = True
    if not compiler.options.legacy_dependencies:
        return compiler.terms.true
    return _dependents(compiler, table, node)


def _all_of(compiler: Compiler, parts: list[SchemaNode], node: JsonObject) -> Term:
    return compiler.terms.all([compiler.term(part) for part in parts])


def _union(compiler: Compiler, branches: list[SchemaNode], node: JsonObject) -> Term:
    return compiler.terms.any([compiler.term(branch) for branch in branches])


def _no_two(compiler: Compiler, branches: list[SchemaNode]) -> Term:
    """Compile the half of `oneOf` that forbids a value to fit two branches."""
    terms = compiler.terms
    overlaps = compiler.summaries.overlapping([compiler.term(branch) for branch in branches])
    pairs = list(islice(overlaps, _MOST_OVERLAPS + 1))
    if len(pairs) > _MOST_OVERLAPS:
        raise OutOfBudget("a oneOf has too many branches that may overlap")
    return terms.all([terms.any(map(terms.negate, pair)) for pair in pairs])


def _not(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    return compiler.terms.negate(compiler.term(part))


def _if(compiler: Compiler, part: SchemaNode, node: JsonObject) -> Term:
    test = compiler.term(part)
    then = compiler.term(node.get("then", True))
    otherwise = compiler.term(node.get("else", True))
    return compiler.conditional(test, then, otherwise)


# `then`, `else`, `minContains` and `maxContains` are read with the keyword that they serve.
_KEYWORDS: dict[str, _Keyword] = {
    "$ref": _reference,
    "type": _type,
    "const": _const,
    "enum": _enum,
    "minimum": _limit(NUMBER, 1),
    "maximum": _limit(NUMBER, -1),
    "exclusiveMinimum": _limit(NUMBER, 1, is_exclusive=True),
    "exclusiveMaximum": _limit(NUMBER, -1, is_exclusive=True),
    "multipleOf": _multiple_of,
    "minLength": _limit(STRING, 1),
    "maxLength": _limit(STRING, -1),
    "pattern": _pattern,
    "format": _format,
    "minItems": _limit(ARRAY, 1),
    "maxItems": _limit(ARRAY, -1),
    "uniqueItems": _unique_items,
    "prefixItems": _prefix_items,
    "items": _items,
    "contains": _contains,
    "unevaluatedItems": _unevaluated_items,
    "minProperties": _limit(OBJECT, 1),
    "maxProperties": _limit(OBJECT, -1),
    "required": _required,
    "properties": _properties,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated_properties,
    "propertyNames": _property_names,
    "dependentRequired": _dependents,
    "dependentSchemas": _dependents,
    "dependencies": _legacy_dependencies,
    "allOf": _all_of,
    "anyOf": _union,
    "oneOf": _union,
    "not": _not,
    "if": _if,
}
