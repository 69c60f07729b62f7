"""How a reply is read: by its Content-Type, as a stream, or leniently."""

import pytest

from tests.codegen.clients.documents import (
    FILE,
    NUMBER,
    TEXT,
    Script,
    answering,
    contents,
    document,
    operation,
    reply,
)
from tests.codegen.packages import obj

PNG = b"\x89PNG\r\n\xff\x00"
REPORT = obj(["n", "title"], n=NUMBER, title=TEXT, owner=obj(["name"], name=TEXT))
EVENTS = {"text/event-stream": {"itemSchema": obj(["data"], data=TEXT, event=TEXT)}}
LINES = {"application/x-ndjson": {"itemSchema": obj(["n"], n=NUMBER)}}
CONTENTS = {
    "report": contents(application_json=REPORT, text_csv=TEXT, application_pdf=FILE),
    "dotnet": contents(text_plain=REPORT, application_json=REPORT, application_xml=REPORT),
    "motd": {"*/*": {"schema": TEXT}},
    "anything": contents(application_json={}),
    "json_file": contents(application_json=FILE),
    "csv_file": contents(text_csv=FILE),
    "chat": contents(application_json=REPORT) | EVENTS,
    "events": EVENTS,
    "lines": LINES,
}
MISSING_THING = {"404": {"description": "", "content": contents(application_json=REPORT)}}
PATHS = {
    f"/{name}": {"get": operation(name, responses=answering(content) | MISSING_THING)}
    for name, content in CONTENTS.items()
}
JSON = b'{"n": 1, "title": "\xc3\xa9"}'


@pytest.fixture(scope="module")
def module(client_of):
    return client_of(document(PATHS, openapi="3.2.0"))[1]


@pytest.fixture
def answered(module):
    return lambda *answers, **options: module.Client(
        "http://api.test", transport=Script(*answers), **options
    )


@pytest.mark.parametrize(
    ("method", "body", "media_type", "expected"),
    [
        ("report", b"a;b", "text/csv", "a;b"),
        ("report", b"\xe9", "text/csv; charset=latin-1", "é"),
        ("report", b"\xe9", "text/csv", "\udce9"),
        ("report", PNG, "application/pdf", PNG),
        ("report", PNG, "application/octet-stream", PNG),
        ("dotnet", b"<a/>", "application/xml", b"<a/>"),
        ("motd", b"good morning", "text/plain;charset=UTF-8", "good morning"),
        ("motd", b'"12"', "text/plain", '"12"'),
        ("motd", b'"hello"', "application/json", "hello"),
        ("motd", b"hello", "application/json", "hello"),
        ("anything", PNG, "image/png", PNG),
        ("anything", b"<p>", "text/html", "<p>"),
        ("json_file", b'{"a":  1}', "application/json", b'{"a":  1}'),
        ("csv_file", b"\xef\xbb\xbf\xe9", "text/csv", b"\xef\xbb\xbf\xe9"),
    ],
)
def test_what_is_not_json_comes_back_whole(answered, method, body, media_type, expected):
    assert getattr(answered(reply(body, media_type)), method)() == expected


@pytest.mark.parametrize(
    ("method", "body", "media_type"),
    [
        ("report", JSON, None),
        ("report", JSON, "application/vnd.report+json"),
        ("report", b"\xef\xbb\xbf" + JSON, "application/json"),
        ("report", JSON, "application/json; charset=iso-8859-1"),
        ("report", JSON.decode().encode("latin-1"), "application/json; charset=iso-8859-1"),
        ("report", JSON.decode().encode("utf-16"), "application/json; charset=utf-16"),
        ("dotnet", JSON, "text/plain"),
        ("chat", JSON, "text/html"),
    ],
)
def test_json_is_read_however_it_is_labelled(answered, method, body, media_type):
    assert getattr(answered(reply(body, media_type)), method)().title == "é"


def test_a_client_asks_for_the_preferred_media_type_or_for_its_own(module):
    server = Script(*[reply(b"", "text/csv")] * 2, reply(b"", "text/event-stream"))
    module.Client("http://api.test", transport=server).report()
    api = module.Client("http://api.test", transport=server, headers={"Accept": "text/csv"})
    api.report(), list(api.chat_stream())
    assert [request.headers["accept"] for request in server.sent] == [
        "application/json",
        "text/csv",
        "text/event-stream, application/json",
    ]


def test_only_a_block_with_data_is_an_event(answered):
    stream = b"\xef\xbb\xbfdata: 1\n\nevent: ping\n\nretry: 5\n\n: note\n\ndata:\n\ndata: cut"
    events = answered(reply(stream, "text/event-stream")).events()
    assert [event.data for event in events] == ["1", ""]


@pytest.mark.parametrize(
    ("method", "media_type"),
    [("chat_stream", "application/json"), ("events", "application/json"), ("events", "text/html")],
)
def test_a_reply_that_is_no_stream_raises(answered, module, method, media_type):
    with pytest.raises(module.UnexpectedResponseError, match="not with a stream"):
        list(getattr(answered(reply(JSON, media_type)), method)())


def test_a_stream_names_the_method_that_reads_it(answered, module):
    with pytest.raises(module.UnexpectedResponseError, match="_stream"):
        answered(reply(b"data: 1\n\n", "text/event-stream")).chat()


def test_the_items_before_a_broken_one_arrive(answered, module):
    items = answered(reply(b'{"n": 1}\n{"n": "two"}\n', "application/json")).lines()
    assert next(items).n == 1
    with pytest.raises(module.UnexpectedResponseError, match="breaks the contract"):
        next(items)


def test_a_lenient_client_types_what_fits_and_keeps_and_logs_the_rest(answered, module, caplog):
    body = {"n": "one", "owner": {"name": "Ann"}}
    with pytest.raises(module.UnexpectedResponseError):
        answered(reply(body)).report()
    assert not caplog.records

    report = answered(reply(body), lenient=True).report()
    assert (report.n, report.owner.name) == ("one", "Ann")
    assert "/n" in caplog.text
    assert "title" in caplog.text


def test_a_lenient_client_has_a_way_through_any_success(answered, module, caplog):
    api = answered(
        reply(JSON, "application/json", 201),
        reply(b"", "application/json"),
        reply(b"not JSON", "application/json"),
        reply(b'{"n": "two"}\n{"n": 3}', "application/x-ndjson"),
        reply(b"<p>", "text/html", 404),
    ).with_options(lenient=True)
    assert [api.chat().n, api.chat(), api.chat()] == [1, None, "not JSON"]
    assert [item.n for item in api.lines()] == ["two", 3]
    with pytest.raises(module.ChatError404) as caught:
        api.chat()
    assert caught.value.body == "<p>"
    assert len(caplog.records) == 5
