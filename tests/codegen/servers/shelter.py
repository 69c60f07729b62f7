"""An OpenAPI document with one operation for each thing that a service must get right."""

from tests.codegen.clients.documents import DONE, FILE, NUMBER, TEXT, TEXTS, operation, parameter
from tests.openapi_documents import content, record, ref

FORM = "application/x-www-form-urlencoded"


def answer(schema, media_type="application/json", **fields):
    return {"description": "", **content(schema, media_type), **fields}


def body(schema, *media_types):
    return {media_type: {"schema": schema} for media_type in media_types or ["application/json"]}


FAULT = record("field", "code", field=TEXT, code=TEXT, message=TEXT)
SCHEMAS = {
    "Pet": record("name", name=TEXT | {"minLength": 1}, kind={"enum": ["cat", "dog"]}),
    "Ticket": record("position", position=NUMBER, pet=ref("Pet")),
    "Problem": record(
        "code", "message", code=NUMBER, message=TEXT, errors={"type": "array", "items": FAULT}
    ),
}
PET, PROBLEM = answer(ref("Pet")), answer(ref("Problem"))
LOCATION = {"Location": {"required": True, "schema": TEXT}, "X-Left": {"schema": NUMBER}}
EVENT = record("data", data=TEXT | {"maxLength": 5}, id=TEXT)
UPLOAD = record("photo", photo=FILE, scans={"type": "array", "items": FILE}, size=NUMBER)
PATHS = {
    "/pets": {
        "get": operation(
            "listPets",
            parameter("query", "limit", NUMBER | {"default": 20, "maximum": 100}),
            parameter("query", "tag", TEXTS),
            parameter("header", "X-Trace", TEXT),
            responses={"200": answer({"type": "array", "items": ref("Pet")}), "400": PROBLEM},
        ),
        "post": operation(
            "addPet",
            body=body(ref("Pet")),
            responses={
                "201": PET | {"headers": LOCATION},
                "202": answer(ref("Ticket")),
                "400": PROBLEM,
                "default": PROBLEM,
            },
        ),
    },
    "/pets/{name}": {
        "get": operation(
            "getPet",
            parameter("path", "name", TEXT | {"maxLength": 9}),
            responses={
                "200": {"description": "", "content": PET["content"] | body(TEXT, "text/csv")},
                "404": PROBLEM,
            },
        ),
        "put": operation(
            "putPet",
            parameter("path", "name", TEXT),
            body=body(ref("Pet"), "application/json", "text/plain", "application/xml"),
        ),
    },
    "/photos": {
        "post": operation("upload", body=body(UPLOAD, "multipart/form-data")),
        "get": operation("download", responses={"200": answer(FILE, "image/*")}),
    },
    "/notes": {
        "post": operation(
            "addNote",
            body=body(record(userId=NUMBER) | {"additionalProperties": TEXT}, FORM),
        )
    },
    "/events": {
        "get": operation(
            "events",
            responses={
                "200": {"description": "", "content": {"text/event-stream": {"itemSchema": EVENT}}},
                "404": PROBLEM,
            },
        )
    },
    "/private": {
        "get": operation("either", security=[{"basic": []}, {"oauth": ["read"]}]),
        "post": operation(
            "both",
            body=body(ref("Pet")),
            responses=DONE | {"401": PROBLEM},
            security=[{"key": [], "session": []}],
        ),
        "put": operation("optional", security=[{}, {"key": []}]),
        "delete": operation("twins", security=[{"oauth": [], "staff": []}]),
    },
}
OAUTH = {"type": "oauth2", "flows": {"implicit": {"authorizationUrl": "/a", "scopes": {}}}}
SCHEMES = {
    "basic": {"type": "http", "scheme": "basic"},
    "key": {"type": "apiKey", "in": "query", "name": "key"},
    "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
    "oauth": OAUTH,
    "staff": OAUTH,
}
DOCUMENT = {
    "openapi": "3.2.0",
    "info": {"title": "Shelter", "version": "1"},
    "servers": [{"url": "/v1"}],
    "paths": PATHS,
    "components": {"schemas": SCHEMAS, "securitySchemes": SCHEMES},
}
