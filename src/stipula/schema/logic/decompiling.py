"""A term as a JSON Schema again, so that a compiled validator can evaluate it."""

import re
from fractions import Fraction

from stipula.documents.pointers import Json
from stipula.schema.linked import Schema, reference_to
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NAMES, NUMBER, OBJECT, STRING, each_kind
from stipula.schema.logic.terms import Limit, Op, Term
from stipula.stack import stack_safe

_COUNTED = {STRING: "Length", ARRAY: "Items", OBJECT: "Properties"}


def schema_of(term: Term) -> Schema:
    """Valid for exactly the values of which the term, without its marks, is true."""
    written: dict[Term, str] = {}
    definitions: dict[str, Json] = {}

    @stack_safe
    def node(term: Term) -> Json:
        term = term.unmarked
        if not (term.parts or term.op is Op.LAZY):
            return _leaf(term)
        if term not in written:  # shared parts are written once, and recursion ends
            written[term] = name = str(len(written))
            definitions[name] = compound(term)
        return {"$ref": reference_to(written[term])}

    def compound(term: Term) -> Json:
        if term.op is Op.LAZY:
            return {"allOf": [node(term.data())]}
        if term.op is Op.EACH:
            names, value = term.parts
            if not value.kinds:
                return {"propertyNames": {"not": node(names)}}
            return {"patternProperties": {f"^{_lookahead(names)}": node(value)}}
        parts = [node(part) for part in term.parts]
        match term.op:
            case Op.ALL | Op.ANY:
                return {"allOf" if term.op is Op.ALL else "anyOf": parts}
            case Op.NOT:
                return {"not": parts[0]}
            case Op.PROPERTY:
                return {"properties": {term.data: parts[0]}}
            case Op.ITEM:
                return {"prefixItems": [*[True] * term.data, parts[0]]}
            case Op.ITEMS:
                skipped = {"prefixItems": [True] * term.data} if term.data else {}
                return {**skipped, "items": parts[0]}
        return {"contains": parts[0], "minContains": term.data}

    return Schema({"allOf": [node(term)]}, definitions)


def _leaf(term: Term) -> Json:
    match term.op:
        case Op.ALL | Op.ANY:
            return term.op is Op.ALL
        case Op.KIND:
            return {"type": [NAMES[kind] for kind in each_kind(term.kinds)]}
        case Op.ENUM:
            return {"enum": list(term.data.values())}
        case Op.LIMIT:
            return _limit(term.data, EVERY_KIND & ~term.always_true_for)
        case Op.MULTIPLE:
            return {"multipleOf": _number(term.data)}
        case Op.REQUIRED:
            return {"required": [term.data]}
        case Op.UNIQUE:
            return {"uniqueItems": True}
    return {"pattern" if term.op is Op.PATTERN else "format": term.data}


def _limit(limit: Limit, kind: int) -> Json:
    end = "min" if limit.sign > 0 else "max"
    if kind != NUMBER:
        count = int(limit.bound) + limit.sign * limit.is_exclusive
        if count < 0:
            return end == "min" or {"not": {"type": NAMES[kind]}}
        return {end + _COUNTED[kind]: count}
    keyword = f"exclusive{end.title()}imum" if limit.is_exclusive else f"{end}imum"
    return {keyword: _number(limit.bound)}


def _number(number: int | Fraction) -> int | float:
    return number if isinstance(number, int) else float(number)


def _lookahead(names: Term) -> str:
    """Only a pattern can select properties, so lookaheads at a name's start do the logic."""
    match names.op:
        case Op.ALL:
            return "".join(map(_lookahead, names.parts))
        case Op.ANY if names.parts:
            return f"(?:{'|'.join(map(_lookahead, names.parts))})"
        case Op.NOT:
            return f"(?!{_lookahead(names.parts[0])})"
        case Op.PATTERN:
            return rf"(?=[\s\S]*?(?:{names.data}))"
        case Op.ENUM if names.kinds & STRING:
            texts = (name for name in names.data.values() if isinstance(name, str))
            escaped = (re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) for name in texts)
            return rf"(?=(?:{'|'.join(escaped)})(?![\s\S]))"
    return "" if names.kinds & STRING else r"(?=[^\s\S])"
