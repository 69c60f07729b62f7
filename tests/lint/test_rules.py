import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts import lint_manual
from stipula.contract.kinds import OPERATION
from stipula.lint.linting import lint
from stipula.lint.rules import RULES
from stipula.schema.dialects import DRAFT_4, DRAFT_7, KEYWORDS
from stipula.sources.loading import load
from tests.lint.tools import faults, messages, problems, taking, tool

TEXT = {"type": "string"}
ITSELF = {"$ref": "#/properties/x"}
EMPTY = {"type": "integer", "minimum": 2, "maximum": 1}


def test_the_sound_tool_has_no_problem():
    assert problems(tool()) == ()


@pytest.mark.parametrize(
    "rule",
    [rule for rule in RULES.values() if rule.example and OPERATION not in (rule.kinds or ())],
    ids=lambda r: r.id,
)
def test_each_example_shows_its_rule_and_its_fix(rule):
    pointer, before, after = rule.example
    assert (rule.id, rule.severity) in {
        (p.rule, p.severity) for p in problems(tool(pointer, before))
    }
    mended = problems(tool(pointer, after))
    assert [p for p in mended if p.rule == rule.id or p.severity == "error"] == []


def test_the_manual_lists_every_rule():
    page = lint_manual.PAGE.read_text(encoding="utf-8")
    assert page == lint_manual.updated(page), "run python -m scripts.lint_manual"


@pytest.mark.parametrize(
    ("schema", "spot"),
    [
        ({"type": ["array", "null"]}, ""),
        ({"anyOf": [TEXT, {"type": "array"}]}, "/anyOf/1"),
        ({"type": "array", "items": {"type": "array"}}, "/items"),
        ({"type": "object", "additionalProperties": {"type": "array"}}, "/additionalProperties"),
        ({"properties": {"items": {"type": "array"}}}, "/properties/items"),
    ],
)
def test_rules_reach_every_subschema(schema, spot):
    expected = f"inputSchema/properties/x{spot} is an array with no items"
    assert messages("array-without-items", taking(schema)) == [expected]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "default": {"type": "array", "$ref": "#/no", "enum": [1]}},
        {"type": "object", "properties": {"enum": TEXT, "type": TEXT, "const": TEXT}},
        {**TEXT, "pattern": r"^\(?=[(?!](?<year>a)(?:b)$"},
        {"anyOf": [TEXT, {"type": "null"}], "default": None},
        {"type": "object", "properties": {"a": TEXT}, "anyOf": [{"required": ["a"]}]},
    ],
)
def test_what_only_looks_like_a_fault_passes(schema):
    assert faults(taking(schema)) == []


def test_limits_on_inputs_do_not_apply_to_outputs():
    legal = {"type": ["array", "null"], "enum": [None], "uniqueItems": True}
    assert faults(tool("/outputSchema/properties/x", legal)) == []


def test_one_untyped_branch_leaves_a_parameter_untyped():
    assert faults(taking({"anyOf": [{}, {"type": "null"}]})) == [
        ("property-without-type", "warning")
    ]


@pytest.mark.parametrize(
    ("rule", "dialect", "schema"),
    [
        ("tuple-items-array", DRAFT_7, {"type": "array", "items": [TEXT]}),
        ("boolean-exclusive-bound", DRAFT_4, {**TEXT, "minimum": 0, "exclusiveMinimum": True}),
    ],
)
def test_an_older_spelling_is_one_error_unless_its_draft_is_named(rule, dialect, schema):
    spelled = taking(schema)
    assert [fault for fault in faults(spelled) if fault[1] == "error"] == [(rule, "error")]
    spelled["inputSchema"]["$schema"] = dialect.uri
    assert dict(faults(spelled)) == {rule: "warning", "gemini-unknown-keyword": "warning"}


@pytest.mark.parametrize(
    ("revision", "severity"), [("2025-11-25", "error"), ("2026-07-28", "warning")]
)
def test_an_array_output_breaks_only_older_revisions(revision, severity):
    listed = {
        "protocolVersion": revision,
        "tools": [tool(outputSchema={"type": "array", "items": TEXT})],
    }
    assert [(p.rule, p.severity) for p in lint(load(listed))] == [
        ("output-root-not-object", severity)
    ]


@pytest.mark.parametrize(
    ("description", "is_suspect"),
    [
        ("Takes the parameter 'sku'.", True),
        ("Counts.\n\n  Args:\n      sku: The product.", True),
        ("Takes no arguments. See `count_stock`.", False),
        ("Counts.\n\nArgs:\n    None\n", False),
        ("Lists SKUs. Pass one as the `sku` argument of count_stock.", False),
    ],
)
def test_an_empty_input_is_suspect_if_the_description_names_a_parameter(description, is_suspect):
    empty = tool("/inputSchema/properties", {}, description=description)
    assert bool(messages("empty-input-schema", empty)) == is_suspect


def test_a_default_is_judged_through_its_reference():
    schema = {
        "type": "object",
        "properties": {"x": {"$ref": "#/$defs/Box", "default": {"size": 0}}},
        "$defs": {"Box": {"properties": {"size": {"minimum": 1, "examples": [1, -1]}}}},
    }
    broken = tool(inputSchema=schema)
    assert messages("invalid-default", broken) == [
        'inputSchema/properties/x/default {"size": 0} breaks minimum at /size'
    ]
    assert messages("invalid-example", broken) == [
        "inputSchema/$defs/Box/properties/size/examples -1 breaks minimum"
    ]


def test_only_the_cause_of_an_empty_schema_is_reported():
    broken = taking(EMPTY)
    broken["inputSchema"]["required"] = ["x"]
    assert faults(broken) == [("unsatisfiable-schema", "error")]
    assert messages("unsatisfiable-schema", broken) == [
        "inputSchema/properties/x allows no value at all"
    ]


@pytest.mark.parametrize(
    ("schema", "is_mistake"),
    [
        ({"type": "string", "enum": [1]}, True),
        ({"allOf": [TEXT, {"type": "integer"}]}, True),
        ({"type": "string", "anyOf": [{"type": "integer"}]}, True),
        ({"type": "object", "required": ["a"], "additionalProperties": False}, True),
        ({"type": "string", "minLength": 3, "maxLength": 2}, True),
        ({"type": "object", "required": ["a"], "properties": {"a": False}}, True),
        ({"type": "object", "required": ["a"], "properties": {"a": ITSELF}}, True),
        ({"type": "object", "properties": {"a": ITSELF}}, False),
        ({"not": {}}, False),
        ({"not": EMPTY}, False),
        (False, False),
    ],
)
def test_an_empty_schema_is_a_problem_unless_it_is_meant(schema, is_mistake):
    assert bool(messages("unsatisfiable-schema", taking(schema))) == is_mistake


def test_a_description_may_come_from_a_definition():
    schema = {
        "type": "object",
        "properties": {"a": {"$ref": "#/$defs/A"}, "b": TEXT, "c": {**TEXT, "description": " "}},
        "$defs": {"A": {**TEXT, "description": "An A."}},
    }
    assert messages("parameter-without-description", tool(inputSchema=schema)) == [
        "no description for b, c"
    ]


@pytest.mark.parametrize("field", ["title", "annotations", "outputSchema"])
def test_a_field_may_be_absent_but_not_null(field):
    assert faults(tool(**{field: None})) == [("invalid-field", "error")]


def test_prompts_and_resources_are_held_to_the_protocol():
    listed = {"prompts": [{"name": "p", "arguments": [{}]}], "resources": [{"uri": "x://a"}]}
    found = lint(load({"tools": [tool()], **listed}))
    assert [(p.rule, p.subject) for p in found] == [
        ("invalid-field", "prompt:p"),
        ("invalid-field", "resource:x://a"),
    ]


def test_a_bundle_gets_only_the_rules_for_any_schema_and_each_problem_once():
    definitions = {
        "Size": {"type": ["integer"], "default": "large"},
        "Box": {"properties": {"size": {"$ref": "#/$defs/Size"}, "tags": {"type": "array"}}},
        "Crate": {"$ref": "#/$defs/Missing"},
    }
    found = lint(load({"$defs": definitions}))
    assert [(p.rule, p.subject) for p in found] == [
        ("dangling-ref", "Crate"),
        ("invalid-default", "Size"),
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {**TEXT, "pattern": r"[\w-.]"},
        {**TEXT, "pattern": "a{"},
        {"type": "object", "patternProperties": {r"^a\_": TEXT}},
        {"type": "object", "propertyNames": {"pattern": r"\-"}},
        {"enum": [1], "nullable": False},
        {"type": ["string", "null"], "nullable": False},
        {**TEXT, "nullable": "yes"},
        {**TEXT, "id": "Sku"},
        {**TEXT, "$async": True},
        {**TEXT, "formatMinimum": "2020-01-01"},
        {"enum": []},
    ],
    ids=str,
)
def test_what_the_typescript_sdk_cannot_compile_stops_it_only_in_an_output(schema):
    def errors(pointer):
        found = faults(tool(pointer, schema), clients=["typescript-sdk"])
        return [rule for rule, severity in found if severity == "error"]

    assert len(errors("/outputSchema/properties/x")) == 1
    assert errors("/inputSchema/properties/x") == []


def test_nullable_beside_a_type_compiles_but_allows_no_null():
    typed = tool("/outputSchema/properties/x", {**TEXT, "nullable": True})
    assert faults(typed, clients=["typescript-sdk"]) == [
        ("nullable-keyword-in-tool-schema", "warning")
    ]


@pytest.mark.parametrize("pattern", [r"\p{L}", "(?<year>a)", "(?<=a+)b"])
def test_a_pattern_that_the_python_sdks_validator_fails_on(pattern):
    schema = {**TEXT, "pattern": pattern}
    with pytest.raises(re.error):
        jsonschema.Draft202012Validator(schema).is_valid("a")
    found = faults(tool("/outputSchema/properties/x", schema))
    assert found == [("output-pattern-not-python", "warning")]


def test_only_top_level_parameters_are_held_to_a_charset():
    assert faults(taking({"type": "object", "properties": {"$top": TEXT}})) == []
    dashed = tool("/inputSchema/properties/dry-run", TEXT)
    assert faults(dashed) == [("gemini-name", "warning")]


def test_too_many_tools_is_one_problem_and_new_only_once():
    tools = [tool(name=f"tool_{number}") for number in range(130)]
    assert faults(*tools[:128]) == faults(*tools, baseline=tools[1:]) == []
    assert faults(*tools, baseline=tools[:128]) == [("too-many-tools", "warning")]


KEYS = st.sampled_from(sorted(KEYWORDS | {"$defs", "$schema", "default", "examples", "x"}))
LEAVES = st.sampled_from([None, True, False, 0, 1.5, "", "object", "array", "#", "(?=a)"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4)
)
FIELDS = st.sampled_from(["name", "description", "annotations", "inputSchema", "outputSchema"])


@settings(max_examples=150)
@given(st.dictionaries(FIELDS, VALUES, max_size=2), VALUES)
def test_no_tool_is_too_defective_to_lint(fields, parameter):
    broken = taking(parameter) | fields
    assert all(problem.message for problem in problems(broken, baseline=[tool()]))
    assert problems(broken, baseline=[broken]) == ()
