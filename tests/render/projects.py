"""A small real project, for the tests that run `stipula check`."""

import json

CONFIGURATION = """\
[contracts.tools]
source = "tools.json"
version = "1.0.0"
models = false
"""


def write_tools(folder, **schema):
    tool = {"name": "search", "inputSchema": {"type": "object", **schema}}
    (folder / "tools.json").write_text(json.dumps({"tools": [tool]}, indent=2))


def make_project(folder, stipula_cli):
    """A project whose one tool is unchanged since its release."""
    folder.mkdir(exist_ok=True)
    (folder / "stipula.toml").write_text(CONFIGURATION)
    write_tools(folder)
    released = stipula_cli("release", "tools", "1.0.0", cwd=folder)
    assert released.returncode == 0, released.stderr
    return folder
