"""What a schema says about each part of a value, whichever branches the value takes."""

from collections.abc import Callable, Iterator, Sequence

from stipula.calls.recorded.exchanges import MASK
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema
from stipula.schema.patterns import search
from stipula.stack import cached_property

_BRANCHES = frozenset({"allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"})
_SECRET_FLAGS = ("writeOnly", "x-secret", "x-sensitive", "x-ms-secret")


class PartSchemas:
    """The subschemas that may apply to one part of a value. Equal ones are one object."""

    def __init__(self, whole: Schema, roots: Sequence[Json], known: dict[object, "PartSchemas"]):
        self._whole, self._roots, self._known = whole, roots, known
        self._nodes = [
            node
            for root in roots
            for node in in_place_subschemas(root, whole.definitions, _BRANCHES)
        ]
        self._children: dict[str | int, PartSchemas] = {}
        self.is_secret = any(
            node.get("format") == "password" or any(node.get(f) is True for f in _SECRET_FLAGS)
            for node in self._nodes
        )

    @classmethod
    def of(cls, schema: Schema | None) -> "PartSchemas":
        return cls(schema or Schema(True), [schema.root] if schema else [], {})

    @property
    def says_nothing(self) -> bool:
        return not self._nodes

    @cached_property
    def schema(self) -> Schema:
        roots = self._roots or [True]
        return self._whole.at(roots[0] if len(roots) == 1 else {"anyOf": list(roots)})

    @cached_property
    def names(self) -> dict[str, None]:
        """The properties that are declared, in their order."""
        return {name: None for node in self._nodes for name in node.get("properties", ())}

    @property
    def examples(self) -> list[Json]:
        """Valid or not."""
        listed = (node.get("examples") for node in self._nodes)
        found = [one for some in listed if isinstance(some, list) for one in some]
        return found + [n[key] for key in ("example", "default") for n in self._nodes if key in n]

    def child(self, step: str | int) -> "PartSchemas":
        if (found := self._children.get(step)) is None:
            roots = [root for node in self._nodes for root in _applied(node, step)]
            key = tuple(dict.fromkeys(map(id, roots)))
            if (found := self._known.get(key)) is None:
                found = self._known[key] = PartSchemas(self._whole, roots, self._known)
            if step in self.names:  # other steps have no end
                self._children[step] = found
        return found

    def masked(self, value: Json, taken: list[Json]) -> Json:
        """The value without its secret parts, which are added to `taken`."""
        if self.is_secret and value is not None:
            taken.append(value)
            return MASK
        if self._nodes and isinstance(value, dict):
            return {name: self.child(name).masked(part, taken) for name, part in value.items()}
        if self._nodes and isinstance(value, list):
            return [self.child(index).masked(part, taken) for index, part in enumerate(value)]
        return value


def unmasked(
    value: Json,
    old: PartSchemas,
    new: PartSchemas,
    choose: Callable[[PartSchemas, PartSchemas], list[Json]],
) -> Json:
    """With what `choose` gives, from two versions' schemas, in place of each masked part."""
    if isinstance(value, str):
        return next(iter(choose(old, new)), value) if MASK in value else value
    if not isinstance(value, dict | list):
        return value
    steps = value if isinstance(value, dict) else range(len(value))
    parts = {
        step: unmasked(value[step], old.child(step), new.child(step), choose) for step in steps
    }
    return parts if isinstance(value, dict) else list(parts.values())


def _applied(node: dict[str, Json], step: str | int) -> Iterator[Json]:
    if isinstance(step, int):
        prefix = node.get("prefixItems", ())
        own = list(prefix[step : step + 1])
        rest = ("items", "unevaluatedItems")
        yield from [node["contains"]] if "contains" in node else ()
    else:
        own = [node["properties"][step]] if step in node.get("properties", ()) else []
        own += (one for key, one in node.get("patternProperties", {}).items() if search(key, step))
        rest = ("additionalProperties", "unevaluatedProperties")
    yield from own or (node[key] for key in rest if node.get(key, False) is not False)
