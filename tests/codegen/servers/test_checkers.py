"""Generated services pass ruff, mypy and pyright, which point at each method that does not fit."""

import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.check_vendor_services import check_document
from tests.codegen.clients import test_wire
from tests.codegen.packages import models_root
from tests.codegen.servers import shelter, test_mcp
from tests.published_servers import node_program

USE = """
from collections.abc import AsyncIterator, Iterator

from pydantic import MISSING
from {shelter} import Pet, Problem, Ticket
from {shelter}.service import AddPetReply201, File, GetPetError404, Reply, Service, create_app
from {sums} import AddOutput
from {sums}.service import Service as Tools


class Fitting(Service):
    def authenticate_oauth(self, *, token: str, scopes: list[str]) -> bool: return False
    async def list_pets(
        self, *, limit: int, tag: list[str] | MISSING, x_trace: str | MISSING = "none"
    ) -> list[Pet]: return []
    def add_pet(self, *, body: Pet) -> AddPetReply201 | Ticket:
        return AddPetReply201(body, location="/")
    async def get_pet(self, *, name: str) -> Reply[Pet]:
        raise GetPetError404(Problem(code=1, message=""))
    def upload(self, *, photo: File, scans: list[File] | MISSING, size: int | MISSING) -> None: ...
    async def download(self) -> AsyncIterator[bytes]: yield b""


class Unfitting(Service):
    def authenticate_oauth(self, *, token: str) -> bool: return False  # wrong
    def list_pets(self, *, limit: int, tag: list[str], x_trace: str) -> list[Pet]:  # wrong
        raise GetPetError404(Pet(name="a"))  # wrong
    def add_pet(self, *, body: Pet) -> Pet: return body  # wrong
    async def get_pet(self, *, name: str, gone: int) -> Pet: return Pet(name=name)  # wrong
    def download(self) -> Iterator[int]: yield 1  # wrong


class Sums(Tools):
    async def add(self, *, first_term: int, second: int) -> AddOutput: return AddOutput(sum=1)
    def prompt_add(self, *, who: str) -> str: return who  # wrong


AddPetReply201(Pet(name="a"))  # wrong
create_app(Fitting())  # wrong
"""
WRONG = {("use.py", n) for n, line in enumerate(USE.split("\n"), 1) if "# wrong" in line}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A models root, with `use.py` beside it."""
    folder = tmp_path_factory.mktemp("checked")
    with models_root(folder) as build:
        build(test_wire.DOCUMENT, service=True)  # Its names and texts are hostile.
        packages = {
            "shelter": build(shelter.DOCUMENT, service=True),
            "sums": build(test_mcp.LISTING, service=True),
        }
    (folder / "use.py").write_text(USE.format(**{k: v.__name__ for k, v in packages.items()}))
    return Path(packages["sums"].__file__).parents[1]


def output(root, *command):
    return subprocess.run(command, cwd=root.parent, capture_output=True, text=True).stdout


def test_ruff(root, repository):
    ruff = [sys.executable, "-m", "ruff", "check", "--no-cache", root]
    for settings in (["--isolated"], ["--config", repository / "pyproject.toml"]):
        assert output(root, *ruff, *settings) == "All checks passed!\n"


@pytest.mark.slow
def test_mypy(root, repository):
    options = ["--strict", "--output=json", f"--cache-dir={repository / '.mypy_cache'}"]
    lines = output(root, sys.executable, "-m", "mypy", *options, root, "use.py").splitlines()
    errors = [each for each in map(json.loads, lines) if each["severity"] == "error"]
    assert {(each["file"], each["line"]) for each in errors} == WRONG, errors


@pytest.mark.slow
def test_pyright(root):
    pyright = node_program("pyright", "1.1.414", "index.js")
    text = output(root, *pyright, "--outputjson", "--pythonpath", sys.executable, ".")
    errors = [x for x in json.loads(text)["generalDiagnostics"] if x["severity"] == "error"]
    places = {(Path(each["file"]).name, each["range"]["start"]["line"] + 1) for each in errors}
    assert places == WRONG, errors


@pytest.mark.slow
def test_twilios_service_type_checks_and_answers_each_call(shared_data, tmp_path, monkeypatch):
    with lzma.open(shared_data / "openapi/twilio.jsonl.xz") as pairs:
        (tmp_path / "twilio.json").write_text(json.dumps(json.loads(next(pairs))["new"]))
    monkeypatch.syspath_prepend(tmp_path)
    assert check_document(tmp_path / "twilio.json", tmp_path / "twilio_service")
