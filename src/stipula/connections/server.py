"""Holds the settings by which a server is reached."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from stipula.connections.context import HostContext
from stipula.connections.oauth.saved import without_credentials
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula.secrets.names import is_secret_parameter
from stipula.secrets.settings import VARIABLE

Transport = Literal["stdio", "streamable_http", "sse"]

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISION = "2026-07-28"
REVISIONS = (*HANDSHAKE_REVISIONS, STATELESS_REVISION)

DEFAULT_TIMEOUT = 30.0

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_URL_PARAMETER = re.compile(r"[?&]([^=&#]+)=([^&#]+)")
_URL_PASSWORD = re.compile(r"//[^/?#:]*:([^/?#]*)@")


@dataclass(frozen=True)
class Server:
    """The settings of a server: a command to start, or a URL.

    `${NAME}` stands for a variable of the context. It is read on connecting, and its value is a
    secret.
    """

    command: tuple[str, ...] = ()
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    transport: Transport | None = None
    """Without one, a URL is tried as Streamable HTTP and then as SSE."""
    timeout: float = DEFAULT_TIMEOUT
    protocol: str | None = None
    """The revision to ask for. Without one, the newest that the server has."""
    # The fields below are no settings of a `server` table, which `compare=False` marks.
    context: HostContext = field(default_factory=HostContext.of_process, repr=False, compare=False)
    name: str = field(default="", compare=False)
    """What messages call it, where its command or URL may hold credentials."""
    known_secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Values that are written into its settings, each with its placeholder."""
    plain_headers: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of the headers whose values are no secrets."""

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise StipulaError("a server needs either a command or a URL")
        if self.url:
            self._check_url_settings(self.url)
        elif self.headers:
            raise StipulaError("headers go with a URL; pass values to a command in its environment")
        elif self.transport not in (None, "stdio"):
            raise StipulaError("this server's transport must be stdio")
        if self.protocol not in (None, *REVISIONS):
            raise StipulaError(f"the protocol revision must be one of {', '.join(REVISIONS)}")
        if not self.timeout > 0:
            raise StipulaError("the timeout must be more than 0 seconds")

    def _check_url_settings(self, url: str) -> None:
        if self.env or self.cwd:
            raise StipulaError("env and cwd go with a command, not with a URL")
        if not url.lower().startswith(("http://", "https://", "${")):
            raise StipulaError("a server's URL starts with http:// or https://")
        if not all(_HEADER_NAME.fullmatch(name) for name in self.headers):
            raise StipulaError("a header's name holds a character that HTTP does not allow")
        if self.transport not in (None, "streamable_http", "sse"):
            raise StipulaError("this server's transport must be streamable_http or sse")

    @classmethod
    def from_table(cls, table: Mapping[str, Any], root: Path) -> Self:
        """Read a `server` table of the configuration. A command runs in `root`, or in its `cwd`."""
        known = [entry.name for entry in fields(cls) if entry.compare]
        for key in table:
            if key not in known:
                raise StipulaError(f"a server has no setting {key!r}; it has {', '.join(known)}")
        for name, value in table.get("headers", {}).items():
            if not VARIABLE.search(value):
                raise StipulaError(
                    f"the header {name} must take its value from an environment variable, "
                    "as in 'Bearer ${TOKEN}' (in a shell, keep the single quotes)"
                )
        if isinstance(table.get("command"), str):
            raise StipulaError('a command is a list of words, as in ["python", "server.py"]')
        settings = dict(table)
        settings["command"] = tuple(str(word) for word in table.get("command", ()))
        if settings["command"] or "cwd" in table:
            settings["cwd"] = root / table.get("cwd", "")
        return cls(**settings)

    def expanded_url(self) -> str:
        """Return the URL with its variables replaced. It may hold secrets, unlike `str(self)`."""
        return self.context.expand(self.url or "")

    def environment(self) -> dict[str, str]:
        """Return all the variables that the command is started with."""
        own = {name: self.context.expand(template) for name, template in self.env.items()}
        return {**self.context.inherited, **own}

    def argv(self) -> list[str]:
        """Return the command with its variables replaced."""
        variables = self._read_command_variables()

        def expand(reference: re.Match[str]) -> str:
            return variables.get(reference[1], reference[0])

        return [VARIABLE.sub(expand, word) for word in self.command]

    def _read_command_variables(self) -> dict[str, str]:
        """Return the value of each variable that the command refers to.

        One that is unset, or that `env` sets, may be meant for a shell. It is left out, and so
        stays as typed.
        """
        variables = {}
        for name in VARIABLE.findall(" ".join(self.command)):
            if name in self.context.variables and name not in self.env:
                variables[name] = self.context.variables[name]
        return variables

    def secrets(self) -> Secrets:
        """Return what hides the values of headers and variables, and a URL's credentials."""
        expand = self.context.expand
        names = set(self._read_command_variables())
        for template in (*self.env.values(), *self.headers.values(), self.url or ""):
            names.update(VARIABLE.findall(template))
        references = [f"${{{name}}}" for name in sorted(names)]
        placeholders = {expand(reference): reference for reference in references}
        for password in _URL_PASSWORD.findall(self.expanded_url()):
            placeholders.setdefault(password, "<password>")
        for name, value in _URL_PARAMETER.findall(self.expanded_url()):
            if is_secret_parameter(name):
                placeholders.setdefault(value, f"<{name}>")
        for name, template in self.headers.items():
            if name in self.plain_headers:
                continue
            value = expand(template).strip()
            placeholders.setdefault(value, f"<{name}>")
            # A server may echo the credentials without the scheme, such as Bearer, before them.
            placeholders.setdefault(value.rpartition(" ")[2], f"<{name}>")
        return Secrets({**placeholders, **self.known_secrets})

    def __str__(self) -> str:
        return self.name or without_credentials(self.url or "") or shlex.join(self.command)
