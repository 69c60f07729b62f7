import re

import pytest

from stipula.render.formats import render
from tests.render.reports import (
    MARKUP,
    change,
    check_report,
    diff_report,
    finding,
    problem,
    report_full_of,
)


def test_the_verdict_and_the_breaks_lead():
    findings = [finding("compatible", location="/page", message="page is new."), finding()]
    report = diff_report(findings, [change("required", old=["query"], new=["token"])])
    assert render(report, "text", show_all=True).splitlines() == [
        "Breaking. Findings: 1 breaking, 1 compatible. Version bump: major.",
        "",
        "Breaking (1)",
        "",
        "  search input /token [required-property-added]",
        "    Callers must now send token.",
        "    The old version accepts this, and the new one rejects it:",
        '      {"query": "a"}',
        "    id id-of-search  contracts/tools.json:12",
        "",
        "Compatible (1)",
        "  search input /page: page is new.",
        "",
        "Changes: 1 schema field changed",
        "",
        "  search",
        "    changed Input schema / required",
        '      - ["query"]',
        '      + ["token"]',
    ]


def test_what_many_tools_share_is_told_once_with_the_shortest_witness():
    tools = [f"tool_{n}" for n in range(111)]
    findings = [finding(subject=tool, witness={"value": tool * 9}) for tool in tools]
    findings[40]["witness"] = {"value": None}
    changes = [change("required", subject=tool, new=["token"]) for tool in tools]
    text = render(diff_report(findings, changes), "text", show_all=True)
    assert text.count("Callers must now send token.") == 1
    assert text.count("added Input schema / required") == 1
    assert "111 subjects input /token" in text
    assert "rejects it (tool_40):\n      null\n" in text


def test_removed_tools_lead_and_a_check_gives_the_id_of_each():
    gone = [finding(subject=name, rule="tool-removed", direction=None) for name in "ab"]
    text = render(check_report([finding(direction="output"), finding(), *gone]), "text")
    assert text.index("[tool-removed]") < text.index("input /token") < text.index("output /token")
    assert "In tools/a (id id-of-a), tools/b (id id-of-b)" in text


def test_an_accepted_finding_is_not_grouped_with_a_failing_twin():
    accepted = finding(subject="fetch", acknowledged={"by": "version", "reason": "1.2.0 to 2.0.0"})
    text = render(check_report([finding(), accepted]), "text")
    breaking, acknowledged = text.split("Acknowledged (1)")
    assert "tools/search" in breaking
    assert "tools/fetch" in acknowledged


def test_edits_to_true_and_to_one_are_not_shared():
    values = {"a": 1, "b": 1, "c": True}
    changes = [change("const", subject=name, new=value) for name, value in values.items()]
    assert "+ true" in render(diff_report(changes=changes), "text", show_all=True)


def test_long_arrays_show_only_the_items_that_differ():
    codes = [f"CODE_{n}" for n in range(40)]
    edit = change("enum", old=[*codes, "OLD"], new=[*codes, "NEW"])
    assert '- […, "OLD"]\n      + […, "NEW"]' in render(
        diff_report(changes=[edit]), "text", show_all=True
    )


def test_a_description_inside_an_array_is_shown_unless_it_only_moved():
    moved, old, new = ({"description": text} for text in ("Moved.", "Was.", "Is."))
    edit = change("anyOf", old=[old, moved], new=[new, {}, moved])
    section = render(diff_report(changes=[edit]), "text").split("\n\n")[2]
    assert section.splitlines() == [
        "  search",
        "    changed Input schema / anyOf / 0 / description",
        "      - Was.",
        "      + Is.",
    ]


def test_a_property_named_description_is_not_a_description():
    edit = change("properties", "description", new={"type": "string"})
    assert "Description changes" not in render(diff_report(changes=[edit]), "text", show_all=True)


@pytest.mark.parametrize(
    ("edit", "label", "count"),
    [
        (change(side=None, new={"name": "search"}), "added tool search", "1 tool added"),
        (
            change(subject="Id", side=None, old=True),
            "removed definition Id",
            "1 definition removed",
        ),
        (change(subject="prompt:hi", side=None, new={}), "added prompt:hi", "1 prompt added"),
        (change("type", subject="", side="value", old="null"), "the schema\n", "1 schema field"),
        (change(side="output", new={}), "added Output schema", "1 schema field changed"),
        (
            change("capabilities", subject="", side=None, new={}),
            "the contract\n    added capabilities",
            "1 other field changed",
        ),
    ],
)
def test_changes_are_named_and_counted(edit, label, count):
    text = render(diff_report(changes=[edit]), "text", show_all=True)
    assert label in text
    assert f"Changes: {count}" in text


def test_problems_are_grouped_by_rule_with_errors_first():
    problems = [problem("hint", rule="no-annotations"), problem(), problem(subject="fetch")]
    text = render({"problems": problems}, "text")
    assert text.startswith("2 errors, 1 hint.\n")
    assert re.findall(r"^\w+ [\w-]+ \(\d\)", text, re.MULTILINE) == [
        "error root-combinator (2)",
        "hint no-annotations (1)",
    ]


def test_a_message_that_many_tools_share_is_told_once_and_names_them_all():
    text = render({"problems": [problem(subject=name) for name in "abcdef"]}, "text")
    assert "tools.json:7: a: The input's root has anyOf.\n    The same in b, c, d, e, f\n" in text


@pytest.mark.parametrize("text", [MARKUP, "::error::a", " ::stop-commands::a"])
def test_no_line_is_a_workflow_command(text):
    report = report_full_of(text)
    for entry in report["findings"] + report["changes"] + report["causes"]:
        del entry["contract"]
    for line in render(report, "text", show_all=True).splitlines():
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_colour_only_adds_colour():
    report = report_full_of(MARKUP)
    coloured, plain = render(report, "text", color=True), render(report, "text")
    assert coloured != plain
    assert re.sub("\x1b\\[\\d+m", "", coloured) == plain
