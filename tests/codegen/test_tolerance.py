"""The tolerant reader: what a newer server adds is kept and visible, and the rest is checked."""

import copy
import json
import pickle

import pytest

from tests.codegen.packages import faults, obj, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
CLOSED = {"additionalProperties": False}
ZOO = {
    "$defs": {
        "Status": {"type": "string", "enum": ["open", "shut"]},
        "Cat": obj(["kind", "lives"], kind={"const": "cat"}, lives=WHOLE, status=ref("Status"))
        | CLOSED,
        "Dog": obj(["kind"], kind={"const": "dog"}, status=ref("Status"))
        | {"unevaluatedProperties": False},
        "Pet": {"oneOf": [ref("Cat"), ref("Dog")]},
        "Pets": {"type": "array", "items": ref("Pet")},
        "Email": obj(["address"], address=TEXT) | CLOSED,
        "Phone": obj(["number"], number=WHOLE) | CLOSED,
        "Zoo": obj(
            ["name"],
            name={"type": "string", "minLength": 2},
            status=ref("Status"),
            level={"enum": [1, 2]},
            size={"oneOf": [{"const": "big"}, {"const": "small"}]},
            pets=ref("Pets"),
            mascot={"anyOf": [ref("Cat"), {"type": "null"}]},
            contact={"oneOf": [ref("Email"), ref("Phone")]},
            owner={"oneOf": [obj(login=TEXT), obj(slug=TEXT)]},
            counts={
                "type": "object",
                "propertyNames": ref("Status"),
                "additionalProperties": WHOLE,
            },
            maxGuests={"type": "integer", "default": 9},
        )
        | CLOSED,
    }
}
CAT = {"kind": "cat", "lives": 9}
NEWER = {
    "name": "zoo",
    "status": "flooded",
    "pets": [{**CAT, "colour": None}, {"kind": "fish", "finCount": 3}],
    "motto": {"text": "hi"},
}


@pytest.fixture(scope="module", params=["json", "native"])
def zoo(build, request):
    return build(ZOO, types=request.param)


@pytest.fixture
def read(zoo):
    return lambda value: zoo.adapter("Zoo", tolerant=True).validate_json(json.dumps(value))


@pytest.mark.parametrize(
    ("added", "path"),
    [
        ({"motto": None}, ("motto",)),
        ({"status": "flooded"}, ("status",)),
        ({"level": 3}, ("level",)),
        ({"size": "huge"}, ("size",)),
        ({"pets": [CAT, {"kind": "fish"}]}, ("pets", 1)),
        ({"pets": [{**CAT, "colour": "red"}]}, ("pets", 0, "colour")),
        ({"pets": [{"kind": "dog", "tricks": []}]}, ("pets", 0, "tricks")),
        ({"pets": [{"kind": "dog", "status": "lost"}]}, ("pets", 0, "status")),
        ({"mascot": {**CAT, "status": "lost"}}, ("mascot", "status")),
        ({"mascot": {"kind": "fish"}}, ("mascot",)),
        ({"contact": {"number": 1, "country": 44}}, ("contact", "country")),
        ({"contact": {"handle": "z"}}, ("contact",)),
        ({"counts": {"flooded": 1}}, None),
        ({"owner": {"login": "a"}}, None),
    ],
)
def test_each_novelty_is_kept_listed_and_dumped_again(zoo, read, added, path):
    value = {"name": "zoo", **added}
    assert faults(zoo.Zoo.model_validate, value)
    built = read(value)
    assert built == zoo.adapter("Zoo", tolerant=True).validate_python(value)
    assert list(zoo.unknown_parts(built)) == ([path] if path else [])
    assert built.model_dump(exclude_unset=True) == value
    assert json.loads(built.model_dump_json()) == {**value, "maxGuests": 9}
    assert faults(zoo.Zoo.model_validate, built)


@pytest.mark.parametrize(
    ("wrong", "expected"),
    [
        ({"name": "z"}, (("name",), "minLength")),
        ({"level": "3"}, (("level",), "enum")),
        ({"size": 3}, (("size",), "type")),
        ({"pets": [{"kind": "cat", "colour": "red"}]}, (("pets", 0, "lives"), "missing")),
        ({"pets": [{"lives": 1}]}, (("pets", 0, "kind"), "missing")),
        ({"pets": ["cat"]}, (("pets", 0), "type")),
        ({"mascot": {"kind": "cat"}}, (("mascot", "lives"), "missing")),
        ({"contact": {"number": "1", "country": 44}}, (("contact", "number"), "type")),
        ({"counts": {"flooded": "1"}}, (("counts", "flooded"), "type")),
    ],
)
def test_the_rest_is_checked(read, wrong, expected):
    assert faults(read, NEWER | wrong) == [expected]


def test_known_parts_keep_their_types_and_unknown_ones_do_not_crash_old_code(zoo, read):
    built = read(NEWER)
    cat, fish = built.pets
    assert (type(cat), cat.lives, cat.model_extra) == (zoo.Cat, 9, {"colour": None})
    assert (built.status, built.status.value, built.motto) == ("flooded", "flooded", {"text": "hi"})
    assert [pet.kind for pet in built.pets] == ["cat", "fish"]
    assert (fish.fin_count, fish["finCount"], hasattr(fish, "lives")) == (3, 3, False)
    assert cat.model_dump() == NEWER["pets"][0]


def test_a_valid_value_is_read_as_ever(zoo, read):
    value = {"name": "zoo", "status": "open", "pets": [CAT]}
    assert read(value) == zoo.Zoo.model_validate(value)
    assert zoo.unknown_parts(read(value)) == {}


def test_undeclared_keys_of_an_open_object_are_listed_and_those_of_a_map_are_not(build):
    package = build(obj(a=TEXT, map=obj(b=TEXT) | {"additionalProperties": TEXT}))
    assert package.unknown_parts(package.Model(a="", z=1, map={"c": ""})) == {("z",): 1}


def test_what_was_read_can_be_changed_copied_and_passed_on(zoo, read):
    original = read(NEWER)
    for built in (copy.deepcopy(original), pickle.loads(pickle.dumps(original)), original):
        built.name = "park"
        built.pets[0].lives = 8
        pets = [{**NEWER["pets"][0], "lives": 8}, NEWER["pets"][1]]
        assert built.model_dump(exclude_unset=True) == NEWER | {"name": "park", "pets": pets}
    other = zoo.Zoo(name="new", status=original.status, pets=original.pets[::-1])
    assert other.model_dump(exclude_unset=True)["pets"] == pets[::-1]
    assert zoo.adapter("Pets").dump_python(original.pets) == pets


def test_novelties_of_one_s_own_are_still_refused(read):
    built = read(NEWER)
    assert faults(setattr, built, "status", "typo") == [(("status",), "enum")]
    assert faults(setattr, built, "typo", 1) == [(("typo",), "extra_forbidden")]
    built.pets.append({"kind": "dog", "status": "typo"})
    assert faults(built.model_dump) == [(("pets", 2, "status"), "enum")]


def test_a_novelty_deep_in_a_recursive_union_is_found_quickly(build):
    branches = [obj([key], **{key: TEXT}, next={"$ref": "#"}) | CLOSED for key in "ab"]
    package, value = build({"oneOf": branches}), {"b": "", "new": 1}
    for _ in range(40):
        value = {"b": "", "next": value}
    built = package.adapter(tolerant=True).validate_python(value)
    assert package.unknown_parts(built) == {(*["next"] * 40, "new"): 1}
