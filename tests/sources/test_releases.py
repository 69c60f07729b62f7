import json

import pytest

from stipula import StipulaError, load
from stipula.sources.releases import read_releases, write_release
from tests.scratch import write

STORED = {"format": 1, "version": "1.0.0", "date": "2026-01-01", "credit": None, "contract": {}}


def test_releases_sort_by_version_and_load_as_sources(tmp_path):
    for version in ("0.10.0", "0.9.0", "1.0.0-rc.1"):
        write_release(tmp_path, load({"const": version}), version, "2026-01-01", "Ours.")
    assert [release.version for release in read_releases(tmp_path)] == [
        "0.9.0",
        "0.10.0",
        "1.0.0-rc.1",
    ]
    assert load(tmp_path / "0.9.0.json").subjects[""].written == {"value": {"const": "0.9.0"}}


def test_a_release_is_never_rewritten(tmp_path):
    path = write_release(tmp_path, load(True), "1.0.0", "2026-01-01", None)
    with pytest.raises(StipulaError, match="never rewritten"):
        write_release(tmp_path, load(False), "1.0.0", "2026-01-02", None)
    assert json.loads(path.read_text()) == STORED | {"contract": True}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [({"format": 2}, "upgrade Stipula"), ({"version": "one"}, "version"), ({"date": 1}, "date")],
)
def test_a_newer_or_damaged_release_is_refused(tmp_path, edit, cause):
    with pytest.raises(StipulaError, match=rf"1\.0\.0\.json:\d.*{cause}"):
        read_releases(write(tmp_path, {"1.0.0.json": STORED | edit}))


def test_stored_releases_of_format_1_open(repository):
    tools, folder = read_releases(repository / "tests/fixtures/releases-format-1")
    assert (tools.version, tools.date, tools.credit) == ("1.0.0", "2026-12-25", "A sample.")
    assert list(tools.contract.subjects) == ["get", "prompt:greet"]
    assert list(folder.contract.subjects) == ["money", "order"]
    assert folder.contract.subjects["order"].schemas["value"].reachable() == [
        "Id",
        "money",
        "order",
    ]
