"""Finds what each contract is checked against: its latest release, or a git revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.version import Version

from stipula.contract.model import Contract
from stipula.documents.git import GitRevision
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError
from stipula.project.config import ContractConfig, Project, project_in, require_usable
from stipula.sources.loading import Amendments, read_contract, source_exists, unambiguous
from stipula.sources.releases import Release


@dataclass(frozen=True)
class Baseline:
    """The old version that one contract is checked against.

    `kind` says where it comes from. A new contract has the kind `none`, and no `contract`.
    """

    config: ContractConfig
    """This is today's configuration, or the last that a deleted contract had."""
    kind: Literal["release", "git", "none"]
    name: str | None = None
    contract: Contract | None = None
    version: str | None = None
    release: str | None = None
    """This release was the latest at that time."""
    earlier: Sequence[Release] = ()
    """With `baselines = "all"`, the contract is held to these releases as well."""

    def to_dict(self) -> JsonObject:
        entry: JsonObject = {"contract": self.config.name, "kind": self.kind, "name": self.name}
        if self.earlier:
            entry["earlier"] = [release.version for release in self.earlier]
        return entry


def find_baselines(project: Project, against: str | None) -> list[Baseline]:
    """Find a baseline for every contract that is there now, or that was there then."""
    if against:
        return _find_in_git(project, against)
    return _find_in_releases(project)


def _find_in_releases(project: Project) -> list[Baseline]:
    configs = list(project.contracts.values())
    # A contract that has left the configuration still has its releases, and their clients.
    for folder in sorted(project.root.glob("contracts/*/releases")):
        name = folder.parent.name
        if name not in project.contracts and project.releases(name):
            configs.append(ContractConfig(name, folder.parent))
    return [make_release_baseline(config, project.releases(config.name)) for config in configs]


def make_release_baseline(config: ContractConfig, releases: Sequence[Release]) -> Baseline:
    """Make the last of `releases` the baseline."""
    if not releases:
        return Baseline(config, "none")
    latest = releases[-1]
    return Baseline(
        config,
        "release",
        name=latest.version,
        contract=latest.contract,
        version=latest.version,
        release=latest.version,
        earlier=_choose_earlier(config, releases[:-1]),
    )


def _choose_earlier(config: ContractConfig, releases: Sequence[Release]) -> Sequence[Release]:
    if config.baselines == "all":
        return releases
    return ()


def _find_in_git(project: Project, reference: str) -> list[Baseline]:
    revision = GitRevision.merge_base(project.root, reference)
    label = f"{reference} ({revision.commit[:7]})"
    then = project_in(project.root, revision)
    old_configs = then.contracts if then else {}

    found = []
    for name, config in {**old_configs, **project.contracts}.items():
        releases = then.releases(name) if then else []
        old_config = old_configs.get(name)
        contract = _read_committed(project, config, old_config, revision)
        if contract:
            found.append(_make_git_baseline(config, label, contract, old_config, releases))
        elif releases:
            # The source is built, and not in git.
            found.append(make_release_baseline(config, releases))
        elif name in project.contracts:
            found.append(Baseline(config, "none", label))
    return found


def _make_git_baseline(
    config: ContractConfig,
    label: str,
    contract: Contract,
    old_config: ContractConfig | None,
    releases: Sequence[Release],
) -> Baseline:
    release = releases[-1].version if releases else None
    configured = old_config.version if old_config else None
    versions = [version for version in (configured, release) if version]
    return Baseline(
        config,
        "git",
        name=label,
        contract=contract,
        version=max(versions, key=Version, default=None),
        release=release,
        earlier=_choose_earlier(config, releases),
    )


def _read_committed(
    project: Project,
    config: ContractConfig,
    old_config: ContractConfig | None,
    revision: GitRevision,
) -> Contract | None:
    """Read a contract's source as it was at the revision, or return None if it had none."""
    source = (old_config or config).source
    # The overlays and the pinned copies are read as they were then, too.
    amendments = Amendments()
    if old_config:
        amendments = old_config.amendments
    if not source_exists(source, revision):
        return None
    try:
        contract = unambiguous(read_contract(source, revision, project.root, amendments))
        require_usable(contract)
    except InputError:
        # A source that was there before it was configured had clients only if it could be read.
        if old_config:
            raise
        return None
    return contract
