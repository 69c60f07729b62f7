"""Runs long work at a terminal, with a progress bar and a Ctrl-C that keeps what is done."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from stipula.errors import StipulaError

_Result = TypeVar("_Result")

OnProgress = Callable[[int, int], None]
"""Takes how many steps are done, and how many there are."""


def run_interruptibly(start: Callable[[OnProgress, asyncio.Event], Awaitable[_Result]]) -> _Result:
    """Run `start`, which is given a way to move the bar and an event that says "cancel"."""
    hidden = not sys.stderr.isatty()
    bar = click.progressbar(length=1, show_pos=True, file=sys.stderr, hidden=hidden)

    def show_progress(done: int, total: int) -> None:
        bar.length = total
        bar.update(done - bar.pos)

    # As it ends, Python 3.11's `asyncio.run` builds the `repr` of the result, which can be huge.
    results: list[_Result] = []

    async def run() -> None:
        with _cancel_on_signals() as cancel, bar:
            results.append(await start(show_progress, cancel))

    try:
        asyncio.run(run())
    except SystemExit as error:  # Its status, which may be 0, must not pass for ours.
        raise StipulaError(
            f"a server in this process called {error!r}; test it over stdio"
        ) from None
    return results[0]


@contextmanager
def _cancel_on_signals() -> Iterator[asyncio.Event]:
    """Give an event that Ctrl-C and SIGTERM set, in place of ending the process.

    A repeated signal changes nothing, since cleaning up takes a few seconds at most.
    """
    cancel = asyncio.Event()
    loop = asyncio.get_running_loop()
    before = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        before[number] = signal.signal(number, lambda *_: loop.call_soon_threadsafe(cancel.set))
    try:
        yield cancel
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
