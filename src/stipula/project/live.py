"""Takes snapshots of a project's live servers, and holds their contracts to them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from stipula.compare.defects import NOT_COMPARED
from stipula.compare.entry import diff
from stipula.connections.endpoints import Endpoint
from stipula.connections.importing.interpreters import prefer_project_programs
from stipula.connections.live import comparable, drift, is_document, keep_ignored
from stipula.connections.mcp.snapshots import save_snapshot
from stipula.contract.kinds import DEFINITION, LISTINGS
from stipula.contract.model import Contract
from stipula.contract.protocols import HTTP
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import read_document
from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.project.config import ContractConfig, Project
from stipula.sources.loading import load
from stipula.sources.openapi_versions import is_openapi
from stipula.sources.referenced import outward_addresses
from stipula.sources.source_files import CARRIED_FILES

Warn = Callable[[str], None]

_GREETING = re.compile(r'"(protocolVersion|serverInfo)": *["{]')


def take_snapshots(project: Project, *, timeout: float | None, warn: Warn) -> dict[str, JsonObject]:
    """Ask each contract's live server what it offers, and return that by contract."""
    snapshots = {}
    for name, config in project.contracts.items():
        if config.server:
            endpoint = identified(config.server, project, name)
            endpoint = in_project_environment(endpoint, project.root)
            snapshots[name] = endpoint.with_timeout(timeout).snapshot(warn)
    return snapshots


def in_project_environment(endpoint: Endpoint, root: Path) -> Endpoint:
    """Let a server's command find the project's programs before those of a hook's environment."""
    context = endpoint.server.context
    context = replace(context, inherited=prefer_project_programs(root, context.inherited))
    return replace(endpoint, server=replace(endpoint.server, context=context))


def identified(endpoint: Endpoint, project: Project, name: str) -> Endpoint:
    """Where a `server` table has no `kind`, take it from the contract's source."""
    try:
        return endpoint.serving(is_openapi=project.read(name).protocol is HTTP)
    except StipulaError:  # A missing or unusable file is what a snapshot mends.
        return endpoint


def find_live_drift(config: ContractConfig, committed: Contract, live: JsonObject) -> list[str]:
    """Return pointers to where a server differs from its source."""
    if committed.protocol is HTTP and is_openapi(live) and not is_snapshot(config):
        return _find_drift_in_meaning(config, committed, live)
    if config.overlays:
        # A snapshot holds what the server sent, without the overlays.
        committed = load(config.source)
    return drift(committed, live, config.ignore)


def _find_drift_in_meaning(
    config: ContractConfig, committed: Contract, live: JsonObject
) -> list[str]:
    """Find where a service differs from a document that was written by hand.

    No framework spells a document as people do, so only the findings of a comparison count.
    """
    written = load(comparable(committed, config.ignore))
    served = load_live(config, live)
    subjects = {**served.subjects, **written.subjects}
    one_sided = written.subjects.keys() ^ served.subjects.keys()
    pointers = []
    for finding in diff(written, served).findings:
        if finding.rule == NOT_COMPARED:
            continue  # Both have the same reference, so that is no drift.
        subject = subjects.get(finding.subject)
        if subject is None:
            pointers.append("/")
        # A component's name is not on the wire.
        elif subject.kind is not DEFINITION or subject.name not in one_sided:
            pointers.append(subject.place.pointer or "/")
    return list(dict.fromkeys(pointers))


def load_live(config: ContractConfig, live: JsonObject) -> Contract:
    """Load what a server lists as its source is loaded, without the parts that may differ."""
    amended = load(live, overlays=config.overlays, pins=config.pins)
    return load(comparable(amended, config.ignore))


def refresh_snapshots(project: Project, *, timeout: float | None, warn: Warn) -> list[Path]:
    snapshots = take_snapshots(project, timeout=timeout, warn=warn)
    if not snapshots:
        raise StipulaError("no contract has a `server`; name one by a command after -- or by --url")
    return save_snapshots(project, snapshots, warn, only_drift=False)


def save_snapshots(
    project: Project, snapshots: Mapping[str, JsonObject], warn: Warn, *, only_drift: bool
) -> list[Path]:
    """Replace the sources that are snapshots, and return those that were written."""
    saved: list[Path] = []
    for name, live in snapshots.items():
        config = project.contract(name)
        if not is_snapshot(config):
            warn(f"{DISK.name(config.source)} is written by hand, so no snapshot replaces it")
            continue
        if lists_nothing(live):
            warn(f"{config.server} lists nothing, so {DISK.name(config.source)} is kept")
            continue
        content = _apply_drift(config, live) if only_drift else live
        if content:
            save_snapshot(config.source, content)
            project.forget(name)
            saved.append(config.source)
    return saved


def lists_nothing(live: JsonObject) -> bool:
    """Tell whether a snapshot is of an MCP server with no tool, prompt or resource."""
    return not is_document(live) and not any(live.get(key) for key in LISTINGS)


def is_snapshot(config: ContractConfig) -> bool:
    """Tell whether a snapshot can replace the source without losing comments or references."""
    if config.source.suffix.lower() != ".json":
        return False
    # This goes by the text, because a snapshot with a merge conflict is mended by taking it again.
    if not config.source.exists() or _GREETING.search(read_text(config.source)):
        return True
    data = read_document(config.source).data
    if isinstance(data, dict) and CARRIED_FILES in data:
        return True
    folder = config.source.parent
    return not any(DISK.is_file(folder / unquote(one)) for one in outward_addresses(data))


def _apply_drift(config: ContractConfig, live: JsonObject) -> JsonObject | None:
    """Return what the source should hold, or None if it does already."""
    try:
        committed = load(config.source)
    except StipulaError:  # A missing or unusable file is what an update mends.
        return live
    if not drift(committed, live, config.ignore):
        return None
    return keep_ignored(committed, live, config.ignore)
