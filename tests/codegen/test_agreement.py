"""The models against the official test suite, and against an independent validator."""

import json
import os

import jsonschema
import jsonschema_rs
import pytest
from hypothesis import HealthCheck, given, settings

from tests.codegen.packages import check_entrances, obj, ref
from tests.codegen.strategies import schemas_with_values

ROUNDS = int(os.environ.get("STIPULA_FUZZ_ROUNDS", "80"))
DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_6 = "http://json-schema.org/draft-06/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"


@pytest.mark.parametrize("name", ["hard", "draft7", "draft2020-12"])
def test_every_labelled_instance(build, shared_data, name):
    with (shared_data / "instances" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert rows
    for row in rows:
        package = build(row["schema"])
        cases = [(test["data"], test["valid"]) for test in row["tests"]]
        source = jsonschema_rs.validator_for(row["schema"], validate_formats=False, offline=True)
        check_entrances(package, cases, source.is_valid)
        described = jsonschema_rs.validator_for(package.adapter().json_schema(), offline=True)
        assert [(value, described.is_valid(value)) for value, _ in cases] == cases, row["id"]


@settings(max_examples=ROUNDS, suppress_health_check=list(HealthCheck))
@given(schemas_with_values())
def test_generated_schemas_agree_with_an_independent_validator(build, case):
    schema, values = case
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    check_entrances(build(schema), [(value, is_valid(value)) for value in values], is_valid)


@pytest.mark.parametrize(
    ("schema", "accepted", "rejected"),
    [
        (
            {"$schema": DRAFT_4, "type": "number", "minimum": 1, "exclusiveMinimum": True},
            [1.5],
            [1],
        ),
        (
            {"$schema": DRAFT_4, "items": [{"type": "string"}], "additionalItems": False},
            [["a"], []],
            [[1], ["a", "b"]],
        ),
        ({"$schema": DRAFT_4, "type": "string", "const": "ignored"}, ["other"], [1]),
        (
            {
                "$schema": DRAFT_6,
                **obj(a={}),
                "dependencies": {"a": ["b"]},
                "if": {},
                "then": False,
            },
            [{"a": 1, "b": 2}, {}],
            [{"a": 1}],
        ),
        (
            {
                "$schema": DRAFT_6,
                **obj(a={"$ref": "#/definitions/A", "enum": ["hidden"]}),
                "definitions": {"A": {"type": "string"}},
            },
            [{"a": "x"}],
            [{"a": 1}],
        ),
        (
            {
                "$schema": DRAFT_2019,
                "$recursiveAnchor": True,
                **obj(next={"$recursiveRef": "#"}),
                "unevaluatedProperties": False,
            },
            [{"next": {"next": {}}}],
            [{"next": {"other": 1}}],
        ),
        (
            {**obj(a=ref("A")), "$defs": {"A": {"multipleOf": 0.01, "maximum": 2**64}}},
            [{"a": 2**64}, {"a": 0.5}],
            [{"a": 2**64 + 1}, {"a": 0.001}],
        ),
        (obj(a={"type": "integer", "maximum": 1e30}), [{"a": 1e30}, {"a": 10**30}], [{"a": 2e30}]),
    ],
)
def test_other_drafts_and_exact_numbers(build, schema, accepted, rejected):
    cases = [(value, True) for value in accepted] + [(value, False) for value in rejected]
    check_entrances(build(schema), cases, jsonschema_rs.validator_for(schema).is_valid)
