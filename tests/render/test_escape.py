import json
from xml.etree.ElementTree import Element, fromstring, tostring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stipula.render.escape import (
    markdown_block,
    markdown_code,
    markdown_text,
    terminal_text,
    visible,
)
from tests.render.reports import on_github

PIECES = [
    *"\\`*_[]()<>&|~#-+=!:.$@ \n\ta1é",
    "```",
    "---",
    "1. ",
    "<b>",
    "&amp;",
    "www.a.org",
    "a@b.org",
]
markup = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
any_text = st.text(st.characters(exclude_categories=()))


@settings(max_examples=1000)
@given(markup)
def test_markdown_text_shows_as_itself(text):
    for template, tags in [("{}", {"p"}), ("- {}", {"ul", "li"}), ("## {}", {"h2"})]:
        page = on_github(template.format(markdown_text(text)))
        assert page.text.split() == text.split()
        assert set(page.tags) <= {*tags, "code"}


@settings(max_examples=300)
@given(markup)
def test_markdown_text_stays_in_its_table_cell(text):
    page = on_github(f"| a | b |\n|---|---|\n| {markdown_text(text)} | end |")
    assert page.text.split() == ["a", "b", *text.split(), "end"]


@settings(max_examples=300)
@given(markup.filter(str.strip))
def test_code_cannot_be_left(text):
    span = on_github(f"a {markdown_code(text)}")
    assert (span.tags, span.text) == (["p", "code"], "a " + text.replace("\n", "\\n") + "\n")
    block = on_github(markdown_block(text))
    assert (block.tags, block.text) == (["pre", "code"], text + "\n\n")


@pytest.mark.parametrize("word", ["@team", "#12", "https://a.test", ":tada:"])
def test_what_github_would_link_becomes_code(word):
    assert markdown_text(f"see {word}") == f"see `{word}`"


def test_ordinary_names_need_no_backslashes():
    text = "Output schema / $defs / plan_token"
    assert markdown_text(text) == text


@given(any_text)
def test_json_keeps_its_meaning_on_a_terminal(text):
    line = terminal_text(json.dumps(f"##[{text}.", ensure_ascii=False))
    assert json.loads(line) == json.loads(json.dumps(f"##[{text}."))
    assert len(line.splitlines()) == 1
    assert "##[" not in line


def test_hidden_characters_are_spelled_out_and_scripts_are_not():
    assert terminal_text("a\x1b[2J\u202e\U000e0041") == "a\\u001b[2J\\u202e\\udb40\\udc41"
    assert terminal_text("👩\u200d💻 搜索") == "👩\u200d💻 搜索"


@given(any_text)
def test_xml_can_hold_any_text(text):
    element = Element("a")
    element.text = visible(text)
    assert (fromstring(tostring(element, "utf-8")).text or "") == element.text
