import json
import subprocess
import sys

import httpx2
import pytest

from tests.calls.recorded.shop import INTEGER, pets, record, write_calls
from tests.codegen.clients.documents import document, operation

KEY = {"X-Pets": "any"}


def answered(subject, status, body, **sent):
    return {"subject": subject, "input": sent, "output": {"status": status, "body": body}}


CALLS = [
    answered("GET /v1/pets/7", 200, {"id": 7, "name": "Recorded"}),
    answered("GET /v1/pets/8", 200, {"id": "of another version"}),
    answered("GET /v1/pets/9", 503, {"why": "down"}),
    answered("GET /v1/pets", 200, [], query={"limit": "0"}),
    {
        "subject": "GET /pets/{id}",
        "input": {"path": {"id": 6}},
        "output": {"id": 6, "name": "By hand"},
    },
]


@pytest.fixture(scope="module")
def client(stipula_mock, tmp_path_factory):
    recording = write_calls(tmp_path_factory.mktemp("mock") / "calls.jsonl", CALLS)
    with httpx2.Client(base_url=f"{stipula_mock(pets(), calls=recording)}/v1") as client:
        yield client


def test_the_recording_answers_first_then_examples_then_valid_values(client):
    names = [client.get(f"/pets/{number}").json()["name"] for number in (6, 7, 8)]
    assert names == ["By hand", "Recorded", "Tom"]
    assert (client.get("/pets/9").status_code, client.get("/pets?limit=0").json()) == (503, [])
    created = client.post("/pets", json={"name": "a"}, headers=KEY)
    assert (created.status_code, created.json()) == (201, {"id": 1, "name": "Rex"})
    listed = client.get("/pets?limit=5&tag=a&tag=b").json()[0]
    assert listed.keys() == {"id", "name"}


@pytest.mark.parametrize(
    ("method", "target", "options", "status"),
    [
        ("GET", "/pets/mine", {}, 204),
        ("GET", "/pets/1", {"headers": {"Prefer": "code=404"}}, 404),
        ("GET", "/pets?limit=101", {}, 400),
        ("GET", "/pets/seven", {}, 400),
        ("GET", "/cats", {}, 404),
        ("PUT", "/pets", {}, 405),
        ("GET", "/pets", {"headers": {"Accept": "text/csv"}}, 406),
        ("GET", "/pets", {"headers": {"Host": "rebound.example"}}, 421),
        ("POST", "/pets", {"json": {"name": "a"}}, 401),
        ("POST", "/pets", {"data": {"name": "a"}, "headers": KEY}, 415),
        ("POST", "/pets", {"headers": KEY}, 422),
        (
            "POST",
            "/pets",
            {"content": "{", "headers": KEY | {"Content-Type": "application/json"}},
            422,
        ),
    ],
)
def test_each_request_gets_the_status_that_the_contract_implies(
    client, method, target, options, status
):
    assert client.request(method, target, **options).status_code == status


def test_a_refusal_for_want_of_credentials_names_their_scheme(mock_of):
    schemes = {"securitySchemes": {"user": {"type": "http", "scheme": "basic"}}}
    paths = {"/a": {"get": operation("a", security=[{"user": []}])}}
    http = mock_of(document(paths, components=schemes))
    assert http.get("/a").headers["www-authenticate"] == 'Basic realm="mock"'
    assert http.get("/a", auth=("any", "thing")).status_code == 204


def test_a_refusal_has_the_contracts_own_form_and_says_why(client):
    refused = client.post("/pets", json={"name": 1}, headers=KEY)
    assert refused.json().keys() == {"why"} and "/name" in refused.headers["stipula-refusal"]
    assert "query limit" in client.get("/pets?limit=101").json()["detail"]


def test_a_bundle_of_schemas_is_served_from_the_command_line(tmp_path):
    bundle = {"$defs": {"Line": record("n", n={**INTEGER, "minimum": 5})}}
    (tmp_path / "bundle.json").write_text(json.dumps(bundle))
    command = [sys.executable, "-m", "stipula", "mock", tmp_path / "bundle.json", "--http", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1] + "/Line"
            assert httpx2.get(url, timeout=60).json() == {"n": 5}
            assert [httpx2.post(url, json={"n": n}).status_code for n in (4, 5)] == [400, 200]
        finally:
            process.terminate()
