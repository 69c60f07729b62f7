import jsonschema
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import BaseModel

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
