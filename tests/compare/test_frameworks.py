"""A change that breaks under the specification's reading or under frameworks' fails the gate."""

import jsonschema_rs
import pytest

import stipula
from stipula.compare.known_formats import KNOWN_FORMATS
from stipula.schema.formats import SAMPLES
from tests.compare.apis import (
    FORM,
    JSON,
    MULTIPART,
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
from tests.compare.building import INTEGER, NULL, STRING, findings, record, summary, witnesses


def text(name=None):
    return STRING | {"format": name} if name else STRING


def verdicts(old, new):
    return [(finding.verdict, finding.rule) for finding in stipula.diff(old, new).findings]


def has_format(name, value):
    return jsonschema_rs.Draft202012Validator(text(name), validate_formats=True).is_valid(value)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_breaks_one_way_and_is_harmless_the_other(name):
    assert summary(STRING, text(name)) == [("breaking", "input-format-narrowed", "")]
    assert summary(text(name), STRING, "output") == [("breaking", "output-format-widened", "")]
    assert not has_format(name, *witnesses(STRING, text(name)))
    assert summary(text(name), STRING) == [("compatible", "input-widened", "")]
    assert summary(STRING, text(name), "output") == [("compatible", "output-narrowed", "")]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_s_pattern_takes_what_a_validator_takes(name):
    restated = jsonschema_rs.Draft202012Validator(KNOWN_FORMATS[name])
    for sample in SAMPLES.values():
        assert restated.is_valid(sample) or not has_format(name, sample), sample


@pytest.mark.parametrize(
    ("old", "new"),
    [("date-time", "date"), ("date", "date-time"), ("uri-reference", "uri"), ("ipv6", "ipv4")],
)
def test_a_witness_has_the_old_format_and_not_the_new(old, new):
    [value] = witnesses(text(old), text(new))
    assert has_format(old, value) and not has_format(new, value)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (text("uuid4"), text("uuid")),
        (text("uri"), text("uri-reference")),
        (text("ipv4"), text("ipvanyaddress")),
        (INTEGER | {"format": "int32"}, INTEGER | {"format": "int64"}),
        (INTEGER | {"format": "int32"}, INTEGER),
        (STRING | {"contentEncoding": "base64"}, STRING),
        ({"anyOf": [text("date"), NULL]}, {"anyOf": [STRING, NULL]}),
        (text("date"), {"anyOf": [text("date"), text("uuid")]}),
        ({"propertyNames": text("uuid")}, {"propertyNames": STRING}),
        (array(record(id=text("uuid"))), array(record(id=STRING))),
        (
            {"anyOf": [record("a", a=text("date"))]},
            {"anyOf": [record("a", a=text("date")), record("a", a=STRING)]},
        ),
    ],
)
def test_narrowing_breaks_and_widening_does_not(narrow, wide):
    assert stipula.diff(wide, narrow, direction="input").verdict == "breaking"
    assert witnesses(wide, narrow)
    assert stipula.diff(narrow, wide, direction="input").verdict == "compatible"


def test_a_declared_format_may_take_a_name_from_a_map():
    old = {"type": "object", "additionalProperties": STRING}
    [value] = witnesses(old, old | {"properties": {"id": text("uuid")}})
    assert not has_format("uuid", value["id"])


def test_listed_values_that_have_the_new_format_pass():
    old = {"enum": ["2025-01-31"]}
    assert not witnesses(old, old | {"format": "date"})
    assert witnesses({"enum": ["2025-01-31", "soon"]}, text("date")) == ["soon"]


@pytest.mark.parametrize("policy", [{"formats": "annotate"}, {"strict": True}])
def test_formats_can_stay_annotations(policy):
    assert summary(STRING, text("uuid"), **policy) == [("review", "format-changed", "")]


def test_an_unknown_format_is_for_review():
    assert summary(text("uuid"), text("ulid")) == [("review", "format-changed", "")]


def test_a_format_excuses_no_break_by_the_letter():
    old = text("uuid") | {"maxLength": 99}
    assert summary(old, old | {"maxLength": 50}) == [("breaking", "input-bound-tightened", "")]


@pytest.mark.parametrize("old", [STRING, INTEGER])
@pytest.mark.parametrize("location", ["path", "query", "header"])
def test_a_format_of_a_parameter(old, location):
    versions = (
        api(asks(parameter(schema, "id", location)), path="/pets/{id}")
        for schema in (old, text("uuid"))
    )
    finding = stipula.diff(*versions).findings[0]
    assert finding.verdict == "breaking" and finding.witness["http"]


@pytest.mark.parametrize("closed", [False, True])
def test_a_dropped_optional_reply_field_breaks(closed):
    old, new = record(closed=closed, next=STRING), record(closed=closed)
    assert summary(old, new, "output") == [("breaking", "output-property-removed", "/next")]
    assert summary(old, record(closed=closed, next=False), "output")[0][0] == "compatible"


def test_a_result_that_gives_way_to_an_unrelated_one_loses_its_fields():
    error = record("error", error=STRING)
    old, new = ({"anyOf": [record(**{name: STRING}), error]} for name in ("next", "after"))
    assert stipula.diff(old, new, direction="output").verdict == "breaking"
    assert stipula.diff(old, error, direction="output").verdict == "compatible"


def test_a_dropped_optional_response_header_breaks():
    old = api(answers(_200=response(Link={"schema": STRING})))
    assert verdicts(old, api(answers(_200=response()))) == [("breaking", "optional-part-removed")]


INVITING = record(a=STRING) | {"additionalProperties": True}


@pytest.mark.parametrize(
    "limit",
    [
        {"additionalProperties": False},
        {"additionalProperties": STRING},
        {"patternProperties": {"^x-": STRING}},
        {"propertyNames": {"maxLength": 1}},
        {"maxProperties": 1},
    ],
)
@pytest.mark.parametrize("written", [True, {}])
def test_written_out_additional_properties_invite_other_names(limit, written):
    inviting = INVITING | {"additionalProperties": written}
    wide, narrow = record(inner=inviting), record(inner=inviting | limit)
    for direction, versions in (("input", (wide, narrow)), ("output", (narrow, wide))):
        [value] = witnesses(*versions, direction)
        assert value["inner"].keys() - {"a"}
    silent = record(a=STRING)
    assert stipula.diff(silent, silent | limit, direction="input").verdict == "compatible"


def test_a_new_property_beside_them_is_for_review():
    new = INVITING | {"properties": {"a": STRING, "b": INTEGER}}
    assert summary(INVITING, new) == [("review", "input-property-added", "/b")]
    assert findings(INVITING, record(a=STRING)) == ()


def header(name, **fields):
    return parameter(STRING, name, "header", **fields)


def with_scheme(document, **schemes):
    return document | {"components": {"securitySchemes": schemes}}


BEARER = {"type": "http", "scheme": "bearer"}
LOGGED_IN = with_scheme(api({"security": [{"user": []}]}), user=BEARER)


@pytest.mark.parametrize("name", ["Authorization", "Accept", "Content-Type"])
def test_a_standard_header_that_becomes_required_breaks(name):
    asking = api(asks(header(name, required=True)))
    [finding] = stipula.diff(api(), asking).findings
    assert (finding.rule, finding.witness["http"]) == ("required-part-added", "POST /pets HTTP/1.1")
    assert verdicts(asking, api()) == []


def test_unless_old_clients_sent_it_anyway():
    asking = api(asks(header("Authorization", required=True)))
    assert stipula.diff(LOGGED_IN, asking).verdict == "compatible"
    assert stipula.diff(asking, LOGGED_IN).verdict == "compatible"
    body = takes(record())
    assert verdicts(api(body), api(body | asks(header("Content-Type", required=True)))) == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/{repo}/{user_id}", [("breaking", "path-parameter-moved")]),
        ("/{name}/{userId}", [("breaking", "path-parameter-moved")]),
        ("/{userId}/{name}", []),
    ],
)
def test_a_variable_of_the_path_keeps_its_place(path, expected):
    assert verdicts(api(path="/{user_id}/{repo}"), api(path=path)) == expected


@pytest.mark.parametrize("with_ids", [False, True])
def test_twin_templates_pair_by_what_they_match(with_ids):
    def version(*variables):
        paths = {}
        for variable, kind in zip(variables, ("farm", "barn"), strict=True):
            own = parameter(STRING | {"pattern": f"{kind}s/[^/]+"}, variable, "path")
            operation = asks(own) | gives(record(kind, **{kind: INTEGER}))
            paths[f"/v1/{{{variable}}}"] = {
                "get": operation | ({"operationId": kind} if with_ids else {})
            }
        return api(paths=paths)

    assert verdicts(version("name", "name_1"), version("name_1", "name")) == []


@pytest.mark.parametrize(
    ("version", "plain", "flag"),
    [
        ("3.0.3", component("Tag"), "nullable"),
        ("3.0.3", STRING | {"enum": ["a"]}, "nullable"),
        ("3.1.0", STRING, "nullable"),
        ("3.1.0", component("Tag"), "nullable"),
    ],
)
def test_nullable_counts_wherever_it_stands(version, plain, flag):
    def document(use, schema):
        return api(use(record("tag", tag=schema)), version=version, schemas={"Tag": record()})

    nullable = plain | {flag: True}
    finding = stipula.diff(document(gives, plain), document(gives, nullable)).findings[0]
    assert (finding.rule, finding.witness["value"]) == ("output-type-widened", {"tag": None})
    assert stipula.diff(document(takes, nullable), document(takes, plain)).verdict == "breaking"
    assert stipula.diff(document(takes, plain), document(takes, nullable)).verdict == "compatible"


@pytest.mark.parametrize("neighbour", [{"maxLength": 3}, {"format": "uuid"}, {"enum": ["a"]}])
def test_frameworks_apply_the_neighbours_of_a_reference(neighbour):
    old, new = (
        api(takes(component("Tag") | extra), version="3.0.3", schemas={"Tag": STRING})
        for extra in ({}, neighbour)
    )
    assert stipula.diff(old, new).verdict == "breaking"
    assert stipula.diff(new, old).verdict == "compatible"


@pytest.mark.parametrize("wide", ["*/*", "application/*"])
def test_a_range_promises_none_of_its_members(wide):
    old = api(gives(record()))
    [finding] = stipula.diff(old, api(gives(record(), wide))).findings
    assert finding.verdict == "breaking" and JSON not in finding.witness["http"]
    assert stipula.diff(old, api(gives(record(), JSON, wide))).verdict == "compatible"
    assert stipula.diff(api(gives(record(), wide)), old).verdict == "compatible"


def test_another_scheme_of_the_same_type_is_for_review():
    moved = with_scheme(api({"security": [{"admin": []}]}), admin=BEARER)
    both = with_scheme(api({"security": [{"user": [], "admin": []}]}), admin=BEARER, user=BEARER)
    either = with_scheme(
        api({"security": [{"user": []}, {"admin": []}]}), admin=BEARER, user=BEARER
    )
    for new in (moved, both):
        assert verdicts(LOGGED_IN, new) == [("review", "security-scheme-replaced")]
    assert stipula.diff(LOGGED_IN, either).verdict == "compatible"


@pytest.mark.parametrize("media_type", [FORM, MULTIPART])
@pytest.mark.parametrize("other", [array(STRING), {"type": ["null", "array"], "items": INTEGER}])
def test_a_form_that_requires_an_array(media_type, other):
    old, new = (
        api(takes(record("tags", tags=other, size=INTEGER | limit), media_type))
        for limit in ({}, {"maximum": 9})
    )
    [finding] = stipula.diff(old, new).findings
    assert (finding.verdict, finding.location) == ("breaking", "/size")
    assert "tags" in finding.witness["http"]
