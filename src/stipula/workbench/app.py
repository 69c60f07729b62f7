"""The service as an ASGI application, and as a process."""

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


def application(replica: Replica, hosts: Iterable[str] = ()) -> ASGIApp:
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
    """The page, or with a token, signing in and then the page without the token in its URL."""
    if (token := http.query_params.get("token")) is None:
        return Response((_PAGE / "index.html").read_bytes(), media_type="text/html")
    if http.headers.get("sec-fetch-site") == "cross-site":
        # A link on another site comes without the cookie, and would replace the user's session.
        again = f"0; url=/?{urlencode({'token': token, 'from': 'here'})}"
        return Response(media_type="text/html", headers={"Refresh": again})
    signing_in = partial(replica.sessions.sign_in, http, token)
    _, cookie = await replica.storage.write(None, signing_in)
    return RedirectResponse("/", 303, {"Set-Cookie": write_cookie(http, cookie)})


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
        super().__init__(application(replica, [authority, *hosts]), listener)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._replica.journal.close()
        await super().shutdown(sockets)
