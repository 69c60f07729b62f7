import json
import shutil
import subprocess

import pytest

from stipula import load
from stipula.documents.document import Place
from stipula.documents.git import GitRevision
from stipula.errors import InputError, Location
from stipula.sources.typespec.emitted import emitted_file, read_typespec
from stipula.sources.typespec.toolchain import pinned_modules

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("npm")), reason="Node.js and npm are not on PATH"
)


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def listing(folder):
    return sorted(path for path in folder.rglob("*") if ".git" not in path.parts)


def error_of(folder, text):
    write(folder, {"main.tsp": text})
    with pytest.raises(InputError) as raised:
        read_typespec(folder / "main.tsp")
    return raised.value


@pytest.fixture
def stored(tmp_path, repository, monkeypatch):
    """A project whose bundle was emitted in format 1, on a machine without Node."""
    shutil.copytree(repository / "tests/sources/typespec/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", "")
    return tmp_path / "main.tsp"


@needs_node
@pytest.mark.slow
def test_the_committed_workbench_bundle_is_what_the_compiler_emits(tmp_path, repository):
    contract = repository / "contracts/workbench"
    shutil.copytree(contract, tmp_path / "copy", ignore=shutil.ignore_patterns("*.json"))
    target, text = emitted_file(tmp_path / "copy/main.tsp")
    assert not target.exists()
    assert text == (contract / target.name).read_text(encoding="utf-8")


@needs_node
def test_an_old_revision_compiles_once_with_its_own_configuration(tmp_path, monkeypatch):
    write(
        tmp_path,
        {
            "base.yaml": "options:\n  '@typespec/openapi3': {seal-object-schemas: true}\n",
            "tspconfig.yaml": "extends: base.yaml\nemit: ['@typespec/openapi3', a-client]\n",
            "für alle/money.tsp": "namespace Shop;\n\nmodel Money {\n  cents: int32;\n}\n",
            "api/main.tsp": 'import "@typespec/http";\nimport "../für alle/money.tsp";\n'
            "@service namespace Shop;\nmodel Order { total: Money }\nop read(): Order;\n",
        },
    )
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True)
    shutil.rmtree(tmp_path / "für alle")
    before = listing(tmp_path)
    revision = GitRevision.merge_base(tmp_path, "HEAD")

    document = read_typespec(tmp_path / "api/main.tsp", revision)

    assert (document.data["openapi"], list(document.data["paths"])) == ("3.1.0", ["/"])
    order = document.data["components"]["schemas"]["Order"]
    assert order["properties"]["total"] == {"$ref": "#/components/schemas/Money"}
    assert order["unevaluatedProperties"] == {"not": {}}
    location = Place(document, "/components/schemas/Money/properties/cents/type").location()
    assert (location.file.endswith("für alle/money.tsp"), location.line) == (True, 4)
    assert Place(document, "/paths/~1/get/responses").location().line == 5
    assert listing(tmp_path) == before
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert read_typespec(tmp_path / "api/main.tsp", revision).data == document.data


@needs_node
def test_a_json_schema_project_uses_its_own_libraries_and_notices_their_edits(
    tmp_path, monkeypatch
):
    write(
        tmp_path,
        {
            "tspconfig.yaml": "emit: ['@typespec/json-schema']\n"
            "options:\n  '@typespec/json-schema': {bundleId: all.yaml, int64-strategy: number}\n",
            "library/package.json": '{"name": "units", "tspMain": "main.tsp"}',
            "library/main.tsp": "model Weight { grams: int64 }",
            "main.tsp": 'import "@typespec/json-schema";\nimport "units";\nusing JsonSchema;\n'
            '@jsonSchema @baseUri("https://shop.example/") namespace Shop;\n'
            'model Parcel { weight: Weight; label: Label }\n@id("tag") model Label { x: string }',
        },
    )
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/units").symlink_to(tmp_path / "library")
    (tmp_path / "node_modules/@typespec").symlink_to(pinned_modules(Location("")) / "@typespec")

    definitions = read_typespec(tmp_path / "main.tsp").data["$defs"]

    assert list(definitions) == ["Label", "Parcel", "Weight"]
    assert definitions["Parcel"]["properties"] == {
        "weight": {"$ref": "#/$defs/Weight"},
        "label": {"$ref": "#/$defs/Label"},
    }
    assert definitions["Weight"]["properties"]["grams"]["type"] == "integer"
    write(tmp_path, {"library/main.tsp": "model Weight { grams: string }"})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs node"):
        read_typespec(tmp_path / "main.tsp")


@needs_node
def test_operations_are_subjects_even_without_a_named_type(tmp_path):
    source = 'import "@typespec/http";\nusing Http;\n@service namespace Shop;\n'
    write(tmp_path, {"main.tsp": source + '@route("/stock") op count(@path sku: string): int32;'})
    (operation,) = load(tmp_path).subjects.values()
    assert (operation.name, operation.place.location().line) == ("GET /stock/{sku}", 4)
    assert list(operation.schemas) == ["path sku", "200 text/plain"]


@needs_node
def test_compiler_errors_name_the_users_files(tmp_path):
    write(tmp_path, {"part.tsp": "\nmodel A { b: Absent; c: Gone }"})
    error = error_of(tmp_path, 'import "./part.tsp";')
    assert error.location == Location((tmp_path / "part.tsp").as_posix(), 2, 14)
    assert "Absent" in error.reason
    assert "part.tsp:2:25: Unknown identifier Gone" in error.reason


@needs_node
def test_several_versions_are_refused_at_the_decorator(tmp_path):
    error = error_of(
        tmp_path,
        'import "@typespec/versioning";\n@service\n@Versioning.versioned(Versions)\n'
        "namespace Shop;\nenum Versions { v1, v2 }\n",
    )
    assert error.location.line == 3
    assert "several versions at once (v1, v2)" in error.reason


@needs_node
def test_a_source_without_types_is_refused(tmp_path):
    assert "compiles to no schemas" in error_of(tmp_path, "namespace Empty;").reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_bundle_needs_no_node_however_the_files_were_saved(stored, encoding):
    committed = stored.with_name("main.emitted.json").read_text(encoding="utf-8")
    for path in stored.parent.iterdir():
        path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    document = read_typespec(stored)
    assert document.data["$defs"]["Order"]["required"] == ["id"]
    assert Place(document, "/$defs/Order").location().line == 4
    assert emitted_file(stored)[1] == committed


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("main.tsp", "id:", "key:"),
        ("id.tsp", "string", "int32"),
        ("tspconfig.yaml", "true", "false"),
        ("main.emitted.json", '"string"', '"number"'),
        ("main.emitted.json", '"bundle"', "<<<<<<< HEAD"),
    ],
)
def test_any_edit_makes_the_stored_bundle_stale(stored, name, old, new):
    path = stored.with_name(name)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"needs (node|npm), which is not on PATH"):
        read_typespec(stored)


def test_a_newer_format_is_refused(stored):
    path = stored.with_name("main.emitted.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 2}))
    for read in (read_typespec, emitted_file):
        with pytest.raises(InputError, match="has format 2"):
            read(stored)


def test_a_foreign_file_is_not_claimed(stored):
    stored.with_name("main.emitted.json").write_text('{"mine": true}')
    with pytest.raises(InputError, match="was not made by Stipula"):
        emitted_file(stored)
