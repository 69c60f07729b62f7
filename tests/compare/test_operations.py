"""Each edit to an operation, with its verdict. openapi-core confirms the witnesses."""

import datetime

import pytest

import stipula
from tests.compare.apis import (
    FORM,
    JSON,
    MULTIPART,
    answers,
    api,
    array,
    asks,
    content,
    gives,
    parameter,
    response,
    takes,
    unconfirmed,
)
from tests.compare.building import INTEGER, STRING, findings, record

SMALL, BOOLEAN = INTEGER | {"maximum": 9}, {"type": "boolean"}
SHORT = STRING | {"maxLength": 2}
NEEDED = {"required": True, "schema": STRING}
COLOUR = record("r", "g", r=INTEGER, g=INTEGER)


def query(schema, **fields):
    return api(asks(parameter(schema, **fields)))


def by_id(schema, name="id", **fields):
    return api(asks(parameter(schema, name, "path", **fields)), path=f"/pets/{{{name}}}")


def form(schema, media_type=FORM, **encoding):
    return api(
        takes(
            record("a", a=schema), media_type, **({"encoding": {"a": encoding}} if encoding else {})
        )
    )


def hook(operation):
    return api(paths={}, webhooks={"born": api(operation)["paths"]["/pets"]})


def responds(**responses):
    return api(answers(**responses))


def oauth(*flows, url="https://a.example/token"):
    return {"type": "oauth2", "flows": {flow: {"tokenUrl": url, "scopes": {}} for flow in flows}}


def secured(*security, operation=None, **schemes):
    schemes = {
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "basic": {"type": "http", "scheme": "basic"},
        "login": oauth("password"),
    } | schemes
    return api(operation, security=list(security), components={"securitySchemes": schemes})


def served(*urls, path="/pets"):
    return api(path=path, servers=[{"url": url} for url in urls])


def says(old, new, **policy):
    return [(f.verdict, f.rule, f.part) for f in findings(old, new, None, **policy)]


SAME = {
    "a path parameter that no template has": (api(), query(STRING, location="path")),
    "a path parameter's name": (by_id(SMALL), by_id(SMALL, "petId")),
    "an undeclared path parameter": (api(path="/pets/{id}"), by_id(STRING)),
    "a header's case": [query(STRING, name=name, location="header") for name in ("A-B", "a-b")],
    "a style's default": (query(array(STRING)), query(array(STRING), style="form", explode=True)),
    "explode of a scalar": (query(STRING), query(STRING, explode=False)),
    "style of a scalar": (query(INTEGER), query(INTEGER, style="pipeDelimited")),
    "an exploded object's name": (query(COLOUR), query(COLOUR, name="colour")),
    "allowReserved": (query(STRING), query(STRING, allowReserved=True)),
    "a charset": (api(takes(STRING)), api(takes(STRING, "Application/JSON; charset=utf-8"))),
    "a range and its status": (responds(_2XX=response(SMALL)), responds(_201=response(SMALL))),
    "more types of a field": [
        form(STRING, MULTIPART, contentType=t) for t in ("image/png", "image/*")
    ],
    "a base path moved": (served("/v1"), served("/", path="/v1/pets")),
    "another server": (
        served("https://a.example"),
        served("https://a.example", "https://b.example"),
    ),
    "a scheme's key": (
        secured({"key": []}),
        secured({"k": []}, k={"type": "apiKey", "in": "header", "name": "x-key"}),
    ),
    "an operationId": (api({"operationId": "a"}), api({"operationId": "b"})),
    "xml of a JSON body": [api(gives(STRING | {"xml": {"name": name}})) for name in "ab"],
    "an extensible response": [
        api(gives(STRING | {"x-extensible-enum": [*v]})) for v in ("a", "ab")
    ],
}

BREAKS = {
    "digits to a range": (
        query(STRING | {"pattern": "^[1-9][0-9]*$"}),
        query(INTEGER | {"maximum": 250}),
        "input-type-narrowed",
        "query tag",
    ),
    "a query name's case": (
        query(STRING, required=True),
        query(STRING, name="Tag", required=True),
        "required-part-added",
        "query Tag",
    ),
    "a moved parameter": (
        query(STRING, required=True),
        query(STRING, location="header", required=True),
        "required-part-added",
        "header tag",
    ),
    "a required cookie": (
        query(STRING, location="cookie"),
        query(STRING, location="cookie", required=True),
        "required-part-added",
        "cookie tag",
    ),
    "a renamed, narrower path": (
        by_id(INTEGER),
        by_id(SMALL, "n"),
        "input-bound-tightened",
        "path n",
    ),
    "a declared path": (api(path="/pets/{id}"), by_id(INTEGER), "input-type-narrowed", "path id"),
    "string to integer": (query(STRING), query(INTEGER), "input-type-narrowed", "query tag"),
    "integer to short string": (
        query(INTEGER),
        query(SHORT),
        "input-type-narrowed",
        "query tag",
    ),
    "scalar to narrower list": (
        query(INTEGER),
        query(array(SMALL)),
        "input-type-narrowed",
        "query tag",
    ),
    "scalar to longer list": (
        query(INTEGER),
        query(array(INTEGER, minItems=2)),
        "input-type-narrowed",
        "query tag",
    ),
    "a pattern": (
        query(STRING),
        query(STRING | {"pattern": "^[a-z]+$"}),
        "input-pattern-narrowed",
        "query tag",
    ),
    "an item": (query(array(INTEGER)), query(array(SMALL)), "input-bound-tightened", "query tag"),
    "explode": (
        query(array(INTEGER), explode=False),
        query(array(INTEGER)),
        "encoding-changed",
        "query tag",
    ),
    "a delimiter": (
        query(array(INTEGER), explode=False),
        query(array(INTEGER), style="pipeDelimited"),
        "encoding-changed",
        "query tag",
    ),
    "deepObject": (
        query(COLOUR, style="deepObject", explode=True, required=True),
        query(COLOUR, explode=False, required=True),
        "encoding-changed",
        "query tag",
    ),
    "label": (by_id(INTEGER), by_id(INTEGER, style="label"), "encoding-changed", "path id"),
    "a name in a matrix": (
        by_id(INTEGER, style="matrix"),
        by_id(INTEGER, "n", style="matrix"),
        "encoding-changed",
        "path n",
    ),
    "style to content": (
        query(STRING),
        api(asks({"name": "tag", "in": "query", **content(STRING)})),
        "encoding-changed",
        "query tag",
    ),
    "allowEmptyValue": (
        query(STRING, allowEmptyValue=True),
        query(STRING),
        "encoding-changed",
        "query tag",
    ),
    "a JSON parameter": [
        *(api(asks({"name": "tag", "in": "query", **content(s)})) for s in (INTEGER, STRING)),
        "input-type-narrowed",
        "query tag",
    ],
    "a new body": (api(), api(takes(STRING)), "required-part-added", "body"),
    "a required body": (
        api(takes(STRING, required=False)),
        api(takes(STRING)),
        "required-part-added",
        "body",
    ),
    "a request's type": (
        api(takes(record(), JSON, FORM)),
        api(takes(record(), FORM)),
        "media-type-removed",
        f"body {JSON}",
    ),
    "a request's range": (
        api(takes({}, "*/*")),
        api(takes({}, JSON)),
        "media-type-removed",
        "body */*",
    ),
    "a narrower type within a range": (
        api(takes(STRING, "text/*", required=False)),
        api({"requestBody": {"content": {"text/*": {}, "text/plain": {"schema": SHORT}}}}),
        "input-bound-tightened",
        "body text/plain",
    ),
    "a form field": (form(INTEGER), form(SMALL), "input-bound-tightened", f"body {FORM}"),
    "a field's type": (form(STRING), form(INTEGER), "input-type-narrowed", f"body {FORM}"),
    "a field's explode": (
        form(array(INTEGER), explode=False),
        form(array(INTEGER)),
        "encoding-changed",
        f"body {FORM}",
    ),
    "a part": (
        form(STRING, MULTIPART),
        form(SHORT, MULTIPART),
        "input-bound-tightened",
        f"body {MULTIPART}",
    ),
    "a response": (api(gives(SMALL)), api(gives(INTEGER)), "output-bound-loosened", f"200 {JSON}"),
    "a response's type": (
        api(gives(STRING)),
        api(gives(STRING, "text/plain")),
        "media-type-removed",
        f"200 {JSON}",
    ),
    "another success": (
        responds(_200=response()),
        responds(_201=response()),
        "response-removed",
        "200",
    ),
    "a status within an old range": (
        responds(_4XX=response(SMALL)),
        responds(_4XX=response(SMALL), _404=response(STRING)),
        "output-type-widened",
        f"404 {JSON}",
    ),
    "a status left to the default": (
        responds(_404=response(SMALL), default=response(STRING)),
        responds(default=response(STRING)),
        "output-type-widened",
        f"404 {JSON}",
    ),
    "an optional header": (
        responds(_200=response(ETag=NEEDED)),
        responds(_200=response(ETag={"schema": STRING})),
        "required-part-removed",
        "200 header etag",
    ),
    "a header's type": (
        responds(_200=response(Age={"schema": INTEGER})),
        responds(_200=response(Age={"schema": STRING})),
        "output-type-widened",
        "200 header age",
    ),
    "an extensible request": [
        *(query(STRING | {"x-extensible-enum": [*v]}) for v in ("ab", "a")),
        "input-enum-narrowed",
        "query tag",
    ],
    "credentials": (secured(), secured({"key": []}), "security-tightened", "security"),
    "no more anonymous calls": (
        secured({}, {"key": []}),
        secured({"key": []}),
        "security-tightened",
        "security",
    ),
    "a second scheme": (
        secured({"key": []}),
        secured({"key": [], "basic": []}),
        "security-tightened",
        "security",
    ),
    "an alternative": (
        secured({"key": []}, {"basic": []}),
        secured({"key": []}),
        "security-tightened",
        "security",
    ),
    "a base path": (served("/v1"), served("/v2"), "base-path-removed", "servers"),
    "a method": (api(), api(method="put"), "subject-removed", ""),
    "a webhook's body": (
        hook(takes(SMALL)),
        hook(takes(INTEGER)),
        "output-bound-loosened",
        f"body {JSON}",
    ),
    "a webhook's header": (
        hook(asks(parameter(STRING, "a", "header", required=True))),
        hook({}),
        "required-part-removed",
        "header a",
    ),
    "a webhook's new type": (
        hook(takes(COLOUR)),
        hook(takes(COLOUR, JSON, FORM)),
        "media-type-added",
        f"body {FORM}",
    ),
    "a webhook's answer": (
        hook(gives(INTEGER)),
        hook(gives(SMALL)),
        "input-bound-tightened",
        f"200 {JSON}",
    ),
    "a webhook's status": (
        hook(answers(_200=response(), _202=response())),
        hook(answers(_200=response())),
        "response-removed",
        "202",
    ),
}
# openapi-core knows no x-extensible-enum, finds no matrix parameter, and reads no body in a range.
UNKNOWN_TO_THE_ORACLE = {
    "an extensible request",
    "a name in a matrix",
    "a narrower type within a range",
}

OTHERS = {
    "a form's type": (
        api(takes({"properties": {}}, FORM)),
        api(takes(record(), FORM)),
        "compatible",
        "same-on-the-wire",
    ),
    "any item to string": (query(array({})), query(array(STRING)), "review", "same-on-the-wire"),
    "an empty field is null": (
        form(STRING),
        form({"type": ["string", "null"], "minLength": 1}),
        "review",
        "same-on-the-wire",
    ),
    "a part's header": (
        form(STRING, MULTIPART),
        form(STRING, MULTIPART, headers={"A": NEEDED}),
        "undecided",
        "undecided",
    ),
    "short digits to a range": (
        query(STRING | {"pattern": "^[1-9][0-9]?$"}),
        query(INTEGER | {"maximum": 250}),
        "review",
        "same-on-the-wire",
    ),
    "a type within nested styles": [
        *(query(record(a=one, b=array(STRING)), style="deepObject") for one in (INTEGER, STRING)),
        "undecided",
        "undecided",
    ],
    "a status to its range": (
        responds(_200=response(SMALL)),
        responds(_2XX=response(SMALL)),
        "review",
        "response-added",
    ),
    "a status to the default": (
        responds(_200=response(SMALL)),
        responds(default=response(SMALL)),
        "compatible",
        "response-added",
    ),
    "integer to string": (query(INTEGER), query(STRING), "review", "same-on-the-wire"),
    "digits to integer": (
        query(STRING | {"pattern": "^[1-9][0-9]*$"}),
        query(INTEGER),
        "review",
        "same-on-the-wire",
    ),
    "listed numbers to strings": (
        query({"enum": [1, 2]}),
        query({"enum": ["1", "2"]}),
        "review",
        "same-on-the-wire",
    ),
    "a field to string": (form(BOOLEAN), form(STRING), "review", "same-on-the-wire"),
    "a path to string": (
        by_id(INTEGER),
        by_id(STRING | {"minLength": 1}),
        "review",
        "same-on-the-wire",
    ),
    "null in a query": (
        query({"type": ["integer", "null"]}),
        query(INTEGER),
        "review",
        "same-on-the-wire",
    ),
    "scalar to list": (query(SMALL), query(array(INTEGER)), "compatible", "same-on-the-wire"),
    "a field to list": (form(STRING), form(array(STRING)), "compatible", "same-on-the-wire"),
    "list to scalar": (query(array(STRING)), query(STRING), "breaking", "input-type-narrowed"),
    "lost allowReserved": (
        query(STRING, allowReserved=True),
        query(STRING),
        "review",
        "encoding-changed",
    ),
    "a part's type": [
        *(form(STRING, MULTIPART, contentType=t) for t in ("image/png, image/gif", "image/png")),
        "breaking",
        "encoding-changed",
    ],
    "an optional parameter": (
        query(STRING, required=True),
        query(STRING),
        "compatible",
        "input-widened",
    ),
    "a deprecated parameter": (
        query(STRING),
        query(STRING, deprecated=True),
        "compatible",
        "deprecation-changed",
    ),
    "a parameter's default": (
        query(SMALL | {"default": 1}),
        query(SMALL),
        "review",
        "default-changed",
    ),
    "a wider range": (
        api(takes(STRING, "text/plain")),
        api(takes(STRING, "text/*")),
        None,
        None,
    ),
    "a narrower range": (api(gives(STRING, "*/*")), api(gives(STRING)), None, None),
    "a lost response body": (
        api(gives(STRING)),
        responds(_200=response()),
        "breaking",
        "media-type-removed",
    ),
    "an error without its body": (
        responds(default=response(STRING)),
        responds(default=response(STRING), _404=response()),
        "review",
        "media-type-removed",
    ),
    "an unlisted error": (
        responds(_200=response(), _404=response()),
        responds(_200=response()),
        "compatible",
        "response-removed",
    ),
    "a second success": (
        responds(_200=response()),
        responds(_200=response(), _202=response()),
        "review",
        "response-added",
    ),
    "a success beside a default": (
        responds(_200=response(), _202=response(), default=response()),
        responds(_200=response(), default=response()),
        "breaking",
        "response-removed",
    ),
    "a lost redirect": (
        responds(_302=response()),
        responds(_404=response(), _200=response()),
        "breaking",
        "response-removed",
    ),
    "a new header": (
        responds(_200=response()),
        responds(_200=response(ETag=NEEDED)),
        "compatible",
        "optional-part-added",
    ),
    "a scope": (
        secured({"login": ["a"]}),
        secured({"login": ["a", "b"]}),
        "breaking",
        "security-tightened",
    ),
    "a dropped scope": (
        secured({"login": ["a", "b"]}),
        secured({"login": ["a"]}),
        "compatible",
        "security-loosened",
    ),
    "a flow": (
        secured({"login": []}, login=oauth("password", "clientCredentials")),
        secured({"login": []}),
        "breaking",
        "security-tightened",
    ),
    "a token's URL": (
        secured({"login": []}),
        secured({"login": []}, login=oauth("password", url="/t")),
        "review",
        "url-changed",
    ),
    "a parameter to a key": (
        secured(operation=asks(parameter(STRING, "X-Key", "header", required=True))),
        secured({"key": []}),
        None,
        None,
    ),
    "a webhook's new parameter": (
        hook({}),
        hook(asks(parameter(STRING, required=True))),
        "compatible",
        "optional-part-added",
    ),
    "a webhook's narrower body": (
        hook(takes(INTEGER)),
        hook(takes(SMALL)),
        "compatible",
        "output-narrowed",
    ),
    "a webhook's lost type": (
        hook(takes(record(), JSON, FORM)),
        hook(takes(record())),
        "compatible",
        "media-type-removed",
    ),
    "a removed webhook": (hook({}), api(paths={}), "breaking", "subject-removed"),
    "an unsigned webhook": [
        *(
            hook({"security": s}) | {"components": secured()["components"]}
            for s in ([{"key": []}], [])
        ),
        "breaking",
        "security-tightened",
    ],
}


@pytest.mark.parametrize("case", SAME)
def test_spelling_gives_no_finding(case):
    assert says(*SAME[case]) == []


@pytest.mark.parametrize("case", BREAKS)
def test_breaks_are_shown_as_http(case):
    old, new, rule, part = BREAKS[case]
    found = [one for one in findings(old, new, None) if one.witness]
    assert [(one.verdict, one.rule, one.part) for one in found] == [("breaking", rule, part)]
    assert case in UNKNOWN_TO_THE_ORACLE or unconfirmed(old, new, found) == []


@pytest.mark.parametrize("case", OTHERS)
def test_other_verdicts(case):
    old, new, *expected = OTHERS[case]
    assert list(next(iter(says(old, new)), (None, None))[:2]) == expected


def test_a_witness_holds_all_that_the_request_needs():
    def version(schema):
        parameters = [
            parameter(INTEGER, "id", "path"),
            parameter(STRING, "Site", "header", required=True),
        ]
        operation = asks(*parameters, parameter(schema)) | takes(record("name", name=STRING))
        return secured({"basic": []}) | {"paths": api(operation, path="/pets/{id}")["paths"]}

    [finding] = stipula.diff(version(INTEGER), version(SMALL)).to_dict()["findings"]
    assert (finding["subject"], finding["subject_kind"]) == ("POST /pets/{id}", "operation")
    assert finding["message"].startswith("tag now has a maximum of 9")
    assert finding["witness"]["value"] == 10
    assert finding["witness"]["http"].splitlines() == [
        "POST /pets/1?tag=10 HTTP/1.1",
        "Site: example",
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        "Content-Type: application/json",
        "",
        '{"name":"Blue Widget"}',
    ]


def test_one_field_that_is_the_same_as_text_hides_no_break_in_another():
    old, new = (
        api(takes(record(a=a, b=b), FORM)) for a, b in [(INTEGER, INTEGER), (STRING, SMALL)]
    )
    found = [(f.verdict, f.location) for f in findings(old, new, None)]
    assert found == [("breaking", "/b"), ("review", "/a")]


def test_a_removed_parameter_is_as_a_removed_property():
    assert says(query(STRING), api()) == [("breaking", "parameter-removed", "query tag")]
    assert says(query(STRING), api(), strict=True) == [("review", "parameter-removed", "query tag")]


def test_a_callback_flows_the_other_way():
    def subscription(schema, name):
        return api(
            {"callbacks": {name: {"{$request.query.url}": api(takes(schema))["paths"]["/pets"]}}}
        )

    [finding] = findings(subscription(SMALL, "a"), subscription(INTEGER, "b"), None)
    assert (finding.subject_kind, finding.direction, finding.verdict) == (
        "callback",
        "output",
        "breaking",
    )
    assert (
        stipula.diff(subscription(INTEGER, "a"), subscription(SMALL, "a")).verdict == "compatible"
    )


def test_twin_templates_pair_by_their_spelling():
    paths = by_id(INTEGER)["paths"] | by_id(STRING, "name")["paths"]
    assert says(api(paths=paths), api(paths=dict(reversed(paths.items())))) == []


def test_a_concrete_path_shadows_only_a_template_that_takes_its_text():
    def rules(schema):
        grown = api(paths=by_id(schema)["paths"] | api(path="/pets/mine")["paths"])
        return [rule for _, rule, _ in says(by_id(schema), grown)]

    assert (rules(STRING), rules(INTEGER)) == (
        ["path-shadowed"],
        ["subject-added"],
    )


@pytest.mark.parametrize(
    ("fields", "day", "verdict"),
    [
        ({"deprecated": True, "x-sunset": "2030-05-02"}, 1, "breaking"),
        ({"deprecated": True, "x-sunset": "2030-05-02"}, 2, "compatible"),
        ({"deprecated": True, "x-sunset": "2030-05-02T00:00:00Z"}, 3, "compatible"),
        ({"deprecated": True, "x-sunset": "soon"}, 3, "breaking"),
        ({"deprecated": True}, 3, "breaking"),
        ({"x-sunset": "2030-05-02"}, 3, "breaking"),
    ],
)
def test_removal_after_a_sunset(fields, day, verdict):
    [finding] = findings(api(fields), api(paths={}), None, today=datetime.date(2030, 5, day))
    assert finding.verdict == verdict


def test_a_sunset_in_the_past_cannot_be_slipped_in():
    ended = api({"deprecated": True, "x-sunset": "2001-01-01"})
    assert says(api(), ended)[0] == ("review", "sunset-advanced", "")


def test_each_part_has_an_id_of_its_own():
    old, new = (
        api(asks(parameter(s, "a"), parameter(s, "b")) | takes(s)) for s in (INTEGER, SMALL)
    )
    assert len({finding.id for finding in findings(old, new, None)}) == 3


def test_a_callback_moves_and_retires_with_its_operation():
    fields = {"deprecated": True, "x-sunset": "2001-01-01"}
    fields["callbacks"] = {"done": {"{$request.query.url}": api()["paths"]["/pets"]}}
    old = api(fields, servers=[{"url": "/v1"}])
    assert says(old, api(fields, path="/v1/pets")) == []
    assert says(old, api(paths={})) == [("compatible", "operation-retired", "")]


@pytest.mark.parametrize("location", ["query", "header", "cookie"])
@pytest.mark.parametrize("pattern", ["^\n$", "^ a$", "^é;&=$", "^[\\ud800-\\udbff]$"])
def test_odd_characters_stay_within_their_part(location, pattern):
    old, new = (query(STRING | {"pattern": one}, location=location) for one in (pattern, "^b$"))
    [finding] = findings(old, new, None)
    assert finding.verdict in ("breaking", "undecided")
    assert not finding.witness or len(finding.witness["http"].splitlines()) <= 2
