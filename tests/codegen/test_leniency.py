"""Reading what frameworks and vendors really send, and sending it back."""

import copy
import json
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone
from uuid import UUID

import pytest
from pydantic import MISSING

from tests.codegen.packages import faults, obj, ref, side_of
from tests.codegen.test_native import EVENT, ID
from tests.codegen.test_tolerance import CAT, CLOSED, TEXT, WHOLE, ZOO

MORNING = datetime(2025, 3, 1, 8, 30)
IN_PARIS = MORNING.replace(tzinfo=timezone(timedelta(hours=1)))


@pytest.fixture(scope="module")
def events(build):
    return build(EVENT, types="native")


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("at", "2025-03-01T08:30:00", MORNING),
        ("at", "2025-03-01T08:30", MORNING),
        ("at", "2025-03-01T08:30:00.1234567", MORNING.replace(microsecond=123_456)),
        ("at", "2025-03-01 08:30:00+01", IN_PARIS),
        ("at", "2025-03-01T08:30:00.000+0100", IN_PARIS),
        ("at", "2025-03-01T08:30:00+01:00[Europe/Paris]", IN_PARIS),
        ("at", "2025-03-01 08:30:00 +0100 CET", IN_PARIS),
        ("at", "2025-03-01 08:30:00 UTC", MORNING.replace(tzinfo=UTC)),
        ("at", "Sat, 01 Mar 2025 08:30:00 GMT", MORNING.replace(tzinfo=UTC)),
        ("at", "2025-03-01", datetime(2025, 3, 1)),
        ("when", "2025-03-01T08:30:00", MORNING),
        ("date", "2025-03-01T00:00:00", date(2025, 3, 1)),
        ("time", "08:30:00", time(8, 30)),
        ("lasts", "PT1H0.5S", timedelta(hours=1, seconds=0.5)),
        ("lasts", "-P1D", timedelta(days=-1)),
        ("lasts", "-1.02:00:00", -timedelta(hours=26)),
        ("lasts", "-1 02:00:00", -timedelta(hours=22)),
        ("lasts", "2 days, 0:00:01.5", timedelta(days=2, seconds=1.5)),
        ("lasts", "3.5s", timedelta(seconds=3.5)),
        ("id", ID.replace("-", ""), UUID(ID)),
    ],
)
def test_the_tolerant_reader_takes_what_frameworks_send_under_a_format(events, key, text, expected):
    assert faults(events.Model, **{key: text})
    event = events.adapter(tolerant=True).validate_json(json.dumps({key: text}))
    assert getattr(event, key) == expected
    assert isinstance(getattr(event, key), type(expected))
    event.name = "changed"
    for same in (event, copy.deepcopy(event), pickle.loads(pickle.dumps(event))):
        assert json.loads(same.model_dump_json()) == {key: text, "name": "changed"}


@pytest.mark.parametrize(
    "wrong",
    [{"at": ""}, {"at": "2025-02-30T08:30:00"}, {"at": "20250301"}, {"time": "2025"}, {"id": "1"}],
)
def test_other_text_under_a_format_is_still_refused(events, wrong):
    assert faults(events.adapter(tolerant=True).validate_python, wrong) == [((*wrong,), "format")]


def test_a_naive_datetime_of_one_s_own_is_still_refused(events):
    event = events.adapter(tolerant=True).validate_python({"at": "2025-03-01T08:30:00"})
    assert faults(setattr, event, "at", event.at + timedelta(hours=1)) == [(("at",), "json_value")]
    assert faults(setattr, event, "at", "2025-03-01T09:30:00") == [(("at",), "format")]


@pytest.fixture(scope="module", params=["json", "native"])
def zoo(build, request):
    return build(ZOO, types=request.param)


@pytest.mark.parametrize(
    ("wrong", "listed"),
    [
        ({"name": None}, {("name",): None}),
        ({"name": "z"}, {("name",): "z"}),
        ({"maxGuests": 1.5}, {("maxGuests",): 1.5}),
        ({"status": True}, {("status",): True}),
        ({"pets": {"kind": "cat"}}, {("pets",): {"kind": "cat"}}),
        ({"pets": [CAT, None]}, {("pets", 1): None}),
        ({"pets": [{"kind": "cat"}]}, {("pets", 0, "lives"): MISSING}),
        ({"pets": [{"lives": "9"}]}, {("pets", 0, "kind"): MISSING, ("pets", 0, "lives"): "9"}),
        ({"contact": {"number": "1"}}, {("contact", "number"): "1"}),
        ({"counts": {"open": []}}, {("counts", "open"): []}),
        ({"level": "3", "status": "lost"}, {("level",): "3", ("status",): "lost"}),
    ],
)
def test_the_lenient_reader_keeps_lists_and_logs_what_does_not_fit(zoo, caplog, wrong, listed):
    value = {"name": "zoo", "mascot": CAT, **wrong}
    assert faults(zoo.adapter("Zoo", tolerant=True).validate_python, value)
    built = zoo.adapter("Zoo", lenient=True).validate_json(json.dumps(value))
    assert (type(built), type(built.mascot)) == (zoo.Zoo, zoo.Cat)
    assert zoo.unknown_parts(built) == listed
    assert (caplog.records[0].name, caplog.records[0].levelname) == (zoo.__name__, "WARNING")
    assert f"'/{next(iter(wrong))}" in caplog.text
    assert built.model_dump(mode="json", exclude_unset=True) == value
    assert json.loads(built.model_dump_json()) == {"maxGuests": 9, **value}


def test_an_object_with_a_misfit_can_be_changed_but_not_broken_further(zoo):
    built = zoo.adapter("Zoo", lenient=True).validate_python({"pets": [{"lives": "9"}]})
    assert built.name is MISSING
    built.level = 1
    assert built.pets[0].model_dump() == {"lives": "9"}
    assert faults(setattr, built, "level", "1") == [(("level",), "enum")]
    assert faults(setattr, built, "name", 5) == [(("name",), "type")]
    built.name = "zoo"
    assert ("name",) not in zoo.unknown_parts(built)
    assert faults(side_of(zoo, "Zoo").dump_json, built)


def test_the_lenient_reader_logs_nothing_for_what_fits_and_refuses_only_what_is_no_json(
    zoo, caplog
):
    reader = zoo.adapter("Zoo", lenient=True)
    assert reader.validate_json('{"name": "zoo", "new": 1}').name == "zoo"
    assert not caplog.records
    assert reader.validate_json("[1]") == [1]
    assert faults(reader.validate_json, "{") == [((), "json_invalid")]


def test_properties_that_are_not_sent_one_way_are_dropped_at_any_depth(build):
    user = obj(
        ["id", "name"],
        id=WHOLE | {"readOnly": True},
        name=TEXT,
        password=TEXT | {"writeOnly": True},
        friends={"type": "array", "items": {"anyOf": [ref("User"), {"type": "null"}]}},
    )
    text = json.dumps({"User": user | CLOSED}).replace("$defs", "components/schemas")
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/User"}}}
    put = {"requestBody": {"content": content}, "responses": {"200": {"content": content}}}
    document = {"openapi": "3.1.0", "info": {}, "paths": {"/me": {"put": put}}}
    package = build(document | {"components": {"schemas": json.loads(text)}})
    request = side_of(package, "PUT /me", "body application/json")
    response = side_of(package, "PUT /me", "200 application/json")

    friend = {"id": 2, "name": "b", "password": "y"}
    me = package.User(id=1, name="a", password="x", friends=[None, friend])
    for value in (me, me.model_dump()):
        sent = {"name": "a", "password": "x", "friends": [None, {"name": "b", "password": "y"}]}
        assert request.write(value) == json.loads(request.write_json(value)) == sent
        returned = {"id": 1, "name": "a", "friends": [None, {"id": 2, "name": "b"}]}
        assert json.loads(response.dump_json(value)) == returned
    assert me.id == 1
    assert faults(request.write, {"name": "a", "typo": 1}) == [(("typo",), "extra_forbidden")]
