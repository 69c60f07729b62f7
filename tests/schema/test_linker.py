import json

import jsonschema
import jsonschema_rs
import pytest

from stipula.documents import limits
from stipula.errors import InputError
from stipula.schema.linked import IGNORED
from stipula.schema.linker import link
from stipula.schema.traversal import descendants

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"


def accepts(schema):
    linked = link(schema).standalone()
    jsonschema.Draft202012Validator.check_schema(linked, format_checker=None)
    return jsonschema_rs.Draft202012Validator(linked, validate_formats=False, offline=True).is_valid


@pytest.mark.parametrize("name", ["draft7", "draft2020-12", "hard"])
def test_linking_keeps_the_meaning_of_the_test_suite(shared_data, name):
    rows = (shared_data / "instances" / f"{name}.jsonl").read_text(encoding="utf-8").split("\n")
    for row in map(json.loads, filter(None, rows)):
        is_valid = accepts(row["schema"])
        assert [is_valid(t["data"]) for t in row["tests"]] == [t["valid"] for t in row["tests"]]


TREE = {
    "$id": "https://example.com/tree",
    "$recursiveAnchor": True,
    "properties": {"child": {"$recursiveRef": "#"}},
}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, 1.5, 1),
        ({"$schema": DRAFT_4, "maximum": 1, "exclusiveMaximum": False, "const": 0}, 1, 2),
        ({"$schema": DRAFT_4, "items": [{}], "additionalItems": False}, [1], [1, 2]),
        ({"$schema": DRAFT_7, "items": {"type": "null"}, "additionalItems": False}, [None], [1]),
        ({"$schema": DRAFT_7, "dependencies": {"a": ["b"], "c": False}}, {"b": 1}, {"a": 1}),
        ({"$schema": DRAFT_7, "prefixItems": [False], "type": "array"}, [1], 1),
        ({"$schema": "https://json-schema.org/draft-07/schema", "items": [False]}, [], [1]),
        (
            {
                "$schema": DRAFT_4,
                "definitions": {"n": {"id": "#n", "type": "number"}},
                "items": {"$ref": "#n", "maximum": 0},
            },
            [5],
            ["a"],
        ),
        ({"$schema": DRAFT_2019, "contains": {}, "unevaluatedItems": {"const": 1}}, [1], [2]),
        (
            {
                "$schema": DRAFT_2019,
                "$id": "https://example.com/named",
                "$recursiveAnchor": True,
                "$ref": "tree",
                "required": ["name"],
                "$defs": {"tree": TREE},
            },
            {"name": 1, "child": {"name": 2}},
            {"name": 1, "child": {}},
        ),
        (
            {"items": {"$id": "old", "$schema": DRAFT_7, "dependencies": {"a": ["b"]}}},
            [{}],
            [{"a": 1}],
        ),
        ({"$id": "acme://x/a/b", "$ref": "c", "$defs": {"c": {"$id": "/a/c", "const": 1}}}, 1, 2),
        ({"$ref": "#/$defs/a~1b%20%25", "$defs": {"a/b %": {"const": 1}}}, 1, 2),
        ({"$ref": "#/x-kept/a", "x-kept": {"a": {"const": 1}}}, 1, 2),
        ({"pattern": r"^[\w-.]+{$"}, "a-b.c{", "a,b{"),
        ({"patternProperties": {"^[^]$": False}}, {"ab": 1}, {"\n": 1}),
    ],
)
def test_every_spelling_keeps_its_meaning(schema, good, bad):
    is_valid = accepts(schema)
    assert is_valid(good)
    assert not is_valid(bad)


def test_the_linked_form_is_flat_and_keeps_annotations():
    linked = link(
        {
            "$schema": DRAFT_7,
            "$id": "https://example.com/a",
            "properties": {"$ref": {"$ref": "#/definitions/A", "title": "T", "type": "null"}},
            "definitions": {"A": {"definitions": {"A": {"x-note": 1}}, "const": {"$ref": "x"}}},
        }
    )
    reference = {"$ref": "#/$defs/A", "title": "T", IGNORED: {"type": "null"}}
    assert linked.root == {"properties": {"$ref": reference}}
    assert linked.definitions == {"A": {"const": {"$ref": "x"}}, "A2": {"x-note": 1}}
    assert linked.reachable() == ["A"]
    assert [path for path, _ in descendants(linked.root)] == [(), ("properties", "$ref")]


@pytest.mark.parametrize(
    ("schema", "pointer", "cause"),
    [
        ({"properties": {"a": {"type": "text"}}}, "/properties/a/type", "not a valid draft 2020"),
        ({"items": [{}]}, "/items", "name that draft in $schema"),
        ({"$defs": {"unused": {"minimum": "1"}}}, "/$defs/unused/minimum", "not of type"),
        ({"$defs": []}, "/$defs", "not of type"),
        ({"items": {"$ref": "#/$defs/A"}}, "/items/$ref", "nothing stands at that pointer"),
        ({"$ref": "#name"}, "/$ref", "no anchor 'name'"),
        ({"$ref": "https://example.com/a.json"}, "/$ref", "never fetched"),
        ({"$ref": "#/title", "title": "text"}, "/title", "not a valid"),
        ({"anyOf": [{"$ref": "#"}]}, "/anyOf/0/$ref", "loops back"),
        ({"pattern": "("}, "/pattern", "regular expression"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "/$schema", "none of those"),
    ],
)
def test_defects_name_their_place(schema, pointer, cause):
    with pytest.raises(InputError) as caught:
        link(schema)
    assert caught.value.location.pointer == pointer
    assert cause in caught.value.reason


def chain(length):
    links = {f"d{n}": {"items": {"$ref": f"#/$defs/d{n + 1}"}} for n in range(1, length)}
    return {"$ref": "#/$defs/d1", "$defs": {**links, f"d{length}": {}}}


def test_the_limit_on_reference_chains_is_exact():
    assert len(link(chain(limits.MAX_REFERENCE_CHAIN)).reachable()) == limits.MAX_REFERENCE_CHAIN
    for length in (limits.MAX_REFERENCE_CHAIN + 1, 5000):
        with pytest.raises(InputError, match="limit of 256 references"):
            link(chain(length))
