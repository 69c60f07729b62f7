"""`types = "native"`, and Python values as input in both modes."""

import copy
import json
import pickle
import typing
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import StrEnum
from uuid import UUID

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import MISSING, BaseModel, field_validator

from stipula.codegen.enums import name_members
from tests.codegen.packages import check_entrances, faults, obj, ref


def text(name, **more):
    return {"type": "string", "format": name, **more}


ID = "2eb8aa08-aa98-11ea-b4aa-73b441d16380"
NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)
EVENT = {
    **obj(
        at=text("date-time"),
        date=text("date"),
        time=text("time"),
        lasts=text("duration"),
        id=text("uuid"),
        price=text("decimal"),
        mail=text("email"),
        name={"type": "string"},
        colour=ref("Colour"),
        shade=ref("Shade"),
        when={"anyOf": [text("date"), text("date-time"), {"const": "now"}, {"type": "null"}]},
        days={"type": "object", "additionalProperties": {"type": "array", "items": text("date")}},
    ),
    "$defs": {
        "Colour": {"type": "string", "enum": ["red", "dark-blue"], "description": "A colour."},
        "Shade": {"enum": ["light", None]},
    },
}
BILL = obj(
    total={"type": "number", "format": "decimal", "maximum": 100},
    either={"type": ["number", "string"], "format": "decimal"},
    ratio={"type": "number"},
)


@pytest.fixture(scope="module")
def native(build):
    return build(EVENT, types="native")


@pytest.fixture(scope="module")
def plain(build):
    return build(EVENT)


@pytest.fixture(scope="module")
def bill(build):
    return build(BILL, types="native").Model


CANONICAL = [
    ("at", "2026-01-02T12:00:00Z", NOON),
    ("at", "2026-01-02T12:00:00.120Z", NOON.replace(microsecond=120_000)),
    ("at", "2026-01-02T13:30:00+01:30", NOON.astimezone(timezone(timedelta(minutes=90)))),
    ("date", "2026-01-02", date(2026, 1, 2)),
    ("time", "12:00:00.000001Z", time(12, 0, 0, 1, UTC)),
    ("lasts", "P1DT2H0M3S", timedelta(days=1, hours=2, seconds=3)),
    ("lasts", "PT0S", timedelta()),
    ("id", ID, UUID(ID)),
    ("price", "0.10000000000000000000000000000001", Decimal("0.10000000000000000000000000000001")),
    ("price", "0.00000010", Decimal("1.0E-7")),
    ("when", "2026-01-02", date(2026, 1, 2)),
    ("when", "2026-01-02T12:00:00Z", NOON),
    ("days", {"a": ["2026-01-02"]}, {"a": [date(2026, 1, 2)]}),
]


@pytest.mark.parametrize(("key", "wire", "value"), [*CANONICAL, ("when", "now", "now")])
def test_text_becomes_a_python_value_and_the_same_text_again(native, key, wire, value):
    data = {key: wire}
    for event in (native.Model.model_validate_json(json.dumps(data)), native.Model(**data)):
        assert (getattr(event, key), type(getattr(event, key))) == (value, type(value))
        assert event.model_dump(mode="json") == json.loads(event.model_dump_json()) == data
        assert event.model_dump() == {key: value}
        assert native.Model.model_validate(event.model_dump()) == event


@pytest.mark.parametrize(("key", "wire", "value"), CANONICAL)
def test_constructors_and_assignment_take_python_values_in_both_modes(
    native, plain, key, wire, value
):
    for package, held in ((native, value), (plain, wire)):
        assigned = package.Model()
        setattr(assigned, key, value)
        assert assigned == package.Model(**{key: value})
        assert (getattr(assigned, key), assigned.model_dump(mode="json")) == (held, {key: wire})


@pytest.mark.parametrize(
    ("key", "wire", "nearest"),
    [
        ("at", "2026-01-02T12:00:00.123456789Z", NOON.replace(microsecond=123_456)),
        ("at", "2026-01-02t12:00:00.000z", NOON),
        ("at", "2026-01-02T12:00:00-00:00", NOON),
        ("at", "1998-12-31T23:59:60Z", datetime(1998, 12, 31, 23, 59, 59, 999_999, UTC)),
        ("at", "0000-02-29T00:00:00Z", datetime(1, 1, 1, tzinfo=UTC)),
        ("date", "0000-12-31", date.min),
        ("time", "15:59:60.5-08:00", time(23, 59, 59, 999_999, UTC)),
        ("lasts", "P1Y2M", timedelta(days=425)),
        ("lasts", "PT36H", timedelta(hours=36)),
        ("lasts", "P2W", timedelta(weeks=2)),
        ("lasts", f"P{'9' * 30}D", timedelta(days=timedelta.max.days)),
        ("id", ID.upper(), UUID(ID)),
        ("price", "+1.50e3", Decimal(1500)),
    ],
)
def test_text_that_python_cannot_hold_loses_no_digit(native, plain, key, wire, nearest):
    event = native.Model.model_validate_json(json.dumps({key: wire}))
    value = getattr(event, key)
    assert (value, value.text) == (nearest, wire)
    assert isinstance(value, type(nearest))
    event.name = "changed"
    for other in (event, copy.deepcopy(event), pickle.loads(pickle.dumps(event))):
        assert json.loads(other.model_dump_json()) == {key: wire, "name": "changed"}
    for package in (native, plain):
        assert package.Model(**{key: copy.copy(value)}).model_dump(mode="json") == {key: wire}


def test_what_is_computed_from_kept_text_has_its_own_digits(native):
    at = native.Model(at="2026-01-02T12:00:00.000000001Z").at
    for later in (at + timedelta(hours=1), at.replace(hour=13)):
        assert native.Model(at=later).model_dump(mode="json") == {"at": "2026-01-02T13:00:00Z"}


@given(
    st.datetimes(timezones=st.sampled_from([UTC, timezone(-timedelta(minutes=1439))])),
    st.integers(0, 10**11).map(lambda seconds: timedelta(seconds=seconds)),
    st.decimals(allow_nan=False, allow_infinity=False),
)
def test_any_python_value_comes_back_from_valid_text(native, at, lasts, price):
    event = native.Model(at=at, date=at.date(), time=at.timetz(), lasts=lasts, price=price)
    dumped = event.model_dump(mode="json")
    assert jsonschema_rs.is_valid(EVENT, dumped, validate_formats=True)
    again = native.Model.model_validate(dumped)
    assert (again.at, again.time, again.lasts, again.price) == (at, at.timetz(), lasts, price)


@pytest.mark.parametrize(
    "wrong",
    [
        {"at": "2026-01-02T12:00:00"},
        {"at": "2026-01-02 12:00:00Z"},
        {"at": "2026-02-30T12:00:00Z"},
        {"at": "2026-01-02T12:00:60Z"},
        {"date": "20260102"},
        {"time": "12:00:00"},
        {"lasts": "PT0.5S"},
        {"id": ID.replace("-", "")},
        {"id": ID + "\n"},
        {"price": "NaN"},
        {"price": "1_000"},
    ],
)
def test_native_formats_are_asserted_in_native_mode_only(native, plain, wrong):
    expected = [((*wrong,), "format")]
    assert faults(native.Model, **wrong) == expected
    assert faults(native.Model.model_validate_json, json.dumps(wrong)) == expected
    assert plain.Model(**wrong).model_dump() == wrong


def test_other_formats_follow_their_own_setting(native, build):
    assert native.Model(mail="nobody").mail == "nobody"
    strict = build(EVENT, types="native", formats="assert").Model
    assert faults(strict, mail="nobody", price="x") == [
        (("mail",), "format"),
        (("price",), "format"),
    ]


@pytest.mark.parametrize(
    "wrong",
    [
        {"at": NOON.replace(tzinfo=None)},
        {"at": NOON.date()},
        {"date": NOON},
        {"time": time(12)},
        {"price": Decimal("Infinity")},
        {"name": UUID(ID)},
    ],
)
def test_a_python_value_needs_its_format_and_must_fit_it(native, plain, wrong):
    for package in (native, plain):
        assert faults(package.Model, **wrong) == [((*wrong,), "json_value")]


def test_a_named_enum_of_strings_is_a_str_enum(native, plain):
    assert issubclass(native.Colour, StrEnum)
    assert (native.Colour.__doc__, list(native.Shade)) == ("A colour.", ["light"])
    event = native.Model.model_validate_json('{"colour": "dark-blue", "shade": null}')
    assert (event.colour is native.Colour.DARK_BLUE, event.shade) == (True, None)
    assert type(event.model_dump(mode="json")["colour"]) is str
    assert native.adapter().validate_python({"colour": "red"}).colour is native.Colour.RED
    assert type(plain.Model(colour=native.Colour.RED).colour) is str
    assert faults(native.Model, colour="pink") == [(("colour",), "enum")]


def test_member_names():
    expected = {"a-b": "A_B_2", "a_b": "A_B", "inProgress": "IN_PROGRESS", "2xx": "VALUE_2XX"}
    expected |= {"+1": "PLUS_1", "-1": "MINUS_1", "": "VALUE", "_name_": "NAME", "größe": "GRÖSSE"}
    expected |= {"<": "LT", "*": "STAR", "C": "C", "C++": "C_PLUS_PLUS", "C#": "C_HASH"}
    assert name_members(list(expected)) == {name: value for value, name in expected.items()}


@pytest.mark.parametrize(
    "naming",
    [
        {"x-enum-varnames": ["Less", "TheSame"]},
        {"x-enumNames": ["LESS", "THE_SAME", "spare"]},
        {"x-speakeasy-enums": {"<": "less", "same": "the same"}},
        {"x-fern-enum": {"<": {"name": "Less"}, "same": {"name": "TheSame"}}},
        {
            "x-ms-enum": {
                "values": [{"value": "<", "name": "Less"}, {"value": "same", "name": "theSame"}]
            }
        },
    ],
)
def test_extensions_name_the_members_of_an_enum(build, naming):
    sign = build({"$defs": {"Sign": {"enum": ["<", "same"], **naming}}}, types="native").Sign
    assert [member.name for member in sign] == ["LESS", "THE_SAME"]
    assert sign.SAME is sign.THE_SAME


def test_integers_with_names_are_an_int_enum(build):
    titled = {"oneOf": [{"const": 1, "title": "Low"}, {"const": 2, "title": "High"}]}
    definitions = {"Level": titled, "Plain": {"enum": [1, 2], "x-enum-varnames": "nonsense"}}
    schema = obj(level=ref("Level") | {"default": 1}, plain=ref("Plain")) | {"$defs": definitions}
    package = build(schema, types="native")
    assert package.Model().level is package.Level.LOW
    for text in ('{"level": 2}', '{"level": 2.0}'):
        assert package.Model.model_validate_json(text).level is package.Level.HIGH
    assert type(package.Model(plain=1).plain) is int
    cases = [({"level": 2}, True), *(({"level": wrong}, False) for wrong in (3, True, "1"))]
    check_entrances(package, cases, jsonschema_rs.validator_for(schema).is_valid)


def test_an_enum_can_be_a_union_s_tag(build):
    tags = {name: {"enum": [name.lower()]} for name in "AB"}
    package = build(
        {"oneOf": [obj(["k"], k=ref(name)) for name in tags], "$defs": tags}, types="native"
    )
    built = package.adapter().validate_json('{"k": "b"}')
    assert (type(built), built.k) == (package.Model_Option2, package.B.B)


def test_free_text_in_a_list_stays_text_although_another_position_has_a_date(build):
    row = {"type": "array", "prefixItems": [text("date")], "items": {"type": "string"}}
    made = build(obj(row=row), types="native").Model(row=["2026-01-02", "2026-01-03"])
    made.other = 1
    assert made.row == ["2026-01-02", "2026-01-03"]


def test_defaults_are_native_too(build):
    schema = obj(
        since=text("date", default="2026-01-02"),
        wrong=text("date", default="soon"),
        colour=ref("Colour") | {"default": "red"},
    )
    package = build(schema | {"$defs": EVENT["$defs"]}, types="native")
    made = package.Model()
    assert (made.since, made.wrong) == (date(2026, 1, 2), MISSING)
    assert made.colour is package.Colour.RED
    assert made.model_dump_json() == '{"since":"2026-01-02","colour":"red"}'


def test_names_of_the_contract_hide_no_native_type(build):
    definitions = {"UUID": obj(["uuid"], uuid=text("uuid")), "StrEnum": {"enum": ["a"]}}
    definitions["Day"] = obj(["date"], date=text("date"), next=text("date"))
    package = build({"$defs": definitions}, types="native")
    assert package.UUID(uuid=ID).uuid == UUID(ID)
    assert typing.get_type_hints(package.Day)["next"] == date | MISSING


@pytest.mark.parametrize(
    "number", ["1.10", "0.1234567890123456789012345678901234567890", "7", "0.5"]
)
def test_a_decimal_number_keeps_its_digits_and_stays_a_number(bill, number):
    written = f'{{"total":{number},"ratio":0.25}}'
    for read in (bill.model_validate_json(written), bill(total=Decimal(number), ratio=0.25)):
        assert (type(read.total), str(read.total), type(read.ratio)) == (Decimal, number, float)
        assert read.model_dump_json() == written
        assert read.model_dump(mode="json")["total"] == float(number)
        assert bill.model_validate(read.model_dump(mode="json")) == read


def test_a_decimal_number_is_judged_by_all_its_digits(bill, build):
    above = "100.00000000000000000000001"
    assert faults(bill.model_validate_json, f'{{"total": {above}}}') == [(("total",), "maximum")]
    assert faults(bill.model_validate_json, '{"total": 1e999999999999999999999}')
    assert faults(bill, total="1") == [(("total",), "type")]
    floats = build(BILL).Model
    assert floats(total=Decimal("1.10")).total == 1.1
    assert faults(floats, total=Decimal(1) / 3) == [(("total",), "json_value")]


@pytest.mark.parametrize("written", ['{"either":1.50}', '{"either":"1.50"}'])
def test_a_decimal_that_may_be_either_stays_what_it_was(bill, written):
    read = bill.model_validate_json(written)
    read.ratio = MISSING
    assert (read.either, read.model_dump_json()) == (Decimal("1.5"), written)


def test_a_subclass_and_a_holder_lose_no_digit_of_a_string(native):
    class Checked(native.Model):
        @field_validator("at")
        @classmethod
        def is_past(cls, at):
            assert at < NOON
            return at

    class Holder(BaseModel):
        event: native.Model

    data = {"at": "1998-12-31T23:59:60.123456789Z", "lasts": "P1M", "colour": "red"}
    assert Checked(**data).model_dump(mode="json") == data
    assert Holder(event=data).model_dump(mode="json") == {"event": data}
    assert faults(Checked, at=NOON) == [(("at",), "assertion_error")]
