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
from typing import NamedTuple

from stipula.documents.json_types import JsonObject
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.patterns import search

_NAMING = ("properties", "required", "dependentRequired", "dependentSchemas", "dependencies")
_MAPPING = ("additionalProperties", "unevaluatedProperties", "propertyNames")
DECLARING = frozenset({*_NAMING, *_MAPPING, "patternProperties", "minProperties"})
_HOLDERS = (Op.PROPERTY, Op.EACH, Op.ITEM, Op.ITEMS, Op.CONTAINS)


class Declaration(NamedTuple):
    """The names that one subschema knows of."""

    names: tuple[str, ...]
    patterns: tuple[str, ...]
    lists_properties: bool
    is_map: bool
    """It constrains extra names or their values, so it knows of them all."""
    min_properties: int

    def covers(self, name: str) -> bool:
        if self.is_map or name in self.names:
            return True
        return any(search(pattern, name) for pattern in self.patterns)


class PossibleSubschema(NamedTuple):
    """A subschema that might apply, with all that it says in place."""

    term: Term
    is_mention: bool
    declarations: tuple[Declaration, ...]
    holders: tuple[Term, ...]
    """Its atoms whose properties or items carry marks."""

    def covers(self, name: str) -> bool:
        return any(declaration.covers(name) for declaration in self.declarations)


def mark_possible(terms: Terms, term: Term, is_mention: bool) -> Term:
    """Make the mark that says that `term` might apply. One without marks has nothing to add."""
    if not term.is_marked:
        return terms.true
    return terms.mark(Op.MAY, is_mention, term)


def read_possible_subschema(term: Term, is_mention: bool) -> PossibleSubschema:
    """Gather the marks of a term that might apply, from all its branches."""
    if term.op is Op.LAZY:
        term = term.data()
    reached = [term]
    seen = {term}
    for inner in reached:
        if inner.op is Op.LAZY:
            parts: tuple[Term, ...] = (inner.data(),)
        elif inner.op in (Op.ALL, Op.ANY, Op.MAY):
            parts = inner.parts
        else:
            continue
        reached += [part for part in parts if part.is_marked and part not in seen]
        seen.update(parts)
    declarations = tuple(inner.data for inner in reached if inner.op is Op.DECLARES)
    holders = tuple(inner for inner in reached if inner.op in _HOLDERS)
    return PossibleSubschema(term, is_mention, declarations, holders)


def is_open(declarations: Iterable[Declaration]) -> bool:
    """Tell whether the policy limits the names of an object to which these certainly apply."""
    names: set[str] = set()
    lists_properties = False
    min_properties = 0
    for declaration in declarations:
        if declaration.is_map:
            return False
        names.update(declaration.names)
        lists_properties |= declaration.lists_properties
        min_properties = max(min_properties, declaration.min_properties)
    # An object that needs more members than it has names for expects other names.
    return lists_properties and min_properties <= len(names)


def read_declaration(terms: Terms, node: JsonObject, keywords: Mapping[str, Term]) -> Declaration:
    """Read what `node` declares. `keywords` has the term of each of its keywords."""
    names: list[str] = []
    for keyword in _NAMING:
        names += node.get(keyword, ())
    for keyword in ("dependentRequired", "dependencies"):
        for needs in node.get(keyword, {}).values():
            if isinstance(needs, list):
                names += needs
    mapping_terms = [keywords[keyword] for keyword in _MAPPING if keyword in node]
    return Declaration(
        names=tuple(dict.fromkeys(names)),
        patterns=tuple(node.get("patternProperties", ())),
        lists_properties="properties" in node,
        is_map=any(term.unmarked is not terms.true for term in mapping_terms),
        min_properties=int(node.get("minProperties", 0)),
    )
