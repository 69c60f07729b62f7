"""The rules, which are rows of `rules.toml`."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from stipula.compare.report import Verdict
from stipula.documents.pointers import Json


@dataclass(frozen=True)
class Rule:
    id: str
    verdict: Verdict
    """That of its example. Where the evidence can give another, the summary says so."""
    summary: str
    before: Json
    after: Json
    options: Mapping[str, Json]
    """The fields of `Policy` that its example needs."""


def _rule(name: str, before: str, after: str, options: Json = None, **row: Json) -> Rule:
    return Rule(
        name, **row, before=json.loads(before), after=json.loads(after), options=options or {}
    )


_TABLE = tomllib.loads(files(__package__).joinpath("rules.toml").read_text("utf-8"))
RULES: Mapping[str, Rule] = {name: _rule(name, **row) for name, row in _TABLE.items()}
