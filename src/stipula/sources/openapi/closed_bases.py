"""Inheritance from closed schemas, as Swashbuckle and NSwag write it.

They give every class `additionalProperties: false`, and join a child to its parent by `allOf`. By
the letter each half then forbids the properties of the other. The authors mean one object that has
the properties of both and no others, which `unevaluatedProperties: false` says.
"""

from collections.abc import Iterator

from stipula.documents.json_types import JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import OPEN_COPY, definition_name, reference_to
from stipula.schema.linker import Linker
from stipula.schema.patterns import search
from stipula.schema.traversal import SchemaNode

_CLOSING_KEYWORDS = ("additionalProperties", "unevaluatedProperties")


class ClosedBases:
    """Rewrites the linked schemas that extend a closed one.

    A closed parent stays closed where it is used by itself. Its children extend an open copy.
    """

    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._definitions = linker.definitions
        self._open_copies: dict[str, str] = {}
        self._new_copies: list[str] = []
        self._unfilled: list[str] = []
        # The ids of the nodes that were opened for good. What extends them is still closed.
        self._once_closed: set[int] = set()

    def open_parent(self, name: str) -> None:
        """Open a definition itself, because its values include those of its children."""
        node = self._definitions[name]
        if not self._is_closed(node):
            return
        self._once_closed.add(id(node))
        self._open_in_place(node)
        self._fill_copies()
        if "discriminator" in node:
            # The tag is sent even if no class declares it, so the children must let it in.
            tag = node["discriminator"]["propertyName"]
            if tag not in self._declared_names(node):
                node["properties"] = {**node.get("properties", {}), tag: {"type": "string"}}

    def merge(self, node: JsonObject) -> None:
        """Close `node` as a whole, if a closed part of it forbids a property of another part."""
        if id(node) not in self._once_closed and self._has_clash(node):
            self._open_in_place(node)
            self._fill_copies()
            node["unevaluatedProperties"] = False

    def take_new_copies(self) -> list[str]:
        """Hand over the names of the open copies that were made since the last call."""
        names = self._new_copies
        self._new_copies = []
        return names

    def _has_clash(self, node: JsonObject) -> bool:
        closed_parts = [part for part in _extended_parts(node) if self._is_closed(part)]
        has_own_closure = node.get("additionalProperties") is False
        if not closed_parts and not has_own_closure:
            return False
        names = self._declared_names(node)
        if has_own_closure and not _covers([node], names):
            return True
        for part in closed_parts:
            if not _covers(in_place_subschemas(part, self._definitions), names):
                return True
        return False

    def _conjuncts(self, node: SchemaNode) -> list[JsonObject]:
        return in_place_subschemas(node, self._definitions, ("allOf",), also=_unless_null)

    def _declared_names(self, node: JsonObject) -> set[str]:
        names: set[str] = set()
        for part in self._conjuncts(node):
            names.update(part.get("properties", ()))
        return names

    def _is_closed(self, node: SchemaNode) -> bool:
        for part in self._conjuncts(node):
            if id(part) in self._once_closed:
                return True
            if any(part.get(keyword) is False for keyword in _CLOSING_KEYWORDS):
                return True
        return False

    def _open_in_place(self, node: JsonObject) -> None:
        """Take the closing keywords out of `node` and out of the parts that it is made of."""
        pending = [node]
        for part in pending:
            for keyword in _CLOSING_KEYWORDS:
                if part.get(keyword) is False:
                    del part[keyword]
            if "$ref" in part:
                part["$ref"] = reference_to(self._open_copy_of(definition_name(part["$ref"])))
            # The members are copied first, since the original of an open copy shares them.
            if "allOf" in part:
                part["allOf"] = [_copy(member) for member in part["allOf"]]
                pending += [member for member in part["allOf"] if isinstance(member, dict)]
            for member in _unless_null(part):
                part["anyOf"] = [dict(member), {"type": "null"}]
                pending.append(part["anyOf"][0])

    def _open_copy_of(self, name: str) -> str:
        node = self._definitions[name]
        if name in self._open_copies:
            return self._open_copies[name]
        if id(node) in self._once_closed or not self._is_closed(node):
            return name
        copy = self._linker.add_variant(name, name + OPEN_COPY)
        self._definitions[copy] = dict(node)
        self._open_copies[name] = self._open_copies[copy] = copy
        self._new_copies.append(copy)
        self._unfilled.append(copy)
        return copy

    def _fill_copies(self) -> None:
        while self._unfilled:
            node = self._definitions[self._unfilled.pop()]
            self._once_closed.add(id(node))
            self._open_in_place(node)


def _extended_parts(node: JsonObject) -> Iterator[SchemaNode]:
    """Yield the schemas that `node` joins to its own keywords."""
    if "$ref" in node:
        yield {"$ref": node["$ref"]}
    yield from node.get("allOf", ())
    yield from _unless_null(node)


def _unless_null(node: JsonObject) -> list[JsonObject]:
    """Find the schema that binds every value but null. `nullable` makes one of an `allOf`."""
    match node.get("anyOf"):
        case [dict() as only, {"type": "null"}]:
            return [only]
    return []


def _covers(parts: list[JsonObject], names: set[str]) -> bool:
    """Tell whether each name is declared by one of the parts, or matches one of their patterns."""
    for part in parts:
        names = names.difference(part.get("properties", ()))
        for pattern in part.get("patternProperties", ()):
            names = {name for name in names if not search(pattern, name)}
    return not names


def _copy(node: SchemaNode) -> SchemaNode:
    if isinstance(node, dict):
        return dict(node)
    return node
