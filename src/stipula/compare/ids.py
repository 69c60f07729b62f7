"""The ids of findings. Users store them in `accepted.toml`, so all that is hashed here is frozen.

An id hashes the subject, direction, rule and location, and the old and new constraints, whatever
their spelling. The names and phrases below only look like those of the prover and of messages:
those may change, and these may not.
"""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from stipula.compare.report import Finding, Identity
from stipula.compare.rewriting import subschemas_within
from stipula.compare.wording import Step, Wildcard
from stipula.contract.model import Direction
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.dialects import KEYWORDS
from stipula.schema.logic.kinds import BY_NAME, EVERY_KIND, exact
from stipula.schema.logic.terms import Op, Term, Terms
from stipula.schema.pool import Definition, Pool
from stipula.schema.traversal import SchemaNode, map_subschemas
from stipula.stack import stack_safe

EITHER_WAY = (
    "default-changed",
    "format-changed",
    "access-changed",
    "discriminator-changed",
    "xml-changed",
)
"""The rules that a definition reports once, in whichever direction it is first judged."""

# An edit that an earlier release could not decide, or took for harmless text, may be a break now.
_WEAKER_RULES = ("undecided", "same-on-the-wire")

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
_WILDCARDS = {Wildcard.ITEM: "[]", Wildcard.KEY: ".*"}
_write_sorted = json.JSONEncoder(sort_keys=True).encode
_write_unescaped = json.JSONEncoder(ensure_ascii=False).encode


class TypeSet(NamedTuple):
    """The types that a schema allows."""

    kinds: int
    is_integer: bool
    """Whether its numbers must be whole."""


Constraint = Term | TypeSet | JsonValue
"""What one version says about the aspect that an edit changed."""


def finding_id(identity: Identity, subject_kind: str) -> str:
    """Return the id that is the same in `diff`, and in `check` in any project."""
    if subject_kind == "definition" and identity.rule in EITHER_WAY:
        identity = identity._replace(direction="input")
    return _hash("", identity)


def qualified_id(contract: str, finding: Finding) -> str:
    """Return the id of a finding in one contract, which tells it from the same break in another."""
    return _hash(contract, _identity_of(finding))


def accepting_ids(contract: str, finding: Finding) -> list[str]:
    """List every id under which a team may have accepted this finding, with any release."""
    identity = _identity_of(finding)
    ids = [finding.id, _hash(contract, identity)]
    earlier = list(finding.facts.former)
    if finding.verdict == "breaking":
        earlier += [identity._replace(rule=rule) for rule in _WEAKER_RULES]
    for former in earlier:
        directions: list[Direction | None] = [former.direction]
        if former.rule in EITHER_WAY and not former.part:
            directions = ["input", "output"]
        for direction in directions:
            directed = former._replace(direction=direction)
            ids += [_hash("", directed), _hash(contract, directed)]
    return ids


def variant_key(steps: Iterable[Step], values: Iterable[JsonValue]) -> str:
    """Name the branch of a union whose tag, at `steps`, has these values."""
    path = ""
    for step in steps:
        if isinstance(step, Wildcard):
            path += _WILDCARDS[step]
        elif isinstance(step, int):
            path += f"[{step}]"
        else:
            path += f".{step}"
    name = path[1:] or '""'
    if path.startswith(("[", ".*")):
        name = f"value{path}"
    texts = []
    for value in values:
        text = _write_unescaped(value)
        if len(text) > 80:
            text = f"{text[:79]}…"
        texts.append(text)
    return f"{name} is {_join_alternatives(texts)}"


def text_fingerprint(pool: Pool, root: Definition) -> str:
    """Digest all the constraints of a schema as they are written. It need not compile."""
    return nodes_fingerprint(pool, [root.node])


def nodes_fingerprint(pool: Pool, nodes: Sequence[SchemaNode]) -> str:
    """Digest the constraints of some pooled subschemas, and of all that they use."""
    texts = []
    for path, keywords in subschemas_within(pool, nodes):
        texts.append(_write_sorted([path, _own_constraints(keywords)]))
    return _digest(sorted(texts))


class Fingerprints:
    """Makes digests of constraints that do not depend on how those are spelled."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._digests: dict[Term, str] = {}
        self._unformatted: dict[Term, Term] = {}

    def digest(self, constraint: Constraint) -> str:
        if isinstance(constraint, TypeSet):
            return _write(_name_types(constraint))
        if not isinstance(constraint, Term):
            return _write(constraint)
        term = constraint.unmarked
        if term not in self._digests:
            self._digests[term] = self._digest_term(term)
        return self._digests[term]

    def digest_without_formats(self, constraints: Sequence[Constraint]) -> list[str]:
        """Digest as if formats were not asserted, unless only formats tell old from new."""
        bare = []
        for constraint in constraints:
            if isinstance(constraint, Term):
                bare.append(self.digest(self._drop_formats(constraint.unmarked)))
            else:
                bare.append(self.digest(constraint))
        whole = [self.digest(constraint) for constraint in constraints]
        if len(set(bare)) < len(set(whole)):
            return whole
        return bare

    @stack_safe
    def _digest_term(self, term: Term) -> str:
        parts = [self.digest(part) for part in term.parts]
        if term.op in (Op.ALL, Op.ANY):
            parts.sort()
        masks = [_MASKS[term.kinds], _MASKS[term.always_true_for]]
        return _digest([_OPERATORS[term.op], *masks, _describe_data(term), parts])

    @stack_safe
    def _drop_formats(self, term: Term) -> Term:
        terms = self._terms
        if term.op is Op.FORMAT:
            return terms.true
        if not term.parts:
            return term
        if term not in self._unformatted:
            parts = [self._drop_formats(part) for part in term.parts]
            if term.op is Op.ALL:
                bare = terms.all(parts)
            elif term.op is Op.ANY:
                bare = terms.any(parts)
            elif term.op is Op.NOT:
                bare = terms.negate(parts[0])
            else:
                bare = terms.atom(term.op, term.kinds & ~term.always_true_for, term.data, *parts)
            self._unformatted[term] = bare
        return self._unformatted[term]


def _identity_of(finding: Finding) -> Identity:
    return Identity(
        finding.subject,
        finding.direction,
        finding.rule,
        finding.location,
        finding.facts.constraints,
        finding.part,
    )


def _hash(contract: str, identity: Identity) -> str:
    facts: JsonArray = [contract, *identity]
    if not identity.part:
        facts.pop()
    return sha256(_write_sorted(facts).encode()).hexdigest()[:12]


def _own_constraints(keywords: JsonObject) -> JsonObject:
    """Return a schema's constraints, with null in place of each subschema but true and false."""
    # Null is no schema, but this copy is only ever written as JSON.
    keep_if_boolean: Any = _keep_if_boolean
    shallow = map_subschemas(keywords, keep_if_boolean)
    assert isinstance(shallow, dict)
    return {name: value for name, value in shallow.items() if name in KEYWORDS and name != "$ref"}


def _keep_if_boolean(subschema: SchemaNode) -> bool | None:
    if isinstance(subschema, bool):
        return subschema
    return None


def _describe_data(term: Term) -> JsonValue:
    if term.op is Op.ENUM:
        return sorted(_write(value) for value in term.data.values())
    if term.op is Op.LIMIT:
        return [str(term.data.sign), str(term.data.bound), str(term.data.is_exclusive)]
    if term.op is Op.LAZY:
        return None
    return str(term.data)


def _type_names(kinds: int) -> list[str]:
    return [name for name in _TYPE_BITS if BY_NAME[name] & kinds]


def _mask_of(kinds: int) -> int:
    return sum(_TYPE_BITS[name] for name in _type_names(kinds))


_MASKS = [_mask_of(kinds) for kinds in range(EVERY_KIND + 1)]


def _name_types(types: TypeSet) -> str:
    names = _type_names(types.kinds)
    if types.is_integer:
        return _join_alternatives([name.replace("number", "integer") for name in names])
    if types.kinds == EVERY_KIND:
        return "any"
    return _join_alternatives(names)


def _join_alternatives(words: list[str]) -> str:
    if len(words) > 7:
        words = [*words[:6], f"{len(words) - 6} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _write(value: JsonValue) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(exact(value))
    return _write_sorted(value)


def _digest(facts: JsonArray) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()
