import jsonschema_rs
import pytest

from stipula import StipulaError, load
from tests.openapi_documents import NUMBER, TEXT, content, document, operation_of, record, ref
from tests.scratch import write


def accepted(schema, *values):
    is_valid = jsonschema_rs.Draft202012Validator(schema.standalone(), offline=True).is_valid
    return [value for value in values if is_valid(value)]


def sides(schema, version="3.1.0", **schemas):
    """The same schema in a request and in a response."""
    fields = {"requestBody": content(schema), "responses": {"200": content(schema)}}
    return [
        side.schema for side in operation_of(fields, "/a", version, schemas=schemas).sides.values()
    ]


@pytest.mark.parametrize(
    ("version", "schema", "expected"),
    [
        ("3.0.3", NUMBER | {"nullable": True}, [None, 1, 2]),
        ("3.1.0", NUMBER | {"nullable": True}, [1, 2]),
        ("3.0.3", NUMBER | {"nullable": True, "enum": [1]}, [1]),
        ("3.0.3", NUMBER | {"nullable": True, "enum": [1, None]}, [None, 1]),
        ("3.0.3", {"nullable": True, "allOf": [ref("N")]}, [None, 1, 2]),
        ("3.0.3", NUMBER | {"nullable": True, "allOf": [ref("N"), {"maximum": 1}]}, [None, 1]),
        ("3.0.3", {"nullable": True, "oneOf": [ref("N"), TEXT]}, [None, 1, 2, "a"]),
        ("3.0.3", ref("N") | {"nullable": True, "maximum": 1, "type": "nonsense"}, [1, 2]),
        ("3.1.0", ref("N") | {"maximum": 1}, [1]),
        ("3.0.3", NUMBER | {"minimum": 1, "exclusiveMinimum": True}, [2]),
        ("3.0.3", NUMBER | {"minimum": 1, "exclusiveMinimum": False}, [1, 2]),
        ("3.0.3", NUMBER | {"exclusiveMinimum": 1}, [2]),
        ("3.0.3", {"const": "a", "required": []}, ["a"]),
        ("3.0.3", {"$id": "urn:a", "allOf": [ref("N")]}, [1, 2]),
        ("3.1.0", NUMBER | {"description": 7, "examples": {}, "required": ["a", "a"]}, [1, 2]),
    ],
)
def test_each_version_has_its_own_dialect(version, schema, expected):
    assert accepted(sides(schema, version, N=NUMBER)[0], None, 1, 2, "a") == expected


def test_a_document_may_name_another_draft():
    source = document(schemas={"A": {"items": [NUMBER], "additionalItems": False}})
    contract = load(source | {"jsonSchemaDialect": "http://json-schema.org/draft-07/schema#"})
    assert accepted(contract.subjects["A"].schemas["value"], [1], [1, 2]) == [[1]]


def test_other_files_are_read_in_the_documents_dialect(tmp_path):
    source = document(version="3.0.3", schemas={"A": {"$ref": "a.yaml"}, "B": {"items": ref("A")}})
    write(tmp_path, {"api.json": source, "a.yaml": "{type: integer, nullable: true}"})
    for contract in (first := load(tmp_path / "api.json"), load(first.frozen)):
        assert contract.definitions["A"] == {"type": ["integer", "null"]}
        assert list(contract.definitions) == ["A", "B"]


READ, WRITTEN = NUMBER | {"readOnly": True}, NUMBER | {"writeOnly": True}
BOTH, ID, KEY = {"id": 1, "key": 1}, {"id": 1}, {"key": 1}


@pytest.mark.parametrize(
    "schema",
    [
        record("id", "key", id=READ, key=WRITTEN),
        record("id", "key", id=ref("Id"), key={"allOf": [WRITTEN]}),
        record("id", "key", id={"anyOf": [ref("Id"), {"type": "null"}]}, key=WRITTEN),
        {"allOf": [ref("Marked"), {"required": ["id", "key"]}]},
        {"allOf": [ref("Demanding"), record(id=READ, key=WRITTEN)]},
        ref("User"),
    ],
)
def test_read_only_binds_responses_and_write_only_requests(schema):
    request, response = sides(
        schema,
        Id=READ,
        Marked=record(id=READ, key=WRITTEN),
        Demanding=record("id", "key", id=NUMBER, key=NUMBER),
        User=ref("Marked") | {"required": ["id", "key"]},
    )
    assert accepted(request, BOTH, ID, KEY) == [BOTH, KEY]
    assert accepted(response, BOTH, ID, KEY) == [BOTH, ID]


def test_a_component_stays_whole_and_has_a_view_for_each_direction():
    contract = load(document(schemas={"A": record("id", id=READ), "B": {"items": ref("A")}}))
    whole = contract.subjects["B"].schemas["value"]
    assert accepted(whole, [{}]) == accepted(contract.flowing(whole, "output"), [{}]) == []
    assert accepted(contract.flowing(whole, "input"), [{}]) == [[{}]]
    assert contract.views["input"]["B"] is contract.definitions["B"]


def test_an_extensible_enum_binds_requests_only():
    request, response = sides(TEXT | {"x-extensible-enum": ["sea"]})
    assert (accepted(request, "sea", "air"), accepted(response, "air")) == (["sea"], ["air"])


def pets(*tags):
    return [{"kind": tag} for tag in tags]


@pytest.mark.parametrize("extra", [{}, {"nullable": True}])
def test_a_discriminator_chooses_among_branches_that_overlap(extra):
    tagged = {"discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat"}}}
    union = {"oneOf": [ref("Cat"), ref("Dog")], **tagged, **extra}
    request, _ = sides(union, "3.0.3", Cat=record(kind=TEXT), Dog=record(kind=TEXT))
    assert accepted(request, {}, *pets("cat", "Cat", "Dog")) == pets("cat", "Dog")


@pytest.mark.parametrize(
    "cat",
    [
        record(kind={"const": "cat"}),
        record(kind={"pattern": "^c"}),
        record(kind={"enum": ["cat", "x"]}),
    ],
)
def test_a_discriminator_never_contradicts_a_branch(cat):
    request, _ = sides({"oneOf": [ref("Cat")], "discriminator": {"propertyName": "kind"}}, Cat=cat)
    assert accepted(request, *pets("cat", "Cat")) == pets("cat")


def test_a_parent_lists_its_children():
    definitions = {
        "Pet": record(kind=TEXT) | {"discriminator": "kind"},
        "Cat": {"allOf": [{"$ref": "#/definitions/Pet"}]},
        "Manx": {"allOf": [{"$ref": "#/definitions/Cat"}]},
    }
    assert load({"swagger": "2.0", "definitions": definitions}).definitions["Pet"][
        "discriminator"
    ] == {
        "propertyName": "kind",
        "mapping": {"Cat": "#/$defs/Cat", "Manx": "#/$defs/Manx"},
    }


def test_a_parent_may_choose_among_children_that_extend_it():
    choice = {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": {"propertyName": "kind"}}
    request, _ = sides(
        ref("Pet"),
        Pet=record("age", kind=TEXT) | choice,
        Cat={"allOf": [ref("Pet"), {"required": ["lives"]}]},
        Dog={"allOf": [ref("Pet")]},
    )
    cat, dog = ({"kind": kind, "age": 1} for kind in ("Cat", "Dog"))
    assert accepted(request, cat, dog, cat | {"lives": 9}, *pets("Dog")) == [
        dog,
        cat | {"lives": 9},
    ]


def test_bases_that_multiply_are_refused_quickly():
    bases = {f"B{n}": {"allOf": [ref(f"B{n + 1}")] * 2} for n in range(40)}
    top = {"allOf": [ref("B0"), record(id=READ)]}
    with pytest.raises(StipulaError, match="limit of 1,000 base schemas"):
        load(document(schemas=bases | {"B40": record("id"), "Top": top}))
