"""Services whose records cannot be reached by the names in their contracts alone."""

import copy
import itertools
from datetime import date
from typing import Annotated

import pytest
from fastapi import Body, FastAPI, Header, HTTPException, Request, UploadFile
from pydantic import UUID4, BaseModel

from tests.probing.running import coverage_of, faults_of, probe, run_pasted_cases, served


def new_app():
    return FastAPI(responses={400: {}, 404: {}, 409: {}})


def find(table, key):
    if key not in table:
        raise HTTPException(404)
    return table[key]


def add_records(app, path, table, **fields):
    """Serve records with integer ids that can be created, read and deleted."""
    numbers = itertools.count(100)

    @app.post(path, status_code=201)
    async def create():
        number = next(numbers)
        table[number] = {"id": number, **fields}
        return table[number]

    @app.get(path + "/{number}")
    async def read(number: int):
        return find(table, number)

    @app.delete(path + "/{number}")
    async def delete(number: int):
        find(table, number)
        del table[number]


def outcome_of(run):
    return faults_of(run), coverage_of(run)["unreached"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda record: record,
        lambda record: {"ok": True, "answer": record},
        lambda record: {"code": 0, "data": {"team": record}},
    ],
)
def test_the_field_that_a_path_takes_is_learnt(wrap):
    app, numbers = new_app(), itertools.count(2)
    teams = {"old": {"id": 1, "tag": "old"}}

    @app.post("/teams", status_code=201)
    async def create():
        number = next(numbers)
        teams[f"t{number}"] = {"id": number, "colour": "old", "tag": f"t{number}"}
        return wrap(teams[f"t{number}"])

    @app.get("/teams/{team}")
    async def read(team: str):
        return wrap(find(teams, team))

    @app.delete("/teams/{team}")
    async def delete(team: str):
        del teams[find(teams, team)["tag"]]

    assert outcome_of(probe(app)) == ([], {})
    assert list(teams) == ["old"]


def test_the_id_of_another_record_in_a_reply_is_not_taken_for_ours():
    app, orders = new_app(), {5: "theirs"}
    app.post("/orders", status_code=201)(lambda: {"status": "open", "customer": {"id": 5}})

    @app.delete("/orders/{number}")
    async def delete(number: int):
        orders.pop(number, None)

    probe(app)
    assert orders == {5: "theirs"}


def test_records_without_an_id_are_not_made_again_and_again():
    app, made = new_app(), []
    app.post("/teams", status_code=201)(lambda: made.append(1))

    @app.get("/teams/{team}/members")
    async def members(team: str, limit: int = 1):
        raise HTTPException(404)

    probe(app)
    assert len(made) < 10


def test_a_call_with_two_obstacles_is_reached():
    app, rooms = new_app(), {}
    add_records(app, "/rooms", rooms)

    @app.post("/stays")
    async def book(place: Annotated[int, Body()], night: Annotated[date, Body()]):
        if place not in rooms:
            raise HTTPException(400, "Unknown room")
        if night < date(2030, 1, 1):
            raise HTTPException(400, "That lies in the past")

    assert outcome_of(probe(app)) == ([], {})


def test_a_transfer_is_made_between_our_own_accounts_once_one_has_money():
    app, transfers = new_app(), []
    accounts = {number: {"id": number, "balance": 50} for number in range(30)}
    before = copy.deepcopy(accounts)
    add_records(app, "/accounts", accounts, balance=0)

    class Transfer(BaseModel):
        source: int
        target: int

    @app.post("/accounts/{number}/deposit")
    async def deposit(number: int):
        find(accounts, number)["balance"] += 1

    @app.post("/transfers", status_code=201)
    async def transfer(ends: Transfer):
        source, target = find(accounts, ends.source), find(accounts, ends.target)
        if not source["balance"]:
            raise HTTPException(409, "Insufficient funds")
        source["balance"] -= 1
        target["balance"] += 1
        transfers.append(ends)
        return {"id": len(transfers)}

    @app.get("/transfers/{number}")
    async def read(number: int):
        return find(dict(enumerate(transfers, 1)), number)

    assert outcome_of(probe(app)) == ([], {})
    assert accounts == before


def test_a_read_that_needs_a_later_state_is_covered():
    app, visits = new_app(), {}
    add_records(app, "/visits", visits, state="booked")

    @app.post("/visits/{number}/end")
    async def end(number: int):
        find(visits, number)["state"] = "over"

    @app.get("/visits/{number}/bill")
    async def bill(number: int, copies: int = 1):
        if find(visits, number)["state"] != "over":
            raise HTTPException(409)
        return 1 / copies

    assert outcome_of(probe(app)) == ([("GET /visits/{number}/bill", "server-error")], {})


def test_a_person_in_a_body_is_one_of_our_records():
    app, people, writers = new_app(), {1: {"id": 1}}, []
    add_records(app, "/staff", people)

    @app.post("/books", status_code=201)
    async def create(writer: Annotated[int, Body(embed=True)]):
        writers.append(find(people, writer)["id"])
        return {"id": len(writers)}

    assert outcome_of(probe(app)) == ([], {})
    assert writers and 1 not in writers


def test_a_record_without_a_read_is_put_below_one_of_ours():
    app, posts, stars = new_app(), {}, set()
    add_records(app, "/posts", posts)

    @app.put("/posts/{number}/stars/{login}")
    async def star(number: int, login: str):
        stars.add((find(posts, number)["id"], login))

    @app.delete("/posts/{number}/stars/{login}")
    async def unstar(number: int, login: str):
        stars.remove(find({one: one for one in stars}, (number, login)))

    assert outcome_of(probe(app)) == ([], {})


def test_an_unsafe_call_takes_an_awkward_id_that_names_nothing():
    app, jobs = new_app(), {0: {"id": 0}}
    add_records(app, "/jobs", jobs)

    @app.post("/jobs/{number}/run")
    async def run(number: int):
        number.to_bytes(8, signed=True)
        find(jobs, number)["has_run"] = True

    assert faults_of(probe(app)) == [("POST /jobs/{number}/run", "server-error")]
    assert jobs == {0: {"id": 0}}


@pytest.mark.parametrize("keeps_repeats", [False, True])
def test_a_repeated_item_may_be_dropped(keeps_repeats):
    app = new_app()

    @app.post("/labels")
    async def label(names: Annotated[set[str], Body(embed=True)]):
        return {"names": [*names] * (1 + keeps_repeats)}

    assert bool(faults_of(probe(app))) == keeps_repeats


@pytest.mark.parametrize("spelling", ["/notes.{}", "/notes/{}", "/{}Note"])
def test_verbs_in_paths_stand_for_methods(spelling):
    app, notes, numbers = new_app(), {1: "theirs"}, itertools.count(2)

    @app.post(spelling.format("create"))
    async def create(text: str):
        number = next(numbers)
        notes[number] = text
        return {"noteId": number}

    @app.get(spelling.format("get"))
    async def read(id: int):
        return find(notes, id)

    @app.post(spelling.format("delete"))
    async def delete(note_id: Annotated[int, Body(embed=True)]):
        find(notes, note_id)
        del notes[note_id]

    assert outcome_of(probe(app)) == ([], {})
    assert notes == {1: "theirs"}


class Account(BaseModel):
    id: int


@pytest.mark.parametrize(("path", "status"), [("/enrolments", 201), ("/sessions", 200)])
def test_a_reply_of_a_records_type_is_ours_only_if_it_says_that_it_is_new(path, status):
    app, accounts, numbers = new_app(), {1: Account(id=1)}, itertools.count(2)

    @app.post(path, status_code=status)
    async def enter(name: str) -> Account:
        if status == 200:
            return accounts[1]
        number = next(numbers)
        return accounts.setdefault(number, Account(id=number))

    @app.get("/accounts/{number}")
    async def read(number: int) -> Account:
        return find(accounts, number)

    @app.delete("/accounts/{number}")
    async def delete(number: int):
        del accounts[find(accounts, number).id]

    unreached = coverage_of(probe(app))["unreached"]
    assert (bool(unreached), list(accounts)) == (status == 200, [1])


def test_a_pasted_case_prepares_its_records_and_passes_once_mended(tmp_path):
    app, visits, is_broken = FastAPI(), {}, [True]
    add_records(app, "/visits", visits, state="booked")

    @app.post("/visits/{number}/end")
    async def end(number: int):
        find(visits, number)["state"] = "over"

    @app.post("/visits/{number}/rate")
    async def rate(number: int, stars: int = 1):
        if find(visits, number)["state"] != "over":
            raise HTTPException(409)
        if stars == 0:
            raise HTTPException(500 if is_broken else 400)

    for methods in app.openapi()["paths"].values():
        for operation in methods.values():
            operation["responses"].pop("422", None)
    with served(app) as url:
        run = probe(url)
        assert run_pasted_cases(run, tmp_path) == ["failed"]
        is_broken.clear()
        assert run_pasted_cases(run, tmp_path) == ["passed"]


def test_bodies_that_cannot_be_read_and_conditions_that_match():
    app = new_app()

    @app.post("/marks", openapi_extra={"requestBody": {"content": {"application/json": {}}}})
    async def mark(request: Request):
        if request.headers.get("content-type") == "multipart/form-data":
            raise HTTPException(500)

    @app.get("/marks")
    async def marks(if_none_match: Annotated[str, Header()] = ""):
        if if_none_match == "*":
            raise HTTPException(304)

    expected = [("GET /marks", "undeclared-status"), ("POST /marks", "server-error")]
    assert faults_of(probe(app)) == expected


def test_a_file_is_sent_under_a_name_and_a_media_type_that_the_service_takes():
    app = new_app()

    @app.post("/imports")
    async def upload(file: UploadFile):
        if (file.filename[-4:], file.content_type) != (".csv", "text/csv"):
            raise HTTPException(400, "Unsupported file")

    assert outcome_of(probe(app)) == ([], {})


def test_a_wrong_guess_spoils_no_other_call():
    app, users = new_app(), {}
    add_records(app, "/users", users)

    @app.post("/first")
    async def first(value: Annotated[str, Body(embed=True)]):
        raise HTTPException(400, "No" if value.isdigit() else "Bad value")

    @app.post("/second")
    async def second(value: Annotated[UUID4, Body(embed=True)]): ...

    faults, unreached = outcome_of(probe(app))
    assert (faults, list(unreached)) == ([], ["POST /first"])
