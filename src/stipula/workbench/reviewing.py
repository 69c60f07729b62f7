"""Keeps what a server's last connections have listed, lints the newest, and compares them."""

from collections.abc import Sequence
from functools import lru_cache

from pydantic import MISSING

from stipula.adapters.workbench.records import keepable
from stipula.compare.entry import diff
from stipula.compare.report import Finding
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.lint.linting import lint
from stipula.sources.loading import load
from stipula.workbench.outlines import entries_of
from stipula.workbench.storage import Paging, Storage, Stored
from stipula.workbench.tables import PAST_LISTINGS
from stipula_models.workbench import (
    ChangeFinding,
    DiscoverySnapshot,
    LintProblem,
    Server,
    ServerChanges,
    ServerReview,
)

Listing = Stored[DiscoverySnapshot]


def remember_listing(storage: Storage, server: Stored[Server], listing: DiscoverySnapshot) -> None:
    """Keep this as what the server's present connection lists. For use inside a write."""
    connection = str(server.value.connection.connected_at)
    storage.delete(PAST_LISTINGS, parent=server.number, id=connection)
    storage.insert(PAST_LISTINGS, listing, parent=server.number, id=connection)
    listings = read_listings(storage, server)
    baseline = _find_baseline(listings)
    for older in listings[2:]:
        if older is not baseline:
            storage.delete(PAST_LISTINGS, number=older.number)


def read_listings(storage: Storage, server: Stored[Server]) -> list[Listing]:
    """Read what the server's last connections have listed, newest first."""
    return storage.select(PAST_LISTINGS, Paging(newest_first=True), parent=server.number)


def review_listings(listings: Sequence[Listing]) -> ServerReview:
    """Lint the newest listing, and say how it differs from the last one that was different."""
    if not listings:
        return ServerReview(problems=[])
    newest = listings[0]
    fields: dict[str, object] = {"listed_at": newest.value.completed_at}
    if len(listings) > 1:
        fields["previously_listed_at"] = listings[1].value.completed_at
    baseline = _find_baseline(listings)
    try:
        fields["problems"] = _find_problems(newest.row.body)
        if baseline is not None:
            is_last = baseline is listings[1]
            fields["changes"] = _find_changes(baseline.row.body, newest.row.body, is_last)
    except StipulaError as error:
        fields["unreviewed_reason"] = str(error)
    return ServerReview(problems=[]).model_copy(update=fields)


def _find_baseline(listings: Sequence[Listing]) -> Listing | None:
    """Changes stay in view until there are newer ones, so that one more restart loses none."""
    for older in listings[1:]:
        if older.row.digest != listings[0].row.digest:
            return older
    return None


def _load_listing(body: str) -> Contract:
    return load(entries_of(DiscoverySnapshot.model_validate_json(body)))


@lru_cache(maxsize=32)
def _find_problems(body: str) -> list[LintProblem]:
    return [
        LintProblem(
            rule=problem.rule,
            severity=problem.severity,
            subject=problem.subject,
            message=problem.message,
            fix=problem.fix,
        )
        for problem in lint(_load_listing(body))
    ]


@lru_cache(maxsize=32)
def _find_changes(old_body: str, new_body: str, is_last: bool) -> ServerChanges:
    report = diff(_load_listing(old_body), _load_listing(new_body))
    return ServerChanges(
        since=DiscoverySnapshot.model_validate_json(old_body).completed_at,
        is_since_last_connection=is_last,
        verdict=report.verdict,
        findings=[_restate(finding) for finding in report.findings],
        edited_subjects=sorted({change.subject for change in report.changes}),
    )


def _restate(finding: Finding) -> ChangeFinding:
    witness = MISSING
    if finding.witness is not None:
        witness = keepable(finding.witness["value"])
    return ChangeFinding(
        verdict=finding.verdict, subject=finding.subject, message=finding.message, witness=witness
    )
