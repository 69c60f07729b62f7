"""Signs in and out. Importing this loads the SDK, which is slow."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from mcp.client.oauth import (
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    Tokens,
    UserAuth,
    authorize_in_browser,
    client_credentials,
)

from stipula.connections.errors import AuthenticationError, ServerError, TransportError, printable
from stipula.connections.oauth.saved import SavedSignIn, SignInSettings, without_credentials
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets

OpenUrl = Callable[[str], Awaitable[object]]

SECONDS_TO_SIGN_IN = 300.0

# Without a handler, Python would print the SDK's warnings beside our own messages.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


async def sign_in(
    settings: SignInSettings, open_url: OpenUrl, timeout: float = SECONDS_TO_SIGN_IN
) -> Tokens:
    """Sign in to an MCP server, and save the tokens for all later connections to it.

    Unless client credentials are given, `open_url` is awaited with an address on this machine, to
    which it must lead the user's browser. An earlier sign-in stays if this one fails.
    """
    saved = SavedSignIn(settings.url)
    saved.make_folder()
    try:
        settings = await _pin_issuer(settings, saved)
        auth = open_auth(settings, saved)
        if settings.uses_client_credentials:
            await auth.refresh()
        else:
            await authorize_in_browser(auth, open_url=open_url, timeout=timeout)
        tokens = await auth.get_tokens()
        assert tokens is not None
        saved.write(settings)
        return tokens
    except PreRegistrationRequiredError as error:
        raise AuthenticationError(
            f"{printable(error.issuer)} does not let clients register themselves. Register one "
            "there, with a redirect URI such as http://127.0.0.1:8976/callback, and give it by "
            "--client-id and --redirect-uri"
        ) from None
    except OAuthError as error:
        address = without_credentials(settings.url)
        raise explain(error, f"could not sign in to {address}", settings) from None
    finally:
        if not saved.exists():
            saved.delete()


async def sign_out(saved: SavedSignIn) -> bool:
    """Forget a sign-in. Return whether the authorisation server has also revoked its tokens."""
    try:
        return await open_auth(saved.read(), saved).delete_tokens()
    except (OAuthError, StipulaError):  # A sign-in that is damaged must still go.
        return False
    finally:
        saved.delete()


def open_auth(settings: SignInSettings, saved: SavedSignIn) -> UserAuth:
    """Return the SDK's keeper of the tokens, which renews them under a lock between processes."""
    try:
        server_settings = _make_server_settings(settings)
    except ValueError as error:
        raise StipulaError(f"these settings cannot sign in: {error}") from None
    store = FileOAuthStore(saved.folder, encryption_key=None)
    app = OAuthApp("Stipula", store=store, server_settings={settings.url: server_settings})
    return app.auth(settings.url, user_id="local")


def explain(error: OAuthError, what_failed: str, settings: SignInSettings) -> ServerError:
    """Turn the SDK's error into ours, without the client's secret."""
    reason = str(error)
    if error.reason == "insecure_server_url":  # The SDK's own text names its Python options.
        reason = "tokens are sent only over HTTPS, or to this machine"
    elif error.description and error.description not in reason:
        reason += f" ({error.description})"
    reason = Secrets({settings.client_secret or "": "<client secret>"}).hide(reason)
    message = f"{what_failed}: {printable(' '.join(reason.split()))}"
    if isinstance(error, OAuthUnavailableError):
        return TransportError(message)
    return AuthenticationError(message)


async def _pin_issuer(settings: SignInSettings, saved: SavedSignIn) -> SignInSettings:
    """Tie a client of the user's to one issuer, so that the server cannot later name another."""
    if settings.client_id is None:
        return settings
    anonymous = SignInSettings(settings.url, issuer=settings.issuer)
    discovery = await open_auth(anonymous, saved).discover()
    issuer = discovery.authorization_server.issuer
    return replace(settings, issuer=issuer, scopes=settings.scopes or discovery.scopes)


def _make_server_settings(settings: SignInSettings) -> ServerSettings:
    client = None
    if settings.client_id is not None and settings.issuer is not None:
        client = RegisteredClient(
            issuer=settings.issuer,
            client_id=settings.client_id,
            client_secret=settings.client_secret,
        )
    if settings.uses_client_credentials:
        return ServerSettings(
            client=client, issuer=settings.issuer, grant=client_credentials, scopes=settings.scopes
        )
    return ServerSettings(
        client=client,
        issuer=settings.issuer,
        scopes=settings.scopes or None,
        redirect_uri=settings.redirect_uri,
        # Such a URI was registered for one client at one issuer, so no two can be mixed up.
        allow_fixed_redirect_uri=client is not None,
    )
