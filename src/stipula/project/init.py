"""Setting up a project, or adding a contract to one."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from stipula.connections.endpoints import (
    UnidentifiedEndpoint,
    endpoint_from_table,
    names_a_document,
)
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, absolute, path_text
from stipula.documents.git import ignored_by_git
from stipula.documents.json_types import JsonObject
from stipula.documents.outputs import compare_folders
from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.documents.writing import dump_json, write_atomic
from stipula.errors import InputError, Location, StipulaError
from stipula.project.cache import Cache
from stipula.project.config import CONFIG_NAME, Project, package_name, project_from, project_in
from stipula.project.config_editing import with_contracts
from stipula.project.credentials import Credentials
from stipula.project.discovery import discover_sources
from stipula.project.live import Warn
from stipula.project.regen import planned_folders, regenerate
from stipula.project.release import FIRST_VERSION, freeze
from stipula.sources.folders import split_glob
from stipula.sources.loading import load, typespec_entry
from stipula.sources.openapi_versions import is_openapi


@dataclass(frozen=True)
class Initialised:
    project: Project
    added: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that stand for credentials, each with the setting that uses it."""

    def ignored_folders(self) -> list[Path]:
        """Those that CI needs and git would leave out, as a common `[Rr]eleases/` makes it."""
        project = self.project
        needed = [project.home(name) / "releases" for name in self.added]
        needed += filter(None, (project.models, project.changelog))
        return sorted(ignored_by_git(project.root, needed))


def init_server(
    root: Path,
    table: Mapping[str, Json],
    name: str | None,
    warn: Warn,
    amendments: JsonObject | None = None,
) -> Initialised:
    """From a `server` table as it was typed, whose credentials are used now and never written."""
    name = name or ("api" if names_a_document(table.get("url")) or "app" in table else "tools")
    credentials = Credentials(name, root)
    table = credentials.remove_from(dict(table))
    endpoint = endpoint_from_table(table, root)
    settings = endpoint.server
    if settings.cwd and "cwd" in table:
        table["cwd"] = Path(os.path.relpath(settings.cwd, root)).as_posix()
    variables = {**settings.context.variables, **credentials.values}
    settings = replace(settings, context=replace(settings.context, variables=variables))
    endpoint = replace(endpoint, server=settings)

    def extended(file: str) -> tuple[Project, str]:
        entry = {"source": f"contracts/{name}/{file}", "version": FIRST_VERSION, "models": False}
        return _extended(root, {name: entry | (amendments or {}) | {"server": table}}, {})

    extended("tools.json")  # What is wrong with the configuration shows before a server starts.
    recorded = endpoint.snapshot(warn)
    if isinstance(endpoint, UnidentifiedEndpoint):
        table["kind"] = "openapi" if is_openapi(recorded) else "mcp"
    project, text = extended("openapi.json" if is_openapi(recorded) else "tools.json")
    try:
        load(recorded)
    except InputError as error:
        raise StipulaError(f"what {endpoint} lists cannot be a contract: {error.reason}") from error
    path, content = project.contract(name).source, dump_json(recorded)
    if path.exists() and read_text(path) != content:
        raise InputError(Location(DISK.name(path)), "exists; choose another name with --name")
    write_atomic(path, content)
    return replace(_establish(project, text, [name]), variables=credentials.uses)


def init_sources(
    root: Path, source: Path | None, name: str | None, amendments: JsonObject | None = None
) -> Initialised:
    """From `source`, or from whatever `root` holds."""
    if source is None and (existing := project_in(root)):
        raise existing.settings.error("a project is set up here; to add to it, name a source")
    sources = [absolute(source)] if source else discover_sources(root)
    if not sources:
        raise StipulaError(
            "found no JSON Schema, OpenAPI, TypeSpec or tool list below this folder; "
            "name a source, or a server: stipula init -- COMMAND"
        )
    if name and len(sources) > 1:
        raise StipulaError(f"found {len(sources)} sources; --name needs you to name one of them")
    entries: dict[str, dict[str, Json]] = {}
    for path, wanted in zip(sources, _names_for(sources, root), strict=True):
        relative = _relative(path, root)
        chosen = name or _unused(wanted, entries)
        entries[chosen] = {"source": relative, "version": FIRST_VERSION, "types": "native"}
        entries[chosen] |= amendments or {}
    models = f"generated/{package_name(_slug(root.name) or 'contract')}_models"
    return _establish(*_extended(root, entries, {"models": models}), entries)


def amendment_settings(
    root: Path, overlays: Iterable[Path], pins: Mapping[str, Path]
) -> JsonObject:
    """Spell the options `--overlay` and `--pin` as a contract's settings."""
    settings = {
        "overlays": [_relative(path, root) for path in overlays],
        "pins": {url: _relative(path, root) for url, path in pins.items()},
    }
    return {key: value for key, value in settings.items() if value}


def _relative(path: Path, root: Path) -> str:
    return path_text(Path(os.path.relpath(path, root)))


def _extended(
    root: Path, entries: dict[str, dict[str, Json]], defaults: dict[str, str]
) -> tuple[Project, str]:
    """The project as it will be, and the text of its configuration. Nothing is written."""
    existing = project_in(root)
    for name in entries.keys() & (existing.contracts if existing else {}):
        raise StipulaError(f"this project has a contract {name!r}; choose another with --name")
    file = existing.file if existing else root / CONFIG_NAME
    settings = {} if existing else defaults | {"changelog": _changelog_folder(root, entries)}
    text = with_contracts(file, settings, entries)
    document = Document(DISK.name(file), tomllib.loads(text))
    return project_from(file, Place(document, existing.settings.pointer if existing else "")), text


def _changelog_folder(root: Path, names: Iterable[str]) -> str:
    usual, pages = "docs/changelog", {f"{name}.md": "" for name in ("index", *names)}
    is_taken = (root / usual).is_file() or compare_folders({root / usual: pages}).in_the_way
    return "docs/schema-changelog" if is_taken else usual


def _establish(project: Project, configuration: str, names: Iterable[str]) -> Initialised:
    """The configuration is written last of what matters, so a failed `init` can be run again."""
    planned = planned_folders(project, Cache(project.root, read_only=False))
    compare_folders(planned).refuse_foreign_files()
    added = tuple(names)
    for name in added:
        if not project.releases(name):
            freeze(project, name, FIRST_VERSION)
    write_atomic(project.file, configuration)
    regenerate(project)
    return Initialised(project, added)


def _names_for(sources: list[Path], root: Path) -> Iterator[str]:
    """Where several have one name, the folders that tell them apart go in front."""
    names = [_name_for(source, root) for source in sources]
    for source, name in zip(sources, names, strict=True):
        namesakes = [other for other, its in zip(sources, names, strict=True) if its == name]
        shared = set.intersection(*(set(other.parent.parts) for other in namesakes))
        yield _slug("-".join([*(part for part in source.parent.parts if part not in shared), name]))


def _name_for(source: Path, root: Path) -> str:
    path = split_glob(source, DISK)[0]
    stem = path.name.partition(".")[0]
    if (
        path != root
        and DISK.is_file(path)
        and (typespec_entry(path) or stem in ("schema", "index"))
    ):
        stem = path.parent.name
    name = "" if path == root else _slug(stem)
    return name if name not in ("", "index") else "schemas"


def _slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", path_text(Path(text)).casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")


def _unused(name: str, taken: Iterable[str]) -> str:
    packages = set(map(package_name, taken))
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(packages) + 3)))
    return next(candidate for candidate in candidates if package_name(candidate) not in packages)
