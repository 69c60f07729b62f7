"""Generated packages pass ruff, mypy and pyright, and their misuse does not."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from stipula.codegen import modules
from tests.codegen.clients import pet_shop
from tests.codegen.clients.test_wire import DOCUMENT
from tests.codegen.packages import models_root, obj, ref
from tests.codegen.test_hostile import CODE, HOSTILE
from tests.codegen.test_native import BILL, EVENT
from tests.published_servers import node_program

OPTIONS = obj(userId={"type": "integer", "default": 1.0}, a={"type": ["string", "null"]})
RUN = {"name": "run", "inputSchema": obj(options=ref("Options")) | {"$defs": {"Options": OPTIONS}}}
CIRCLE = {
    "Box": obj(item=ref("Item")),
    "Item": {"anyOf": [ref("Box"), {"type": "integer"}, ref("Items")], "description": "One."},
    "Items": {"type": "array", "items": ref("Item")},
}
LARGE = CIRCLE | {f"Box{number}": obj(**{f"p{number}": ref("Item")}) for number in range(3)}
USE = """
from datetime import date

from {event} import Colour, Model
from {large} import Box1
from {run} import RunInput
from {run}.definitions import Options
from {shop} import Pet
from {shop}.client import AsyncClient, Client, GetPetError404
from {tools}.client import Client as Tools
from {wire}.client import Client as Wire

RunInput(options=Options(user_id=2))
Options(user_id="two")  # wrong
Model(date=date(2026, 1, 2), colour=Colour.RED)
Model(date=5)  # wrong
Box1(p1=[[1]])
Box1(p1=[["one"]])  # wrong

async def main(api: Client, waiting: AsyncClient, wire: Wire, tools: Tools) -> None:
    try:
        pets: list[Pet] = [api.get_pet(name="a"), *await waiting.list_pets(limit=1)]
    except GetPetError404 as error:
        detail: str = error.body.detail
    total: int = (await tools.add(first_term=1, second_term=2)).total_sum
    numbers: list[int] = [item.n for item in wire.lines_stream()]
    api.get_pet(name=1)  # wrong
    await tools.add(second_term=1)  # wrong
"""
WRONG = [("use.py", n) for n, line in enumerate(USE.split("\n"), 1) if "# wrong" in line]


@pytest.fixture(scope="module")
def root(tmp_path_factory, repository):
    """A models root, with `use.py` beside it."""
    folder = tmp_path_factory.mktemp("checked")
    with models_root(folder) as build:
        build(HOSTILE, credit=CODE)
        build(True)
        build({"$defs": CIRCLE})
        build(BILL, types="native")
        packages = {
            "event": build(EVENT, types="native"),
            "run": build([RUN]),
            "shop": build(pet_shop.app.openapi(), client=True, types="native"),
            "tools": build(repository / "tests/adapters/serve/toy.yaml", client=True),
            "wire": build(DOCUMENT, client=True),
        }
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(modules, "_MOST_ATTRIBUTES_AT_IMPORT", 0)
            packages["large"] = build({"$defs": LARGE})
    large = Path(packages["large"].__file__)
    assert large.with_name("_types").is_dir()
    (folder / "use.py").write_text(USE.format(**{k: v.__name__ for k, v in packages.items()}))
    return large.parent.parent


def output(root, *command):
    return subprocess.run(command, cwd=root.parent, capture_output=True, text=True).stdout


def test_ruff(root, repository):
    ruff = [sys.executable, "-m", "ruff", "check", "--no-cache", root]
    for settings in (["--isolated"], ["--config", repository / "pyproject.toml"]):
        assert output(root, *ruff, *settings) == "All checks passed!\n"


def test_mypy(root, repository):
    options = ["--strict", "--output=json", f"--cache-dir={repository / '.mypy_cache'}"]
    lines = output(root, sys.executable, "-m", "mypy", *options, root, "use.py").splitlines()
    errors = [each for each in map(json.loads, lines) if each["severity"] == "error"]
    assert [(each["file"], each["line"]) for each in errors] == WRONG, errors


@pytest.mark.slow
def test_pyright(root):
    pyright = node_program("pyright", "1.1.414", "index.js")
    text = output(root, *pyright, "--outputjson", "--pythonpath", sys.executable, ".")
    errors = [
        each for each in json.loads(text)["generalDiagnostics"] if each["severity"] == "error"
    ]
    places = [(Path(each["file"]).name, each["range"]["start"]["line"] + 1) for each in errors]
    assert places == WRONG, errors
