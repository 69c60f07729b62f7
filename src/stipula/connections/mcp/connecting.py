"""Opens a connection to any kind of MCP server, and closes it whatever happens."""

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
    RateLimitError,
    RpcError,
    ServerError,
    ServerTimeoutError,
    TransportError,
    Warn,
    WrongEndpointError,
    first_cause,
)
from stipula.connections.mcp.attending import Attendant
from stipula.connections.mcp.channel import Channel, Message, Tap
from stipula.connections.mcp.connection import Connection
from stipula.connections.mcp.handshake import (
    NEWEST_HANDSHAKE,
    greet_on_stream,
    greet_over_http,
    greet_under,
)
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
    """One way to connect: a transport, and a way to agree on a revision over it."""

    carrier: _Carrier
    greet: _Greeter
    after: type[ServerError] = ServerError
    """The failure of the attempt before, which makes this one worth trying."""


@asynccontextmanager
async def connect(
    target: "Server | InProcessServer",
    *,
    tap: Tap | None = None,
    warn: Warn | None = None,
    secrets: Secrets | None = None,
    offers_input: bool = True,
    attendant: Attendant | None = None,
) -> AsyncIterator[Connection]:
    """Connect to a `Server`, or to one of the SDK's server objects in this process.

    `secrets` gains the server's own, and each token that is sent to it. `offers_input` declares
    roots, sampling and elicitation, without which some servers hide tools.

    The transport runs in a task of its own, so its end fails requests and never cancels the
    caller, and one task may leave what another entered.
    """
    secrets = secrets or Secrets({})
    if isinstance(target, Server):
        name = str(target)
        timeout = target.timeout
        secrets.include(target.secrets())
    else:
        name = target.name
        timeout = DEFAULT_TIMEOUT
    attempts = _plan_attempts(target)
    deadline = asyncio.get_running_loop().time() + timeout
    failures: list[ServerError] = []
    async with AsyncExitStack() as stack:
        for attempt in attempts:
            if failures and not _is_worth_trying(attempt, failures[-1]):
                continue
            channel = Channel(name, secrets, tap, warn, offers_input)
            channel.attendant = attendant
            try:
                opening = _open(attempt, channel, deadline, timeout)
                connection = await stack.enter_async_context(opening)
            except ServerError as error:
                failures.append(error)
            else:
                yield connection
                return
    if isinstance(failures[-1], WrongEndpointError):
        raise failures[0]  # No transport fits the URL, and the first one's answer says the most.
    raise failures[-1]


def _is_worth_trying(attempt: _Attempt, failure: ServerError) -> bool:
    if isinstance(failure, AuthenticationError | RateLimitError | ServerTimeoutError):
        return False
    return isinstance(failure, attempt.after)


def _plan_attempts(target: "Server | InProcessServer") -> list[_Attempt]:
    """List the ways to try, in order. Each transport's module is loaded only when it is needed."""
    if not isinstance(target, Server):
        from stipula.connections.mcp.sdk import run_in_process

        return [_Attempt(partial(run_in_process, target), greet_on_stream)]
    if target.command:
        from stipula.connections.mcp import stdio

        return _plan_greetings(partial(stdio.run, target), greet_on_stream, target.protocol)
    from stipula.connections.mcp import http

    attempts = []
    if target.transport != "sse":
        carrier = partial(http.run_streamable, target)
        attempts += _plan_greetings(carrier, greet_over_http, target.protocol)
    if target.transport != "streamable_http":
        handshake = partial(greet_under, target.protocol or NEWEST_HANDSHAKE)
        attempts.append(_Attempt(partial(http.run_sse, target), handshake, WrongEndpointError))
    return attempts


def _plan_greetings(carrier: _Carrier, newest: _Greeter, revision: str | None) -> list[_Attempt]:
    """List the ways to greet over one transport: under `revision`, or else the newest first."""
    if revision:
        return [_Attempt(carrier, partial(greet_under, revision))]
    return [
        _Attempt(carrier, newest),
        # Some older servers die of a method that they do not know, so they get a fresh start.
        _Attempt(carrier, partial(greet_under, NEWEST_HANDSHAKE)),
        # Others refuse the members that capabilities have gained since their revision.
        _Attempt(carrier, partial(greet_under, HANDSHAKE_REVISIONS[-2]), RpcError),
    ]


@asynccontextmanager
async def _open(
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
    except Exception as error:  # An in-process server, or the SDK, may raise anything.
        cause = channel.quote(repr(first_cause(error)))
        channel.fail(channel.error(TransportError, f"failed: {cause}"))


async def _finish(carrier: asyncio.Task[None], grace: float) -> None:
    """Give a transport's task `grace` seconds to end, and then cancel it."""
    try:
        await asyncio.wait([carrier], timeout=grace)
    finally:
        # Again and again, since the SDK's clean-up may itself wait for a server that hangs.
        while carrier.cancel():
            await asyncio.wait([carrier], timeout=_SECONDS_TO_CLEAN_UP)


def run_blocking(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Do what `asyncio.run` does, also from inside a running loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
