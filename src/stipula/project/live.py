"""The live servers that a project's contracts must match."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from stipula.compare.entry import diff
from stipula.connections.endpoints import Endpoint
from stipula.connections.live import comparable, drift, keeping_ignored
from stipula.connections.mcp.snapshots import save_snapshot
from stipula.contract.kinds import DEFINITION, LISTINGS
from stipula.contract.model import Contract
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import Json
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
    snapshots = {}
    for name, config in project.contracts.items():
        if config.server:
            endpoint = identified(config.server, project, name)
            snapshots[name] = endpoint.with_timeout(timeout).snapshot(warn)
    return snapshots


def identified(endpoint: Endpoint, project: Project, name: str) -> Endpoint:
    """Where a `server` table has no `kind`, take it from the contract's source."""
    try:
        return endpoint.serving(is_openapi=bool(project.read(name).views))
    except StipulaError:  # A missing or unusable file is what a snapshot mends.
        return endpoint


def live_drift(config: ContractConfig, committed: Contract, live: Json) -> list[str]:
    """Pointers to where a server differs from its source.

    No framework spells a document as people do. So an OpenAPI document that is written by hand
    differs only where the comparison finds something.
    """
    if not (committed.views and is_openapi(live)) or is_snapshot(config):
        if config.overlays:  # A snapshot holds what the server sent, without the overlays.
            committed = load(config.source)
        return drift(committed, live, config.ignore)
    written = load(comparable(committed, config.ignore))
    served = load_live(config, live)
    subjects = {**served.subjects, **written.subjects}
    one_sided = written.subjects.keys() ^ served.subjects.keys()
    named = (subjects.get(finding.subject) for finding in diff(written, served).findings)
    # A component's name is not on the wire.
    counted = (x for x in named if not (x and x.kind is DEFINITION and x.name in one_sided))
    return list(dict.fromkeys((one and one.place.pointer) or "/" for one in counted))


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
    project: Project, snapshots: dict[str, Json], warn: Warn, *, only_drift: bool
) -> list[Path]:
    saved: list[Path] = []
    for name, live in snapshots.items():
        config = project.contract(name)
        if not is_snapshot(config):
            warn(f"{DISK.name(config.source)} is written by hand, so no snapshot replaces it")
        elif lists_nothing(live):
            warn(f"{config.server} lists nothing, so {DISK.name(config.source)} is kept")
        elif content := _with_drift(config, live) if only_drift else live:
            save_snapshot(config.source, content)
            project.forget(name)
            saved.append(config.source)
    return saved


def lists_nothing(live: Json) -> bool:
    return not is_openapi(live) and not any(live.get(key) for key in LISTINGS)


def is_snapshot(config: ContractConfig) -> bool:
    """Whether a snapshot can replace the source without losing comments or references."""
    if config.source.suffix.lower() != ".json":
        return False
    # By its text, since one with a merge conflict is mended by taking it again.
    if not config.source.exists() or _GREETING.search(read_text(config.source)):
        return True
    data = read_document(config.source).data
    if isinstance(data, dict) and CARRIED_FILES in data:
        return True
    folder = config.source.parent
    return not any(DISK.is_file(folder / unquote(one)) for one in outward_addresses(data))


def _with_drift(config: ContractConfig, live: Json) -> Json | None:
    """What the source should hold, or None if it does already."""
    try:
        committed = load(config.source)
    except StipulaError:  # a missing or unusable file is what an update mends
        return live
    if not drift(committed, live, config.ignore):
        return None
    return keeping_ignored(committed, live, config.ignore)
