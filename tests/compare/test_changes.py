import json
from collections import Counter

import pytest

from stipula import load
from stipula.compare.changes import list_changes


def entries(old, new):
    return [(c.subject, c.side, c.kind, c.path) for c in list_changes(load(old), load(new))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"const": 1}, {"const": 1.0}, []),
        ({"const": 1}, {"const": True}, [("changed", ("const",))]),
        ({"enum": [{"a": 0}]}, {"enum": [{"a": False}]}, [("changed", ("enum",))]),
        ({"enum": [1, 2]}, {"enum": [2, 1]}, [("changed", ("enum",))]),
        ({"default": None}, {"default": {}}, [("changed", ("default",))]),
        ({"default": None}, {}, [("removed", ("default",))]),
        ({"x": {"__a": 1}}, {"x": {"__a": 2}}, [("changed", ("x", "__a"))]),
        ({"x": {"a'\"].": 1}}, {"x": {"a'\"].": 2}}, [("changed", ("x", "a'\"]."))]),
        ({"x": {"b": 1}}, {"x": {"a": {"c": 1}}}, [("added", ("x", "a")), ("removed", ("x", "b"))]),
        (True, {}, [("changed", ())]),
    ],
)
def test_what_counts_as_one_change(old, new, expected):
    assert entries(old, new) == [("", "value", *entry) for entry in expected]


def test_order_within_a_tool_list():
    old = [{"name": "b", "inputSchema": {}, "outputSchema": {}}, {"name": "c", "inputSchema": {}}]
    new = [
        {"name": "b", "title": "B", "inputSchema": {"title": "In"}},
        {"name": "a", "inputSchema": {}},
    ]
    assert entries(old, {"tools": new, "instructions": "Hello.", "serverInfo": {}}) == [
        ("", None, "added", ("instructions",)),
        ("a", None, "added", ()),
        ("b", None, "added", ("title",)),
        ("b", "input", "added", ("title",)),
        ("b", "output", "removed", ()),
        ("c", None, "removed", ()),
    ]


def test_the_68_changes_of_flameox(shared_data, stipula_cli):
    servers = shared_data / "servers"
    result = stipula_cli(
        *("diff", servers / "flameox/0.1.13.json", servers / "flameox/0.1.15.json"),
        *("--subject", "run_inference_scenario", "--format", "json"),
    )
    assert [
        {"kind": change["kind"], "schema": change["side"], "path": change["path"]}
        for change in json.loads(result.stdout)["changes"]
        if change["side"]
    ] == json.loads((servers / "flameox-68-changes.json").read_text())


def test_the_definitions_of_qyl(shared_data):
    found = entries(*(shared_data / f"bundles/qyl-{v}.json" for v in ("0.5.15", "0.6.0")))
    assert Counter(kind for _, _, kind, path in found if not path) == {"added": 105, "removed": 26}
    assert len({subject for subject, _, _, path in found if path}) == 1
