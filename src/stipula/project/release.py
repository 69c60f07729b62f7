"""Freezes a contract's source as a release."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from stipula.contract.release_format import parse_version
from stipula.documents.writing import locked, write_atomic
from stipula.errors import StipulaError
from stipula.project.cache import Cache
from stipula.project.comparison import compare_with_releases
from stipula.project.config import Project
from stipula.project.config_editing import with_version
from stipula.project.regen import plan_folders, regenerate
from stipula.project.versions import is_enough, next_version
from stipula.sources.releases import Release, write_release

FIRST_VERSION = "0.1.0"


@dataclass(frozen=True)
class Released:
    """Says what `release` has done. `bump` is the size of the changes since `previous`."""

    version: str
    path: Path | None
    """This is None if the source equals the latest release, so that nothing was written."""
    bump: str | None = None
    previous: str | None = None


def release(project: Project, name: str, version: str | None = None) -> Released:
    """Freeze the source, then bring the configured version and the changelog into line."""
    if version is not None and parse_version(version) is None:
        raise StipulaError(f"{version!r} is not a version such as 1.2.0")
    configured = project.contract(name).version
    # If files cannot be generated, this fails before anything has changed.
    plan_folders(project, Cache(project.root, read_only=False), trusts_seals=True)
    with locked([project.file]):
        released = freeze(project, name, version)
        # The configuration may lag even if nothing was released, after a run that was killed here.
        lags = not configured or Version(configured) < Version(released.version)
        if released.path or lags:
            write_atomic(project.file, with_version(project, name, released.version))
    regenerate(project)
    return released


def freeze(project: Project, name: str, version: str | None) -> Released:
    """Write the release. Without a `version`, it gets the configured one or the least that fits."""
    config = project.contract(name)
    project.forget_releases(name)  # Another process may have released since they were listed.
    releases = project.releases(name)
    if not releases:
        version = version or config.version or FIRST_VERSION
        return Released(version, _write(project, name, version))

    previous = releases[-1].version
    bump = compare_with_releases(project, config, releases, project.load(name)).bump
    if version is not None:
        _refuse_unfit(name, version, releases, bump)
    elif config.version and is_enough(previous, config.version, bump):
        version = config.version
    elif bump == "none":
        return Released(previous, None)
    else:
        version = next_version(previous, bump)
    return Released(version, _write(project, name, version), bump, previous)


def _write(project: Project, name: str, version: str) -> Path:
    folder = project.home(name) / "releases"
    today = datetime.date.today().isoformat()
    path = write_release(folder, project.load(name), version, today, project.contract(name).credit)
    project.forget_releases(name)
    return path


def _refuse_unfit(name: str, version: str, releases: Sequence[Release], bump: str) -> None:
    """Refuse a version that is taken, is older than the latest, or is too small a step."""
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
