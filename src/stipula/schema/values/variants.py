"""The forms that a value may take: one branch of each union, and one JSON type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name
from stipula.schema.patterns import search

_MOST_BRANCHES_FOLLOWED = 200
# A null shows a reader nothing, so it comes last.
_TYPE_NODES: dict[str, JsonObject] = {
    name: {"type": name}
    for name in ("object", "array", "string", "number", "integer", "boolean", "null")
}
_TYPE_OF_CLASS = {
    dict: "object",
    list: "array",
    str: "string",
    float: "number",
    int: "integer",
    bool: "boolean",
    type(None): "null",
}
# Authors often leave `type` out where the other keywords make it plain.
_TELLING_KEYWORDS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "contains"},
    "string": {"pattern", "minLength", "maxLength", "format"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}


def type_of(value: JsonValue) -> str:
    return _TYPE_OF_CLASS[type(value)]


@dataclass(frozen=True, eq=False)
class Variant:
    """One form of a value. A value built from one variant never blends the branches of a union."""

    type: str
    conditions: Sequence[JsonValue]
    """The subschemas that such a value must fit, for the solver."""
    nodes: Sequence[JsonObject]
    """The same, with each `$ref` and `allOf` followed, for reading keywords."""

    def all_of(self, keyword: str) -> JsonArray:
        """List the value of this keyword in each node that has it."""
        return [node[keyword] for node in self.nodes if keyword in node]

    def first(self, keyword: str, default: Any = None) -> Any:
        return next(iter(self.all_of(keyword)), default)

    @property
    def members(self) -> JsonArray | None:
        """The values that an `enum` or `const` lists, or None if there is neither."""
        lists = [[value] for value in self.all_of("const")] + self.all_of("enum")
        return min(lists, key=len, default=None)

    @property
    def examples(self) -> JsonArray:
        """The examples and defaults that the author wrote, whether or not they are valid."""
        found: JsonArray = []
        for listed in self.all_of("examples"):
            if isinstance(listed, list):
                found += listed
        return found + self.all_of("example") + self.all_of("default")

    @property
    def required(self) -> list[str]:
        names: list[str] = []
        for listed in self.all_of("required"):
            names += listed
        return list(dict.fromkeys(names))

    @property
    def names(self) -> list[str]:
        """The declared properties in their order, and then any other required ones."""
        names: list[str] = []
        for properties in self.all_of("properties"):
            names += properties
        return list(dict.fromkeys(names + self.required))

    def nodes_at(self, step: str | int) -> list[JsonValue]:
        """List the subschemas that apply to one property or item."""
        found: list[JsonValue] = []
        for node in self.nodes:
            if isinstance(step, int):
                own = list(node.get("prefixItems", ())[step : step + 1])
                others = "items"
            else:
                own = _subschemas_of_property(node, step)
                others = "additionalProperties"
            if not own and others in node:
                own = [node[others]]
            found += own
        return found


def _subschemas_of_property(node: JsonObject, name: str) -> list[JsonValue]:
    found = []
    if name in node.get("properties", ()):
        found.append(node["properties"][name])
    for pattern, subschema in node.get("patternProperties", {}).items():
        if search(pattern, name):
            found.append(subschema)
    return found


@dataclass(frozen=True)
class _Route:
    """The branches that have been chosen so far."""

    conditions: tuple[JsonValue, ...]
    decided: frozenset[int] = frozenset()
    """The ids of the unions' lists of branches."""
    tags: tuple[tuple[str, str], ...] = ()
    """For each discriminator on the way, its property and the value that names the branch."""


def variants_of(schema: Schema, roots: Sequence[JsonValue]) -> Iterator[Variant]:
    """Yield the forms of a value that fits all `roots`, in the author's order, with null last."""
    if any(root is False for root in roots):
        return
    nulls = []
    pending = [_Route(tuple(roots))]
    for _ in range(_MOST_BRANCHES_FOLLOWED):
        if not pending:
            break
        route = pending.pop()
        nodes = _flatten(schema, route.conditions)
        onward = _split_at_next_union(route, nodes)
        if onward is not None:
            pending += reversed(onward)
            continue
        tags = _tag_nodes(schema, route, nodes)
        for name in _types_of(nodes):
            variant = Variant(name, [*route.conditions, *tags, _TYPE_NODES[name]], nodes + tags)
            if name == "null":
                nulls.append(variant)
            else:
                yield variant
    yield from nulls[:1]


def _flatten(schema: Schema, roots: Sequence[JsonValue]) -> list[JsonObject]:
    wrapper = {"allOf": list(roots)}
    return in_place_subschemas(wrapper, schema.definitions, {"allOf"})[1:]


def _split_at_next_union(route: _Route, nodes: list[JsonObject]) -> list[_Route] | None:
    for node in nodes:
        for keyword in ("oneOf", "anyOf"):
            if keyword not in node or id(node[keyword]) in route.decided:
                continue
            decided = route.decided | {id(node[keyword])}
            return [
                _Route((*route.conditions, branch), decided, route.tags + _tags_of(node, branch))
                for branch in node[keyword]
                if branch is not False
            ]
    return None


def _tags_of(union: JsonObject, branch: JsonValue) -> tuple[tuple[str, str], ...]:
    """Read which value of OpenAPI's `discriminator` selects the branch."""
    discriminator = union.get("discriminator")
    if not (isinstance(discriminator, dict) and isinstance(branch, dict) and "$ref" in branch):
        return ()
    name = discriminator.get("propertyName")
    if not isinstance(name, str):
        return ()
    target = definition_name(branch["$ref"])
    mapping = discriminator.get("mapping")
    if isinstance(mapping, dict):
        for tag, reference in mapping.items():
            if str(reference).rpartition("/")[2] == target:
                return ((name, tag),)
    return ((name, target),)


def _tag_nodes(schema: Schema, route: _Route, nodes: list[JsonObject]) -> list[JsonObject]:
    """Require each discriminator's property, since servers choose the branch by it."""
    found: list[JsonObject] = []
    for name, tag in route.tags:
        declared = _flatten(schema, Variant("object", (), nodes).nodes_at(name))
        members = Variant("string", (), declared).members
        if members is None or tag in members:
            found.append({"properties": {name: {"const": tag}}})
        found.append({"required": [name]})
    return found


def _types_of(nodes: list[JsonObject]) -> list[str]:
    untyped = Variant("", (), nodes)
    allowed = set(_TYPE_NODES)
    for stated in untyped.all_of("type"):
        if isinstance(stated, str):
            stated = [stated]
        names = set(stated)
        if "number" in names:
            names.add("integer")
        allowed &= names
    if untyped.members is not None:
        allowed &= {type_of(member) for member in untyped.members} | _wider_types(untyped.members)
    elif not untyped.all_of("type"):
        return [_guess_type(untyped)]
    if "number" in allowed:
        allowed.discard("integer")
    return [name for name in _TYPE_NODES if name in allowed]


def _wider_types(members: JsonArray) -> set[str]:
    """Add `integer` if a member is a whole float, since JSON Schema counts 1.0 as an integer."""
    if any(isinstance(member, float) and member.is_integer() for member in members):
        return {"integer"}
    return set()


def _guess_type(untyped: Variant) -> str:
    for name, keywords in _TELLING_KEYWORDS.items():
        if any(not keywords.isdisjoint(node) for node in untyped.nodes):
            return name
    for example in untyped.examples:
        if example is not None:
            return type_of(example)
    return "string"
