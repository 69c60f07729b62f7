"""A schema as it binds one direction, given `readOnly`, `writeOnly` and `x-extensible-enum`."""

from collections.abc import Mapping

from stipula.contract.model import Direction
from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import definition_name
from stipula.schema.traversal import IN_PLACE_KEYWORDS, SchemaNode, subschemas
from stipula.stack import stack_safe

EXTENSIBLE_ENUM = "x-extensible-enum"
NOT_SENT: dict[Direction, str] = {"input": "readOnly", "output": "writeOnly"}
DIRECTING_KEYWORDS: dict[Direction, tuple[str, ...]] = {
    "input": (NOT_SENT["input"], EXTENSIBLE_ENUM),
    "output": (NOT_SENT["output"],),
}

_MOST_COPIES = 1000
_NO_NAMES: frozenset[str] = frozenset()


class DirectedView:
    """Leaves out the properties that are not sent this way. What does not change is not copied."""

    def __init__(
        self, definitions: Mapping[str, SchemaNode], direction: Direction, place: Place
    ) -> None:
        self._definitions = definitions
        self._direction = direction
        self._place = place
        self._copies = 0

    @stack_safe
    def narrow(self, node: SchemaNode, inherited: frozenset[str] = _NO_NAMES) -> SchemaNode:
        """Restate `node` for the direction.

        `inherited` names the properties that the schemas around it leave out of the same object.
        """
        if not isinstance(node, dict):
            return node
        unsent = inherited | self._unsent_names(node)
        edits = self._narrow_subschemas(node, unsent)
        declared: JsonObject = edits.get("properties") or node.get("properties", {})
        if not unsent.isdisjoint(declared):
            edits["properties"] = {key: one for key, one in declared.items() if key not in unsent}
        if not unsent.isdisjoint(node.get("required", ())):
            edits["required"] = [name for name in node["required"] if name not in unsent]
        if self._direction == "input" and _lists_own_values(node):
            edits["enum"] = list(node[EXTENSIBLE_ENUM])
            if "null" in node.get("type", ()):
                edits["enum"].append(None)
        base = None
        if unsent and "$ref" in node:
            base = self._narrow_base(node["$ref"], unsent)
        if not edits and not base:
            return node
        narrowed = node | edits
        if base:
            del narrowed["$ref"]
            narrowed["allOf"] = [base, *narrowed.get("allOf", ())]
        return narrowed

    def _narrow_subschemas(self, node: JsonObject, unsent: frozenset[str]) -> JsonObject:
        """Give the new value of each keyword in which a subschema changes."""
        edits: JsonObject = {}
        for path, part in subschemas(node):
            keyword = str(path[0])
            if keyword in ("not", "if"):  # these ask about a value, and bind nobody
                continue
            if keyword in IN_PLACE_KEYWORDS:
                narrowed = self.narrow(part, unsent)
            else:
                narrowed = self.narrow(part)
            if narrowed is part:
                continue
            if len(path) == 1:
                edits[keyword] = narrowed
                continue
            if keyword not in edits:
                edits[keyword] = node[keyword].copy()
            edits[keyword][path[1]] = narrowed
        return edits

    def _narrow_base(self, reference: str, unsent: frozenset[str]) -> SchemaNode | None:
        """Copy the target, if it names a property that only its user says is not sent."""
        target = self._definitions[definition_name(reference)]
        if not isinstance(target, dict):
            return None
        unsent_by_user = unsent - self._unsent_names(target)
        if not unsent_by_user:
            return None
        for part in in_place_subschemas(target, self._definitions):
            named = [*part.get("required", ()), *part.get("properties", ())]
            if not unsent_by_user.isdisjoint(named):
                self._count_copy()
                return self.narrow(target, unsent)
        return None

    def _count_copy(self) -> None:
        self._copies += 1
        if self._copies > _MOST_COPIES:
            raise self._place.error(
                f"{NOT_SENT[self._direction]} here bears on more than the limit of "
                f"{_MOST_COPIES:,} base schemas"
            )

    def _unsent_names(self, node: JsonObject) -> frozenset[str]:
        names = []
        for part in self._conjuncts(node):
            for name, schema in part.get("properties", {}).items():
                if self._is_unsent(schema):
                    names.append(name)
        return frozenset(names)

    def _is_unsent(self, schema: SchemaNode) -> bool:
        parts = self._conjuncts(schema)
        for part in parts:
            if part.get(NOT_SENT[self._direction]) is True:
                return True
            match part.get("anyOf"):
                case [nullable, {"type": "null"}]:
                    parts += self._conjuncts(nullable)
        return False

    def _conjuncts(self, node: SchemaNode) -> list[JsonObject]:
        if isinstance(node, dict) and "$ref" not in node and "allOf" not in node:
            return [node]
        return in_place_subschemas(node, self._definitions, ("allOf",))


def _lists_own_values(node: JsonObject) -> bool:
    """Tell whether `x-extensible-enum` lists values of this very node.

    Some documents list an array's items on the array, or describe each value in an object.
    """
    values = node.get(EXTENSIBLE_ENUM)
    if not isinstance(values, list) or not values or "enum" in node:
        return False
    if "array" in node.get("type", ()):
        return False
    return not any(isinstance(value, dict) for value in values)
