"""Letting findings pass, by their ids or by those of their causes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stipula.compare.ids import qualified_id
from stipula.compare.report import Finding
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project.acknowledgements import record_acceptance
from stipula.project.baselines import Baseline, baselines
from stipula.project.comparison import CompareOptions, compare_with_baseline, with_distinct_ids
from stipula.project.config import Project
from stipula.project.live import Warn, take_snapshots

_USUAL_BASES = ("origin/HEAD", "origin/main", "main", "origin/master", "master", "HEAD")


class Acceptance(NamedTuple):
    """A cause or a finding of one contract, and the findings that accepting it records."""

    id: str
    contract: str
    message: str
    findings: Sequence[Finding]


_ById = dict[str, dict[str, Acceptance]]
"""For each id, what it means in each contract that has it."""


def accept(
    project: Project,
    ids: Sequence[str],
    reason: str,
    options: CompareOptions,
    *,
    against: str | None = None,
    warn: Warn,
) -> list[tuple[Acceptance, Path]]:
    """Record each finding, and those that each cause has now. Gives the files that hold them."""
    if not reason.strip():
        raise StipulaError("give a reason: reviewers read it in place of the failure")
    wanted = dict.fromkeys(identifier.strip().lower() for identifier in ids)
    found: dict[str, Acceptance] = {}
    for current in _current_findings(project, options, against, warn):
        found |= {key: _only(key, current) for key in wanted.keys() & current.keys() - found.keys()}
        if len(found) == len(wanted):
            return [
                (one, record_acceptance(project, one.contract, one.findings, reason))
                for one in map(found.__getitem__, wanted)
            ]
    missing = ", ".join(key for key in wanted if key not in found)
    raise StipulaError(
        f"no current finding has the id {missing}, and no cause; `stipula check` lists them, "
        "and `accept` needs the same --against, --direction and --strict"
    )


def _only(identifier: str, current: _ById) -> Acceptance:
    first, *others = meanings = current[identifier].values()
    if others:
        choices = ", ".join(f"{one.id} in {one.contract}" for one in meanings)
        raise StipulaError(f"several contracts have the break {identifier}; choose from {choices}")
    return first


def _current_findings(
    project: Project, options: CompareOptions, against: str | None, warn: Warn
) -> Iterator[_ById]:
    """Likeliest first. An id copied from CI may stem from a git baseline or the live server."""
    compared = baselines(project, against)
    yield _findings(project, compared, options, {})
    if snapshots := take_snapshots(project, timeout=None, warn=warn):
        yield _findings(project, compared, options, snapshots)
    for reference in () if against else _USUAL_BASES:
        with suppress(StipulaError):
            yield _findings(project, baselines(project, reference), options, {})


def _findings(
    project: Project, compared: list[Baseline], options: CompareOptions, snapshots: dict[str, Json]
) -> _ById:
    """By the ids that `check` prints, and by those that `diff` does."""
    reports = {
        one.config.name: compare_with_baseline(
            project, one, options, snapshots.get(one.config.name)
        )
        for one in compared
    }
    found: _ById = defaultdict(dict)
    for name, checked in with_distinct_ids(reports).items():
        for plain, finding in zip(reports[name].findings, checked.findings, strict=True):
            for key in (plain.id, qualified_id(name, plain)):
                found[key][name] = Acceptance(finding.id, name, plain.message, [finding])
        causes = checked.causes if checked == reports[name] else reports[name].causes
        for plain_cause, cause in zip(causes, checked.causes, strict=True):
            for key in (plain_cause.id, cause.id):
                found[key][name] = Acceptance(cause.id, name, cause.message, cause.serious_findings)
    return found
