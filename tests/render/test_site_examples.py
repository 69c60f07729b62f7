"""The example calls on the site's pages are run, as they are printed, against the mock."""

import html
import importlib
import re
import subprocess
import sys

import pytest

import stipula
from stipula.calls.mock.replay import open_replay
from stipula.calls.mock.serving import running_mock
from stipula.render.history import History
from stipula.render.site.pages import site_files

AWKWARD = 'it\'s "$HOME" `id` \\ [a]{b} é\u202e'
TEXT = {"type": "string"}
FILE = {"type": "string", "format": "binary"}
DONE = {"200": {"description": "Done.", "content": {"application/json": {"schema": TEXT}}}}
SECRETS = {
    "OAUTH_TOKEN": "t-1",
    "HEADER_KEY": "k-2",
    "QUERY_KEY": "k-3",
    "SESSION_KEY": "k-4",
    "LOGIN_USER": "ann",
    "LOGIN_PASSWORD": "pass word",
}


def required(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def parameter(name, location, schema=TEXT, **more):
    return {"name": name, "in": location, "required": True, "schema": schema, **more}


def posting(media_type, schema, **more):
    content = {media_type: {"schema": schema, **more}}
    return {"post": {"requestBody": {"required": True, "content": content}, "responses": DONE}}


def getting(*parameters, **more):
    return {"get": {"parameters": list(parameters), "responses": DONE, **more}}


NOTE = required(text={"const": AWKWARD}, tags={"type": "array", "items": TEXT}, up={"type": "null"})
EVENTS = {"description": "", "content": {"text/event-stream": {"schema": TEXT}}}
PATHS = {
    "/notes/{id}": getting(
        parameter("id", "path", example="a b/c"),
        parameter("id", "query", {"type": "integer", "minimum": 7}),
        parameter("from", "query", example=AWKWARD),
        parameter("filter", "query", required(size=TEXT), style="deepObject", explode=True),
        parameter("X-Trace", "header", example="it's $HOME"),
        parameter("theme", "cookie"),
        security=[{"query": [], "session": []}],
    ),
    "/basic": getting(security=[{"login": []}]),
    "/optional": getting(security=[{}, {"header": []}]),
    "/events": getting(responses={"200": EVENTS}),
    "/head": {"head": {"responses": {"200": {"description": "There."}}}},
    "/json": posting("application/json", NOTE),
    "/stale": posting("application/json", required(n={"type": "integer"}), example={"n": "no"}),
    "/patch": posting(
        "application/merge-patch+json", {"type": "object", "properties": {"a": TEXT}}
    ),
    "/list": posting("application/json", {"type": "array", "items": NOTE}),
    "/form": posting("application/x-www-form-urlencoded", required(To={"const": AWKWARD}, id=TEXT)),
    "/parts": posting(
        "multipart/form-data", required(file=FILE, at={"const": "@x;y"}, meta=required(a=NOTE))
    ),
    "/files": posting(
        "multipart/form-data", {"properties": {"f": {"type": "array", "items": FILE}}}
    ),
    "/bytes": posting("application/octet-stream", FILE),
    "/text": posting("text/plain", TEXT, example="@two\r\nlines"),
    "/xml": posting("application/xml", required(a=TEXT), example="<r><a>1</a></r>"),
}
API = {
    "openapi": "3.1.0",
    "info": {"title": "Notes", "version": "1"},
    "security": [{"oauth": ["write"]}],
    "paths": PATHS,
    "components": {
        "securitySchemes": {
            "oauth": {"type": "oauth2", "flows": {}},
            "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
            "query": {"type": "apiKey", "in": "query", "name": "key"},
            "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
            "login": {"type": "http", "scheme": "basic"},
        }
    },
}
TOOLS = [
    {"name": "save-note", "inputSchema": required(**{"from": TEXT, "noteBody": NOTE})},
    {"name": "either", "inputSchema": {"type": "object", "oneOf": [required(a=TEXT), NOTE]}},
    {"name": "routed", "inputSchema": required(region={**TEXT, "x-mcp-header": "Region"})},
    {"name": "open", "inputSchema": {"type": "object", "required": ["x y"]}, "outputSchema": NOTE},
]


def list_examples(source, name, language):
    """Give the text of each page's example, by the page's path."""
    files = site_files([(stipula.load(source), History(name, None, ()))])
    examples = {}
    for path, page in files.items():
        found = re.search(f'id="{language}">.*?<pre[^>]*>(.*?)</pre>', page, re.DOTALL)
        if found:
            examples[path] = html.unescape(found[1])
    return examples


def run_curl(command):
    """Give the status and the body of the reply."""
    script = f"curl() {{ command curl -sS -w '\\n%{{http_code}}' \"$@\"; }}\n{command}"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    body, _, status = done.stdout.rpartition("\n")
    return int(status), body


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "upload.bin").write_bytes(b"some bytes")
    for name, secret in SECRETS.items():
        monkeypatch.setenv(name, secret)
    yield tmp_path
    for module in [name for name in sys.modules if name.startswith(("notes_api", "tools_api"))]:
        del sys.modules[module]


@pytest.mark.slow
@pytest.mark.parametrize("server", ["absolute", "relative"])
def test_the_mock_takes_each_example_of_an_operation(workplace, monkeypatch, server):
    api = API | {"servers": [{"url": "/v1"}]}
    with running_mock(open_replay(api, [])) as url:
        origin = url.removesuffix("/").removesuffix("/v1")
        monkeypatch.setenv("BASE_URL", origin)
        if server == "absolute":
            monkeypatch.delenv("BASE_URL")
            api = API | {"servers": [{"url": f"{origin}/v1"}]}
        commands = list_examples(api, "notes", "curl")
        assert len(commands) == len(PATHS)
        for command in commands.values():
            assert run_curl(command)[0] == 200, command
        # The mock does refuse a call that is wrong.
        assert run_curl(commands["notes/POST-json.html"].replace('"tags"', '"tag"'))[0] >= 400
        assert run_curl(commands["notes/GET-basic.html"].replace(" -u ", " -A "))[0] == 401

        stipula.generate(api, "notes_api", client=True)
        importlib.invalidate_caches()
        programs = list_examples(api, "notes", "python")
        assert len(programs) == len(PATHS)
        for program in programs.values():
            exec(program, {})


@pytest.mark.slow
def test_the_mock_takes_each_example_of_a_tool(workplace, monkeypatch):
    with running_mock(open_replay(TOOLS, [])) as url:
        monkeypatch.setenv("MCP_URL", url)
        commands = list_examples(TOOLS, "tools", "curl")
        assert len(commands) == len(TOOLS)
        for command in commands.values():
            status, reply = run_curl(command)
            assert (status, '"result"' in reply, '"isError":true' in reply) == (200, True, False)

        stipula.generate(TOOLS, "tools_api", client=True)
        importlib.invalidate_caches()
        programs = list_examples(TOOLS, "tools", "python")
        assert len(programs) == len(TOOLS)
        for program in programs.values():
            exec(program, {})


def test_an_example_has_the_whole_url_and_takes_credentials_from_variables():
    paths = {"/pets/{id}": getting(parameter("id", "path", example=7), operationId="getPet")}
    api = API | {"paths": paths, "servers": [{"url": "https://pets.test/v1"}]}
    [command] = list_examples(api, "pets", "curl").values()
    assert command.startswith("curl 'https://pets.test/v1/pets/")
    assert command.endswith('-H "Authorization: Bearer ${OAUTH_TOKEN}"')
    [program] = list_examples(api, "pets", "python").values()
    assert 'Client(oauth=os.environ["OAUTH_TOKEN"])' in program
    assert "api.get_pet(id=" in program


def test_a_made_up_name_in_a_path_has_no_space():
    api = API | {"paths": {"/users/{owner}": getting(parameter("owner", "path"))}}
    [command] = list_examples(api, "api", "curl").values()
    assert "/users/alex-example" in command


def test_an_operation_that_no_value_fits_has_a_page_without_an_example():
    api = API | {"paths": {"/never": getting(parameter("a", "query", False))}}
    assert list_examples(api, "api", "curl") == {}
