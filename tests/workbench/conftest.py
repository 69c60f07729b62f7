from contextlib import ExitStack, closing

import pytest

from tests.adapters.workbench.suites import FAULTY, CallLog, secret
from tests.workbench.running import User, in_thread

SECRET = 'hunter2/"größe"\\<Zq81>'


@pytest.fixture(scope="session")
def service_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


def _serving(store, folder):
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ACME_KEY", SECRET)
            patch.setenv("ACME_LOG", str(folder / "calls.log"))
            service = stack.enter_context(in_thread(store, folder, ["ACME_KEY", "ACME_LOG"]))
        yield service


@pytest.fixture(scope="session")
def service(service_folder):
    """On SQLite. Tests share it, each in a workspace of its own."""
    yield from _serving(service_folder / "store.sqlite3", service_folder)


@pytest.fixture(scope="session")
def service_on_postgres(postgres, service_folder):
    yield from _serving(postgres.new_database(), service_folder)


@pytest.fixture(params=["service", "service_on_postgres"])
def any_service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def user(any_service):
    with closing(User(any_service)) as signed_in:
        yield signed_in


@pytest.fixture
def calls(service_folder):
    """The calls that have reached a `logging_server` in this test."""
    (service_folder / "calls.log").write_text("")
    return CallLog(service_folder / "calls.log")


@pytest.fixture
def logging_server():
    return {**FAULTY, "environment": [{"name": "CALL_LOG", "secret": secret("ACME_LOG")}]}
