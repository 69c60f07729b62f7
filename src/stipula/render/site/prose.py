"""Renders descriptions as Markdown, with no raw HTML, unsafe link or remote load."""

import inspect
import re
from collections.abc import Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from stipula.render.escape import visible
from stipula.render.wording import first_paragraph

# A relative address would lead into this site, which is not where its author meant it to lead.
_SAFE_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
# Most descriptions are one line of words and code spans, for which the parser is needlessly slow.
_PLAIN_LINE = re.compile(r"[^\W\d_](?:[^\n\\`*_\[<&~]|(?<=[^\W_])_(?=[^\W_])|`[^\s`]+`(?!`))*")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_ALERT = re.compile(r"^> \[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]", re.MULTILINE)
# A letter after an empty line ends every block but a fence. A link's definition holds anywhere.
_SECTION_BREAK = re.compile(r"\n\n+(?=[A-Za-z])")
_SPANS_SECTIONS = re.compile(r"```|~~~|\]:")
_PAGE_HEADINGS = 2


@lru_cache(maxsize=32768)
def render_prose(text: str, *, keeps_lines: bool = False) -> Markup:
    """Render CommonMark with tables. `keeps_lines` is for docstrings, whose lines have meaning."""
    source = visible(inspect.cleandoc(text))
    if not source.strip():
        return Markup()
    sections = [source]
    if not _SPANS_SECTIONS.search(source):
        sections = _SECTION_BREAK.split(source)
    return Markup("".join(_render_section(section, keeps_lines) for section in sections))


@lru_cache(maxsize=32768)
def _render_section(source: str, keeps_lines: bool) -> str:
    """Descriptions repeat whole paragraphs, so each is rendered once."""
    if _PLAIN_LINE.fullmatch(source):
        words = _CODE_SPAN.sub(r"<code>\1</code>", str(escape(source.rstrip())))
        return f"<p>{words}</p>\n"
    source = _ALERT.sub(lambda alert: f"> **{alert[1].capitalize()}:**", source)
    # A character reference, such as `&#x202e;`, can bring in another hidden character.
    return visible(_make_parser(keeps_lines).render(source))


@lru_cache(maxsize=32768)
def summarise(text: str) -> str:
    """Give the words of the first paragraph, without their markup."""
    rendered = render_prose(first_paragraph(text))
    return rendered.striptags()


def is_safe_address(address: str) -> bool:
    return _SAFE_ADDRESS.match(address) is not None


@lru_cache
def _make_parser(keeps_lines: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": keeps_lines})
    parser.enable(["table", "strikethrough"])
    parser.core.ruler.push("make_safe", _make_safe)
    return parser


def _make_safe(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            level = int(token.tag[1]) + _PAGE_HEADINGS
            token.tag = f"h{min(level, 6)}"
        if token.children:
            token.children = _keep_safe_links(token.children)


def _keep_safe_links(tokens: Sequence[Token]) -> list[Token]:
    """Leave only the words of an unsafe link, and turn each image into a link to it."""
    kept = []
    is_in_link = False
    for token in tokens:
        if token.type == "link_open":
            is_in_link = is_safe_address(str(token.attrs["href"]))
            if is_in_link:
                kept.append(token)
        elif token.type == "link_close":
            if is_in_link:
                kept.append(token)
            is_in_link = False
        elif token.type == "image":
            kept += _replace_image(token, is_in_link)
        else:
            kept.append(token)
    return kept


def _replace_image(image: Token, is_in_link: bool) -> list[Token]:
    address = str(image.attrs["src"])
    words = Token("text", "", 0, content=image.content or "image")
    if is_in_link or not is_safe_address(address):
        return [words]
    return [Token("link_open", "a", 1, {"href": address}), words, Token("link_close", "a", -1)]
