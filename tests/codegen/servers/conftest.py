import importlib
from types import SimpleNamespace

import pytest

from tests.codegen.packages import models_root


@pytest.fixture(scope="package")
def generate(tmp_path_factory):
    """Generates a package, and gives its `models` and its modules `service` and `client`."""
    with models_root(tmp_path_factory.mktemp("servers")) as add_package:

        def generate(source, **options):
            models = add_package(source, **{"service": True, "client": True, **options})
            package = SimpleNamespace(models=models)
            for name in ("service", "client") if options.get("client", True) else ("service",):
                setattr(package, name, importlib.import_module(f"{models.__name__}.{name}"))
            return package

        yield generate


@pytest.fixture
def anyio_backend():
    return "asyncio"
