"""Compares two versions of a project's contract as its configuration says."""

from dataclasses import dataclass
from typing import Literal

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.compare.report import Report
from stipula.compare.rules import RULES
from stipula.contract.model import Contract
from stipula.project.config import ContractConfig, Project


@dataclass(frozen=True)
class Options:
    """What the command line adds to the configuration."""

    direction: Literal["input", "output", "both"] | None = None
    strict: bool = False
    subjects: tuple[str, ...] = ()


def compare_versions(
    project: Project, config: ContractConfig, old: Contract, new: Contract, options: Options
) -> Report:
    for rule in config.rules.keys() - RULES.keys():
        place = project.settings.child("contracts", config.name, "rules", rule)
        raise place.error(f"there is no rule {rule!r}; the rules are {', '.join(sorted(RULES))}")
    subjects = tuple(name for name in options.subjects if name in {*old.subjects, *new.subjects})
    if options.subjects and not subjects:
        return Report((), ())
    policy = Policy(
        direction=options.direction,
        strict=options.strict,
        inputs=config.inputs,
        outputs=config.outputs,
        rules=config.rules,
        subjects=subjects,
        formats=config.formats,
    )
    return compare(old, new, policy)
