"""What each contract is checked against: its latest release, or a git revision."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from packaging.version import Version

from stipula.contract.model import Contract
from stipula.documents.git import GitRevision
from stipula.documents.pointers import Json
from stipula.errors import InputError
from stipula.project.config import ContractConfig, Project, project_in, require_usable
from stipula.sources.loading import read_contract, source_exists, unambiguous
from stipula.sources.releases import Release


@dataclass(frozen=True)
class Baseline:
    config: ContractConfig
    """Today's, or the last that a deleted contract had."""
    kind: Literal["release", "git", "none"]
    name: str | None = None
    contract: Contract | None = None
    version: str | None = None
    release: str | None = None
    """The latest that there was then."""

    def to_dict(self) -> dict[str, Json]:
        return {"contract": self.config.name, "kind": self.kind, "name": self.name}


def baselines(project: Project, against: str | None) -> list[Baseline]:
    """One for every contract that is there now or was there then."""
    return _from_git(project, against) if against else _from_releases(project)


def _from_releases(project: Project) -> list[Baseline]:
    homes = sorted(folder.parent for folder in project.root.glob("contracts/*/releases"))
    deleted = [
        ContractConfig(home.name, home)
        for home in homes
        if home.name not in project.contracts and project.releases(home.name)
    ]
    return [
        _latest(config, project.releases(config.name)) or Baseline(config, "none")
        for config in (*project.contracts.values(), *deleted)
    ]


def _latest(config: ContractConfig, releases: list[Release]) -> Baseline | None:
    if not releases:
        return None
    version = releases[-1].version
    return Baseline(config, "release", version, releases[-1].contract, version, version)


def _from_git(project: Project, reference: str) -> list[Baseline]:
    revision = GitRevision.merge_base(project.root, reference)
    label = f"{reference} ({revision.commit[:7]})"
    earlier = project_in(project.root, revision)
    before = earlier.contracts if earlier else {}
    found: list[Baseline] = []
    for name, config in {**before, **project.contracts}.items():
        old = before.get(name)
        releases = earlier.releases(name) if earlier else []
        release = releases[-1].version if releases else None
        if contract := _committed(project, old or config, revision, was_configured=bool(old)):
            versions = (old.version if old else None, release)
            version = max(filter(None, versions), key=Version, default=None)
            found.append(Baseline(config, "git", label, contract, version, release))
        elif latest := _latest(config, releases):  # a source that is built, and not in git
            found.append(latest)
        elif name in project.contracts:
            found.append(Baseline(config, "none", label))
    return found


def _committed(
    project: Project, config: ContractConfig, revision: GitRevision, *, was_configured: bool
) -> Contract | None:
    """A source that was there before it was configured had clients too, if it could be read."""
    if source_exists(config.source, revision):
        with suppress(*() if was_configured else (InputError,)):
            contract = unambiguous(read_contract(config.source, revision, project.root))
            require_usable(contract)
            return contract
    return None
