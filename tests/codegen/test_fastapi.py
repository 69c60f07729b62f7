import json
import re
from typing import Annotated

import jsonschema
import pytest
from fastapi import FastAPI, Form, Header, Query
from fastapi.testclient import TestClient
from openapi_core import OpenAPI
from pydantic import BaseModel

from tests.codegen.packages import obj, ref
from tests.codegen.test_entrances import ORDER, SHOP


@pytest.fixture(scope="module")
def client(build):
    shop, app = build(SHOP), FastAPI()
    nested = build({"anyOf": [{"type": "object"}, {"type": "array", "items": {"$ref": "#"}}]})

    @app.post("/nested")
    def echo(body: nested.Model) -> nested.Model:
        return body

    class Batch(BaseModel):
        orders: list[shop.Order]
        sku: shop.Sku | None = None

    @app.post("/order")
    def order(body: shop.Order) -> shop.Order:
        return body

    @app.post("/payment")
    def payment(body: shop.Payment) -> str:
        return type(body).__name__

    @app.post("/batch")
    def batch(body: Batch) -> Batch:
        return body

    return TestClient(app)


def test_valid_bodies_come_back_in_wire_names(client):
    dumped = {**ORDER, "maxParcels": 3}
    assert client.post("/order", json=ORDER).json() == dumped
    assert client.post("/nested", json=[{}, [{}]]).json() == [{}, [{}]]
    assert client.post("/payment", json={"kind": "cash"}).json() == "Cash"
    assert client.post("/batch", json={"orders": [ORDER]}).json()["orders"] == [dumped]


@pytest.mark.parametrize(
    ("path", "body", "location"),
    [
        ("/order", {**ORDER, "lines": [{"sku": "a"}]}, ["lines", 0, "sku"]),
        ("/payment", {"kind": "card"}, ["digits"]),
        ("/batch", {"orders": [ORDER, {**ORDER, "orderId": ""}]}, ["orders", 1, "orderId"]),
        ("/batch", {"orders": [], "sku": "a"}, ["sku"]),
    ],
)
def test_bodies_are_gated_and_openapi_says_the_same(client, path, body, location):
    response = client.post(path, json=body)
    assert response.status_code == 422
    assert [error["loc"] for error in response.json()["detail"]] == [["body", *location]]
    openapi = client.get("/openapi.json").json()
    schema = openapi["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
    validator = jsonschema.Draft202012Validator({**schema, "components": openapi["components"]})
    assert not validator.is_valid(body)
    valid = {"/order": ORDER, "/payment": {"kind": "cash"}, "/batch": {"orders": [ORDER]}}
    assert validator.is_valid(valid[path])


def test_openapi_refers_to_components_that_are_named_as_the_types(client):
    openapi = client.get("/openapi.json").json()
    names = set(openapi["components"]["schemas"])
    assert {name.partition("-")[0] for name in names} >= {"Order", "Sku", "Payment", "Cash"}
    body = openapi["paths"]["/order"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["$ref"].startswith("#/components/schemas/Order")
    assert openapi["components"]["schemas"]["Line"]["properties"]["sku"] == {
        "$ref": "#/components/schemas/Sku"
    }


PETS = {
    "Limit": {"type": "integer", "minimum": 1},
    "Colour": {"enum": ["red", "blue"], "title": "A colour"},
    "Shade": {"enum": ["light", None]},
    "Colours": {"type": "array", "items": ref("Colour")},
    "Limits": {"type": "array", "items": ref("Limit")},
    "Filter": obj(
        limit=ref("Limit"),
        inStock={"type": "boolean"},
        name={"type": "string", "maxLength": 9},
        sizes=ref("Limits"),
        ratios={"type": "array", "items": {"type": "number"}},
    ),
    "Headers": obj(["X-Count"], **{"X-Count": {"type": "integer"}}),
    "cat": obj(["kind"], kind={"const": "cat"}, colour=ref("Colour"), shade=ref("Shade")),
    "dog": obj(["kind"], kind={"const": "dog"}, colours=ref("Colours")),
    "Pet": {
        "oneOf": [ref("cat"), ref("dog")],
        "discriminator": {
            "propertyName": "kind",
            "mapping": {"cat": "#/$defs/cat", "dog": "#/$defs/dog"},
        },
    },
    "Home": obj(pet=ref("Pet")),
}


@pytest.fixture(scope="module", params=["json", "native"])
def pets(build, request):
    api, app = build({"$defs": PETS}, types=request.param), FastAPI()

    class Narrower(api.Filter):
        pass

    class Mine(BaseModel):
        limit: api.Limit

    @app.get("/single")
    def single(limit: api.Limit, count: Annotated[api.Limit | None, Header()] = None):
        return [limit, count]

    @app.get("/lists")
    def lists(sizes: Annotated[api.Limits, Query()], colours: Annotated[api.Colours, Query()]):
        return [sizes, colours]

    @app.get("/headers")
    def headers(given: Annotated[api.Headers, Header()]):
        return given.x_count

    @app.post("/field")
    def field(limit: Annotated[api.Limit, Form()]):
        return limit

    for name, model in {"filter": api.Filter, "narrower": Narrower, "mine": Mine}.items():

        @app.get(f"/{name}", operation_id=f"query_{name}")
        def by_query(chosen: Annotated[model, Query()]):
            return chosen.model_dump()

        @app.post(f"/{name}", operation_id=f"form_{name}")
        def by_form(chosen: Annotated[model, Form()]):
            return chosen.model_dump()

        @app.put(f"/{name}", operation_id=f"json_{name}")
        def by_json(chosen: model):
            return chosen.model_dump()

    @app.put("/home")
    def home(body: api.Home, colour: api.Colour) -> api.Cat:
        return body.pet

    return TestClient(app)


def test_parameters_and_form_fields_are_read_from_text(pets):
    assert pets.get("/single?limit=5", headers={"count": "2"}).json() == [5, 2]
    assert pets.get("/lists?sizes=1&sizes=2&colours=red").json() == [[1, 2], ["red"]]
    assert pets.get("/headers", headers={"x-count": "3"}).json() == 3
    assert pets.post("/field", data={"limit": "5"}).json() == 5
    texts = {"limit": "5", "inStock": "on", "name": "7", "sizes": ["1", "2"], "ratios": "0.5"}
    expected = {"limit": 5, "inStock": True, "name": "7", "sizes": [1, 2], "ratios": [0.5]}
    for path in ("/filter", "/narrower"):
        assert pets.get(path, params=texts).json() == pets.post(path, data=texts).json() == expected


@pytest.mark.parametrize("path", ["/filter", "/narrower", "/mine"])
def test_text_is_checked_once_it_is_read_and_a_json_body_is_never_converted(pets, path):
    assert pets.get(path, params={"limit": "5"}).json() == {"limit": 5}
    refusals = [
        (pets.get(path, params={"limit": "0"}), ["query", "limit"], "minimum"),
        (pets.post(path, data={"limit": "five"}), ["body", "limit"], "type"),
        (pets.put(path, json={"limit": "5"}), ["body", "limit"], "type"),
    ]
    for response, location, kind in refusals:
        (error,) = response.json()["detail"]
        assert (error["loc"], error["type"]) == (location, kind)


def test_fastapi_s_document_is_valid_and_has_each_type_once(pets):
    document = pets.get("/openapi.json").json()
    OpenAPI.from_dict(document)  # raises for an invalid one
    schemas = document["components"]["schemas"]
    assert {"Colour", "Cat", "Dog", "Pet", "Home"} <= schemas.keys()
    assert [name for name in schemas if "-" in name or "__" in name] == []
    targets = re.findall(r'"#/([^"]*)"', json.dumps(document))
    assert {target.removeprefix("components/schemas/") for target in targets} <= schemas.keys()
    parameters = {each["name"]: each for each in document["paths"]["/filter"]["get"]["parameters"]}
    assert parameters["name"]["schema"]["maxLength"] == 9
    assert not parameters["inStock"]["required"]
    assert schemas["Pet"]["discriminator"]["mapping"] == {
        "cat": "#/components/schemas/Cat",
        "dog": "#/components/schemas/Dog",
    }
