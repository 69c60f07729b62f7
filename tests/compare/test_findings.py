"""One edit gives one finding, in the right place, whatever the spelling."""

import json
import os
import subprocess
import sys

import pytest

import stipula
from tests.compare.building import (
    INTEGER,
    NULL,
    STRING,
    findings,
    record,
    ref,
    summary,
    variant,
    witnesses,
)

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{n}/schema#" for n in (4, 7))


def tree(name, leaf):
    return ref(name) | {"$defs": {name: record(size=leaf, parts={"items": ref(name)})}}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (record(a={"enum": [1, 2]}), record(a=ref("A")) | {"$defs": {"A": {"enum": [2.0, 1]}}}),
        (
            {"type": ["string", "null"], "format": "date"},
            {"anyOf": [NULL, STRING | {"format": "date"}]},
        ),
        ({"enum": ["a", "b"]}, {"oneOf": [{"const": "b"}, {"const": "a"}]}),
        (record("a", a=STRING, b=INTEGER), {"allOf": [record(b=INTEGER), record("a", a=STRING)]}),
        (
            record(a=STRING, closed=True),
            {"allOf": [record(a=STRING)], "unevaluatedProperties": False},
        ),
        ({"oneOf": [variant("a"), variant("b")]}, {"anyOf": [variant("b"), variant("a")]}),
        ({"anyOf": [variant("a"), variant("b")]}, record("kind", kind={"enum": ["a", "b"]})),
        ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"$schema": DRAFT_7, "items": [STRING]}, {"prefixItems": [STRING]}),
        (INTEGER | {"exclusiveMaximum": 5}, INTEGER | {"maximum": 4.5}),
        ({"pattern": r"^\d{2,}$"}, {"pattern": "^[0-9][0-9]+$"}),
        (tree("Node", INTEGER), tree("Renamed", INTEGER)),
    ],
)
@pytest.mark.parametrize("strict", [False, True])
def test_spelling_gives_no_finding(one, other, strict):
    assert summary(one, other, "both", strict=strict) == []
    assert summary(other, one, "both", strict=strict) == []


def test_a_default_of_true_is_not_one_of_1():
    old, new = record(a={"default": 1}), record(a={"default": True})
    assert summary(old, new, "both") == [("review", "default-changed", "/a")]


def test_prose_is_a_patch():
    report = stipula.diff(STRING, STRING | {"description": "A name."})
    assert (report.verdict, report.bump, report.findings) == ("compatible", "patch", ())


def test_each_independent_break_has_its_own_finding_and_witness():
    old = record("size", size=INTEGER, tags={"type": "array", "items": STRING})
    new = record(
        "size",
        size=INTEGER | {"minimum": 5},
        tags={"type": "array", "items": STRING | {"maxLength": 2}},
    )
    assert summary(old, new) == [
        ("breaking", "input-bound-tightened", "/size"),
        ("breaking", "input-bound-tightened", "/tags/*"),
    ]
    assert witnesses(old, new) == [{"size": 1}, {"size": 5, "tags": ["new"]}]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (STRING | {"maxLength": 3}, INTEGER | {"maximum": 3}, ("input-type-narrowed", "")),
        ({"type": ["number", "null"]}, INTEGER, ("input-type-narrowed", "")),
        (tree("Node", {"type": "number"}), tree("Node", INTEGER), ("input-type-narrowed", "/size")),
        (
            record(a=ref("A"), b={"anyOf": [ref("A"), NULL]}) | {"$defs": {"A": {"enum": [1, 2]}}},
            record(a=ref("A"), b={"anyOf": [ref("A"), NULL]}) | {"$defs": {"A": {"enum": [1]}}},
            ("input-enum-narrowed", "/a"),
        ),
        (
            {"additionalProperties": {"prefixItems": [STRING, {"multipleOf": 0.01}]}},
            {"additionalProperties": {"prefixItems": [STRING, {"multipleOf": 0.1}]}},
            ("input-bound-tightened", "/*/1"),
        ),
        (
            record(a=STRING) | {"oneOf": [variant("x"), variant("y")]},
            record("a", a=STRING) | {"oneOf": [variant("x"), variant("y")]},
            ("required-property-added", "/a"),
        ),
        (
            record(a=STRING)
            | {"if": variant("x"), "then": {"properties": {"a": {"maxLength": 9}}}},
            record(a=STRING)
            | {"if": variant("x"), "then": {"properties": {"a": {"maxLength": 2}}}},
            ("input-bound-tightened", "/a"),
        ),
        (
            record(a=STRING | {"default": "x"}),
            record("a", a=STRING),
            ("required-property-added", "/a"),
        ),
        (record(**{"a/b": STRING}), record(), ("input-property-removed", "/a~1b")),
    ],
)
def test_one_edit_is_one_finding(old, new, expected):
    assert summary(old, new) == [("breaking", *expected)]


def test_a_finding_names_its_variant():
    old = {"oneOf": [variant("card", pin=STRING), variant("iban", pin=STRING)]}
    new = {"oneOf": [variant("iban", "pin", pin=STRING), variant("card", pin=STRING)]}
    (finding,) = findings(old, new)
    assert finding.message == 'Callers must now send pin (where kind is "iban").'
    assert finding.witness == {"value": {"kind": "iban"}}


def test_a_value_that_another_branch_accepts_is_no_witness():
    old = {"anyOf": [STRING | {"maxLength": 5}, STRING | {"minLength": 3}]}
    new = {"anyOf": [STRING | {"maxLength": 2}, STRING | {"minLength": 3}]}
    assert summary(old, new, "both") == []


def test_a_break_in_one_direction_is_not_also_called_compatible():
    found = findings({"maximum": 9}, {"maximum": 5}, "both")
    assert [(finding.direction, finding.verdict) for finding in found] == [("input", "breaking")]


def test_a_null_witness_is_a_witness():
    (finding,) = findings({"type": ["string", "null"]}, STRING)
    assert finding.to_dict()["witness"] == {"value": None}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"maximum": 2**63}, {"maximum": 2**63 - 1}),
        ({"type": "number"}, {"maximum": 1.7976931348623157e308}),
        ({"minimum": 0.1}, {"exclusiveMinimum": 0.1}),
        ({"exclusiveMinimum": 0}, {"minimum": 1e-300}),
        ({"enum": [True]}, {"enum": [1]}),
        ({"multipleOf": 0.1}, {"multipleOf": 0.3}),
    ],
)
def test_numbers_at_the_edges_break(old, new):
    assert len(witnesses(old, new)) == 1


@pytest.mark.parametrize("direction", ["input", "output"])
def test_legacy_dependencies_must_hold_under_both_readings(direction):
    legacy, modern = {"dependencies": {"a": ["b"]}}, {"dependentRequired": {"a": ["b"]}}
    for stricter, looser in ((legacy, {}), (modern, legacy)):
        old, new = (looser, stricter) if direction == "input" else (stricter, looser)
        assert stipula.diff(old, new, direction=direction).verdict == "undecided"
        assert stipula.diff(new, old, direction=direction).verdict == "compatible"


@pytest.mark.parametrize(
    "condition",
    [
        lambda kind: {"dependentSchemas": {"k": {"type": kind}}},
        lambda kind: {"if": {"required": ["k"]}, "then": {"type": kind}},
    ],
)
def test_a_break_between_keywords_does_not_hide_behind_another(condition):
    old = record(a=STRING | {"maxLength": 5}, k={}) | condition("object")
    new = record(a=STRING | {"maxLength": 3}, k={}) | condition("string")
    assert summary(old, new) == [
        ("breaking", "input-constraint-narrowed", ""),
        ("breaking", "input-bound-tightened", "/a"),
    ]
    assert witnesses(old, new) == [{"k": "example"}, {"a": "exam"}]


def test_a_name_that_is_only_required_counts_among_the_undeclared():
    new = {"required": ["a"], "properties": {"b": {}}}
    old = new | {"unevaluatedProperties": STRING}
    assert summary(old, new, "output") == [("breaking", "output-type-widened", "/*")]


def test_a_team_sets_its_own_level():
    old, new = record(closed=True), record(took=INTEGER, closed=True)
    (finding,) = findings(old, new, "output", rules={"output-property-added": "review"})
    assert (finding.verdict, finding.id) == ("review", findings(old, new, "output")[0].id)
    assert finding.witness


def test_ids_ignore_spelling_but_not_constraints():
    def id_of(limit, wrap=lambda schema: schema):
        new = record(a=wrap(STRING | {"maxLength": limit}))
        return findings(record(a=STRING), new)[0].id

    assert id_of(5) == id_of(5.0, lambda schema: {"allOf": [schema], "title": "A"})
    assert id_of(5) != id_of(4)


def test_the_report_is_the_same_in_every_process(tmp_path):
    names = [f"p{index}" for index in range(8)]
    old = {"anyOf": [variant(name, **dict.fromkeys(names, STRING)) for name in names]}
    new = {"oneOf": [record(*names[:index], kind={"enum": names[index:]}) for index in (2, 5)]}
    code = "import json, sys, stipula; print(stipula.diff(*json.load(sys.stdin)).to_dict())"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            input=json.dumps([old, new]).encode(),
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_findings_point_at_the_edit(tmp_path):
    text = "type: object\nproperties:\n  a: {$ref: '#/$defs/A'}\n$defs:\n  A:\n    type: string\n"
    (tmp_path / "old.yaml").write_text(text)
    (tmp_path / "new.yaml").write_text(text + "    maxLength: 3\n")
    (finding,) = findings(tmp_path / "old.yaml", tmp_path / "new.yaml")
    assert (finding.file.endswith("new.yaml"), finding.line) == (True, 7)
