"""Small services, each with one habit that a probe must read rightly."""

import base64
import copy
import itertools
import re
import subprocess
import time
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import psutil
import pytest
from fastapi import (
    Body,
    Depends,
    FastAPI,
    Header,
    HTTPException,
    Path,
    Query,
    Request,
    Response,
    UploadFile,
)
from fastapi.responses import JSONResponse, RedirectResponse, StreamingResponse
from fastapi.security import APIKeyQuery, HTTPBasic
from pydantic import BaseModel, Field

from stipula.adapters.workbench import has_failed, render_run
from stipula.errors import StipulaError
from tests.probing.running import coverage_of, faults_of, probe, run_pasted_cases, served


class Thing(BaseModel):
    name: str


def new_app(**options):
    return FastAPI(responses={400: {}, 404: {}, 409: {}}, **options)


def test_old_clients_against_a_new_deployment():
    old, new = new_app(), new_app()

    @old.get("/items")
    def old_items(limit: int = 1) -> list[Thing]: ...

    @old.get("/stats")
    def old_stats() -> int: ...

    @old.get("/search")
    def old_search(q: str) -> int: ...

    @new.get("/items")
    def items(limit: int = 1):
        return [{"title": "renamed"}]

    @new.get("/search")
    def search(q: str, language: str) -> int:
        return 1

    assert faults_of(probe(new, old.openapi())) == [
        ("GET /items", "invalid-body"),
        ("GET /search", "valid-refused"),
        ("GET /stats", "missing-operation"),
    ]


def test_links_lead_where_neither_paths_nor_names_do():
    app, boxes, numbers = new_app(), {}, itertools.count(7000)
    link = {"operationId": "look", "parameters": {"ticket": "$response.body#/made/handle"}}

    @app.post("/factory", status_code=201, responses={201: {"links": {"look": link}}})
    def make():
        boxes[handle := f"h{next(numbers)}"] = 1
        return {"made": {"handle": handle}}

    @app.get("/inspection/{ticket}", operation_id="look")
    def look(ticket: str) -> int:
        if ticket not in boxes:
            raise HTTPException(404)
        return 1

    assert coverage_of(probe(app))["unreached"] == {}


def test_it_changes_nothing_that_was_there_before():
    app = new_app()
    state = {"users": {1: "Old", 2: "Older"}, "settings": "as set", "things": {1: "Kept"}}
    before = copy.deepcopy(state)

    @app.get("/users")
    def users():
        return [{"id": number, "name": name} for number, name in state["users"].items()]

    @app.delete("/users/{user_id}")
    def delete_user(user_id: int):
        state["users"].pop(user_id, None)

    @app.post("/users/{user_id}/ban")
    def ban(user_id: int):
        state["users"][user_id] = "banned"

    @app.post("/bans")
    def ban_by_query(user_id: int):
        if user_id in state["users"]:
            state["users"][user_id] = "banned"

    @app.put("/settings")
    def settings(thing: Thing):
        state["settings"] = thing.name

    @app.post("/admin/reset")
    def reset():
        state["users"].clear()

    @app.get("/things")
    def things():
        return [{"id": number} for number in state["things"]]

    @app.post("/things")
    def get_or_create(thing: Thing):
        return {"id": 1}

    @app.delete("/things/{thing_id}")
    def delete_thing(thing_id: int):
        state["things"].pop(thing_id, None)

    run = probe(app)
    assert state == before
    assert len(coverage_of(run)["unreached"]) == 6


def test_a_record_that_is_made_by_put():
    app, values = new_app(), {"example": "theirs"}

    @app.get("/values/{key}")
    def read(key: str) -> Thing:
        if key not in values:
            raise HTTPException(404)
        return Thing(name=values[key])

    @app.put("/values/{key}")
    def write(key: str, thing: Thing):
        values[key] = thing.name

    @app.delete("/values/{key}")
    def delete(key: str):
        values.pop(key, None)

    run = probe(app)
    assert (faults_of(run), coverage_of(run)["unreached"]) == ([], {})
    assert values == {"example": "theirs"}


@pytest.mark.parametrize("manner", ["soft", "listed"])
def test_what_is_left_of_a_deleted_record(manner, tmp_path):
    app, things, numbers = new_app(), {}, itertools.count(1)

    @app.post("/things", status_code=201)
    def create(thing: Thing):
        number = next(numbers)
        things[number] = {"id": number, "state": "open"}
        return things[number]

    @app.get("/things")
    def listing():
        return {"data": [{"id": number} for number in things]}

    @app.get("/things/{number}")
    def read(number: int):
        if number not in things or (manner == "listed" and things[number]["state"] != "open"):
            raise HTTPException(404)
        return things[number]

    @app.delete("/things/{number}", status_code=204)
    def delete(number: int):
        things.get(number, {})["state"] = "archived"

    expected = [("DELETE /things/{number}", "deleted-remains")] if manner == "listed" else []
    with served(app) as url:
        run = probe(url)
        assert faults_of(run) == expected
        if expected:
            assert run_pasted_cases(run, tmp_path) == ["failed"]


def test_rules_that_no_schema_can_state_are_no_faults():
    app = new_app()

    @app.get("/times")
    def times(zone: str = "UTC", low: int = 1, high: int = 9, sort: Literal["a", "b"] = "a"):
        if zone not in ("UTC", "Europe/Lisbon"):
            raise HTTPException(400, "Unsupported zone")
        if low > high:
            raise HTTPException(400, "low must not come after high")
        if sort == "b" and low != 1:
            raise HTTPException(400, "Not together")

    run = probe(app)
    assert not has_failed(run), render_run(run)
    assert "met a rule that the contract does not state" in render_run(run)


def test_it_keeps_to_retry_after_and_follows_no_redirect():
    app, times, elsewhere, visits = new_app(), [], new_app(), []
    elsewhere.get("/")(lambda: visits.append(1))

    @app.get("/busy")
    def busy():
        times.append(time.monotonic())
        if len(times) == 1:
            return Response(status_code=429, headers={"Retry-After": "1"})
        return 1

    with served(elsewhere) as other:
        app.get("/away", status_code=307)(lambda: RedirectResponse(other))
        app.servers = [{"url": other}]
        app.get("/", include_in_schema=False)(lambda: RedirectResponse(other))
        with served(app) as url:
            run = probe(url)
    assert (has_failed(run), visits) == (False, [])
    assert times[1] - times[0] >= 1


def test_a_long_retry_after_ends_the_run():
    app, calls = new_app(), []

    @app.get("/a")
    @app.get("/b")
    def busy():
        calls.append(1)
        return Response(status_code=429, headers={"Retry-After": "3600"})

    run = probe(app)
    assert (has_failed(run), calls) == (True, [1])
    assert "Retry-After 3600 s" in render_run(run)


def test_secrets_in_replies_are_not_shown():
    app, key, issued = new_app(), "key-5f1d8a7c33", "c2Vzc2lvbi05ZjNhNzFjMg"

    @app.get("/me", response_model=Thing)
    def me(x_api_key: Annotated[str, Header()]):
        return JSONResponse({"echo": x_api_key, "access_token": issued})

    events = []
    run = probe(app, headers={"X-API-Key": key}, on_event=events.append)
    shown = render_run(run, "json") + "".join(event.model_dump_json() for event in events)
    assert faults_of(run) == [("GET /me", "invalid-body")]
    assert key not in shown and issued not in shown and events


@pytest.mark.parametrize("suffix", ["/api/v1", "/api/v1/openapi.json"])
def test_a_service_below_a_base_path(suffix):
    outer, inner = FastAPI(openapi_url=None), new_app()
    inner.get("/ping")(lambda: 1)
    outer.mount("/api/v1", inner)
    with served(outer) as url:
        assert coverage_of(probe(url + suffix))["reached"] == 1


def test_an_endless_stream_and_a_hanging_call():
    app = new_app()

    class Events(StreamingResponse):
        media_type = "text/event-stream"

    @app.get("/events", response_class=Events)
    async def events(request: Request):
        async def forever():
            yield "data: 1\n\n"
            while (await request.receive())["type"] != "http.disconnect":
                pass

        return Events(forever())

    @app.get("/hangs")
    async def hangs(request: Request):
        while (await request.receive())["type"] != "http.disconnect":
            pass

    assert faults_of(probe(app, cases=["GET /events"])) == []
    assert faults_of(probe(app, cases=["GET /hangs"], timeout=0.5)) == [("GET /hangs", "no-reply")]


def test_a_probe_that_reaches_nothing_does_not_pass():
    app = FastAPI(responses={401: {}})
    app.get("/private")(lambda: Response(status_code=401))
    run = probe(app)
    assert has_failed(run)
    assert "give credentials with --header" in render_run(run)


def test_a_service_that_is_not_there():
    app = new_app()
    app.get("/ping")(lambda: 1)
    with served(app) as url:
        pass
    with pytest.raises(StipulaError, match="could not be reached"):
        probe(url, app.openapi())


def test_an_excluded_operation_is_never_called():
    app, calls = new_app(), []
    app.post("/mails", operation_id="send")(lambda: calls.append(1))
    app.get("/ping")(lambda: 1)
    assert coverage_of(probe(app, exclude=["send"]))["unreached"] == {
        "POST /mails": "it is excluded"
    }
    with pytest.raises(StipulaError, match="no operation or tag 'sned'"):
        probe(app, exclude=["sned"])
    assert not calls


def test_a_contract_that_declares_no_errors_is_not_held_to_them():
    app = FastAPI()

    @app.get("/pages")
    def pages(page: int = 1):
        if page != 1:
            raise HTTPException(404)

    assert faults_of(probe(app)) == [("GET /pages", "undeclared-status")]
    document = copy.deepcopy(app.openapi())
    del document["paths"]["/pages"]["get"]["responses"]["422"]
    run = probe(app, document)
    assert (faults_of(run), len(coverage_of(run)["notes"])) == ([], 1)


def test_our_records_may_lie_below_one_that_is_not_ours():
    app, tasks, numbers = new_app(), {1: "theirs"}, itertools.count(2)
    app.get("/projects")(lambda: [{"id": 7}])

    def check(project, task=1):
        if project != 7 or task not in tasks:
            raise HTTPException(404)

    @app.post("/projects/{project}/tasks", status_code=201)
    def create(project: int, thing: Thing):
        check(project)
        number = next(numbers)
        tasks[number] = thing.name
        return {"data": {"id": number}}

    @app.delete("/projects/{project}/tasks/{task}")
    def delete(project: int, task: int):
        check(project, task)
        del tasks[task]

    run = probe(app)
    assert (coverage_of(run)["unreached"], faults_of(run), tasks) == ({}, [], {1: "theirs"})


def test_refusals_in_words_that_no_list_knows():
    app = new_app()

    @app.get("/statements")
    def statements(start: date, end: date):
        if start > end:
            raise HTTPException(400, "start und end passen nicht")

    @app.post("/payouts")
    def pay(amount: Annotated[int, Query(ge=1, le=9000)], fee: Decimal = Decimal(0)):
        if amount > 500:
            raise HTTPException(400, "Das Konto ist nicht gedeckt")

    @app.get("/lists")
    def lists(limit: Annotated[int, Query(ge=1, le=100)] = 10, page: int = 1):
        if limit == 100:
            raise HTTPException(400, "limit zu groß")

    assert faults_of(probe(app)) == [("GET /lists", "valid-refused")]


def test_an_operation_that_always_crashes_has_one_fault():
    app = new_app()

    @app.get("/broken")
    def broken(name: str = "", size: int = 1):
        raise RuntimeError

    assert faults_of(probe(app)) == [("GET /broken", "server-error")]


@pytest.mark.slow
def test_curl_lines_carry_a_location_a_key_in_the_query_and_a_file(monkeypatch):
    app, numbers = new_app(), itertools.count(1)
    monkeypatch.setenv("KEY", "key-5f1d8a7c33")
    key = Depends(APIKeyQuery(name="key"))

    @app.post("/files", status_code=201, dependencies=[key])
    def upload(file: UploadFile):
        return Response(status_code=201, headers={"Location": f"/files/f{next(numbers)}"})

    @app.get("/files/{ref}", dependencies=[key])
    def read(ref: str):
        return Response(status_code=500 if re.fullmatch(r"f\d+", ref) else 404)

    with served(app) as url:
        run = probe(url + "?key=${KEY}")
        (crash,) = [r for r in run.results if "server-error" in r.test_case.tags]
        script = "\n".join(crash.error.details["curl"])
        done = subprocess.run(["bash", "-c", script], capture_output=True)
    assert done.stdout.startswith(b"HTTP/1.1 500"), script
    assert "5f1d8a7c33" not in render_run(run, "json")


def test_cookies_are_not_kept_however_they_are_spelt():
    app, received = new_app(), []

    @app.get("/enter", status_code=302)
    def enter(request: Request):
        received.append(request.headers.get("cookie"))
        return Response(status_code=302, headers={"Location": "/", "Set-Cookie": "Zo\xeb=1"})

    assert (faults_of(probe(app)), set(received)) == ([], {None})


def test_flaws_of_the_document_are_not_blamed_on_the_service():
    app = new_app()

    @app.get("/things")
    def things(size: int):
        return 1

    paging = {"type": "object", "properties": {"page": {"type": "integer"}}}
    parameters = [
        {"name": "unused", "in": "path", "required": True, "schema": {"type": "string"}},
        {"name": "paging", "in": "query", "required": True, "schema": paging},
        {"name": "size", "in": "query", "required": True, "schema": {"type": "int"}},
    ]
    operation = {"parameters": parameters, "responses": {"default": {"description": ""}}}
    document = {"openapi": "3.0.3", "paths": {"/things": {"get": operation}}}
    assert faults_of(probe(app, document)) == []


def test_crashes_leave_no_connections_open():
    app, counts = new_app(), []

    @app.get("/flaky")
    def flaky(letter: Literal[tuple("abcdefghijklmnop")] = "a"):
        counts.append(len(psutil.Process().net_connections()))
        return Response(status_code=200 if letter == "a" else 500)

    probe(app)
    assert len(counts) > 15 and max(counts) - min(counts) < 8


@pytest.mark.parametrize("place", ["query", "literal query", "user"])
def test_pasted_cases_carry_the_credentials_of_the_url(place, tmp_path, monkeypatch):
    app, key = new_app(), "5f1d8a7c33e9"
    monkeypatch.setenv("KEY", key)
    monkeypatch.setenv("BASIC_CREDENTIALS", base64.b64encode(f"kim:{key}".encode()).decode())
    scheme = HTTPBasic() if place == "user" else APIKeyQuery(name="key")
    app.get("/broken", dependencies=[Depends(scheme)])(lambda: Response(key, status_code=500))
    with served(app) as url:
        addresses = {
            "query": url + "?key=${KEY}",
            "literal query": f"{url}?key={key}",
            "user": url.replace("//", f"//kim:{key}@"),
        }
        run = probe(addresses[place])
        assert key not in render_run(run) + render_run(run, "json")
        assert run_pasted_cases(run, tmp_path) == ["failed"]


def test_a_choice_that_only_clashes_with_another_is_no_fault():
    app = new_app()

    @app.get("/convert")
    def convert(a: Literal["m", "ft", "yd"] = "m", b: Literal["m", "ft", "yd"] = "ft"):
        if a == b:
            raise HTTPException(400, "Nothing doing")

    @app.get("/sorted")
    def sort(by: Literal["name", "age"] = "name", is_reversed: bool = False):
        if by == "age":
            raise HTTPException(400, "Nothing doing")

    assert faults_of(probe(app)) == [("GET /sorted", "valid-refused")]


@pytest.mark.parametrize("item", [int, str, date, UUID, Annotated[str, Field(pattern="^[a-z]$")]])
def test_a_set_is_filled_to_its_most_items(item):
    app = new_app()

    @app.post("/marks")
    def mark(marks: Annotated[set[item], Body(max_length=12)]):
        return 1 / (12 - len(marks))

    assert ("POST /marks", "server-error") in faults_of(probe(app))


class Note(BaseModel):
    text: str = Field(min_length=1, max_length=30)


@pytest.mark.parametrize(
    ("refusal", "kinds"),
    [
        (lambda text: len(text.encode()) > 30 and "text is too long", ["valid-refused"]),
        (lambda text: "é" in text and "text must be up to 30 characters without accents", []),
    ],
    ids=["counts bytes", "forbids accents"],
)
def test_a_length_in_bytes_is_told_from_a_ban_on_letters(refusal, kinds):
    app = new_app()

    @app.post("/notes", status_code=201)
    def add(note: Note):
        if refusal(note.text):
            raise HTTPException(400, refusal(note.text))

    assert [fault[1] for fault in faults_of(probe(app, confirm=True))] == kinds


def test_awkward_keys_are_put_only_where_they_are_free():
    app, labels, overwritten = new_app(), {}, []

    def is_theirs(name):
        return len(name) in (1, 24)

    @app.put("/labels/{name}")
    def put(name: Annotated[str, Path(min_length=1, max_length=24)], thing: Thing) -> Thing:
        name.encode("ascii")
        if is_theirs(name):
            overwritten.append(name)
        labels[name] = thing.name
        return thing

    @app.get("/labels/{name}")
    def read(name: str) -> Thing:
        if name not in labels and not is_theirs(name):
            raise HTTPException(404)
        return Thing(name=name)

    @app.delete("/labels/{name}", status_code=204)
    def delete(name: str):
        labels.pop(name, None)

    faults = faults_of(probe(app, confirm=True))
    assert [fault[:2] for fault in faults] == [("PUT /labels/{name}", "server-error")]
    assert (labels, overwritten) == ({}, [])
