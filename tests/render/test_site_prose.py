import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stipula.render.site.prose import render_prose, summarise
from tests.render.reports import MARKUP, Page


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("A **bold** `code`.", "<p>A <strong>bold</strong> <code>code</code>.</p>"),
        ("[Guide](https://a.test/x)", '<p><a href="https://a.test/x">Guide</a></p>'),
        ("# Title", "<h3>Title</h3>"),
        (
            "One.\n\n    Indented, as in a docstring.",
            "<p>One.</p>\n<p>Indented, as in a docstring.</p>",
        ),
        ("![Plan](https://a.test/p.png)", '<p><a href="https://a.test/p.png">Plan</a></p>'),
        ("[![CI](https://a.test/b.svg)](https://a.test)", '<p><a href="https://a.test">CI</a></p>'),
        ("[Other](/docs/other) ![x](//a.test/x.png)", "<p>Other x</p>"),
        ("a &#x202e; b", "<p>a \\u202e b</p>"),
    ],
)
def test_markdown_is_rendered(text, html):
    assert render_prose(text).strip() == html


@pytest.mark.parametrize(
    "text",
    [
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt&#58;alert(1))",
        "<javascript:alert(1)>",
        "[a][b]\n\n[b]: data:image/png;base64,AA",
        "![a](data:image/png;base64,AA)",
        "[a](file:///a) [b](vscode://a) [c](//a.test)",
        "<a href='https://a.test'>a</a><iframe src=x></iframe><style>*{}</style>",
        '```" onload="a\nx\n```',
        MARKUP.replace("[a](http://a.test)", ""),
    ],
)
def test_nothing_unsafe_comes_through(text):
    html = str(render_prose(text))
    page = Page(html)
    assert page.addresses == []
    assert set(page.tags) <= {"p", "pre", "code", "strong"}
    assert 'onload="' not in html


def test_a_docstring_keeps_its_lines():
    assert "<br />" in render_prose("Args:\n  a: one\n  b: two", keeps_lines=True)
    assert "<br />" not in render_prose("A wrapped\nsentence.")


def test_a_summary_has_no_markup():
    assert summarise("Gets [a](https://a.test) `<b>`\n& more.\n\nThen.") == "Gets a <b> & more."


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(alphabet="a1 _`*.#>!]'\"(", max_size=12))
def test_a_plain_line_reads_as_the_parser_reads_it(rest):
    ours = Page(str(render_prose(f"a{rest}")))
    parsed = Page(MarkdownIt().render(f"a{rest}"))
    assert (ours.tags, ours.text.strip()) == (parsed.tags, parsed.text.strip())


LINES = ["", "", "a", "*a", "a*", "- a", "1. a", "> a", "    a", "  a", "```", "[a]", "a  "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*LINES, "[a]: https://a.test"]), max_size=8))
def test_paragraphs_read_as_the_parser_reads_them_together(lines):
    text = "\n".join(["a", "b", *lines, "z"])
    assert render_prose(text) == MarkdownIt().render(text)
