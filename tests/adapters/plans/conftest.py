from contextlib import closing

import pytest

from stipula.adapters.plans import Store
from tests.adapters.plans.workers import plans_in


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/plans.sqlite3"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def plans(url):
    with closing(Store(url)) as store:
        yield plans_in(store)
