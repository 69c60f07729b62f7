"""Lists the keywords that bind a value of one JSON type, when several subschemas must all hold."""

from collections.abc import Callable
from types import NoneType

from ...documents.json_types import JsonArray, JsonObject, JsonValue
from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import UNIONS, is_false, list_types
from ...schema.explaining.summaries import BranchSummary, find_kinds

_FOR_ANY_KIND = frozenset({"enum", "const", "not", "if"})
_KEYWORDS: dict[type, frozenset[str]] = {
    dict: _FOR_ANY_KIND
    | {"properties", "required", "additionalProperties", "unevaluatedProperties"}
    | {"patternProperties", "propertyNames", "minProperties", "maxProperties"}
    | {"dependentRequired", "dependentSchemas", "dependencies"},
    list: _FOR_ANY_KIND
    | {"items", "prefixItems", "minItems", "maxItems"}
    | {"uniqueItems", "contains", "unevaluatedItems"},
    str: _FOR_ANY_KIND | {"minLength", "maxLength", "pattern", "format"},
    float: _FOR_ANY_KIND
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
    bool: _FOR_ANY_KIND,
    NoneType: _FOR_ANY_KIND,
}
ALL_KINDS = tuple(_KEYWORDS)


class Demands:
    """A value of that type is valid if, and only if, it meets the `keywords` of all `parts`.

    `$ref`, `allOf` and each union of which just one branch can hold are unfolded. Any other union
    stays among the keywords, and so does `"integer"` if a number must be whole.
    """

    def __init__(self) -> None:
        self.parts: list[JsonObject] = []
        self.keywords: set[str] = set()
        self.unfolded: dict[int, JsonArray] = {}
        """For the id of each part, the subschemas that were unfolded from it."""

    @property
    def identity(self) -> list[int]:
        """This is equal for demands that come from the same subschemas."""
        return [id(part) for part in self.parts if not self.keywords.isdisjoint(part)]

    @property
    def declared(self) -> set[str]:
        """The names of the properties that any part declares."""
        names: set[str] = set()
        for properties in self.list_values("properties"):
            names.update(properties)
        return names

    def list_values(self, keyword: str) -> JsonArray:
        """List the value of a binding keyword in each part that has it."""
        if keyword not in self.keywords:
            return []
        return [part[keyword] for part in self.parts if keyword in part]

    def list_property_schemas(self, name: str | None) -> JsonArray:
        """List the subschemas that a property must satisfy. None stands for any undeclared one."""
        nodes = []
        for part in self.parts:
            if name in part.get("properties", ()):
                nodes.append(part["properties"][name])
            elif "patternProperties" in part:
                continue  # One pass does not vouch for this keyword, so jsonschema-rs decides.
            elif "additionalProperties" in part:
                nodes.append(part["additionalProperties"])
            elif "unevaluatedProperties" in part and not self._is_evaluated(name, part):
                nodes.append(part["unevaluatedProperties"])
        return nodes

    def _is_evaluated(self, name: str | None, part: JsonObject) -> bool:
        """Tell whether `part`, or a part that was unfolded from it, declares a property."""
        seen: set[int] = set()
        pending = [part]
        while pending:
            current = pending.pop()
            if not isinstance(current, dict) or id(current) in seen:
                continue
            if name in current.get("properties", ()):
                return True
            seen.add(id(current))
            pending += self.unfolded[id(current)]
        return False


def find_demands(
    compiled: CompiledSchemas,
    nodes: JsonArray,
    kind: type,
    may_hold: Callable[[BranchSummary], bool] = lambda summary: True,
) -> Demands | None:
    """Find what `nodes` demand of a value of `kind`, or return None if no such value is valid.

    `may_hold` rules out branches of unions, by what else is known about the value.
    """
    demands = Demands()
    pending = list(nodes)
    for node in pending:  # The list grows meanwhile.
        if node is True or id(node) in demands.unfolded:
            continue
        if is_false(node) or ("type" in node and kind not in find_kinds(node)):
            return None
        inner: list[JsonValue] = list(node.get("allOf", ()))
        if "$ref" in node:
            inner.append(compiled.definitions.target(node))
        for keyword in UNIONS:
            if keyword not in node:
                continue
            branches = _list_live_branches(compiled, node[keyword], kind, may_hold)
            if not branches:
                return None
            if len(branches) == 1:
                inner += branches
            else:
                demands.keywords.add(keyword)
        pending += inner
        demands.unfolded[id(node)] = inner
        demands.parts.append(node)
        demands.keywords |= _KEYWORDS[kind].intersection(node)
        if kind is float and "type" in node and "number" not in list_types(node):
            demands.keywords.add("integer")
    if not compiled.asserts_formats:
        demands.keywords.discard("format")
    return demands


def _list_live_branches(
    compiled: CompiledSchemas,
    branches: JsonArray,
    kind: type,
    may_hold: Callable[[BranchSummary], bool],
) -> JsonArray:
    live = []
    for branch in branches:
        summary = compiled.summaries.of(branch)
        if kind in summary.kinds and may_hold(summary):
            live.append(branch)
    return live
