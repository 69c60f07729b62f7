"""Puts the API and the page together as an ASGI application, and serves that."""

import socket
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from stipula.runtime.addresses import authority_of, listen, parse_address
from stipula.runtime.hosting import HttpServer
from stipula.runtime.hosts import AllowedHosts
from stipula.store.database import StoreError
from stipula.workbench.api.service import WorkbenchService
from stipula.workbench.guard import OriginGuard
from stipula.workbench.refusals import MAX_BODY_BYTES, RequestRefused, word_refusal
from stipula.workbench.replica import Replica
from stipula.workbench.sessions import write_cookie
from stipula_models.workbench.service import Refusal, create_app

_PAGE = Path(__file__).with_name("page")


def build_application(replica: Replica, hosts: Iterable[str] = ()) -> ASGIApp:
    api = create_app(
        WorkbenchService(replica),
        max_body_bytes=MAX_BODY_BYTES,
        openapi_url=None,
        on_refusal=word_refusal,
    )
    app = Starlette(
        routes=[
            # Unlike a mount, this leaves the path whole, as the contract has it.
            Route("/runner/{rest:path}", api),
            Route("/", partial(_enter, replica)),
            Mount("/", StaticFiles(directory=_PAGE)),
        ],
        exception_handlers={
            HTTPException: _as_problem,
            RequestRefused: _as_problem,
            StoreError: _as_problem,
        },
        lifespan=replica.running,
    )
    return OriginGuard(app, AllowedHosts(hosts))


async def _enter(replica: Replica, http: Request) -> Response:
    """Serve the page. With a token, sign in first, and take the token out of the URL."""
    token = http.query_params.get("token")
    if token is None:
        return _serve_page(200)
    if http.headers.get("sec-fetch-site") == "cross-site":
        # A link on another site comes without the cookie, and would replace the user's session.
        again = f"0; url=/?{urlencode({'token': token, 'from': 'here'})}"
        return Response(media_type="text/html", headers={"Refresh": again})
    if not replica.sessions.is_token(token):
        token = ""  # The URL may be that of an earlier start, whose cookie still serves.
    try:
        _, cookie = await replica.storage.write(
            None, partial(replica.sessions.sign_in, http, token)
        )
    except RequestRefused:
        return _serve_page(401)  # It says how to sign in.
    return RedirectResponse("/", 303, {"Set-Cookie": write_cookie(http, cookie)})


def _serve_page(status: int) -> Response:
    return Response((_PAGE / "index.html").read_bytes(), status, media_type="text/html")


def _as_problem(http: Request, error: Exception) -> Response:
    """Answer for what goes wrong outside the API, in the API's form."""
    if isinstance(error, RequestRefused):
        return error.as_response()
    refusal = Refusal(404)
    refusal.__cause__ = error
    return word_refusal(refusal).as_response()


class WorkbenchServer(HttpServer):
    """Serves a replica at `[HOST:]PORT`. It listens from the moment that it is made."""

    def __init__(self, replica: Replica, address: str, hosts: Iterable[str] = ()) -> None:
        host, port = parse_address(address)
        self._replica = replica
        listener = listen(host, port)
        reachable_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        authority = authority_of(reachable_host, listener.getsockname()[1])
        self.origin = f"http://{authority}"
        self.sign_in_url = f"{self.origin}/?{urlencode({'token': replica.sessions.token})}"
        super().__init__(build_application(replica, [authority, *hosts]), listener)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._replica.journal.close()
        await super().shutdown(sockets)
