"""A term as a JSON Schema again, so that a compiled validator can evaluate it."""

import re

from stipula.documents.json_types import JsonObject
from stipula.schema.linked import Schema, reference_to
from stipula.schema.logic.kinds import (
    ARRAY,
    EVERY_KIND,
    NAMES,
    NUMBER,
    OBJECT,
    STRING,
    Exact,
    each_kind,
)
from stipula.schema.logic.terms import Limit, Op, Term
from stipula.schema.traversal import SchemaNode

_COUNTED = {STRING: "Length", ARRAY: "Items", OBJECT: "Properties"}
_PATTERN_SYNTAX = re.compile(r"[\\^$.*+?()[\]{}|]")
_NEVER = r"(?=[^\s\S])"


def schema_of(term: Term) -> Schema:
    """Write a schema that is valid for just the values of which the unmarked term is true."""
    writer = _Writer()
    root = {"allOf": [writer.refer_to(term)]}
    return Schema(root, writer.write_definitions())


class _Writer:
    """Makes a definition of each compound term, so shared parts are written once."""

    def __init__(self) -> None:
        self._names: dict[Term, str] = {}
        self._named: list[Term] = []

    def refer_to(self, term: Term) -> SchemaNode:
        term = term.unmarked
        if not term.parts and term.op is not Op.LAZY:
            return _write_leaf(term)
        if term not in self._names:
            self._names[term] = str(len(self._named))
            self._named.append(term)
        return {"$ref": reference_to(self._names[term])}

    def write_definitions(self) -> dict[str, JsonObject]:
        definitions = {}
        for term in self._named:  # which grows as parts are referred to
            definitions[self._names[term]] = self._write_compound(term)
        return definitions

    def _write_compound(self, term: Term) -> JsonObject:
        """Write a term that has parts as a schema, which refers to those parts."""
        if term.op is Op.LAZY:
            return {"allOf": [self.refer_to(term.data())]}
        if term.op is Op.EACH:
            names, value = term.parts
            if not value.kinds:
                return {"propertyNames": {"not": self.refer_to(names)}}
            return {"patternProperties": {f"^{_as_lookahead(names)}": self.refer_to(value)}}
        parts = [self.refer_to(part) for part in term.parts]
        match term.op:
            case Op.ALL:
                return {"allOf": parts}
            case Op.ANY:
                return {"anyOf": parts}
            case Op.NOT:
                return {"not": parts[0]}
            case Op.PROPERTY:
                return {"properties": {term.data: parts[0]}}
            case Op.ITEM:
                return {"prefixItems": [True] * term.data + parts}
            case Op.ITEMS if term.data:
                return {"prefixItems": [True] * term.data, "items": parts[0]}
            case Op.ITEMS:
                return {"items": parts[0]}
        return {"contains": parts[0], "minContains": term.data}


def _write_leaf(term: Term) -> SchemaNode:
    match term.op:
        case Op.ALL | Op.ANY:  # without parts, these are true and false
            return term.op is Op.ALL
        case Op.KIND:
            return {"type": [NAMES[kind] for kind in each_kind(term.kinds)]}
        case Op.ENUM:
            return {"enum": list(term.data.values())}
        case Op.LIMIT:
            return _write_limit(term.data, kind=EVERY_KIND & ~term.always_true_for)
        case Op.MULTIPLE:
            return {"multipleOf": _as_json(term.data)}
        case Op.REQUIRED:
            return {"required": [term.data]}
        case Op.UNIQUE:
            return {"uniqueItems": True}
        case Op.PATTERN:
            return {"pattern": term.data}
    return {"format": term.data}


def _write_limit(limit: Limit, kind: int) -> SchemaNode:
    end = "max"
    if limit.sign > 0:
        end = "min"
    if kind == NUMBER and limit.is_exclusive:
        return {f"exclusive{end.title()}imum": _as_json(limit.bound)}
    if kind == NUMBER:
        return {f"{end}imum": _as_json(limit.bound)}
    count = int(limit.bound)
    if limit.is_exclusive:
        count += limit.sign
    if count >= 0:
        return {end + _COUNTED[kind]: count}
    # No length is negative, so this limit admits all values of its kind, or none.
    if end == "min":
        return True
    return {"not": {"type": NAMES[kind]}}


def _as_json(number: Exact) -> int | float:
    if isinstance(number, int):
        return number
    return float(number)


def _as_lookahead(names: Term) -> str:
    """Write a term about names as lookaheads, since only a pattern can select properties."""
    match names.op:
        case Op.ALL:
            return "".join(map(_as_lookahead, names.parts))
        case Op.ANY if names.parts:
            alternatives = "|".join(map(_as_lookahead, names.parts))
            return f"(?:{alternatives})"
        case Op.NOT:
            return f"(?!{_as_lookahead(names.parts[0])})"
        case Op.PATTERN:
            return rf"(?=[\s\S]*?(?:{names.data}))"
        case Op.ENUM if names.kinds & STRING:
            texts = [name for name in names.data.values() if isinstance(name, str)]
            alternatives = "|".join(_PATTERN_SYNTAX.sub(r"\\\g<0>", text) for text in texts)
            return rf"(?=(?:{alternatives})(?![\s\S]))"
    # What is left only tells kinds apart, and every name is a string.
    if names.kinds & STRING:
        return ""
    return _NEVER
