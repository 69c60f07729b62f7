import pytest

from stipula.render.site.fields import describe
from stipula.schema.linker import link

STRING, NULL = {"type": "string"}, {"type": "null"}
DEFINITIONS = {
    "Id": {"type": "string", "minLength": 3, "description": "An id."},
    "Node": {"properties": {"next": {"$ref": "#/$defs/Node"}}, "required": ["next"]},
}
ID, NODE = ({"$ref": f"#/$defs/{name}"} for name in DEFINITIONS)


def table(schema):
    return describe(link({**schema, "$defs": DEFINITIONS}))


def field(node):
    return table({"properties": {"x": node}}).children[0]


def names(root):
    return ["  " * depth + row.name + "*" * row.is_required for depth, row in root.rows()]


@pytest.mark.parametrize(
    ("node", "name"),
    [
        (True, "any"),
        (False, "never"),
        ({"type": ["string", "null"]}, "string | null"),
        ({"enum": [1, "a", 2, None]}, "integer | string | null"),
        ({"anyOf": [NODE, NULL]}, "Node | null"),
        ({"anyOf": [STRING, {}]}, "any"),
        ({"type": "array", "items": {"oneOf": [ID, NULL]}}, "array of (Id | null)"),
        ({"type": "object", "additionalProperties": ID}, "map of Id"),
        ({"allOf": [NODE, {"properties": {}}]}, "Node & object"),
        ({"type": "object", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, "object"),
    ],
)
def test_types_are_named(node, name):
    assert "".join(word.text for word in field(node).type) == name


def test_a_named_scalar_is_told_in_place_and_a_named_object_is_linked():
    scalar = field({"anyOf": [ID, NULL], "default": None})
    assert scalar.description == "An id."
    assert scalar.facts == [("default", ["null"]), ("minLength", ["3"])]
    assert not field(NODE).children


def test_inline_parts_nest_and_inherited_fields_show():
    lines = {"type": "array", "items": {"properties": {"sku": STRING}, "required": ["sku"]}}
    root = table({"allOf": [NODE], "properties": {"lines": lines}, "required": ["undeclared"]})
    assert names(root) == ["lines", "  each item", "    sku*", "next*", "undeclared*"]


def test_a_union_at_the_root_shows_the_fields_of_its_options():
    root = table({"oneOf": [NODE, {"properties": {"error": STRING}}]})
    assert names(root) == ["option 1", "  next*", "option 2", "  error"]


@pytest.mark.parametrize("keyword", ["not", "if", "contains", "propertyNames", "x-unknown"])
def test_keywords_without_a_column_are_still_shown(keyword):
    assert field({keyword: STRING}).facts == [(keyword, ['{"type": "string"}'])]


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_a_chain_of_shared_references_stays_small(keyword):
    chain = {f"D{n}": {keyword: [{"$ref": f"#/$defs/D{n + 1}"}] * 2} for n in range(100)}
    schema = link({"$ref": "#/$defs/D0", "$defs": {**chain, "D100": {"properties": {"a": STRING}}}})
    assert len(list(describe(schema).rows())) < 10
