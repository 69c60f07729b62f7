"""A long run at a terminal: a progress bar, and a Ctrl-C that keeps what is done."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from stipula.errors import StipulaError

_Result = TypeVar("_Result")


def run_interruptibly(start: Callable[..., Coroutine[Any, Any, _Result]], total: int) -> _Result:
    """`start` takes `on_result`, which moves the bar on, and the event `cancel`."""
    hidden = not sys.stderr.isatty()
    bar = click.progressbar(length=total, show_pos=True, file=sys.stderr, hidden=hidden)

    async def run() -> _Result:
        with _cancel_on_signals() as cancel, bar:
            return await start(on_result=lambda _: bar.update(1), cancel=cancel)

    try:
        return asyncio.run(run())
    except SystemExit as error:  # its status, which may be 0, must not pass for ours
        raise StipulaError(
            f"a server in this process called {error!r}; test it over stdio"
        ) from None


@contextmanager
def _cancel_on_signals() -> Iterator[asyncio.Event]:
    """A repeated signal changes nothing: ending the servers takes a few seconds at most."""
    cancel, loop = asyncio.Event(), asyncio.get_running_loop()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(cancel.set))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield cancel
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
