"""Keeps other sites out, and tells browsers what our own page may do."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stipula.runtime.hosts import AllowedHosts
from stipula.workbench.refusals import RequestRefused, forbidden

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "media-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class OriginGuard:
    """`hosts` are the names that we may be called by. Any other may be a rebound DNS name."""

    app: ASGIApp
    hosts: AllowedHosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self.app
        if scope["type"] == "http":
            refusal = self._find_refusal(scope)
            if refusal:
                app = refusal.as_response()
        await app(scope, receive, send_with_headers)

    def _find_refusal(self, scope: Scope) -> RequestRefused | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self.hosts.allows(host):
            return forbidden(
                "The workbench answers to this name only with --allow-host.", "--allow-host"
            )
        # Another port of this host is the same site, so SameSite alone would let its pages in.
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        ours = (None, f"http://{host}", f"https://{host}")
        if headers.get("origin") not in ours or (is_foreign and scope["path"] != "/"):
            return forbidden("Pages of other origins cannot use the workbench.")
        return None
