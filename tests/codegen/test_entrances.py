"""Construction, assignment, dumps and errors: the behaviour of generated classes."""

import copy
import datetime
import enum
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import Annotated, Any

import pytest
from pydantic import MISSING, BaseModel, Field, TypeAdapter, ValidationError, field_validator

from tests.codegen.packages import faults, obj, ref

TEXT = {"type": "string"}
SHOP = {
    "$defs": {
        "Order": {
            **obj(
                ["orderId", "lines"],
                orderId={"type": "string", "minLength": 2},
                lines={"type": "array", "items": ref("Line"), "uniqueItems": True},
                note={"type": ["string", "null"]},
                maxParcels={"type": "integer", "default": 3},
                payment=ref("Payment"),
                details={},
            ),
            "dependentRequired": {"payment": ["note"]},
        },
        "Line": {
            **obj(["sku"], sku=ref("Sku"), count={"type": "integer", "minimum": 1}),
            "additionalProperties": False,
        },
        "Sku": {"type": "string", "pattern": "^[A-Z]+$"},
        "Payment": {"oneOf": [ref("Card"), ref("Cash")]},
        "Card": obj(
            ["kind", "digits"],
            brand={"enum": ["a"]},
            kind={"const": "card"},
            digits={"type": "integer"},
        ),
        "MaybePayment": {"anyOf": [ref("Payment"), {"type": "null"}]},
        "Cash": obj(["kind"], kind={"const": "cash"}, change=ref("Payment")),
    }
}
ORDER = {"orderId": "o1", "lines": [{"sku": "A"}]}


@pytest.fixture(scope="module")
def shop(build):
    return build(SHOP)


def test_the_constructor_takes_attribute_names_and_keeps_instances(shop):
    line = shop.Line(sku="A")
    order = shop.Order(order_id="o1", lines=(line,), note=MISSING)
    assert order.lines[0] is line
    assert order == shop.Order(**ORDER) == shop.Order.model_validate(ORDER)


def test_the_constructor_gates_nested_instances_too(shop):
    line = shop.Line(sku="A")
    assert faults(shop.Order, order_id="o1", lines=[line, line]) == [(("lines",), "uniqueItems")]
    unchecked = shop.Line.model_construct(sku="a")
    assert faults(shop.Order, order_id="o1", lines=[unchecked]) == [
        (("lines", 0, "sku"), "pattern")
    ]


def test_an_instance_of_another_class_counts_as_its_data(shop):
    class Mine(BaseModel):
        sku: str

    assert shop.Order(order_id="o1", lines=[Mine(sku="A")]).lines == [shop.Line(sku="A")]


@pytest.mark.parametrize("options", [{}, {"by_name": True}, {"strict": False}])
def test_wire_data_has_wire_names_only(shop, options):
    data = {"order_id": "o1", "lines": []}
    assert faults(shop.Order.model_validate, data, **options) == [(("orderId",), "missing")]


@pytest.mark.parametrize("as_text", [False, True])
def test_an_extra_key_spelled_like_an_attribute_stays_extra(shop, as_text):
    data = {**ORDER, "max_parcels": "many", "order_id": 7}
    validate = shop.Order.model_validate_json if as_text else shop.Order.model_validate
    order = validate(json.dumps(data) if as_text else data)
    order.note = None
    assert (order.max_parcels, order.order_id) == (3, "o1")
    assert order.model_dump(exclude_unset=True) == {**data, "note": None}


def test_assignment_is_checked_and_a_failure_changes_nothing(shop):
    order = shop.Order(**ORDER)
    lines, before = order.lines, copy.deepcopy(order)
    assert faults(setattr, order, "order_id", "x") == [(("orderId",), "minLength")]
    assert faults(setattr, order, "payment", {"kind": "cash"}) == [(("note",), "missing")]
    assert faults(delattr, order, "order_id") == [(("orderId",), "missing")]
    assert faults(setattr, lines[0], "colour", 1) == [(("colour",), "extra_forbidden")]
    assert (order, order.model_fields_set) == (before, before.model_fields_set)
    order.note, order.payment, order.colour = "n", {"kind": "cash"}, "red"
    assert isinstance(order.payment, shop.Cash)
    assert order.lines is lines
    order.payment = MISSING
    del order.note, order.colour
    assert order.model_dump(exclude_unset=True) == ORDER


def test_assignment_checks_that_object_only(shop):
    order = shop.Order(order_id="o1", lines=[{"sku": "A"}, {"sku": "B"}])
    order.lines[1].sku = "A"
    assert faults(shop.Order.model_validate, order) == [(("lines",), "uniqueItems")]


def test_a_copy_takes_its_updates_together(shop):
    order = shop.Order(**ORDER)
    paid = order.model_copy(update={"payment": {"kind": "cash"}, "note": None})
    assert (paid.payment, order.payment) == (shop.Cash(kind="cash"), MISSING)
    assert faults(order.model_copy, update={"order_id": ""}) == [(("orderId",), "minLength")]


def test_dumps_use_wire_names_and_keep_absent_apart_from_null(shop):
    order = shop.Order(**ORDER)
    assert json.loads(order.model_dump_json()) == {**ORDER, "maxParcels": 3}
    assert shop.Order(**ORDER, note=None).model_dump() == {**ORDER, "maxParcels": 3, "note": None}
    assert order.model_dump(include={"lines": {0: {"sku"}}}) == {"lines": [{"sku": "A"}]}
    assert order.model_dump(exclude={"lines"}, by_alias=False) == {
        "order_id": "o1",
        "max_parcels": 3,
    }
    assert TypeAdapter(Any).dump_python(order.lines) == ORDER["lines"]


def test_a_default_that_would_break_the_value_is_not_written(build):
    schema = obj(bad={"type": "integer", "default": "x"}, a={"default": 1}, b={}) | {
        "not": {"required": ["a", "b"]}
    }
    model = build(schema).Model
    assert model().bad is MISSING
    assert model().model_dump() == {"a": 1}
    assert (model(b=2).a, model(b=2).model_dump_json()) == (1, '{"b":2}')


def test_container_defaults_are_built_afresh_and_never_endless(build):
    inner = obj(size={"type": "integer", "default": 2.0})
    package = build(obj(inner=inner | {"default": {}}, next={"$ref": "#", "default": {}}))
    first, second = package.Model(), package.Model()
    assert first.model_dump_json() == '{"inner":{"size":2}}'
    assert isinstance(first.inner, package.Model_Inner)
    assert first.inner is not second.inner


def test_a_default_that_was_changed_in_place_counts_as_given(build):
    model = build(obj(tags={"type": "array", "items": TEXT, "default": []}, name=TEXT)).Model
    instance = model()
    instance.tags.append(1)
    assert faults(model.model_validate, instance) == [(("tags", 0), "type")]
    instance.tags[0] = "a"
    instance.name = ""
    assert instance.model_dump(exclude_unset=True) == {"tags": ["a"], "name": ""}


def test_assignment_keeps_the_other_extra_values(shop):
    order = shop.Order(**ORDER, seen=[])
    seen = order.seen
    order.note = None
    assert order.seen is seen


def test_keys_may_be_subclasses_of_str(shop):
    class Text(str):
        pass

    assert shop.Line.model_validate({Text("sku"): Text("A")}) == shop.Line(sku="A")


def test_a_forced_rebuild_changes_nothing(build):
    line = build(SHOP).Line
    line.model_rebuild(force=True)
    assert TypeAdapter(line).dump_json(line(sku="A")) == b'{"sku":"A"}'
    assert faults(line.model_validate, {"sku": "a"}) == [(("sku",), "pattern")]


def test_values_must_be_json(shop):
    class Colour(enum.Enum):
        RED = "red"

    cyclic = []
    cyclic.append(cyclic)
    for value in (float("nan"), {1}, b"x", datetime.date(2026, 1, 1)):
        assert faults(shop.Order, **ORDER, details=[value]) == [(("details", 0), "json_value")]
    for value in ({1: 2}, cyclic):
        assert [kind for _, kind in faults(shop.Order, **ORDER, details=value)] == ["json_value"]
    assert faults(shop.Line, sku="\ud800") == [((), "json_value")]
    assert shop.Order(**ORDER, details=Colour.RED).details == "red"
    for text in ("{", "", b"\xff", "[" * 100_000):
        assert faults(shop.Order.model_validate_json, text) == [((), "json_invalid")]
    assert shop.Line.model_validate_json(bytearray(b'{"sku": "A"}')).sku == "A"


@pytest.mark.parametrize(
    ("payment", "expected"),
    [
        ({"kind": "card", "digits": "x"}, [(("digits",), "type")]),
        ({"kind": "card"}, [(("digits",), "missing")]),
        ({"kind": "cheque"}, [(("kind",), "enum")]),
        ({"digits": 1}, [(("kind",), "missing")]),
        ({"kind": "cash", "change": {"kind": "card"}}, [(("change", "digits"), "missing")]),
        ({"kind": "card", "digits": 1, "brand": "z"}, [(("brand",), "enum")]),
        ({"kind": "cash", "digits": 1, "brand": "a", "change": 1}, [(("change",), "type")]),
    ],
)
def test_a_tagged_union_reports_its_tagged_branch(shop, payment, expected):
    for subject in ("Payment", "MaybePayment"):
        assert faults(shop.adapter(subject).validate_json, json.dumps(payment)) == expected


def test_every_fault_is_reported_in_words(shop):
    with pytest.raises(ValidationError) as caught:
        shop.Order(order_id=1, lines=[{"sku": "A", "count": 0}], payment={"kind": "{x}"}, note="")
    assert [(error["loc"], error["msg"], error["input"]) for error in caught.value.errors()] == [
        (("orderId",), 'Input is not of type "string"', 1),
        (("lines", 0, "count"), "Input is less than the minimum of 1", 0),
        (("payment", "kind"), 'Input should be one of "card", "cash"', "{x}"),
    ]


@pytest.mark.parametrize("depth", [120, 190])
def test_deep_values(shop, depth):
    def nested(leaf):
        return '{"kind": "cash", "change": ' * depth + leaf + "}" * depth

    adapter = shop.adapter("Payment")
    text = nested('{"kind": "card", "digits": 1}')
    assert json.loads(adapter.dump_json(adapter.validate_json(text))) == json.loads(text)
    location = (*["change"] * depth, "digits")
    assert faults(adapter.validate_json, nested('{"kind": "card"}')) == [(location, "missing")]


def test_an_untagged_union_gives_the_class_that_fits_best(build):
    small, large = (obj(n={"type": "integer", **bound}) for bound in ({"maximum": 5}, {}))
    definitions = {"Small": small, "Large": large, "Named": obj(n={}, name=TEXT)}
    package = build({"anyOf": [*map(ref, definitions)], "$defs": definitions})
    values = ['{"n": 1}', '{"n": 9}', '{"n": 1, "name": ""}']
    built = [package.adapter().validate_json(text) for text in values]
    assert list(map(type, built)) == [package.Small, package.Large, package.Named]


def test_branches_that_differ_in_a_property_s_type_are_told_apart(build):
    branches = [obj(next={"$ref": "#"}, v={"type": x, "minimum": 0}) for x in ("string", "integer")]
    package = build({"anyOf": branches})
    inner = package.Model_Option1(v="a")
    assert package.adapter().validate_python({"v": 1, "next": inner}).next is inner
    bad = {"v": 1, "next": {"v": "a", "next": {"v": -1}}}
    assert faults(package.adapter().validate_python, bad) == [(("next", "next", "v"), "minimum")]


def test_formats_are_enforced_only_on_request(build):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", **obj(at={"format": "date"})}
    assert build(schema).Model(at="soon").at == "soon"
    strict = build(schema, formats="assert").Model
    assert faults(strict, at="soon") == [(("at",), "format")]
    assert faults(strict.model_validate_json, '{"at": "soon"}') == [(("at",), "format")]
    assert strict(at="2026-01-02").at == "2026-01-02"


def test_json_schemas_are_the_source(shop):
    expected = {**SHOP["$defs"]["Line"], "$defs": {"Sku": SHOP["$defs"]["Sku"]}}
    shop.Line.model_json_schema().clear()
    assert shop.Line.model_json_schema() == shop.adapter("Line").json_schema() == expected
    assert TypeAdapter(shop.Line).json_schema() == expected
    elsewhere = shop.Line.model_json_schema(ref_template="#/components/schemas/{model}")
    assert elsewhere["properties"]["sku"] == {"$ref": "#/components/schemas/Sku"}


def test_adapters_are_cached_and_explain_a_wrong_name(shop):
    assert shop.adapter("Order") is shop.adapter("Order", "value")
    with pytest.raises(KeyError, match="no subject 'Ordr'; there are: 'Card'"):
        shop.adapter("Ordr")
    with pytest.raises(KeyError, match="must be 'value'"):
        shop.adapter("Order", "input")


def test_copies_and_pickles_are_equal_and_still_gated(shop):
    order = shop.Order(**ORDER, extra=[1])
    for other in (copy.copy(order), copy.deepcopy(order), pickle.loads(pickle.dumps(order))):
        assert other == order
        assert other.note is MISSING
        assert faults(setattr, other, "order_id", "")


def test_first_use_from_many_threads_is_gated(build):
    package, barrier = build(SHOP), Barrier(8)

    def use(_):
        barrier.wait()
        refused = faults(package.Order.model_validate, {**ORDER, "orderId": ""})
        return refused, package.Order(**ORDER).model_dump(), package.adapter("Order")

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(use, range(8)))
    expected = [(("orderId",), "minLength")], {**ORDER, "maxParcels": 3}, package.adapter("Order")
    assert results == [expected] * 8


def test_a_subclass_keeps_the_gate_and_runs_its_own_validators(shop):
    class Shouting(shop.Order):
        _seen: int = 0

        @field_validator("order_id")
        @classmethod
        def shout(cls, value):
            return value.upper()

    class Pair(BaseModel):
        first: Shouting
        second: Shouting

    class Later(BaseModel):
        order: Shouting

    bad = {**ORDER, "orderId": "x"}
    assert faults(Pair, first=ORDER, second=bad) == [(("second", "orderId"), "minLength")]
    order = Shouting(order_id="o1", lines=[shop.Line(sku="A")])
    order._seen = 1
    assert order.model_dump(exclude_unset=True) == {**ORDER, "orderId": "O1"}
    assert faults(setattr, order, "order_id", "x") == [(("orderId",), "minLength")]
    assert faults(Shouting.model_validate_json, json.dumps(bad))
    assert faults(TypeAdapter(list[Shouting]).validate_python, [bad])
    assert Later(order=order).order is order
    assert shop.Order.model_validate(order) is order


def test_unions_of_a_user_s_own(shop):
    class Mine(BaseModel):
        either: shop.Line | shop.Payment | shop.Order | datetime.date
        tagged: Annotated[shop.Card | shop.Cash, Field(discriminator="kind")]

    cash = {"kind": "cash"}
    for value in ({**ORDER, "maxParcels": 3}, cash, {"sku": "A"}, datetime.date(2026, 1, 2)):
        assert Mine(either=value, tagged=cash).model_dump() == {"either": value, "tagged": cash}
    assert Mine(either=ORDER, tagged=shop.Cash(**cash)).model_dump()["either"]["maxParcels"] == 3
    expected = [(("tagged", "card", "digits"), "missing")]
    assert faults(Mine, either=cash, tagged={"kind": "card"}) == expected
    assert (
        Mine.model_json_schema()["properties"]["tagged"]["discriminator"]["propertyName"] == "kind"
    )


def test_a_repeated_key_counts_as_its_last_value(shop):
    assert shop.Line.model_validate_json('{"sku": "a", "sku": "A"}').sku == "A"
    assert faults(shop.Line.model_validate_json, '{"sku": "A", "sku": "a"}')
