import pytest

from stipula.render.site.fields import ShapeReader
from stipula.render.site.outlines import Outline
from stipula.schema.linker import link

STRING, NULL = {"type": "string"}, {"type": "null"}
DEFINITIONS = {
    "Id": {"type": "string", "minLength": 3, "maxLength": 100, "description": "An id."},
    "Node": {"properties": {"next": {"$ref": "#/$defs/Node"}}, "required": ["next"]},
    "Size": {"enum": ["S", "M", "L"]},
}
ID, NODE, SIZE = ({"$ref": f"#/$defs/{name}"} for name in DEFINITIONS)


def read(schema):
    return ShapeReader().read(link({"$defs": DEFINITIONS, **schema}))


def shape_of(node):
    return read({"properties": {"x": node}}).fields[0].shape


def facts_of(node):
    return [" ".join([fact.label, *fact.values]) for fact in shape_of(node).facts]


def list_rows(branch):
    for index, field in enumerate(branch.fields):
        yield "  " * branch.depth + field.name + "*" * field.is_required
        if index in branch.branches:
            yield from list_rows(branch.branches[index])


def rows_of(schema):
    return list(list_rows(Outline(read(schema)).root))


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
    assert "".join(word.text for word in shape_of(node).type) == name


@pytest.mark.parametrize(
    ("node", "facts"),
    [
        ({**ID, "maxLength": 10, "minLength": 1}, ["type string", "maxLength 10", "minLength 3"]),
        ({**SIZE, "type": "string", "enum": ["M", "XL"]}, ['one of "M"']),
        ({"allOf": [{"pattern": "^a"}, {"pattern": "z$"}]}, ["pattern ^a", "pattern z$"]),
        ({"default": 1, "allOf": [{"default": 2}]}, ["default 1"]),
        ({"unevaluatedProperties": False}, ["no other fields"]),
        ({"unevaluatedProperties": {"not": {}}}, ["no other fields"]),
        ({"additionalProperties": {"not": {}}}, ["no other fields"]),
        (
            {"anyOf": [{"required": ["a"]}, {"required": ["b", "c"]}]},
            ["at least one of these is required a b + c"],
        ),
        (
            {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            ["exactly one of these is required a b"],
        ),
        ({"not": {"required": ["a", "b"]}}, ["must not have a + b"]),
        ({"dependentRequired": {"a": ["b"]}}, ["a also requires b"]),
        ({"deprecated": True, "readOnly": False}, ["deprecated"]),
        ({"x-unknown": STRING}, ['x-unknown {"type": "string"}']),
    ],
)
def test_facts_say_what_holds(node, facts):
    assert facts_of(node) == facts


def test_a_reference_keeps_both_descriptions():
    assert shape_of({"anyOf": [ID, NULL]}).descriptions == ["An id."]
    assert shape_of({**ID, "description": "Whose."}).descriptions == ["Whose.", "An id."]


def test_inline_parts_nest_and_inherited_fields_show():
    lines = {"type": "array", "items": {"properties": {"sku": STRING}, "required": ["sku"]}}
    rows = rows_of({"allOf": [NODE], "properties": {"lines": lines}, "required": ["undeclared"]})
    assert rows == ["lines", "  each item", "    sku*", "next*", "  next*", "undeclared*"]


def test_a_union_shows_the_fields_of_its_options_and_a_recursion_ends():
    rows = rows_of({"oneOf": [NODE, {"properties": {"error": STRING}}]})
    assert rows == ["option 1", "  next*", "option 2", "  error"]


def test_a_definition_is_shown_wherever_it_is_used():
    place = {"$ref": "#/$defs/Place"}
    schema = {"properties": {"from": place, "to": place}, "$defs": {"Place": {"required": ["zip"]}}}
    assert rows_of(schema) == ["from", "  zip*", "to", "  zip*"]


def test_conditions_show_their_fields():
    condition = {"if": {"properties": {"kind": {"const": "card"}}}, "then": {"required": ["pan"]}}
    assert rows_of(condition | {"else": {"required": ["iban"]}}) == [
        *("if", "  kind", "then", "  pan*", "otherwise", "  iban*")
    ]


@pytest.mark.parametrize("keyword", ["not", "items", "contains", "propertyNames", "contentSchema"])
def test_no_subschema_is_lost(keyword):
    [field] = shape_of({keyword: {"description": "Told.", "maxLength": 3}}).fields
    assert field.shape.descriptions == ["Told."]


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_a_chain_of_shared_references_stays_small(keyword):
    chain = {f"D{n}": {keyword: [{"$ref": f"#/$defs/D{n + 1}"}] * 2} for n in range(100)}
    chain["D100"] = {"properties": {"a": STRING}}
    assert len(rows_of({"$ref": "#/$defs/D0", "$defs": chain})) < 20


def test_one_name_may_mean_another_definition_in_each_tool():
    reader = ShapeReader()
    for name in ("a", "b"):
        schema = link({"properties": {"x": NODE}, "$defs": {"Node": {"required": [name]}}})
        assert reader.read(schema).fields[0].shape.fields[0].name == name
