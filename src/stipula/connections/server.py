"""How to reach a server."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, Self

from stipula.connections.context import HostContext
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets
from stipula.secrets.settings import VARIABLE

Transport = Literal["stdio", "streamable_http", "sse"]

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISION = "2026-07-28"
REVISIONS = (*HANDSHAKE_REVISIONS, STATELESS_REVISION)

DEFAULT_TIMEOUT = 30.0

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_URL_PASSWORD = re.compile(r"//[^/?#:]*:([^/?#]*)@")
_URL_CREDENTIALS = re.compile(r"(?<=//)[^/?#]*@|[?#].*", re.DOTALL)


@dataclass(frozen=True)
class Server:
    """A command to start, or a URL.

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
    context: HostContext = field(default_factory=HostContext.of_process, repr=False, compare=False)
    name: str = field(default="", compare=False)
    """What messages call it, where its command or URL may hold credentials."""
    known_secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Values that are written into its settings, each with its placeholder."""

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise StipulaError(fault)

    def _fault(self) -> str | None:
        transports = ["stdio"] if self.command else ["streamable_http", "sse"]
        if bool(self.command) == bool(self.url):
            return "a server needs either a command or a URL"
        if self.command and self.headers:
            return "headers go with a URL; pass values to a command in its environment"
        if self.url and (self.env or self.cwd):
            return "env and cwd go with a command, not with a URL"
        if self.url and not self.url.lower().startswith(("http://", "https://", "${")):
            return "a server's URL starts with http:// or https://"
        if not all(map(_HEADER_NAME.fullmatch, self.headers)):
            return "a header's name holds a character that HTTP does not allow"
        if self.transport not in (None, *transports):
            return f"this server's transport must be {' or '.join(transports)}"
        if self.protocol not in (None, *REVISIONS):
            return f"the protocol revision must be one of {', '.join(REVISIONS)}"
        if not self.timeout > 0:
            return "the timeout must be more than 0 seconds"
        return None

    @classmethod
    def from_table(cls, table: Mapping[str, Json], root: Path) -> Self:
        """From the configuration's `server` table. A command runs in `root`, or `cwd` from it."""
        known = [entry.name for entry in fields(cls) if entry.compare]
        for key in table.keys() - known:
            raise StipulaError(f"a server has no setting {key!r}; it has {', '.join(known)}")
        for name, value in table.get("headers", {}).items():
            if not VARIABLE.search(value):
                raise StipulaError(
                    f"the header {name} must take its value from an environment variable, "
                    "as in 'Bearer ${TOKEN}' (in a shell, keep the single quotes)"
                )
        if isinstance(table.get("command"), str):
            raise StipulaError('a command is a list of words, as in ["python", "server.py"]')
        settings = {**table, "command": tuple(map(str, table.get("command", ())))}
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
        return [
            VARIABLE.sub(lambda found: self._command_variables.get(found[1], found[0]), word)
            for word in self.command
        ]

    @property
    def _command_variables(self) -> dict[str, str]:
        """Those that are unset, or that `env` sets, may be meant for a shell, and stay as typed."""
        names = set(VARIABLE.findall(" ".join(self.command))) - self.env.keys()
        return {
            name: self.context.variables[name] for name in names & self.context.variables.keys()
        }

    def secrets(self) -> Secrets:
        """Every header's value, a URL's password, and every variable that this server refers to."""
        expand = self.context.expand
        templates = [*self.env.values(), *self.headers.values(), self.url or ""]
        references = {found[0] for text in templates for found in VARIABLE.finditer(text)}
        references |= {f"${{{name}}}" for name in self._command_variables}
        placeholders = {expand(reference): reference for reference in sorted(references)}
        for password in _URL_PASSWORD.findall(expand(self.url or "")):
            placeholders.setdefault(password, "<password>")
        for name, template in self.headers.items():
            # A server may echo the credentials without the scheme, such as Bearer, before them.
            value = expand(template).strip()
            for part in (value, *value.split()[-1:]):
                placeholders.setdefault(part, f"<{name}>")
        return Secrets({**placeholders, **self.known_secrets})

    def __str__(self) -> str:
        return self.name or _URL_CREDENTIALS.sub("", self.url or "") or shlex.join(self.command)
