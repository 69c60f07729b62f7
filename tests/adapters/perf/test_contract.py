import json
import re
from itertools import pairwise

import pytest

from stipula.compare.changes import list_changes
from stipula.sources.loading import load
from stipula.sources.releases import read_releases

TOOL = "plan_automatic_collection"


@pytest.fixture(scope="module")
def releases(repository):
    return read_releases(repository / "contracts" / "perf" / "releases")


@pytest.fixture
def reference(shared_data):
    return (shared_data.parent / "reference" / f"{TOOL}.txt").read_text("utf-8")


def edits(old, new):
    return [change for change in list_changes(old, new) if change.side]


def undescribed(value):
    if isinstance(value, dict):
        return {key: undescribed(item) for key, item in value.items() if key != "description"}
    return [undescribed(item) for item in value] if isinstance(value, list) else value


def test_releases_differ_by_1_7_and_3_fields(releases):
    assert [release.version for release in releases] == ["0.1.1", "0.2.0", "0.3.0", "0.3.2"]
    counts = [len(edits(old.contract, new.contract)) for old, new in pairwise(releases)]
    assert counts == [1, 7, 3]


def test_our_only_edit_to_the_schemas_is_the_direct_backend(releases, repository):
    ours = load(repository / "contracts" / "perf" / "tools.yaml")
    paths = {change.path[:2] for change in edits(releases[-1].contract, ours)}
    assert paths == {("properties", "backend")}


def test_changes_are_those_of_the_reference_page(releases, reference):
    entry = re.compile(r"(added|changed)(Input|Output) schema / (.*)")
    published = []
    for match in entry.finditer(reference):
        marked = reference[match.end() :].split("value: +", 1)[1]
        new, _ = json.JSONDecoder().raw_decode(marked.replace("\n+", "\n"))
        published.append(
            (match[1], match[2].lower(), tuple(match[3].split(" / ")), undescribed(new))
        )
    assert published == [
        (change.kind, change.side, change.path, undescribed(change.new))
        for old, new in reversed(list(pairwise(releases)))
        for change in edits(old.contract, new.contract)
    ]


def test_fields_are_those_of_the_reference_page(releases, reference):
    tables = reference.split("Name\tRequired\tDefault")[1:]
    for side, table in zip(("input", "output"), tables, strict=True):
        schema = releases[-1].contract.subjects[TOOL].written[side]
        rows = re.findall(r"^`(\w+)`\t(Yes|No)\t?(.*)", table, re.MULTILINE)
        assert {name for name, _, _ in rows} == set(schema["properties"])
        assert {name for name, required, _ in rows if required == "Yes"} == set(schema["required"])
        for name, _, default in rows:
            assert default in ("", schema["properties"][name].get("default"))
