"""The ids of findings. Users store them in `accepted.toml`, so all that is hashed here is frozen.

An id hashes the subject, direction, rule and location, and the old and new constraints, whatever
their spelling. The names and phrases below only look like those of the prover and of messages:
those may change, and these may not.
"""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from stipula.compare.report import Finding
from stipula.compare.wording import Step, Wildcard
from stipula.documents.pointers import Json
from stipula.schema.dialects import KEYWORDS
from stipula.schema.logic.kinds import BY_NAME, NUMBER, exact, kind_of
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.pool import Definition, Pool
from stipula.schema.traversal import descendants, map_subschemas
from stipula.stack import stack_safe

_OPERATORS = {
    Op.ALL: "ALL",
    Op.ANY: "ANY",
    Op.NOT: "NOT",
    Op.LAZY: "LAZY",
    Op.KIND: "KIND",
    Op.ENUM: "ENUM",
    Op.LIMIT: "LIMIT",
    Op.MULTIPLE: "MULTIPLE",
    Op.PATTERN: "PATTERN",
    Op.FORMAT: "FORMAT",
    Op.UNIQUE: "UNIQUE",
    Op.ITEM: "ITEM",
    Op.ITEMS: "ITEMS",
    Op.CONTAINS: "CONTAINS",
    Op.REQUIRED: "REQUIRED",
    Op.PROPERTY: "PROPERTY",
    Op.EACH: "EACH",
}
_TYPE_BITS = {"string": 1, "number": 2, "boolean": 4, "object": 16, "array": 32, "null": 8}
_MASKS = [sum(bit for name, bit in _TYPE_BITS.items() if BY_NAME[name] & n) for n in range(64)]
_STEPS: dict[Step, str] = {Wildcard.ITEM: "[]", Wildcard.KEY: ".*"}
# A definition reports these once, in whichever direction it is first judged.
EITHER_WAY = (
    "default-changed",
    "format-changed",
    "access-changed",
    "discriminator-changed",
    "xml-changed",
)
_canonical = json.JSONEncoder(sort_keys=True).encode


class TypeSet(NamedTuple):
    kinds: int
    is_integer: bool


def finding_id(finding: Finding, constraints: Json) -> str:
    """The same wherever the two versions are compared: by `diff`, or by `check` in any project."""
    is_either_way = finding.subject_kind == "definition" and finding.rule in EITHER_WAY
    return _id("", "input" if is_either_way else finding.direction, finding, constraints)


def qualified_id(contract: str, finding: Finding) -> str:
    """The id of a finding within one contract, which tells it from the same break in another."""
    return _id(contract, finding.direction, finding, finding.facts.constraints)


def _id(contract: str, direction: str | None, finding: Finding, constraints: Json) -> str:
    facts = [contract, finding.subject, direction, finding.rule, finding.location, constraints]
    facts += [finding.part] if finding.part else []
    return sha256(_canonical(facts).encode()).hexdigest()[:12]


def variant_key(steps: Iterable[Step], values: Iterable[Json]) -> str:
    """For the branch of a union whose tag, at `steps`, has these values."""
    path = "".join(_STEPS.get(s) or (f"[{s}]" if isinstance(s, int) else f".{s}") for s in steps)
    name = f"value{path}" if path.startswith(("[", ".*")) else path[1:] or '""'
    texts = (json.dumps(value, ensure_ascii=False) for value in values)
    return f"{name} is {_alternatives([t if len(t) <= 80 else f'{t[:79]}…' for t in texts])}"


class Fingerprints:
    """Digests of constraints that do not depend on spelling."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._known: dict[Term, str] = {}
        self._unformatted: dict[Term, Term] = {}

    def of(self, constraint: Term | TypeSet | Json) -> str:
        if not isinstance(constraint, Term):
            return _text(_types(constraint) if isinstance(constraint, TypeSet) else constraint)
        term = constraint.unmarked
        return self._known.get(term) or self._known.setdefault(term, self._of_term(term))

    @stack_safe
    def _of_term(self, term: Term) -> str:
        parts = [self.of(part) for part in term.parts]
        if term.op in (Op.ALL, Op.ANY):
            parts.sort()
        masks = _MASKS[term.kinds], _MASKS[term.always_true_for]
        return _digest([_OPERATORS[term.op], *masks, _detail(term), parts])

    def without_formats(self, constraints: Sequence[Term | TypeSet | Json]) -> list[str]:
        """As where formats are not asserted, unless they are all that tells old from new."""
        bare = [self.of(self._bare(c.unmarked) if isinstance(c, Term) else c) for c in constraints]
        whole = list(map(self.of, constraints))
        return bare if len(set(bare)) == len(set(whole)) else whole

    @stack_safe
    def _bare(self, term: Term) -> Term:
        terms = self._terms
        if not term.parts:
            return terms.true if term.op is Op.FORMAT else term
        if term not in self._unformatted:
            parts = [self._bare(part) for part in term.parts]
            if term.op in (Op.ALL, Op.ANY):
                bare = terms.all(parts) if term.op is Op.ALL else terms.any(parts)
            elif term.op is Op.NOT:
                bare = terms.negate(parts[0])
            else:
                bare = terms.atom(term.op, term.kinds & ~term.always_true_for, term.data, *parts)
            self._unformatted[term] = bare
        return self._unformatted[term]


def text_fingerprint(pool: Pool, root: Definition) -> str:
    """For schemas that may not compile: all their constraints as written, less references."""
    parts = (part for one in (root, *pool.closure(root)) for part in descendants(one.node))
    return _digest(sorted(_text([path, _own_constraints(part)]) for path, part in parts))


def _own_constraints(node: dict[str, Json]) -> Json:
    shallow = map_subschemas(node, lambda part: part if isinstance(part, bool) else None)
    return {key: value for key, value in shallow.items() if key in KEYWORDS and key != "$ref"}


def _detail(term: Term) -> Json:
    if term.op is Op.ENUM:
        return sorted(map(_text, term.data.values()))
    if term.op is Op.LIMIT:
        return [str(fact) for fact in (term.data.sign, term.data.bound, term.data.is_exclusive)]
    return None if term.op is Op.LAZY else str(term.data)


def _types(types: TypeSet) -> str:
    names = [name for name in _TYPE_BITS if BY_NAME[name] & types.kinds]
    if types.is_integer:
        return _alternatives(["integer" if name == "number" else name for name in names])
    return "any" if len(names) == len(_TYPE_BITS) else _alternatives(names)


def _alternatives(words: list[str]) -> str:
    words = [*words[:6], f"{len(words) - 6} more"] if len(words) > 7 else words
    return f"{', '.join(words[:-1])} or {words[-1]}" if words[1:] else "".join(words)


def _text(value: Json) -> str:
    is_number = isinstance(value, int | float) and kind_of(value) == NUMBER
    return str(exact(value)) if is_number else json.dumps(value, sort_keys=True)


def _digest(facts: Json) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()
