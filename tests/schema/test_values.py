import itertools
import json

import pytest

from stipula.schema.linker import link
from stipula.schema.validation import Validator
from stipula.schema.values import NoValueError, PlausibleValues, is_unsatisfiable
from stipula.schema.values.pairs import PairCover
from stipula.schema.values.space import ValueSpace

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
    try:
        return [PlausibleValues().build(schema, optional=False)]
    except NoValueError:
        return []


def test_the_example_is_small():
    assert example(TOOL) == [{"id": "run-000"}]
    assert example(link({"const": None})) == [None]
    assert example(link(False)) == []


def options_at(schema, *path):
    options = ValueSpace(link(schema)).options()
    return [option.value for option in options if option.part.path == path]


def test_options_reach_optional_parts_choices_and_boundaries():
    space = ValueSpace(TOOL)
    values = [space.build([option]) for option in space.options()]
    extras = [{k: v for k, v in value.items() if k != "id"} for value in values]
    wanted = [{"at": "2024-02-29"}, {"mode": "slow"}, {"rate": 2}, {"rate": 9}, {"rate": None}]
    assert [extra for extra in wanted if extra not in extras] == []


@pytest.mark.parametrize(
    ("schema", "wanted"),
    [
        ({"type": "number", "exclusiveMinimum": 0, "maximum": 2.5}, [0.01, 2.5]),
        (
            {"type": "number", "minimum": 0.25, "exclusiveMaximum": 0.9, "multipleOf": 0.1},
            [0.3, 0.8],
        ),
        ({"type": "integer", "minimum": 1.0, "exclusiveMaximum": 10.5}, [1, 10]),
        ({"type": "string", "pattern": "^a+b$", "minLength": 3, "maxLength": 5}, ["aab", "aaaab"]),
        ({"type": "array", "items": {"type": "boolean"}, "maxItems": 2}, [[], [True, False]]),
        ({"type": "string", "examples": ["one", "two"]}, ["one", "two", "", "Zoë 日本語 🙂"]),
    ],
)
def test_each_bound_and_example_is_an_option(schema, wanted):
    found = [json.dumps(value) for value in options_at(schema)]
    assert [value for value in wanted if json.dumps(value) not in found] == []


def test_a_property_that_needs_another_is_still_tried():
    flag = {"type": "boolean"}
    schema = {"properties": {"a": flag, "b": flag}, "dependentRequired": {"a": ["b"]}}
    assert any("a" in value and "b" in value for value in options_at(schema))


def test_each_near_miss_has_one_fault_at_its_pointer():
    space = ValueSpace(TOOL)
    reasons = {(miss.part.pointer, miss.label): space.build([miss]) for miss in space.misses}
    for (pointer, _), value in reasons.items():
        (error,) = Validator(TOOL, formats=True).errors(value)
        assert pointer in (error.pointer, error.pointer.rpartition("/")[0])
    assert reasons["", "lacks the required property id"] == {}
    assert reasons["/rate", "is above the maximum of 9"]["rate"] == 10
    keywords = {"type", "required", "additionalProperties", "pattern", "format", "enum"}
    assert {miss.keyword for miss in space.misses} == keywords | {"minimum", "maximum"}


def test_few_rows_meet_every_pair_of_choices():
    names = "abcdefgh"
    inner = {"type": "object", "properties": {"z": {"type": "boolean"}}, "required": ["z"]}
    properties = {name: {"enum": [1, 2, 3]} for name in names} | {"inner": inner}
    space = ValueSpace(link({"properties": properties, "additionalProperties": False}))
    cover, values = PairCover(space, space.options()), []
    while (row := cover.next_row()) is not None:
        cover.mark_covered(row)
        values.append(space.build(row))
    choices = [1, 2, 3, None]
    for one, other in itertools.combinations(names, 2):
        assert len({(value.get(one), value.get(other)) for value in values}) == len(choices) ** 2
    nested = {(value.get("a"), value["inner"]["z"]) for value in values if "inner" in value}
    assert nested == set(itertools.product(choices, [True, False]))
    assert len(values) < 45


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
    """A schema with a valid instance has an example, and its options and misses are right."""
    for line in (shared_data / "instances" / f"{suite}.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        if "json-schema.org/" in json.dumps(row["schema"]).partition('"$ref"')[2][:40]:
            continue
        if any(test["valid"] for test in row["tests"]):
            schema = link(row["schema"])
            assert example(schema), row["schema"]
            space, validator = ValueSpace(schema), Validator(schema)
            assert all(validator.is_valid(space.build([x])) for x in space.options()), row["schema"]
            misses = [space.build([x]) for x in space.misses if x.keyword != "format"]
            assert not any(map(validator.is_valid, misses)), row["schema"]
