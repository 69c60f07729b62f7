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


def split_over_files(service, weight):
    """A document whose files refer to each other, back to it, and to another origin."""
    elsewhere = {"$ref": f"http://localhost:{service.server_port}/label.json"}
    crate = record(kg={"$ref": f"{service.url}/kg.json"}, id={"$ref": "../openapi.json#/x-id"})
    source = served({"$ref": "schemas/crate.yaml"}) | {"x-id": TEXT, "x-label": elsewhere}
    files = {"/api/openapi.json": source, "/api/schemas/crate.yaml": crate, "/kg.json": weight}
    service.pages = {path: json.dumps(data) for path, data in (files | {"/label.json": {}}).items()}


def test_a_snapshot_holds_the_files_of_its_own_origin(tmp_path, run, check, service):
    split_over_files(service, NUMBER)
    run("init", "--url", f"{service.url}/api/openapi.json")
    snapshot = tmp_path / "contracts/api/openapi.json"
    carried = json.loads(snapshot.read_text())["x-stipula-files"]
    assert list(carried) == [f"{service.url}/kg.json", "openapi.json", "schemas/crate.yaml"]
    assert check()["findings"] == []
    split_over_files(service, TEXT)
    report = check(status=1)
    assert rules(report) == ["live-drift"]
    assert [finding["verdict"] for finding in report["findings"]] == ["breaking"]
    assert rules(check("--update", status=1)) == []
    assert "breaking" in run("diff", "contracts/api/releases/0.1.0.json", snapshot, status=1)


def test_overlays_and_pins_are_read_as_each_version_had_them(tmp_path, run, check):
    url = "https://schemas.example/kg.json"
    action = {"target": "$.components.schemas.Crate.properties.id", "update": NUMBER}
    source = served(record(kg={"$ref": url}, id={"type": "whole"}))
    fixes = {"overlay": "1.1.0", "actions": [action]}
    write(tmp_path, {"api.json": source, "fixes.json": fixes, "vendor/kg.json": NUMBER})
    amendments = ("--overlay", "fixes.json", "--pin", f"{url}=vendor/kg.json")
    run("lint", "api.json", status=1)
    run("lint", "api.json", *amendments)
    run("init", "api.json", *amendments)
    commit(tmp_path)
    assert check()["findings"] == []
    action["update"] = TEXT
    write(tmp_path, {"fixes.json": fixes, "vendor/kg.json": TEXT})
    run("regen")
    for against in ((), ("--against", "main")):
        findings = check(*against, status=1)["findings"]
        assert {finding["file"] for finding in findings} == {"fixes.json", "vendor/kg.json"}


def test_a_snapshot_with_an_overlay_is_saved_as_it_was_served(tmp_path, run, check, service):
    action = {"target": "$.components.schemas.Crate", "update": {"maxLength": 3}}
    write(tmp_path, {"fixes.json": {"overlay": "1.0.0", "actions": [action]}})
    service.pages = {"/openapi.json": json.dumps(served(TEXT))}
    run("init", "--url", f"{service.url}/openapi.json", "--overlay", "fixes.json")
    assert rules(check()) == []
    service.pages = {"/openapi.json": json.dumps(served(TEXT | {"minLength": 1}))}
    assert [finding["verdict"] for finding in check(status=1)["findings"]] == ["compatible"]
    check("--update")
    assert "maxLength" not in (tmp_path / "contracts/api/openapi.json").read_text()
