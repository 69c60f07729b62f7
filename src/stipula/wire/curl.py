"""The parts of a `curl` command for a POSIX shell."""

import shlex
from collections.abc import Callable, Sequence


def quote_literal(text: str) -> str:
    """Quote a piece of a word. An empty piece stays empty."""
    if not text:
        return ""
    return "'" + text.replace("'", "'\\''") + "'"


def choose_method(method: str) -> list[str]:
    """Give the options that make curl use a method."""
    if method == "HEAD":
        return ["--head"]
    if method == "GET":
        return []
    return ["-X", shlex.quote(method)]


def spell_header(name: str, value: str) -> str:
    if not value:
        return f"{name};"  # This is how curl sends an empty header.
    return f"{name}: {value}"


def join_command(
    words: Sequence[str],
    body: str | None,
    *,
    quote: Callable[[str], str] = quote_literal,
    separator: str = " ",
) -> str:
    """Add the body to the words of a command, which are quoted already."""
    if body is None:
        return separator.join(words)
    visible_part = body
    if "\n" in separator:
        visible_part = body.replace("\n", "")
    if visible_part.isprintable():
        quoted = quote(body) or "''"
        return separator.join([*words, f"--data-raw {quoted}"])
    # No argument can hold a NUL, and a line break would end a command of one line.
    escaped = "".join(map(_escape_for_printf, body))
    return f"printf {quote(escaped)} | " + separator.join([*words, "--data-binary @-"])


def _escape_for_printf(character: str) -> str:
    if character.isprintable() and character not in "%\\-":
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode())
