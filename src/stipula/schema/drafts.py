"""How the spellings of older drafts become those of 2020-12. Each edits one schema object."""

from stipula.documents.json_types import JsonObject

_CONTAINS = ("contains", "minContains", "maxContains")


def respell_tuple(node: JsonObject) -> None:
    rest = node.pop("additionalItems", None)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if rest is not None:
            node["items"] = rest


def respell_bounds(node: JsonObject) -> None:
    """Turn a flag that makes a bound exclusive into an exclusive bound."""
    for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool):
            is_exclusive = node.pop(exclusive)
            if is_exclusive and inclusive in node:
                node[exclusive] = node.pop(inclusive)


def respell_dependencies(node: JsonObject) -> None:
    for name, needs in node.pop("dependencies", {}).items():
        if isinstance(needs, list):
            node.setdefault("dependentRequired", {})[name] = needs
        else:
            node.setdefault("dependentSchemas", {})[name] = needs


def hide_contains(node: JsonObject) -> None:
    """Move `contains` under two `not`s, since before 2020-12 it marks no item as evaluated."""
    if "contains" in node:
        contains = {keyword: node.pop(keyword) for keyword in _CONTAINS if keyword in node}
        node["allOf"] = [*node.get("allOf", ()), {"not": {"not": contains}}]
