import json

import pytest

from stipula.schema.linker import link
from stipula.schema.validation import Validator
from stipula.schema.values import is_unsatisfiable, near_misses, valid_values

TOOL = link(
    {
        "type": "object",
        "properties": {
            "id": {"type": "string", "pattern": "^run-[0-9]{3}$"},
            "at": {"type": "string", "format": "date"},
            "mode": {"enum": ["fast", "slow"]},
            "rate": {"anyOf": [{"type": "integer", "minimum": 2, "maximum": 9}, {"type": "null"}]},
        },
        "required": ["id"],
        "additionalProperties": False,
    }
)


def example(schema):
    return valid_values(schema, 1)


def test_the_example_is_small():
    assert example(TOOL) == [{"id": "run-000"}]
    assert example(link({"const": None})) == [None]
    assert example(link(False)) == []


def test_valid_values_reach_optional_parts_choices_and_boundaries():
    extras = [{k: v for k, v in value.items() if k != "id"} for value in valid_values(TOOL)]
    wanted = [{"at": "2025-01-31"}, {"mode": "slow"}, {"rate": 2}, {"rate": 9}, {"rate": None}]
    assert [extra for extra in wanted if extra not in extras] == []


def test_each_near_miss_has_one_fault_at_its_pointer():
    found = near_misses(TOOL, 50)
    for miss in found:
        (error,) = Validator(TOOL).errors(miss.value)
        assert miss.pointer in (error.pointer, error.pointer.rpartition("/")[0])
    reasons = {(miss.pointer, miss.reason): miss.value for miss in found}
    assert reasons["", "lacks the required property id"] == {}
    assert reasons["/rate", "is above the maximum of 9"]["rate"] == 10


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2},
        {"type": "number", "multipleOf": 0.1, "not": {"multipleOf": 0.05}},
        {"type": "string", "pattern": "^(ab)+$", "minLength": 3, "maxLength": 3},
        {"type": "array", "items": {"type": "boolean"}, "uniqueItems": True, "minItems": 3},
        {"type": "array", "items": {"type": "null"}, "contains": {"type": "string"}},
        {"type": "object", "propertyNames": {"enum": ["a"]}, "minProperties": 2},
        {"type": "object", "required": ["next"], "properties": {"next": {"$ref": "#"}}},
        {"oneOf": [{"type": "string"}, {"type": "string"}]},
    ],
)
def test_unsatisfiable(schema):
    assert is_unsatisfiable(link(schema))


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": r"^(a|b)(?<=c)\1$"},
        {"type": "object", "required": ["a"], "dependencies": {"a": False}},
        {"type": "array", "minItems": 10**12},
    ],
)
def test_no_proof_is_no_verdict(schema):
    assert not is_unsatisfiable(link(schema))


@pytest.mark.parametrize("suite", ["draft2020-12", "draft7"])
def test_the_official_suite(shared_data, suite):
    """A schema with a valid instance has an example."""
    for line in (shared_data / "instances" / f"{suite}.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        if "json-schema.org/" in json.dumps(row["schema"]).partition('"$ref"')[2][:40]:
            continue
        if any(test["valid"] for test in row["tests"]):
            assert example(link(row["schema"])), row["schema"]
