"""Opening a connection to any kind of server, and closing it whatever happens."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import anyio

from stipula.connections.errors import (
    AuthenticationError,
    ServerError,
    ServerTimeoutError,
    TransportError,
    Warn,
    WrongEndpointError,
)
from stipula.connections.mcp.channel import Channel, Message, Tap
from stipula.connections.mcp.connection import Connection
from stipula.connections.mcp.handshake import greet_on_stream, greet_over_http, greet_under
from stipula.connections.server import DEFAULT_TIMEOUT, HANDSHAKE_REVISIONS, Server
from stipula.secrets.known import Secrets

if TYPE_CHECKING:
    from stipula.connections.mcp.sdk import InProcessServer

_SECONDS_TO_LEAVE = 1.0
_SECONDS_TO_CLEAN_UP = 5.0

_Carrier = Callable[[Channel], Coroutine[Any, Any, None]]
_Greeter = Callable[[Channel], Coroutine[Any, Any, Message]]
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Attempt:
    carrier: _Carrier
    greet: _Greeter
    after: type[ServerError] = ServerError
    """The failure of the attempt before, which makes this one worth trying."""


@asynccontextmanager
async def connect(
    target: "Server | InProcessServer", *, tap: Tap | None = None, warn: Warn | None = None
) -> AsyncIterator[Connection]:
    """Connect to a `Server`, or to one of the SDK's server objects in this process.

    The transport runs in a task of its own, so its end fails requests and never cancels the
    caller, and one task may leave what another entered.
    """
    if isinstance(target, Server):
        name, secrets, timeout = str(target), target.secrets(), target.timeout
    else:
        name, secrets, timeout = target.name, Secrets({}), DEFAULT_TIMEOUT
    attempts = _attempts(target)
    deadline = asyncio.get_running_loop().time() + timeout
    failures: list[ServerError] = []
    async with AsyncExitStack() as stack:
        for attempt in attempts:
            if failures and not _worth_trying(attempt, failures[-1]):
                continue
            channel = Channel(name, secrets, tap, warn)
            try:
                opened = _opened(attempt, channel, deadline, timeout)
                connection = await stack.enter_async_context(opened)
            except ServerError as error:
                failures.append(error)
            else:
                yield connection
                return
    # If no transport fits the URL, the first one's answer says the most.
    raise failures[0] if isinstance(failures[-1], WrongEndpointError) else failures[-1]


def _worth_trying(attempt: _Attempt, failure: ServerError) -> bool:
    final = isinstance(failure, AuthenticationError | ServerTimeoutError)
    return isinstance(failure, attempt.after) and not final


def _attempts(target: "Server | InProcessServer") -> list[_Attempt]:
    """The ways to try, in order. Each transport's module is loaded only when it is needed."""
    if not isinstance(target, Server):
        from stipula.connections.mcp.sdk import run_in_process

        return [_Attempt(partial(run_in_process, target), greet_on_stream)]
    if target.command:
        from stipula.connections.mcp import stdio

        return _negotiations(partial(stdio.run, target), greet_on_stream, target.protocol)
    from stipula.connections.mcp import http

    handshake = partial(greet_under, target.protocol or HANDSHAKE_REVISIONS[-1])
    sse = _Attempt(partial(http.run_sse, target), handshake, after=WrongEndpointError)
    if target.transport == "sse":
        return [sse]
    streamable = _negotiations(
        partial(http.run_streamable, target), greet_over_http, target.protocol
    )
    return streamable if target.transport else [*streamable, sse]


def _negotiations(carrier: _Carrier, newest: _Greeter, revision: str | None) -> list[_Attempt]:
    if revision:
        return [_Attempt(carrier, partial(greet_under, revision))]
    # Some older servers die of a method that they do not know, so they get a fresh start.
    handshake = partial(greet_under, HANDSHAKE_REVISIONS[-1])
    return [_Attempt(carrier, newest), _Attempt(carrier, handshake)]


@asynccontextmanager
async def _opened(
    attempt: _Attempt, channel: Channel, deadline: float, timeout: float
) -> AsyncIterator[Connection]:
    carrier = asyncio.create_task(_carry(attempt.carrier, channel))
    grace = 0.0
    try:
        try:
            async with asyncio.timeout_at(deadline):
                greeting = await attempt.greet(channel)
        except TimeoutError:
            late = f"did not answer within {timeout:g} s"
            raise channel.error(ServerTimeoutError, late) from None
        yield Connection(channel, greeting, timeout, deadline)
        grace = _SECONDS_TO_LEAVE
    finally:
        channel.fail(channel.error(TransportError, "is no longer connected"))
        with anyio.CancelScope(shield=True):
            await _finish(carrier, grace)


async def _carry(carrier: _Carrier, channel: Channel) -> None:
    try:
        await carrier(channel)
    except ServerError as error:
        channel.fail(error)
    except Exception as error:  # an in-process server, or the SDK, may raise anything
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        channel.fail(channel.error(TransportError, f"failed: {channel.quote(repr(cause))}"))


async def _finish(carrier: asyncio.Task[None], grace: float) -> None:
    try:
        await asyncio.wait([carrier], timeout=grace)
    finally:
        # Again and again, since the SDK's clean-up may itself wait for a server that hangs.
        while carrier.cancel():
            await asyncio.wait([carrier], timeout=_SECONDS_TO_CLEAN_UP)


def run_blocking(work: Coroutine[Any, Any, _Result]) -> _Result:
    """`asyncio.run`, also from inside a running loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
