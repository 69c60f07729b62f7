"""Deprecation with a sunset date lets a property or a parameter go."""

from datetime import date

import pytest

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.sources.loading import load
from tests.compare.apis import (
    FORM,
    answers,
    api,
    array,
    asks,
    component,
    gives,
    parameter,
    response,
    takes,
)
from tests.compare.building import INTEGER, STRING, record

ENDING = {"deprecated": True, "x-sunset": "2030-05-02"}
BEFORE, ON_THE_DAY = date(2030, 5, 1), date(2030, 5, 2)


def report(old, new, today=ON_THE_DAY):
    return compare(load(old), load(new), Policy(today=today))


def verdicts(old, new, today=ON_THE_DAY):
    return [(finding.verdict, finding.rule) for finding in report(old, new, today).findings]


def in_component(use):
    return lambda schema: api(use(array(component("Pet"))), schemas={"Pet": schema})


HOLDERS = {
    "request": lambda schema: api(takes(schema)),
    "form": lambda schema: api(takes(schema, FORM)),
    "reply": lambda schema: api(gives(record(pets=array(schema)))),
    "shared request": in_component(takes),
    "shared reply": in_component(gives),
    "tool": lambda schema: [{"name": "t", "inputSchema": schema, "outputSchema": schema}],
    "bundle": lambda schema: {
        "$defs": {"Pet": record(own=schema), "Shop": record(pet={"$ref": "#/$defs/Pet"})}
    },
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("shape", [{"closed": False}, {"closed": True}])
@pytest.mark.parametrize("required", [(), ("fax",)])
def test_a_property_may_go_from_its_sunset_on(holder, shape, required):
    old = holder(record(*required, fax=STRING | ENDING, name=STRING, **shape))
    new = holder(record(name=STRING, **shape))
    assert set(verdicts(old, new)) == {("compatible", "property-retired")}
    early = report(old, new, BEFORE)
    assert early.verdict == "breaking"
    assert "before its sunset on 2030-05-02" in early.findings[0].message
    assert "x-sunset" in early.causes[0].remedy


@pytest.mark.parametrize("mark", [{"deprecated": True}, {"x-sunset": "2001-01-01"}])
def test_half_an_announcement_is_none(mark):
    assert report(api(gives(record(fax=STRING | mark))), api(gives(record()))).verdict == "breaking"


def test_a_retired_property_hides_no_break_beside_it():
    old = api(gives(record("fax", fax=STRING | ENDING, age=INTEGER)))
    assert verdicts(old, api(gives(record(age=STRING)))) == [
        ("breaking", "output-type-widened"),
        ("compatible", "property-retired"),
    ]


MARKED = {
    "parameter": lambda mark: api(asks(parameter(STRING, required=True, **mark))),
    "its schema": lambda mark: api(asks(parameter(STRING | mark))),
    "header": lambda mark: api(answers(_204=response(Link={"schema": STRING, **mark}))),
    "property": lambda mark: api(takes(record(fax=STRING | mark))),
}


@pytest.mark.parametrize("kind", ["parameter", "its schema", "header"])
def test_a_parameter_may_go_from_its_sunset_on(kind):
    old = MARKED[kind](ENDING)
    assert verdicts(old, api()) == [("compatible", "parameter-retired")]
    assert report(old, api(), BEFORE).verdict == "breaking"


@pytest.mark.parametrize("marked", MARKED.values(), ids=MARKED)
def test_a_sunset_may_only_move_away(marked):
    sooner = ENDING | {"x-sunset": "2030-04-01"}
    today = date(2030, 1, 1)
    assert verdicts(marked(ENDING), marked(sooner), today) == [("breaking", "sunset-advanced")]
    assert report(marked(sooner), marked(ENDING), today).verdict == "compatible"
    assert report(marked({}), marked(ENDING), today).verdict == "compatible"
    assert report(marked({}), marked(ENDING)).verdict == "review"
