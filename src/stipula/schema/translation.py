"""Restates one schema, as it is written in any dialect, in draft 2020-12."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import escape_token
from stipula.schema.chains import Edge
from stipula.schema.checks import find_form_fault, malformed_keywords
from stipula.schema.dialects import (
    DEFINITION_KEYWORDS,
    DIALECTS,
    DRAFT_2020,
    Dialect,
    dialect_named,
)
from stipula.schema.drafts import hide_contains, respell_bounds
from stipula.schema.linked import IGNORED, UNREAD, reference_to
from stipula.schema.loose_patterns import usable_pattern
from stipula.schema.resources import DynamicScope, Resource, Resources, UnresolvedError
from stipula.schema.traversal import (
    IN_PLACE_KEYWORDS,
    LIST_KEYWORDS,
    MAP_KEYWORDS,
    SCHEMA_KEYWORDS,
    SchemaNode,
)

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_HOLDS_SCHEMAS = SCHEMA_KEYWORDS | LIST_KEYWORDS | MAP_KEYWORDS | {"additionalItems"}
# A node with none of these is translated by copying and respelling it, as most leaves are.
_NEEDS_WORK = _HOLDS_SCHEMAS | {*_REFERENCES, "pattern"}


class LinkFault(NamedTuple):
    """A defect in a schema, and the definition that holds it."""

    rule: str
    message: str
    place: Place
    definition: str
    outside_reference: str | None = None
    """For a reference to a URL or a file that is not at hand, this is its text."""


class NotedNode(NamedTuple):
    """A translated node that has one of the keywords which the linker's caller asked about."""

    definition: str
    node: JsonObject
    place: Place


class Context(NamedTuple):
    """All that bears on the meaning of a subschema, beside its text."""

    resource: Resource
    scope: DynamicScope
    depth: int = 0
    """How many subschemas down it stands in its definition."""
    in_place: bool = True
    """Whether it applies to the same value as its definition."""
    is_well_formed: bool = True

    def place(self, pointer: str) -> Place:
        return Place(self.resource.place.document, pointer)


NameTarget = Callable[[str, str, Place, Context], str]
"""Names the definition that a reference leads to, given its keyword, its text and its place."""


@dataclass(slots=True)
class Translation:
    """Translates one definition, and collects its references and faults on the way.

    A fault never stops it. The defective keyword moves to the annotation `UNREAD`, so the result
    is always well formed.
    """

    definition: str
    resources: Resources
    name_target: NameTarget
    noted_keywords: frozenset[str]
    edges: list[Edge] = field(default_factory=list)
    faults: list[LinkFault] = field(default_factory=list)
    noted: list[NotedNode] = field(default_factory=list)

    def run(self, written: JsonValue, place: Place, context: Context) -> SchemaNode:
        if not self._has_known_dialect(context.resource):
            return {UNREAD: {"": written}}
        if not self._is_well_formed(written, place, context.resource):
            context = context._replace(is_well_formed=False)
        return self._translate(written, place.pointer, context)

    def _report(self, rule: str, message: str, place: Place, outside: str | None = None) -> None:
        self.faults.append(LinkFault(rule, message, place, self.definition, outside))

    def _has_known_dialect(self, resource: Resource) -> bool:
        declared = resource.declared
        if declared is None or dialect_named(declared):
            return True
        known = ", ".join(dialect.name for dialect in DIALECTS)
        message = f"$schema {declared!r} is none of those that Stipula reads: {known}"
        self._report("unknown-dialect", message, resource.place.child("$schema"))
        return False

    def _is_well_formed(self, node: JsonValue, place: Place, resource: Resource) -> bool:
        if isinstance(node, bool):
            return True
        if isinstance(node, dict) and not node.keys().isdisjoint(DEFINITION_KEYWORDS):
            # Its definitions get a turn of their own.
            node = {
                keyword: value
                for keyword, value in node.items()
                if keyword not in DEFINITION_KEYWORDS or not isinstance(value, dict)
            }
        fault = find_form_fault(node, resource.dialect)
        if fault:
            self._report("invalid-schema", fault.message, place.child(*fault.path))
        return fault is None

    def _translate(self, node: JsonValue, pointer: str, context: Context) -> SchemaNode:
        """Restate one subschema in draft 2020-12. What cannot be read is kept under `UNREAD`."""
        if isinstance(node, bool):
            return node
        if not isinstance(node, dict):
            return {UNREAD: {"": node}}
        if "$id" in node or "id" in node:
            inner = self._enter(node, context.place(pointer), context)
            if inner is None:
                return {UNREAD: {"": node}}
            context = inner
        dialect = context.resource.dialect
        result = dialect.meaningful(node)
        if not context.is_well_formed:
            for keyword in malformed_keywords(result, dialect):
                _set_aside(result, keyword)
        if dialect.is_legacy and "$ref" in node and len(node) > 1:
            _note_ignored(node, result, dialect)
        if not _NEEDS_WORK.isdisjoint(result):
            self._translate_keywords(result, pointer, context)
        if not self.noted_keywords.isdisjoint(result):
            self.noted.append(NotedNode(self.definition, result, context.place(pointer)))
        for respell in dialect.respellings:
            respell(result)
        if self.resources.has_unevaluated_items and "prefixItems" not in dialect.keywords:
            hide_contains(result)
        return result

    def _enter(self, node: JsonObject, place: Place, outer: Context) -> Context | None:
        """Find the context inside a node that may have an `$id`, and so a dialect, of its own."""
        resource = self.resources.starting_at(place) or outer.resource
        inner = outer._replace(resource=resource, scope=resource.enter(outer.scope))
        if resource.dialect is outer.resource.dialect:
            return inner
        if not self._has_known_dialect(resource):
            return None
        return inner._replace(is_well_formed=self._is_well_formed(node, place, resource))

    def _translate_keywords(self, node: JsonObject, pointer: str, context: Context) -> None:
        for keyword, value in node.items():
            if keyword in _HOLDS_SCHEMAS:
                node[keyword] = self._descend(keyword, value, f"{pointer}/{keyword}", context)
        if "pattern" in node:
            self._respell_pattern(node, context.place(f"{pointer}/pattern"))
        if "patternProperties" in node:
            self._respell_name_patterns(node, context.place(f"{pointer}/patternProperties"))
        for keyword in _REFERENCES:
            if keyword in node:
                self._link_reference(node, keyword, context.place(f"{pointer}/{keyword}"), context)

    def _descend(self, keyword: str, value: Any, pointer: str, outer: Context) -> JsonValue:
        in_place = outer.in_place and keyword in IN_PLACE_KEYWORDS
        inner = Context(
            outer.resource, outer.scope, outer.depth + 1, in_place, outer.is_well_formed
        )
        if keyword in MAP_KEYWORDS:
            members: JsonObject = {}
            for name, part in value.items():
                if keyword == "dependencies" and _is_list_of_names(part):
                    members[name] = part
                else:
                    members[name] = self._translate(part, f"{pointer}/{escape_token(name)}", inner)
            return members
        if isinstance(value, list):
            return [self._translate(part, f"{pointer}/{i}", inner) for i, part in enumerate(value)]
        return self._translate(value, pointer, inner)

    def _respell_pattern(self, node: JsonObject, place: Place) -> None:
        usable = self._usable_pattern(node["pattern"], place)
        if usable is None:
            _set_aside(node, "pattern")
        else:
            node["pattern"] = usable

    def _respell_name_patterns(self, node: JsonObject, place: Place) -> None:
        written = node["patternProperties"]
        respelled: JsonObject = {}
        for pattern, member in written.items():
            usable = self._usable_pattern(pattern, place)
            if usable is None:
                continue
            # Two patterns may come out alike, and each must keep its subschema.
            while usable != pattern and (usable in written or usable in respelled):
                usable = f"(?:{usable})"
            respelled[usable] = member
        if len(respelled) < len(written):
            # Nobody can tell which names are additional, then.
            for keyword in ("patternProperties", "additionalProperties"):
                if keyword in node:
                    _set_aside(node, keyword)
        node["patternProperties"] = respelled

    def _usable_pattern(self, pattern: str, place: Place) -> str | None:
        usable = usable_pattern(pattern)
        if usable is None:
            message = f"{pattern[:200]!r} does not compile as an ECMA-262 regular expression"
            self._report("invalid-schema", message, place)
        return usable

    def _link_reference(
        self, node: JsonObject, keyword: str, place: Place, context: Context
    ) -> None:
        reference = str(node[keyword])
        try:
            name = self.name_target(keyword, reference, place, context)
        except UnresolvedError as error:
            self._report(
                "dangling-reference", error.describe(reference), place, error.outside_reference
            )
            _set_aside(node, keyword)
            return
        self.edges.append(Edge(name, place, context.depth, context.in_place))
        if keyword != "$ref":
            del node[keyword]
            if "$ref" in node:
                node["allOf"] = [*node.get("allOf", ()), {"$ref": reference_to(name)}]
                return
        node["$ref"] = reference_to(name)


def _note_ignored(written: JsonObject, result: JsonObject, dialect: Dialect) -> None:
    """Keep, as an annotation, the well-formed keywords without subschemas that a `$ref` hides."""
    simple = dialect.keywords - _HOLDS_SCHEMAS - {"$ref"}
    ignored = {keyword: value for keyword, value in written.items() if keyword in simple}
    respell_bounds(ignored)
    for keyword in malformed_keywords(ignored, DRAFT_2020):
        del ignored[keyword]
    if "pattern" in ignored:
        usable = usable_pattern(ignored.pop("pattern"))
        if usable is not None:
            ignored["pattern"] = usable
    if dialect.nullable_flag and written.get(dialect.nullable_flag) is True:
        ignored["nullable"] = True
    if ignored:
        result[IGNORED] = ignored


def _set_aside(node: JsonObject, keyword: str) -> None:
    unread = node.get(UNREAD)
    if not isinstance(unread, dict):
        unread = {}
    node[UNREAD] = {**unread, keyword: node.pop(keyword)}


def _is_list_of_names(value: JsonValue) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
