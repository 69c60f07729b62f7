"""Judges what a pass has seen, and writes it as a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from stipula.calls.recorded.impact import with_impact
from stipula.compare.entry import compare
from stipula.compare.report import Report
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.project.combining import combine, passes
from stipula.watch.archive import ServerArchive
from stipula.watch.history import load_version, read_version
from stipula.watch.problems import (
    describe_failure,
    find_recording_problems,
    find_rewording_problems,
)
from stipula.watch.targets import WatchedServer

State = Literal["new", "unchanged", "changed", "accepted", "failed"]


@dataclass(frozen=True)
class PollResult:
    """What one pass found of one server."""

    watched: WatchedServer
    state: State
    archive: ServerArchive | None = None
    failure: StipulaError | None = None

    def to_dict(self) -> JsonObject:
        entry = {"name": self.watched.name, "state": self.state, "version": None, "accepted": None}
        if self.archive is None:
            return entry
        return {**entry, "version": len(self.archive.versions), "accepted": self.archive.accepted}


def write_watch_report(
    results: Sequence[PollResult], fail_on: str, accept_command: Callable[[str], str]
) -> JsonObject:
    """Judge each server that has changed, and write all results as one JSON report."""
    reports: dict[str, Report] = {}
    servers: list[JsonObject] = []
    problems: list[JsonObject] = []
    for result in results:
        name = result.watched.name
        own_problems: list[JsonObject] = []
        if result.archive and result.state == "changed":
            try:
                reports[name], own_problems = _judge(result.watched, result.archive, fail_on)
            except StipulaError as error:
                result = replace(result, state="failed", failure=error)
        if result.failure:
            own_problems = [describe_failure(result.failure)]
        server = result.to_dict()
        if result.state == "changed":
            server["accept"] = accept_command(name)
        servers.append(server)
        problems += [{"contract": name, **problem} for problem in own_problems]
    whole = combine(reports)
    passed = passes(whole["findings"], problems, fail_on)
    return {**whole, "passed": passed, "servers": servers, "problems": problems}


def _judge(
    watched: WatchedServer, archive: ServerArchive, fail_on: str
) -> tuple[Report, list[JsonObject]]:
    """Compare the accepted version with the latest, and return the report and the problems."""
    numbers = range(archive.accepted, len(archive.versions) + 1)
    versions = [read_version(archive, number, watched.ignore) for number in numbers]
    old = load_version(versions[0])
    new = load_version(versions[-1])
    report = compare(old, new, watched.policy)
    report = with_impact(report, old, new, watched.policy, watched.calls)
    problems = list(
        find_rewording_problems([version.data for version in versions], report, fail_on)
    )
    problems += find_recording_problems(report, fail_on)
    return report, problems
