"""What a schema accepts once values are written as text: "5" for 5, or an item for its list."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.messages import Part, is_form
from stipula.compare.kinds.openapi.spellings import (
    USUAL_SPELLINGS,
    Spelling,
    list_same_texts,
    spell_counts_up_to,
    spell_short_integers,
)
from stipula.contract.http import Parameter
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name, reference_to
from stipula.schema.traversal import SchemaNode, descendants
from stipula.serialising.forms import is_json_field
from stipula.serialising.styles import Encoding
from stipula.stack import stack_safe

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_STRING = {"type": "string"}
_SCALAR = {"type": ["string", "number", "boolean"]}
_MOST_DIGITS = 30


class _MemberWidening(NamedTuple):
    """One way to widen the items or the properties of a container."""

    label: str
    """It tells apart the copies that are made of one definition."""
    keywords: tuple[str, ...]
    widen: Callable[[SchemaNode, str], SchemaNode]
    """Takes the schema of a member, and its name if it has one."""


class TextWidening:
    """Adds to the receiver's schema only such values as it accepts once they are text."""

    def __init__(self, context: ComparisonContext, sent: Schema, accepted: Schema) -> None:
        self._context = context
        self._accepted = accepted
        self._copies: dict[str, SchemaNode] = {}
        # The chain never writes to its second table, so that need not be mutable.
        originals: Any = accepted.definitions
        self._definitions = ChainMap(self._copies, originals)
        self._listed_texts = [*_find_listed_texts(sent), *_find_listed_texts(accepted)]

    def widen_for(self, sender: Part) -> Schema:
        """Widen for the texts of `sender`. An encoding that changed is a finding of its own."""
        root = self._accepted.root
        if is_form(sender):
            widening = _MemberWidening(
                "fields", ("properties",), partial(self._widen_field, sender)
            )
            # No form can hold anything but an object.
            options = [self._widen_members(root, widening), {"not": {"type": "object"}}]
        elif isinstance(sender, Parameter):
            is_repeated = sender.encoding.explode and sender.location in ("query", "cookie")
            options = [self._widen_value(root, is_repeated=is_repeated, has_members=True)]
            if sender.location in ("path", "query"):
                options.append({"enum": ["", [], {}]})  # these are not written at all
        else:
            options = self._list_scalar_options(root, root)
        return replace(self._accepted, root={"anyOf": options}, definitions=self._definitions)

    def _widen_field(self, form: Part, node: SchemaNode, name: str) -> SchemaNode:
        encoding = form.encodings.get(name, Encoding("form", True))
        if is_json_field(encoding):
            return node
        # Only a style spreads an object into members. Without one it is a text of JSON.
        has_members = name in form.encodings and bool(encoding.style)
        is_repeated = encoding.explode or not encoding.style
        options = [self._widen_value(node, is_repeated=is_repeated, has_members=has_members)]
        if not has_members and self._includes(node, _STRING):
            options.append({"type": "object"})
        options.append({"const": []})  # it is as if the field were left out
        return {"anyOf": options}

    def _widen_value(self, node: SchemaNode, *, is_repeated: bool, has_members: bool) -> SchemaNode:
        """With `is_repeated`, an array is written as its items, each under the value's name."""
        keywords: tuple[str, ...] = ("items",)
        if has_members:
            keywords = ("items", "properties")
        widening = _MemberWidening(" ".join(keywords), keywords, self._widen_member)
        options = self._list_scalar_options(node, self._widen_members(node, widening))
        options = [{"anyOf": options}, *self._list_lone_item_options(node, is_repeated)]

        # A list of one is written as its item, and a longer one may be written as one string.
        item = {"allOf": [self._widen_scalar(node), _SCALAR]}
        options.append({"type": "array", "items": item, "minItems": 1, "maxItems": 1})
        if not is_repeated and self._includes(node, _STRING):
            options.append({"type": ["array", "object"]})
        return {"anyOf": options}

    def _list_lone_item_options(self, node: SchemaNode, is_repeated: bool) -> list[SchemaNode]:
        """Accept an item by itself wherever an array of that one item is accepted."""
        item_schemas = [part["items"] for part in self._parts_of(node) if "items" in part]
        items = {"allOf": item_schemas or [True]}
        if not self._includes(
            node, {"type": "array", "items": items, "minItems": 1, "maxItems": 1}
        ):
            return []
        scalar: JsonObject = dict(_SCALAR)
        any_strings = {"type": "array", "items": _STRING, "minItems": 1}
        if not (is_repeated or self._includes(node, any_strings)):
            scalar["pattern"] = "^[^,| \\t]*$"  # or it would be read as several items
        return [{"allOf": [self._widen_scalar(items), scalar]}]

    def _widen_member(self, node: SchemaNode, name: str) -> SchemaNode:
        """Whatever an item or a property is, it is written as one text."""
        if self._includes(node, _STRING):
            return True
        return self._widen_scalar(node)

    def _widen_scalar(self, node: SchemaNode) -> SchemaNode:
        return {"anyOf": self._list_scalar_options(node, node)}

    def _list_scalar_options(self, node: SchemaNode, itself: SchemaNode) -> list[SchemaNode]:
        """List `itself`, null, and the other spellings of the scalars that `node` accepts."""
        options: list[SchemaNode] = [itself, {"type": "null"}]
        for values, texts in (*USUAL_SPELLINGS, *self._spell_ranges(node)):
            if self._includes(node, texts):
                options.append(values)
            if self._includes(node, values):
                options.append(texts)
        for same_texts in self._listed_texts:
            if any(self._includes(node, {"const": value}) for value in same_texts):
                options.append({"enum": same_texts})
        return options

    def _spell_ranges(self, node: SchemaNode) -> list[Spelling]:
        """Spell the ranges of integers that the schema's own limits suggest."""
        lengths = set()
        limits: set[int] = set()
        for part in self._parts_of(node):
            if 0 < part.get("maxLength", 0) < _MOST_DIGITS:
                lengths.add(int(part["maxLength"]))
            for keyword in ("maximum", "exclusiveMaximum"):
                if 2 <= part.get(keyword, 0) < 10**_MOST_DIGITS:
                    limits.update((int(part[keyword]), int(part[keyword]) - 1))
        short = [spell_short_integers(length) for length in sorted(lengths)]
        return short + [spell_counts_up_to(limit) for limit in sorted(limits)]

    @stack_safe
    def _widen_members(self, node: SchemaNode, widening: _MemberWidening) -> SchemaNode:
        if isinstance(node, bool):
            return node
        node = dict(node)
        if "$ref" in node:
            target = definition_name(node["$ref"])
            copy = f"{target} with {widening.label} as text"
            if copy not in self._copies:
                self._copies[copy] = self._widen_members(self._definitions[target], widening)
            node["$ref"] = reference_to(copy)
        for keyword in _COMBINATORS:
            if keyword in node:
                node[keyword] = [self._widen_members(part, widening) for part in node[keyword]]
        widen = widening.widen
        if "items" in widening.keywords and "items" in node:
            node["items"] = widen(node["items"], "")
        if "properties" in widening.keywords:
            if "properties" in node:
                members = node["properties"].items()
                node["properties"] = {name: widen(member, name) for name, member in members}
            if isinstance(node.get("additionalProperties"), dict):
                node["additionalProperties"] = widen(node["additionalProperties"], "")
        return node

    def _parts_of(self, node: SchemaNode) -> list[JsonObject]:
        return in_place_subschemas(node, self._accepted.definitions, _COMBINATORS)

    def _includes(self, node: SchemaNode, values: SchemaNode) -> bool:
        """Tell whether a part of the receiver's schema is proved to accept all these values."""
        pool = self._context.pool
        narrow = pool.add(self._accepted.at(values))
        wide = pool.add(self._accepted.at(node))
        return all(answer.is_empty for answer in self._context.find_counterexamples(narrow, wide))


def _find_listed_texts(schema: Schema) -> Iterator[JsonArray]:
    """Yield each listed value that has a second spelling, together with that spelling."""
    for root in (schema.root, *(schema.definitions[name] for name in schema.reachable())):
        for _, keywords in descendants(root):
            values = list(keywords.get("enum", ()))
            if "const" in keywords:
                values.append(keywords["const"])
            for value in values:
                same_texts = list_same_texts(value)
                if len(same_texts) > 1:
                    yield same_texts
