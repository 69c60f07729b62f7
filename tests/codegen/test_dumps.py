"""What was changed in place does not leave as an invalid value."""

import json

import pytest
from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticSerializationError, to_json

from tests.codegen.packages import faults, obj, ref
from tests.codegen.test_entrances import ORDER, SHOP

NUMBERS = {"type": "array", "items": {"type": ["integer", "null"]}, "maxItems": 2}
SCHEMA = obj(
    numbers=NUMBERS,
    ratios={"type": "array", "items": {"type": ["number", "null"]}},
    names={"type": "object", "additionalProperties": {"type": "string", "minLength": 1}},
    tags={"type": "array", "items": {"type": "string"}, "default": []},
    anything={},
)


@pytest.fixture(scope="module")
def shop(build):
    return build(SHOP)


@pytest.fixture(scope="module")
def model(build):
    return build(SCHEMA).Model


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda x: x.numbers.extend([2, 3]), (("numbers",), "maxItems")),
        (lambda x: x.numbers.append("2"), (("numbers", 1), "type")),
        (lambda x: x.numbers.append(True), (("numbers", 1), "type")),
        (lambda x: x.numbers.append(1.5), (("numbers", 1), "type")),
        (lambda x: x.ratios.append(float("nan")), (("ratios", 0), "json_value")),
        (lambda x: x.ratios.append(False), (("ratios", 0), "type")),
        (lambda x: x.names.update(a=""), (("names", "a"), "minLength")),
        (lambda x: x.names.update({1: "a"}), (("names",), "json_value")),
        (lambda x: x.tags.append(1), (("tags", 0), "type")),
        (lambda x: x.anything.append(object()), (("anything", 0), "json_value")),
        (lambda x: x.anything.append(float("inf")), (("anything", 0), "json_value")),
    ],
)
def test_every_dump_refuses_it(model, change, expected):
    instance = model(numbers=[1], ratios=[], names={}, anything=[])
    change(instance)
    for dump in (instance.model_dump, instance.model_dump_json):
        for options in ({}, {"exclude_unset": True}, {"include": {"anything"}, "warnings": False}):
            assert faults(dump, **options) == [expected]
    assert faults(TypeAdapter(model).dump_json, instance) == [expected]


def test_it_leaves_neither_inside_another_model_nor_through_pydantic_s_functions(shop):
    class Mine(BaseModel):
        order: shop.Order

    class Special(shop.Order):
        pass

    order, special = shop.Order(**ORDER), Special(**ORDER)
    mine = Mine(order=order)
    for each in (order, special):
        each.lines.append(each.lines[0])
    for dump in (mine.model_dump, lambda: to_json([order]), special.model_dump_json):
        with pytest.raises(PydanticSerializationError, match="uniqueItems"):
            dump()


def test_an_alias_is_checked_too(build):
    package = build({"$defs": {"Numbers": NUMBERS, "Box": obj(numbers=ref("Numbers"))}})

    class Mine(BaseModel):
        numbers: package.Numbers

    mine = Mine(numbers=[1, 2])
    mine.numbers.append(3)
    assert faults(package.adapter("Numbers").dump_json, mine.numbers) == [((), "maxItems")]
    with pytest.raises(PydanticSerializationError, match="maxItems"):
        mine.model_dump()


def test_a_valid_change_is_dumped_whatever_form_it_has(shop, model):
    order = shop.Order(**ORDER)
    order.lines.append({"sku": "B", "count": 2.0})
    assert json.loads(order.model_dump_json())["lines"] == [{"sku": "A"}, {"sku": "B", "count": 2}]
    instance = model()
    instance.tags.append("new")
    assert instance.model_dump(exclude_unset=True) == {"tags": ["new"]}


def test_options_still_apply(shop):
    line = shop.Line(sku="A")
    assert line.model_dump_json(indent=1) == '{\n "sku": "A"\n}'
    with pytest.raises(TypeError, match="exclud"):
        line.model_dump(exclud={"sku"})
