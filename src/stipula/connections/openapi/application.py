"""The OpenAPI document of a Python application, taken without serving it."""

import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.connections.errors import BadReplyError, ServerTimeoutError, TransportError
from stipula.connections.server import Server
from stipula.documents.pointers import Json
from stipula.documents.reading import read_document
from stipula.errors import StipulaError
from stipula.sources.openapi_versions import is_openapi

_TARGET = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_SETTINGS = ("app", "command", "cwd", "env", "timeout")
_STDERR_LINES = 20
# It runs in the application's interpreter, which need not have Stipula.
_SCRIPT = """
import functools, importlib, json, os, sys

sys.path.append(os.path.abspath("src"))
module, _, name = sys.argv[1].partition(":")
app = functools.reduce(getattr, name.split("."), importlib.import_module(module))
if not hasattr(app, "openapi") and type(app).__name__ == "function":
    app = app()
while not hasattr(app, "openapi") and hasattr(app, "app"):
    app = app.app  # wrapped in middleware
if not callable(getattr(app, "openapi", None)):
    sys.exit(sys.argv[1] + " is no FastAPI application: it has no method openapi()")
with open(sys.argv[2], "w") as file:
    json.dump(app.openapi(), file)
os._exit(0)  # whatever threads the import has started
"""


@dataclass(frozen=True)
class Application:
    """An object that has FastAPI's method `openapi()`, or a function that makes one.

    It is imported in a child process, since that runs the user's code.
    """

    target: str
    """`module:attribute`."""
    python: Server
    """The interpreter, with its folder, environment and timeout."""

    @classmethod
    def from_table(cls, table: Mapping[str, Json], root: Path) -> Self:
        for key in table.keys() - _SETTINGS:
            raise StipulaError(f"{key} does not go with app; these do: {', '.join(_SETTINGS[1:])}")
        if not _TARGET.fullmatch(str(table["app"])):
            raise StipulaError("app names a module and an object in it, as in acme.main:app")
        settings = {key: value for key, value in table.items() if key != "app"}
        return cls(table["app"], Server.from_table({"command": [sys.executable]} | settings, root))

    async def document(self) -> dict[str, Json]:
        from stipula.processes.command import Command
        from stipula.processes.supervisor import run

        python = self.python
        added = {name: python.context.expand(text) for name, text in python.env.items()}
        with tempfile.TemporaryDirectory(prefix="stipula-app-") as folder:
            output = Path(folder, "openapi.json")
            argv = [*python.argv(), "-c", _SCRIPT, self.target, str(output)]
            env = {**python.context.inherited, **added}
            command = Command(argv, env, python.cwd, grace_seconds=0.5, stop_on_overflow=False)
            finished = await run(command, python.timeout)
            last = tuple(python.secrets().hide(finished.stderr).splitlines()[-_STDERR_LINES:])
            if finished.ending == "timed_out":
                raise ServerTimeoutError(f"{self} was not ready within {python.timeout:g} s", last)
            if not finished.succeeded or not output.exists():
                raise TransportError(f"{self} gave no OpenAPI document", last)
            document: dict[str, Json] = read_document(output).data
        if not is_openapi(document):
            raise BadReplyError(f"what {self}.openapi() gives is no OpenAPI document")
        return document

    def __str__(self) -> str:
        return self.target


def server_from_table(table: Mapping[str, Json], root: Path) -> Server | Application:
    return (Application if "app" in table else Server).from_table(table, root)
