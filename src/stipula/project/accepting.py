"""Letting findings pass, by their ids."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project.acceptances import record_acceptance
from stipula.project.baselines import Baseline, baselines
from stipula.project.comparing import Options
from stipula.project.config import Project
from stipula.project.judging import judge
from stipula.project.live import Warn, take_snapshots

_USUAL_BASES = ("origin/HEAD", "origin/main", "main", "origin/master", "master", "HEAD")


def accept(
    project: Project,
    ids: Sequence[str],
    reason: str,
    options: Options,
    *,
    against: str | None = None,
    warn: Warn,
) -> list[tuple[Json, Path]]:
    """Record each finding with the reason. Gives the findings, and the files that hold them."""
    if not reason.strip():
        raise StipulaError("give a reason: reviewers read it in place of the failure")
    wanted = dict.fromkeys(identifier.strip().lower() for identifier in ids)
    found: dict[str, Json] = {}
    for finding in _current_findings(project, options, against, warn):
        if finding["id"] in wanted:
            found.setdefault(finding["id"], finding)
        if len(found) == len(wanted):
            return [(found[key], record_acceptance(project, found[key], reason)) for key in wanted]
    missing = ", ".join(key for key in wanted if key not in found)
    raise StipulaError(
        f"no current finding has the id {missing}; `stipula check` lists them, "
        "and `accept` needs the same --against, --direction and --strict"
    )


def _current_findings(
    project: Project, options: Options, against: str | None, warn: Warn
) -> Iterator[Json]:
    """Likeliest first. An id copied from CI may stem from a git baseline or the live server."""
    compared = baselines(project, against)
    yield from _findings(project, compared, options, {})
    if snapshots := take_snapshots(project, timeout=None, warn=warn):
        yield from _findings(project, compared, options, snapshots)
    for reference in () if against else _USUAL_BASES:
        with suppress(StipulaError):
            yield from _findings(project, baselines(project, reference), options, {})


def _findings(
    project: Project, compared: list[Baseline], options: Options, snapshots: dict[str, Json]
) -> Iterator[Json]:
    for baseline in compared:
        name = baseline.config.name
        for finding in judge(project, baseline, options, snapshots.get(name)).findings:
            yield {"contract": name, **finding.to_dict()}
