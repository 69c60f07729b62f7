"""A session is begun with the start-up token, and carried by a cookie. It holds no work."""

import hmac
import secrets
from datetime import UTC, datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.workbench.records import now
from stipula.store.digests import sha256_of
from stipula.workbench.editing import new_id
from stipula.workbench.refusals import NOT_SIGNED_IN, RequestRefused
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import OWNER_HASH, SESSIONS, WORKSPACES
from stipula_models.workbench import WorkbenchSession, Workspace

COOKIE = "qyl-mcp-session"
_LIFETIME = timedelta(days=30)
_COOKIE_LIFETIME = timedelta(days=400)  # Browsers allow no more.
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
        owner = storage.find(SESSIONS, secret_hash=OWNER_HASH)
        assert owner is not None
        self.owner = owner
        """Stands for whoever has the token. All workspaces lie under this row."""

    def require_session(self, http: Request) -> Stored[WorkbenchSession]:
        """Give the session of the request's cookie, or refuse the request."""
        session = self._find(http)
        if session is None or str(session.value.expires_at) <= now():
            raise RequestRefused(401, NOT_SIGNED_IN)
        if self._is_token_fixed and session.row.token_hash != self._hash_token(session.value):
            raise RequestRefused(401, NOT_SIGNED_IN)
        return session

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(sha256_of(offered), sha256_of(self.token))

    def require_token(self, offered: str) -> None:
        if not self.is_token(offered):
            raise RequestRefused(401, "This is not the token that `stipula workbench` printed.")

    def sign_in(self, http: Request, offered: str) -> tuple[Stored[WorkbenchSession], str]:
        """Give the caller's session and cookie. The token begins a session, or renews it."""
        held = _read_cookie(http)
        if not offered:
            return self.require_session(http), ".".join(held)
        self.require_token(offered)
        session = self._find(http)
        if session is None:
            held.insert(0, secrets.token_hex(32))
            session = self._begin(held[0])
        expires_at = (datetime.now(UTC) + _LIFETIME).strftime("%Y-%m-%dT%H:%M:%SZ")
        renewed = session.value.model_copy(update={"expires_at": expires_at})
        self._storage.update(session, renewed, token_hash=self._hash_token(renewed))
        return self._storage.reread(session), ".".join(held[:_MOST_SECRETS])

    def _begin(self, secret: str) -> Stored[WorkbenchSession]:
        principal = self.owner.value.principal
        moment = now()
        if not self._storage.find(WORKSPACES, parent=self.owner.number):
            first = Workspace(
                id=new_id(),
                owner_id=principal.id,
                name="Default",
                created_at=moment,
                updated_at=moment,
            )
            self._storage.insert(WORKSPACES, first, parent=self.owner.number)
        session = WorkbenchSession(
            id=new_id(), principal=principal, workspace_ids=[], created_at=moment
        )
        return self._storage.insert(SESSIONS, session, secret_hash=sha256_of(secret))

    def _find(self, http: Request) -> Stored[WorkbenchSession] | None:
        for secret in _read_cookie(http):
            session = self._storage.find(SESSIONS, secret_hash=sha256_of(secret))
            if session:
                return session
        return None

    def _hash_token(self, session: WorkbenchSession) -> str:
        return sha256_of(session.id + self.token)


def write_cookie(http: Request, cookie: str) -> str:
    """Return the `Set-Cookie` header that hands a session's secrets to a browser."""
    is_https = "https" in (http.url.scheme, http.headers.get("x-forwarded-proto"))
    seconds = int(_COOKIE_LIFETIME.total_seconds())
    response = Response()
    response.set_cookie(COOKIE, cookie, seconds, secure=is_https, httponly=True, samesite="strict")
    return response.headers["set-cookie"]


def _read_cookie(http: Request) -> list[str]:
    parts = http.cookies.get(COOKIE, "").split(".")
    return [part for part in parts if part.isascii() and part.isalnum()][:_MOST_SECRETS]
