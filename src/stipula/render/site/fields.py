"""A schema as the rows of a table. Every keyword shows up: as a type, a row or a fact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from stipula.documents.pointers import Json
from stipula.render.site.type_names import TypeName, type_name, union_branches
from stipula.render.wording import compact_json, first_paragraph
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema
from stipula.stack import stack_safe

_TOLD_ELSEWHERE = frozenset(
    {"$comment", "$ref", "allOf", "anyOf", "description", "oneOf", "title", "type"}
    | {
        "additionalProperties",
        "items",
        "patternProperties",
        "prefixItems",
        "properties",
        "required",
    }
)
_LIST_FACTS = {"enum": "one of", "examples": "examples"}


class Fact(NamedTuple):
    label: str
    values: Sequence[str] = ()


@dataclass(frozen=True)
class Field:
    name: str
    type: TypeName
    description: str
    facts: Sequence[Fact]
    children: Sequence["Field"]
    is_property: bool = False
    """False where the name is ours, such as `each item`."""
    is_required: bool = False

    @property
    def has_details(self) -> bool:
        return bool(self.description or self.facts or self.children)

    def rows(self, depth: int = 0) -> Iterator[tuple[int, "Field"]]:
        for child in self.children:
            yield depth, child
            yield from child.rows(depth + 1)


def describe(schema: Schema) -> Field:
    """The root of `schema`, with the fields of all that it refers to or extends."""
    root = schema.root
    if isinstance(root, dict) and root.keys() == {"$ref"}:
        root = schema.target(root["$ref"])
    return _field("", root, schema, reach=2)


@stack_safe
def _field(name: str, node: Json, schema: Schema, reach: int = 0) -> Field:
    """References are followed for `reach` levels of unions, and otherwise left as links."""
    own = _conjuncts(node, schema, follow=reach > 0)
    every = _conjuncts(node, schema, follow=True)
    # A named scalar is worth telling in place; a named object is a link away.
    told = every if not any("properties" in part for part in every) else own
    children = list(_properties(own, schema))
    for part in own:
        children += [*_unnamed_parts(part, schema), *_options(part, schema, reach - 1)]
    return Field(
        name=name,
        type=type_name(node),
        description=_description(own) or first_paragraph(_description(every)),
        facts=[fact for part in told for fact in _facts(part)],
        children=children,
    )


def _description(parts: Sequence[dict[str, Json]]) -> str:
    texts = (part.get("description") for part in parts)
    return next((text for text in texts if isinstance(text, str)), "")


def _conjuncts(node: Json, schema: Schema, *, follow: bool) -> list[dict[str, Json]]:
    """`node`, and the schemas that also hold for any value of it but null."""
    definitions = schema.definitions if follow else None
    return in_place_subschemas(node, definitions, ("allOf",), _lone_branches)


def _lone_branches(node: dict[str, Json]) -> list[Json]:
    return [branches[0] for branches in union_branches(node) if len(branches) == 1]


def _facts(node: dict[str, Json]) -> Iterator[Fact]:
    for keyword, value in node.items():
        if keyword in _LIST_FACTS and isinstance(value, list):
            yield Fact(_LIST_FACTS[keyword], [compact_json(item) for item in value])
        elif keyword == "additionalProperties" and value is False:
            yield Fact("no other fields")
        elif keyword == "discriminator" and isinstance(value, dict):
            yield Fact("told apart by", [str(value.get("propertyName"))])
        elif keyword in ("pattern", "format"):
            yield Fact(keyword, [str(value)])
        elif keyword not in _TOLD_ELSEWHERE:
            yield Fact(keyword, [compact_json(value)])


def _properties(parts: Sequence[dict[str, Json]], schema: Schema) -> Iterator[Field]:
    required = dict.fromkeys(name for part in parts for name in part.get("required", ()))
    declared: dict[str, list[Json]] = {}
    for part in parts:
        for name, node in part.get("properties", {}).items():
            declared.setdefault(name, []).append(node)
    for name in declared | required:
        nodes = declared.get(name, [True])
        field = _field(name, nodes[0] if len(nodes) == 1 else {"allOf": nodes}, schema)
        yield replace(field, is_property=True, is_required=name in required)


def _unnamed_parts(node: dict[str, Json], schema: Schema) -> Iterator[Field]:
    """Rows for the parts that have no name, where they say more than the type has."""
    for pattern, part in node.get("patternProperties", {}).items():
        yield _field(f"names that match {pattern}", part, schema)
    for index, part in enumerate(node.get("prefixItems", ())):
        yield _field(f"item {index + 1}", part, schema)
    for keyword, name, siblings in (
        ("additionalProperties", "each other field", {"properties", "patternProperties"}),
        ("items", "each item", {"prefixItems"}),
    ):
        if isinstance(node.get(keyword), dict) or (keyword == "items" and keyword in node):
            field = _field(name, node[keyword], schema)
            if field.facts or field.children or siblings & node.keys():
                yield field


def _options(node: dict[str, Json], schema: Schema, reach: int) -> Iterator[Field]:
    for branches in union_branches(node):
        if len(branches) > 1:
            options = [
                _field(f"option {n}", part, schema, reach) for n, part in enumerate(branches, 1)
            ]
            if any(option.has_details for option in options):
                yield from options
