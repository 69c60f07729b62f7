import pytest

from tests.adapters.plans.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    """An empty store."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.sqlite3"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _no_outside_store(monkeypatch):
    """A developer's own store and token are none of the tests' business."""
    monkeypatch.delenv("STIPULA_STORE", raising=False)
    monkeypatch.delenv("STIPULA_TOKEN", raising=False)
