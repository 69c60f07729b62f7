"""No proof rests on an empty or unread schema without saying so."""

from dataclasses import replace

import pytest

import stipula
from stipula.compare.ids import accepting_ids
from tests.compare.apis import api, asks, component, gives, parameter, takes
from tests.compare.building import INTEGER, STRING, record, summary

DANGLING = {"$ref": "#/nowhere"}
OUTSIDE = {"$ref": "https://example.com/money.json"}


def tool(schema):
    return [{"name": "t", "inputSchema": schema}]


def verdicts(old, new):
    return [(finding.verdict, finding.rule) for finding in stipula.diff(old, new).findings]


@pytest.mark.parametrize(
    "empty",
    [
        lambda size: {"allOf": [record("a", closed=True, a=STRING), record("b", b=size)]},
        lambda size: record("ghost", closed=True, b=size),
        lambda size: {"allOf": [STRING, record(b=size)]},
        lambda size: {"anyOf": [STRING, record("ghost", closed=True, b=size)]},
    ],
)
@pytest.mark.parametrize("direction", ["input", "output"])
def test_an_edit_to_a_schema_that_accepts_nothing(empty, direction):
    old, new = record(pet=empty(INTEGER)), record(pet=empty(STRING | {"minLength": 1}))
    assert ("undecided", "unsatisfiable-schema", "/pet") in summary(old, new, direction)
    assert summary(old, record(pet=empty(INTEGER) | {"title": "Pet"}), direction) == []


def test_false_is_meant():
    assert summary(record(a=False), record(a=STRING)) == [("compatible", "input-widened", "/a")]


def test_a_variant_that_another_shadows_is_still_judged():
    def version(**own):
        return {"oneOf": [record(name=STRING), record("bark", name=STRING, bark=INTEGER, **own)]}

    assert summary(version(age=INTEGER), version(age=STRING))[0] == (
        "undecided",
        "variant-changed",
        "/age",
    )
    assert stipula.diff(version(age=INTEGER), version(), direction="output").verdict == "undecided"
    assert stipula.diff(version(), version(age=INTEGER), direction="input").verdict == "compatible"


@pytest.mark.parametrize("holder", [tool, lambda schema: api(takes(schema))])
@pytest.mark.parametrize("defect", [DANGLING, {"pattern": "("}, {"type": "text"}])
def test_a_defect_that_both_versions_share_hides_no_sibling(holder, defect):
    old = holder(record(bad=defect, size=INTEGER))
    wider = holder(record(bad=defect, size=INTEGER, note=STRING))
    assert verdicts(old, wider) == [("compatible", "input-property-added")]
    narrower = holder(record(bad=defect, size=INTEGER | {"maximum": 9}))
    assert verdicts(old, narrower) == [("breaking", "input-bound-tightened")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record(a=DANGLING, b={}), record(a={}, b=DANGLING)),
        (record(a={"anyOf": [DANGLING, STRING]}), record(a={"anyOf": [DANGLING]})),
        (record(a=DANGLING), record(a={"$ref": "#/elsewhere"})),
    ],
)
def test_an_edit_that_depends_on_a_defect_is_undecided(old, new):
    assert stipula.diff(tool(old), tool(new)).verdict == "undecided"


def test_accepting_the_defect_still_covers_the_edit_beside_it():
    # An earlier release called this change `defective-schema`, with this id.
    old, new = (tool(record(bad=DANGLING, size=size)) for size in ({}, INTEGER))
    [finding] = stipula.diff(old, new).findings
    assert "1c96c31a547c" in accepting_ids("shop", finding)


@pytest.mark.parametrize(
    "document",
    [
        tool(record(price=OUTSIDE)),
        api(gives(component("Pet")), schemas={"Pet": record(price=OUTSIDE)}),
        api(asks(OUTSIDE)),
        api(paths={"/pets": OUTSIDE}),
    ],
)
def test_what_lies_behind_a_url_is_never_compatible(document):
    report = stipula.diff(document, document)
    [finding] = report.findings
    assert (finding.verdict, finding.rule) == ("undecided", "not-compared")
    assert len(finding.affects) == 1 and OUTSIDE["$ref"] in finding.message
    assert len(report.causes) == 1


def test_causes_are_traced_for_subjects_that_neither_version_has():
    """A project adds its live server's findings to the report on its source."""
    paths = {f"/{name}": {"get": asks(parameter(STRING))} for name in "abc"}
    live = stipula.diff(api(), api(paths=paths))
    report = replace(stipula.diff(api(), api(takes(STRING))), findings=live.findings)
    assert sum(len(cause.findings) for cause in report.causes) == len(live.findings) == 4
