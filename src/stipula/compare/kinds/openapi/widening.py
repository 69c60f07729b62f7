"""What a schema accepts once values are written as text: "5" for 5, or an item for its list."""

import json
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.messages import Part
from stipula.contract.http import Content, Parameter
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name, reference_to
from stipula.schema.traversal import descendants
from stipula.serialising.forms import is_json_field
from stipula.serialising.media import syntax_of
from stipula.serialising.styles import Encoding
from stipula.stack import stack_safe

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_INTEGER, _STRING = {"type": "integer"}, {"type": "string"}
# Sets of values, and the strings that spell them.
_SPELLINGS: list[tuple[Json, Json]] = [
    (
        {"type": "number"},
        _STRING | {"pattern": r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$"},
    ),
    (_INTEGER, _STRING | {"pattern": "^(0|-?[1-9][0-9]*)$"}),
    (_INTEGER | {"minimum": 0}, _STRING | {"pattern": "^(0|[1-9][0-9]*)$"}),
    (_INTEGER | {"minimum": 1}, _STRING | {"pattern": "^[1-9][0-9]*$"}),
    ({"const": 0}, {"const": "0"}),
    ({"const": None}, {"const": ""}),
    ({"type": "boolean"}, {"enum": ["true", "false"]}),
]


class TextWidening:
    """Adds to the receiver's schema only such values as it accepts once they are text."""

    def __init__(self, context: ComparisonContext, sent: Schema, accepted: Schema) -> None:
        self._context, self._accepted = context, accepted
        self._added: dict[str, Json] = {}
        self._definitions = ChainMap(self._added, accepted.definitions)  # type: ignore[arg-type]
        self._listed = [value for schema in (sent, accepted) for value in _listed(schema)]

    def of(self, sender: Part) -> Schema:
        """For the texts of `sender`. An encoding that changed is a finding of its own."""
        root = self._accepted.root
        if is_form(sender):
            fields = self._members(root, "fields", partial(self._field, sender))
            root = {"anyOf": [fields, {"not": {"type": "object"}}]}  # no form can hold those
        elif isinstance(sender, Parameter):
            is_repeated = sender.encoding.explode and sender.location in ("query", "cookie")
            unwritten = [{"enum": ["", [], {}]}] if sender.location in ("path", "query") else []
            root = {"anyOf": [self._value(root, is_repeated), *unwritten]}
        else:
            root = self._scalar(root)
        return replace(self._accepted, root=root, definitions=self._definitions)

    def _field(self, form: Part, node: Json, name: str) -> Json:
        encoding = form.encodings.get(name, Encoding("form", True))
        if is_json_field(encoding):
            return node
        has_members = name in form.encodings and bool(encoding.style)  # or an object is JSON
        widened = self._value(node, encoding.explode or not encoding.style, has_members)
        as_json = [{"type": "object"}] if not has_members and self._includes(node, _STRING) else []
        return {"anyOf": [widened, *as_json, {"const": []}]}  # the last is as if it were left out

    def _member(self, node: Json) -> Json:
        """Whatever an item or a property is, it is written as one text."""
        return True if self._includes(node, _STRING) else self._scalar(node)

    def _value(self, node: Json, is_repeated: bool, has_members: bool = True) -> Json:
        """`is_repeated`: an array is written as its items, each under the name."""
        keywords = ("items", "properties") if has_members else ("items",)
        inner = self._members(
            node, " ".join(keywords), lambda part, _: self._member(part), keywords
        )
        options = [self._scalar(node, inner)]
        parts = in_place_subschemas(node, self._accepted.definitions, _COMBINATORS)
        items = {"allOf": [one["items"] for one in parts if "items" in one] or [True]}
        if self._includes(node, {"type": "array", "items": items, "minItems": 1, "maxItems": 1}):
            is_safe = is_repeated or self._includes(
                node, {"type": "array", "items": _STRING, "minItems": 1}
            )
            scalar = {"type": ["string", "number", "boolean"]}
            undivided = {} if is_safe else {"pattern": "^[^,| \\t]*$"}
            options.append({"allOf": [self._scalar(items), scalar | undivided]})
        # A list of one is written as its item, and a longer one may be one string.
        item = {"allOf": [self._scalar(node), {"type": ["string", "number", "boolean"]}]}
        options.append({"type": "array", "items": item, "minItems": 1, "maxItems": 1})
        if not is_repeated and self._includes(node, _STRING):
            options.append({"type": ["array", "object"]})
        return {"anyOf": options}

    def _scalar(self, node: Json, own: Json = None) -> Json:
        options = [node if own is None else own, {"type": "null"}]
        parts = in_place_subschemas(node, self._accepted.definitions, _COMBINATORS)
        lengths = {int(one["maxLength"]) for one in parts if 0 < one.get("maxLength", 0) < 30}
        bounds = (
            one[key] for one in parts for key in ("maximum", "exclusiveMaximum") if key in one
        )
        limits = {int(bound) - step for bound in bounds if 2 <= bound < 10**30 for step in (0, 1)}
        ranges = [*map(_short_integers, sorted(lengths)), *map(_counts_up_to, sorted(limits))]
        for values, texts in (*_SPELLINGS, *ranges):
            options += [values] if self._includes(node, texts) else []
            options += [texts] if self._includes(node, values) else []
        for spellings in map(_spellings, self._listed):
            if any(self._includes(node, {"const": one}) for one in spellings):
                options.append({"enum": spellings})
        return {"anyOf": options}

    @stack_safe
    def _members(
        self,
        node: Json,
        label: str,
        widen: Callable[[Json, str], Json],
        keywords: tuple[str, ...] = ("properties",),
    ) -> Json:
        """`node` with each of its items or properties widened."""
        if not isinstance(node, dict):
            return node
        node = dict(node)
        if "$ref" in node:
            target = definition_name(node["$ref"])
            if (name := f"{target} with {label} as text") not in self._added:
                self._added[name] = self._members(self._definitions[target], label, widen, keywords)
            node["$ref"] = reference_to(name)
        for keyword in (one for one in _COMBINATORS if one in node):
            node[keyword] = [self._members(one, label, widen, keywords) for one in node[keyword]]
        if "items" in keywords and "items" in node:
            node["items"] = widen(node["items"], "")
        if "properties" in keywords and "properties" in node:
            node["properties"] = {key: widen(one, key) for key, one in node["properties"].items()}
        if "properties" in keywords and isinstance(node.get("additionalProperties"), dict):
            node["additionalProperties"] = widen(node["additionalProperties"], "")
        return node

    def _includes(self, node: Json, values: Json) -> bool:
        pool, at = self._context.pool, self._accepted.at
        answers = self._context.counterexamples(pool.add(at(values)), pool.add(at(node)))
        return all(answer.is_empty for answer in answers)


def _short_integers(length: int) -> tuple[Json, Json]:
    """Those that are written with at most so many characters."""
    values = _INTEGER | {"minimum": 1 - 10 ** (length - 1), "maximum": 10**length - 1}
    return values, _SPELLINGS[1][1] | {"maxLength": length}


def _counts_up_to(most: int) -> tuple[Json, Json]:
    """From 1 on: those with fewer digits, and those that first differ by a lower digit."""
    digits = str(most)
    options = [digits, *[f"[1-9][0-9]{{0,{len(digits) - 2}}}"] * (most > 9)]
    for index, digit in enumerate(map(int, digits)):
        if digit > (lowest := int(index == 0)):
            options.append(
                f"{digits[:index]}[{lowest}-{digit - 1}][0-9]{{{len(digits) - index - 1}}}"
            )
    return _INTEGER | {"minimum": 1, "maximum": most}, _STRING | {
        "pattern": f"^({'|'.join(options)})$"
    }


def _listed(schema: Schema) -> Iterator[Json]:
    """The values that it names anywhere, if they have a second spelling."""
    for root in (schema.root, *(schema.definitions[name] for name in schema.reachable())):
        for _, node in descendants(root):
            values = [*node.get("enum", ()), *([node["const"]] if "const" in node else [])]
            yield from (value for value in values if len(_spellings(value)) > 1)


def _spellings(value: Json) -> list[Json]:
    """The values that are written as the same text: 5 and "5"."""
    if isinstance(value, int | float):
        return [value, json.dumps(value)]
    with suppress(ValueError, TypeError):
        if (
            isinstance(read := json.loads(value), int | float)
            and json.dumps(read, allow_nan=False) == value
        ):
            return [value, read]
    return [value]


def is_form(part: Part) -> bool:
    media_type = part.media_type if isinstance(part, Content) else part.encoding.media_type
    return syntax_of(media_type or "") in ("form", "multipart")
