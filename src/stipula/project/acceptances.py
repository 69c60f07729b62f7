"""Reads and writes `accepted.toml`, which lists the findings that a team lets pass."""

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from stipula.compare.report import Finding
from stipula.contract.release_format import parse_version
from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.json_types import JsonValue
from stipula.documents.text import read_text
from stipula.documents.toml_parser import read_toml
from stipula.documents.writing import locked, write_atomic

ACCEPTED_FORMAT = 1
_FILE_NAME = "accepted.toml"
# Two branches that each accept a finding both add to the end of the file. This keeps both.
_MERGE_RULE = f"{_FILE_NAME} merge=union"


class Acceptance(NamedTuple):
    """Records the decision to let one finding pass."""

    id: str
    reason: str
    since: str | None
    """This release was the latest when the decision was made."""
    subject: str
    rule: str
    location: str


def read_acceptances(home: Path) -> list[Acceptance]:
    """Read the file in a contract's home folder. Without a file, nothing is accepted."""
    path = home / _FILE_NAME
    if not path.exists():
        return []
    document = read_toml(path)
    root = Place(document)
    check_format(document.data.get("format"), ACCEPTED_FORMAT, root.child("format"))
    tables = document.data.get("accepted", [])
    if not isinstance(tables, list):
        raise root.child("accepted").error("write each accepted finding as an [[accepted]] table")
    return [_read_table(table, root.child("accepted", n)) for n, table in enumerate(tables)]


def _read_table(table: JsonValue, place: Place) -> Acceptance:
    if not isinstance(table, dict) or not all(_is_text(table.get(key)) for key in ("id", "reason")):
        raise place.error("an accepted finding needs an id and a reason")
    if "since" in table and parse_version(table["since"]) is None:
        raise place.child("since").error("must be a version such as 1.2.0")
    return Acceptance(
        id=table["id"],
        reason=table["reason"],
        since=table.get("since"),
        subject=str(table.get("subject", "")),
        rule=str(table.get("rule", "")),
        location=str(table.get("location", "")),
    )


def _is_text(value: JsonValue) -> bool:
    return isinstance(value, str) and bool(value.strip())


def record_acceptances(
    home: Path, findings: Iterable[Finding], reason: str, since: str | None
) -> Path:
    """Add the findings to the file, or give them the new reason. Return the file."""
    import tomlkit  # It is slow to import, and `check` only reads.

    path = home / _FILE_NAME
    with locked([path]):
        positions = {(one.id, one.since): n for n, one in enumerate(read_acceptances(home))}
        text = f"format = {ACCEPTED_FORMAT}\n"
        if path.exists():
            text = read_text(path)
        document: Any = tomlkit.parse(text)
        for finding in findings:
            fields = _describe(finding, reason, since)
            if (finding.id, since) in positions:
                document["accepted"][positions[finding.id, since]].update(fields)
                continue
            table = tomlkit.table()
            table.update(fields)
            table.comment(finding.id)
            table.trivia.indent = "\n"
            document.setdefault("accepted", tomlkit.aot()).append(table)
        write_atomic(path, document.as_string())
        _add_merge_rule(home / ".gitattributes")
    return path


def _describe(finding: Finding, reason: str, since: str | None) -> dict[str, str]:
    """List the fields of a table, in an order that survives a union merge.

    git writes lines only once if two added tables start with them, end with them, or share more
    than three in a row. So the id is both in the header's comment and last, and the subject stands
    in the middle.
    """
    fields = {
        "rule": finding.rule,
        "location": finding.location,
        "message": finding.message,
        "subject": finding.subject,
        "reason": reason,
        "date": datetime.date.today().isoformat(),
    }
    if since:
        fields["since"] = since
    fields["id"] = finding.id
    return fields


def _add_merge_rule(attributes: Path) -> None:
    lines = []
    if attributes.exists():
        lines = read_text(attributes).splitlines()
    if _MERGE_RULE not in lines:
        write_atomic(attributes, "\n".join([*lines, _MERGE_RULE]) + "\n")
