"""Letting findings pass, by their ids."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from stipula.compare.ids import qualified_id
from stipula.compare.report import Finding
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project.acknowledgements import record_acceptance
from stipula.project.baselines import Baseline, baselines
from stipula.project.comparison import CompareOptions, compare_with_baseline
from stipula.project.config import Project
from stipula.project.live import Warn, take_snapshots

_USUAL_BASES = ("origin/HEAD", "origin/main", "main", "origin/master", "master", "HEAD")
_ById = dict[str, dict[str, Finding]]
"""For each id, the contracts that have such a finding."""


def accept(
    project: Project,
    ids: Sequence[str],
    reason: str,
    options: CompareOptions,
    *,
    against: str | None = None,
    warn: Warn,
) -> list[tuple[Json, Path]]:
    """Record each finding with the reason. Gives the findings, and the files that hold them."""
    if not reason.strip():
        raise StipulaError("give a reason: reviewers read it in place of the failure")
    wanted = dict.fromkeys(identifier.strip().lower() for identifier in ids)
    found: dict[str, Json] = {}
    for current in _current_findings(project, options, against, warn):
        found |= {
            key: _only(key, current[key]) for key in wanted.keys() & current.keys() - found.keys()
        }
        if len(found) == len(wanted):
            return [(found[key], record_acceptance(project, found[key], reason)) for key in wanted]
    missing = ", ".join(key for key in wanted if key not in found)
    raise StipulaError(
        f"no current finding has the id {missing}; `stipula check` lists them, "
        "and `accept` needs the same --against, --direction and --strict"
    )


def _only(identifier: str, holders: dict[str, Finding]) -> Json:
    if len(holders) > 1:
        choices = ", ".join(f"{qualified_id(name, one)} in {name}" for name, one in holders.items())
        raise StipulaError(f"several contracts have the break {identifier}; choose from {choices}")
    [(name, finding)] = holders.items()
    return {"contract": name, **finding.to_dict(), "id": identifier}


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
    found: _ById = {}
    for baseline in compared:
        name = baseline.config.name
        report = compare_with_baseline(project, baseline, options, snapshots.get(name))
        for finding in report.findings:
            for identifier in (finding.id, qualified_id(name, finding)):
                found.setdefault(identifier, {})[name] = finding
    return found
