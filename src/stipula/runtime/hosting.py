"""Runs an ASGI application on a socket that already listens."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

SECONDS_TO_SHUT_DOWN = 2


class HttpServer(uvicorn.Server):
    """Serves `app` on `listener`. Call `run` to serve until a signal, or use `in_background`."""

    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,  # uvicorn's own would rearrange the logging of the whole process.
            access_log=False,  # A URL may hold a token.
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SECONDS_TO_SHUT_DOWN,
        )
        super().__init__(config)
        self.listener = listener

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run([self.listener])

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Serve on another thread for the length of a block. Clients may connect at once."""
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.should_exit = True
            thread.join()
