import json
import re
from posixpath import dirname, join, normpath
from urllib.parse import unquote

import pytest

import stipula
from stipula.render.changelog.released import write_released
from stipula.render.changelog.unreleased import write_unreleased
from stipula.render.history import History, HistoryEntry
from stipula.render.view import ReportView
from tests.render.reports import MARKUP, change, diff_report, finding, on_github, report_full_of

FIRST = HistoryEntry("1.0.0", "2026-01-05", None, None)
SECOND = HistoryEntry(
    "2.0.0",
    "2026-02-01",
    "Records Acme's 2.0.",
    diff_report(
        [finding()],
        [
            change("properties", "token", new={"type": "string"}),
            change("required", old=["query"], new=["token"]),
            change("title", side="output", old="Result"),
        ],
    ),
)


def changelog_files(history):
    released = write_released(history)
    return {f"{history.name}.md": released.newest, **released.others}


def changelog_page(history):
    return write_released(history).newest


def release_of(*changes):
    return HistoryEntry("1.1.0", None, None, diff_report(changes=changes))


def unreleased_files(subjects, report):
    pages = write_unreleased("tools", subjects, ReportView(report))
    return {"tools.md": pages.section, **pages.files}


def test_a_release_shows_its_verdict_and_witnesses_above_its_entries():
    page = changelog_page(History("tools", "Follows Acme.", [SECOND, FIRST]))
    assert [line.strip() for line in page.splitlines() if line] == [
        "## 2.0.0 (2026-02-01)",
        "Records Acme's 2.0.",
        "**Breaking.** 1 change can break clients.",
        "### Breaking (1)",
        "- `search` input `/token`: Callers must now send token.",
        'The old version accepts this, and the new one rejects it: `{"query": "a"}`',
        "### 3 schema fields changed",
        "#### `search`",
        "- added Input schema / properties / token",
        'Added value: `{"type": "string"}`',
        "- changed Input schema / required",
        'Previous value: `["query"]`',
        'New value: `["token"]`',
        "- removed Output schema / title",
        'Removed value: `"Result"`',
        "## 1.0.0 (2026-01-05)",
        "First release.",
    ]


def test_a_long_value_is_folded_and_whole():
    value = {"enum": [f"CODE_{n}" for n in range(3_000)]}
    history = History("tools", None, [release_of(change("properties", "code", new=value))])
    page = on_github(changelog_page(history))
    assert page.tags[-4:] == ["details", "summary", "pre", "code"]
    assert json.loads(page.text.partition("3,004 lines")[2]) == value


def test_each_tool_keeps_its_own_entries_and_count():
    edits = [change("title", subject=name, new="A") for name in "abc"]
    page = changelog_page(History("tools", None, [release_of(*edits)]))
    assert "### 3 schema fields changed; 3 tools changed" in page
    assert page.count("1 schema field changed.\n\n- added Input schema / title") == 3


def test_users_text_makes_no_markup():
    history = History(
        "tools", MARKUP, [HistoryEntry("1.0.0", None, MARKUP * 2, report_full_of(MARKUP))]
    )
    page = on_github(changelog_page(history))
    assert not {"img", "a", "em"} & set(page.tags)
    assert page.tags.count("strong") == 1


def test_the_entries_of_a_real_release_match_the_published_ones(shared_data):
    name = "run_inference_scenario"
    captures = (shared_data / "servers" / "flameox" / f"{v}.json" for v in ("0.1.13", "0.1.15"))
    old, new = (
        [tool for tool in json.loads(path.read_bytes())["tools"] if tool["name"] == name]
        for path in captures
    )
    entry = HistoryEntry("0.1.15", "2026-08-30", None, stipula.diff(old, new).to_dict())
    text = on_github(changelog_page(History("inference", None, [entry]))).text
    reference = (shared_data.parent / "reference" / f"{name}.txt").read_text(encoding="utf-8")
    entries = re.compile(r"^(added|removed|changed) ?(\w+put schema.*)$", re.MULTILINE)
    assert "68 schema fields changed" in text
    assert len(entries.findall(text)) == 68
    assert entries.findall(text) == entries.findall(reference)


def pages_reached(files, start):
    """By following links as GitHub renders them. Each must be small enough to render."""
    found = [start]
    for path in found:
        assert len(files[path].encode()) <= 400_000
        links = re.findall(r"\]\(([^)]+\.md)\)", files[path])
        targets = (normpath(join(dirname(path), unquote(link))) for link in links)
        found += [target for target in dict.fromkeys(targets) if target not in found]
    assert set(found) == files.keys()
    return "".join(map(files.get, found))


def test_a_large_release_keeps_its_entries_on_pages_that_render():
    edits = [change("title", subject=f"t{n}", new=f"搜{n} " * 300) for n in range(400)]
    large = HistoryEntry("2.0.0", None, None, diff_report([finding()], edits))
    files = changelog_files(History("tools", None, [large, FIRST]))
    assert len(files["tools.md"]) < 2_000
    assert "Callers must now send token." in files["tools.md"]
    text = pages_reached(files, "tools.md")
    assert all(f'"搜{n} ' in text for n in range(400))


def test_a_long_history_goes_on_over_pages():
    edit = change("title", new="a" * 100_000)
    releases = [HistoryEntry(f"{n}.0", None, None, diff_report(changes=[edit])) for n in range(9)]
    text = pages_reached(changelog_files(History("tools", None, releases)), "tools.md")
    assert text.count("a" * 100_000) == 9


def test_a_value_larger_than_a_page_is_whole_across_pages():
    value = [f"CODE_{n}" for n in range(60_000)]
    files = changelog_files(History("tools", None, [release_of(change("enum", new=value))]))
    parts = re.findall(r"^```\n(.*)\n```$", pages_reached(files, "tools.md"), re.MULTILINE)
    assert json.loads("".join(parts)) == value


def test_unreleased_changes_stand_under_their_subjects():
    report = diff_report([finding()], [change("required", old=["query"], new=["token"])])
    page = on_github(unreleased_files(["other", "search"], report)["tools.md"])
    assert [line.strip() for line in page.text.splitlines() if line.strip()] == [
        "Unreleased",
        "search",
        "Breaking. input /token: Callers must now send token.",
        "1 schema field changed:",
        "changed Input schema / required",
        'Previous value: ["query"]',
        'New value: ["token"]',
    ]


@pytest.mark.parametrize("subjects", [[MARKUP], ["a --> <img src=x>"], []])
def test_users_text_makes_no_markup_before_a_release(subjects):
    for text in unreleased_files(subjects, report_full_of(MARKUP)).values():
        assert not {"img", "em"} & set(on_github(text).tags)
        assert all(address.startswith(("tools/", "../")) for address in on_github(text).addresses)


def test_a_subject_with_large_unreleased_changes_gets_pages_that_render():
    edits = [change("properties", f"p{n}", new=f"value {n} " * 200) for n in range(400)]
    files = unreleased_files(["search"], diff_report([finding()], edits))
    assert len(files["tools.md"]) < 1_000
    assert "Callers must now send token." in files["tools.md"]
    text = pages_reached(files, "tools.md")
    assert all(f'"value {n} ' in text for n in range(400))
