"""The ways in: the command, a project, the fixture, suites, and recordings."""

import json

import pytest
from click.testing import CliRunner

from stipula.cli import cli
from tests.probing.running import served
from tests.probing.shop import TOKEN, make_shop

APP = "tests.probing.shop:faulty"


@pytest.fixture
def stipula(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def document():
    return make_shop().openapi()


def write(path, content):
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def test_an_application_and_a_url_with_a_contract(stipula, tmp_path, document):
    assert stipula("test", "--probe", "--app", APP, "--case", "GET /health").exit_code == 0
    with served(make_shop(["empty query"])) as url:
        contract = write(tmp_path / "release.json", document)
        done = stipula(
            "test", "--probe", "--url", url, "--contract", contract, "--case", "GET /search"
        )
    assert done.exit_code == 1
    assert f"curl -i '{url}/search?q='" in done.stdout


def test_in_a_project_each_contract_has_its_server_probed(stipula, tmp_path, document):
    for name in ("search", "health"):
        write(
            tmp_path / f"{name}.json",
            document | {"paths": {f"/{name}": document["paths"][f"/{name}"]}},
        )
    with served(make_shop()) as url:
        (tmp_path / "stipula.toml").write_text(
            f'[contracts.search]\nsource = "search.json"\nserver = {{ app = "{APP}" }}\n'
            f'[contracts.health]\nsource = "health.json"\nserver = {{ url = "{url}" }}\n'
        )
        done = stipula("test", "--probe")
        assert stipula("test", "--probe", "--case", "GET /health").exit_code == 0
    assert done.exit_code == 1
    assert "search: 1 fault; 1 of 1 operation" in done.stdout
    assert "health: 0 faults; 1 of 1 operation" in done.stdout


def test_the_fixture(stipula_probe):
    assert stipula_probe(app=make_shop(), cases=["GET /search"]).summary.failed == 0
    with pytest.raises(pytest.fail.Exception, match="query q is empty"):
        stipula_probe(app=APP, cases=["GET /search"])


def test_a_suite_of_http_cases(stipula, tmp_path):
    def case(name, method, path, *assertions, **more):
        checks = {"assertions": list(assertions)} if assertions else {}
        request = {"method": method, "path": path, **more.pop("request", {})}
        return {"id": name, "serverId": "shop", "request": request, **checks, **more}

    def equals(path, expected):
        return {"kind": "exact", "path": path, "expected": expected}

    note = {"method": "POST", "path": "/notes", "body": {"text": "é"}, "capture": {"n": "/body/id"}}
    cases = [
        case(
            "read",
            "GET",
            "/notes/{{n}}",
            equals("/body", {"id": "{{n}}", "text": "é"}),
            setup=[note],
        ),
        case(
            "expected",
            "GET",
            "/reports/summary",
            equals("/status", 401),
            request={"anonymous": True},
        ),
        case("signed-in", "GET", "/reports/summary"),
        case("unexpected", "GET", "/notes/77"),
        case("crash", "GET", "/search?q=", {"kind": "status", "expected": ["failed"]}),
        case("breach", "GET", "/rates"),
        case("differs", "GET", "/notes/1", equals("/body/text", "Keep you")),
        case("unsafe", "DELETE", "/notes/1"),
    ]
    with served(make_shop(["empty query", "header's type"])) as url:
        headers = {"Authorization": "Bearer ${SHOP_TOKEN}"}
        servers = {"shop": {"transport": "http", "endpoint": url, "headers": headers}}
        suite = {"servers": servers, "allowEffects": {"shop": ["POST /notes"]}, "testCases": cases}
        done = stipula("test", write(tmp_path / "suite.json", suite), "--trace", "trace.json")
    statuses = [line.split()[0] for line in done.stdout.splitlines() if "  (" in line]
    assert statuses == ["passed"] * 3 + ["failed"] * 4 + ["skipped"], done.stdout
    assert '"Keep you" was expected, and "Keep me" came' in done.stdout
    assert "sent:     GET /notes/77" in done.stdout
    assert TOKEN not in (tmp_path / "trace.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("case", "message"),
    [({"toolName": "a"}, "shop is an HTTP service, so write request"), ({}, "Field required")],
)
def test_a_case_must_suit_its_server(stipula, tmp_path, case, message):
    servers = {"shop": {"transport": "asgi", "implementation": APP}}
    suite = {"servers": servers, "testCases": [{"id": "a", "serverId": "shop", **case}]}
    done = stipula("test", write(tmp_path / "suite.json", suite))
    assert (done.exit_code, message in done.stderr) == (2, True)


def validate_calls(stipula, folder, contract, calls):
    (folder / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)), encoding="utf-8")
    return stipula("validate", write(folder / "api.json", contract), "--calls", "calls.jsonl")


def test_recorded_http_calls(stipula, tmp_path, document):
    def call(subject, sent, status, body, media_type="application/json"):
        output = {"status": status, "headers": {"content-type": media_type}, "body": body}
        return {"subject": subject, "input": sent, "output": output}

    note = {"id": 1, "text": "a"}
    calls = [
        call("GET /notes/1", {}, 200, note),
        call("POST /notes", {"body": {"text": 5}}, 201, note),
        call("GET /notes/2", {}, 404, {"error": "gone"}),
        call("GET /search", {}, 418, None),
        call("GET /notes/1", {}, 200, {"id": "<masked>", "text": "a"}),
        call("GET /app.js", {}, 200, "", "text/javascript"),
        call("PUT /notes/1", {}, 405, None),
    ]
    done = validate_calls(stipula, tmp_path, document, calls)
    lines = done.stdout.splitlines()
    assert [line.split(": ")[::2][:2] for line in lines[:-1]] == [
        ["calls.jsonl:2", "request"],
        ["calls.jsonl:3", "reply"],
        ["calls.jsonl:4", "request"],
        ["calls.jsonl:4", "reply"],
        ["calls.jsonl:7", "request"],
    ]
    assert lines[-1].startswith(
        "6 calls checked, 3 with an invalid request, 2 with an invalid reply"
    )
    assert done.exit_code == 1
    assert validate_calls(stipula, tmp_path, document, calls[:1]).exit_code == 0
    assert validate_calls(stipula, tmp_path, document, calls[5:6]).exit_code == 2


def test_recorded_tool_calls(stipula, tmp_path):
    count = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    tools = {"tools": [{"name": "double", "inputSchema": count, "outputSchema": count}]}
    calls = [
        {"subject": "double", "input": {"n": 1}, "output": {"n": "2"}},
        {"subject": "double", "input": {}, "output": [], "structured": False, "isError": True},
    ]
    lines = validate_calls(stipula, tmp_path, tools, calls).stdout.splitlines()
    assert lines[0].startswith("calls.jsonl:1: double: reply: /n: ")
    assert lines[1:-1] == ["calls.jsonl:2: double: request: /n: Field required"]
