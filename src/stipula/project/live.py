"""The live servers that a project's contracts must match."""

from collections.abc import Callable
from pathlib import Path

from stipula.client import drift, save_snapshot, snapshot
from stipula.documents import DISK, Json, read_document
from stipula.errors import StipulaError
from stipula.project.config import ContractConfig, Project

Warn = Callable[[str], None]


def take_snapshots(project: Project, *, timeout: float | None, warn: Warn) -> dict[str, Json]:
    return {
        name: snapshot(config.server, timeout=timeout, warn=warn)
        for name, config in project.contracts.items()
        if config.server
    }


def refresh_snapshots(project: Project, *, timeout: float | None, warn: Warn) -> list[Path]:
    snapshots = take_snapshots(project, timeout=timeout, warn=warn)
    if not snapshots:
        raise StipulaError("no contract has a `server`; name one by a command after -- or by --url")
    return save_snapshots(project, snapshots, warn, only_drifted=False)


def save_snapshots(
    project: Project, snapshots: dict[str, Json], warn: Warn, *, only_drifted: bool
) -> list[Path]:
    saved: list[Path] = []
    for name, live in snapshots.items():
        config = project.contract(name)
        if not is_snapshot(config):
            warn(f"{DISK.name(config.source)} is written by hand, so no snapshot replaces it")
        elif not (only_drifted and _matches(config, live)):
            save_snapshot(config.source, live)
            project.forget(name)
            saved.append(config.source)
    return saved


def is_snapshot(config: ContractConfig) -> bool:
    """Whether a snapshot can replace the source without losing comments or references."""
    if config.source.suffix.lower() != ".json":
        return False
    return not config.source.exists() or not _refers_to_files(read_document(config.source).data)


def _refers_to_files(value: Json) -> bool:
    if isinstance(value, dict):
        if "serverInfo" in value:
            return False
        reference = value.get("$ref")
        if isinstance(reference, str) and not reference.startswith("#"):
            return True
        value = list(value.values())
    return isinstance(value, list) and any(map(_refers_to_files, value))


def _matches(config: ContractConfig, live: Json) -> bool:
    try:
        return not drift(config.source, live, config.ignore)
    except StipulaError:  # a missing or unusable file is what an update mends
        return False
