"""Keeps the user's sign-ins, outside any project.

Each server has a folder that only its owner can open. It holds `sign-in.json`, which says how the
user signed in, and the SDK's own file of tokens.
"""

import hashlib
import json
import re
import shlex
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json, write_atomic
from stipula.errors import StipulaError

FORMAT = 1

_DEFAULT_PORTS = {"http": 80, "https": 443}
_URL_CREDENTIALS = re.compile(r"(?<=//)[^/?#]*@|[?#].*", re.DOTALL)
_SAFE_IN_SHELL = re.compile(r"(?:[\w@%+=:,./-]|\$\{\w+\})+", re.ASCII)


@dataclass(frozen=True)
class SignInSettings:
    """How to sign in to one server. With only a `url`, Stipula registers itself as a client."""

    url: str = field(repr=False)
    scopes: tuple[str, ...] = ()
    """Without any, those that the server suggests are asked for."""
    issuer: str | None = None
    """The authorisation server. Without one, the MCP server is asked."""
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    redirect_uri: str | None = None
    """The loopback address that was registered for `client_id`."""

    @property
    def uses_client_credentials(self) -> bool:
        """Whether the client signs in as itself, with no person and no browser."""
        return self.client_secret is not None and self.redirect_uri is None


class SavedSignIn:
    """The place of the sign-in to one server, whether or not there is one.

    A server is known by the scheme, host, port and path of its URL.
    """

    def __init__(self, url: str) -> None:
        digest = hashlib.sha256(json.dumps(_identify(url)).encode()).hexdigest()
        self.folder = sign_ins_folder() / digest[:32]
        self._file = self.folder / "sign-in.json"

    def exists(self) -> bool:
        return self._file.exists()

    def make_folder(self) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)

    def read(self) -> SignInSettings:
        document = read_document(self._file)
        fields = dict(document.data) if isinstance(document.data, dict) else {}
        check_format(fields.pop("format", None), FORMAT, Place(document))
        try:
            fields["scopes"] = tuple(fields["scopes"])
            return SignInSettings(**fields)
        except (KeyError, TypeError):
            raise Place(document).error("is damaged: sign in again") from None

    def write(self, settings: SignInSettings) -> None:
        write_atomic(self._file, dump_json({"format": FORMAT, **asdict(settings)}))
        self._file.chmod(0o600)

    def delete(self) -> None:
        shutil.rmtree(self.folder)


def sign_ins_folder() -> Path:
    return user_data_path("stipula", appauthor=False) / "sign-ins"


def without_credentials(url: str) -> str:
    """Return a URL without its user, password and query, which may each hold a key."""
    return _URL_CREDENTIALS.sub("", url)


def write_login_command(url: str, scopes: tuple[str, ...] = ()) -> str:
    """Return the command line that signs in to a server, for a message."""
    address = without_credentials(url)
    if not _SAFE_IN_SHELL.fullmatch(address):  # A `${NAME}` stays bare, for the shell to fill in.
        address = shlex.quote(address)
    options = [shlex.quote(f"--scope={scope}") for scope in scopes]
    return " ".join(["stipula login", address, *options])


def _identify(url: str) -> list[object]:
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        raise StipulaError("a server's URL needs a host, and a port that is a number") from None
    return [parts.scheme, parts.hostname, port, parts.path.rstrip("/")]
