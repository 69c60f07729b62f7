"""What `--fail-on used` counts as a use, and when it cannot run."""

import pytest

from tests.calls.recorded.shop import INTEGER, STRING, hits, impact, record, run, tools, write_calls
from tests.scratch import write

FORM = "application/x-www-form-urlencoded"
OK, REFUSED = {"status": 200}, {"status": 422}


def api(*parameters, body=None, media_type="application/json", path="/items"):
    operation = {"parameters": list(parameters), "responses": {"200": {"description": ""}}}
    if body:
        operation["requestBody"] = {"content": {media_type: {"schema": body}}}
    health = {"get": {"responses": {"200": {"description": ""}}}}
    paths = {path: {"post": operation}, "/health": health}
    return {"openapi": "3.1.0", "info": {"title": "", "version": "1"}, "paths": paths}


def parameter(name, schema, where="query", required=False):
    return {"name": name, "in": where, "schema": schema, "required": required}


def call(output=OK, subject="POST /items", **sent):
    return {"subject": subject, "input": sent, "output": output}


def form(**fields):
    return call(headers={"content-type": FORM}, body=fields)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def diff(old, new, *calls):
        write(tmp_path, {"old.json": old, "new.json": new})
        write_calls(tmp_path / "calls.jsonl", calls)
        return run("diff", "old.json", "new.json", "--calls", "calls.jsonl", "--fail-on", "used")

    return diff


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([], "holds no call"),
        ([call(subject="GET /elsewhere")], "no recorded call is for"),
        ([call(subject="POST /api/items")], "start with /api"),
        ([call(REFUSED, query={"n": "many"})], "rejects every recorded call"),
    ],
)
def test_a_recording_without_uses_checks_nothing(gate, tmp_path, calls, reason):
    old = api(parameter("n", INTEGER))
    done = gate(old, api(path="/other"), *calls)
    assert done.exit_code == 2 and reason in done.stderr
    report = impact(old, api(path="/other"), tmp_path / "calls.jsonl")
    assert hits(report) == {}


def test_calls_through_a_gateway_count_beside_direct_ones(gate):
    direct = call(subject="GET /health")
    page = call({"status": 200, "headers": {"content-type": "text/html"}}, "POST /shop/items")
    assert gate(api(), api(path="/other"), direct, page).exit_code == 0
    assert gate(api(), api(path="/other"), direct, call(subject="POST /api/items")).exit_code == 1


def test_a_project_needs_uses_of_each_contract_that_names_recordings(tmp_path, monkeypatch):
    table = '[contracts.{0}]\nsource = "{0}.json"\nversion = "1.0.0"\nmodels = false\n'
    files = {"a.json": tools(a=record()), "b.json": tools(b=record(), c=record())}
    monkeypatch.chdir(write(tmp_path, files | {"stipula.toml": "".join(map(table.format, "ab"))}))
    assert [run("release", name).exit_code for name in "ab"] == [0, 0]
    write_calls(tmp_path / "a.jsonl", [("a", {})])
    write_calls(tmp_path / "none.jsonl", [])
    used = ("check", "--fail-on", "used", "--calls")
    assert (run(*used, "a.jsonl").exit_code, run(*used, "none.jsonl").exit_code) == (0, 2)
    write(tmp_path, {"b.json": tools(b=record())})
    assert run(*used, "a.jsonl").exit_code == 1  # Nothing says that c is unused.
    write(tmp_path, {"stipula.toml": "".join(map(table.format, "ab")) + 'calls = "a.jsonl"'})
    assert "the contract b" in run(*used[:3]).stderr


FLAG = parameter("q", {"type": "boolean"})
SESSION = parameter("session", STRING, "cookie", required=True)
NOTE = record(note=STRING, n={**INTEGER, "maximum": 9})


@pytest.mark.parametrize(
    ("old", "sent"),
    [
        (api(body=NOTE), {"body": {"note": None}}),
        (api(body=record("n", n=INTEGER)), {"body": {}}),
        (api(FLAG), {"query": {"q": "yes"}}),
        (api(SESSION), {}),
        (api(body=NOTE), {"headers": {"content-type": "text/plain"}, "body": "{}"}),
    ],
)
def test_a_call_that_succeeded_is_a_use_whatever_the_old_schema_says(gate, old, sent):
    other = call(subject="GET /health")
    assert gate(old, api(path="/other"), other, call(**sent)).exit_code == 1
    assert gate(old, api(path="/other"), other, call(REFUSED, **sent)).exit_code == 0
    assert gate(old, old, other, call(**sent)).exit_code == 0


@pytest.mark.parametrize(
    ("new", "sent", "is_hit"),
    [
        (record(note=STRING, n={**INTEGER, "maximum": 3}), {"note": None, "n": 5}, True),
        (record(note=STRING, n={**INTEGER, "maximum": 3}), {"note": None, "n": 2}, False),
        (record(note=STRING, n={**INTEGER, "maximum": 3}), {"n": None}, False),
        (record(note=STRING, n={**INTEGER, "maximum": 3}), {"n": "5"}, True),
        (record(note=STRING, n={**INTEGER, "maximum": 3}), {"note": 7}, False),
        (record("note", **NOTE["properties"]), {"note": None}, True),
        (record(n=NOTE["properties"]["n"]), {"note": None}, True),
    ],
)
def test_such_a_call_is_hit_by_what_it_may_depend_on(tmp_path, new, sent, is_hit):
    line = {"subject": "t", "input": sent, "output": []}
    report = impact(tools(t=NOTE), tools(t=new), write_calls(tmp_path / "c.jsonl", [line]))
    assert list(hits(report).values()) == [int(is_hit)]
    assert report.findings[0].witness != {"value": sent}
    failed = write_calls(tmp_path / "c.jsonl", [line | {"isError": True}])
    assert impact(tools(t=NOTE), tools(t=new), failed).recording.invalid == 1


def test_a_cookie_that_the_export_lacks_is_hit_by_a_change_to_it(gate):
    narrowed = SESSION | {"schema": {**STRING, "maxLength": 3}}
    assert gate(api(SESSION, FLAG), api(narrowed, FLAG), call()).exit_code == 1
    assert gate(api(SESSION, FLAG), api(SESSION), call()).exit_code == 0


JSON_FILTER = {"name": "n", "in": "query", "content": {"application/json": {"schema": INTEGER}}}


@pytest.mark.parametrize(
    ("old", "new", "send"),
    [
        (api(), api(parameter("n", INTEGER)), lambda n: call(query={"n": n})),
        (api(), api(JSON_FILTER), lambda n: call(query={"n": n})),
        (api(), api(parameter("n", INTEGER, required=True)), lambda n: call(query={"n": n})),
        (api(), api(parameter("X-N", INTEGER, "header")), lambda n: call(headers={"x-n": n})),
        (
            api(body=record(a=STRING), media_type=FORM),
            api(body=record(a=STRING, n=INTEGER), media_type=FORM),
            lambda n: form(n=n),
        ),
    ],
)
def test_an_undeclared_name_is_judged_as_the_new_version_reads_it(gate, old, new, send):
    assert gate(old, new, send("5")).exit_code == 0
    done = gate(old, new, send("many"))
    assert done.exit_code == 1 and "1 recorded call" in done.stdout


def test_a_form_that_closes_rejects_the_undeclared_names_that_were_sent(gate):
    old = api(body=record(a=STRING), media_type=FORM)
    new = api(body=record(a=STRING) | {"additionalProperties": False}, media_type=FORM)
    assert gate(old, new, form(a="x")).exit_code == 0
    assert gate(old, new, form(a="x", b="y")).exit_code == 1


UUID = {**STRING, "format": "uuid"}


@pytest.mark.parametrize(
    ("old", "new", "send"),
    [
        (api(), api(parameter("id", UUID)), lambda text: call(query={"id": text})),
        (api(parameter("id", STRING)), api(parameter("id", UUID)), lambda t: call(query={"id": t})),
        (tools(t=record()), tools(t=record(id=UUID)), lambda text: ("t", {"id": text})),
        (tools(t=record(id=STRING)), tools(t=record(id=UUID)), lambda text: ("t", {"id": text})),
    ],
)
def test_a_new_format_is_one_break_whether_or_not_the_name_was_declared(tmp_path, old, new, send):
    def counts(text):
        report = impact(old, new, write_calls(tmp_path / "calls.jsonl", [send(text)]))
        return [finding.calls for finding in report.findings if finding.calls]

    assert (counts("0b9c1f1e-aaaa-4bbb-8ccc-ddddeeeeffff"), counts("abc")) == ([], [1])
