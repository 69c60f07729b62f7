import re

import pytest

from stipula.render.formats import render
from tests.render.reports import (
    MARKUP,
    change,
    check_report,
    diff_report,
    finding,
    on_github,
    problem,
    report_full_of,
)

COMMENT_LIMIT = 65_536


def test_the_verdict_and_the_breaks_lead():
    report = diff_report([finding("review"), finding()], [change("required", new=["token"])])
    assert re.findall(
        r"^(?:#{2,3} |<details><summary>)([^<\n]+)", render(report, "markdown", show_all=True), re.M
    ) == [
        "❌ Breaking",
        "Breaking (1)",
        "To review (1)",
        "Changes: 1 schema field changed",
    ]


def test_users_text_makes_no_markup():
    page = on_github(render(report_full_of(MARKUP), "markdown", show_all=True))
    ours = {"h2", "h3", "h4", "p", "ul", "li", "code", "pre", "details", "summary"}
    assert set(page.tags) <= ours
    assert '<img src=x onerror="alert(1)"></details></pre>' in page.text


def test_a_report_that_fits_leaves_nothing_out():
    changes = [change("properties", f"p{n}", new={"title": f"Title {n}"}) for n in range(400)]
    text = render(diff_report([finding()], changes), "markdown", show_all=True)
    assert "did not fit" not in text
    assert "Title 399" in text


def test_a_huge_report_keeps_some_of_every_part_and_counts_the_rest():
    many = range(2_000)
    report = check_report(
        [finding(location=f"/p{n}", witness={"value": f"witness {n}"}) for n in many],
        [change("description", subject=f"t{n}", side=None, new=f"Words {n}") for n in many],
        [problem(message=f"Fault {n}") for n in many],
    )
    text = render(report, "markdown")
    assert COMMENT_LIMIT * 0.8 < len(text.encode()) <= COMMENT_LIMIT
    for words in ("witness 0", "Words 0", "root-combinator", "1.2.0", "stipula accept"):
        assert words in text
    left_out = int(re.search(r"_([\d,]+) more did not fit", text)[1].replace(",", ""))
    assert text.partition("### Breaking")[2].count("Callers must now send") + left_out == len(many)
    assert text.count("<details>") == text.count("</details>")


@pytest.mark.parametrize("filler", ["搜", "`", "\U000e0041", "a\n"])
def test_huge_texts_fit_too(filler):
    text = render(report_full_of(filler * 30_000), "markdown")
    assert len(text.encode()) <= COMMENT_LIMIT
    assert "stipula accept 1 " in on_github(text).text
