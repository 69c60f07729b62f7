"""Lets findings pass, by their own ids or by those of their causes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stipula.compare.ids import qualified_id
from stipula.compare.report import Finding
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.project.acceptances import record_acceptances
from stipula.project.baselines import Baseline, find_baselines
from stipula.project.combining import with_distinct_ids
from stipula.project.comparison import CompareOptions, compare_with_baseline
from stipula.project.config import Project
from stipula.project.live import Warn, take_snapshots
from stipula.project.regen import regenerate_changelog

_USUAL_BASES = ("origin/HEAD", "origin/main", "main", "origin/master", "master", "HEAD")


class Acceptable(NamedTuple):
    """A cause or a finding of one contract, with the findings that accepting it records."""

    id: str
    contract: str
    message: str
    findings: Sequence[Finding]


class Accepted(NamedTuple):
    """Says what was accepted, and in which file that is recorded."""

    what: Acceptable
    file: Path


# For each id, this holds what it means in each contract that has it.
_Meanings = dict[str, dict[str, Acceptable]]


def accept(
    project: Project,
    ids: Sequence[str],
    reason: str,
    options: CompareOptions,
    *,
    against: str | None = None,
    warn: Warn,
) -> list[Accepted]:
    """Accept the findings with these ids, and write the reason into the changelog.

    The id of a cause accepts the findings that it has now, and none that it gains later.
    """
    if not reason.strip():
        raise StipulaError("give a reason: reviewers read it in place of the failure")
    wanted = list(dict.fromkeys(identifier.strip().lower() for identifier in ids))
    found = _look_up(wanted, _list_meanings(project, options, against, warn))
    files = _record(project, found, reason)
    try:
        regenerate_changelog(project)
    except StipulaError as error:
        # A contract may be accepted as deleted while the configuration still names its source.
        warn(f"the changelog lacks this reason until `stipula regen` can run: {error}")
    return [Accepted(what, files[what.contract]) for what in found]


def _record(project: Project, found: Sequence[Acceptable], reason: str) -> dict[str, Path]:
    """Write each contract's file once, since parsing it is slow. Return the files by contract."""
    # A finding may be named twice: by its own id, and by that of its cause.
    findings: dict[str, dict[str, Finding]] = defaultdict(dict)
    for what in found:
        findings[what.contract].update({finding.id: finding for finding in what.findings})

    files = {}
    for name, by_id in findings.items():
        since = project.latest_version(name)
        files[name] = record_acceptances(project.home(name), by_id.values(), reason, since)
    return files


def _look_up(wanted: Sequence[str], candidates: Iterator[_Meanings]) -> list[Acceptable]:
    """Find what each id means. Each candidate costs a comparison, so this stops early."""
    found: dict[str, Acceptable] = {}
    for meanings in candidates:
        for identifier in wanted:
            if identifier in meanings and identifier not in found:
                found[identifier] = _require_one(identifier, list(meanings[identifier].values()))
        if len(found) == len(wanted):
            return [found[identifier] for identifier in wanted]
    missing = ", ".join(identifier for identifier in wanted if identifier not in found)
    raise StipulaError(
        f"no current finding has the id {missing}, and no cause; `stipula check` lists them, "
        "and `accept` needs the same --against, --direction and --strict"
    )


def _require_one(identifier: str, meanings: Sequence[Acceptable]) -> Acceptable:
    if len(meanings) > 1:
        choices = ", ".join(f"{one.id} in {one.contract}" for one in meanings)
        raise StipulaError(f"several contracts have the break {identifier}; choose from {choices}")
    return meanings[0]


def _list_meanings(
    project: Project, options: CompareOptions, against: str | None, warn: Warn
) -> Iterator[_Meanings]:
    """Yield the ids of each comparison that may have printed them, the likeliest first.

    An id that was copied from CI may come from the live server, or from a git baseline.
    """
    compared = find_baselines(project, against)
    yield _index_ids(project, compared, options, {})
    snapshots = take_snapshots(project, timeout=None, warn=warn)
    if snapshots:
        yield _index_ids(project, compared, options, snapshots)
    if against:
        return
    for reference in _USUAL_BASES:
        with suppress(StipulaError):
            yield _index_ids(project, find_baselines(project, reference), options, {})


def _index_ids(
    project: Project,
    compared: Sequence[Baseline],
    options: CompareOptions,
    snapshots: Mapping[str, JsonObject],
) -> _Meanings:
    """Index findings and causes by the ids that `check` prints, and by those that `diff` does."""
    reports = {}
    for baseline in compared:
        name = baseline.config.name
        reports[name] = compare_with_baseline(project, baseline, options, snapshots.get(name))

    meanings: _Meanings = defaultdict(dict)
    for name, checked in with_distinct_ids(reports).items():
        plain = reports[name]
        for plain_finding, finding in zip(plain.findings, checked.findings, strict=True):
            what = Acceptable(finding.id, name, finding.message, [finding])
            meanings[plain_finding.id][name] = what
            meanings[qualified_id(name, plain_finding)][name] = what
        if checked == plain:
            plain = checked  # Their causes are the same, so they need to be traced only once.
        for plain_cause, cause in zip(plain.causes, checked.causes, strict=True):
            what = Acceptable(cause.id, name, cause.message, cause.serious_findings)
            meanings[plain_cause.id][name] = what
            meanings[cause.id][name] = what
    return meanings
