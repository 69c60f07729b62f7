"""Runs the emitter. Importing a project runs its code, so that happens in a child process."""

import inspect
import tempfile
from pathlib import Path
from typing import Literal

from stipula.connections.errors import ServerTimeoutError, TransportError
from stipula.connections.importing import emitter
from stipula.connections.importing.interpreters import list_interpreters
from stipula.connections.server import Server
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import read_document
from stipula.processes.command import Command
from stipula.processes.supervisor import run

Kind = Literal["application", "models"]

_NOUNS = {"application": "OpenAPI document", "models": "schemas"}
_STDERR_LINES = 20


async def import_contract(
    kind: Kind, target: str, python: Server, *, chooses_python: bool
) -> JsonObject:
    """Return the contract of `target`. `python` has the folder, variables and timeout.

    With `chooses_python`, its command is not used. The project's likely interpreters are tried
    instead, until one has every module that `target` imports.
    """
    environment = python.environment()
    commands = [python.argv()]
    if chooses_python:
        folder = (python.cwd or Path.cwd()).absolute()
        commands = [[interpreter] for interpreter in list_interpreters(folder, environment)]

    failures = []
    with tempfile.TemporaryDirectory(prefix="stipula-import-") as scratch:
        output = Path(scratch, "contract.json")
        for command in commands:
            argv = [*command, "-c", inspect.getsource(emitter), kind, target, str(output)]
            child = Command(
                argv, environment, python.cwd, grace_seconds=0.5, stop_on_overflow=False
            )
            finished = await run(child, python.timeout)
            if finished.succeeded and output.exists():
                contract: JsonObject = read_document(output).data
                return contract

            stderr = python.secrets().hide(finished.stderr)
            last_lines = tuple(stderr.splitlines()[-_STDERR_LINES:])
            if finished.ending == "timed_out":
                late = f"{target} was not ready within {python.timeout:g} s"
                raise ServerTimeoutError(late, last_lines)
            if finished.returncode != emitter.MISSING_MODULE_STATUS:
                raise TransportError(f"{target} gave no {_NOUNS[kind]}", last_lines)
            failures.append(last_lines)

    tried = " or ".join(command[0] for command in commands)
    message = (
        f"{target} gave no {_NOUNS[kind]}, because a module is missing from {tried}; install the "
        "project's dependencies, or name its Python as the server's `command`"
    )
    raise TransportError(message, failures[0])
