import pytest

from stipula.project.versions import is_enough, next_version
from tests.project.orders import configure, order
from tests.scratch import contents, write


@pytest.fixture
def project(tmp_path, run):
    configure(write(tmp_path, {"order.json": order()}), "1.2.3", top='changelog = "docs"')
    run("release", "orders")
    return tmp_path


@pytest.mark.parametrize(
    ("edited", "version"),
    [(order(50), "2.0.0"), (order(200), "1.3.0"), (order() | {"title": "Order"}, "1.2.4")],
)
def test_the_version_follows_the_report(project, run, edited, version):
    write(project, {"order.json": edited})
    assert version in run("release", "orders")
    assert (project / f"contracts/orders/releases/{version}.json").exists()
    assert f'version = "{version}"  # raise me' in (project / "stipula.toml").read_text()
    assert version in (project / "docs/orders.md").read_text()
    run("check")


@pytest.mark.parametrize(
    ("version", "cause"),
    [("1.3.0", "too small"), ("1.2.3", "never rewritten"), ("1.0.0", "older"), ("../x", "not a")],
)
def test_unfit_versions_change_nothing(project, run, version, cause):
    before = contents(write(project, {"order.json": order(50)}))
    assert cause in run("release", "orders", version, status=2)
    assert contents(project) == before


def test_with_no_change_there_is_nothing_to_release(project, run):
    before = contents(project)
    assert "Nothing to release" in run("release", "orders")
    assert contents(project) == before


@pytest.mark.parametrize(
    ("old", "bump", "proposed", "too_small"),
    [
        ("0.3.2", "major", "0.4.0", "0.3.9"),
        ("0.3.2", "patch", "0.3.3", "0.3.2"),
        ("1.9", "minor", "1.10.0", "1.9.1"),
        ("2026.8.31", "major", "2027.0.0", "2026.12.1"),
        ("2.0.0-rc.1", "major", "2.0.0", "2.0.0-beta.1"),
        ("1.2.4-rc.1", "major", "2.0.0", "1.2.4"),
        ("1.2.4-rc.1", "minor", "1.3.0", "1.2.4-rc.2"),
        ("0.3.0-rc.1", "major", "0.3.0", "0.3.0-rc.1"),
    ],
)
def test_version_steps(old, bump, proposed, too_small):
    assert next_version(old, bump) == proposed
    assert is_enough(old, proposed, bump)
    assert not is_enough(old, too_small, bump)
