"""Supplies the access token for requests to a server that the user has signed in to."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from stipula.connections.errors import AuthenticationError, SignInRequiredError, printable
from stipula.connections.oauth.saved import SavedSignIn, without_credentials, write_login_command

if TYPE_CHECKING:
    from mcp.client.oauth import Tokens


class Rejection(NamedTuple):
    """A server's answer to a request with a token, which may be a refusal."""

    token: str
    status: int
    challenge: str
    """The value of its `WWW-Authenticate` header."""

    @property
    def is_about_token(self) -> bool:
        """Whether another token might fare better."""
        return self.status == 401 or (self.status == 403 and "insufficient_scope" in self.challenge)


class AccessTokens:
    """Gives the current token for one server. The caller must send it to that server alone."""

    def __init__(self, url: str, shown_url: str, on_token: Callable[[str], None]) -> None:
        """`shown_url` is for messages. `on_token` is told of each token given out, to hide it."""
        self._saved = SavedSignIn(url)
        self._shown_url = shown_url
        self._on_token = on_token
        self._tokens: Tokens | None = None

    async def current(self) -> str | None:
        """Return a token that is renewed if need be, or None if the user has not signed in."""
        if not self._saved.exists():
            return None
        if self._tokens is not None and not self._tokens.expires_soon:
            self._on_token(self._tokens.access_token)
            return self._tokens.access_token
        return await self._fetch(None)

    async def replace(self, rejection: Rejection) -> str:
        """Return a token to try in place of one that was rejected."""
        return await self._fetch(rejection)

    async def _fetch(self, rejection: Rejection | None) -> str:
        if not self._saved.exists():
            raise self._ask_for_sign_in("has ended")
        # The SDK is slow to load, and most servers need no sign-in.
        import httpx2
        from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError

        from stipula.connections.oauth.flows import explain, open_auth

        settings = self._saved.read()
        auth = open_auth(settings, self._saved)
        challenge = None
        rejected_token = None
        if rejection is not None:
            headers = {b"WWW-Authenticate": rejection.challenge.encode()}
            response = httpx2.Response(rejection.status, headers=headers)
            challenge = Challenge.from_response(response, settings.url)
            rejected_token = rejection.token
        try:
            token = await auth.get_access_token(rejected_token=rejected_token, challenge=challenge)
            self._tokens = await auth.get_tokens()
        except AuthorizationRequiredError as error:
            if error.reason == "insufficient_scope" and challenge is not None:
                raise self._ask_for_scopes(challenge.scopes) from None
            raise self._ask_for_sign_in("has ended") from None
        except OAuthError as error:
            explained = explain(error, "could not be renewed", settings)
            if isinstance(explained, AuthenticationError):
                raise self._ask_for_sign_in(explained.reason) from None
            raise type(explained)(f"{self._name_sign_in()} {explained.reason}") from None
        self._on_token(token)
        return token

    def _ask_for_scopes(self, needed: tuple[str, ...]) -> SignInRequiredError:
        granted = self._tokens.scopes if self._tokens else ()
        scopes = tuple(dict.fromkeys(map(printable, (*granted, *needed))))
        return self._ask_for_sign_in("lacks a scope that the server wants", scopes)

    def _ask_for_sign_in(self, fault: str, scopes: tuple[str, ...] = ()) -> SignInRequiredError:
        command = write_login_command(self._shown_url, scopes)
        return SignInRequiredError(f"{self._name_sign_in()} {fault}: run `{command}`")

    def _name_sign_in(self) -> str:
        return f"the sign-in to {without_credentials(self._shown_url)}"
