"""Nobody gets in uninvited. Every request here goes to a service that the test has started."""

import json
import shlex
import sqlite3
from contextlib import closing

import pytest

import stipula
from stipula.contract.http import operations_of
from stipula.schema.values import PlausibleValues
from tests.adapters.workbench.suites import COMMAND, FAULTY, case, secret, suite
from tests.published_servers import listening
from tests.workbench.conftest import SECRET
from tests.workbench.running import User, in_thread, key

COOKIE = "qyl-mcp-session"


@pytest.fixture
def any_service(service):
    return service


def test_a_session_needs_the_token(service):
    with service.anonymous() as http:
        for headers in ({}, {"Authorization": "Bearer x"}, {"Cookie": f"{COOKIE}={service.token}"}):
            refused = http.post("/runner/session", headers=headers)
            assert (refused.status_code, "set-cookie" in refused.headers) == (401, False)
        for token in ("", "größe", service.token[:-1]):
            assert http.get("/", params={"token": token}).status_code == 401
        assert http.get("/").status_code == 200
        entered = http.get(service.sign_in_url)
        assert (entered.status_code, entered.headers["location"]) == (303, "/")
        assert {"HttpOnly", "SameSite=strict"} < set(entered.headers["set-cookie"].split("; "))
        session = http.get("/runner/session")
        assert http.cookies[COOKIE] not in session.text
        http.get(service.sign_in_url)
        assert http.get("/runner/session").json()["id"] == session.json()["id"]
        proxied = http.post("/runner/session", headers={"X-Forwarded-Proto": "https"})
        assert "Secure" in proxied.headers["set-cookie"]


def test_a_link_on_another_site_does_not_replace_the_session(service):
    with service.anonymous() as http:
        reply = http.get(service.sign_in_url, headers={"Sec-Fetch-Site": "cross-site"})
        assert "set-cookie" not in reply.headers
        assert http.get(reply.headers["refresh"].partition("url=")[2]).status_code == 303


def test_no_operation_answers_a_stranger_or_reaches_into_another_workspace(
    service, user, repository
):
    server = user.add_server()
    saved = user.add_case(server, "echo")
    its_suite = user.add_suite(saved)
    run = user.run(its_suite)
    request = {"format": "json", "idempotencyKey": key()}
    ids = {
        "workspaceId": user.workspace_id,
        "questionId": "none",
        "serverId": saved["serverId"],
        "executionId": run["results"][0]["executionId"],
        "testCaseId": saved["id"],
        "suiteId": run["suite"]["id"],
        "evaluationRunId": run["id"],
        "exportId": user.post(f"evaluation-runs/{run['id']}/export", request)["export"]["id"],
    }
    with closing(User(service)) as other, service.anonymous() as stranger:
        for operation in operations_of(stipula.load(repository / "contracts/workbench/main.tsp")):
            # The body is valid, so that only the path can be what is refused.
            body = None
            if operation.body:
                schema = operation.body.content["application/json"].side.schema
                body = PlausibleValues().build(schema, optional=False)
            path = operation.path.format(**ids)
            assert stranger.request(operation.method, path, json={}).status_code == 401
            if operation.path.count("{") > 1:
                path = operation.path.format(**ids | {"workspaceId": other.workspace_id})
                other.send(operation.method, path, body, 404)
        assert other.get(user.workspace) == user.get(user.workspace)
        other.add_case(server, "echo", 404)
        other.post("suites", {"name": "x", "testCaseIds": [saved["id"]]}, status=404)
        both = {"baselineRunId": run["id"], "candidateRunId": run["id"]}
        other.post("evaluation-runs/compare", both, status=404)


def test_other_origins_and_hosts_are_refused(service, user):
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "elsewhere.example"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Host": "x@localhost"},
        {"Host": "["},
    ):
        user.post("/runner/workspaces", {"name": "x"}, status=403, headers=headers)
        user.send("GET", "servers", status=403, headers=headers)
    user.send("GET", "/", status=403, headers={"Host": "elsewhere.example"})
    ours = {"Origin": service.origin, "Sec-Fetch-Site": "same-origin"}
    user.post("/runner/workspaces", {"name": "x"}, headers=ours)
    assert "frame-ancestors 'none'" in user.http.get("/").headers["content-security-policy"]


def test_a_lapsed_session_needs_the_token_again_and_keeps_its_work(service, user, service_folder):
    with closing(sqlite3.connect(service_folder / "store.sqlite3")) as store, store:
        lapse = (
            "UPDATE stipula_sessions SET body = json_set(body, '$.expiresAt', ?) WHERE body LIKE ?"
        )
        store.execute(lapse, ["2020-01-01T00:00:00Z", f"%{user.session['id']}%"])
    user.get("servers", 401)
    user.post("/runner/session", status=401)
    user.http.get(service.sign_in_url)
    user.get("servers")


def test_a_new_fixed_token_signs_everyone_out(tmp_path):
    with in_thread(tmp_path / "store", tmp_path, token="leaked") as before:
        user = User(before)
    with in_thread(tmp_path / "store", tmp_path, token="fresh") as after:
        user.http.base_url = after.origin
        user.get("servers", 401)
        user.http.get(after.sign_in_url)
        user.get("servers")


def test_a_child_gets_only_the_minimal_environment_and_allowed_secrets(user, monkeypatch, tmp_path):
    monkeypatch.setenv("ACME_OTHER", "not for children")
    script = f"env > {tmp_path}/seen; exec {shlex.join(COMMAND)}"
    configuration = {"transport": "stdio", "command": "sh", "arguments": ["-c", script]}
    allowed = [{"name": "API_KEY", "secret": secret("ACME_KEY")}]
    user.call(user.add_server({**configuration, "environment": allowed}), "echo")
    names = {line.partition("=")[0] for line in (tmp_path / "seen").read_text().splitlines()}
    usual = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "PWD", "SHLVL", "_"}
    assert names - usual == {"API_KEY"}
    named = [{"name": "X", "secret": secret("ACME_OTHER")}]
    here = user.http.base_url
    for forbidden in (
        {**FAULTY, "environment": named},
        {"transport": "sse", "endpoint": str(here), "headers": named},
        {"transport": "sse", "endpoint": f"{here}/${{ACME_OTHER}}"},
    ):
        refusal = user.post("servers", {"name": "x", "configuration": forbidden}, status=403)
        assert refusal["required_permission"] == "--allow-secret ACME_OTHER"
        user.send("PATCH", user.add_server(), {"configuration": forbidden}, 403)
        file = {"fileName": "s.json", "text": json.dumps(suite(case("echo"), server=forbidden))}
        user.post("suite-files", file, status=403)


def test_a_secret_arrives_and_is_stored_nowhere(service, user, service_folder):
    variables = [{"name": "API_KEY", "secret": secret("ACME_KEY")}]
    server = user.add_server({**FAULTY, "environment": variables})
    assert user.call(server, "leak")["result"]["structuredContent"]["count"] == "${ACME_KEY}"
    user.call(server, "leak", arguments={"as": "rpc"})
    user.call(server, "echo", arguments={"text": SECRET})
    run = user.run(user.add_suite(user.add_case(server, "leak"), user.add_case(server, "die")))
    user.post(f"evaluation-runs/{run['id']}/export", {"format": "json", "idempotencyKey": key()})
    with closing(sqlite3.connect(service_folder / "store.sqlite3")) as store:
        stored = "\n".join(store.iterdump())
    assert "dying with ${ACME_KEY}" in stored
    hidden = ("hunter2", "Zq81", "aHVudGVy", service.token, user.http.cookies[COOKIE])
    assert [part for part in hidden if part in stored] == []


def test_the_operator_names_the_only_servers_hosts_and_secrets(user, tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", "hunter2-token")
    header = {"name": "Authorization", "scheme": "bearer", "secret": secret("ACME_TOKEN")}
    with listening(COMMAND) as url:
        allowed = (["ACME_TOKEN"], [shlex.join(COMMAND), url], ["Bench.example"])
        with in_thread(tmp_path / "store", tmp_path, *allowed) as narrow:
            user.http.get(narrow.sign_in_url)  # One cookie serves both ports.
            user.get("servers")
            with closing(User(narrow)) as there:
                there.send("GET", "servers", headers={"Host": "bench.example:443"})
                assert there.call(there.add_server(), "echo")["status"] == "succeeded"
                remote = {"transport": "streamable_http", "endpoint": url, "headers": [header]}
                seen = there.call(there.add_server(remote), "headers")["result"][
                    "structuredContent"
                ]
                assert seen["authorization"] == "<Authorization>"
                there.post("client-files", {"path": "mcp.json"}, status=403)
                there.post("/runner/secrets", {"name": "X", "value": "."}, status=403)
                for other in (
                    {**FAULTY, "arguments": []},
                    {**FAULTY, "workingDirectory": "."},
                    {**FAULTY, "variables": {"PYTHONPATH": "."}},
                    {**remote, "endpoint": f"{url}/other"},
                    {"transport": "builtin", "name": "stipula"},
                    {"transport": "inproc", "implementation": "tracer:server"},
                ):
                    there.post("servers", {"name": "x", "configuration": other}, status=403)
