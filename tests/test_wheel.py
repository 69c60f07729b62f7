"""What users install. The tests marked `install` build fresh environments: `make test-install`."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.oldest_requirements import list_oldest


def succeed(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=repository)
    return next(folder.glob("*.whl"))


@pytest.mark.newest
def test_the_wheel_holds_both_packages_with_all_their_data(repository, wheel):
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in (repository / "src/stipula", repository / "generated/stipula_models")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {"stipula/py.typed", "stipula_models/py.typed"} <= expected
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name
    } == expected


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_we_declare_what_we_import_and_nothing_else(repository):
    files = [path for top in ("src", "generated") for path in (repository / top).rglob("*.py")]
    tops = {module.partition(".")[0] for path in files for module in imported_modules(path)}
    # Only pytest loads our plugin, so it is there then.
    tops -= {*sys.stdlib_module_names, "stipula", "stipula_models", "pytest"}
    providers = packages_distributions()
    pins = list_oldest(repository / "pyproject.toml")
    declared = {canonicalize_name(Requirement(pin).name) for pin in pins}
    used = {"psycopg"}  # SQLAlchemy imports it for us.
    for top in tops:
        providing = declared & set(map(canonicalize_name, providers[top]))
        assert providing, f"{top} is imported and not declared"
        used |= providing
    assert declared == used


def environment(python, folder, *requirements):
    succeed(python, "-m", "venv", folder, cwd=folder.parent)
    succeed(folder / "bin/python", "-m", "pip", "install", *requirements, cwd=folder)
    return folder / "bin"


@pytest.fixture(params=os.environ.get("PYTHONS", "").split() or [sys.executable])
def python(request):
    return request.param


@pytest.mark.install
def test_the_base_install_serves_another_project(python, wheel, repository, tmp_path):
    programs = environment(python, tmp_path / "base", wheel)
    shop = tmp_path / "shop"
    shutil.copytree(repository / "examples/orders", shop / "schemas")
    for arguments in ("init", "regen --check", "check", "lint", "docs -o site"):
        succeed(programs / "stipula", *arguments.split(), cwd=shop)
    report = succeed(programs / "stipula", "diff", "schemas", "schemas", cwd=shop)
    assert "ompatible" in report or "No changes" in report
    target = f'{{"pid": {os.getpid()}}}'
    planning = [programs / "stipula", "call", "plan_automatic_collection", target]
    reply = subprocess.run(planning, cwd=shop, capture_output=True, text=True)
    assert "plan_id" in reply.stdout, reply.stderr

    bare = environment(python, tmp_path / "bare", "pydantic", "jsonschema-rs")
    program = "from shop_models.schemas import Old; print(Old(sku='a').model_dump_json())"
    assert succeed(bare / "python", "-c", program, cwd=shop / "generated") == '{"sku":"a"}\n'


@pytest.mark.install
@pytest.mark.parametrize("neighbour", ["pydantic-ai", "google-adk", "fastmcp", "schemathesis"])
def test_we_hold_no_neighbour_back(neighbour, wheel, tmp_path):
    def resolve(*requirements):
        (tmp_path / "wanted.in").write_text("\n".join(map(str, requirements)))
        uv = [sys.executable, "-m", "uv", "pip", "compile", "--system-certs", "--no-annotate"]
        pins = succeed(*uv, "wanted.in", cwd=tmp_path).splitlines()
        [pin] = [pin for pin in pins if pin.startswith(f"{neighbour}==")]
        return pin

    assert resolve(neighbour, wheel) == resolve(neighbour)


@pytest.mark.install
def test_everything_installs_from_git_and_serves(python, repository, tmp_path):
    url = repository.as_uri().replace("file://", "git+file://localhost")  # old pips need a host
    programs = environment(python, tmp_path / "all", f"stipula[all] @ {url}")
    (tmp_path / "client").mkdir()
    succeed(
        programs / "stipula", "init", "--", programs / "stipula", "serve", cwd=tmp_path / "client"
    )
    assert "classify_workload" in (tmp_path / "client/contracts/tools/tools.json").read_text()
    arguments = '{"backend": "synthetic", "profile": "idle", "interval_seconds": 0}'
    assert "IDLE" in succeed(
        programs / "stipula", "call", "classify_workload", arguments, cwd=tmp_path
    )
    listing = succeed(programs / "stipula", "call", "list_inference_configurations", cwd=tmp_path)
    assert '"ok": true' in listing
