from stipula.documents.diff import json_changes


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
