import importlib
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from tests.codegen.packages import models_root


@pytest.fixture(scope="package")
def client_of(tmp_path_factory):
    """Generates a package with a client, and gives the package and its `client` module."""
    with models_root(tmp_path_factory.mktemp("clients")) as add_package:

        def client_of(source, **options):
            package = add_package(source, client=True, **options)
            return package, importlib.import_module(f"{package.__name__}.client")

        yield client_of


@pytest.fixture(scope="package")
def serving():
    """Serves an ASGI application on loopback, and gives its URL."""

    @contextmanager
    def serving(app):
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off", ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()

    return serving


@pytest.fixture
def anyio_backend():
    return "asyncio"
