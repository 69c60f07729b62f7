import json

import pytest

import stipula

TOOL = "run_inference_scenario"


@pytest.fixture(scope="module")
def folder(repository):
    return repository / "contracts" / "inference"


def wire_facts(value):
    if isinstance(value, dict):
        return {key: wire_facts(item) for key, item in value.items() if key != "description"}
    return [wire_facts(item) for item in value] if isinstance(value, list) else value


def descriptions(value):
    if isinstance(value, dict):
        yield from [value["description"]] if "description" in value else []
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from descriptions(item)


@pytest.mark.parametrize(("release", "capture"), [("0.1.12", "0.1.13"), ("0.1.15", "0.1.15")])
def test_a_release_has_flameoxs_wire_facts_in_our_words(folder, shared_data, release, capture):
    frozen = json.loads((folder / "releases" / f"{release}.json").read_text())
    captured = json.loads((shared_data / "servers" / "flameox" / f"{capture}.json").read_text())
    [ours] = frozen["contract"]["tools"]
    [theirs] = [tool for tool in captured["tools"] if tool["name"] == TOOL]
    assert wire_facts(ours) == wire_facts(theirs)
    assert not set(descriptions(ours)) & set(descriptions(theirs))
    assert "flameox's history" in frozen["credit"]


def test_the_releases_differ_by_the_68_published_entries(folder, shared_data):
    published = json.loads((shared_data / "servers" / "flameox-68-changes.json").read_text())
    report = stipula.diff(folder / "releases" / "0.1.12.json", folder / "releases" / "0.1.15.json")
    entries = [
        {"kind": change["kind"], "schema": change["side"], "path": change["path"]}
        for change in report.to_dict()["changes"]
        if change["side"]
    ]
    assert len(entries) == 68
    assert entries == published


def test_the_source_only_adds_tools_to_the_last_release(folder):
    report = stipula.diff(folder / "releases" / "0.1.15.json", folder / "tools.yaml").to_dict()
    assert report["verdict"] == "compatible"
    assert {(change["subject"], change["kind"]) for change in report["changes"]} == {
        ("list_inference_configurations", "added"),
        ("plan_inference_scenario", "added"),
        ("get_run", "added"),
    }
