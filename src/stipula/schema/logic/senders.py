"""The open-object policy: in an open object, a sender uses only names that its schema declares.

Closing each object would empty an `allOf` and change a `oneOf`. So a schema keeps its meaning,
and carries marks. The search gathers the marks of all subschemas that apply to one object, and
only then limits its names. Negation drops marks, so a receiver is always judged exactly.

- DECLARES holds the names of one subschema.
- MAY holds a subschema that might apply too, such as another branch of an `anyOf`. A value may use
  its names if it satisfies it, or, for a mere mention under `not` or `if`, regardless.
- HINT holds a value to try first.

Wherever it is in doubt, this lets the sender send more, never less.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from stipula.documents.pointers import Json
from stipula.schema import formats
from stipula.schema.logic.kinds import ARRAY, CONTAINERS, kind_of
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.patterns import search

if TYPE_CHECKING:
    from stipula.schema.logic.compiler import Compiler, Node

_NAMING = ("properties", "required", "dependentRequired", "dependentSchemas", "dependencies")
_MAPPING = ("additionalProperties", "unevaluatedProperties", "propertyNames")
_DECLARING = frozenset({*_NAMING, *_MAPPING, "patternProperties", "minProperties"})
_HOLDERS = (Op.PROPERTY, Op.EACH, Op.ITEM, Op.ITEMS, Op.CONTAINS)


class Declaration(NamedTuple):
    names: tuple[str, ...]
    patterns: tuple[str, ...]
    lists_properties: bool
    is_map: bool
    """It constrains extra names or their values, so it knows of them."""
    least: int

    def covers(self, name: str) -> bool:
        return self.is_map or name in self.names or any(search(p, name) for p in self.patterns)


class Companion(NamedTuple):
    """A subschema that might apply, with all that it says in place."""

    term: Term
    is_mention: bool
    declarations: tuple[Declaration, ...]
    holders: tuple[Term, ...]
    """Its atoms whose properties or items carry marks."""


def marks(compiler: "Compiler", node: "Node", keywords: Mapping[str, Term]) -> list[Term]:
    terms = compiler.terms
    found = [terms.mark(Op.HINT, hint) for hint in _hints(node, compiler.reading.examples)]
    if not compiler.reading.open_objects:
        return found
    if not _DECLARING.isdisjoint(node):
        found.append(terms.mark(Op.DECLARES, _declaration(terms, node, keywords)))
    for keyword in ("not", "if"):
        if keyword in node:
            found.append(may(terms, compiler.term(node[keyword]), is_mention=True))
    if "contains" in node:
        held = terms.atom(Op.ITEMS, ARRAY, 0, compiler.child(node["contains"]))
        found.append(may(terms, held, is_mention=False))
    if "anyOf" in node:
        branches = [term for term in map(compiler.term, node["anyOf"]) if term.kinds & CONTAINERS]
        met = {term: None for pair in compiler.outlines.overlapping(branches) for term in pair}
        found += [may(terms, term, is_mention=False) for term in met]
    return found


def may(terms: Terms, term: Term, is_mention: bool) -> Term:
    return terms.true if term.plain is term else terms.mark(Op.MAY, is_mention, term)


def companion(term: Term, is_mention: bool) -> Companion:
    term = term.data() if term.op is Op.LAZY else term
    reached, seen = [term], {term}
    for inner in reached:
        if inner.op in (Op.ALL, Op.ANY, Op.MAY, Op.LAZY):
            parts = (inner.data(),) if inner.op is Op.LAZY else inner.parts
            reached += [part for part in parts if part.plain is not part and part not in seen]
            seen.update(parts)
    declarations = tuple(inner.data for inner in reached if inner.op is Op.DECLARES)
    holders = tuple(inner for inner in reached if inner.op in _HOLDERS)
    return Companion(term, is_mention, declarations, holders)


def is_open(declarations: Iterable[Declaration]) -> bool:
    """Whether the policy limits the names of an object to which these certainly apply."""
    declarations = list(declarations)
    names = {name for declaration in declarations for name in declaration.names}
    return any(one.lists_properties for one in declarations) and not any(
        one.is_map or one.least > len(names) for one in declarations
    )


def _declaration(terms: Terms, node: "Node", keywords: Mapping[str, Term]) -> Declaration:
    names = [name for keyword in _NAMING for name in node.get(keyword, ())]
    for keyword in ("dependentRequired", "dependencies"):
        lists = (needs for needs in node.get(keyword, {}).values() if isinstance(needs, list))
        names += [name for needs in lists for name in needs]
    return Declaration(
        tuple(dict.fromkeys(names)),
        tuple(node.get("patternProperties", ())),
        "properties" in node,
        any(keywords[keyword].plain is not terms.true for keyword in _MAPPING if keyword in node),
        int(node.get("minProperties", 0)),
    )


def _hints(node: "Node", with_examples: bool) -> list[Json]:
    hints = []
    if with_examples:
        examples = node.get("examples")
        hints += examples[:1] if isinstance(examples, list) else []
        hints += [node["default"]] if node.get("default") is not None else []
    if "format" in node and node["format"] in formats.SAMPLES:
        hints.append(formats.SAMPLES[node["format"]])
    return [(kind_of(hint), hint) for hint in hints if not kind_of(hint) & CONTAINERS]
