"""Decides what a server's configuration may do, by the options of `stipula workbench`."""

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import MISSING

from stipula.adapters.workbench.targets import (
    holds_credential,
    plain_settings,
    secret_references,
    secrets_of,
    target_of,
)
from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula.secrets.settings import VARIABLE
from stipula.secrets.tokens import looks_plain
from stipula.workbench.refusals import RequestRefused, forbidden, invalid
from stipula_models.workbench import (
    BuiltinServerConfiguration,
    InProcessServerConfiguration,
    ServerConfiguration,
    StdioServerConfiguration,
)

IMPORTED_PREFIX = "IMPORTED_"
"""Starts the name of each secret that was taken out of a client's configuration file."""

_TYPED_PREFIX = "TYPED_"  # The page names a secret so where its user has not.
_HOSTING = (sys.executable, "-P", "-m", "stipula.workbench.hosting")


class ServerPolicy:
    """Children get the SDK's minimal environment, and only `secrets` can be named.

    If there are `servers`, no other can be started or reached. Each is a command line, a URL, or
    the name in an `inproc` or `builtin` configuration.
    """

    def __init__(self, folder: Path, secrets: Iterable[str], servers: Sequence[str]) -> None:
        self.folder = folder.absolute()
        self._servers = [shlex.split(server) for server in servers]
        self._allowed_names = set(secrets)
        self._secret_values = {}
        for name in self._allowed_names:
            if name not in os.environ:
                raise StipulaError(f"the environment variable {name} is not set")
            self._secret_values[name] = os.environ[name]
        self.context = HostContext.minimal(self._secret_values)

    def hold_secret(self, name: str, value: str) -> None:
        """Let configurations name this value too, until the process ends."""
        self.require_unconfined()
        if name in self._allowed_names:
            raise invalid("name", "comes from the workbench's environment, so it takes no value")
        self._secret_values[name] = value

    def require_unconfined(self) -> None:
        """Refuse what could make an allowed command do something else, or could read a file."""
        if self._servers:
            raise forbidden("This is not possible under --allow-server.", "--allow-server")

    def find_target(self, configuration: ServerConfiguration) -> Server:
        """Give what to connect to. A configuration that cannot be used is refused."""
        for name in list_secret_names(configuration):
            if name not in self.context.variables:
                raise _refuse_secret(name)
        if self._servers and _list_words(configuration) not in self._servers:
            raise forbidden("This is none of the servers that are allowed.", "--allow-server")
        for name, value in plain_settings(configuration).items():
            if holds_credential(name, value):
                reason = (
                    f"{name} seems to hold a credential. Give it as a secret, which is not stored"
                )
                raise invalid("configuration", reason)

        if isinstance(configuration, InProcessServerConfiguration):
            # In our own process it would see every variable, and could stall every request.
            folder = self.folder
            if configuration.working_directory is not MISSING:
                folder = folder / configuration.working_directory
            command = (*_HOSTING, configuration.implementation)
            return Server(command=command, cwd=folder, context=self.context)
        try:
            target = target_of(configuration, self.folder, self.context)
        except StipulaError as error:
            raise invalid("configuration", str(error)) from None
        assert isinstance(target, Server)
        return target

    def find_secrets(self, configuration: ServerConfiguration) -> Secrets:
        """Give the secrets that this server is sent, and so may echo."""
        return secrets_of([configuration], self.context) | self.find_target(configuration).secrets()


def list_secret_names(configuration: ServerConfiguration) -> list[str]:
    names = [each.secret.environment_variable for each in secret_references(configuration)]
    names += VARIABLE.findall(getattr(configuration, "endpoint", ""))
    for value in plain_settings(configuration).values():
        names += VARIABLE.findall(value)
    # In a command, any other name may be meant for a shell, and stays as it is.
    if isinstance(configuration, StdioServerConfiguration):
        in_command = VARIABLE.findall(str(configuration.arguments))
        names += [name for name in in_command if name.startswith(IMPORTED_PREFIX)]
    return names


def _refuse_secret(name: str) -> RequestRefused:
    if name.startswith(IMPORTED_PREFIX):
        return forbidden(
            f"The secret {name} came from a client's file, which no longer has this server as it "
            "was then. Import the file again.",
            f"--allow-secret {name}",
        )
    if name.startswith(_TYPED_PREFIX):
        detail = (
            "A secret that was typed in is kept only until the workbench stops. Edit the server, "
            "and enter its value again."
        )
        return forbidden(detail, "--allow-secret")
    # Someone may have pasted the secret itself, and then it must not be repeated.
    if name not in os.environ and not (name.isupper() and looks_plain(name)):
        return forbidden(
            "The workbench has no secret of that name. A secret's name is a variable that was "
            "allowed with --allow-secret, and never the secret itself.",
            "--allow-secret",
        )
    option = f"--allow-secret {name}"
    detail = f"The secret {name} has no value. Enter one, or start the workbench with {option}."
    return forbidden(detail, option)


def _list_words(configuration: ServerConfiguration) -> list[str] | None:
    """Give the words by which --allow-server would name the server, if any could."""
    # In another folder, or with other variables, the same words may start another program.
    if getattr(configuration, "working_directory", MISSING) is not MISSING:
        return None
    if isinstance(configuration, StdioServerConfiguration):
        if plain_settings(configuration):
            return None
        if configuration.arguments is MISSING:
            return [configuration.command]
        return [configuration.command, *configuration.arguments]
    if isinstance(configuration, InProcessServerConfiguration):
        return [configuration.implementation]
    if isinstance(configuration, BuiltinServerConfiguration):
        return [configuration.name]
    return [configuration.endpoint]
