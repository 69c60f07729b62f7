"""What a schema says about each part of a value, whichever branches the value takes."""

from collections.abc import Sequence

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema
from stipula.schema.patterns import search
from stipula.stack import cached_property

_BRANCHES = frozenset({"allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"})

_Cursors = dict[tuple[int, ...], "SchemaCursor"]


class SchemaCursor:
    """The subschemas that may apply to one part of a value.

    Cursors into one schema that have the same subschemas are one object, so they can be keys.
    """

    def __init__(self, whole: Schema, roots: Sequence[JsonValue], known: _Cursors) -> None:
        self._whole = whole
        self._roots = roots
        self._known = known
        self._children: dict[str | int, SchemaCursor] = {}
        self.nodes: list[JsonObject] = []
        """The subschemas, with all that their references and branches lead to."""
        for root in roots:
            self.nodes += in_place_subschemas(root, whole.definitions, _BRANCHES)

    @classmethod
    def of(cls, schema: Schema | None) -> "SchemaCursor":
        """Return the cursor for a whole value."""
        if schema is None:
            return cls(Schema(True), [], {})
        return cls(schema, [schema.root], {})

    @cached_property
    def schema(self) -> Schema:
        """A schema that accepts whatever any of the subschemas does."""
        roots = list(self._roots) or [True]
        if len(roots) == 1:
            return self._whole.at(roots[0])
        return self._whole.at({"anyOf": roots})

    @cached_property
    def names(self) -> dict[str, None]:
        """The properties that are declared, in their order."""
        return {name: None for node in self.nodes for name in node.get("properties", ())}

    def child(self, step: str | int) -> "SchemaCursor":
        """Return the cursor for a member, by its name, or for an item, by its index."""
        if step in self._children:
            return self._children[step]
        roots = [root for node in self.nodes for root in _applied(node, step)]
        key = tuple(dict.fromkeys(map(id, roots)))
        if key not in self._known:
            self._known[key] = SchemaCursor(self._whole, roots, self._known)
        if step in self.names:  # Other steps are without number, and would fill the memory.
            self._children[step] = self._known[key]
        return self._known[key]


def _applied(node: JsonObject, step: str | int) -> list[JsonValue]:
    if isinstance(step, int):
        own = list(node.get("prefixItems", ())[step : step + 1])
        applied = own or _catch_alls(node, "items", "unevaluatedItems")
        return _catch_alls(node, "contains") + applied
    own = [part for key, part in node.get("patternProperties", {}).items() if search(key, step)]
    if step in node.get("properties", ()):
        own.insert(0, node["properties"][step])
    return own or _catch_alls(node, "additionalProperties", "unevaluatedProperties")


def _catch_alls(node: JsonObject, *keywords: str) -> list[JsonValue]:
    return [node[keyword] for keyword in keywords if node.get(keyword, False) is not False]
