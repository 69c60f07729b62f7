"""Digests of constraints that do not depend on spelling, for the ids of findings."""

import json
from hashlib import sha256

from stipula.documents.pointers import Json
from stipula.schema.dialects import KEYWORDS
from stipula.schema.logic.kinds import NUMBER, exact, kind_of
from stipula.schema.logic.terms import Op, Term
from stipula.schema.pool import Definition, Pool
from stipula.schema.traversal import descendants, map_subschemas


class Fingerprints:
    def __init__(self) -> None:
        self._known: dict[Term, str] = {}

    def of(self, constraint: Term | Json) -> str:
        if not isinstance(constraint, Term):
            return _text(constraint)
        term = constraint.plain
        if term not in self._known:
            parts = [self.of(part) for part in term.parts]
            if term.op in (Op.ALL, Op.ANY):
                parts.sort()
            facts = [term.op.name, term.kinds, term.sure, _detail(term), parts]
            self._known[term] = _digest(facts)
        return self._known[term]

    def of_text(self, pool: Pool, root: Definition) -> str:
        """For schemas that may not compile: all their constraints as written, less references."""
        nodes = (definition.node for definition in (root, *pool.closure(root)))
        return _digest(
            sorted(
                _text([path, _own_constraints(part)])
                for node in nodes
                for path, part in descendants(node)
            )
        )


def _own_constraints(node: dict[str, Json]) -> Json:
    shallow = map_subschemas(node, lambda part: part if isinstance(part, bool) else None)
    return {key: value for key, value in shallow.items() if key in KEYWORDS and key != "$ref"}


def _detail(term: Term) -> Json:
    if term.op is Op.ENUM:
        return sorted(map(_text, term.data.values()))
    if term.op is Op.LIMIT:
        return [str(fact) for fact in term.data]
    return None if term.op is Op.LAZY else str(term.data)


def _text(value: Json) -> str:
    is_number = isinstance(value, int | float) and kind_of(value) == NUMBER
    return str(exact(value)) if is_number else json.dumps(value, sort_keys=True)


def _digest(facts: Json) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()
