import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.openapi_documents import NUMBER, TEXT, content, document, record, ref
from tests.scratch import commit, write

APP = """
from fastapi import FastAPI, Query

print("starting")
app = FastAPI(version="1")

@app.get("/crates", status_code=204)
def crates(limit: int = Query(le=100)) -> None: ...
"""


def rules(report, key="problems"):
    return [entry["rule"] for entry in report[key]]


def test_a_document_of_many_files_is_gated_and_released(tmp_path, run, check):
    source = document({"/crates": {"$ref": "crates.json"}}, "3.0.3")
    post = {"operationId": "addCrate", "requestBody": content({"$ref": "crate.json"})}
    files = {"api/openapi.json": source, "api/crates.json": {"post": post}}
    write(tmp_path, files | {"api/crate.json": record(kg=NUMBER)})
    assert "openapi 0.1.0: 1 subject in api/openapi.json" in run("init")
    commit(tmp_path)
    assert check()["findings"] == []
    write(tmp_path, {"api/crate.json": record("kg", kg=NUMBER)})
    run("regen")
    for against in ((), ("--against", "main")):
        (finding,) = check(*against, status=1)["findings"]
        assert (finding["affects"], finding["file"]) == (["POST /crates"], "api/crate.json")
    run("release", "openapi")
    assert check()["findings"] == []
    assert "POST /crates" in (tmp_path / "docs/changelog/openapi.md").read_text()


def test_an_application_that_drifts(tmp_path, run, check):
    write(tmp_path, {"src/acme/main.py": APP})
    run("init", "--app", "acme.main:app")
    assert 'app = "acme.main:app"' in (tmp_path / "stipula.toml").read_text()
    write(tmp_path, {"src/acme/main.py": APP.replace("100", "50").replace('"1"', '"2"')})
    report = check(status=1)
    assert rules(report) == ["live-drift"]
    assert report["problems"][0]["message"].endswith("/get/parameters/0/schema/maximum.")
    assert [finding["verdict"] for finding in report["findings"]] == ["breaking"]
    assert rules(check("--update", status=1)) == []
    assert '"maximum": 50' in (tmp_path / "contracts/api/openapi.json").read_text()


@pytest.mark.parametrize(
    ("code", "cause"),
    [("raise KeyError('DATABASE_URL')", "DATABASE_URL"), ("app = 7", "no FastAPI")],
)
def test_an_application_that_gives_no_document(tmp_path, run, code, cause):
    write(tmp_path, {"main.py": code})
    assert cause in run("snapshot", "--app", "main:app", status=2)


@pytest.fixture(scope="module")
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            text = server.pages.get(self.path)
            is_refused = server.key and self.headers["Depot-Key"] != server.key
            self.send_response(401 if is_refused else 200 if text else 404)
            self.end_headers()
            self.wfile.write((text or "").encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def served(schema, name="Crate"):
    get = {"responses": {"200": content(ref(name))}}
    return document({"/crates": {"get": get}}, schemas={name: schema})


@pytest.mark.parametrize(
    ("page", "url"), [("/spec.json", "/spec.json"), ("/spec", "/spec"), ("/v3/api-docs", "")]
)
def test_a_running_service_gives_its_document(run, service, page, url):
    service.pages = {page: json.dumps(served(TEXT)), "/": "<html>openapi: 3</html>"}
    assert json.loads(run("snapshot", "--url", service.url + url)) == served(TEXT)


def test_a_document_behind_a_key(run, service, monkeypatch):
    monkeypatch.setattr(service, "key", "a-long-secret")
    monkeypatch.setenv("KEY", service.key)
    service.pages = {"/a.yaml": "openapi: 3.0.3\ninfo: {title: a-long-secret}\n"}
    url = ("snapshot", "--url", f"{service.url}/a.yaml")
    assert "HTTP 401" in run(*url, status=2)
    output = run(*url, "--header", "Depot-Key: ${KEY}")
    assert '"title": "${KEY}"' in output
    assert service.key not in output


def test_what_is_no_document_is_an_error(run, service):
    service.pages = {"/a.json": "{}", "/b.json": '{"openapi": "3.1.0",}'}
    for page, cause in [("a", "no OpenAPI document"), ("b", "trailing comma"), ("c", "HTTP 404")]:
        assert cause in run("snapshot", "--url", f"{service.url}/{page}.json", status=2)


def configure(root, service, ignore=()):
    with (root / "stipula.toml").open("a") as file:
        file.write(f'server = {{ url = "{service.url}" }}\nignore = {json.dumps(ignore)}\n')


def test_ignored_places_are_no_drift_and_survive_an_update(tmp_path, run, check, service):
    write(tmp_path, {"api.json": served(TEXT) | {"servers": [{"url": "https://depot.example"}]}})
    run("init")
    configure(tmp_path, service, ["/servers"])
    service.pages = {"/openapi.json": json.dumps(served(TEXT))}
    assert rules(check()) == []
    service.pages = {"/openapi.json": json.dumps(served(TEXT | {"maxLength": 3}))}
    check("--update")
    saved = json.loads((tmp_path / "api.json").read_text())
    assert saved == served(TEXT | {"maxLength": 3}) | {
        "servers": [{"url": "https://depot.example"}]
    }


def test_a_document_written_by_hand_drifts_only_in_meaning(tmp_path, run, check, service):
    write(tmp_path, {"api.yaml": json.dumps(served(TEXT) | {"openapi": "3.0.3"})})
    run("init")
    configure(tmp_path, service)
    service.pages = {"/openapi.json": json.dumps(served(TEXT | {"title": "Box"}, "Box"))}
    assert rules(check()) == []
    service.pages = {"/openapi.json": json.dumps(served(NUMBER))}
    report = check(status=1)
    assert rules(report) == ["live-drift"]
    assert "/components/schemas/Crate" in report["problems"][0]["message"]
    assert report["verdict"] == "breaking"
