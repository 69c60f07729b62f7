"""How the spellings of older drafts become those of 2020-12. Each edits one schema object."""

from stipula.documents.pointers import Json

_CONTAINS = ("contains", "minContains", "maxContains")


def respell_tuple(node: dict[str, Json]) -> None:
    rest = node.pop("additionalItems", None)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if rest is not None:
            node["items"] = rest


def respell_bounds(node: dict[str, Json]) -> None:
    for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)


def respell_dependencies(node: dict[str, Json]) -> None:
    for name, needs in node.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        node.setdefault(keyword, {})[name] = needs


def hide_contains(node: dict[str, Json]) -> None:
    """Before 2020-12, `contains` marks no item as evaluated. Neither does anything under `not`."""
    if "contains" in node:
        contains = {keyword: node.pop(keyword) for keyword in _CONTAINS if keyword in node}
        node["allOf"] = [*node.get("allOf", ()), {"not": {"not": contains}}]
