"""Sides are judged by their own direction, and what nothing judges never passes."""

import doctest

import pytest

import stipula
from stipula.compare import entry
from stipula.contract.kinds import DEFINITION, TOOL, SubjectKind
from stipula.contract.model import Contract, Side, Subject

STREAM = SubjectKind("stream", "stream")


def contract(kind, direction, maximum, **metadata):
    value = stipula.load({"type": "integer", "maximum": maximum}).subjects[""].sides["value"]
    side = Side(direction, value.written, value.schema, value.place, "body")
    sides = {"body": side} if maximum else {}
    return Contract({"a": Subject("a", kind, value.place, metadata, sides)}, value.place)


@pytest.mark.parametrize("kind", [TOOL, DEFINITION, STREAM], ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (("input", 9), ("input", 1), "breaking"),
        (("output", 9), ("output", 1), "compatible"),
        (("output", 1), ("output", 9), "breaking"),
        ((None, 9), (None, 1), "undecided"),
        (("input", 9), ("output", 9), "undecided"),
        (("input", 9), ("input", 0), "undecided"),
        (("input", 0), ("input", 9), "undecided"),
    ],
)
def test_a_side_that_its_kind_does_not_know(kind, old, new, verdict):
    [finding] = stipula.diff(contract(kind, *old), contract(kind, *new)).findings
    assert (finding.verdict, finding.to_dict()["part"]) == (verdict, "body")
    assert stipula.diff(contract(kind, *old), contract(kind, *old)).findings == ()


def test_a_kind_that_has_no_judge():
    old, new = (contract(STREAM, "input", 9, framing=one) for one in ("lines", "chunks"))
    assert stipula.diff(old, new).verdict == "undecided"


def test_the_example_of_diff():
    assert doctest.testmod(entry) == (0, 2)
