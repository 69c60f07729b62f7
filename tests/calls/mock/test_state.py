"""A stateful mock keeps what its clients create."""

import uuid

import httpx2
import pytest

from tests.codegen.clients.documents import (
    NUMBER,
    TEXT,
    TEXTS,
    answering,
    contents,
    document,
    operation,
    parameter,
)
from tests.codegen.packages import obj

READ_ONLY = {"readOnly": True}
PET = obj(
    ["id", "name"],
    id=NUMBER | READ_ONLY,
    name=TEXT,
    tag=TEXT,
    toys=TEXTS,
    status=TEXT | {"default": "new"},
    chip=TEXT | {"writeOnly": True},
    created=TEXT | {"format": "date-time"} | READ_ONLY,
    home=obj(["id"], id=NUMBER | READ_ONLY, city=TEXT, street=TEXT),
)
AS_PET = contents(application_json=PET)
CREATED = {"201": answering(AS_PET)["200"]}
MISSING = {"404": {"description": "", "content": contents(application_json=obj(message=TEXT))}}
PATCHES = {
    "application/merge-patch+json": {"schema": {"type": "object"}},
    "application/json-patch+json": {"schema": {"type": "array"}},
}
LISTED = obj(["items", "total"], items={"type": "array", "items": PET}, total=NUMBER)
UUID = TEXT | {"format": "uuid"}
NOTE = obj(["note_id"], note_id=UUID, friendly_name=TEXT)
WRAPPED = answering(contents(application_json=obj(["data"], data=NOTE)))
NOTE_FORM = {"application/x-www-form-urlencoded": {"schema": obj(FriendlyName=TEXT)}}
USER = contents(application_json=obj(["username"], username=TEXT, age=NUMBER))
SETTINGS = contents(
    application_json=obj(["pets"], theme=TEXT, pets={"items": PET, "type": "array"})
)
PATHS = {
    "/pets": {
        "get": operation(
            "",
            *[parameter("query", name, NUMBER) for name in ("offset", "limit")],
            parameter("query", "tag", TEXT),
            responses=answering(contents(application_json=LISTED)),
        ),
        "post": operation("", body=AS_PET, responses=CREATED),
    },
    "/pets/{petId}": {
        "parameters": [parameter("path", "petId", NUMBER)],
        "get": operation("", responses=answering(AS_PET) | MISSING),
        "put": operation("", body=AS_PET, responses=answering(AS_PET)),
        "patch": operation("", body=PATCHES, responses=answering(AS_PET)),
        "delete": operation(""),
    },
    "/pets/{petId}/notes.json": {
        "get": operation(
            "", responses=answering(contents(application_json={"type": "array", "items": NOTE}))
        ),
        "post": operation("", body=NOTE_FORM, responses=WRAPPED),
    },
    "/pets/{petId}/notes/{noteId}.json": {
        "parameters": [parameter("path", "noteId", UUID)],
        "get": operation("", responses=WRAPPED),
        "post": operation("", body=NOTE_FORM, responses=WRAPPED),
    },
    "/users": {"post": operation("", body=USER)},
    "/users/{username}": {"get": operation("", responses=answering(USER))},
    "/settings": {
        "get": operation("", responses=answering(SETTINGS)),
        "post": operation("", body=SETTINGS, responses=answering(SETTINGS)),
    },
    "/breeds/{id}": {"get": operation("", responses=answering(AS_PET))},
}


@pytest.fixture
def http(mock_of):
    return mock_of(document(PATHS), stateful=True)


def test_what_was_created_can_be_listed_read_changed_and_deleted(stipula_mock):
    with httpx2.Client(base_url=stipula_mock(document(PATHS), stateful=True)) as http:
        assert http.get("/pets").json() == {"items": [], "total": 0}
        created = http.post("/pets", json={"name": "Rex", "tag": "dog", "chip": "secret", "id": 9})
        pet = created.json()
        assert (created.status_code, created.headers["location"]) == (201, "/pets/1")
        assert pet == {
            "id": 1,
            "name": "Rex",
            "tag": "dog",
            "status": "new",
            "created": pet["created"],
        }
        assert http.get("/pets/1").json() == pet
        assert http.get("/pets").json() == {"items": [pet], "total": 1}

        replaced = http.put("/pets/1", json={"name": "Max"}).json()
        assert replaced == {"id": 1, "name": "Max", "created": pet["created"]}
        assert http.get("/pets/1").json() == replaced

        assert http.delete("/pets/1").status_code == 204
        missing = http.get("/pets/1")
        assert (missing.status_code, missing.json()) == (
            404,
            {"message": "There is none with the id 1."},
        )
        assert [http.delete("/pets/1").status_code, http.get("/pets").json()["total"]] == [404, 0]
        assert http.post("/pets", json={"name": "Tom"}).json()["id"] == 2


def patch(http, kind, body):
    return http.patch(
        "/pets/1", json=body, headers={"Content-Type": f"application/{kind}-patch+json"}
    )


def test_both_kinds_of_patch_apply(http):
    http.post("/pets", json={"name": "Rex", "tag": "dog", "toys": ["a"], "home": {"city": "Ulm"}})
    merged = patch(http, "merge", {"tag": None, "home": {"street": "Low"}}).json()
    assert "tag" not in merged
    assert merged["home"] == {"city": "Ulm", "street": "Low", "id": merged["home"]["id"]}

    steps = [
        {"op": "add", "path": "/toys/-", "value": "b"},
        {"op": "test", "path": "/name", "value": "Rex"},
    ]
    assert patch(http, "json", steps).json()["toys"] == ["a", "b"]
    assert patch(http, "json", [steps[0], {"op": "remove", "path": "/tag"}]).status_code == 422
    assert http.get("/pets/1").json()["toys"] == ["a", "b"]


def test_a_list_is_filtered_and_paged(http):
    for name, tag in zip("abcd", ["dog", "cat", "dog", "dog"], strict=True):
        http.post("/pets", json={"name": name, "tag": tag})
    page = http.get("/pets?tag=dog&offset=1&limit=1").json()
    assert ([pet["name"] for pet in page["items"]], page["total"]) == (["c"], 3)


def test_each_parent_has_its_own_collection_whatever_the_spelling(http):
    first, second = [
        http.post("/pets/1/notes.json", data={"FriendlyName": name}).json()["data"] for name in "ab"
    ]
    assert uuid.UUID(first["note_id"]) != uuid.UUID(second["note_id"])
    path = f"/pets/1/notes/{first['note_id']}.json"
    http.post(path, data={"FriendlyName": "c"})
    assert http.get(path).json() == {"data": first | {"friendly_name": "c"}}
    assert [note["friendly_name"] for note in http.get("/pets/1/notes.json").json()] == ["c", "b"]
    assert http.get("/pets/2/notes.json").json() == []


def test_a_client_may_choose_the_key_once(http):
    statuses = [http.post("/users", json={"username": "a b", "age": 3}).status_code for _ in "12"]
    assert statuses == [204, 409]
    assert http.get("/users/a b").json() == {"username": "a b", "age": 3}


def test_refused_and_preferred_calls_change_nothing(http):
    assert http.post("/pets", json={"name": 1}).status_code == 400
    assert http.post("/pets", json={"name": "a"}, headers={"Prefer": "code=201"}).status_code == 201
    assert http.get("/pets").json()["items"] == []


def test_what_no_client_can_create_is_still_made_up(http):
    assert http.get("/breeds/5").json()["id"] == 5
    assert len(http.get("/settings").json()["pets"]) > 1
