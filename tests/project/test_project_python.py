"""Which Python runs a project's code when Stipula is installed apart from it."""

import os
import sys
import venv
from pathlib import Path

import pytest

from tests.scratch import write

APPLICATION = "from fastapi import FastAPI\napp = FastAPI()\napp.get('/ping')(lambda: 1)\n"
SERVER = """\
from mcp.server.mcpserver import MCPServer
server = MCPServer("acme")
@server.tool()
def ping() -> str:
    return "pong"
server.run()
"""


def make_environment(folder, *, has_dependencies):
    venv.create(folder, symlinks=True)
    if has_dependencies:
        [packages] = folder.glob("lib/*/site-packages")
        (packages / "ours.pth").write_text("\n".join(sys.path))
    return folder / "bin"


@pytest.fixture
def hook(tmp_path_factory, monkeypatch):
    """Stands where pre-commit puts a hook: in a bare environment that comes first on PATH."""
    programs = make_environment(tmp_path_factory.mktemp("hook"), has_dependencies=False)
    (programs.parent / ".install_state_v2").touch()
    monkeypatch.setattr(sys, "prefix", str(programs.parent))
    monkeypatch.setattr(sys, "executable", str(programs / "python"))
    monkeypatch.setenv("PATH", str(programs))
    return programs


@pytest.mark.parametrize("place", [".venv", "PATH"])
@pytest.mark.parametrize(
    "server",
    [("--app", "main:app"), pytest.param(("--", "python", "server.py"), marks=pytest.mark.slow)],
)
def test_the_projects_python_is_found(tmp_path, run, hook, monkeypatch, place, server):
    write(tmp_path, {"main.py": APPLICATION, "server.py": SERVER})
    if place == ".venv":
        make_environment(tmp_path / ".venv", has_dependencies=True)
    else:
        programs = make_environment(tmp_path / "elsewhere", has_dependencies=True)
        monkeypatch.setenv("PATH", os.pathsep.join([str(hook), str(programs)]))
    assert "1 subject" in run("init", *server)


def test_a_missing_dependency_names_what_was_tried(tmp_path, run, hook):
    write(tmp_path, {"main.py": APPLICATION})
    programs = make_environment(tmp_path / ".venv", has_dependencies=False)
    message = run("init", "--app", "main:app", status=2)
    assert "No module named 'fastapi'" in message
    assert str(Path(programs, "python")) in message
