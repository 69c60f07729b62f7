"""Keeps users' text from becoming markup or a command, whatever it is printed into."""

import json
import re
from functools import lru_cache

# Controls, surrogates, noncharacters, and the characters that hide or reorder text. A description
# can use those to tell a model what its reviewer does not see. Joiners stay: scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e01ef]"
)
_BACKTICKS = re.compile("`+")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>&|~]|(?<![^\W_])_|_(?![^\W_])|(?<=\S)\$")
_BLOCK_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=#]))")
# GitHub turns these into mentions, links and emoji, even when they are escaped.
_LIVE_WORD = re.compile(r"@\w|#\d|://|www\.|:[\w+-]+:|GH-\d", re.IGNORECASE)


def _spell_out(match: re.Match[str]) -> str:
    """Write the character as a JSON escape, so that JSON text keeps its meaning."""
    code = ord(match[0])
    if code <= 0xFFFF:
        return f"\\u{code:04x}"
    return json.dumps(match[0]).strip('"')  # JSON spells these as two surrogates.


def visible(text: str) -> str:
    """Spell out every control or invisible character but tab and line feed."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text  # as nearly all text is, and this test is faster than the search
    return _HIDDEN.sub(_spell_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def inert(text: str) -> str:
    """Make text `visible`, and free of the `##[name]` that CI runners obey anywhere in a log."""
    return visible(text).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")


def terminal_text(text: str) -> str:
    """Write one line that neither a terminal nor a CI runner takes for a command."""
    line = inert(one_line(text))
    if line.lstrip().startswith("::"):
        return line.replace("::", ":\\u003a", 1)
    return line


def markdown_text(text: str) -> str:
    """Write Markdown that shows as `text` on one line of a paragraph, heading or table cell."""
    words = map(_escape_word, visible(text).split())
    return _BLOCK_MARKER.sub(r"\1\\", " ".join(words))


@lru_cache(maxsize=4096)  # a large changelog repeats few words very often
def _escape_word(word: str) -> str:
    if _LIVE_WORD.search(word):
        # A pipe would end a table cell even inside a code span.
        return "\\|".join(markdown_code(part) if part else "" for part in word.split("|"))
    if not word.strip("#"):
        # At the end of a heading, these would be dropped.
        return "\\" + word
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", word)


def markdown_code(text: str) -> str:
    """Write a code span. It cannot stand in a table cell: use `markdown_text` there."""
    line = one_line(text) or " "
    fence = _choose_fence(line, shortest=1)
    # Markdown takes one space off each end, and a backtick there would join the fence.
    if line.strip(" ") and line != line.strip("` "):
        line = f" {line} "
    return f"{fence}{line}{fence}"


def markdown_block(text: str, language: str = "") -> str:
    fence = _choose_fence(text, shortest=3)
    return f"{fence}{language}\n{visible(text)}\n{fence}"


def _choose_fence(text: str, shortest: int) -> str:
    """A fence must be longer than every run of backticks inside it."""
    longest_run = max(map(len, _BACKTICKS.findall(text)), default=0)
    return "`" * max(shortest, longest_run + 1)
