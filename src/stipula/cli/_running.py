"""A long run at a terminal: a progress bar, and a Ctrl-C that keeps what is done."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from stipula.errors import StipulaError

_Result = TypeVar("_Result")
_Result_co = TypeVar("_Result_co", covariant=True)


class _Start(Protocol[_Result_co]):
    def __call__(
        self, *, on_result: Callable[[Any], None], cancel: asyncio.Event
    ) -> Coroutine[Any, Any, _Result_co]: ...


def run_interruptibly(start: _Start[_Result], total: int) -> _Result:
    async def run() -> _Result:
        with _cancel_on_signals() as cancel, _progress(total) as advance:
            return await start(on_result=advance, cancel=cancel)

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


@contextmanager
def _progress(total: int) -> Iterator[Callable[[object], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=total)
        yield lambda _: progress.advance(task)
