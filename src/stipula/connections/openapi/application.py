"""The OpenAPI document of a Python application, taken without serving it."""

import tempfile
from pathlib import Path

from stipula.connections.errors import BadReplyError, ServerTimeoutError, TransportError
from stipula.connections.server import Server
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import read_document
from stipula.processes.command import Command
from stipula.processes.supervisor import run
from stipula.sources.openapi_versions import is_openapi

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


async def import_document(target: str, python: Server) -> JsonObject:
    """Return the document of `target`, which is `module:attribute`.

    That is an object with FastAPI's method `openapi()`, or a function that makes one. Importing it
    runs the user's code, so it happens in a child process of the interpreter `python`.
    """
    with tempfile.TemporaryDirectory(prefix="stipula-app-") as folder:
        output = Path(folder, "openapi.json")
        argv = [*python.argv(), "-c", _SCRIPT, target, str(output)]
        command = Command(
            argv, python.environment(), python.cwd, grace_seconds=0.5, stop_on_overflow=False
        )
        finished = await run(command, python.timeout)
        stderr = python.secrets().hide(finished.stderr)
        last_lines = tuple(stderr.splitlines()[-_STDERR_LINES:])
        if finished.ending == "timed_out":
            late = f"{target} was not ready within {python.timeout:g} s"
            raise ServerTimeoutError(late, last_lines)
        if not finished.succeeded or not output.exists():
            raise TransportError(f"{target} gave no OpenAPI document", last_lines)
        document: JsonObject = read_document(output).data
    if not is_openapi(document):
        raise BadReplyError(f"what {target}.openapi() gives is no OpenAPI document")
    return document
