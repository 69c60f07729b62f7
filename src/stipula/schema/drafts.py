"""Restates one schema object of any draft in the words of draft 2020-12."""

from functools import cache

from stipula.documents.pointers import Json
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS, Dialect

_IDENTIFIERS = frozenset(
    {"$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary"}
)
_CONTAINS = ("contains", "minContains", "maxContains")


@cache
def _meaningless(dialect: Dialect, beside_reference: bool) -> frozenset[str]:
    kept = {"$ref"} if beside_reference else dialect.keywords
    return (KEYWORDS - kept) | _IDENTIFIERS | {dialect.id_keyword, *DEFINITION_KEYWORDS}


def meaningful(node: dict[str, Json], dialect: Dialect) -> dict[str, Json]:
    """`node` without identifiers, definitions and keywords that its draft gives no meaning."""
    dropped = _meaningless(dialect, dialect.is_legacy and "$ref" in node)
    return {keyword: value for keyword, value in node.items() if keyword not in dropped}


def modernise(node: dict[str, Json], dialect: Dialect, *, has_unevaluated_items: bool) -> None:
    """Respell, in place, what `meaningful` has left."""
    if "prefixItems" in dialect.keywords:
        return
    _respell_tuple(node)
    _respell_bound(node, "minimum", "exclusiveMinimum")
    _respell_bound(node, "maximum", "exclusiveMaximum")
    if dialect.is_legacy:
        for name, needs in node.pop("dependencies", {}).items():
            keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            node.setdefault(keyword, {})[name] = needs
    if has_unevaluated_items and "contains" in node:
        # Before 2020-12, `contains` marks no item as evaluated. Neither does anything under `not`.
        contains = {keyword: node.pop(keyword) for keyword in _CONTAINS if keyword in node}
        node["allOf"] = [*node.get("allOf", ()), {"not": {"not": contains}}]


def _respell_tuple(node: dict[str, Json]) -> None:
    rest = node.pop("additionalItems", None)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if rest is not None:
            node["items"] = rest


def _respell_bound(node: dict[str, Json], inclusive: str, exclusive: str) -> None:
    if isinstance(node.get(exclusive), bool) and node.pop(exclusive):
        node[exclusive] = node.pop(inclusive)
