"""A generated application, as clients of any kind meet it."""

import json
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from fastapi import FastAPI, HTTPException
from pydantic import MISSING
from starlette.testclient import TestClient

import stipula
from stipula.runtime.addresses import listen, origin_of
from stipula.runtime.hosting import HttpServer
from tests.codegen.clients.documents import DONE, NUMBER, TEXT, document, operation, parameter
from tests.codegen.servers.services import implement
from tests.codegen.servers.shelter import DOCUMENT
from tests.openapi_documents import content, record

REX = {"name": "Rex"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def shelter(generate):
    return generate(DOCUMENT)


@pytest.fixture
def serve(shelter):
    def serve(options=None, **methods):
        app = shelter.service.create_app(implement(shelter, **methods), **options or {})
        return TestClient(app)

    return serve


def test_a_missing_or_unfit_method_fails_at_start_up(shelter):
    with pytest.raises(TypeError, match="abstract method"):
        type("Mine", (shelter.service.Service,), {})()
    for unfit in (lambda: [], lambda *, limit, tag, x_trace, gone: []):
        with pytest.raises(TypeError, match=r"Mine\.list_pets does not fit the contract"):
            shelter.service.create_app(implement(shelter, list_pets=unfit))
    with pytest.raises(TypeError, match="an instance"):
        shelter.service.create_app(shelter.service.Service)


def test_what_was_not_sent_is_the_contracts_default_or_the_methods_or_missing(serve):
    seen = []

    def list_pets(*, limit, tag, x_trace="none"):
        seen.append((limit, tag, x_trace, threading.current_thread().name))
        return [REX]

    http = serve(list_pets=list_pets)
    assert http.get("/v1/pets").json() == [REX]
    http.get("/pets?limit=5&tag=a&tag=b+c", headers={"X-Trace": "t"})
    assert [each[:3] for each in seen] == [(20, MISSING, "none"), (5, ["a", "b c"], "t")]
    assert "worker" in seen[0][3]


@pytest.mark.parametrize(
    ("method", "target", "options", "status", "fields"),
    [
        ("GET", "/pets?limit=101", {}, 400, ["limit"]),
        ("GET", "/pets?limit=1&limit=2", {}, 400, ["limit"]),
        ("GET", "/pets?tag=%ff", {}, 400, ["tag"]),
        ("POST", "/pets", {}, 400, ["body"]),
        ("POST", "/pets", {"json": {"name": "", "kind": "cow"}}, 400, ["name", "kind"]),
        ("POST", "/pets", {"content": "{", "headers": JSON}, 400, ["body"]),
        ("POST", "/pets", {"content": "[" * 9000, "headers": JSON}, 400, ["body"]),
        ("POST", "/pets", {"data": REX}, 415, []),
        ("POST", "/pets", {"json": REX, "headers": {"Content-Encoding": "gzip"}}, 415, []),
        ("POST", "/pets", {"json": {"name": "x" * 10_000}}, 413, []),
        ("POST", "/pets", {"content": iter([b" " * 6000] * 2), "headers": JSON}, 413, []),
        ("GET", "/pets/far-too-long", {}, 404, ["name"]),
    ],
)
def test_an_invalid_request_gets_the_contracts_own_error(
    serve, shelter, method, target, options, status, fields
):
    response = serve({"max_body_bytes": 10_000}).request(method, target, **options)
    problem = shelter.models.Problem.model_validate_json(response.content)
    assert (response.status_code, problem.code) == (status, status)
    assert [each["field"].partition(".")[0] for each in response.json().get("errors", [])] == fields
    assert problem.message


def test_where_the_contract_lists_no_error_the_answer_is_a_problem_document(serve):
    http = serve()
    for response, status in [
        (http.post("/photos", data={"size": "1"}, files={"other": b""}), 400),
        (http.post("/photos", content=b"x", headers={"Content-Type": "multipart/form-data"}), 400),
        (http.put("/pets/a", content="{}", headers={"Content-Type": "text/plain"}), 400),
        (http.get("/nowhere"), 404),
        (http.delete("/pets"), 405),
    ]:
        assert (response.status_code, response.json()["status"]) == (status, status)
        assert response.headers["content-type"] == "application/problem+json"
    assert response.headers["allow"] == "GET, POST"


def test_a_service_can_word_refusals_and_exceptions_itself(serve, shelter, caplog):
    def word(refusal):
        if isinstance(refusal.__cause__, KeyError):
            return shelter.service.ApiError({"code": 1, "message": "No such pet"}, status=404)
        return shelter.service.ApiError({"code": 2, "message": refusal.violations[0].field})

    http = serve({"on_refusal": word}, get_pet=lambda name: {}[name])
    assert http.get("/pets?limit=x").json() == {"code": 2, "message": "limit"}
    assert (http.get("/pets/a").status_code, caplog.text) == (404, "")


def test_the_result_chooses_its_status_and_the_caller_its_media_type(serve, shelter):
    models, service = shelter.models, shelter.service

    async def add_pet(*, body):
        if body.kind == "cat":
            return models.Ticket(position=3)
        return service.AddPetReply201(body, location="/a\r\nb: c", headers={"Vary": ["a", "b"]})

    def get_pet(*, name):
        return "name\nRex" if service.accepted_media_type() == "text/csv" else REX

    http = serve(add_pet=add_pet, get_pet=get_pet)
    created = http.post("/pets", json=REX)
    assert (created.status_code, created.json()) == (201, REX)
    assert (created.headers["location"], created.headers["vary"]) == ("/a%0D%0Ab: c", "a, b")
    assert http.post("/pets", json=REX | {"kind": "cat"}).status_code == 202
    assert http.get("/pets/a").json() == REX
    table = http.get("/pets/a", headers={"Accept": "text/*"})
    assert (table.text, table.headers["content-type"]) == ("name\nRex", "text/csv; charset=utf-8")
    assert (http.head("/pets/a").status_code, http.head("/pets/a").content) == (200, b"")


def test_the_client_catches_the_very_error_that_the_service_raised(serve, shelter):
    def get_pet(*, name):
        if name == "worded":
            raise shelter.service.GetPetError404(shelter.models.Problem(code=7, message="Gone"))
        if name == "bare":
            raise shelter.service.GetPetError404(message="Gone")
        raise HTTPException(404, "Gone")

    api = shelter.client.Client(http=serve(get_pet=get_pet))
    for name, code in [("worded", 7), ("bare", 404), ("fastapi", 404)]:
        with pytest.raises(shelter.service.GetPetError404) as caught:
            api.get_pet(name=name)
        assert (caught.value.body.code, caught.value.body.message) == (code, "Gone")


def test_nothing_that_breaks_the_contract_reaches_a_client(serve, shelter, caplog):
    service = shelter.service
    changed = shelter.models.Pet(name="hunter2", kind="cat")
    vars(changed)["kind"] = "cow"
    tolerated = shelter.models.adapter("Pet", tolerant=True).validate_python(REX | {"kind": "cow"})
    foreign = service.AddPetError400({"code": 1, "message": "hunter2"})
    foreign.response = httpx2.Response(400)
    located = {"Location": "/"}
    wrong = [
        None,
        b"hunter2",
        REX,  # It lacks the required header.
        service.Reply({"name": "", "secret": "hunter2"}, headers=located),
        service.Reply(changed, headers=located),
        service.Reply(tolerated, headers=located),
        service.Reply(REX, headers=located | {"X-Left": "hunter2"}),
        service.Reply(REX, headers=located, media_type="text/html"),
        service.Reply(REX, status=202),
        service.AddPetError400({"code": "hunter2"}),
        service.AddPetErrorDefault({"code": 1, "message": "hunter2"}, status=400),
        service.GetPetError404({"code": 1, "message": "hunter2"}),
        foreign,
        KeyError("hunter2"),
    ]
    for outcome in wrong:

        def add_pet(*, body, outcome=outcome):
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        caplog.clear()
        response = serve(add_pet=add_pet).post("/pets", json=REX)
        assert (response.status_code, response.json().get("code")) == (500, 500), vars(outcome)
        assert "hunter2" not in response.text
        assert "POST /pets failed" in caplog.text


def test_files_forms_and_bytes(serve, shelter):
    seen = {}
    photo = shelter.service.File(b"\xff\r\n--", 'a "b".png', "image/png")

    def note(**keywords):
        seen.update(keywords)

    http = serve(upload=note, add_note=note, put_pet=note, download=lambda: photo)
    api = shelter.client.Client(http=http)
    api.upload(photo=photo, scans=[b"1"], size=2)
    assert (seen["photo"], seen["scans"][0].content, seen["size"]) == (photo, b"1", 2)
    api.add_note(user_id=1, colour="red")
    assert (seen["user_id"], seen["colour"]) == (1, "red")
    # An undeclared field must not reach the keyword that it is spelled like.
    assert http.post("/notes", data={"user_id": "x"}).status_code == 400
    api.put_pet(name="a/b", body=b"<pet/>", media_type="application/xml")
    assert (seen["name"], seen["body"], seen["media_type"]) == ("a/b", b"<pet/>", "application/xml")
    downloaded = http.get("/photos")
    assert (downloaded.content, downloaded.headers["content-type"]) == (photo.content, "image/png")
    chunks = shelter.service.Reply(iter([b"a", b"b"]), media_type="image/gif")
    assert serve(download=lambda: chunks).get("/photos").content == b"ab"


def test_a_method_reaches_its_request(serve, shelter):
    async def put_pet(**keywords):
        request = shelter.service.current_request()
        seen.append((request.headers["x-any"], await request.body(), request.state.pool))

    @asynccontextmanager
    async def lifespan(app):
        yield {"pool": "open"}

    seen = []
    with serve({"lifespan": lifespan}, put_pet=put_pet) as http:
        http.put("/pets/a", content=b'{ "name":"a"}', headers=JSON | {"X-Any": "1"})
    assert seen == [("1", b'{ "name":"a"}', "open")]
    with pytest.raises(LookupError):
        shelter.service.current_request()


def test_it_runs_mounted_and_publishes_the_contract_as_written(shelter):
    app = shelter.service.create_app(implement(shelter, get_pet=lambda name: {"name": name}))
    outer = FastAPI()
    outer.mount("/a b/api", app)
    http = TestClient(outer)
    assert http.get("/a%20b/api/pets/x%2Fy").json() == {"name": "x/y"}
    assert http.get("/a%20b/api/openapi.json").json() == app.openapi() == DOCUMENT


def test_native_types_and_the_errors_of_other_frameworks(generate):
    def refusing(status, schema):
        return {status: {"description": "", **content(schema)}}

    place = {"type": "array", "items": {"type": ["string", "integer"]}}
    fastapi = record(detail={"type": "array", "items": record("loc", loc=place, msg=TEXT)})
    status = {"enum": ["NOT_FOUND", "INVALID_ARGUMENT"]}
    google = record("error", error=record("code", "status", code=NUMBER, status=status))
    price = parameter("query", "price", {"type": "number", "format": "decimal"})
    day = parameter("query", "day", TEXT | {"format": "date", "default": "2020-01-02"})
    lines = record(lines={"type": "array", "items": record(n=NUMBER)})
    form = content(lines, "multipart/form-data")["content"]
    operations = {
        "get": operation("quote", price, day, responses=refusing("422", fastapi)),
        "put": operation("order", body=form, responses=DONE | refusing("4XX", google)),
    }
    package, seen = generate(document({"/": operations}), client=False, types="native"), {}

    def note(**keywords):
        seen.update(keywords)

    http = TestClient(package.service.create_app(implement(package, quote=note, order=note)))
    http.get("/?price=0.10000000000000000001")
    http.put("/", files={"lines": (None, '[{"n": 1}]')})
    assert (str(seen["price"]), seen["day"].year) == ("0.10000000000000000001", 2020)
    assert seen["lines"][0].n == 1
    assert http.get("/?day=soon").json()["detail"][0]["loc"] == ["query", "day"]
    assert http.put("/").json() == {"error": {"code": 400, "status": "INVALID_ARGUMENT"}}


def test_operations_that_share_a_path_are_told_apart(generate):
    def named(variable, pattern):
        return parameter("path", variable, TEXT | {"pattern": pattern})

    paging = parameter("query", "paging", record(page=NUMBER), required=True)
    paths = {
        "/{name}": {"get": operation("farm", named("name", "^farm"))},
        "/{name_1}": {"get": operation("barn", named("name_1", "^barn"))},
        "/all": {"get": operation("stable", paging)},
        "/all?beta=true": {"get": operation("beta")},
    }
    package, seen = generate(document(paths), client=False), []

    def noting(name):
        return lambda **keywords: seen.append(name)

    names = ["farm", "barn", "stable", "beta"]
    service = implement(package, **{name: noting(name) for name in names})
    http = TestClient(package.service.create_app(service))
    for target in ("/farm1", "/barn1", "/all", "/all?beta=true", "/shed"):
        response = http.get(target)
    assert (seen, response.status_code) == (names, 400)


class TestSecurity:
    @pytest.fixture
    def http(self, serve, shelter):
        def note(**keywords):
            request = shelter.service.current_request()
            return shelter.service.Reply(None, headers={"User": json.dumps(request.auth)})

        async def oauth(*, token, scopes):
            if token == "weak":
                raise shelter.service.ApiError(status=403, message=f"It lacks {scopes[0]}.")
            return token in ("good", "staff")

        return serve(
            authenticate_basic=lambda username, password: password == "p:ü" and username,
            authenticate_oauth=oauth,
            authenticate_staff=lambda token, scopes: token == "staff",
            authenticate_key=lambda key: {"k&": "kim"}.get(key),
            authenticate_session=lambda key: key == "s",
            **dict.fromkeys(["either", "both", "optional", "twins"], note),
        )

    @pytest.mark.parametrize(
        ("method", "query", "headers", "expected"),
        [
            ("GET", "", {}, 401),
            ("GET", "", {"Authorization": "Basic dTpwOsO8"}, {"basic": "u"}),
            ("GET", "", {"Authorization": "Basic dTpw"}, 401),
            ("GET", "", {"Authorization": "Basic %%%"}, 401),
            ("GET", "", {"Authorization": "bearer good"}, {"oauth": True}),
            ("GET", "", {"Authorization": "good"}, 401),
            ("GET", "", {"Authorization": "Bearer weak"}, 403),
            ("POST", "key=k%26", {"Cookie": 'a=b; sid="s"'}, {"key": "kim", "session": True}),
            ("POST", "key=k%26", {}, 401),
            ("POST", "key=x", {"Cookie": "sid=s"}, 401),
            ("PUT", "", {}, {}),
            ("PUT", "key=k%26", {}, {"key": "kim"}),
            ("DELETE", "", {"Authorization": "Bearer good"}, 401),
            ("DELETE", "", {"Authorization": "Bearer staff"}, {"oauth": True, "staff": True}),
        ],
    )
    def test_one_whole_alternative_must_be_met(self, http, method, query, headers, expected):
        response = http.request(method, f"/private?{query}", headers=headers, json=REX)
        if isinstance(expected, int):
            assert (response.status_code, "user" in response.headers) == (expected, False)
        else:
            assert json.loads(response.headers["user"]) == expected

    def test_a_stranger_is_challenged_before_its_request_is_read(self, http):
        assert http.post("/private", json={}).json()["code"] == 401
        assert http.get("/private").headers["www-authenticate"].startswith("Basic ")

    def test_a_stub_lets_nobody_in(self, serve):
        http = serve(authenticate_oauth=lambda token, scopes: None)
        assert http.get("/private", headers={"Authorization": "Bearer x"}).status_code == 401
        with pytest.raises(TypeError, match="not yield"):
            serve(authenticate_oauth=lambda token, scopes: (yield))


class TestStreams:
    @pytest.fixture
    def connect(self, shelter):
        """Serves on a real port, since test clients wait for the end of a response."""

        def connect(events):
            app = shelter.service.create_app(implement(shelter, events=events))
            return HttpServer(app, listener).in_background()

        with listen("127.0.0.1", 0) as listener:
            self.api = shelter.client.Client(origin_of(listener), trust_env=False, retries=0)
            with self.api:
                yield connect

    def test_items_leave_as_they_come_and_a_generator_is_closed(self, connect):
        closed = threading.Event()

        async def events():
            try:
                yield {"data": "a\nb", "id": "1"}
                await anyio.sleep_forever()
            finally:
                closed.set()

        with connect(events):
            stream = self.api.events()
            assert next(stream).data == "a\nb"
            stream.close()
            assert closed.wait(60)

    def test_a_generator_can_refuse_before_its_first_item(self, serve, shelter):
        def events():
            raise shelter.service.EventsError404()
            yield

        assert serve(events=events).get("/events").status_code == 404

    def test_an_invalid_item_breaks_the_connection(self, connect, caplog):
        seen = []
        items = [{"data": "fine"}, {"data": "far too long"}]
        with connect(lambda: iter(items)), pytest.raises(httpx2.RemoteProtocolError):
            seen.extend(each.data for each in self.api.events())
        assert seen == ["fine"]
        assert "A stream failed" in caplog.text


def test_a_service_needs_neither_stipula_nor_httpx(tmp_path):
    stipula.generate(DOCUMENT, tmp_path / "alone", service=True)
    code = "import sys, alone.service; assert not {'stipula', 'httpx2', 'mcp'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "httpx" not in Path(tmp_path, "alone/requirements.txt").read_text()


def test_a_contract_without_operations_has_no_service(tmp_path):
    with pytest.raises(stipula.StipulaError, match="can have no service"):
        stipula.generate({"type": "string"}, tmp_path / "none", service=True)
