import json

import jsonschema_rs
import pytest

from stipula import StipulaError, load
from stipula.sources.loading import read_contract
from tests.scratch import write

TOOL = {"name": "get", "description": "Get.", "inputSchema": {"type": "object"}}
OPENAPI = {"openapi": "3.1.0", "info": {}, "components": {"schemas": {"A": {"type": "string"}}}}


def accepts(contract, subject="", side="value"):
    schema = contract.subjects[subject].schemas[side].standalone()
    return jsonschema_rs.Draft202012Validator(schema, offline=True).is_valid


@pytest.mark.parametrize(
    ("source", "subjects"),
    [
        ({"tools": [TOOL]}, ["get"]),
        ({"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}}, ["get"]),
        ([TOOL], ["get"]),
        (
            {"tools": [TOOL], "prompts": [{"name": "get"}], "resources": [{"uri": "a://b"}]},
            ["get", "prompt:get", "resource:a://b"],
        ),
        ({"title": "T", "$defs": {"A": {}}, "definitions": {"B": True}}, ["A", "B"]),
        (OPENAPI, ["A"]),
        ({"type": "object", "$defs": {"A": {}}}, [""]),
        ({"properties": {"tools": {"type": "array"}}}, [""]),
        ({}, [""]),
        (False, [""]),
    ],
)
def test_each_kind_of_source(source, subjects):
    contract = load(source)
    assert list(contract.subjects) == subjects
    assert contract.defects == ()
    assert list(load(contract.frozen).subjects) == subjects


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"tools": []}, "no subjects"),
        ({"$defs": {}}, "no subjects"),
        ({"openapi": "3.1.0", "paths": {}}, "no subjects"),
        ({"jsonrpc": "2.0", "error": {"code": 1}}, "no subjects"),
        ({"openapi": "4.0.0"}, "has the version '4.0.0'"),
        ({"swagger": "1.2"}, "has the version '1.2'"),
        ({"asyncapi": "3.0.0"}, "AsyncAPI"),
        ({"tools": {"get": TOOL}}, "tools must be an array"),
        (TOOL, "one tool, not a list"),
        ([1, 2], "not of tools"),
        ({"tools": [TOOL, TOOL]}, r"a\.json:10 \(at /tools/1\): duplicate tool name 'get'"),
        ({"$defs": {"A": {}}, "definitions": {"A": {}}}, "duplicate name 'A'"),
        (3, "plain value"),
    ],
)
def test_what_would_be_misread_is_refused_by_name(tmp_path, source, cause):
    with pytest.raises(StipulaError, match=cause) as caught:
        load(write(tmp_path, {"a.json": source}) / "a.json")
    assert "a.json" in str(caught.value)


def test_every_captured_source_loads_without_defects(shared_data):
    paths = [*shared_data.glob("servers/*/*.json"), *shared_data.glob("bundles/*.json")]
    assert len(paths) > 30
    assert [(path.name, load(path).defects) for path in paths] == [(p.name, ()) for p in paths]


def test_a_defect_stays_with_its_tool_and_side(tmp_path):
    broken = {"name": "bad", "inputSchema": {}, "outputSchema": {"$ref": "#/$defs/Gone"}}
    contract = load(write(tmp_path, {"a.json": [broken, TOOL, {"title": "x"}]}) / "a.json")
    assert [(d.rule, d.subject, d.side, d.place.location().line) for d in contract.defects] == [
        ("dangling-reference", "bad", "output", 6),
        ("missing-name", "tools[2]", None, 16),
        ("invalid-schema", "tools[2]", "input", 16),
    ]
    assert list(contract.subjects["bad"].schemas) == ["input"]


def test_a_defect_spoils_the_definitions_that_use_it():
    contract = load({"$defs": {"A": {"items": {"$ref": "#/$defs/B"}}, "B": {"type": 1}, "C": {}}})
    assert [defect.subject for defect in contract.defects] == ["B"]
    assert [name for name, subject in contract.subjects.items() if subject.schemas] == ["C"]


FOLDER = {
    "s/order.json": {
        "$id": "https://example.com/v1/order",
        "properties": {
            "byId": {"$ref": "money"},
            "byPath": {"$ref": "common/money.yaml"},
            "byDetour": {"$ref": "../s/common/money.yaml"},
            "byAnchor": {"$ref": "https://example.com/v1/money#unit"},
            "pair": {"$ref": "old%20pair.json"},
            "next": {"$ref": "#"},
            "outside": {"$ref": "../shared.json#/$defs/Id"},
        },
    },
    "s/common/money.yaml": (
        "$id: https://example.com/v1/money\ntype: integer\n"
        "$defs:\n  Unit: {$anchor: unit, enum: [no, se]}\n"
    ),
    "s/old pair.json": {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "items": [{"not": {}}],
    },
    "s/package.json": {"type": "module"},
    "s/sample.json": {"amount": 1},
    "shared.json": {"$defs": {"Id": {"type": "string"}, "Unused": {}}},
    "stipula.toml": "",
}


def test_a_folder_is_one_contract_and_freezes_whole(tmp_path):
    original = load(write(tmp_path, FOLDER) / "s")
    assert str(tmp_path) not in json.dumps(original.frozen)
    for contract in (original, load(original.frozen)):
        assert list(contract.subjects) == ["common/money", "common/money#Unit", "old pair", "order"]
        assert contract.referenced == {"../shared.json": {"$defs": {"Id": {"type": "string"}}}}
        order = contract.subjects["order"].schemas["value"]
        assert order.reachable() == ["Id", *contract.subjects]
        is_valid = accepts(contract, "order")
        assert is_valid({"byId": 1, "byAnchor": "no", "next": {"byPath": 2, "pair": []}})
        bad = {"byId": "", "byPath": "", "byDetour": "", "byAnchor": "", "pair": [1], "outside": 1}
        assert not any(is_valid({"next": {name: value}}) for name, value in bad.items())


@pytest.mark.parametrize(
    ("pattern", "subjects"),
    [("*.json", ["a"]), ("**/*.json", ["a", "x/b"]), ("*/*", ["x/b", "x/c"]), ("x/[c]*", ["c"])],
)
def test_globs(tmp_path, pattern, subjects):
    write(tmp_path, {"a.json": {}, "x/b.json": {}, "x/c.yml": "type: string"})
    assert list(load(tmp_path / pattern).subjects) == subjects


def test_a_url_finds_the_neighbour_that_has_it_as_id(tmp_path):
    files = {
        "a.json": {"$id": "https://example.com/a.json", "$ref": "https://example.com/x/b.json"},
        "x/b.json": {"$id": "https://example.com/x/b.json", "const": 1},
    }
    is_valid = accepts(load(write(tmp_path, files) / "a.json"))
    assert (is_valid(1), is_valid(2)) == (True, False)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1.json": {"tools": [TOOL]}, "2.json": {"tools": [TOOL]}}, "versions at once"),
        ({"1.json": {"$id": "urn:a"}, "2.json": {"$id": "urn:a", "const": 1}}, "the same \\$id"),
        ({"a.json": {}, "a.yaml": "{}"}, "duplicate name 'a'"),
        ({"notes.txt": ""}, "no subjects"),
    ],
)
def test_folders_that_are_not_one_contract(tmp_path, files, cause):
    with pytest.raises(StipulaError, match=cause):
        load(write(tmp_path, files)).require_sound()


def test_a_tool_takes_in_what_it_uses_from_other_files(tmp_path):
    shared = {
        "$defs": {"Reply": {"type": "object", "items": {"$ref": "#/$defs/E"}}, "E": {}, "X": {}}
    }
    tools = [TOOL | {"outputSchema": {"$ref": "shared.json#/$defs/Reply"}}]
    contract = load(write(tmp_path, {"tools.json": tools, "shared.json": shared}) / "tools.json")
    whole = {"type": "object", "items": {"$ref": "#/$defs/E"}, "$defs": {"E": {}}}
    assert contract.frozen == {"tools": [TOOL | {"outputSchema": whole}]}


def test_a_bundle_that_becomes_an_openapi_document_is_the_same_to_its_users(tmp_path):
    definitions = {"A": {"type": "string"}, "B": {}}
    bundle = {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}
    for shared in (bundle, OPENAPI | {"components": {"schemas": definitions}}):
        write(tmp_path, {"a.json": {"$ref": "shared.json#/$defs/A"}, "shared.json": shared})
        contract = load(tmp_path / "a.json")
        assert not accepts(contract)(1)
        assert contract.referenced == {"shared.json": {"$defs": {"A": {"type": "string"}}}}


@pytest.mark.parametrize("reference", ["../private.json", "link.json", "{root}/private.json"])
def test_references_stay_inside_unless_allowed(tmp_path, monkeypatch, reference):
    source = {"$ref": reference.format(root=tmp_path)}
    write(tmp_path, {"private.json": {"const": "private"}, "project/a.json": source})
    (tmp_path / "project/link.json").symlink_to(tmp_path / "private.json")
    with pytest.raises(StipulaError, match="STIPULA_ALLOW_REFS"):
        load(tmp_path / "project/a.json").require_sound()
    monkeypatch.setenv("STIPULA_ALLOW_REFS", str(tmp_path))
    assert accepts(load(tmp_path / "project/a.json"))("private")


def test_a_source_that_links_out_of_the_project_is_refused(tmp_path):
    write(tmp_path, {"private.json": {"const": 1}, "project/a.json": {}})
    project = tmp_path / "project"
    (project / "link.json").symlink_to(tmp_path / "private.json")
    for source in (project, project / "link.json"):
        with pytest.raises(StipulaError, match="is a link"):
            read_contract(source, boundary=project)


@pytest.mark.parametrize(
    "data",
    [
        {"id": 1, "type": "order", "items": [{"sku": "a"}]},
        {"type": "Feature", "geometry": None, "properties": {"name": "Oslo"}},
        {"$schema": "../order.json", "format": "pdf", "pages": 3},
        {"result": "ok"},
        {"resources": ["deployment.yaml"], "tools": ["hammer"]},
    ],
)
def test_data_beside_schemas_is_no_subject(tmp_path, data):
    write(tmp_path, {"order.json": {"type": "object", "owner": "us"}, "samples/one.json": data})
    assert list(load(tmp_path).subjects) == ["order"]


@pytest.mark.parametrize("key", ["Order", "components"])
def test_schemas_under_a_key_that_means_nothing_are_refused(key):
    schema = {"type": "object", "properties": {"sku": {"type": "string"}}}
    with pytest.raises(StipulaError, match=f"'{key}' is no keyword"):
        load({key: schema if key == "Order" else {"schemas": {"Order": schema}}})


def test_a_misspelt_type_is_told_the_names():
    assert (
        "'int' is not one of ['array', 'boolean', 'integer'"
        in load({"type": "int"}).defects[0].message
    )


def test_a_definition_that_tools_repeat_follows_each_tools_own_references():
    def tool(name, **definitions):
        box = {"properties": {"held": {"$ref": "#/$defs/Held"}}}
        schema = {"$ref": "#/$defs/Box", "$defs": {"Box": box, **definitions}}
        return {"name": name, "inputSchema": schema}

    contract = load([tool("text", Held={"type": "string"}), tool("flag", Held=False), tool("lost")])
    assert accepts(contract, "text", "input")({"held": "a"})
    assert not accepts(contract, "flag", "input")({"held": "a"})
    (defect,) = contract.defects
    assert defect.place.pointer == "/2/inputSchema/$defs/Box/properties/held/$ref"


def test_a_definition_that_tools_repeat_is_read_in_each_tools_own_draft():
    body = {"allOf": [{"$ref": "#/$defs/A"}], "$defs": {"A": {"prefixItems": [False]}}}
    older = body | {"$schema": "http://json-schema.org/draft-07/schema#"}
    contract = load([{"name": "new", "inputSchema": body}, {"name": "old", "inputSchema": older}])
    assert [accepts(contract, name, "input")([1]) for name in ("new", "old")] == [False, True]


def test_a_definition_that_tools_repeat_is_linked_as_each_tool_means_it():
    order = {"properties": {"line": {"$ref": "#/$defs/Line"}}, "dependencies": {"line": ["id"]}}
    sides = {
        "first": {"$defs": {"Order": order, "Line": {"type": "string"}}},
        "other_line": {"$defs": {"Order": order, "Line": {"type": "integer"}}},
        "no_line": {"$defs": {"Order": order}},
        "loop": {"$defs": {"Order": order, "Line": {"$ref": "#/$defs/Line"}}},
        "renamed": {"definitions": {"Line": {}}, "$defs": {"Order": order, "Line": False}},
        "draft_7": {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$defs": {"Order": order, "Line": {}},
        },
        "unknown_draft": {"$schema": "urn:other", "$defs": {"Order": order, "Line": {}}},
    }
    tools = [
        {"name": name, "inputSchema": {"allOf": [{"$ref": "#/$defs/Order"}], **side}}
        for name, side in sides.items()
    ]

    def linked(contract, name):
        subject = contract.subjects[name]
        schema = subject.sides["input"].schema
        places = [(x.rule, x.place.pointer.partition("inputSchema")[2]) for x in subject.defects]
        return schema and schema.standalone(), places

    together = load(tools)
    for tool in tools:
        assert linked(together, tool["name"]) == linked(load([tool]), tool["name"])
    first, second = (together.subjects[x].schemas["input"] for x in ("first", "other_line"))
    assert first.definitions["Order"] is second.definitions["Order"]
