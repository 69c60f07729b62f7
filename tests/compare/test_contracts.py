"""Bundles, directions, OpenAPI, and what a server lists."""

import pytest

import stipula
from tests.compare.building import INTEGER, NULL, STRING, findings, record, ref


def shop(limit, **more):
    code = STRING | {"maxLength": limit}
    line = record(code={"anyOf": [ref("Code"), NULL]})
    users = {"OrderRequest": record(lines={"items": ref("Line")}), "Wide": {"allOf": [ref("Line")]}}
    return {"$defs": {"Code": code, "Line": line, **users, **more}}


def where(found):
    return [(finding.subject, finding.direction, finding.verdict) for finding in found]


def test_a_finding_stands_once_at_the_definition_that_holds_the_edit():
    (finding,) = findings(shop(9), shop(3), None)
    assert (finding.subject, finding.witness) == ("Code", {"value": "exam"})
    assert finding.affects == ("Line", "OrderRequest", "Wide")


@pytest.mark.parametrize(
    "user",
    [
        {"not": ref("Base")},
        {"allOf": [ref("Base")], "unevaluatedProperties": False},
        {"oneOf": [ref("Base"), record("b", b=STRING, closed=True)]},
    ],
)
def test_an_edit_that_is_harmless_in_place_may_break_a_user(user):
    old, new = record("a", a=STRING), record(a=STRING, b=STRING)
    direction = "output" if "allOf" in user else "input"
    if direction == "output":
        new["required"] = ["a"]
    bundles = [{"$defs": {"Base": base, "User": user}} for base in (old, new)]
    assert [f.subject for f in findings(*bundles, direction) if f.witness] == ["User"]


def test_one_subject_shows_what_breaks_through_its_parts():
    (finding,) = findings(shop(9), shop(3), subjects=("OrderRequest",))
    assert (finding.subject, finding.location) == ("OrderRequest", "/lines/*/code")


def test_definitions_inherit_the_direction_of_their_users():
    only_in = {"inputs": ("*Request", "Wide")}
    assert where(findings(shop(3), shop(9), None, **only_in)) == [("Code", "input", "compatible")]
    mixed = {"inputs": ("*Request",), "outputs": ("Wide",)}
    assert where(findings(shop(3), shop(9), None, **mixed)) == [("Code", "output", "breaking")]


def api(limit, operations):
    response = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Id"}}}}
    components = {"schemas": {"Id": STRING | {"maxLength": limit}}, "responses": {"Ok": response}}
    return {"openapi": "3.1.0", "components": components, **operations}


RESPONDS = {"responses": {"200": {"$ref": "#/components/responses/Ok"}}}
ASKS = {
    "parameters": [{"name": "id", "in": "query", "schema": {"$ref": "#/components/schemas/Id"}}]
}


@pytest.mark.parametrize(
    ("operations", "verdicts"),
    [
        ({"paths": {"/a": {"get": RESPONDS}}}, ("compatible", "breaking")),
        ({"paths": {"/a": {"get": ASKS}}}, ("breaking", "compatible")),
        ({"paths": {"/a": {"get": ASKS | RESPONDS}}}, ("breaking", "breaking")),
        ({"webhooks": {"a": {"post": ASKS}}}, ("compatible", "breaking")),
        (
            {"paths": {"/a": {"get": {"callbacks": {"c": {"u": {"post": ASKS}}}}}}},
            ("compatible", "breaking"),
        ),
        ({}, ("breaking", "breaking")),
    ],
)
def test_schemas_follow_their_use_in_operations(operations, verdicts):
    long, short = api(9, operations), api(3, operations)
    assert (stipula.diff(long, short).verdict, stipula.diff(short, long).verdict) == verdicts


def test_prose_in_an_operation_is_no_finding():
    def with_body(properties, **prose):
        body = {"content": {"application/json": {"schema": record(**properties)}}, **prose}
        return api(1, {"paths": {"/a": {"post": {"requestBody": body, **prose}}}})

    assert stipula.diff(with_body({}), with_body({}, description="New.")).bump == "patch"
    (finding,) = stipula.diff(with_body({}), with_body({"description": STRING})).findings
    assert (finding.rule, finding.location) == ("input-property-added", "/description")


def tools(**schemas):
    return [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]


def test_a_defective_tool_is_undecided_only_when_it_changed():
    old = tools(same=ref("Gone"), edited=ref("Gone"), sound=record(a=STRING))
    new = tools(same=ref("Gone"), edited=record(), sound=record(a=INTEGER))
    assert where(findings(old, new)) == [
        ("sound", "input", "breaking"),
        ("edited", "input", "undecided"),
    ]


def test_any_other_defect_is_an_error():
    with pytest.raises(stipula.StipulaError, match="leads nowhere"):
        stipula.diff({"$defs": {"A": {}}}, {"$defs": {"A": ref("Gone")}})


def test_a_removed_prompt_resource_or_template_breaks():
    lists = {
        "prompts": [{"name": "greet"}],
        "resources": [{"uri": "log://a"}],
        "resourceTemplates": [{"uriTemplate": "log://{a}"}],
    }
    server = {"tools": tools(ping={}), "capabilities": {}}
    old = server | lists | {"instructions": "Hello.", "capabilities": {"experimental": {}}}
    assert [(f.rule, f.subject) for f in findings(old, server)] == [
        ("subject-removed", name)
        for name in ("prompt:greet", "resource:log://a", "template:log://{a}")
    ]


def test_stating_the_default_of_a_hint_is_no_finding():
    (tool,) = tools(ping={})
    assert (
        findings([tool], [tool | {"annotations": {"readOnlyHint": False, "title": "Ping"}}]) == ()
    )


@pytest.mark.parametrize(
    ("policy", "message"),
    [({"direction": "in"}, "direction must be"), ({"subjects": ("Cod",)}, "did you mean 'Code'")],
)
def test_a_mistyped_option_is_an_error(policy, message):
    with pytest.raises(stipula.StipulaError, match=message):
        findings(shop(1), shop(1), **policy)
