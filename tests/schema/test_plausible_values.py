import json
import random

import pytest

from stipula.schema.linked import Schema
from stipula.schema.linker import link
from stipula.schema.validation import Validator
from stipula.schema.values import NoValueError, PlausibleValues

TEXT = {"type": "string"}


def build(schema, **options):
    linked = link(schema)
    value = PlausibleValues().build(linked, **options)
    assert Validator(linked, formats=True).is_valid(value)
    return value


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def test_values_come_from_examples_defaults_formats_and_names():
    schema = record(
        price=TEXT,
        contactEmail=TEXT,
        order_id=TEXT,
        born={"type": "string", "format": "date"},
        size={"type": "integer", "examples": ["wrong", 7]},
        mode={"enum": ["fast", "slow"], "default": "slow"},
        code={"type": "string", "pattern": "^[0-9]{2}$"},
        name={"type": "string", "maxLength": 4},
    )
    assert build(schema) == {
        "price": "19.99",
        "contactEmail": "alex@example.com",
        "order_id": "order_1001",
        "born": "2025-01-31",
        "size": 7,
        "mode": "slow",
        "code": "00",
        "name": "Blue",
    }


def test_a_given_example_wins_if_it_is_valid():
    assert build(TEXT, examples=[5, "given"]) == "given"


def test_without_optional_parts():
    assert build(record(["city"], city=TEXT, note=TEXT), optional=False) == {"city": "Lisbon"}


def test_a_list_has_several_items_that_differ():
    items = build({"type": "array", "items": record(id={"type": "integer"})})
    assert items == [{"id": 1}, {"id": 2}, {"id": 3}]
    assert len(build({"type": "array", "items": TEXT, "maxItems": 2})) == 2


def test_a_union_gives_one_variant_with_its_tag():
    schema = {
        "anyOf": [{"type": "null"}, {"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}],
        "discriminator": {"propertyName": "kind", "mapping": {"cat": "#/$defs/Cat"}},
        "$defs": {"Cat": record(kind=TEXT, lives={"type": "integer"}), "Dog": record(bark=TEXT)},
    }
    assert build(schema) == {"kind": "cat", "lives": 1}


def test_a_schema_without_a_type_is_read_by_its_keywords():
    assert build({"properties": {"city": TEXT}}) == {"city": "Lisbon"}


def test_properties_that_exclude_each_other():
    schema = record(email=TEXT, phone=TEXT) | {"not": {"required": ["email", "phone"]}}
    assert build(schema) == {"email": "alex@example.com"}


def test_no_value():
    with pytest.raises(NoValueError):
        build({"type": "integer", "minimum": 2, "maximum": 1})


def test_a_web_of_recursive_definitions_gives_a_small_value():
    generator = random.Random(1)

    def link_to_any():
        return {"anyOf": [{"$ref": f"#/$defs/d{generator.randrange(200)}"}, {"type": "null"}]}

    definitions = {
        f"d{number}": record(["id", "a"], id=TEXT, **{name: link_to_any() for name in "abcdef"})
        for number in range(200)
    }
    schema = Schema({"$ref": "#/$defs/d0"}, definitions)
    value = PlausibleValues().build(schema)
    assert Validator(schema).is_valid(value)
    assert set(value) == {"id", *"abcdef"}
    assert len(json.dumps(value)) < 10_000
