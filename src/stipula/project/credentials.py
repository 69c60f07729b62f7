"""Puts variables in place of the credentials in a server's settings, before they are committed."""

import os
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from stipula.documents.json_types import JsonObject
from stipula.secrets.names import is_secret_setting
from stipula.secrets.settings import (
    VARIABLE,
    find_in_argument,
    find_in_header,
    find_in_urls,
    find_in_variable,
)
from stipula.secrets.texts import merge_spans
from stipula.secrets.tokens import Span

_VARIABLE_OR_LITERAL = re.compile(r"\$\{\w+\}|(?P<literal>(?:(?!\$\{\w+\}).)+)", re.DOTALL)
_VARIABLE_NAME = re.compile(r"(?!PWD$)[A-Za-z_]\w*", re.ASCII)
_COMMAND = "the command"


class Credentials:
    """Gives each credential an environment variable, whose name starts with `prefix`."""

    def __init__(self, prefix: str, root: Path) -> None:
        self._prefix = prefix
        self._root = root
        self._env_names: list[str] = []
        self.values: dict[str, str] = {}
        """The credential that each variable stands for."""
        self.uses: dict[str, str] = {}
        """The setting that each variable is a part of."""

    def remove_from(self, table: JsonObject) -> JsonObject:
        """Return a `server` table with `${NAME}` in place of each credential."""
        safe = dict(table)
        self._env_names = list(table.get("env", ()))
        if "url" in table:
            safe["url"] = self._replace(table["url"], find_in_urls(table["url"]), "the URL")
        if "headers" in table:
            safe["headers"] = {
                name: self._replace(value, find_in_header(name, value), f"the header {name}")
                for name, value in table["headers"].items()
            }
        if "env" in table:
            safe["env"] = {
                name: self._replace_in_env(name, value) for name, value in table["env"].items()
            }
        if "command" in table:
            safe["command"] = [
                self._replace(word, find_in_argument(before, word, self._root), _COMMAND)
                for before, word in pairwise(["", *table["command"]])
            ]
        return safe

    def _replace_in_env(self, name: str, value: str) -> str:
        spans = find_in_variable(name, value, self._root)
        if spans and not VARIABLE.search(value):
            # The whole value goes, so the variable can keep the name that the server reads.
            return self._refer_to(name, value, f"env {name}")
        return self._replace(value, spans, f"env {name}")

    def _replace(self, text: str, spans: Iterable[Span], setting: str) -> str:
        """Replace each span, but leave the variables that are already in it."""
        pieces = []
        position = 0
        for span in merge_spans(spans):
            name = f"{self._prefix}_{span.name}".upper()
            for part in _VARIABLE_OR_LITERAL.finditer(text, span.start, span.end):
                literal = part["literal"] or ""
                if any(letter.isalnum() for letter in literal):
                    pieces.append(text[position : part.start()])
                    pieces.append(self._refer_to(name, literal, setting))
                    position = part.end()
        return "".join(pieces) + text[position:]

    def _refer_to(self, wanted_name: str, value: str, setting: str) -> str:
        """Choose a variable for `value`, and return the reference that takes its place."""
        known = {**os.environ, **self.values}
        if setting == _COMMAND:
            # In a command, the names that `env` sets are left for a shell to read.
            known |= dict.fromkeys(self._env_names, "")
        usable_name = re.sub(r"^(?=\d)|[\W_]+", "_", wanted_name, flags=re.ASCII)
        name = _choose_variable(usable_name, value, known)
        self.values[name] = value
        self.uses.setdefault(name, setting)
        return f"${{{name}}}"


def _choose_variable(wanted_name: str, value: str, known: dict[str, str]) -> str:
    """Name a variable that already holds the value, or else one that is not in use."""
    for name in sorted(known):
        is_fitting = name == wanted_name or is_secret_setting(name)
        if known[name] == value and is_fitting and _VARIABLE_NAME.fullmatch(name):
            return name
    name = wanted_name
    number = 1
    while name in known:
        number += 1
        name = f"{wanted_name}_{number}"
    return name
