"""Real reports fit `schemas/report.json`, and it describes every key that they have."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

import stipula
from stipula.schema.linker import link
from stipula.schema.traversal import descendants, map_subschemas
from tests.render.projects import make_project, write_tools
from tests.render.reports import check_report, diff_report, finding, report_full_of

SCHEMA = json.loads((files("stipula") / "schemas" / "report.json").read_bytes())


def closed(node):
    """The schema with no room for keys that it does not describe."""
    node = map_subschemas(node, closed)
    return {**node, "additionalProperties": False} if "properties" in node else node


EXACT = Draft202012Validator(
    closed(SCHEMA) | {"$defs": {name: closed(node) for name, node in SCHEMA["$defs"].items()}}
)


def test_objects_are_open_and_every_property_is_described():
    schema = link(SCHEMA)
    for root in (schema.root, *schema.definitions.values()):
        for _, node in descendants(root):
            assert "additionalProperties" not in node
            assert all(part.get("description") for part in node.get("properties", {}).values())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("servers/server-filesystem/0.6.2.json", "servers/server-filesystem/2026.8.31.json"),
        ("bundles/mcp-2025-03-26.json", "bundles/mcp-2025-06-18.json"),
    ],
)
def test_a_real_diff_fits(shared_data, old, new):
    report = stipula.diff(shared_data / old, shared_data / new).to_dict()
    assert report["findings"]
    EXACT.validate(report)


def test_real_lint_and_check_reports_fit(tmp_path, stipula_cli):
    def report_of(command):
        report = json.loads(stipula_cli(command, "--format", "json").stdout)
        EXACT.validate(report)
        return report

    make_project(tmp_path, stipula_cli)
    write_tools(tmp_path, anyOf=[{"required": ["a"]}, {"required": ["b"]}], description="New.")
    assert report_of("lint")["problems"]
    configuration = tmp_path / "stipula.toml"
    text = configuration.read_text().replace("1.0.0", "2.0.0")
    configuration.write_text(f'changelog = "stale"\n{text}')
    report = report_of("check")
    assert report["problems"]
    assert any("acknowledged" in each for each in report["findings"])


def test_the_reports_that_other_tests_build_fit():
    EXACT.validate(report_full_of("text"))


@pytest.mark.parametrize(
    "report",
    [
        {},
        {"findings": []},
        diff_report([finding("fine")]),
        diff_report([finding(witness={})]),
        {key: value for key, value in check_report().items() if key != "passed"},
    ],
)
def test_a_malformed_report_does_not_fit(report):
    assert not Draft202012Validator(SCHEMA).is_valid(report)
