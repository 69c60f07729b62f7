"""Retries, and the tokens that a client gets for itself."""

import base64
import time
from email.utils import formatdate
from urllib.parse import parse_qsl

import anyio
import httpx2
import pytest

from tests.codegen.clients.documents import Script, document, operation, reply

FLOWS = {
    "clientCredentials": {"tokenUrl": "https://login.test/token", "scopes": {}},
    "authorizationCode": {"authorizationUrl": "/a", "tokenUrl": "/oauth/token", "scopes": {}},
}
DOCUMENT = document(
    {
        "/a": {"get": operation("read"), "post": operation("create")},
        "/b": {"post": operation("guarded", security=[{"oauth": ["write", "read"]}])},
    },
    servers=[{"url": "https://api.test/v1"}],
    components={"securitySchemes": {"oauth": {"type": "oauth2", "flows": FLOWS}}},
)


@pytest.fixture(scope="module")
def module(client_of):
    return client_of(DOCUMENT)[1]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


def token(text, **fields):
    return reply({"access_token": text, "token_type": "Bearer", **fields})


def form_of(request):
    return dict(parse_qsl(request.content.decode()))


def test_pauses_grow_until_the_retries_are_used_up(module, pauses):
    server = Script(*[reply(status=503)] * 4)
    with pytest.raises(module.UnexpectedResponseError, match="503"):
        module.Client(transport=server).read()
    assert len(server.sent) == 3
    assert 0.375 <= pauses[0] <= 0.5 < 0.75 <= pauses[1] <= 1


@pytest.mark.parametrize(
    ("method", "failure", "is_repeated"),
    [
        ("read", httpx2.ReadTimeout(""), True),
        ("read", reply(status=404), False),
        ("read", reply(status=429, retry_after="3600"), False),
        ("create", httpx2.ConnectError(""), True),
        ("create", reply(status=429), True),
        ("create", httpx2.ReadTimeout(""), False),
        ("create", reply(status=503, retry_after="1"), False),
    ],
)
def test_only_what_is_safe_is_repeated(module, method, failure, is_repeated):
    server = Script(failure)
    call = getattr(module.Client(transport=server), method)
    if is_repeated:
        call()
    else:
        with pytest.raises((module.ApiError, httpx2.TransportError)):
            call()
    assert len(server.sent) == 1 + is_repeated


def test_an_idempotency_key_makes_any_call_safe(module):
    server = Script(reply(status=502))
    module.Client(transport=server).with_options(headers={"Idempotency-Key": "k"}).create()
    assert [request.headers["idempotency-key"] for request in server.sent] == ["k", "k"]


def test_retry_after_sets_the_pause(module, pauses):
    date = formatdate(time.time() + 50, usegmt=True)
    server = Script(*[reply(status=429, retry_after=text) for text in ("7", date, "soon")])
    module.Client(transport=server, retries=3).read()
    assert pauses[0] == 7
    assert 20 < pauses[1] <= 50
    assert pauses[2] <= 2


def test_retries_can_be_switched_off(module):
    with pytest.raises(httpx2.ConnectError):
        module.Client(transport=Script(httpx2.ConnectError(""))).with_options(retries=0).read()


def test_client_credentials_are_exchanged_once(module):
    server = Script(token("t", expires_in=3600))
    grant = module.ClientCredentials("app", "s:&", fields={"audience": "x"})
    api = module.Client(oauth=grant, transport=server, headers={"X-Key": "k"}, params={"p": "1"})
    api.guarded(), api.guarded(), api.read()

    exchange, *calls = server.sent
    assert (exchange.url, exchange.headers.get("x-key")) == ("https://login.test/token", None)
    assert base64.b64decode(exchange.headers["authorization"][6:]) == b"app:s%3A%26"
    assert form_of(exchange) == {
        "grant_type": "client_credentials",
        "scope": "read write",
        "audience": "x",
    }
    assert [call.headers.get("authorization") for call in calls] == ["Bearer t", "Bearer t", None]
    assert "s:&" not in repr(grant)


def test_a_token_is_renewed_when_it_expires_or_is_refused(module):
    refused = reply(status=401)
    server = Script(
        token("a", expires_in=0), reply(status=204), token("b"), refused, token("c"), refused
    )
    api = module.Client(oauth=module.ClientCredentials("app", "s"), transport=server)
    api.guarded()
    with pytest.raises(module.ApiError, match="401"):
        api.guarded()
    assert [x.headers["authorization"][7:] for x in server.sent[1::2]] == ["a", "b", "c"]


def test_a_refresh_token_is_replaced_as_the_server_says(module):
    server = Script(token("a", expires_in=0, refresh_token="second"), reply(status=204), token("b"))
    answers = []
    grant = module.RefreshToken("app", refresh_token="first", on_refresh=answers.append)
    api = module.Client(oauth=grant, transport=server)
    api.guarded(), api.guarded()
    assert server.urls[0] == "https://api.test/oauth/token"
    assert [form_of(request) for request in server.sent[::2]] == [
        {"grant_type": "refresh_token", "refresh_token": text, "client_id": "app"}
        for text in ("first", "second")
    ]
    assert answers[0]["refresh_token"] == "second"


def test_a_refused_exchange_names_its_reason_and_no_secret(module):
    server = Script(reply({"error": "invalid_client", "error_description": "hunter2"}, status=400))
    grant = module.ClientCredentials("app", "hunter2", secret_in_body=True)
    with pytest.raises(module.TokenError, match=r"400 invalid_client$"):
        module.Client(oauth=grant, transport=server).guarded()
    assert form_of(server.sent[0])["client_secret"] == "hunter2"


@pytest.mark.anyio
async def test_calls_at_once_share_one_exchange_and_retry_without_blocking(module, pauses):
    answers, sent = [token("t"), reply(status=429, retry_after="0")], []

    async def answer(request):
        sent.append(request.url.host)
        await anyio.sleep(0)
        return answers.pop(0) if answers else reply(status=204)

    grant = module.ClientCredentials("app", "s")
    api = module.AsyncClient(oauth=grant, transport=httpx2.MockTransport(answer))
    async with anyio.create_task_group() as tasks:
        for _ in range(3):
            tasks.start_soon(api.guarded)
    assert sent == ["login.test", *["api.test"] * 4]
    assert not pauses
