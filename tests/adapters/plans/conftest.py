from contextlib import closing

import pytest

from stipula.adapters.plans import Store
from tests.adapters.plans.workers import plans_in


@pytest.fixture
def plans(url):
    with closing(Store(url)) as store:
        yield plans_in(store)
