import pytest

from stipula.runtime.hosts import AllowedHosts


@pytest.mark.parametrize(
    ("authority", "is_allowed"),
    [
        ("LocalHost:80", True),
        ("127.0.0.2", True),
        ("[::1]:8000", True),
        ("bench.example:443", True),
        ("localhost.page.invalid", False),
        ("page.invalid@localhost", False),
        ("localhost/page.invalid", False),
        ("[", False),
        ("", False),
    ],
)
def test_a_server_answers_to_loopback_and_to_its_own_names(authority, is_allowed):
    assert AllowedHosts(["Bench.example:8000"]).allows(authority) == is_allowed
