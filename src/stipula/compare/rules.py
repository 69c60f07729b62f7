"""The rules, which are the rows of `rules.toml`."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from stipula.compare.report import Verdict
from stipula.documents.json_types import JsonArray, JsonObject


@dataclass(frozen=True)
class Rule:
    """One sort of edit, with an example that is both its test and its entry in the manual."""

    id: str
    verdict: Verdict
    """The verdict on its example. Where the evidence can give another, the summary says so."""
    summary: str
    before: JsonObject | JsonArray
    after: JsonObject | JsonArray
    options: JsonObject
    """The fields of `Policy` that its example needs."""


def _read_rules() -> dict[str, Rule]:
    text = files(__package__).joinpath("rules.toml").read_text("utf-8")
    rules = {}
    for name, row in tomllib.loads(text).items():
        rules[name] = Rule(
            id=name,
            verdict=row["verdict"],
            summary=row["summary"],
            before=json.loads(row["before"]),
            after=json.loads(row["after"]),
            options=row.get("options", {}),
        )
    return rules


RULES: Mapping[str, Rule] = _read_rules()
