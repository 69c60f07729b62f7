"""Users' text stays text, whatever it is printed into."""

import json
import re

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


def _spelled(match: re.Match[str]) -> str:
    """The character as a JSON escape, so that JSON text keeps its meaning."""
    code = ord(match[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else json.dumps(match[0])[1:-1]


def visible(text: str) -> str:
    """`text` with every control or invisible character but tab and line feed spelled out."""
    return _HIDDEN.sub(_spelled, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def inert(text: str) -> str:
    """`visible`, and free of the `##[name]` that CI runners obey anywhere in their log."""
    return visible(text).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")


def terminal_text(text: str) -> str:
    """One line that neither a terminal nor a CI runner takes for a command."""
    line = inert(one_line(text))
    return line.replace("::", ":\\u003a", 1) if line.lstrip().startswith("::") else line


def markdown_text(text: str) -> str:
    """Markdown that shows as `text` on one line, in a paragraph, a heading or a table cell."""
    words = map(_markdown_word, visible(text).split())
    return _BLOCK_MARKER.sub(r"\1\\", " ".join(words))


def _markdown_word(word: str) -> str:
    if _LIVE_WORD.search(word):
        # A pipe would end a table cell even inside a code span.
        return "\\|".join(part and markdown_code(part) for part in word.split("|"))
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", word)
    return "\\" + escaped if word.startswith("#") and not word.strip("#") else escaped


def markdown_code(text: str) -> str:
    """A code span. It cannot stand in a table cell: use `markdown_text` there."""
    line = one_line(text) or " "
    padding = " " if line.strip(" ") and line != line.strip("` ") else ""
    fence = _fence(line, shortest=1)
    return f"{fence}{padding}{line}{padding}{fence}"


def markdown_block(text: str, language: str = "") -> str:
    fence = _fence(text, shortest=3)
    return f"{fence}{language}\n{visible(text)}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
