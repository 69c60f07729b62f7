import pytest

from stipula import StipulaError, diff, load
from tests.openapi_documents import NUMBER, TEXT, content, document, record
from tests.scratch import write

SOURCE = """\
openapi: 3.1.0
info: {title: Depot, version: "1"}
tags: [{name: a}, {name: b}]
paths:
  /crates:
    get:
      x-internal: true
      parameters:
        - {name: debug, in: query, schema: &text {type: string}}
        - {name: trace, in: query, schema: *text}
        - {name: limit, in: query, schema: {type: whole}}
  /ships:
    get: {tags: [a, b, a]}
"""
CRATES = "$.paths['/crates'].get"


def overlay(*actions, version="1.1.0"):
    return {
        "overlay": version,
        "info": {"title": "Fixes", "version": "1"},
        "actions": list(actions),
    }


@pytest.fixture
def apply(tmp_path):
    def load_with(*actions, version="1.1.0"):
        write(tmp_path, {"api.yaml": SOURCE, "fix.json": overlay(*actions, version=version)})
        return load(tmp_path / "api.yaml", overlays=[tmp_path / "fix.json"])

    return load_with


def test_objects_merge_and_arrays_grow(apply):
    result = apply(
        {"target": "$", "update": {"info": {"title": "Port"}, "tags": [{"name": "c"}]}},
        {"target": "$.tags", "update": {"name": "d"}},
        {"target": "$.tags", "update": [{"name": "e"}]},
        {"target": "$.info.version", "update": "2"},
        {"target": "$.nothing", "update": {"a": 1}},
    ).frozen
    assert result["info"] == {"title": "Port", "version": "2"}
    assert [tag["name"] for tag in result["tags"]] == list("abcde")


def test_each_target_is_removed_once(apply):
    paths = apply(
        {"target": "$.paths.*[?@['x-internal']]", "remove": True, "update": {"a": 1}},
        {"target": "$..get.tags[0, 0, ?@ == 'a']", "remove": True},
    ).frozen["paths"]
    assert paths == {"/crates": {}, "/ships": {"get": {"tags": ["b"]}}}


def test_a_path_is_moved_by_copy(apply):
    contract = apply(
        {"target": "$.paths", "update": {"/boats": {}}},
        {"target": "$.paths['/boats']", "copy": "$.paths['/ships']"},
        {"target": "$.paths['/ships']", "remove": True},
    )
    assert list(contract.subjects) == ["GET /crates", "GET /boats"]


def test_an_edit_does_not_reach_a_yaml_alias_or_another_target(apply):
    contract = apply(
        {"target": "$.paths.*.get", "update": {"x-limits": {"rate": 1}}},
        {"target": f"{CRATES}['x-limits'].rate", "update": 2},
        {"target": f"{CRATES}.parameters[0].schema", "update": {"maxLength": 3}},
    )
    assert contract.subjects["GET /crates"].sides["query trace"].written == TEXT
    assert contract.subjects["GET /ships"].metadata["x-limits"] == {"rate": 1}


def test_a_defect_is_named_where_it_was_written(apply):
    contract = apply(
        {"target": f"{CRATES}.parameters[0, 1]", "remove": True},
        {"target": f"{CRATES}.parameters", "update": {"name": "a", "in": "nowhere"}},
    )
    places = [defect.place.location() for defect in contract.defects]
    assert {(place.file.rpartition("/")[2], place.pointer) for place in places} == {
        ("api.yaml", "/paths/~1crates/get/parameters/2/schema/type"),
        ("fix.json", "/actions/1/update/in"),
    }
    assert 11 in [place.line for place in places]


def test_version_one_takes_what_its_tools_took(apply):
    action = {"target": "$.paths.*[?(@.x-internal == true)]", "update": {"x-internal": ["ops"]}}
    operation = apply(action, version="1.0.0").subjects["GET /crates"]
    assert operation.metadata["x-internal"] == ["ops"]


def test_version_one_takes_a_status_without_quotes():
    source = document({"/a": {"get": {"responses": {"200": {}, "500": {}}}}})
    removal = overlay({"target": "$..responses[500]", "remove": True}, version="1.0.0")
    assert list(load(source, overlays=[removal]).subjects["GET /a"].responses) == ["200"]


def test_a_filter_knows_unicode_properties(apply):
    action = {"target": r"$.info[?match(@, '\\p{Lu}.*')]", "update": "Port"}
    assert apply(action).frozen["info"] == {"title": "Port", "version": "1"}


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"target": "$.paths[", "remove": True}, "no valid JSONPath"),
        ({"target": 7, "remove": True}, "must be a JSONPath"),
        ({"update": {}}, "with a `target`"),
        ({"target": "$.info", "updates": {}}, "no field 'updates'"),
        ({"target": "$.info", "remove": "yes"}, "true or false"),
        ({"target": "$", "remove": True}, "whole document"),
        ({"target": "$.info", "update": 1}, "a plain value cannot update an object"),
        ({"target": "$", "update": {"tags": {}}}, "an object cannot update an array"),
        ({"target": "$['info', 'tags']", "update": {}}, "all objects"),
        ({"target": "$.info", "copy": "$.tags.*"}, "one value, not 2"),
        ({"target": "$.info", "copy": "$.info", "update": {}}, "not both"),
    ],
)
def test_a_faulty_action_is_named_with_its_line(apply, action, cause):
    with pytest.raises(StipulaError, match=rf"fix\.json:\d+.*{cause}"):
        apply(action)


def test_what_is_no_overlay_is_refused(tmp_path):
    with pytest.raises(StipulaError, match="is no OpenAPI Overlay"):
        load(document(), overlays=[document()])
    with pytest.raises(StipulaError, match=r"reads Overlay 1\.0 and 1\.1"):
        load(document(), overlays=[overlay(version="2.0.0")])
    with pytest.raises(StipulaError, match="edits one document"):
        load(write(tmp_path, {"a.json": TEXT}), overlays=[overlay()])


def test_an_overlay_that_doubles_the_document_is_refused():
    doubling = [{"target": "$.tags", "copy": "$.tags"}] * 40
    with pytest.raises(StipulaError, match="limit of 64 MiB"):
        load(document() | {"tags": ["a" * 2**20]}, overlays=[overlay(*doubling)])


def test_both_versions_get_the_overlay():
    old, new = (
        document({"/a": {"post": {"requestBody": content(record(a=schema))}}})
        for schema in (TEXT, NUMBER)
    )
    hide = overlay({"target": "$..properties.a", "remove": True})
    assert diff(old, new).verdict == "breaking"
    assert diff(load(old), new, overlays=[hide]).findings == ()
