"""What the operator lets a server's configuration do."""

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import MISSING

from stipula.adapters.workbench.targets import secret_references, secrets_of, target_of
from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula.secrets.settings import VARIABLE
from stipula.workbench.refusals import forbidden, invalid
from stipula_models.workbench import (
    BuiltinServerConfiguration,
    InProcessServerConfiguration,
    ServerConfiguration,
    StdioServerConfiguration,
)

_HOSTING = (sys.executable, "-P", "-m", "stipula.workbench.hosting")


class ServerPolicy:
    """Children get the SDK's minimal environment, and only `secrets` can be named.

    If there are `servers`, no other can be started or reached. Each is a command line, a URL, or
    the name in an `inproc` or `builtin` configuration.
    """

    def __init__(self, folder: Path, secrets: Iterable[str], servers: Sequence[str]) -> None:
        self._folder = folder
        self._servers = [shlex.split(server) for server in servers]
        try:
            self._context = HostContext.minimal({name: os.environ[name] for name in secrets})
        except KeyError as name:
            raise StipulaError(f"the environment variable {name.args[0]} is not set") from None

    def target(self, configuration: ServerConfiguration) -> Server:
        """What to connect to. A configuration that cannot be used is refused."""
        named = [each.secret.environment_variable for each in secret_references(configuration)]
        for name in [*named, *VARIABLE.findall(getattr(configuration, "endpoint", ""))]:
            if name not in self._context.variables:
                option = f"--allow-secret {name}"
                raise forbidden(f"The workbench was not started with {option}.", option)
        if self._servers and _words(configuration) not in self._servers:
            raise forbidden("This is none of the servers that are allowed.", "--allow-server")
        try:
            if isinstance(configuration, InProcessServerConfiguration):
                # In our own process it would see every variable, and could stall every session.
                command = (*_HOSTING, configuration.implementation)
                return Server(command=command, cwd=self._folder, context=self._context)
            target = target_of(configuration, self._folder, self._context)
        except StipulaError as error:
            raise invalid("configuration", str(error)) from None
        assert isinstance(target, Server)
        return target

    def secrets(self, configurations: Iterable[ServerConfiguration]) -> Secrets:
        """What these servers are sent, and so may echo."""
        found = Secrets({})
        for each in configurations:
            found |= secrets_of([each], self._context) | self.target(each).secrets()
        return found


def _words(configuration: ServerConfiguration) -> list[str] | None:
    match configuration:
        case StdioServerConfiguration(command=command, arguments=arguments):
            if configuration.working_directory is not MISSING:
                return None  # In another folder, the same words may start another program.
            return [command, *([] if arguments is MISSING else arguments)]
        case InProcessServerConfiguration():
            return [configuration.implementation]
        case BuiltinServerConfiguration():
            return [configuration.name]
    return [configuration.endpoint]
