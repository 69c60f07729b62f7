import copy
import datetime
import json
import lzma
import random

import pytest

from stipula import StipulaError, load
from stipula.contract.http import operations_of
from stipula.documents.git import GitRevision
from stipula.sources.loading import read_contract
from tests.openapi_documents import NUMBER, TEXT, content, document, operation_of, record, ref
from tests.scratch import commit, write

NUMBERS = {"type": "array", "items": NUMBER}
SWAGGER = {
    "swagger": "2.0",
    "host": "depot.example",
    "basePath": "/v1/",
    "consumes": ["application/json; charset=utf-8"],
    "security": [{"key": []}, {"login": ["look"]}, {"basic": []}],
    "securityDefinitions": {
        "key": {"type": "apiKey", "in": "header", "name": "Depot-Key"},
        "login": {"type": "oauth2", "flow": "application", "tokenUrl": "/token"},
        "basic": {"type": "basic"},
    },
    "parameters": {"bays": {"name": "bays", "in": "query", **NUMBERS}},
    "responses": {
        "Crate": {"schema": {"$ref": "#/definitions/Crate"}, "headers": {"Quota": NUMBER}},
    },
    "definitions": {
        "Crate": record(kg=NUMBER | {"x-nullable": True, "minimum": 0, "exclusiveMinimum": True})
    },
    "paths": {
        "/crates/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, **NUMBER}],
            "put": {
                "parameters": [
                    {"$ref": "#/parameters/bays"},
                    {
                        "name": "crate",
                        "in": "body",
                        "required": True,
                        "schema": {"$ref": "#/definitions/Crate"},
                    },
                ],
                "responses": {"200": {"$ref": "#/responses/Crate"}},
            },
            "post": {
                "security": [],
                "produces": ["image/png"],
                "parameters": [
                    {"name": "photo", "in": "formData", "type": "file", "required": True},
                    {"name": "bays", "in": "formData", "collectionFormat": "pipes", **NUMBERS},
                ],
                "responses": {"200": {"schema": {"type": "file"}}},
            },
        }
    },
}


def modern(version, kg, file, image):
    encoding = {"bays": {"style": "pipeDelimited"}}
    form = content(
        record("photo", photo=file, bays=NUMBERS), "multipart/form-data", encoding=encoding
    )
    item = {
        "parameters": [{"name": "id", "in": "path", "required": True, "schema": NUMBER}],
        "put": {
            "parameters": [{"name": "bays", "in": "query", "explode": False, "schema": NUMBERS}],
            "requestBody": content(ref("Crate")) | {"required": True},
            "responses": {
                "200": content(ref("Crate")) | {"headers": {"quota": {"schema": NUMBER}}}
            },
        },
        "post": {
            "security": [{}],
            "requestBody": form | {"required": True},
            "responses": {"200": {"content": {"image/png": image}}},
        },
    }
    schemes = {
        "a": {"type": "apiKey", "in": "header", "name": "depot-key"},
        "b": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
        "c": {"type": "http", "scheme": "Basic"},
    }
    source = document(
        {"/crates/{id}": item}, version, schemas={"Crate": record(kg=kg)}, securitySchemes=schemes
    )
    return source | {
        "servers": [{"url": "https://depot.example/v1"}],
        "security": [{"a": []}, {"b": ["look"]}, {"c": []}],
    }


BINARY = {"type": "string", "format": "binary"}
OPENAPI_30 = modern(
    "3.0.3",
    NUMBER | {"nullable": True, "minimum": 0, "exclusiveMinimum": True},
    BINARY,
    {"schema": BINARY},
)
OPENAPI_31 = modern(
    "3.1.1",
    {"type": ["integer", "null"], "exclusiveMinimum": 0},
    {"type": "string", "contentMediaType": "application/octet-stream"},
    {},
)


def on_the_wire(contract):
    return {
        operation.name: (
            {
                name: (side.direction, side.schema.standalone())
                for name, side in operation.sides.items()
            },
            {key: (one.required, one.encoding) for key, one in operation.parameters.items()},
            operation.body.required,
            {key: dict(one.encodings) for key, one in operation.body.content.items()},
            operation.security,
            [scheme.flows for needed in operation.security for scheme in needed],
            operation.servers,
            operation.routes,
        )
        for operation in operations_of(contract)
    }


@pytest.mark.parametrize("source", [SWAGGER, OPENAPI_30, OPENAPI_31 | {"openapi": "3.2.0"}])
def test_every_version_gives_the_same_operations(source):
    expected = on_the_wire(load(OPENAPI_31))
    assert list(expected) == ["PUT /crates/{id}", "POST /crates/{id}"]
    assert on_the_wire(load(source)) == expected


def test_an_operation_overrides_what_it_inherits():
    def listed(schema, *identities):
        return [{"in": location, "name": name, "schema": schema} for location, name in identities]

    item = {
        "servers": [
            {"url": "//{host}/{v}/", "variables": {"v": {"default": "b", "enum": ["a", "b"]}}}
        ],
        "parameters": listed(TEXT, ("header", "Site"), ("query", "q"), ("header", "Accept")),
        "get": {
            "parameters": listed(NUMBER, ("header", "SITE"), ("query", "Q"), ("path", "y")),
            "deprecated": True,
            "x-sunset": "2030-01-31T12:00:00Z",
        },
    }
    (get,) = operations_of(load(document({"/{x}/{y}": item}) | {"servers": [{"url": "/c"}]}))
    assert {key: one.side.schema.root for key, one in get.parameters.items()} == {
        **dict.fromkeys(("header site", "query Q", "path 1"), NUMBER),
        **dict.fromkeys(("query q", "path 0", "header accept"), TEXT),
    }
    assert (get.key, get.base_paths, get.is_read_only) == ("GET /{}/{}", ("/b", "/a"), True)
    assert (get.deprecated, get.sunset) == (True, datetime.date(2030, 1, 31))


def test_webhooks_and_callbacks_flow_the_other_way():
    call = {"post": {"requestBody": content(TEXT), "responses": {"2xx": content(TEXT)}}}
    callbacks = {name: {"{$request.body#/url}": call} for name in ("done", "failed")}
    source = document({"/jobs": {"post": call["post"] | {"callbacks": callbacks}}})
    found = operations_of(load(source | {"webhooks": {"moved": call}}))
    assert [
        (one.name, one.kind.name, *(x.direction for x in one.sides.values())) for one in found
    ] == [
        ("POST /jobs", "operation", "input", "output"),
        ("POST {$request.body#/url} of POST /jobs", "callback", "output", "input"),
        ("POST {$request.body#/url} of POST /jobs (2)", "callback", "output", "input"),
        ("POST moved", "webhook", "output", "input"),
    ]


def test_what_3_2_adds():
    stream = {"responses": {"200": {"content": {"application/jsonl": ref("Rows", "mediaTypes")}}}}
    item = {"query": stream, "additionalOperations": {"COPY": {}}}
    source = document({"/a": item}, "3.2.0", mediaTypes={"Rows": {"itemSchema": NUMBER}})
    query, other = operations_of(load(source))
    assert (query.name, other.name) == ("QUERY /a", "COPY /a")
    assert query.schemas["200 application/jsonl"].root == NUMBERS


def test_a_shared_parameter_is_one_schema_at_one_place():
    get = {"get": {"parameters": [ref("limit", "parameters")]}}
    limit = {"name": "limit", "in": "query", "schema": NUMBER, "examples": {"few": {"value": 3}}}
    contract = load(document({"/a": get, "/b": get}, parameters={"limit": limit}))
    first, second = (one.parameters["query limit"] for one in operations_of(contract))
    assert first.side.schema is second.side.schema
    assert (first.place.pointer, first.examples) == ("/components/parameters/limit", (3,))


FILES = {
    "api/openapi.yaml": "openapi: 3.0.3\npaths:\n  /crates: {$ref: paths/crates.yaml}\n",
    "api/paths/crates.yaml": (
        "get:\n  parameters: [{$ref: '../shared.yaml#/Day'}]\n"
        "  responses:\n    200: {$ref: '../shared.yaml#/Crate'}\n    204:\n"
    ),
    "api/shared.yaml": (
        "Day: {name: day, in: query, schema: {enum: [2030-01-31]}}\n"
        "Crate: {content: {application/json: {schema: {$ref: crate.json}}}}\n"
    ),
    "api/crate.json": NUMBER,
}


def test_many_files_from_the_disk_a_revision_and_a_release(tmp_path):
    commit(write(tmp_path, FILES))
    entry = tmp_path / "api/openapi.yaml"
    first = load(entry)
    write(tmp_path, {"api/crate.json": TEXT})
    revision = read_contract(entry, GitRevision.merge_base(tmp_path, "main"), tmp_path)
    release = load({"format": 1, "version": "1", "date": "2030-01-31", "contract": first.frozen})
    for contract in (first, revision, release):
        (get,) = operations_of(contract)
        assert list(get.responses) == ["200", "204"]
        assert get.schemas["query day"].root == {"enum": ["2030-01-31"]}
        assert contract.definitions == {"crate": NUMBER}
    assert load(entry).definitions == {"crate": TEXT}
    assert first.subjects["GET /crates"].place.location().file.endswith("paths/crates.yaml")


def defective(**edits):
    paths = {
        "/bad": {"post": {"requestBody": content(ref("Box")), "responses": {"200": content(TEXT)}}},
        "/good": {"post": {"requestBody": content(ref("Good"))}},
    }
    schemas = {"Box": record(a=ref("Bad"), b=ref("Good")), "Bad": {"pattern": "("}, "Good": TEXT}
    return load(document(paths, schemas=schemas | edits))


def test_a_defect_spoils_only_the_sides_that_use_it():
    contract = defective()
    assert [(one.subject, one.place.pointer) for one in contract.defects] == [
        ("Bad", "/components/schemas/Bad/pattern")
    ]
    sound = [
        (name, *subject.schemas) for name, subject in contract.subjects.items() if subject.schemas
    ]
    assert sound == [
        ("Good", "value"),
        ("POST /bad", "200 application/json"),
        ("POST /good", "body application/json"),
    ]


def test_a_defective_side_knows_whether_it_has_changed():
    def basis(**edits):
        return defective(**edits).subjects["POST /bad"].sides["body application/json"].basis

    assert basis() == basis(Other=NUMBER) == basis(Good=TEXT | {"description": "Fine."})
    assert basis() != basis(Good=NUMBER)
    assert basis(Good=record(description=TEXT)) != basis(Good=record(description=NUMBER))


@pytest.mark.parametrize(
    ("fields", "part", "cause"),
    [
        ({"parameters": [ref("gone", "parameters")]}, "parameter 0", "leads nowhere"),
        ({"parameters": [ref("loop", "parameters")]}, "parameter 0", "back to itself"),
        ({"parameters": [{"in": "query"}]}, "parameter 0", "needs `name`"),
        ({"parameters": [{"in": "body", "name": "a"}]}, "body ", "no location"),
        ({"parameters": [{"in": "query", "name": "a", "style": "csv"}]}, "query a", "no style"),
        ({"parameters": [{"in": "query", "name": "a", "required": "no"}]}, "query a", "true or"),
        ({"parameters": {}}, "parameters", "must be an array"),
        ({"requestBody": {"content": []}}, "body", "must be an object"),
        ({"responses": {"200": {"schema": TEXT}}}, "200", "under content"),
        ({"responses": {"ok": {}}}, "OK", "no status code"),
        ({"security": ["key"]}, "security", "must be an object"),
        ([], "operation", "must be an object"),
    ],
)
def test_a_malformed_part_is_a_defective_side(fields, part, cause):
    operation = operation_of(fields, parameters={"loop": ref("loop", "parameters")})
    ((name, side),) = operation.sides.items()
    assert (name, side.schema) == (part, None)
    assert cause in operation.defects[0].message


def test_a_path_item_outside_the_project_is_not_read(tmp_path):
    files = {"project/api.json": document({"/a": {"$ref": "../a.json"}}), "a.json": {"get": {}}}
    (defect,) = load(write(tmp_path, files) / "project/api.json").defects
    assert defect.subject == "* /a"
    assert "STIPULA_ALLOW_REFS" in defect.message


def containers(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from containers(value[key])


@pytest.mark.parametrize("source", [SWAGGER, OPENAPI_30, OPENAPI_31])
def test_any_damage_is_a_defect_or_a_clear_error(source):
    chance = random.Random(0)
    junk = [
        None,
        7,
        "x",
        True,
        [],
        [7],
        {},
        {"x": 7},
        {"$ref": "#"},
        {"$ref": 7},
        {"$ref": "#/paths"},
    ]
    loaded = 0
    for index in range(len(list(containers(source)))):
        for value in chance.sample(junk, 3):
            parent, key = list(containers(damaged := copy.deepcopy(source)))[index]
            parent[key] = value
            try:
                contract = load(damaged)
            except StipulaError:
                continue
            loaded += 1
            sides = [side for one in contract.subjects.values() for side in one.sides.values()]
            assert all(side.schema for side in sides) == (not contract.defects)
    assert loaded > 200


def test_every_real_document_loads_without_defects(shared_data):
    with lzma.open(shared_data / "openapi/twilio.jsonl.xz") as lines:
        sources = [json.loads(line)["new"] for line in lines]
    for source in [*sources, *shared_data.glob("openapi/qyl-*.json")]:
        contract = load(source)
        assert operations_of(contract)
        assert contract.defects == ()


@pytest.mark.parametrize(("media_type", "root"), [("text/csv", TEXT), ("application/pdf", {})])
def test_any_text_or_bytes_has_one_spelling(media_type, root):
    for schema in (None, TEXT, BINARY):
        operation = operation_of({"requestBody": content(schema, media_type)})
        assert operation.schemas[f"body {media_type}"].root == root


def test_empty_sections_and_extensions_are_passed_over():
    paths = {"x-owner": {"get": {}}, "/a": None, "/b": {"GET": {}}}
    source = document(paths, schemas=None) | {"x-ms-paths": {"/b?all": {"get": {}}}}
    contract = load(source | {"webhooks": {"x-hidden": True}})
    assert (list(contract.subjects), contract.defects) == (["GET /b", "GET /b?all"], ())
