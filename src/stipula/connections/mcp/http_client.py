"""Provides the HTTP client under the SDK's transports. It signs requests and checks responses."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2

from stipula.connections.errors import (
    MAX_REPLY_BYTES,
    METHOD_NOT_FOUND,
    TOO_LARGE,
    AuthenticationError,
    BadReplyError,
    RateLimitError,
    ServerError,
    SignInRequiredError,
    TransportError,
    WrongEndpointError,
)
from stipula.connections.http_client import ServerClient, read_seconds_to_wait
from stipula.connections.mcp.channel import Channel
from stipula.connections.oauth.access import AccessTokens, Rejection
from stipula.connections.oauth.saved import write_login_command
from stipula.connections.server import Server
from stipula.serialising.sequences import EVENT_STREAM

_NOT_THIS_TRANSPORT = (400, 404, 405, 406)


class RequestFailed(httpx2.RequestError):
    """Carries our own error through the SDK, which drops the status of a response."""

    def __init__(self, error: ServerError) -> None:
        super().__init__(error.reason)
        self.error = error


class McpClient(ServerClient):
    """Adds the token of the user's sign-in, unless the settings bring their own credentials."""

    def __init__(self, server: Server, channel: Channel, *, is_sse: bool) -> None:
        super().__init__(server)
        # The limit on a reply counts bytes as they arrive, so they must not be compressed.
        self.headers["Accept-Encoding"] = "identity"
        self._server = server
        self._channel = channel
        self._is_sse = is_sse
        self._address = httpx2.URL(server.expanded_url())
        self._has_credentials = "authorization" in self.headers or bool(self._address.userinfo)
        self._tokens = AccessTokens(
            server.expanded_url(),
            shown_url=server.url or "",
            on_token=lambda token: channel.secrets.add({token: "<token>"}),
        )

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await self._send_signed(request, options)
        except ServerError as error:
            raise self._fail(type(error)(self._channel.secrets.hide(error.reason))) from None
        # Streamable HTTP works without the stream that it opens by GET.
        if self._is_sse or request.method == "POST":
            try:
                await self._check(response)
            except ServerError as error:
                await response.aclose()
                raise self._fail(error) from None
        return response

    def _fail(self, error: ServerError) -> RequestFailed:
        if self._is_sse:  # That transport only logs a POST that fails.
            self._channel.fail(error)
        return RequestFailed(error)

    async def _send_signed(
        self, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        if self._has_credentials:
            return await super().send(request, **options)
        request.headers.pop("Authorization", None)  # A redirect copies the request before it.
        token = None
        if request.url.origin == self._address.origin:
            token = await self._tokens.current()
        if token is None:
            return await super().send(request, **options)
        request.headers["Authorization"] = f"Bearer {token}"
        response = await super().send(request, **options)
        challenge = response.headers.get("www-authenticate", "")
        rejection = Rejection(token, response.status_code, challenge)
        if not rejection.is_about_token:
            return response
        await response.aclose()
        request.headers["Authorization"] = f"Bearer {await self._tokens.replace(rejection)}"
        return await super().send(request, **options)

    async def _check(self, response: httpx2.Response) -> None:
        """Raise for whatever is wrong with a response, apart from the message in it."""
        channel = self._channel
        media_type = response.headers.get("content-type", "").lower()
        if response.status_code in (401, 403):
            raise self._explain_refusal(response)
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise channel.error(BadReplyError, "sent a compressed reply, although asked not to")
        if not media_type.startswith(EVENT_STREAM):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _LimitedStream(response.stream, channel)
        if response.status_code == 200 and "html" in media_type:
            raise channel.error(WrongEndpointError, "answered with a web page, not with MCP")
        if response.is_error:
            await self._check_error(response, media_type)

    def _explain_refusal(self, response: httpx2.Response) -> ServerError:
        answer = _describe_status(response)
        command = write_login_command(self._server.url or "")
        if self._has_credentials:
            advice = f"check the credentials in its settings, or remove them and run `{command}`"
        elif response.status_code == 401:
            advice = f"run `{command}` to sign in, or give it the headers that it needs"
            return self._channel.error(SignInRequiredError, f"{answer}: {advice}")
        else:
            advice = "check the headers or the rights that it needs"
        return self._channel.error(AuthenticationError, f"{answer}: {advice}")

    async def _check_error(self, response: httpx2.Response, media_type: str) -> None:
        channel = self._channel
        answer = _describe_status(response)
        seconds = read_seconds_to_wait(response)
        if seconds is not None:
            raise channel.error(
                RateLimitError, f"{answer}, and asks for a pause of {seconds:.0f} s"
            )
        body = (await response.aread()).decode(errors="replace")
        # A 404 may also say that a method is unknown, and a stateless server has no session.
        in_session = channel.handshake_revision and "mcp-session-id" in response.request.headers
        if response.status_code == 404 and in_session and str(METHOD_NOT_FOUND) not in body:
            channel.fail(channel.error(TransportError, f"{answer}: it has ended the session"))
        if not self._is_sse and media_type.startswith("application/json") and '"jsonrpc"' in body:
            return  # The SDK passes this error on as a reply.
        detail = channel.quote(body)
        if "html" not in media_type and detail not in answer:
            answer += f": {detail}"
        if response.status_code in _NOT_THIS_TRANSPORT:
            raise channel.error(WrongEndpointError, answer)
        raise channel.error(TransportError, answer)


def _describe_status(response: httpx2.Response) -> str:
    status = response.status_code
    return f"answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}"


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, channel: Channel) -> None:
        self._stream = stream
        self._channel = channel

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise RequestFailed(self._channel.error(BadReplyError, TOO_LARGE))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
