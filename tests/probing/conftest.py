import pytest

from tests.probing.shop import TOKEN


@pytest.fixture(autouse=True)
def shop_token(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
