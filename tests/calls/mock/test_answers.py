"""What a front end gets from a mock: examples, made-up data, streams, pages and CORS."""

import datetime
import json
import struct
import zlib
from xml.etree import ElementTree

import httpx2
import pytest

from stipula import StipulaError
from stipula.calls.mock.replay import open_replay
from stipula.calls.mock.serving import MockOptions, running_mock
from stipula.serialising.sequences import read_sequence
from tests.codegen.clients import test_pages
from tests.codegen.clients.documents import (
    FILE,
    NUMBER,
    TEXT,
    answering,
    contents,
    document,
    operation,
    parameter,
)
from tests.codegen.packages import models_root, obj

PET = obj(["id", "name"], id=NUMBER, name=TEXT)


def examples(**values):
    return {name: {"value": value} for name, value in values.items()}


def shown(schema, **values):
    return {"application/json": {"schema": schema, "examples": examples(**values)}}


def getting(content, *parameters, **fields):
    return {"get": operation("", *parameters, responses=answering(content, **fields))}


PETS = shown(PET, rex={"id": 1, "name": "Rex"}, tom={"id": 2, "name": "Tom"}, odd={"id": "x"})
GONE = {"404": {"description": "", "content": shown(obj(why=TEXT), gone={"why": "sold"})}}
BOOK = obj(
    id=NUMBER | {"xml": {"attribute": True}},
    tags={"type": "array", "xml": {"wrapped": True}, "items": TEXT | {"xml": {"name": "tag"}}},
) | {"xml": {"name": "book"}}
TICK = obj(
    ["event", "data"],
    event={"const": "tick"},
    data=TEXT | {"contentMediaType": "application/json", "contentSchema": PET},
)
PATHS = {
    "/pets/{petId}": {
        "get": operation(
            "",
            parameter("path", "petId", NUMBER, examples=examples(gone=404)),
            responses=answering(PETS) | GONE,
        )
    },
    "/pets": {
        "post": operation(
            "", body=shown(obj(name=TEXT), tom={"name": "Tom"}), responses=answering(PETS)
        )
    },
    "/made/{id}": getting(
        contents(
            application_json={
                "required": ["id", "price", "day"],
                "properties": {"id": NUMBER, "price": TEXT, "day": TEXT | {"format": "date"}},
            }
        ),
        parameter("path", "id", NUMBER),
        headers={"Content-Encoding": {"schema": {"enum": ["gzip"]}}, "X-Left": {"schema": NUMBER}},
    ),
    "/as-text": getting({"application/json": {"schema": PET, "example": '{"id":5,"name":"T"}'}}),
    "/xml": getting(
        contents(application_json=PET)
        | {"application/xml": {"schema": PET, "example": "<pet><id>4</id></pet>"}}
    ),
    "/empty": getting(
        contents(application_json=PET),
        parameter("query", "pageable", obj(page=NUMBER), required=True),
        parameter("query", "filter", obj(name=TEXT), required=True, style="deepObject"),
        parameter("query", "ids", {"type": "array", "items": NUMBER}, required=True),
    ),
    "/twins/{id}": getting(shown(TEXT, a="by id"), parameter("path", "id", NUMBER)),
    "/twins/{slug}": getting(shown(TEXT, a="by slug"), parameter("path", "slug", TEXT)),
    "/twins/{id}?view=all": getting(shown(TEXT, a="all"), parameter("path", "id", NUMBER)),
    "/picky": getting(
        contents(text_plain=TEXT),
        parameter("header", "Accept", {"enum": ["application/json"]}, required=True),
        parameter("header", "Accept-Encoding", {"enum": ["br"]}),
    ),
    "/book": getting(contents(application_xml=BOOK))
    | {"put": operation("", body=contents(application_json=BOOK, application_xml=BOOK))},
    "/photo": getting({"image/*": {"schema": FILE}}),
    "/ticks": getting({"text/event-stream": {"itemSchema": TICK}}),
    "/older": getting({"text/event-stream": {"schema": PET}}),
    "/plain": getting(
        {"text/event-stream": {"itemSchema": obj(data=TEXT, event=TEXT, retry=NUMBER)}}
    ),
    "/bare": getting({"text/event-stream": {}}),
    "/shown": getting({"text/event-stream": {"schema": TEXT, "example": "data: hi\n"}}),
    "/lines": getting({"application/x-ndjson": {"schema": PET}}),
    "/chat": {
        "post": operation(
            "",
            body=contents(application_json=obj(stream={"type": "boolean"})),
            responses=answering(contents(application_json=PET) | {"text/event-stream": {}}),
        )
    },
}
DOCUMENT = document(PATHS, openapi="3.2.0")


@pytest.fixture(scope="module")
def http(mock_of):
    return mock_of(DOCUMENT)


@pytest.mark.parametrize(
    ("target", "prefer", "status", "expected"),
    [
        ("/pets/7", "", 200, {"id": 1, "name": "Rex"}),
        ("/pets/2", "", 200, {"id": 2, "name": "Tom"}),
        ("/pets/404", "", 404, {"why": "sold"}),
        ("/pets/7", "example=tom", 200, {"id": 2, "name": "Tom"}),
        ("/pets/7", 'respond-async, example="odd"', 200, {"id": "x"}),
        ("/pets/7", "example=gone", 404, {"why": "sold"}),
        ("/pets/7", "code=404; example=gone", 404, {"why": "sold"}),
        ("/as-text", "", 200, {"id": 5, "name": "T"}),
    ],
)
def test_an_example_is_chosen_by_name_or_by_the_request(http, target, prefer, status, expected):
    response = http.get(target, headers={"Prefer": prefer})
    assert (response.status_code, response.json()) == (status, expected)


def test_the_example_of_a_body_chooses_its_namesake(http):
    names = [http.post("/pets", json={"name": name}).json()["name"] for name in ("Tom", "Ann")]
    assert names == ["Tom", "Rex"]


def test_an_unknown_example_is_refused_with_the_known_ones(http):
    response = http.get("/pets/7", headers={"Prefer": "example=bob"})
    assert response.status_code == 400
    assert "rex, tom, odd, gone" in response.json()["detail"]


def test_an_example_may_lie_in_a_file(mock_of, tmp_path):
    (tmp_path / "rex.json").write_text('{"id": 9, "name": "Filed"}')
    (tmp_path / "rex.xml").write_text("<pet/>")
    content = {
        f"application/{syntax}": {
            "schema": PET,
            "examples": {"a": {"externalValue": f"rex.{syntax}"}},
        }
        for syntax in ("json", "xml")
    }
    (tmp_path / "api.json").write_text(json.dumps(document({"/pet": getting(content)})))
    http = mock_of(tmp_path / "api.json")
    assert http.get("/pet").json()["name"] == "Filed"
    assert http.get("/pet", headers={"Accept": "application/xml"}).text == "<pet/>"


def test_made_up_data_is_plausible_and_the_same_each_time(http, mock_of):
    response = http.get("/made/7")
    made = response.json()
    assert made["id"] == 7
    assert float(made["price"]) > 0
    assert datetime.date.fromisoformat(made["day"]).year > 2000
    assert response.headers.keys() & {"content-encoding", "x-left"} == {"x-left"}
    assert mock_of(DOCUMENT).get("/made/7").json() == made


def test_a_required_list_or_object_may_be_empty(http):
    assert [http.get(f"/empty?{x}").status_code for x in ("filter=&ids=", "ids=")] == [200, 400]


def test_twin_paths_are_told_apart_by_what_is_sent(http):
    answers = [http.get(f"/twins/{rest}").json() for rest in ("7", "rex", "7?view=all")]
    assert answers == ["by id", "by slug", "all"]


def test_headers_that_a_browser_writes_are_not_checked(http):
    for accept in ("*/*", "application/json"):
        assert http.get("/picky", headers={"Accept": accept}).status_code == 200


def test_xml_is_the_example_or_follows_the_schema(http):
    shown = http.get("/xml", headers={"Accept": "application/xml"})
    assert (shown.headers["content-type"], shown.text) == (
        "application/xml",
        "<pet><id>4</id></pet>",
    )
    book = ElementTree.fromstring(http.get("/book").content)
    assert (book.tag, book.get("id").isdecimal()) == ("book", True)
    assert len(book.findall("tags/tag")) > 1


def test_a_required_body_may_be_xml(http):
    xml = {"Content-Type": "application/xml"}
    statuses = [
        http.put("/book", content=text, headers=xml).status_code for text in ("<book/>", "")
    ]
    assert statuses == [204, 400]


def test_an_image_can_be_shown(http):
    photo = http.get("/photo")
    assert (photo.headers["content-type"], photo.content[:4]) == ("image/png", b"\x89PNG")
    chunks = photo.content[8:]
    while chunks:
        end = 8 + struct.unpack(">I", chunks[:4])[0]
        assert struct.pack(">I", zlib.crc32(chunks[4:end])) == chunks[end : end + 4]
        chunks = chunks[end + 4 :]


def items_of(response):
    return read_sequence(response.headers["content-type"], response.content)


def test_a_stream_has_several_items(http):
    for target in ("/ticks", "/older"):
        events = items_of(http.get(target))
        assert [json.loads(event["data"]).keys() for event in events] == [{"id", "name"}] * 3
    assert items_of(http.get("/ticks"))[0]["event"] == "tick"
    assert len(items_of(http.get("/bare"))) == 3
    assert items_of(http.get("/plain"))[0].keys() == {"data"}
    assert items_of(http.get("/shown")) == [{"data": "hi"}]
    assert len({item["id"] for item in items_of(http.get("/lines"))}) == 3


def test_a_body_can_ask_for_the_stream(http):
    kinds = [http.post("/chat", json={"stream": x}).headers["content-type"] for x in (False, True)]
    assert kinds == ["application/json", "text/event-stream"]


@pytest.fixture(scope="module")
def paged_api(mock_of, tmp_path_factory):
    with models_root(tmp_path_factory.mktemp("paged")) as add_package:
        package = add_package(test_pages.DOCUMENT, client=True)
        module = __import__(f"{package.__name__}.client", fromlist=["Client"])
        yield module.Client(http=mock_of(test_pages.DOCUMENT))


@pytest.mark.parametrize(
    "name", ["link", "url", "meta", "token", "last", "page", "offset", "custom", "search"]
)
def test_paging_ends_and_shows_each_item_once(paged_api, name):
    arguments = {"body": {}} if name == "search" else {}
    pages = getattr(paged_api, f"{name}_pages")(**arguments)
    assert len(list(pages)) == 3
    ids = [thing.id for thing in pages.items()]
    assert len(ids) == len(set(ids)) == 25


def test_a_page_has_the_size_that_is_asked_for(paged_api):
    assert [len(page) for page in paged_api.page_pages(limit=20)] == [20, 5]
    assert not paged_api.token(page_token="unknown").model_dump().get("nextPageToken")


def test_the_members_around_a_list_are_true_of_its_page(mock_of):
    url = {"type": ["string", "null"], "format": "uri"}
    page = obj(
        count=NUMBER, page=NUMBER, next=url, previous=url, results={"type": "array", "items": PET}
    )
    paths = {"/pets": getting(contents(application_json=page), parameter("query", "page", NUMBER))}
    last = mock_of(document(paths, openapi="3.1.0")).get("/pets?page=3&q=a").json()
    assert len(last.pop("results")) == 5
    assert last == {
        "count": 25,
        "page": 3,
        "next": None,
        "previous": "http://localhost/pets?q=a&page=2",
    }


def test_an_example_of_a_page_is_the_whole_list(mock_of):
    page = obj(["next"], results={"type": "array", "items": PET}, next={"type": ["string", "null"]})
    example = {"results": [{"id": 1, "name": "Rex"}], "next": "https://real.test/pets?page=2"}
    paths = {"/pets": getting({"application/json": {"schema": page, "example": example}})}
    assert mock_of(document(paths, openapi="3.1.0")).get("/pets").json() == example | {"next": None}


def test_pages_on_loopback_and_of_named_origins_may_call():
    options = MockOptions(origins=["https://App.test:443/"])
    with running_mock(open_replay(DOCUMENT), options) as url, httpx2.Client(base_url=url) as http:
        for origin, is_allowed in [
            ("http://localhost:5173", True),
            ("http://[::1]:3000", True),
            ("https://app.test", True),
            ("http://localhost.evil.test", False),
            ("null", False),
        ]:
            asked = {
                "Access-Control-Request-Method": "POST",
                "Access-Control-Request-Headers": "x-a",
            }
            preflight = http.options("/pets", headers={"Origin": origin, **asked})
            assert preflight.is_success == is_allowed
            headers = http.get("/nowhere", headers={"Origin": origin}).headers
            assert (headers.get("access-control-allow-origin") == origin) == is_allowed
        assert "x-left" in headers["access-control-expose-headers"]


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (DOCUMENT, MockOptions(origins=["app.test"]), "is no origin"),
        ({"type": "string"}, MockOptions(stateful=True), "can be stateful"),
    ],
)
def test_a_wrong_option_is_refused(source, options, words):
    with pytest.raises(StipulaError, match=words), running_mock(open_replay(source), options):
        pass
