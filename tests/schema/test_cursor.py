from stipula.schema.cursor import SchemaCursor
from stipula.schema.linker import link

TEXT = {"type": "string"}
NUMBER = {"type": "integer"}


def types_at(schema, *path):
    nodes = SchemaCursor.of(link(schema)).at(path).nodes
    return [node["type"] for node in nodes if "type" in node]


def test_every_branch_counts():
    schema = {"oneOf": [{"properties": {"a": TEXT}}, {"additionalProperties": NUMBER}]}
    assert types_at(schema, "a") == ["string", "integer"]
    assert types_at(schema, "b") == ["integer"]


def test_a_pattern_applies_only_to_the_names_that_it_matches():
    schema = {"patternProperties": {"^n_": NUMBER}, "additionalProperties": TEXT}
    assert [types_at(schema, name) for name in ("n_a", "a")] == [["integer"], ["string"]]


def test_items_past_the_prefix_are_alike():
    schema = {"prefixItems": [TEXT], "items": NUMBER}
    assert [types_at(schema, index) for index in (0, 1, 99)] == [
        ["string"],
        ["integer"],
        ["integer"],
    ]


def test_a_recursive_schema_has_only_so_many_cursors():
    root = SchemaCursor.of(link({"properties": {"next": {"$ref": "#"}}}))
    assert root.at(["next"] * 50) is root.child("next")
