"""Serves the user's application from this process, for the length of a test run."""

import inspect
import logging
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.probing.importing import environment_with, users_code
from stipula.runtime.addresses import DEFAULT_HOST, listen, origin_of
from stipula.runtime.hosting import HttpServer

_PAUSE = 0.005


@dataclass(frozen=True)
class ServedApplication:
    url: str
    document: JsonObject | None
    """Its OpenAPI document, if it has FastAPI's method `openapi()`."""


@contextmanager
def serve_application(app: Any, name: str) -> Iterator[ServedApplication]:
    """Serve an ASGI or WSGI application, or what a function without parameters returns.

    It runs on another thread and a loopback port, so that its lifespan and its timeouts are real.
    """
    with users_code(name):
        if inspect.isfunction(app) and not _required_parameters(app):
            app = app()
        document = _document_of(app)
    if not callable(app):
        raise StipulaError(f"{name} is no ASGI application, nor a function that returns one")
    if _required_parameters(app) == 2:  # It takes `environ` and `start_response`.
        from uvicorn.middleware import wsgi

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            app = wsgi.WSGIMiddleware(app)  # type: ignore[attr-defined]
    # A proxy could not reach this port.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    no_proxy = environment_with({"no_proxy": f"{DEFAULT_HOST},{direct}"})
    with no_proxy, listen(DEFAULT_HOST, 0) as listener, _collected_errors() as errors:
        server = HttpServer(app, listener)
        with server.in_background():
            _wait_until_started(server, name, errors)
            yield ServedApplication(origin_of(listener), document)


def _required_parameters(function: Any) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(parameter.default is parameter.empty for parameter in parameters)


def _document_of(app: Any) -> JsonObject | None:
    while not hasattr(app, "openapi") and hasattr(app, "app"):
        app = app.app  # It is wrapped in middleware.
    if not callable(getattr(app, "openapi", None)):
        return None
    document: JsonObject = app.openapi()
    return document


class _ErrorCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.first_message = ""
        self.has_message = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        self.first_message = self.first_message or record.getMessage()
        self.has_message.set()


@contextmanager
def _collected_errors() -> Iterator[_ErrorCollector]:
    """Keep uvicorn from printing a traceback for each crash that a probe provokes."""
    logger = logging.getLogger("uvicorn.error")
    collector = _ErrorCollector()
    propagates = logger.propagate
    logger.addHandler(collector)
    logger.propagate = False
    try:
        yield collector
    finally:
        logger.removeHandler(collector)
        logger.propagate = propagates


def _wait_until_started(server: HttpServer, name: str, errors: _ErrorCollector) -> None:
    while not server.started:
        if errors.has_message.wait(_PAUSE):
            reason = errors.first_message.strip().rpartition("\n")[2]
            raise StipulaError(f"{name} failed to start: {reason}")
