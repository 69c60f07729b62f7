"""A schema as it binds one direction, given `readOnly`, `writeOnly` and `x-extensible-enum`."""

from collections.abc import Mapping

from stipula.contract.model import Direction
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import definition_name
from stipula.schema.traversal import IN_PLACE_KEYWORDS, subschemas
from stipula.stack import stack_safe

EXTENSIBLE_ENUM = "x-extensible-enum"
NOT_SENT: dict[Direction, str] = {"input": "readOnly", "output": "writeOnly"}

_MOST_COPIES = 1000


class DirectedView:
    """Leaves out the properties that are not sent this way. What does not change is not copied."""

    def __init__(self, definitions: Mapping[str, Json], direction: Direction, place: Place) -> None:
        self._definitions, self._direction, self._place = definitions, direction, place
        self._copies = 0

    @stack_safe
    def of(self, node: Json, inherited: frozenset[str] = frozenset()) -> Json:
        """`inherited` names what the schemas around `node` leave out of the same object."""
        if not isinstance(node, dict):
            return node
        unsent = inherited | self._unsent(node)
        edits: dict[str, Json] = {}
        for path, part in subschemas(node):
            keyword, key = str(path[0]), path[1:]
            if keyword in ("not", "if"):  # these ask about a value, and bind nobody
                continue
            viewed = self.of(part, unsent if keyword in IN_PLACE_KEYWORDS else frozenset())
            if viewed is not part and key:
                if keyword not in edits:
                    edits[keyword] = node[keyword].copy()
                edits[keyword][key[0]] = viewed
            elif viewed is not part:
                edits[keyword] = viewed
        declared: Json = (node | edits).get("properties", {})
        if not unsent.isdisjoint(declared):
            edits["properties"] = {name: x for name, x in declared.items() if name not in unsent}
        if not unsent.isdisjoint(node.get("required", ())):
            edits["required"] = [name for name in node["required"] if name not in unsent]
        if self._direction == "input" and _lists_own_values(node):
            edits["enum"] = [*node[EXTENSIBLE_ENUM], *[None] * ("null" in node.get("type", ()))]
        if unsent and "$ref" in node and (base := self._narrowed_base(node["$ref"], unsent)):
            edits["allOf"] = [base, *(node | edits).get("allOf", ())]
            return {key: value for key, value in (node | edits).items() if key != "$ref"}
        return node | edits if edits else node

    def _narrowed_base(self, reference: str, unsent: frozenset[str]) -> Json:
        """A copy of the target, if it names a property that only its user says is not sent."""
        target = self._definitions[definition_name(reference)]
        if not isinstance(target, dict) or not (others := unsent - self._unsent(target)):
            return None
        for part in in_place_subschemas(target, self._definitions):
            if not others.isdisjoint([*part.get("required", ()), *part.get("properties", ())]):
                self._copies += 1
                if self._copies > _MOST_COPIES:
                    raise self._place.error(
                        f"{NOT_SENT[self._direction]} here bears on more than the limit of "
                        f"{_MOST_COPIES:,} base schemas"
                    )
                return self.of(target, unsent)
        return None

    def _unsent(self, node: dict[str, Json]) -> frozenset[str]:
        return frozenset(
            name
            for part in self._conjuncts(node)
            for name, schema in part.get("properties", {}).items()
            if self._is_unsent(schema)
        )

    def _is_unsent(self, schema: Json) -> bool:
        for part in self._conjuncts(schema):
            match part:
                case _ if part.get(NOT_SENT[self._direction]) is True:
                    return True
                case {"anyOf": [only, {"type": "null"}]} if self._is_unsent(only):
                    return True
        return False

    def _conjuncts(self, node: Json) -> list[dict[str, Json]]:
        if isinstance(node, dict) and "$ref" not in node and "allOf" not in node:
            return [node]
        return in_place_subschemas(node, self._definitions, ("allOf",))


def _lists_own_values(node: dict[str, Json]) -> bool:
    """Some documents list an array's items on the array, or describe each value in an object."""
    values = node.get(EXTENSIBLE_ENUM)
    if not isinstance(values, list) or not values or "enum" in node:
        return False
    return "array" not in node.get("type", ()) and not any(isinstance(x, dict) for x in values)
