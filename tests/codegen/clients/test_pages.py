"""Iteration over pages, in the ways that real APIs have."""

import json

import pytest

from stipula import StipulaError
from tests.codegen.clients.documents import (
    NUMBER,
    TEXT,
    Script,
    answering,
    contents,
    document,
    operation,
    parameter,
    reply,
)
from tests.codegen.packages import obj

FLAG = {"type": "boolean"}
MAYBE_TEXT = {"type": "string", "nullable": True}
THINGS = {"type": "array", "items": {"$ref": "#/components/schemas/Thing"}}


def listing(name, page, *names, headers=None, **fields):
    parameters = [parameter("query", name, NUMBER if name in NUMBERS else TEXT) for name in names]
    responses = answering(contents(application_json=page), headers=headers or {})
    return operation(name, *parameters, responses=responses, **fields)


NUMBERS = ("page", "offset", "limit")
CUSTOM = {"style": "cursor", "items": "/rows", "parameter": "from", "next": "/where/then"}
OPERATIONS = [
    listing("link", THINGS, "page", headers={"Link": {"schema": TEXT}}),
    listing("url", obj(count=NUMBER, next=MAYBE_TEXT, results=THINGS), "page"),
    listing("meta", obj(things=THINGS, meta=obj(next_page_url=MAYBE_TEXT)), "PageToken"),
    listing("token", obj(myThings=THINGS, nextPageToken=TEXT), "pageToken", "limit"),
    listing("last", obj(data=THINGS, has_more=FLAG), "starting_after"),
    listing("page", THINGS, "page", "limit"),
    listing("offset", obj(items=THINGS, total=NUMBER), "offset"),
    listing("custom", obj(rows=THINGS), "from", **{"x-stipula-paging": CUSTOM}),
    listing("whole", THINGS, "limit"),
    listing("off", THINGS, "page", **{"x-stipula-paging": False}),
]
SEARCH = listing(
    "search",
    obj(results=THINGS, next_cursor=MAYBE_TEXT),
    body=contents(application_json=obj(q=TEXT, start_cursor=TEXT)),
)
DOCUMENT = document(
    {f"/{each['operationId']}": {"get": each} for each in OPERATIONS} | {"/s": {"post": SEARCH}},
    components={"schemas": {"Thing": obj(["id"], id=TEXT)}},
)
A, B = [{"id": "a"}], [{"id": "b"}]


@pytest.fixture(scope="module")
def generated(client_of):
    return client_of(DOCUMENT)


@pytest.mark.parametrize(
    ("name", "pages", "targets"),
    [
        ("link", [reply(A, link='</other?page=2>; rel="next last"'), B], ["/other?page=2"]),
        (
            "url",
            [{"results": A, "next": "https://elsewhere.test/url?p=2"}, {"results": B}],
            ["/url?p=2"],
        ),
        (
            "meta",
            [{"things": A, "meta": {"next_page_url": "?PageToken=x"}}, {"things": B, "meta": {}}],
            ["/meta?PageToken=x"],
        ),
        (
            "token",
            [
                {"myThings": A, "nextPageToken": "x"},
                {"nextPageToken": "y"},
                {"myThings": B, "nextPageToken": "y"},
            ],
            ["/token?pageToken=x", "/token?pageToken=y"],
        ),
        (
            "last",
            [{"data": A, "has_more": True}, {"data": B, "has_more": False}],
            ["/last?starting_after=a"],
        ),
        ("page", [A, B, []], ["/page?page=2", "/page?page=3"]),
        ("page", [A, B, B], ["/page?page=2", "/page?page=3"]),
        ("offset", [{"items": A, "total": 2}, {"items": B, "total": 2}], ["/offset?offset=1"]),
        ("custom", [{"rows": A, "where": {"then": 7}}, {"rows": B}], ["/custom?from=7"]),
    ],
)
def test_each_convention_is_followed_to_its_end(generated, name, pages, targets):
    models, module = generated
    server = Script(*[reply(page) if isinstance(page, list | dict) else page for page in pages])
    api = module.Client("http://api.test", transport=server)
    things = list(getattr(api, f"{name}_pages")().items())
    assert things == [models.Thing(id="a"), models.Thing(id="b")]
    assert server.urls[1:] == [f"http://api.test{target}" for target in targets]


def test_a_page_is_fetched_when_it_is_needed_and_keeps_the_callers_arguments(generated):
    server = Script(reply(A), reply(B))
    api = generated[1].Client("http://api.test", transport=server)
    pages = iter(api.page_pages(page=4, limit=1))
    assert not server.sent
    assert [next(pages)[0].id, next(pages)[0].id] == ["a", "b"]
    assert server.urls[1] == "http://api.test/page?page=5&limit=1"


@pytest.mark.anyio
async def test_a_cursor_goes_into_the_body_without_blocking(generated):
    server = Script(reply({"results": A, "next_cursor": "x"}), reply({"results": B}))
    api = generated[1].AsyncClient("http://api.test", transport=server)
    assert [x.id async for x in api.search_pages(body={"q": "cat"}).items()] == ["a", "b"]
    assert json.loads(server.sent[1].content) == {"q": "cat", "start_cursor": "x"}


def test_only_operations_with_pages_get_the_method(generated):
    client = generated[1].Client
    assert not hasattr(client, "whole_pages")
    assert not hasattr(client, "off_pages")
    assert client.token_pages.__annotations__["return"].endswith(", _models.Thing]")


@pytest.mark.parametrize(
    ("extension", "words"),
    [
        ({"style": "curser"}, "have a style of"),
        ({"style": "cursor", "parameter": "from"}, "needs the key next"),
        (CUSTOM | {"items": "rows"}, "JSON Pointer"),
        (CUSTOM | {"parameter": "form"}, "no parameter or body field named 'form'"),
    ],
)
def test_a_faulty_extension_is_named(client_of, extension, words):
    faulty = listing("a", obj(rows=THINGS), "from", **{"x-stipula-paging": extension})
    with pytest.raises(StipulaError, match=words):
        client_of(DOCUMENT | {"paths": {"/a": {"get": faulty}}})
