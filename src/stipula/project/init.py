"""Sets up a project, or adds a contract to one."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from stipula.connections.endpoints import (
    Endpoint,
    UnidentifiedEndpoint,
    endpoint_from_table,
    names_a_document,
)
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, absolute, path_text
from stipula.documents.git import ignored_by_git
from stipula.documents.json_types import JsonObject
from stipula.documents.outputs import compare_folders
from stipula.documents.text import read_text
from stipula.documents.writing import dump_json, locked, write_atomic
from stipula.errors import InputError, Location, StipulaError
from stipula.project.cache import Cache
from stipula.project.config import CONFIG_NAME, Project, project_in, read_project
from stipula.project.config_editing import with_contracts
from stipula.project.credentials import Credentials
from stipula.project.discovery import discover_sources
from stipula.project.live import Warn, in_project_environment
from stipula.project.naming import name_sources, package_name, slugify
from stipula.project.regen import plan_folders, regenerate
from stipula.project.release import FIRST_VERSION, freeze
from stipula.sources.json_schema import is_bundle
from stipula.sources.loading import load
from stipula.sources.openapi_versions import is_openapi


@dataclass(frozen=True)
class Initialised:
    """Says what `init` has set up. `added` names the new contracts."""

    project: Project
    added: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    """Each variable that stands for a credential is paired with the setting that uses it."""

    def list_ignored_folders(self) -> list[Path]:
        """List the folders that CI needs and git leaves out, as a common `[Rr]eleases/` does."""
        project = self.project
        needed = [project.home(name) / "releases" for name in self.added]
        needed += [folder for folder in (project.models, project.changelog) if folder]
        return sorted(ignored_by_git(project.root, needed))


class _Draft(NamedTuple):
    """Holds a project as it will be, and the text of its configuration, before any is written."""

    project: Project
    text: str
    added: tuple[str, ...]


def init_server(
    root: Path,
    typed: JsonObject,
    name: str | None,
    warn: Warn,
    amendments: JsonObject | None = None,
) -> Initialised:
    """Start from a `server` table as it was typed. Its credentials are used, but never written."""
    name = name or _name_server(typed)
    credentials = Credentials(name, root)
    table = credentials.remove_from(dict(typed))
    endpoint = _with_variables(endpoint_from_table(table, root), credentials.values)
    if endpoint.server.cwd and "cwd" in table:
        table["cwd"] = _spell_relative(endpoint.server.cwd, root)

    def draft_with(file: str) -> _Draft:
        entry = {"source": f"contracts/{name}/{file}", "version": FIRST_VERSION, "models": False}
        return _make_draft(root, {name: entry | (amendments or {}) | {"server": table}}, {})

    draft_with("tools.json")  # What is wrong with the configuration shows before a server starts.
    snapshot = in_project_environment(endpoint, root).snapshot(warn)
    if isinstance(endpoint, UnidentifiedEndpoint):
        table["kind"] = "openapi" if is_openapi(snapshot) else "mcp"
    try:
        load(snapshot)
    except InputError as error:
        raise StipulaError(f"what {endpoint} lists cannot be a contract: {error.reason}") from error

    with _lock_configuration(root):
        draft = draft_with(_name_snapshot_file(snapshot))
        path = draft.project.contract(name).source
        content = dump_json(snapshot)
        if path.exists() and read_text(path) != content:
            raise InputError(Location(DISK.name(path)), "exists; choose another name with --name")
        write_atomic(path, content)
        _establish(draft)
    return Initialised(draft.project, draft.added, credentials.uses)


def _name_server(table: JsonObject) -> str:
    if "pydantic" in table:
        return "models"
    if "app" in table or names_a_document(table.get("url")):
        return "api"
    return "tools"


def _name_snapshot_file(snapshot: JsonObject) -> str:
    if is_openapi(snapshot):
        return "openapi.json"
    if is_bundle(snapshot):
        return "schema.json"
    return "tools.json"


def _with_variables(endpoint: Endpoint, values: Mapping[str, str]) -> Endpoint:
    context = endpoint.server.context
    context = replace(context, variables={**context.variables, **values})
    return replace(endpoint, server=replace(endpoint.server, context=context))


def init_sources(
    root: Path, source: Path | None, name: str | None, amendments: JsonObject | None = None
) -> Initialised:
    """Start from `source`, or else from whatever `root` holds."""
    with _lock_configuration(root):
        sources = [absolute(source)] if source else _discover(root)
        if name and len(sources) > 1:
            raise StipulaError(
                f"found {len(sources)} sources; --name needs you to name one of them"
            )
        names = [name] if name else name_sources(sources, root)
        settings = {"version": FIRST_VERSION, "types": "native", **(amendments or {})}
        entries = {}
        for chosen, path in zip(names, sources, strict=True):
            entries[chosen] = {"source": _spell_relative(path, root), **settings}

        package = package_name(slugify(root.name) or "contract")
        draft = _make_draft(root, entries, {"models": f"generated/{package}_models"})
        _establish(draft)
    return Initialised(draft.project, draft.added)


def _discover(root: Path) -> list[Path]:
    existing = project_in(root)
    if existing:
        raise existing.settings.error("a project is set up here; to add to it, name a source")
    sources = discover_sources(root)
    if not sources:
        raise StipulaError(
            "found no JSON Schema, OpenAPI, TypeSpec or tool list below this folder; "
            "name a source, or a server: stipula init -- COMMAND"
        )
    return sources


def spell_amendments(root: Path, overlays: Iterable[Path], pins: Mapping[str, Path]) -> JsonObject:
    """Spell the options `--overlay` and `--pin` as a contract's settings."""
    settings = {
        "overlays": [_spell_relative(path, root) for path in overlays],
        "pins": {url: _spell_relative(path, root) for url, path in pins.items()},
    }
    return {key: value for key, value in settings.items() if value}


def _spell_relative(path: Path, root: Path) -> str:
    return path_text(Path(os.path.relpath(path, root)))


@contextmanager
def _lock_configuration(root: Path) -> Iterator[None]:
    """Lock the configuration from reading to writing, so that no other run's edit is lost."""
    with locked([root / CONFIG_NAME, root / "pyproject.toml"]):
        yield


def _make_draft(root: Path, entries: Mapping[str, JsonObject], defaults: dict[str, str]) -> _Draft:
    """Add `entries` to the configuration. `defaults` are settings for a new project only."""
    existing = project_in(root)
    if existing:
        for name in entries.keys() & existing.contracts.keys():
            raise StipulaError(f"this project has a contract {name!r}; choose another with --name")
        file = existing.file
        pointer = existing.settings.pointer
        settings = {}
    else:
        file = root / CONFIG_NAME
        pointer = ""
        settings = defaults | {"changelog": _choose_changelog_folder(root, entries)}
    text = with_contracts(file, settings, entries)
    document = Document(DISK.name(file), tomllib.loads(text))
    return _Draft(read_project(file, Place(document, pointer)), text, tuple(entries))


def _choose_changelog_folder(root: Path, names: Iterable[str]) -> str:
    usual = "docs/changelog"
    pages = {f"{name}.md": "" for name in ("index", *names)}
    if (root / usual).is_file() or compare_folders({root / usual: pages}).in_the_way:
        return "docs/schema-changelog"
    return usual


def _establish(draft: _Draft) -> None:
    """Write the releases, the configuration and the generated files.

    The configuration comes after the releases, so that a failed `init` can be run again.
    """
    project = draft.project
    planned = plan_folders(project, Cache(project.root, read_only=False))
    compare_folders(planned).refuse_foreign_files()
    for name in draft.added:
        if not project.releases(name):
            freeze(project, name, FIRST_VERSION)
    write_atomic(project.file, draft.text)
    regenerate(project)
