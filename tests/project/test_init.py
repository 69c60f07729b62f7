import json
import shutil
import sys

import pytest

from stipula.project.config import find_project
from stipula.project.discovery import discover_sources
from tests.project.orders import order
from tests.scratch import commit, contents, write

TOOLS = {"tools": [{"name": "a", "inputSchema": {"type": "object"}}]}
LISTING_SERVER = """
import json, sys
result = json.load(open("lists.json")) | {"resourceTemplates": [], "protocolVersion": "2025-06-18"}
result["capabilities"] = {"tools": {}, "resources": {}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
NOISE = {
    "package.json": {"type": "module"},
    "renovate.json": {"$schema": "https://example.com/renovate.json"},
    "settings.json": "{ // not JSON\n}",
    "node_modules/x/schema.json": order(),
    "data/rows.json": [{"name": "a"}],
}
API = {"swagger": "2.0", "definitions": {"Order": {"$ref": "schemas/order.json"}}}


@pytest.mark.parametrize(
    ("files", "sources"),
    [
        ({"api/v1/a.json": order(), "api/v1/x/b.json": order(), **NOISE}, ["api/v1"]),
        ({"a.json": order(), "b.json": order()}, ["*.json"]),
        ({"a.schema.json": order(), "tools.json": TOOLS}, ["*.schema.json", "tools.json"]),
        ({"a.json": order(), "tools.json": TOOLS}, ["a.json", "tools.json"]),
        ({"a/a.json": order(), "b/b.json": order()}, ["a", "b"]),
        (
            {"a/a.json": order(x={"$ref": "urn:b"}), "b/b.json": order() | {"$id": "urn:b"}},
            ["**/*.json"],
        ),
        ({"api/main.tsp": "", "api/tsp-output/a.json": order()}, ["api/main.tsp"]),
        ({"main.tsp": 'import "./lib";', "lib/main.tsp": "", "client.tsp": ""}, ["main.tsp"]),
        ({"api/shop.tsp": 'import "./money.tsp";', "api/money.tsp": ""}, ["api/shop.tsp"]),
        ({"s/a.json": order(), "tests/b.json": order(), "dist/s/a.json": order()}, ["s"]),
        ({"examples/a.json": order()}, ["examples"]),
        ({"s/a.json": order(), "s/k8s.yaml": "a: 1\n---\nb: 2"}, ["s/*.json"]),
        ({"a.json": order(), "old.json": {"swagger": "2.0"}, **NOISE}, ["a.json"]),
        ({"api/openapi.json": API, "api/schemas/order.json": order()}, ["api/openapi.json"]),
        ({"api.json": API, "api.yaml": json.dumps(API)}, ["api.yaml"]),
        ({"s/a.json": order(), "s/application.yml": "swagger: {enabled: true}"}, ["s"]),
        (
            {"s/a/a.json": order(), "s/b/b.json": order(), "s/t.json": TOOLS},
            ["s/a", "s/b", "s/t.json"],
        ),
    ],
)
def test_what_a_bare_init_finds(tmp_path, files, sources):
    found = discover_sources(write(tmp_path, files))
    assert [path.relative_to(tmp_path).as_posix() for path in found] == sources


def test_a_folder_of_schemas_gets_models_a_release_and_a_gate(tmp_path, run, check):
    write(tmp_path, {"schemas/order.json": order(), **NOISE})
    run("init")
    assert (find_project().models / "schemas/__init__.py").exists()
    assert check()["baselines"] == [{"contract": "schemas", "kind": "release", "name": "0.1.0"}]
    write(tmp_path, {"schemas/order.json": order(1)})
    assert check("--update", status=1)["verdict"] == "breaking"
    assert "is set up here" in run("init", status=2)


def test_a_monorepo_gets_a_contract_for_each_package(tmp_path, run):
    files = {".gitignore": "out", "out/order.json": order()}
    for package in ("packages/shop", "packages/users"):
        files |= {f"{package}/package.json": {}, f"{package}/schemas/order.json": order()}
    commit(write(tmp_path, files))
    run("init")
    assert list(find_project().contracts) == ["shop-schemas", "users-schemas"]


def test_init_adds_to_pyproject_and_keeps_its_comments(tmp_path, run):
    text = '# ours\n[project]\nname = "x"\n\n[tool.stipula]\nchangelog = "log"\n\n[tool.z]\na = 1\n'
    write(tmp_path, {"pyproject.toml": text, "orders/schema.json": order()})
    run("init", "orders/schema.json")
    assert list(find_project().contracts) == ["orders"]
    assert set(text.split("\n")) <= set((tmp_path / "pyproject.toml").read_text().split("\n"))
    assert "--name" in run("init", "orders/schema.json", status=2)


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        (NOISE, (), "found no JSON Schema"),
        ({"api.yaml": "openapi: 4.0.0\npaths: {}"}, (), "has the version '4.0.0'"),
        ({"api.yaml": "openapi: 3.0.3\npaths: {"}, (), "api.yaml:2"),
        ({"s/a.json": '{"properties": {},}'}, (), "s/a.json:1:18: JSON allows no trailing comma"),
        ({"s/a.json": order(x={"$ref": "gone.json"})}, (), "leads nowhere"),
        (
            {"s/a.json": order(), "docs/changelog/s.md": "mine", "docs/schema-changelog/s.md": ""},
            (),
            "in the way",
        ),
        ({}, ("--", sys.executable, "-c", "import sys; sys.exit('no key')"), "no key"),
    ],
)
def test_a_failed_init_leaves_nothing(tmp_path, run, files, arguments, cause):
    before = contents(write(tmp_path, files))
    assert cause in run("init", *arguments, status=2)
    assert contents(tmp_path) == before


def test_a_live_server_that_drifts(tmp_path, repository, run, check):
    server = tmp_path / "server.py"
    shutil.copy(repository / "examples/shop_server.py", server)
    run("init", "--", sys.executable, server.name)
    server.write_text(server.read_text().replace("le=100", "le=50"))
    report = check(status=1)
    assert [problem["rule"] for problem in report["problems"]] == ["live-drift"]
    [finding] = report["findings"]
    assert finding["witness"]["value"]["quantity"] > 50
    run("accept", finding["id"], "--reason", "Stock is low.")
    assert check("--update")["findings"][0]["id"] == finding["id"]


def test_an_update_keeps_what_is_ignored_and_mends_a_conflict(tmp_path, run, check):
    def serve(tools, file):
        lists = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools]}
        write(tmp_path, {"lists.json": lists | {"resources": [{"name": "f", "uri": file}]}})

    serve("a", "file:///monday")
    run("init", "--", sys.executable, "-c", LISTING_SERVER)
    with (tmp_path / "stipula.toml").open("a") as file:
        file.write('ignore = ["/resources"]')
    serve("ab", "file:///tuesday")
    assert [finding["rule"] for finding in check("--update")["findings"]] == ["subject-added"]
    source = tmp_path / "contracts/tools/tools.json"
    source.write_text(f"<<<<<<< HEAD\n{source.read_text()}")
    serve("ab", "file:///monday")
    check("--update")


def test_a_server_that_lists_nothing_breaks_and_keeps_its_snapshot(tmp_path, run, check):
    write(tmp_path, {"lists.json": TOOLS | {"resources": []}})
    run("init", "--", sys.executable, "-c", LISTING_SERVER)
    before = contents(write(tmp_path, {"lists.json": {"tools": [], "resources": []}}))
    assert check("--update", status=1)["verdict"] == "breaking"
    assert contents(tmp_path) == before


def test_names_keep_the_letters_under_accents(tmp_path, run, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "üser", {"ördér.json": order()}))
    run("init", "ördér.json")
    assert (find_project().models.name, *find_project().contracts) == ("user_models", "order")


def test_init_avoids_the_teams_changelog_and_tells_what_git_ignores(tmp_path, stipula_cli):
    files = {"s/a.json": order(), "docs/changelog/index.md": "mine", ".gitignore": "[Rr]eleases/"}
    commit(write(tmp_path, files))
    assert "git ignores contracts/s/releases" in stipula_cli("init").stderr
    assert find_project(tmp_path).changelog == tmp_path / "docs/schema-changelog"
