"""References to what a source does not hold, and defects that stay where they are."""

import random

import pytest

from stipula import StipulaError, diff, load
from stipula.schema.linked import UNREAD
from stipula.schema.validation import Validator
from tests.openapi_documents import NUMBER, TEXT, content, document, operation_of, record, ref
from tests.scratch import write

URL = "https://schemas.example/v1/money.json"


def api(schema, **schemas):
    return document({"/a": {"post": {"requestBody": content(schema)}}}, schemas=schemas)


def body_of(contract):
    return contract.subjects["POST /a"].sides["body application/json"]


@pytest.mark.parametrize(
    ("reference", "is_outside"),
    [(URL, True), ("gone.json", True), ("#/components/schemas/Gone", False)],
)
def test_a_side_says_whether_it_hides_something_unseen(reference, is_outside):
    source = api(record(a={"pattern": "("}, b=ref("Price")), Price=record(sum={"$ref": reference}))
    assert body_of(load(source)).defect.is_outside is is_outside


def test_a_malformed_part_that_refers_outside_says_so():
    operation = operation_of({"parameters": [{"in": "body", "name": "a", "schema": {"$ref": URL}}]})
    assert [side.defect.is_outside for side in operation.sides.values()] == [True]


@pytest.mark.parametrize(
    ("defective", "unread"),
    [
        ({"$ref": "#/gone"}, {"$ref": "#/gone"}),
        ({"pattern": r"^a\Z("}, {"pattern": r"^a\Z("}),
        ({"required": True}, {"required": True}),
        ({"items": 7}, {"items": 7}),
        ("string", {"": "string"}),
    ],
)
def test_a_defective_keyword_costs_only_itself(defective, unread):
    side = body_of(load(api(ref("Crate"), Crate=record(a=defective, b=NUMBER))))
    assert side.schema is None
    schema = side.readable.schema
    assert schema.definitions["Crate"]["properties"]["a"] == {UNREAD: unread}
    assert [Validator(schema).is_valid({"a": "z", "b": b}) for b in (1, "z")] == [True, False]


def test_a_pinned_file_is_compared_and_frozen(tmp_path):
    write(tmp_path, {"old/money.json": record(sum={"$ref": "sum.json"}), "old/sum.json": NUMBER})
    write(tmp_path, {"new/money.json": record(sum=TEXT)})
    old = load(api({"$ref": URL}), pins={"https://schemas.example/v1/": tmp_path / "old"})
    new = load(api({"$ref": URL}), pins={URL: tmp_path / "new/money.json"})
    assert old.defects == new.defects == ()
    assert diff(old.frozen, new.frozen).verdict == "breaking"
    assert diff(old, old.frozen).findings == ()


def test_a_pinned_folder_is_never_left(tmp_path):
    write(tmp_path, {"copies/a.json": TEXT, "secret.json": TEXT})
    source = api({"$ref": "https://schemas.example/%2e%2e/secret.json"})
    (defect,) = load(source, pins={"https://schemas.example/": tmp_path / "copies"}).defects
    assert "lies outside" in defect.message


def test_a_missing_copy_is_an_error(tmp_path):
    with pytest.raises(StipulaError, match=r"gone\.json: cannot be read"):
        load(api({"$ref": URL}), pins={URL: tmp_path / "gone.json"})


def test_named_examples_may_be_text_or_files(tmp_path):
    examples = {
        "plain": {"value": 1},
        "text": {"serializedValue": "[2]"},
        "file": {"externalValue": "examples/three.json"},
        "missing": {"externalValue": "gone.json"},
        "remote": {"externalValue": URL},
    }
    source = document({"/a": {"post": {"requestBody": content({}, examples=examples)}}})
    write(tmp_path, {"api.json": source, "examples/three.json": {"n": 3}})
    body = load(tmp_path / "api.json").subjects["POST /a"].body
    named = body.content["application/json"].named_examples
    assert named == {"plain": 1, "text": [2], "file": {"n": 3}}


def test_schemas_that_all_refer_to_one_another_are_no_long_chain():
    def cross_linked(last):
        choose = random.Random(1).randrange
        schemas = {
            f"S{n}": record(n=NUMBER, **{name: ref(f"S{choose(500)}") for name in "abc"})
            for n in range(500)
        }
        schemas["S0"]["properties"]["n"] = last
        return api(ref("S1"), **schemas)

    (finding,) = diff(cross_linked(NUMBER), cross_linked(TEXT)).findings
    assert (finding.verdict, finding.subject) == ("breaking", "S0")


def test_a_basis_covers_all_that_a_cycle_leads_to():
    def basis(last, order=1):
        links = list({"b": ref("B"), "bad": {"pattern": "("}, "last": ref("Last")}.items())
        schemas = {"A": record(**dict(links[::order])), "B": record(a=ref("A")), "Last": last}
        return body_of(load(api(ref("B"), **schemas))).basis

    assert basis(TEXT) == basis(TEXT | {"description": "Prose."}, order=-1)
    assert basis(TEXT) != basis(NUMBER)
    assert basis(TEXT).read_texts()["#/components/schemas/Last"] == TEXT


@pytest.mark.parametrize(
    "operation",
    [
        {"requestBody": {"content": {"application/jsonl": {"itemSchema": {"$ref": URL}}}}},
        {"requestBody": {"$ref": URL}},
        {"parameters": [{"in": "body", "name": "a", "schema": {"$ref": URL}}]},
        {"responses": {"200": {"headers": {"Price": {"$ref": URL}}}}},
        {"callbacks": {"done": {"$ref": URL}}},
        {"$ref": URL},
    ],
)
def test_an_unchanged_reference_to_a_url_is_never_compatible(operation):
    source = document({"/a": {"post": operation}})
    assert diff(source, source).verdict == "undecided"


@pytest.mark.parametrize("target", [URL, "gone.json"])
def test_a_subtype_that_is_not_at_hand_is_never_compatible(target):
    parent = record("kind", kind=TEXT)
    parent["discriminator"] = {"propertyName": "kind", "mapping": {"coin": target}}
    source = api(ref("Money"), Money=parent)
    assert diff(source, source).verdict == "undecided"


def hierarchy(amount, parent_field, child_field):
    parent = record("kind", kind=TEXT, note=parent_field) | {
        "discriminator": {"propertyName": "kind"}
    }
    coin = {"allOf": [ref("Money"), record(amount=amount)]}
    bill = {"allOf": [ref("Money"), record(mark=child_field)]}
    return api(ref("Money"), Money=parent, Coin=coin, Bill=bill)


def test_a_subtype_that_refers_outside_is_never_compatible():
    source = hierarchy(NUMBER, TEXT, {"$ref": URL})
    assert diff(source, source).verdict == "undecided"


@pytest.mark.parametrize("fields", [(TEXT, {"$ref": URL}), ({"pattern": "("}, TEXT)])
def test_an_unchanged_defect_in_a_hierarchy_hides_no_edit_to_a_subtype(fields):
    assert diff(hierarchy(NUMBER, *fields), hierarchy(TEXT, *fields)).verdict == "breaking"
