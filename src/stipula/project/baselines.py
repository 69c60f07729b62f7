"""What each contract is checked against: its latest release, or a git revision."""

from dataclasses import dataclass
from typing import Literal

from stipula.contract import Contract, read_contract, source_exists, unambiguous
from stipula.documents import GitRevision, Json
from stipula.project.config import ContractConfig, Project, project_in


@dataclass(frozen=True)
class Baseline:
    config: ContractConfig
    """Today's, or the last that a deleted contract had."""
    kind: Literal["release", "git", "none"]
    name: str | None = None
    contract: Contract | None = None
    version: str | None = None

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
    found: list[Baseline] = []
    for config in (*project.contracts.values(), *deleted):
        if releases := project.releases(config.name):
            latest = releases[-1]
            found.append(
                Baseline(config, "release", latest.version, latest.contract, latest.version)
            )
        else:
            found.append(Baseline(config, "none"))
    return found


def _from_git(project: Project, reference: str) -> list[Baseline]:
    revision = GitRevision.merge_base(project.root, reference)
    label = f"{reference} ({revision.commit[:7]})"
    earlier = project_in(project.root, revision)
    before = earlier.contracts if earlier else {}
    found: list[Baseline] = []
    for name, config in {**before, **project.contracts}.items():
        # A source that was there before it was configured had clients too.
        old = before.get(name, config)
        if source_exists(old.source, revision):
            contract = unambiguous(read_contract(old.source, revision, project.root))
            version = old.version if name in before else None
            found.append(Baseline(config, "git", label, contract, version))
        elif name in project.contracts:
            found.append(Baseline(config, "none", label))
    return found
