"""What some subschemas, all of which must hold, demand of a value of one JSON type."""

from collections.abc import Callable
from types import NoneType

from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import Json, is_false
from ...schema.explaining.summaries import BranchSummary, named_kinds

_UNIONS = ("anyOf", "oneOf")
_ALWAYS = ("enum", "const", "not", "if")
_KEYWORDS: dict[type, frozenset[str]] = {
    kind: frozenset([*_ALWAYS, *keywords.split()])
    for kind, keywords in {
        dict: "properties required additionalProperties unevaluatedProperties patternProperties "
        "propertyNames minProperties maxProperties dependentRequired dependentSchemas dependencies",
        list: "items prefixItems minItems maxItems uniqueItems contains unevaluatedItems",
        str: "minLength maxLength pattern format",
        float: "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
        bool: "",
        NoneType: "",
    }.items()
}


class Demands:
    """A value of that type is valid if, and only if, it meets the `keywords` of all `parts`.

    `$ref`, `allOf` and each union of which just one branch can hold are unfolded. Any other union
    stays among the keywords, and so does `"integer"` if a number must be whole.
    """

    def __init__(self) -> None:
        self.parts: list[dict[str, Json]] = []
        self.keywords: set[str] = set()
        self.evaluated: dict[int, set[str]] = {}
        """For each part, the properties that it and the parts inside it declare."""

    @property
    def identity(self) -> list[int]:
        """Equal for demands that come from the same subschemas."""
        return [id(part) for part in self.parts if not self.keywords.isdisjoint(part)]

    @property
    def declared(self) -> set[str]:
        return {name for properties in self.values("properties") for name in properties}

    def values(self, keyword: str) -> list[Json]:
        return [
            part[keyword] for part in self.parts if keyword in part and keyword in self.keywords
        ]

    def on_property(self, name: str | None) -> list[Json]:
        """Subschemas that suffice for a property, or with None for any that is not declared."""
        nodes = []
        for part in self.parts:
            if name in part.get("properties", ()):
                nodes.append(part["properties"][name])
            elif "patternProperties" in part:
                continue
            elif "additionalProperties" in part:
                nodes.append(part["additionalProperties"])
            elif "unevaluatedProperties" in part and name not in self.evaluated[id(part)]:
                nodes.append(part["unevaluatedProperties"])
        return nodes


def demands_on(
    compiled: CompiledSchemas,
    nodes: list[Json],
    kind: type,
    fits: Callable[[BranchSummary], bool] | None = None,
) -> Demands | None:
    """None if no value of `kind` is valid. `fits` is false for branches that cannot hold."""
    demands, inside = Demands(), dict[int, list[Json]]()
    pending = list(nodes)
    for node in pending:
        if is_false(node) or (node is not True and not _has_kind(node, kind)):
            return None
        if node is True or id(node) in inside:
            continue
        inner = inside[id(node)] = list(node.get("allOf", ()))
        inner += [compiled.definitions.target(node)] if "$ref" in node else []
        for keyword in filter(node.__contains__, _UNIONS):
            summaries = ((x, compiled.summaries.of(x)) for x in node[keyword])
            live = [x for x, its in summaries if kind in its.kinds and (not fits or fits(its))]
            if len(live) > 1:
                demands.keywords.add(keyword)
            else:
                inner += live or [False]
        pending += inner
        demands.parts.append(node)
        demands.keywords |= _KEYWORDS[kind].intersection(node)
        if kind is float and "type" in node and "number" not in node["type"]:
            demands.keywords.add("integer")
    if not compiled.asserts_formats:
        demands.keywords.discard("format")
    for part in demands.parts:
        if "unevaluatedProperties" in part:
            demands.evaluated[id(part)] = _declared_in(part, inside)
    return demands


def _has_kind(node: Json, kind: type) -> bool:
    return "type" not in node or kind in named_kinds(node["type"])


def _declared_in(part: Json, inside: dict[int, list[Json]]) -> set[str]:
    parts = [part]
    for current in parts:
        parts += (x for x in inside.get(id(current), ()) if not any(x is y for y in parts))
    return {name for x in parts if isinstance(x, dict) for name in x.get("properties", ())}
