"""Sessions: begun with the start-up token, and carried by a cookie."""

import hmac
import secrets
from datetime import UTC, datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.workbench.records import now
from stipula.store.digests import sha256_of
from stipula.workbench.refusals import NOT_SIGNED_IN, RequestRefused
from stipula.workbench.storage import Storage, Stored, new_id
from stipula.workbench.tables import SESSIONS, WORKSPACES
from stipula_models.workbench import PrincipalIdentity, WorkbenchSession, Workspace

COOKIE = "qyl-mcp-session"
_LIFETIME = timedelta(days=30)
_COOKIE_LIFETIME = timedelta(days=400)  # The most that browsers allow.
# A browser sends one cookie to every port of a host, so it holds a secret for each store.
_MOST_SECRETS = 16


class Sessions:
    """Without a `token`, one is made, and the sessions of earlier start-ups stay valid.

    With one, only sessions that have shown it are valid, so that a new one signs everyone out.
    """

    def __init__(self, storage: Storage, token: str | None) -> None:
        self._storage = storage
        self._is_token_fixed = bool(token)
        self.token = token or secrets.token_urlsafe(32)

    def of(self, http: Request) -> Stored[WorkbenchSession]:
        session = self._find(http)
        if (
            session is None
            or str(session.value.expires_at) <= now()
            or (self._is_token_fixed and session.row.token_hash != self._token_hash(session.value))
        ):
            raise RequestRefused(401, NOT_SIGNED_IN)
        return session

    def require_token(self, offered: str) -> None:
        if not hmac.compare_digest(sha256_of(offered), sha256_of(self.token)):
            raise RequestRefused(401, "This is not the token that `stipula workbench` printed.")

    def sign_in(self, http: Request, offered: str) -> tuple[Stored[WorkbenchSession], str]:
        """The caller's session and cookie. One that has lapsed is renewed, with its workspaces."""
        held = _secrets(http)
        if not offered:
            return self.of(http), ".".join(held)
        self.require_token(offered)
        if (session := self._find(http)) is None:
            held.insert(0, secrets.token_hex(32))
            session = self._begin(held[0])
        expires_at = (datetime.now(UTC) + _LIFETIME).strftime("%Y-%m-%dT%H:%M:%SZ")
        renewed = session.value.model_copy(update={"expires_at": expires_at})
        self._storage.update(session, renewed, token_hash=self._token_hash(renewed))
        return self._storage.reread(session), ".".join(held[:_MOST_SECRETS])

    def _begin(self, secret: str) -> Stored[WorkbenchSession]:
        principal, moment = PrincipalIdentity(id=new_id(), local=True), now()
        value = WorkbenchSession(
            id=new_id(), principal=principal, workspace_ids=[], created_at=moment
        )
        session = self._storage.insert(SESSIONS, value, secret_hash=sha256_of(secret))
        first = Workspace(
            id=new_id(), owner_id=principal.id, name="Default", created_at=moment, updated_at=moment
        )
        self._storage.insert(WORKSPACES, first, parent=session.number)
        return session

    def _find(self, http: Request) -> Stored[WorkbenchSession] | None:
        found = (self._storage.find(SESSIONS, secret_hash=sha256_of(x)) for x in _secrets(http))
        return next(filter(None, found), None)

    def _token_hash(self, session: WorkbenchSession) -> str:
        return sha256_of(session.id + self.token)


def write_cookie(http: Request, cookie: str) -> str:
    """Return the `Set-Cookie` header that hands a session's secrets to a browser."""
    is_https = "https" in (http.url.scheme, http.headers.get("x-forwarded-proto"))
    seconds = int(_COOKIE_LIFETIME.total_seconds())
    response = Response()
    response.set_cookie(COOKIE, cookie, seconds, secure=is_https, httponly=True, samesite="strict")
    return response.headers["set-cookie"]


def _secrets(http: Request) -> list[str]:
    parts = http.cookies.get(COOKIE, "").split(".")
    return [part for part in parts if part.isascii() and part.isalnum()][:_MOST_SECRETS]
