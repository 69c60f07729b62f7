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

from stipula.documents.pointers import Json
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.patterns import search

_NAMING = ("properties", "required", "dependentRequired", "dependentSchemas", "dependencies")
_MAPPING = ("additionalProperties", "unevaluatedProperties", "propertyNames")
DECLARING = frozenset({*_NAMING, *_MAPPING, "patternProperties", "minProperties"})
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


class PossibleSubschema(NamedTuple):
    """A subschema that might apply, with all that it says in place."""

    term: Term
    is_mention: bool
    declarations: tuple[Declaration, ...]
    holders: tuple[Term, ...]
    """Its atoms whose properties or items carry marks."""


def mark_possible(terms: Terms, term: Term, is_mention: bool) -> Term:
    return terms.true if term.unmarked is term else terms.mark(Op.MAY, is_mention, term)


def possible_subschema(term: Term, is_mention: bool) -> PossibleSubschema:
    term = term.data() if term.op is Op.LAZY else term
    reached, seen = [term], {term}
    for inner in reached:
        if inner.op in (Op.ALL, Op.ANY, Op.MAY, Op.LAZY):
            parts = (inner.data(),) if inner.op is Op.LAZY else inner.parts
            reached += [part for part in parts if part.unmarked is not part and part not in seen]
            seen.update(parts)
    declarations = tuple(inner.data for inner in reached if inner.op is Op.DECLARES)
    holders = tuple(inner for inner in reached if inner.op in _HOLDERS)
    return PossibleSubschema(term, is_mention, declarations, holders)


def is_open(declarations: Iterable[Declaration]) -> bool:
    """Whether the policy limits the names of an object to which these certainly apply."""
    declarations = list(declarations)
    names = {name for declaration in declarations for name in declaration.names}
    return any(one.lists_properties for one in declarations) and not any(
        one.is_map or one.least > len(names) for one in declarations
    )


def declaration_of(
    terms: Terms, node: dict[str, Json], keywords: Mapping[str, Term]
) -> Declaration:
    names = [name for keyword in _NAMING for name in node.get(keyword, ())]
    for keyword in ("dependentRequired", "dependencies"):
        lists = (needs for needs in node.get(keyword, {}).values() if isinstance(needs, list))
        names += [name for needs in lists for name in needs]
    return Declaration(
        tuple(dict.fromkeys(names)),
        tuple(node.get("patternProperties", ())),
        "properties" in node,
        any(
            keywords[keyword].unmarked is not terms.true for keyword in _MAPPING if keyword in node
        ),
        int(node.get("minProperties", 0)),
    )
