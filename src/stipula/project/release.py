"""Freezing a contract's source as a release."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from stipula.contract.release_format import parse_version
from stipula.documents.writing import locked, write_atomic
from stipula.errors import StipulaError
from stipula.project.cache import Cache
from stipula.project.comparison import compare_versions
from stipula.project.config import Project
from stipula.project.config_editing import with_version
from stipula.project.regen import planned_folders, regenerate
from stipula.project.versions import is_enough, next_version
from stipula.sources.releases import Release, write_release

FIRST_VERSION = "0.1.0"


@dataclass(frozen=True)
class Released:
    version: str
    path: Path | None
    """None if the source equals the latest release."""
    bump: str | None = None
    previous: str | None = None


def release(project: Project, name: str, version: str | None = None) -> Released:
    """Freeze the source, then bring the configured version and the changelog into line."""
    if version is not None and parse_version(version) is None:
        raise StipulaError(f"{version!r} is not a version such as 1.2.0")
    project.contract(name)
    planned_folders(project, Cache(project.root, read_only=False))  # fail before anything changes
    with locked([project.file]):
        released = freeze(project, name, version)
        # Also after "nothing to release", which finishes a run that was killed here.
        configured = project.contract(name).version
        if released.path or not configured or Version(configured) < Version(released.version):
            write_atomic(project.file, with_version(project, name, released.version))
    regenerate(project)
    return released


def freeze(project: Project, name: str, version: str | None) -> Released:
    config, contract, releases = project.contract(name), project.load(name), project.releases(name)
    bump = previous = None
    if releases:
        previous = releases[-1].version
        bump = compare_versions(project, config, releases[-1].contract, contract).bump
        if version is not None:
            _refuse_unfit(name, version, releases, bump)
        elif config.version and is_enough(previous, config.version, bump):
            version = config.version
        elif bump == "none":
            return Released(previous, None)
        else:
            version = next_version(previous, bump)
    version = version or config.version or FIRST_VERSION
    today = datetime.date.today().isoformat()
    path = write_release(project.home(name) / "releases", contract, version, today, config.credit)
    return Released(version, path, bump, previous)


def _refuse_unfit(name: str, version: str, releases: list[Release], bump: str) -> None:
    latest = releases[-1].version
    advice = f"use {next_version(latest, bump)} or later"
    if any(Version(release.version) == Version(version) for release in releases):
        raise StipulaError(f"{name} {version} exists, and a release is never rewritten; {advice}")
    if Version(version) < Version(latest):
        raise StipulaError(f"{version} is older than the latest release, {latest}; {advice}")
    if not is_enough(latest, version, bump):
        raise StipulaError(
            f"{version} is too small a bump: the changes since {latest} are {bump}; {advice}"
        )
