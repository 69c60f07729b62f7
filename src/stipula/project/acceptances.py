"""The committed record of findings that a team lets pass: `contracts/<name>/accepted.toml`."""

import datetime
from collections.abc import Mapping
from pathlib import Path

from packaging.version import Version

from stipula.contract.release_format import parse_version
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.documents.toml_parser import read_toml
from stipula.documents.writing import locked, write_atomic
from stipula.project.config import Project

ACCEPTED_FORMAT = 1


def accepted_file(project: Project, name: str) -> Path:
    return project.home(name) / "accepted.toml"


def accepted_reasons(project: Project, name: str, release: str | None) -> dict[str, str]:
    """The reason for each id that was accepted since `release`, the baseline's latest.

    The same break, mended and made again after a release, is a new decision.
    """
    return {
        entry["id"]: entry["reason"]
        for entry in _entries(accepted_file(project, name))
        if release is None or Version(entry.get("since", release)) >= Version(release)
    }


def record_acceptance(project: Project, finding: Mapping[str, Json], reason: str) -> Path:
    import tomlkit  # slow to import, and `check` only reads

    name = finding["contract"]
    path, releases = accepted_file(project, name), project.releases(name)
    entry = {key: finding[key] for key in ("id", "rule", "subject", "location", "message")}
    entry |= {"reason": reason, "date": datetime.date.today().isoformat()}
    entry |= {"since": releases[-1].version} if releases else {}
    with locked([path]):
        earlier = [(old["id"], old.get("since")) for old in _entries(path)]
        text = read_text(path) if path.exists() else f"format = {ACCEPTED_FORMAT}\n"
        document: Json = tomlkit.parse(text)
        if (key := (entry["id"], entry.get("since"))) in earlier:
            document["accepted"][earlier.index(key)].update(entry)
        else:
            document.setdefault("accepted", tomlkit.aot()).append(entry)
        write_atomic(path, document.as_string())
    return path


def _entries(path: Path) -> list[dict[str, Json]]:
    if not path.exists():
        return []
    document = read_toml(path)
    root, version = Place(document), document.data.get("format")
    if type(version) is not int or version < 1:
        raise root.child("format").error(f"the file must start with `format = {ACCEPTED_FORMAT}`")
    if version > ACCEPTED_FORMAT:
        raise root.child("format").error(
            f"this file has format {version}, newer than the format {ACCEPTED_FORMAT} "
            "that this Stipula reads; upgrade Stipula"
        )
    entries = document.data.get("accepted", [])
    if not isinstance(entries, list):
        raise root.child("accepted").error("write each accepted finding as an [[accepted]] table")
    for index, entry in enumerate(entries):
        fields = [entry.get(key) for key in ("id", "reason")] if isinstance(entry, dict) else [None]
        if not all(isinstance(field, str) and field.strip() for field in fields):
            raise root.child("accepted", index).error(
                "an accepted finding needs an id and a reason"
            )
        if "since" in entry and parse_version(entry["since"]) is None:
            raise root.child("accepted", index, "since").error("must be a version such as 1.2.0")
    return entries
