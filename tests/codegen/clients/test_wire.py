"""What a client puts on the wire, for the parts of OpenAPI that FastAPI does not write."""

from functools import partial

import anyio
import pytest
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from stipula import StipulaError
from tests.codegen.clients import documents
from tests.codegen.clients.documents import NUMBER, TEXT, TEXTS, answering, parameter
from tests.codegen.packages import obj

COLOUR = obj(r=NUMBER, g=NUMBER)
ECHO = {"200": {"description": "", "content": {"application/json": {"schema": {"type": "object"}}}}}
HOSTILE = '"""\nimport os; os._exit(3) #\\'


operation = partial(documents.operation, responses=ECHO)

KEYS = {
    "inQuery": {"type": "apiKey", "in": "query", "name": "key"},
    "inCookie": {"type": "apiKey", "in": "cookie", "name": "sid"},
    "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/t", "scopes": {}}}},
}
LINES = {"application/jsonl": {"itemSchema": obj(["n"], n=NUMBER, text=TEXT)}}
PATHS = {
    "/styles/{label}/{matrix}/{undeclared}": operation(
        "styles",
        parameter("path", "label", TEXTS, style="label", explode=True),
        parameter("path", "matrix", COLOUR, style="matrix"),
        parameter("query", "pipes", TEXTS, style="pipeDelimited", explode=False),
        parameter("query", "deep", COLOUR, style="deepObject", explode=True),
        parameter("query", "label", TEXTS, explode=False),
        {"in": "query", "name": "where", "content": {"application/json": {"schema": COLOUR}}},
    ),
    "/keys": operation("keys", security=[{}, {"inQuery": [], "inCookie": []}, {"oauth": []}]),
    "/bytes": operation("send bytes", body={"image/*": {}}),
    "/text": operation("send text", body={"text/plain": {"schema": TEXT | {"maxLength": 3}}}),
    "/form": operation(
        "send form",
        body={
            "application/x-www-form-urlencoded": {
                "schema": obj(self=TEXT, colour=COLOUR) | {"additionalProperties": NUMBER},
                "encoding": {"colour": {"style": "deepObject", "explode": True}},
            }
        },
    ),
    "/lines": operation("lines", responses=answering(LINES | ECHO["200"]["content"])),
    "/events": operation("events", responses=answering({"text/event-stream": {"schema": TEXT}})),
    "/status/{code}": operation(
        "status",
        parameter("path", "code", NUMBER),
        responses={
            "204": {"description": ""},
            "4XX": ECHO["200"],
            "default": {"description": "", "content": {"text/plain": {"schema": TEXT}}},
        },
    ),
    "/defective": operation("defective", requestBody={"$ref": "#/nowhere"}),
    "/hostile": operation(
        "close",
        parameter("query", HOSTILE, {"enum": [HOSTILE]}, description=HOSTILE),
        parameter("query", "bytes", TEXT),
        summary=HOSTILE,
        responses=ECHO | {"404": {"description": HOSTILE}},
    ),
}
DOCUMENT = {
    "openapi": "3.2.0",
    "info": {"title": "Wire", "version": "1"},
    "servers": [{"url": "/v1"}],
    "components": {"securitySchemes": KEYS},
    "paths": {path: {"post": each} for path, each in PATHS.items()},
}


async def app(scope, receive, send):
    request, path = Request(scope, receive), scope["path"].removeprefix("/v1")

    async def endless(*chunks):
        for chunk in chunks:
            yield chunk
        await anyio.sleep_forever()

    if "jsonl" in request.headers["accept"]:
        response = StreamingResponse(endless('{"n": 1, "text": "a\u2028b"}\r', '\n{"n"', ": 2}\n"))
    elif path == "/events":
        response = StreamingResponse(endless("id: 1\r", "\ndata: a\r\n", "data: b\r\n\r\n"))
    elif path.startswith("/status/"):
        code = int(path[-3:])
        response = Response("" if code == 204 else '{"why": "so"}', code)
    else:
        target = b"?".join(filter(None, [scope["raw_path"], scope["query_string"]])).decode()
        body = (await request.body()).decode("latin-1")
        response = JSONResponse({"target": target, "body": body, **request.headers})
    await response(scope, receive, send)


@pytest.fixture(scope="module")
def module(client_of):
    return client_of(DOCUMENT)[1]


@pytest.fixture(scope="module")
def url(serving):
    with serving(app) as url:
        yield url


@pytest.fixture
def api(module, url):
    with module.Client(url, trust_env=False) as api:
        yield api


def test_styles(api):
    colour = {"r": 1, "g": 2}
    sent = api.styles(
        label_path=["a", "b"],
        matrix=colour,
        undeclared="..",
        pipes=["a", "b"],
        deep=colour,
        label_query=["a,b", "c"],
        where={"r": 1},
    )
    assert sent["target"] == (
        "/v1/styles/.a.b/;matrix=r,1,g,2/%2E%2E?pipes=a%7Cb&deep%5Br%5D=1&deep%5Bg%5D=2"
        "&label=a%2Cb,c&where=%7B%22r%22%3A1%7D"
    )


@pytest.mark.parametrize(
    ("credentials", "expected"),
    [
        ({}, ("/v1/keys", None, None)),
        ({"in_query": "a&b"}, ("/v1/keys", None, None)),
        ({"in_query": "a&b", "oauth": "t"}, ("/v1/keys", None, "Bearer t")),
        (
            {"in_query": "a&b", "in_cookie": "c=", "oauth": "t"},
            ("/v1/keys?key=a%26b", "sid=c=", None),
        ),
    ],
)
def test_one_whole_alternative_of_credentials_is_sent(module, url, credentials, expected):
    with module.Client(f"{url}/v1/", **credentials, trust_env=False) as api:
        sent = api.keys()
        assert (sent["target"], sent.get("cookie"), sent.get("authorization")) == expected
        assert "authorization" not in api.send_text(body="")


def test_bodies(api):
    sent = api.send_bytes(body=b"\xff\x00", media_type="image/gif")
    assert (sent["body"], sent["content-type"]) == ("\xff\x00", "image/gif")
    assert api.send_text(body="é")["body"] == "Ã©"
    assert (
        api.send_form(self_="a b", colour={"r": 1}, n=2)["body"] == "self=a%20b&colour%5Br%5D=1&n=2"
    )
    for call in (lambda: api.send_text(body="long"), lambda: api.send_form(n="two")):
        with pytest.raises(ValidationError):
            call()


def test_items_arrive_while_a_stream_is_open(api):
    items = api.lines_stream()
    assert [next(items).text, next(items).n] == ["a\u2028b", 2]
    items.close()
    events = api.events()
    assert next(events) == {"id": "1", "data": "a\nb"}
    events.close()
    assert api.lines()["target"] == "/v1/lines"


@pytest.mark.anyio
async def test_streams_without_blocking(module, url):
    async with module.AsyncClient(url, trust_env=False) as api:
        items = api.lines_stream()
        assert [(await anext(items)).n, (await anext(items)).n] == [1, 2]
        await items.aclose()


def test_a_status_is_found_by_its_code_then_its_range_then_the_default(api, module):
    assert api.status(code=204) is None
    for code, error, body in [
        (418, module.StatusError4XX, {"why": "so"}),
        (500, module.StatusErrorDefault, '{"why": "so"}'),
        (200, module.UnexpectedResponseError, None),
    ]:
        with pytest.raises(error) as caught:
            api.status(code=code)
        assert (caught.value.status, caught.value.body) == (code, body)


def test_a_contracts_text_stays_text_and_its_defects_stay_local(api):
    sent = api.close_(import_os_os_exit_3=HOSTILE, bytes_="b")
    assert sent["target"].endswith("%5C&bytes=b")
    assert "os._exit(3)" in api.close_.__doc__
    assert not hasattr(api, "defective")


def test_a_contract_without_calls_can_have_no_client(client_of):
    with pytest.raises(StipulaError, match="no tool or operation"):
        client_of({"type": "string"})
