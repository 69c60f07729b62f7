"""OpenAPI documents on the site and in the changelog."""

import json
import re
from copy import deepcopy

import stipula
from stipula.render.changelog.released import write_released
from stipula.render.history import History, HistoryEntry
from tests.render.reports import MARKUP, Page, on_github
from tests.render.test_site import assert_links_lead_somewhere, site_of

TEXT = {"type": "string"}
PET = {"schema": {"$ref": "#/components/schemas/Pet"}}
UPDATE = {
    "operationId": "updatePet",
    "summary": "Change a pet",
    "tags": ["Animals"],
    "deprecated": True,
    "security": [{"oauth": ["write:pets"]}, {"key": []}],
    "parameters": [
        {"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 100}},
        {"name": "ids", "in": "query", "explode": False, "schema": {"type": "array"}},
    ],
    "requestBody": {"required": True, "content": {"application/json": PET, "text/x+json": PET}},
    "responses": {
        "200": {
            "description": "Changed.",
            "headers": {"ETag": {"required": True, "schema": TEXT}},
            "content": {"application/json": PET},
        },
        "404": {"description": "No such pet."},
    },
}
API = {
    "openapi": "3.1.0",
    "info": {"title": "Pets", "version": "1"},
    "servers": [{"url": "https://pets.test/v1"}],
    "paths": {
        "/pets/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}],
            "put": UPDATE,
        }
    },
    "webhooks": {"born": {"post": {"requestBody": {"content": {"application/json": PET}}}}},
    "components": {
        "schemas": {
            "Pet": {
                "type": "object",
                "properties": {"serial": TEXT | {"readOnly": True}, "nickname": TEXT},
            }
        },
        "securitySchemes": {
            "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
            "oauth": {"type": "oauth2", "flows": {}},
        },
    },
}


def edited(edit):
    api = deepcopy(API)
    edit(api["paths"]["/pets/{id}"]["put"])
    return api


def words(html):
    return " ".join(Page(re.sub("<[tdp]", r" \g<0>", html)).text.split())


def test_an_operations_page_shows_the_whole_exchange():
    files = site_of(API)
    assert_links_lead_somewhere(files)
    head, _, rest = words(files["api/PUT-pets-id.html"]).partition("Authentication")
    request, _, responses = rest.partition("Responses")
    assert "Animals Change a pet PUT https://pets.test/v1/pets/{id} Deprecated" in head
    for expected in (
        "oauth: OAuth 2",
        "Needs the scopes write:pets or key: A key in the header X-Key.",
        "Path parameters id string required",
        "limit integer maximum 100",
        "style form, not exploded",
        "Body required application/json, text/x+json Pet nickname string",
    ):
        assert expected in request
    assert "serial" not in request
    for expected in ("200 Changed.", "serial", "ETag string required", "404 No such pet. No body."):
        assert expected in responses
    webhook = words(files["api/POST-born.html"])
    assert "The API sends this request" in webhook
    assert "curl" not in webhook
    assert '"nickname":' in webhook
    assert "Used by PUT /pets/{id}, POST born" in words(files["api/Pet.html"])


def test_a_defective_part_leaves_the_rest_of_the_page():
    api = edited(lambda put: put["parameters"][0].update(schema={"$ref": "#/nowhere"}))
    text = words(site_of(api)["api/PUT-pets-id.html"])
    for expected in ("This is defective", "limit any its schema is defective", "nickname"):
        assert expected in text


def test_a_swagger_document_shows_its_url_flow_and_examples():
    found = {"description": "", "schema": TEXT, "examples": {"application/json": "Rex"}}
    oauth = {"type": "oauth2", "flow": "application", "tokenUrl": "https://pets.test/token"}
    api = {
        "swagger": "2.0",
        "host": "pets.test",
        "basePath": "/v2",
        "securityDefinitions": {"oauth": oauth | {"scopes": {"read": "Reads pets."}}},
        "paths": {
            "/pet": {"get": {"security": [{"oauth": ["read"]}], "responses": {"200": found}}}
        },
    }
    text = words(site_of(api)["api/GET-pet.html"])
    for expected in (
        "GET https://pets.test/v2/pet",
        "Client credentials Token URL https://pets.test/token",
        "read Reads pets.",
        '"Rex"',
    ):
        assert expected in text


def test_an_operations_words_stay_text():
    def edit(put):
        put.update(summary=MARKUP, description=MARKUP, operationId=MARKUP, tags=[MARKUP])
        put["parameters"][0].update(name=MARKUP, description=MARKUP)
        put["responses"]["404"]["description"] = MARKUP

    api = json.loads(json.dumps(edited(edit)).replace("\\ud800", ""))
    assert "img" not in Page(site_of(api)["api/PUT-pets-id.html"]).tags


def test_a_break_shows_as_a_request_and_each_parameter_is_an_entry():
    new = edited(lambda put: put["parameters"][0]["schema"].update(maximum=50))
    entry = HistoryEntry("2.0.0", None, None, stipula.diff(API, new).to_dict())
    changelog = on_github(write_released(History("api", None, [entry])).newest).text
    for text in (changelog, words(site_of(API, new)["api/PUT-pets-id.html"])):
        for expected in (
            "limit=51 HTTP/1.1",
            "1 operation field changed",
            "parameters / query limit",
        ):
            assert expected in text
    assert '"ids"' not in changelog


def test_a_page_has_its_paths_words_its_code_samples_its_kinds_and_its_callbacks():
    api = deepcopy(API)
    item = api["paths"]["/pets/{id}"]
    item["description"] = "Ids are never used again."
    item["put"]["x-codeSamples"] = [{"lang": "Go", "source": "pets.Update(id)"}]
    called = {"post": {"summary": "It has changed", "responses": {}}}
    item["put"]["callbacks"] = {"changed": {"{$request.query.url}": called}}
    schemas = api["components"]["schemas"]
    schemas["Cat"] = {"allOf": [PET["schema"]]}
    mapping = {"kitty": "#/components/schemas/Cat"}
    schemas["Pet"]["discriminator"] = {"propertyName": "nickname", "mapping": mapping}
    schemas["Pet"]["properties"]["photo"] = {"contentMediaType": "application/octet-stream"}

    files = site_of(api)
    assert_links_lead_somewhere(files)
    page = files["api/PUT-pets-id.html"]
    text = " ".join(Page(page).text.split())
    for words in ("Ids are never used again.", "pets.Update(id)", "a file", "It has changed"):
        assert words in text
    assert 'told apart by nickname Cat has "kitty"' in text
    assert 'href="POST-request-query-url-of-PUT-pets-id.html"' in page
