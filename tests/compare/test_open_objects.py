"""By default, a sender uses only declared names in an open object."""

import pytest

import stipula
from tests.compare.building import INTEGER, STRING, record, summary, variant, witnesses


def test_declaring_an_optional_property_breaks_only_when_strict():
    old, new = record(a=STRING), record(a=STRING, b=INTEGER)
    assert summary(old, new) == [("compatible", "input-property-added", "/b")]
    assert summary(old, new, strict=True) == [("breaking", "input-property-added", "/b")]


def test_a_removed_input_property_is_review_only_when_strict():
    old, new = record(dry_run={}), record()
    assert summary(old, new) == [("breaking", "input-property-removed", "/dry_run")]
    assert summary(old, new, strict=True) == [("review", "input-property-removed", "/dry_run")]


def test_a_removed_variant_loses_its_properties_even_if_its_values_pass():
    old, new = {"anyOf": [record(a=STRING), record(b=STRING)]}, {"anyOf": [record(a=STRING)]}
    assert summary(old, new) == [("breaking", "input-property-removed", "")]


@pytest.mark.parametrize(
    "old",
    [
        {"type": "object"},
        record() | {"additionalProperties": STRING},
        record("b"),
        record() | {"patternProperties": {"^b": {}}},
        record() | {"minProperties": 1},
        record(a=STRING) | {"dependentRequired": {"a": ["b"]}},
        {"allOf": [record(a=STRING), record(b=STRING)]},
        record() | {"if": {"required": ["a"]}, "then": record(b=STRING)},
        record() | {"not": {"not": {"required": ["b"]}}},
        {"anyOf": [record(), {"type": "object"}]},
    ],
)
def test_a_name_that_some_subschema_allows_for_may_be_sent(old):
    assert witnesses(old, {"allOf": [old, {"properties": {"b": INTEGER}}]})


def test_a_value_may_use_the_names_of_all_branches_that_it_satisfies():
    old = {"anyOf": [record("a", a=STRING), record("b", b=STRING)]}
    new = {"anyOf": [record("a", a=STRING, b=INTEGER), record("b", b=STRING, a=INTEGER)]}
    assert witnesses(old, new)[0].keys() == {"a", "b"}


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
def test_but_not_those_of_a_branch_that_it_fails(union):
    other = variant("y", b=STRING, params=record(b=STRING))
    old = {union: [variant("x", params=record()), other]}
    new = {union: [variant("x", b=INTEGER, params=record(b=INTEGER)), other]}
    assert stipula.diff(old, new).verdict == "compatible"


def test_the_receiver_is_never_closed():
    card, iban = record("card", card=STRING), record("iban", iban=STRING)
    both = record("card", card=STRING, iban=STRING)
    assert witnesses(both, {"oneOf": [card, iban]}) == [{"card": "example", "iban": "example"}]


def test_many_conditions_do_not_multiply():
    cases = [
        {"if": {"required": [f"a{n}"]}, "then": record(**{f"b{n}": STRING})} for n in range(40)
    ]
    old, new = record(a=STRING) | {"allOf": cases}, record(a=STRING, z=STRING) | {"allOf": cases}
    assert summary(old, new) == [("compatible", "input-property-added", "/z")]
