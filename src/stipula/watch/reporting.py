"""What a pass has seen, as a report; and a server's past, as the site shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from stipula.calls.recorded.impact import with_impact
from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.compare.report import Report
from stipula.connections.live import comparable
from stipula.contract.model import Contract
from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json
from stipula.errors import InputError, StipulaError
from stipula.project.combining import combined, passes
from stipula.project.live import lists_nothing
from stipula.render.history import History, HistoryEntry
from stipula.sources.loading import contract_in
from stipula.sources.source_files import SourceFiles
from stipula.watch.archive import ServerArchive
from stipula.watch.targets import WatchedServer
from stipula.watch.texts import text_changes


@dataclass(frozen=True)
class PollResult:
    """What one pass found of one server."""

    watched: WatchedServer
    state: str
    archive: ServerArchive | None = None
    failure: StipulaError | None = None

    def to_dict(self) -> dict[str, Json]:
        return {
            "name": self.watched.name,
            "state": self.state,
            "version": self.archive and len(self.archive.versions),
            "accepted": self.archive and self.archive.accepted,
        }


def watch_report(
    observations: Sequence[PollResult], fail_on: str, accept_command: Callable[[str], str]
) -> dict[str, Json]:
    reports: dict[str, Report] = {}
    servers: list[Json] = []
    problems: list[Json] = []
    for seen in observations:
        name = seen.watched.name
        found: list[Json] = []
        if seen.archive and seen.state == "changed":
            try:
                reports[name], found = _judged(seen.watched, seen.archive, fail_on)
            except StipulaError as error:
                seen = replace(seen, state="failed", failure=error)
        if seen.failure:
            found = [_failure_problem(seen.failure)]
        advice = {"accept": accept_command(name)} if seen.state == "changed" else {}
        servers.append(seen.to_dict() | advice)
        problems += ({"contract": name, **problem} for problem in found)
    whole = combined(reports)
    passed = passes(whole["findings"], problems, fail_on)
    return {**whole, "passed": passed, "servers": servers, "problems": problems}


def _judged(watched: WatchedServer, archive: ServerArchive, fail_on: str) -> tuple[Report, Json]:
    numbers = range(archive.accepted, len(archive.versions) + 1)
    listings = [_listing(archive, number, watched.ignore) for number in numbers]
    old, new = _contract(listings[0]), _contract(listings[-1])
    report = with_impact(compare(old, new, watched.policy), old, new, watched.policy, watched.calls)
    return report, list(_text_problems([listing.data for listing in listings], fail_on))


def _text_problems(listings: Sequence[Json], fail_on: str) -> Iterator[Json]:
    for change in text_changes(listings[0], listings[1:]):
        if change.is_of_new_subject:
            severity = "error" if fail_on == "review" else "warning"
            message = f"This is new, and models will read:\n{change.unseen}"
            yield _problem("description-added", message, change.subject, severity)
        else:
            message = f"The text at {'/'.join(change.path)} changed, and it steers models."
            message += f" It now reads:\n{change.unseen}" if change.unseen else ""
            yield _problem("description-changed", message, change.subject)


def _failure_problem(error: StipulaError) -> Json:
    if not isinstance(error, InputError):
        return _problem("server-failed", str(error))
    place = {"file": error.location.file, "line": error.location.line}
    return _problem("server-failed", error.reason) | place


def _problem(rule: str, message: str, subject: str = "", severity: str = "error") -> Json:
    facts = {"rule": rule, "severity": severity, "subject": subject, "message": message}
    return facts | {"file": None, "line": None}


def _listing(archive: ServerArchive, number: int, ignore: Sequence[str] = ()) -> Document:
    document = archive.snapshot(number)
    if not isinstance(document.data, dict):
        raise Place(document).error("is no snapshot of a server")
    return Document(document.name, comparable(document.data, ignore))


def _contract(listing: Document) -> Contract:
    if "tools" in listing.data and lists_nothing(listing.data):
        metadata = {
            key: value for key, value in listing.data.items() if not isinstance(value, list)
        }
        return Contract({}, Place(listing), metadata, frozen=listing.data, tolerates_defects=True)
    return contract_in(SourceFiles(listing))


def server_history(archive: ServerArchive, *, is_contract: bool) -> tuple[Contract, History]:
    """The latest version, and what changed from each version to the next."""
    contracts = [_contract(_listing(archive, n + 1)) for n in range(len(archive.versions))]
    reports = [None, *(compare(*pair, Policy()).to_dict() for pair in pairwise(contracts))]
    entries = [
        HistoryEntry(
            f"Version {number}" + (" (accepted)" if number == archive.accepted else ""),
            version.time.replace("T", " ").replace("Z", " UTC"),
            None,
            report,
        )
        for number, (version, report) in enumerate(zip(archive.versions, reports, strict=True), 1)
    ]
    name = f"{archive.name} (live)" if is_contract else archive.name
    return contracts[-1], History(name, None, entries[::-1])
