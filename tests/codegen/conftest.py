import pytest

from tests.codegen.packages import models_root


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Generates and imports the package of a source."""
    with models_root(tmp_path_factory.mktemp("models")) as add_package:
        yield add_package
