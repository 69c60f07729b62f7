import httpx2
import pytest

from stipula import load
from stipula.serialising.media import best_media_type, negotiate
from stipula.wire.bodies import read_body, write_body
from stipula.wire.choosing import response_for, sample_status
from stipula.wire.messages import (
    HttpRequest,
    UnlistedMediaTypeError,
    read_request,
    read_response,
    write_request,
    write_response,
)
from stipula.wire.reading.values import ABSENT, WireError
from stipula.wire.routing import Router
from tests.openapi_documents import NUMBER, TEXT, content, document, operation_of, record

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
NUMBERS, FILE = {"type": "array", "items": NUMBER}, {"type": "string", "format": "binary"}
UPLOAD = record(kg=NUMBER, bays=NUMBERS, size=record(cm=NUMBER), photo=FILE)
CRATE = {"kg": 1, "bays": [2, 3], "size": {"cm": 4}, "photo": "\udcff\r\n--boundary\r\n\n"}


def body(media_type, **media):
    operation = operation_of({"requestBody": {"content": {media_type: media}}}, version="3.2.0")
    return operation.body.content[media_type]


@pytest.mark.parametrize("media_type", [FORM, MULTIPART])
@pytest.mark.parametrize(
    "encoding",
    [
        {},
        {"bays": {"explode": False}, "size": {"style": "deepObject"}},
        {"bays": {"contentType": "application/json"}, "size": {"explode": True}},
    ],
)
def test_a_form_is_read_as_it_was_written(media_type, encoding):
    form = body(media_type, schema=UPLOAD, encoding=encoding)
    assert read_body(form, *write_body(form, CRATE)) == CRATE


def test_the_default_encoding_of_a_form():
    written = write_body(body(FORM, schema=UPLOAD), {"bays": [2, 3], "size": {"cm": 4}})
    assert written == (FORM, b"bays=2&bays=3&size=%7B%22cm%22%3A4%7D")


def test_the_parts_that_a_real_client_sends():
    files = {"photo": ("a.png", b"\xff\x00\r\n")}
    sent = httpx2.Request("POST", "http://localhost", data={"kg": 1, "bays": [2]}, files=files)
    value = read_body(body(MULTIPART, schema=UPLOAD), sent.headers["content-type"], sent.read())
    assert value == {"kg": 1, "bays": [2], "photo": "\udcff\x00\r\n"}


@pytest.mark.parametrize(
    ("media_type", "items", "text"),
    [
        ("application/jsonl", [{"a": 1}, 2], b'{"a":1}\n2\n'),
        ("application/json-seq", [{"a": 1}, 2], b'\x1e{"a":1}\n\x1e2\n'),
        ("text/event-stream", [{"data": "a\nb", "retry": 5}], b"data: a\ndata: b\nretry: 5\n\n"),
    ],
)
def test_a_sequence_is_an_array(media_type, items, text):
    sequence = body(media_type, itemSchema={})
    assert write_body(sequence, items) == (media_type, text)
    assert read_body(sequence, media_type, text) == items


def test_bodies_that_are_not_json():
    assert read_body(body("text/plain", schema=NUMBER), "text/plain", b"5") == 5
    assert read_body(body("text/*", schema=TEXT), "text/csv; charset=latin-1", b"\xe9") == "é"
    assert read_body(body("application/xml", schema=UPLOAD), "application/xml", b"<a/>") is ABSENT
    assert write_body(body("*/*", schema=UPLOAD), {}) == ("application/json", b"{}")
    assert write_body(body("*/*"), "a") == ("application/octet-stream", b"a")


OPERATION = {
    "servers": [{"url": "https://depot.example/v1"}],
    "parameters": [
        {"name": "id", "in": "path", "schema": TEXT},
        {"name": "limit", "in": "query", "schema": NUMBER},
        {"name": "rest", "in": "query", "schema": {"type": "object"}},
        {"name": "Depot-Site", "in": "header", "schema": NUMBERS},
        {"name": "lane", "in": "cookie", "schema": TEXT},
    ],
    "requestBody": content(record(kg=NUMBER)),
    "responses": {
        "201": content(NUMBER) | {"headers": {"Quota": {"schema": NUMBER}}},
        "400": {},
        "4XX": {},
        "default": {},
    },
}


def test_a_whole_request():
    contract = load(document({"/crates/{id}": {"post": OPERATION}}))
    operation = contract.subjects["POST /crates/{id}"]
    values = {
        "path id": "a/b",
        "query limit": 5,
        "query rest": {"x": "y"},
        "header depot-site": [1, 2],
        "cookie lane": "sea",
        "body application/json": {"kg": 1},
    }
    request = write_request(operation, values)
    assert request.text() == (
        "POST /v1/crates/a%2Fb?limit=5&x=y HTTP/1.1\nDepot-Site: 1,2\nCookie: lane=sea\n"
        'Content-Type: application/json\n\n{"kg":1}'
    )
    found, path_values = Router(contract).find("POST", request.target)
    assert read_request(found, request, path_values) == values
    assert read_request(found, HttpRequest("POST", "/"), {}) == {}
    with pytest.raises(UnlistedMediaTypeError, match="text/plain"):
        read_request(found, request._replace(headers=(("content-type", "text/plain"),)), {})
    with pytest.raises(WireError, match="body cannot be read"):
        read_request(found, request._replace(body=b"NaN"), {})


def test_a_whole_response():
    operation = operation_of(OPERATION, "/{id}")
    values = {"201 header quota": 9, "201 application/json": 7}
    response = write_response(operation, 201, values)
    assert response.text() == "HTTP/1.1 201 Created\nQuota: 9\nContent-Type: application/json\n\n7"
    assert read_response(operation, response) == values
    samples = {key: sample_status(operation, key) for key in operation.responses}
    assert samples == {"201": 201, "400": 400, "4XX": 401, "default": 500}
    assert all(response_for(operation, code).status == key for key, code in samples.items())


PATHS = ["/a/{x}", "/a/mine", "/a/{x}.json", "/a/{x}/b", "/a/mine/c", "/d/{x}...{y}", "/"]
ROUTER = Router(
    load(document({path: {"get": {}} for path in PATHS}) | {"servers": [{"url": "/v1"}]})
)


@pytest.mark.parametrize(
    ("url", "path", "values"),
    [
        ("/v1/a/mine", "/a/mine", {}),
        ("https://depot.example/v1/a/7?q=/b", "/a/{x}", {"x": "7"}),
        ("/v1/a/7.json", "/a/{x}.json", {"x": "7"}),
        ("/v1/a/mine/b", "/a/{x}/b", {"x": "mine"}),
        ("/v1/d/1.0...2.0", "/d/{x}...{y}", {"x": "1.0", "y": "2.0"}),
        ("/a/7", "/a/{x}", {"x": "7"}),
        ("/v1/", "/", {}),
    ],
)
def test_the_most_concrete_path_wins(url, path, values):
    operation, found = ROUTER.find("get", url)
    assert (operation.path, found) == (path, values)


def test_what_no_operation_serves():
    assert [ROUTER.find("GET", url) for url in ("/v2/a/7", "/v1/a/", "/v1/a/7/")] == [None] * 3
    assert (ROUTER.find("PUT", "/v1/a/7"), ROUTER.methods("/v1/a/7")) == (None, ["GET"])


def test_the_most_specific_media_type_applies():
    listed = ["*/*", "text/*", "text/plain", "text/plain;v=2"]
    sent = ["Text/Plain; charset=utf-8", "text/plain; v=2; w=1", "text/csv", "image/png"]
    assert [best_media_type(listed, one) for one in sent] == [listed[n] for n in (2, 3, 1, 0)]
    offered = ["text/csv", "application/json"]
    wishes = [None, "text/*", "*/*, application/json;q=0", "image/png"]
    assert [negotiate(offered, one) for one in wishes] == [offered[1], offered[0], offered[0], None]
