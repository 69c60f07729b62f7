"""Witnesses look like real calls, and remedies name the ways out."""

import pytest

import stipula
from tests.compare.apis import api, array, asks, parameter, takes
from tests.compare.building import INTEGER, STRING, record, witnesses

SMALL = INTEGER | {"maximum": 9}


def test_names_suggest_values():
    def order(quantity, price=STRING):
        return record("email", "price", email=STRING, price=price, quantity=quantity)

    [value] = witnesses(order(INTEGER), order(SMALL))
    assert "@" in value["email"] and float(value["price"]) > 1
    assert value["quantity"] == 10
    [value] = witnesses(order(INTEGER), order(INTEGER, {"type": "number"}))
    assert float(value["price"]) > 1


@pytest.mark.parametrize(
    "with_example",
    [
        lambda size: record("sku", sku=STRING | {"examples": ["A-17"]}, size=size),
        lambda size: record("sku", sku=STRING | {"default": "A-17"}, size=size),
        lambda size: record("sku", sku=STRING, size=size) | {"examples": [{"sku": "A-17"}]},
    ],
)
def test_examples_come_first(with_example):
    old, new = (array(with_example(size)) for size in (INTEGER, SMALL))
    assert witnesses(old, new) == [[{"sku": "A-17", "size": 10}]]


def test_an_example_that_breaks_is_the_witness():
    old = INTEGER | {"examples": [5, 25]}
    assert witnesses(old, old | SMALL) == [25]


def test_an_example_that_would_add_a_fault_is_passed_over():
    old = record("size", size=INTEGER | {"examples": [25]}, name=STRING)
    new = record("size", size=SMALL, name=INTEGER)
    [of_name] = [value for value in witnesses(old, new) if "name" in value]
    assert of_name["size"] <= 9


def test_a_request_is_built_on_the_document_s_examples():
    def version(size):
        body = takes(record("sku", sku=STRING, size=size), example={"sku": "A-17", "size": 2})
        return api(body | asks(parameter(STRING, "shop", "path", example="lyon")), path="/{shop}")

    [finding] = stipula.diff(version(INTEGER), version(SMALL)).findings
    lines = finding.witness["http"].splitlines()
    assert (lines[0], lines[-1]) == ("POST /lyon HTTP/1.1", '{"sku":"A-17","size":10}')


def test_a_tool_s_arguments_are_an_object():
    def tool(schema):
        return [{"name": "t", "inputSchema": schema}]

    typeless = {"properties": {"size": INTEGER}}
    assert stipula.diff(tool(typeless), tool(typeless | {"type": "object"})).findings == ()
    report = stipula.diff(tool({}), tool(record("size", size=INTEGER)))
    assert [finding.witness["value"] for finding in report.findings] == [{}]


@pytest.mark.parametrize(
    ("old", "new", "ways_out"),
    [
        (record(a=STRING), record(), {"x-sunset", "rules"}),
        ({"enum": [1]}, {"enum": [1, 2]}, {"x-extensible-enum", "rules"}),
        (record("a", a=STRING), record(a=STRING), {"rules"}),
        (api(), api(paths={}), {"x-sunset", "rules"}),
    ],
)
def test_a_remedy_names_the_ways_out_that_exist(old, new, ways_out):
    [cause] = stipula.diff(old, new, direction="output").causes
    named = {word for word in ("x-sunset", "x-extensible-enum", "rules") if word in cause.remedy}
    assert named == ways_out
