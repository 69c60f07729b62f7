"""Finds the credentials in the settings of a server: its URL, headers, variables and command.

These finders add to those for free text, and take a value for a credential when in doubt. That
costs somebody a variable to set, whereas a leak costs the key.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from stipula.secrets.names import is_secret_setting
from stipula.secrets.texts import SCHEME, find_in_text
from stipula.secrets.tokens import Span, looks_plain, looks_random

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_URL = re.compile(
    r"(?:\w://|^\$\{\w+\})(?:(?P<user>[^/?#\s]*)@)?[^/?#\s\"']*"
    r"(?P<path>[^?#\s\"']*)(?P<query>[^\s\"']*)"
)
_PARAMETER = re.compile(r"[?&#](?:(?P<name>[^=&#]*)=)?(?P<value>[^&#]+)")
_STEP_OF_PATH = re.compile(r"(?=(?P<before>[^/]*)/(?P<value>[^/]+))")
_USER_WITH_VARIABLE = re.compile(r"[a-z._-]{0,16}:\$\{\w+\}")
# Such as `openapi3.json`, `v1beta2` and `oauth2`.
_WORDS_WITH_VERSIONS = re.compile(r"(?:(?:[a-z]{1,14}\d{1,3}){1,2}|[a-z]{1,14}|\d{1,8})")
_FILE_NAME = re.compile(r"(?P<stem>.+)\.(?:json|ya?ml|toml|[cm]?js|ts|py|jar|sh|txt)")
_OPTION = re.compile(r"--?[\w-]+")
_WORD = re.compile(r"[\w+~-][\w+~.-]*=*")
_SHORT_PREFIXED_KEY = re.compile(r"(?:sk|pk|rk|gh[pousr]|glpat|xox[a-z]|hf)[-_].{8}")
_SHORTEST_KEY = 6
_NAMED_VALUES = (
    # A whole argument, as in `TOKEN=…` or `X-Key: …`, perhaps after `--env=`.
    re.compile(rf"^(?P<name>[\w.-]+)(?:=|: *){SCHEME}(?P<value>.+)$"),
    re.compile(rf"^--?[\w-]+=(?P<name>[\w.-]+)(?:=|: *){SCHEME}(?P<value>.+)$"),
    # A member of a JSON object.
    re.compile(rf"(?P<name>[\w-]+)[\"']? *: *[\"']{SCHEME}(?P<value>[^\"']+)"),
    # A part of a connection string.
    re.compile(r";(?P<name>[\w ]+)=(?P<value>[^;]+)"),
    # An option or a variable in a shell's command line.
    re.compile(
        r"(?<!\S)(?P<name>-[\w-]+(?=[= ])|[A-Z_\d]+(?==))(?=.[\"']?"
        r"(?P<value>(?<=\")[^\"]+|(?<=')[^']+|[^\s\"'-]\S*))"
    ),
    re.compile(r"(?P<name>(?i:bearer)) +(?P<value>[^\s\"']+)"),
)


def find_in_header(name: str, value: str) -> Iterator[Span]:
    """Find the credential in a header's value.

    That is all of it after the scheme, unless it has a variable with only plain words beside it.
    """
    literal = VARIABLE.sub("", value)
    without_cookie_names = re.sub(r"\w+=(;|$)", "", literal)
    if literal == value or not looks_plain(without_cookie_names):
        scheme = re.match(SCHEME, value)
        assert scheme is not None
        yield Span(scheme.end(), len(value), name)


def find_in_urls(text: str) -> Iterator[Span]:
    """Find the credentials in each URL that a text holds."""
    for url in _URL.finditer(text):
        if url["user"] and not _USER_WITH_VARIABLE.fullmatch(url["user"]):
            yield Span(*url.span("user"), "login")
        for step in _STEP_OF_PATH.finditer(text, *url.span("path")):
            if _is_key_in_path(step["before"], step["value"]):
                yield Span(*step.span("value"))
        for parameter in _PARAMETER.finditer(text, *url.span("query")):
            name = parameter["name"] or "token"
            value = VARIABLE.sub("", parameter["value"])
            if is_secret_setting(name) or len(value) >= _SHORTEST_KEY or not looks_plain(value):
                yield Span(*parameter.span("value"), name)


def find_in_argument(before: str, word: str, folder: Path) -> Iterator[Span]:
    """Find the credentials in one word of a command that runs in `folder`."""
    if _is_file(word, folder):
        return
    if _OPTION.fullmatch(before) and _is_secret_option(before, word):
        yield Span(0, len(word), before)
    yield from find_in_urls(word)
    for pattern in _NAMED_VALUES:
        for found in pattern.finditer(word):
            if is_secret_setting(found["name"]) and not _is_file(found["value"], folder):
                yield Span(*found.span("value"), found["name"])
    yield from find_in_text(word)
    yield from _find_random_words(word)


def find_in_variable(name: str, value: str, folder: Path) -> list[Span]:
    """Find the credentials in the value of an environment variable."""
    spans = list(find_in_argument(f"--{name}", value, folder))
    if VARIABLE.search(value):
        return spans
    is_plain = looks_plain(value) and not is_secret_setting(value)
    if spans or not (is_plain or _is_file(value, folder) or _URL.search(value)):
        return [Span(0, len(value), name)]
    return []


def find_credentials_in_settings(
    folder: Path, command: Sequence[str] = (), env: Mapping[str, str] = {}, url: str = ""
) -> list[str]:
    """Return each credential that is written into these settings."""
    found = _cut_out(url, find_in_urls(url))
    for before, word in pairwise(["", *command]):
        found += _cut_out(word, find_in_argument(before, word, folder))
    for name, value in env.items():
        found += _cut_out(value, find_in_argument(f"--{name}", value, folder))
        if len(value.split()) == 1:  # A sentence is no credential as a whole.
            found += _cut_out(value, find_in_variable(name, value, folder))
    return found


def _cut_out(text: str, spans: Iterable[Span]) -> list[str]:
    pieces = [text[span.start : span.end] for span in spans]
    return [piece for piece in pieces if any(letter.isalnum() for letter in piece)]


def _is_file(word: str, folder: Path) -> bool:
    return os.path.exists(folder / word)  # noqa: PTH110 - Path.exists raises on a long name


def _is_secret_option(option: str, word: str) -> bool:
    if word.startswith("--"):
        return False
    if option in ("-u", "--user"):
        return ":" in word
    if option in ("-k", "-p", "-t"):
        return not looks_plain(word)
    return is_secret_setting(option)


def _is_key_in_path(before: str, step: str) -> bool:
    if len(step) <= _SHORTEST_KEY or "@" in step:  # `@` marks a version or a commit.
        return False
    if is_secret_setting(before) or is_secret_setting(step):
        return True
    return not looks_plain(step) and not _is_versioned_name(step)


def _is_versioned_name(text: str) -> bool:
    """Tell whether a text is words with a version or a date, perhaps as the name of a file."""
    file_name = _FILE_NAME.fullmatch(text)
    if file_name:
        return not looks_random(file_name["stem"]) or _has_only_words(file_name["stem"])
    return bool(re.fullmatch(r"v\d+(?:[._]\d+)*(?:-?(?:alpha|beta|preview)\d*)?|openapi\d+", text))


def _has_only_words(text: str) -> bool:
    return all(_WORDS_WITH_VERSIONS.fullmatch(word) for word in re.split(r"[-_.]", text.lower()))


def _find_random_words(text: str) -> Iterator[Span]:
    for found in _WORD.finditer(text):
        word = found[0]
        is_commit_or_image = text.endswith(("@", "@sha256:", "${"), 0, found.start())
        if is_commit_or_image or _is_versioned_name(word):
            continue
        is_numbered_key = is_secret_setting(word) and re.search(r"\d{3}", word)
        if is_numbered_key or looks_random(word) or _SHORT_PREFIXED_KEY.match(word):
            yield Span(*found.span())
