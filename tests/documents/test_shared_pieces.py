import pytest

from stipula.documents.diff import json_changes
from stipula.documents.format_numbers import check_format
from stipula.errors import InputError, Location
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.graphs import reachable


def test_changes_are_found_inside_objects_only():
    old = {"same": [1], "a": {"__x": 1, "gone": None}, "list": [1, 2], "flag": 1, "kind": {}}
    new = {"same": [1.0], "a": {"__x": 2, "new": {}}, "list": [1, 3], "flag": True, "kind": []}
    assert json_changes(old, new) == [
        ("changed", ("a", "__x"), 1, 2),
        ("removed", ("a", "gone"), None, None),
        ("added", ("a", "new"), None, {}),
        ("changed", ("flag",), 1, True),
        ("changed", ("kind",), {}, []),
        ("changed", ("list",), [1, 2], [1, 3]),
    ]
    assert json_changes(1, "1") == [("changed", (), 1, "1")]
    assert json_changes(old, old) == []


def test_arrays_of_one_length_are_compared_by_item_on_request():
    old, new = {"a": [1, {"b": 2}], "c": [1]}, {"a": [1, {"b": 3}], "c": [1, 2]}
    assert json_changes(old, new, into_arrays=True) == [
        ("changed", ("a", 1, "b"), 2, 3),
        ("changed", ("c",), [1], [1, 2]),
    ]


@pytest.mark.parametrize(
    ("number", "cause"),
    [(3, "has format 3.*upgrade Stipula"), *((bad, "positive") for bad in (0, True, "1", None))],
)
def test_a_newer_or_damaged_format_number_is_refused(number, cause):
    check_format(1, 2, Location("store"))
    with pytest.raises(InputError, match=f"^store: .*{cause}"):
        check_format(number, 2, Location("store"))


def test_reachable_nodes_come_nearest_first_and_once():
    graph = {"a": "bc", "b": "da", "c": "e", "d": "", "e": "e"}
    assert reachable("aa", graph.get) == list("abcde")
    assert reachable("a", graph.get, stop="ac".__contains__) == list("abd")


def test_subschemas_in_place_follow_references_and_the_given_keywords():
    target, first, second, branch = ({"title": name} for name in "abcd")
    node = {"allOf": [first, True, second], "anyOf": [branch], "$ref": "#/$defs/T", "items": {}}
    assert in_place_subschemas(node, {"T": target}) == [node, target, first, second, branch]
    assert in_place_subschemas(node, None, ["allOf"]) == [node, first, second]
