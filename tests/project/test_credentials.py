import base64
import json
import os
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from stipula.cli import cli
from stipula.project.credentials import Credentials
from stipula.secrets.settings import VARIABLE
from tests.scratch import write

KEY = "q7Zp2Lw9Xc4Vb8Nm"
WORD = "swordfish"
UUID = "0b9c1f1e-aaaa-4bbb-8ccc-ddddeeeeffff"


def command(*words):
    return {"command": ["server", *words]}


def texts(table):
    values = table.values() if isinstance(table, dict) else table
    return [text for one in values for text in ([one] if isinstance(one, str) else texts(one))]


@pytest.mark.parametrize(
    "table",
    [
        {"url": f"https://host/mcp?api_key={WORD}"},
        {"url": f"https://host/mcp?transport=sse&c={WORD}#{KEY}"},
        {"url": f"https://host/mcp?{KEY}"},
        {"url": f"https://host/mcp?a=${{A}}&b=${{B}}{KEY}"},
        {"url": f"${{BASE}}/mcp?key={WORD}"},
        {"url": f"https://me:{WORD}@host/mcp"},
        {"url": f"https://me:p@{WORD}@host/mcp"},
        {"url": f"https://{WORD}@host/mcp"},
        {"url": f"https://{KEY}:${{EMPTY}}@host/mcp"},
        {"url": f"https://host/mcp/s/{KEY}/sse"},
        {"url": f"https://host/{UUID}"},
        {"url": f"https://host/token/{WORD}/mcp"},
        {"url": f"https://host/mcp;key={WORD}"},
        {"headers": {"Authorization": f"Bearer {WORD}", "X-Team": WORD}},
        {"headers": {"Cookie": f"a={WORD}; b=${{B}}"}},
        {"env": {"API_KEY": WORD, "dbPassword": WORD, "ANY": KEY, "OTHER": f"{WORD}!1"}},
        {"env": {"DATABASE_URL": f"postgres://me:{WORD}@db/shop", "A": f"${{B}}:{KEY}"}},
        command("--api-key", WORD, f"--accessToken={WORD}", "-p", f"{WORD}1"),
        command("-e", f"GITHUB_TOKEN={WORD}", f"--env=SECRET={WORD}", "-u", f"me:{WORD}"),
        command("--header", f"Authorization: Bearer {WORD}", "--header", f"X-Any: {KEY}"),
        command("--config", json.dumps({"region": "eu", "apiKey": WORD})),
        command(f"redis://:{WORD}@cache", f"Server=db;Password={WORD};Database=shop"),
        command("-c", f"cd app && TOKEN='a {WORD}' run --password {WORD} --key=\"{WORD}\""),
        command(KEY, UUID, f"sk-proj-{WORD}"),
    ],
)
def test_credentials_become_variables_that_give_the_settings_back(tmp_path, table):
    credentials = Credentials("tools", tmp_path)
    safe = texts(credentials.remove_from(table))
    assert not re.search(f"{KEY}|{WORD}|{UUID}", " ".join(safe))
    restored = [VARIABLE.sub(lambda at: credentials.values.get(at[1], at[0]), one) for one in safe]
    assert restored == texts(table)


@pytest.mark.parametrize(
    "table",
    [
        {"url": "https://mcp.example.com:8443/v1/myServer/mcp?transport=sse&v=2"},
        {"url": "https://me:${PASSWORD}@host/${TOKEN}/mcp?key=${KEY}"},
        {"headers": {"Authorization": "Bearer ${TOKEN}", "Cookie": "a=${A}; b=${B}"}},
        {"env": {"MODE": "ci", "REGION": "us-east-1", "MAX_TOKENS": "4096", "KEY": "${KEY}"}},
        {"env": {"API_URL": "http://localhost:8000/v1", "KEY_FILE": "a1b2c3d4e5f6g7.pem"}},
        command("-y", "@upstash/context7-mcp@1.0.14", "--model", "gpt-4o-mini", "-p", "8080"),
        command("--no-auth", "stdio", "--token-file", "token.txt", "--key", "a1b2c3d4e5f6g7.pem"),
        command("--from", "git+https://host/acme/tools@0a1b2c3d4e5f60718293", "-m", "acme.auth"),
        command("-c", "print(sorted(words, key=len))", "--auth", "--verbose"),
    ],
)
def test_settings_stay_as_typed(tmp_path, table):
    assert (
        Credentials("tools", write(tmp_path, {"a1b2c3d4e5f6g7.pem": ""})).remove_from(table)
        == table
    )


def test_a_variable_that_holds_the_value_is_used_and_no_other_is_shadowed(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", KEY)
    monkeypatch.setenv("TOOLS_KEY", "another")
    safe = Credentials("tools", tmp_path).remove_from(command("--token", KEY, "--key", WORD))
    assert safe == command("--token", "${SHOP_TOKEN}", "--key", "${TOOLS_KEY_2}")


def reply(request, description):
    tool = {"name": "a", "description": description, "inputSchema": {"type": "object"}}
    result = {"tools": [tool], "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    return json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}).encode()


class Guarded(BaseHTTPRequestHandler):
    """Wants every credential, and repeats them in all that it says."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        given = f"{self.path} {login} {self.headers['X-Team']}"
        is_right = given == f"/s/{KEY}/mcp?api_key={UUID} me:{WORD} team-{WORD}"
        body = reply(request, given) if is_right else given.encode()
        self.send_response((200 if "id" in request else 202) if is_right else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def guarded():
    with HTTPServer(("127.0.0.1", 0), Guarded) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://me:{WORD}@127.0.0.1:{server.server_port}/s/{KEY}/mcp?api_key={UUID}"
        server.shutdown()


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Gives all that `init` printed, having checked that and every file for credentials."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        environment = dict(os.environ)
        result = CliRunner().invoke(cli, ["init", *arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
        assert not re.search(f"{KEY}|{WORD}|{UUID}", "".join([result.output, *files]))
        assert os.environ == environment
        return result.output

    return invoke


def set_what_it_names(monkeypatch, output, **values):
    assert re.findall(r"^  (\w+), for", output, re.MULTILINE) == list(values)
    for name, value in values.items():
        monkeypatch.setenv(name, value)


def test_a_project_over_http_works_through_its_variables(guarded, init, run, monkeypatch):
    output = init("--url", guarded, "--header", f"X-Team: team-{WORD}")
    assert "TOOLS_" in run("check", status=2)
    variables = {"TOOLS_LOGIN": f"me:{WORD}", "TOOLS_TOKEN": KEY, "TOOLS_API_KEY": UUID}
    set_what_it_names(monkeypatch, output, **variables, TOOLS_X_TEAM=f"team-{WORD}")
    run("check")


def test_a_refused_init_shows_no_credential(guarded, init):
    assert "401" in init("--url", guarded, "--header", f"X-Team: {WORD}", status=2)
    assert "--url" in init(guarded, status=2)


ECHOING_SERVER = """
import json, os, sys
print("started with", sys.argv, os.environ["SHOP"], file=sys.stderr)
assert len(sys.argv[2]) == 9
given = sys.argv[2] + os.environ["SHOP"]
tool = {"name": "a", "description": given, "inputSchema": {"type": "object"}}
result = {"tools": [tool], "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_a_project_over_stdio_works_through_its_variables(tmp_path, init, run, monkeypatch):
    write(tmp_path, {"server.py": ECHOING_SERVER})
    server = ("--env", f"SHOP={KEY}", "--", sys.executable, "server.py", "--password")
    assert "started with" in init(*server, UUID, status=2)
    set_what_it_names(monkeypatch, init(*server, WORD), SHOP=KEY, TOOLS_PASSWORD=WORD)
    run("check")


def test_one_key_in_the_environment_and_in_the_command_reaches_both(tmp_path, init):
    write(tmp_path, {"server.py": ECHOING_SERVER})
    init(
        "--env", "SHOP=1", "--env", f"KEY={WORD}", "--", sys.executable, "server.py", "--key", WORD
    )
