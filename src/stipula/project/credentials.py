"""Takes the credentials out of a server's settings, which are about to be committed.

Nothing marks a credential as one, so it is told by its position, by the name beside it or by its
look. In doubt a value is taken out: that costs a variable to set, and a leak costs the key.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, pairwise
from pathlib import Path
from typing import NamedTuple

from stipula.connections.context import VARIABLE
from stipula.documents.pointers import Json

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r".*(key|token|secret|password|passwd|passphrase|credential)s?"
    r"|auth|authorization|bearer|cookie|jwt|pass|pat|pin|pw|pwd|session|sig|signature"
)
# These make a setting of it: `--token-file`, `--no-auth`, `MAX_TOKENS`.
_SETTING_WORDS = {"dir", "file", "max", "method", "mode", "no", "path", "timeout", "type", "url"}
# Words and small numbers, as in `us-east-1`.
_PLAIN = re.compile(
    r"(?:(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|[A-Z]{1,10}|v?\d{1,5})?(?:[-_.,:/ ]|$))*"
)
_RUN = re.compile(r"[\w+~-][\w+~.-]*=*")
# Letters mixed with digits or in mixed case, a UUID, or the prefix of a well-known key.
_RANDOM = re.compile(
    r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|(?-i:(?:[a-z]{1,3}[A-Z]{1,3}){4})|[a-z]{24}|\d{12}"
    r"|^[\da-f]{8}(-[\da-f]{4}){3}|^(sk|pk|rk|gh[pousr]|glpat|xox[a-z]|hf)[-_].{8}",
    re.IGNORECASE,
)
_URL = re.compile(
    r"(?:\w://|^\$\{\w+\})(?:(?P<user>[^/?#\s]*)@)?[^/?#\s\"']*"
    r"(?P<path>[^?#\s\"']*)(?P<query>[^\s\"']*)"
)
_PARAMETER = re.compile(r"[?&#](?:(?P<name>[^=&#]*)=)?(?P<value>[^&#]+)")
_STEP = re.compile(r"(?=(?P<before>[^/]*)/(?P<value>[^/]+))")
_USER_WITH_VARIABLE = re.compile(r"[a-z._-]{0,16}:\$\{\w+\}")
_LITERAL = re.compile(r"\$\{\w+\}|(?P<text>(?:(?!\$\{\w+\}).)+)", re.DOTALL)
_VARIABLE_NAME = re.compile(r"(?!PWD$)[A-Za-z_]\w*", re.ASCII)
_SHORTEST_KEY = 6
_SCHEME = r"(?:(?i:bearer|basic|token) +)?"
_NAMED_VALUES = tuple(
    map(
        re.compile,
        (
            rf"^(?P<name>[\w.-]+)(?:=|: *){_SCHEME}(?P<value>.+)$",
            rf"^--?[\w-]+=(?P<name>[\w.-]+)(?:=|: *){_SCHEME}(?P<value>.+)$",
            rf"(?P<name>[\w-]+)[\"']? *: *[\"']{_SCHEME}(?P<value>[^\"']+)",  # in JSON
            r";(?P<name>[\w ]+)=(?P<value>[^;]+)",  # in a connection string
            # In a shell's command line.
            r"(?<!\S)(?P<name>-[\w-]+(?=[= ])|[A-Z_\d]+(?==))(?=.[\"']?"
            r"(?P<value>(?<=\")[^\"]+|(?<=')[^']+|[^\s\"'-]\S*))",
            r"(?P<name>(?i:bearer)) +(?P<value>[^\s\"']+)",
        ),
    )
)


class _Credential(NamedTuple):
    start: int
    end: int
    name: str
    """What its variable is named after."""


class Credentials:
    """Gives each credential an environment variable, whose name starts with `prefix`."""

    def __init__(self, prefix: str, root: Path) -> None:
        self._prefix, self._root = prefix, root
        self._env_names: list[str] = []
        self.values: dict[str, str] = {}
        self.uses: dict[str, str] = {}
        """For each variable, the setting that it is a part of."""

    def removed_from(self, table: Mapping[str, Json]) -> dict[str, Json]:
        """A `server` table with `${NAME}` in place of each credential."""
        url, command = table.get("url", ""), table.get("command", [])
        self._env_names = list(table.get("env", ()))
        safe = {
            "url": self._replaced(url, _in_urls(url), "the URL"),
            "headers": {
                name: self._replaced(value, _in_header(name, value), f"the header {name}")
                for name, value in table.get("headers", {}).items()
            },
            "env": {name: self._env(name, value) for name, value in table.get("env", {}).items()},
            "command": [
                self._replaced(word, self._in_argument(before, word), "the command")
                for before, word in pairwise(["", *command])
            ],
        }
        return {key: safe.get(key, value) for key, value in table.items()}

    def _env(self, name: str, value: str) -> str:
        found = list(self._in_argument(f"--{name}", value))
        if VARIABLE.search(value):
            return self._replaced(value, found, f"env {name}")
        is_setting = _PLAIN.fullmatch(value) and not _is_secret(value)
        if found or not (is_setting or self._is_file(value) or _URL.search(value)):
            return self._variable(name, value, f"env {name}")
        return value

    def _in_argument(self, before: str, word: str) -> Iterator[_Credential]:
        if self._is_file(word):
            return
        if re.fullmatch(r"--?[\w-]+", before) and not word.startswith("--"):
            is_login = before in ("-u", "--user") and ":" in word
            is_short = before in ("-k", "-p", "-t") and not _PLAIN.fullmatch(word)
            if is_login or is_short or _is_secret(before):
                yield _Credential(0, len(word), before)
        yield from _in_urls(word)
        for pattern in _NAMED_VALUES:
            for match in pattern.finditer(word):
                if _is_secret(match["name"]) and not self._is_file(match["value"]):
                    yield _Credential(*match.span("value"), match["name"])
        yield from _random_runs(word)

    def _is_file(self, word: str) -> bool:
        return os.path.exists(self._root / word)  # noqa: PTH110 - Path.exists raises on a long name

    def _replaced(self, text: str, found: Iterable[_Credential], setting: str) -> str:
        pieces, end = [], 0
        for start, stop, name in sorted(found, key=lambda one: (one.start, -one.end)):
            for part in _LITERAL.finditer(text, max(start, end), stop):
                if part["text"] and any(map(str.isalnum, part[0])):
                    variable = self._variable(f"{self._prefix}_{name}".upper(), part[0], setting)
                    pieces += [text[end : part.start()], variable]
                    end = part.end()
        return "".join(pieces) + text[end:]

    def _variable(self, wanted: str, value: str, setting: str) -> str:
        """Where the shell put a variable's value in, the reference is to that variable."""
        base = re.sub(r"^(?=\d)|[\W_]+", "_", wanted, flags=re.ASCII)
        known = {**os.environ, **self.values}
        if setting == "the command":  # there, the names in `env` are left for a shell to read
            known |= dict.fromkeys(self._env_names, "")
        holders = (n for n in sorted(known) if known[n] == value and (n == base or _is_secret(n)))
        unused = (n for n in chain([base], (f"{base}_{i}" for i in count(2))) if n not in known)
        name = next(chain(filter(_VARIABLE_NAME.fullmatch, holders), unused))
        self.values[name] = value
        self.uses.setdefault(name, setting)
        return f"${{{name}}}"


def _is_secret(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    return any(map(_SECRET_WORD.fullmatch, words)) and _SETTING_WORDS.isdisjoint(words)


def _in_header(name: str, value: str) -> Iterator[_Credential]:
    """All of it, unless its writer has chosen a variable and left only plain words beside it."""
    rest = VARIABLE.sub("", value)
    if rest == value or not _PLAIN.fullmatch(re.sub(r"\w+=(;|$)", "", rest)):
        scheme = re.match(_SCHEME, value)
        yield _Credential(scheme.end() if scheme else 0, len(value), name)


def _in_urls(text: str) -> Iterator[_Credential]:
    for url in _URL.finditer(text):
        if url["user"] and not _USER_WITH_VARIABLE.fullmatch(url["user"]):
            yield _Credential(*url.span("user"), "login")
        for step in _STEP.finditer(text, *url.span("path")):
            value = step["value"]
            is_long = len(value) > _SHORTEST_KEY and "@" not in value
            is_odd = _is_secret(value) or not _PLAIN.fullmatch(value)
            if is_long and (is_odd or _is_secret(step["before"])):
                yield _Credential(*step.span("value"), "token")
        for parameter in _PARAMETER.finditer(text, *url.span("query")):
            name, value = parameter["name"] or "token", VARIABLE.sub("", parameter["value"])
            if _is_secret(name) or len(value) >= _SHORTEST_KEY or not _PLAIN.fullmatch(value):
                yield _Credential(*parameter.span("value"), name)


def _random_runs(text: str) -> Iterator[_Credential]:
    for run in _RUN.finditer(text):
        is_pin = text.endswith(("@", "@sha256:", "${"), 0, run.start())  # a commit or an image
        is_telling = _is_secret(run[0]) and re.search(r"\d{3}", run[0])
        if (is_telling or _RANDOM.search(run[0])) and not is_pin:
            yield _Credential(*run.span(), "token")
