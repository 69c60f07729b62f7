"""Lends the user's sign-in to the clients of a recorder, which cannot sign in through it."""

from urllib.parse import urljoin, urlsplit

import h11

from stipula.calls.recorder.call_log import CallLog
from stipula.calls.recorder.peers import header_of
from stipula.connections.oauth.access import AccessTokens, Rejection
from stipula.connections.oauth.saved import without_credentials, write_login_command
from stipula.runtime.hosts import AllowedHosts


class RequestSigner:
    """Decides which requests get the token of the server at `url`.

    Those are the requests to that server's own paths which come from a program on this machine,
    and which bring no credentials.
    """

    def __init__(self, url: str, log: CallLog, *, is_local: bool) -> None:
        self._url = url
        self._log = log
        self._is_local = is_local
        self._paths = {urlsplit(url).path.rstrip("/")}
        self._tokens = AccessTokens(url, url, on_token=log.hide)

    async def token_for(self, request: h11.Request) -> str | None:
        if not self._is_local or not self._is_for_server(request) or _is_from_web_page(request):
            return None
        return await self._tokens.current()

    async def replace(self, rejection: Rejection) -> str:
        return await self._tokens.replace(rejection)

    def add_endpoint(self, endpoint: str) -> None:
        """Sign the requests to the path where a server of the older transport takes messages."""
        path = urlsplit(urljoin(self._url, endpoint)).path
        self._paths.add(path.rstrip("/"))

    def note_refusal(self, request: h11.Request) -> None:
        """Tell the user what to do about a 401 to a request that had no token."""
        if not self._is_for_server(request):
            return
        advice = f"run `{write_login_command(self._url)}`"
        if not self._is_local:
            advice += ", and record on a loopback address: the sign-in is lent to no other machine"
        address = without_credentials(self._url)
        self._log.warn_once(f"{address} answered HTTP 401. If it is an MCP server, {advice}")

    def _is_for_server(self, request: h11.Request) -> bool:
        path = request.target.decode("latin-1").partition("?")[0]
        return path.rstrip("/") in self._paths and not header_of(request, b"authorization")


def _is_from_web_page(request: h11.Request) -> bool:
    """Tell whether a request comes from another site's page.

    Any site that the user visits can make the browser send a request to a loopback address.
    """
    origin = header_of(request, b"origin")
    if origin:
        return not AllowedHosts().allows(origin.partition("://")[2] or origin)
    return header_of(request, b"sec-fetch-site") == "cross-site"
