"""Gets OAuth 2 access tokens, by client credentials or by a refresh token (RFC 6749)."""

import base64
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urljoin

import httpx2

from .errors import TokenError, make_error
from .routes import RouteCredential

# A token is renewed this early, so that it does not expire on its way to the server.
_MARGIN_SECONDS = 30


class _Token(NamedTuple):
    text: str
    renew_at: float


class Audience(NamedTuple):
    """What one token is asked for. Operations with the same audience share a token."""

    url: str
    scope: str


@dataclass(eq=False)
class Grant:
    """A source of access tokens, which keeps each one until shortly before it expires.

    The client's secret is sent by Basic authentication, or with `secret_in_body` as a field of the
    form. `fields` are further fields of that form, such as `audience`.
    """

    client_id: str
    client_secret: str | None = field(default=None, repr=False)
    token_url: str | None = field(default=None, kw_only=True)
    secret_in_body: bool = field(default=False, kw_only=True)
    fields: Mapping[str, str] = field(default_factory=dict, kw_only=True, repr=False)
    _tokens: dict[Audience, _Token] = field(default_factory=dict, init=False, repr=False)

    def find_audience(self, credential: RouteCredential, server: str) -> Audience:
        raise NotImplementedError

    def _list_fields(self, audience: Audience) -> dict[str, str]:
        raise NotImplementedError

    def find_token(self, audience: Audience) -> str | None:
        """Give the token for `audience`, unless a new one must be asked for."""
        token = self._tokens.get(audience)
        if token is None or time.time() >= token.renew_at:
            return None
        return token.text

    def drop_token(self, audience: Audience, refused: str) -> None:
        """Forget a token that a server has refused, unless another call has replaced it."""
        if self.find_token(audience) == refused:
            self._tokens.pop(audience, None)

    def write_request(self, audience: Audience, timeout: httpx2.Timeout) -> httpx2.Request:
        """The request is built apart from the API's client, whose headers are not for this host."""
        form = {**self._list_fields(audience), **self.fields}
        headers = {"Accept": "application/json"}
        if self.client_secret is None:
            form["client_id"] = self.client_id
        elif self.secret_in_body:
            form |= {"client_id": self.client_id, "client_secret": self.client_secret}
        else:
            pair = f"{quote_plus(self.client_id)}:{quote_plus(self.client_secret)}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        extensions = {"timeout": timeout.as_dict()}
        return httpx2.Request(
            "POST", audience.url, data=form, headers=headers, extensions=extensions
        )

    def read_response(self, audience: Audience, response: httpx2.Response) -> str:
        """Keep and give the token in the answer to `write_request`."""
        answer = _read_object(response)
        text = answer.get("access_token")
        if not response.is_success or not isinstance(text, str):
            # The rest of the body is left out of the message, as it may hold a secret.
            reason = answer.get("error", "without a token")
            raise make_error(TokenError, "The OAuth server", response, str(reason), answer)
        self._tokens[audience] = _Token(text, _find_renewal_time(answer))
        self._note_answer(answer)
        return text

    def _note_answer(self, answer: dict[str, Any]) -> None:
        """A grant may have more to keep than the access token."""

    def _find_url(self, listed: str, server: str) -> str:
        url = self.token_url or listed
        if not url:
            raise ValueError("the contract names no token URL, so give a token_url")
        return urljoin(f"{server}/", url)


@dataclass(eq=False)
class ClientCredentials(Grant):
    """Signs in as an application. Without `scopes`, it asks for those that an operation needs."""

    scopes: Sequence[str] | None = field(default=None, kw_only=True)

    def find_audience(self, credential: RouteCredential, server: str) -> Audience:
        scopes = self.scopes
        if scopes is None:
            scopes = credential["scopes"]
        if isinstance(scopes, str):
            scopes = [scopes]
        return Audience(self._find_url(credential["token_url"], server), " ".join(scopes))

    def _list_fields(self, audience: Audience) -> dict[str, str]:
        form = {"grant_type": "client_credentials"}
        if audience.scope:
            form["scope"] = audience.scope
        return form


@dataclass(eq=False, kw_only=True)
class RefreshToken(Grant):
    """Acts for a user who has signed in elsewhere.

    A server may replace the refresh token each time it is used. `on_refresh` gets each of the
    server's answers, so that the new one can be stored.
    """

    refresh_token: str = field(repr=False)
    on_refresh: Callable[[dict[str, Any]], object] | None = None

    def find_audience(self, credential: RouteCredential, server: str) -> Audience:
        # The user's consent has fixed the scopes already.
        return Audience(self._find_url(credential["refresh_url"], server), "")

    def _list_fields(self, audience: Audience) -> dict[str, str]:
        return {"grant_type": "refresh_token", "refresh_token": self.refresh_token}

    def _note_answer(self, answer: dict[str, Any]) -> None:
        self.refresh_token = answer.get("refresh_token") or self.refresh_token
        if self.on_refresh:
            self.on_refresh(answer)


def _read_object(response: httpx2.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    if not isinstance(answer, dict):
        return {}
    return answer


def _find_renewal_time(answer: dict[str, Any]) -> float:
    try:
        # Some servers write the number as a string.
        seconds = float(answer["expires_in"])
    except (KeyError, TypeError, ValueError):
        # Such a token is used until a server refuses it.
        return math.inf
    return time.time() + seconds - min(_MARGIN_SECONDS, seconds / 2)
