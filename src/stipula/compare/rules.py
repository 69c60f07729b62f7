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


def _read() -> dict[str, Rule]:
    table = tomllib.loads(files(__package__).joinpath("rules.toml").read_text("utf-8"))
    return {
        name: Rule(
            name,
            row["verdict"],
            row["summary"],
            json.loads(row["before"]),
            json.loads(row["after"]),
            row.get("options", {}),
        )
        for name, row in table.items()
    }


RULES: Mapping[str, Rule] = _read()
