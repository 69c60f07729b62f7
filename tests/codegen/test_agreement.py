"""The models against the official test suite, and against an independent validator."""

import json
import os

import jsonschema
import jsonschema_rs
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from scripts.bench_models import asserting_native_formats
from tests.codegen.packages import check_entrances, obj, ref
from tests.codegen.strategies import schema_with_values, schemas_with_values

ROUNDS = int(os.environ.get("STIPULA_FUZZ_ROUNDS", "80"))
DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_6 = "http://json-schema.org/draft-06/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"


def _annotating(schema):
    return jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)


def _differs_natively(schema):
    """Without these keywords both modes give the same classes. The benchmark runs all in both."""
    return any(f'"{keyword}"' in json.dumps(schema) for keyword in ("format", "enum", "const"))


@pytest.mark.parametrize("types", ["json", "native"])
@pytest.mark.parametrize(
    "name", ["hard", pytest.param("draft7", marks=pytest.mark.slow), "draft2020-12"]
)
def test_every_labelled_instance(build, shared_data, name, types):
    with (shared_data / "instances" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert rows
    for row in rows:
        if types == "native" and not _differs_natively(row["schema"]):
            continue
        package = build(row["schema"], types=types)
        cases = [(test["data"], test["valid"]) for test in row["tests"]]
        source = _annotating(row["schema"])
        if types == "native":
            source = asserting_native_formats(row["schema"])
            cases = [(value, valid and source.is_valid(value)) for value, valid in cases]
        check_entrances(package, cases, source.is_valid)
        described = package.adapter().json_schema()
        described = (asserting_native_formats if types == "native" else _annotating)(described)
        assert [(value, described.is_valid(value)) for value, _ in cases] == cases, row["id"]


@settings(max_examples=ROUNDS, suppress_health_check=list(HealthCheck))
@given(schemas_with_values(), st.sampled_from(["json", "native"]))
@example(schema_with_values(44), "json")  # a class that is also held to `true`
@example(schema_with_values(81), "native")  # a misfit makes an item of another class
@example(schema_with_values(490), "json")  # an unknown string stands where a class belongs
@example(schema_with_values(675), "native")  # a key is new to one subschema, and typed by another
@example(schema_with_values(27232008), "json")  # an extra key is spelled like an attribute
def test_generated_schemas_agree_with_an_independent_validator(build, case, types):
    schema, values = case
    checker = jsonschema.FormatChecker(["date"] if types == "native" else [])
    # Python's `$`, unlike ECMA-262's, also matches before a last line break.
    as_python = json.loads(json.dumps(schema).replace('$"', '\\\\Z"'))
    is_valid = jsonschema.Draft202012Validator(as_python, format_checker=checker).is_valid
    cases = [(value, is_valid(value)) for value in values]
    check_entrances(build(schema, types=types), cases, is_valid)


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
