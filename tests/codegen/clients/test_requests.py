"""Where a call goes, and what it carries."""

import email
import json

import pytest
from pydantic import ValidationError

from tests.codegen.clients.documents import (
    FILE,
    NUMBER,
    TEXT,
    TEXTS,
    Script,
    contents,
    document,
    operation,
    parameter,
)
from tests.codegen.packages import obj

URL = "http://api.test"
UPLOAD = obj(["file"], file=FILE, tags=TEXTS, notes={"type": "array", "items": obj(n=NUMBER)})
PROFILE = {
    "application/x-www-form-urlencoded": {
        "schema": obj(["tags", "about"], tags=TEXTS, about=obj(name=TEXT), note=TEXT),
        "encoding": {"about": {"style": "deepObject"}},
    }
}
PATHS = {
    "/find": {
        "get": operation(
            "find",
            parameter("query", "limit", NUMBER),
            parameter("query", "words", TEXTS, style="spaceDelimited", explode=False),
            parameter("query", "pageable", obj(page=NUMBER, sort=TEXTS)),
            parameter("header", "X-Tags", TEXTS),
            parameter("cookie", "theme", TEXT),
        )
    },
    "/some": {"get": operation("some", parameter("query", "ids", TEXTS, required=True))},
    "/profile": {"post": operation("profile", body=PROFILE)},
    "/me": {"get": operation("me", parameter("header", "Authorization", TEXT, required=True))},
    "/blobs": {"get": operation("blobs", servers=[{"url": "https://blobs.test/store"}])},
    "/old": {"get": operation("old", servers=[{"url": "/v0"}])},
    "/widget": {
        "patch": operation(
            "edit",
            parameter("query", "media_type", TEXT),
            body={
                "application/json-patch+json": {"schema": {"type": "array", "items": obj(op=TEXT)}},
                "application/merge-patch+json": {"schema": obj(size=NUMBER)},
                "application/xml": {"schema": obj(size=NUMBER)},
            },
        )
    },
    "/upload": {
        "post": operation(
            "upload",
            body={
                "multipart/form-data": {
                    "schema": UPLOAD,
                    "encoding": {"notes": {"contentType": "application/json"}},
                },
                "application/json": {"schema": obj(["url"], url=TEXT)},
            },
        )
    },
    "/csv": {"put": operation("put csv", body=contents(text_csv=FILE))},
    "/users/{user_id}": {
        "get": operation(
            "user", parameter("path", "user_id", TEXT), parameter("query", "userId", TEXT)
        ),
        "delete": operation("user", parameter("path", "user_id", TEXT)),
    },
    "/broken": {"get": operation("broken", parameter("query", "q", {"$ref": "#/nowhere"}))},
}


@pytest.fixture(scope="module")
def module(client_of):
    return client_of(document(PATHS, servers=[{"url": "v1"}]))[1]


@pytest.fixture
def server():
    return Script()


@pytest.fixture
def api(module, server):
    return module.Client(URL, transport=server)


@pytest.mark.parametrize("base_url", [URL, f"{URL}/", f"{URL}/v1", f"{URL}/v1/"])
def test_a_relative_server_is_a_path_below_the_base_url(module, server, base_url):
    api = module.Client(base_url, transport=server)
    api.find(), api.old(), api.blobs()
    assert server.urls == [f"{URL}/v1/find", f"{URL}/v0/old", "https://blobs.test/store/blobs"]


@pytest.mark.parametrize(
    ("listed", "base_url", "expected"),
    [
        ("./v1", URL, f"{URL}/v1/a"),
        (".", URL, f"{URL}/a"),
        ("v1.0", URL, f"{URL}/v1.0/a"),
        ("//api.test/v1", None, "https://api.test/v1/a"),
        ("api.test/v1", None, "https://api.test/v1/a"),
        ("{origin}/v1", f"{URL}/v2", f"{URL}/v2/a"),
        ("https://other.test/v1", f"{URL}/x?code=1", f"{URL}/x/a?code=1"),
    ],
)
def test_each_spelling_of_a_server(client_of, server, listed, base_url, expected):
    paths = {"a": {"get": operation("a")}}
    module = client_of(document(paths, servers=[{"url": listed}]))[1]
    module.Client(base_url, transport=server).a()
    assert server.urls == [expected]


def test_an_operations_own_server_can_be_replaced(module, server):
    module.Client(URL, servers={"https://blobs.test/store/": URL}, transport=server).blobs()
    assert server.urls == [f"{URL}/blobs"]


def test_base_url_stands_in_where_every_path_names_the_same_server(client_of, server):
    paths = {"/a": {"servers": [{"url": "https://real.test"}], "get": operation("a")}}
    client_of(document(paths))[1].Client(URL, transport=server).a()
    assert server.urls == [f"{URL}/a"]


def test_the_clients_query_and_cookies_join_the_calls(module, server):
    defaults = {"params": {"tenant": "a b", "limit": 1}, "cookies": {"sid": "s", "theme": "light"}}
    module.Client(URL, transport=server, **defaults).find(limit=2, theme="dark")
    assert server.sent[0].url.params.multi_items() == [("limit", "2"), ("tenant", "a b")]
    assert server.sent[0].headers["cookie"] == "theme=dark; sid=s"


def test_none_leaves_a_parameter_out_unless_it_is_required(api, server):
    api.find(limit=None, x_tags=None)
    assert server.urls == [f"{URL}/v1/find"]
    with pytest.raises(ValidationError):
        api.some(ids=None)


def test_a_required_empty_list_or_object_is_sent(api, server):
    api.some(ids=[])
    api.profile(tags=[], about={}, note=None)
    assert (server.urls[0], server.sent[1].content) == (f"{URL}/v1/some?ids=", b"tags=&about=")


@pytest.mark.parametrize("arguments", [{"words": ["a b", "c"]}, {"x_tags": ["a,b"]}])
def test_an_item_that_holds_its_delimiter_is_refused(api, server, arguments):
    with pytest.raises(ValueError, match="as several"):
        api.find(**arguments)
    assert not server.sent


def test_a_list_in_an_exploded_object_repeats_its_key(api, server):
    api.find(pageable={"page": 1, "sort": ["a,asc", "b"]})
    assert server.urls == [f"{URL}/v1/find?page=1&sort=a%2Casc&sort=b"]


def test_an_authorization_parameter_comes_from_the_call_or_the_client(module, api, server):
    api.me(authorization="Bearer a")
    module.Client(URL, transport=server, headers={"Authorization": "Bearer b"}).me()
    assert [each.headers["authorization"] for each in server.sent] == ["Bearer a", "Bearer b"]
    with pytest.raises(module.MissingCredentialsError):
        module.Client(URL).me()


@pytest.mark.parametrize(
    ("arguments", "media_type", "sent"),
    [
        ({"body": [{"op": "add"}]}, "application/json-patch+json", b'[{"op":"add"}]'),
        ({"body": {"size": 2}}, "application/merge-patch+json", b'{"size":2}'),
        ({"body": b"<a/>"}, "application/xml", b"<a/>"),
        ({"body": "<é/>", "media_type_": "application/xml"}, "application/xml", "<é/>".encode()),
    ],
)
def test_the_caller_or_the_value_chooses_the_media_type(api, server, arguments, media_type, sent):
    api.edit(**arguments)
    assert (server.sent[0].headers["content-type"], server.sent[0].content) == (media_type, sent)


def test_a_body_is_checked_against_the_media_type_that_it_goes_as(api):
    with pytest.raises(ValidationError):
        api.edit(body={"size": 2}, media_type_="application/json-patch+json")
    with pytest.raises(ValueError, match="not text/csv"):
        api.edit(body={"size": 2}, media_type_="text/csv")


def test_each_item_of_a_list_is_a_part(api, server, tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89\r\n\xff")
    with (tmp_path / "a.png").open("rb") as opened:
        api.upload(file=opened, tags=["x", "y"], notes=[{"n": 1}, {"n": 2}])
    request = server.sent[0]
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + request.content).get_payload()
    assert [(x["content-type"], x.get_filename(), x.get_payload(decode=True)) for x in parts] == [
        ("image/png", "a.png", b"\x89\r\n\xff"),
        (None, None, b"x"),
        (None, None, b"y"),
        ("application/json", None, b'{"n":1}'),
        ("application/json", None, b'{"n":2}'),
    ]


def test_a_form_can_give_way_to_another_media_type(api, server):
    api.upload(body={"url": "u"}, media_type="application/json")
    assert json.loads(server.sent[0].content) == {"url": "u"}
    with pytest.raises(ValidationError, match="file"):
        api.upload(tags=["x"], notes=None)


def test_a_file_of_text_keeps_its_bytes(api, server):
    api.put_csv(body=b"\xe9;1\r\n")
    assert server.sent[0].content == b"\xe9;1\r\n"


def test_names_that_collide_say_what_tells_them_apart(api, server):
    api.user(user_id="a", user_id_query="b")
    api.user_delete_users_user_id(user_id="a")
    assert [(each.method, each.url.raw_path) for each in server.sent] == [
        ("GET", b"/v1/users/a?userId=b"),
        ("DELETE", b"/v1/users/a"),
    ]


def test_a_defective_schema_costs_only_its_check(api, server):
    api.broken(q=5)
    assert server.urls == [f"{URL}/v1/broken?q=5"]
    assert "query q is defective" in api.broken.__doc__
