"""What users install. The tests marked `install` build fresh environments: `make test-install`."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest


def succeed(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=repository)
    return next(folder.glob("*.whl"))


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
