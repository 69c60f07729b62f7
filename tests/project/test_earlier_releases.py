"""`baselines = "all"` and `strict`, for data that outlives a release."""

import pytest

from tests.project.orders import configure
from tests.scratch import git, write

ALL = 'baselines = "all"'


def save(root, **types):
    properties = {name: {"type": kind} for name, kind in {"sku": "string", **types}.items()}
    write(root, {"order.json": {"type": "object", "properties": properties}})


@pytest.fixture
def removed(tmp_path, run):
    """`qty` is text in 1.0.0 and 1.1.0, and gone in 2.0.0."""
    configure(tmp_path, top='changelog = "docs"', more=ALL)
    for types in ({"qty": "string"}, {"qty": "string", "note": "string"}, {"note": "string"}):
        save(tmp_path, **types)
        run("release", "orders")


def test_a_name_that_comes_back_with_another_type_breaks_the_old_data(
    tmp_path, removed, run, check
):
    save(tmp_path, note="string", qty="integer")
    report = check("--update", status=1)
    assert report["baselines"][0]["earlier"] == ["1.0.0", "1.1.0"]
    [finding] = [one for one in report["findings"] if one["verdict"] == "breaking"]
    assert (finding["release"], finding["location"]) == ("1.1.0", "/qty")
    assert isinstance(finding["witness"]["value"]["qty"], str)
    assert "Against release 1.1.0" in report["causes"][0]["message"]
    assert "Against release 1.1.0" in run("check", status=1)

    run("accept", finding["id"], "--reason", "Old events were migrated.")
    check()
    assert "3.0.0" in run("release", "orders")
    changelog = (tmp_path / "docs/orders.md").read_text()
    assert "Against release 1.1.0" in changelog
    assert "Old events were migrated." in changelog


def test_a_break_that_was_released_is_not_held_against_later_edits(tmp_path, removed, check):
    save(tmp_path, note="string", colour="string")
    assert check("--update")["verdict"] == "compatible"


def test_a_name_may_come_back_as_it_was(tmp_path, removed, check):
    save(tmp_path, note="string", qty="string")
    assert check("--update")["verdict"] == "compatible"


def test_by_default_only_the_latest_release_counts(tmp_path, removed, check):
    configure(tmp_path, "2.0.0")
    save(tmp_path, note="string", qty="integer")
    assert check()["verdict"] == "compatible"


def test_a_git_baseline_is_joined_by_the_releases(tmp_path, removed, check):
    configure(tmp_path, "2.0.0", top=ALL)
    git(tmp_path, "init", "--initial-branch", "main")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-m", "base")
    save(tmp_path, note="string", qty="integer")
    assert check("--against", "main", status=1)["findings"][0]["release"] == "1.1.0"


@pytest.mark.parametrize("place", ["top", "more"])
def test_strict_can_be_configured(tmp_path, run, check, place):
    configure(tmp_path, **{place: "strict = true"})
    save(tmp_path)
    run("release", "orders")
    save(tmp_path, qty="integer")
    [finding] = [one for one in check(status=1)["findings"] if one["verdict"] == "breaking"]
    run("accept", finding["id"], "--reason", "Nobody sent it.")
    check()
