import json

import pytest

from stipula.calls.recorded.http_calls import make_http_exchange
from stipula.calls.recorded.masking import ExchangeMasker
from stipula.sources.loading import load
from stipula.wire.messages import HttpRequest, HttpResponse
from tests.calls.recorded.shop import STRING, pets, record, tools

SECRET = "s3cr/et+value"


def masked(sent, schema=None, **more):
    contracts = [load(tools(t=schema))] if schema else []
    return ExchangeMasker(contracts).mask({"subject": "t", "input": sent, **more})


def over_http(target, headers=(), body=b"", answer=None, contracts=()):
    request = HttpRequest("POST", target, tuple(headers), body)
    return ExchangeMasker(map(load, contracts)).mask(make_http_exchange(request, answer))


@pytest.mark.parametrize("mark", [{"writeOnly": True}, {"format": "password"}, {"x-secret": True}])
def test_marks_are_found_through_references_branches_items_and_maps(mark):
    schema = record(
        a={"anyOf": [{"type": "null"}, {"$ref": "#/$defs/S"}]},
        b={"items": record(c={"$ref": "#/$defs/S"}, d=STRING)},
        e={"additionalProperties": {"allOf": [mark]}},
    ) | {"$defs": {"S": mark}}
    sent = {"a": 1234, "b": [{"c": {"x": "y"}, "d": "kept"}], "e": {"k": "v"}}
    assert masked(sent, schema)["input"] == {
        "a": "<masked>",
        "b": [{"c": "<masked>", "d": "kept"}],
        "e": {"k": "<masked>"},
    }


def test_a_secret_is_masked_where_the_server_repeats_it():
    echoes = [f"Hello {SECRET}!", "s3cr%2Fet%2Bvalue", "czNjci9ldCt2YWx1ZQ=="]
    found = masked({"pin": SECRET}, record(pin={"writeOnly": True}), output=echoes, error=SECRET)
    assert (found["output"], found["error"]) == (["Hello <masked>!", *["<masked>"] * 2], "<masked>")


@pytest.mark.parametrize(
    "name", ["password", "apiKey", "X-API-Key", "client_secret", "accessToken", "token", "auth"]
)
def test_a_credential_is_known_by_its_name(name):
    assert masked({"deep": [{name: SECRET}]})["input"] == {"deep": [{name: "<masked>"}]}
    assert masked({"password": 1234, "token": 5})["input"] == {"password": "<masked>", "token": 5}


def test_a_preference_in_a_cookie_is_not_hunted_down():
    found = over_http("/a?on=true", [("Cookie", "seen=true")])["input"]
    assert (found["query"], found["cookies"]) == ({"on": "true"}, {"seen": "<masked>"})


def test_ordinary_data_stays():
    sent = {"key": "a", "max_tokens": 5, "pageToken": "b2", "next_token": "c", "author": "d"}
    sent |= {
        "token": {"kind": "word"},
        "text": "Basic usage: pass the key to https://a.example/?q=1",
    }
    assert masked(sent)["input"] == sent


@pytest.mark.parametrize(
    "text",
    [
        "postgres://me:hunter2@db/x",
        "https://a.example/?page=1&api_key=hunter2&b=2",
        '{"access_token": "hunter2"}',
        "<password>hunter2</password>",
        "Authorization: Bearer hunter2hunter2",
        "eyJhunter2abc.hunter2hunter2.x",
    ],
)
def test_a_credential_is_known_by_its_look(text):
    hidden = masked({"text": text})["input"]["text"]
    assert "hunter" not in hidden and "<masked>" in hidden


def test_an_http_call_keeps_its_parameters_and_loses_its_credentials():
    headers = [
        ("Authorization", "Bearer hunter2-token"),
        ("Cookie", "theme=hunter3"),
        ("X-Acme", "hunter4a9f8e7d6c5b4"),
        ("X-Tenant", "north"),
        ("Referer", "https://a.example/?hunter5"),
        ("Content-Type", "application/x-www-form-urlencoded"),
    ]
    answer = HttpResponse(200, (("Set-Cookie", "sid=hunter6; Path=/"),), b"You are hunter2-token")
    found = over_http("/a?key=hunter7&n=1", headers, b"grant_type=x&code=hunter8", answer)
    assert "hunter" not in json.dumps(found)
    assert (found["input"]["query"]["n"], found["input"]["headers"]["x-tenant"]) == ("1", "north")
    assert found["output"]["body"] == "You are <masked>"


def test_a_multipart_body_loses_its_files_and_passwords():
    part = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
    fields = [("a", "", "kept"), ("password", "", "hunter2"), ("f", '; filename="x"', "hunter3")]
    body = "".join(part.format(*field) for field in fields) + "--b--\r\n"
    found = over_http("/a", [("Content-Type", "multipart/form-data; boundary=b")], body.encode())
    assert found["input"]["body"] == {"a": "kept", "password": "<masked>", "f": "<masked>"}


def test_an_api_names_its_own_secrets():
    api, headers = pets(), (("Content-Type", "application/json"),)
    body = b'{"name": "Rex", "chip": "123456"}'
    answer = HttpResponse(201, headers, b'{"chip": "654321"}')
    found = over_http("/v1/pets", [*headers, ("X-Pets", "plain")], body, answer, [api])
    assert found["input"]["body"] == {"name": "Rex", "chip": "<masked>"}
    assert (found["input"]["headers"]["x-pets"], found["output"]["body"]["chip"]) == (
        "<masked>",
    ) * 2
    item = api["paths"]["/pets/{id}"]
    item["post"], item["parameters"][0]["schema"] = item["delete"], {"format": "password"}
    found = over_http("/v1/pets/hunter2", contracts=[api])
    assert (found["subject"], found["input"]) == ("POST /pets/{id}", {"path": {"id": "<masked>"}})
