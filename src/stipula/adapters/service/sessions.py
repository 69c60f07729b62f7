"""Sessions: begun with the start-up token, and carried by a cookie."""

import hmac
import secrets
from datetime import UTC, datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.service.refusals import RequestRefused
from stipula.adapters.service.storage import Storage, Stored, new_id
from stipula.adapters.service.tables import SESSIONS, WORKSPACES
from stipula.adapters.workbench.records import now
from stipula.store.digests import sha256_of
from stipula_models.workbench import PrincipalIdentity, WorkbenchSession, Workspace

COOKIE = "qyl-mcp-session"
_LIFETIME = timedelta(days=30)
_COOKIE_LIFETIME = timedelta(days=400)  # The most that browsers allow.
# A browser sends one cookie to every port of a host, so it holds a secret for each store.
_MOST_SECRETS = 16


def session_of(storage: Storage, http: Request) -> Stored[WorkbenchSession]:
    session = _find(storage, http)
    if session is None or str(session.value.expires_at) <= now():
        raise RequestRefused(401, "Sign in with the URL that `stipula workbench` printed.")
    return session


def sign_in(
    storage: Storage, http: Request, token: str, offered: str
) -> tuple[Stored[WorkbenchSession], str]:
    """The caller's session and cookie. One that has lapsed is renewed, with its workspaces."""
    held = _secrets(http)
    if not offered:
        return session_of(storage, http), ".".join(held)
    if not hmac.compare_digest(sha256_of(offered), sha256_of(token)):
        raise RequestRefused(401, "This is not the token that `stipula workbench` printed.")
    expires_at = (datetime.now(UTC) + _LIFETIME).strftime("%Y-%m-%dT%H:%M:%SZ")
    if session := _find(storage, http):
        storage.update(session, session.value.model_copy(update={"expires_at": expires_at}))
        return storage.reread(session), ".".join(held)
    secret, moment = secrets.token_hex(32), now()
    principal = PrincipalIdentity(id=new_id(), local=True)
    value = WorkbenchSession(
        id=new_id(), principal=principal, workspace_ids=[], created_at=moment, expires_at=expires_at
    )
    session = storage.insert(SESSIONS, value, secret_hash=sha256_of(secret))
    first = Workspace(
        id=new_id(), owner_id=principal.id, name="Default", created_at=moment, updated_at=moment
    )
    storage.insert(WORKSPACES, first, parent=session.number)
    return session, ".".join([secret, *held][:_MOST_SECRETS])


def with_cookie(response: Response, http: Request, cookie: str) -> Response:
    is_https = "https" in (http.url.scheme, http.headers.get("x-forwarded-proto"))
    seconds = int(_COOKIE_LIFETIME.total_seconds())
    response.set_cookie(COOKIE, cookie, seconds, secure=is_https, httponly=True, samesite="strict")
    return response


def _secrets(http: Request) -> list[str]:
    parts = http.cookies.get(COOKIE, "").split(".")
    return [part for part in parts if part.isascii() and part.isalnum()][:_MOST_SECRETS]


def _find(storage: Storage, http: Request) -> Stored[WorkbenchSession] | None:
    found = (storage.find(SESSIONS, secret_hash=sha256_of(each)) for each in _secrets(http))
    return next(filter(None, found), None)
