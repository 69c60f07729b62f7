"""Works out what changed from each release of a contract to the next, for its consumers."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.project.acceptances import Acceptance, read_acceptances
from stipula.project.cache import Cache
from stipula.project.config import Project
from stipula.render.entries import FindingEntry
from stipula.render.history import History, HistoryEntry, address_consumers
from stipula.sources.releases import Release


def history(project: Project, name: str) -> History:
    """Return a contract's unreleased edits, if it has any, and its releases, for the site."""
    cache = Cache(project.root, read_only=False)
    builder = HistoryBuilder(project, name, cache, with_shares=True)
    entries = builder.released_entries()
    if not builder.releases:
        entries.append(HistoryEntry(None, None, None, None))
    else:
        report = builder.compare_unreleased()
        if report["bump"] != "none":
            entries.insert(0, HistoryEntry(None, None, None, report))
    return History(name, builder.config.credit, entries)


class HistoryBuilder:
    """Compares the versions of one contract. A release is loaded only if the cache misses."""

    def __init__(
        self, project: Project, name: str, cache: Cache, *, with_shares: bool = False
    ) -> None:
        self.project = project
        self.config = project.contract(name)
        self.releases = project.releases(name)
        self._cache = cache
        self._with_shares = with_shares
        self._slot_prefix = name
        if with_shares:
            self._slot_prefix += "+shares"
        self._acceptances = read_acceptances(project.home(name))

    @property
    def released_inputs(self) -> list[object]:
        """The entries of the releases depend on these values alone."""
        reasons = [self._accepted_since(release) for release in self.releases[:-1]]
        digests = [release.digest for release in self.releases]
        return [self.config.judging_settings, self.config.credit, digests, reasons]

    def released_entries(self) -> list[HistoryEntry]:
        """Return an entry for each release, newest first."""
        entries = []
        earlier: list[Release] = []
        for stored in self.releases:
            # A copy, so that what is loaded of it can be freed once it is no longer a baseline.
            release = replace(stored)
            entries.append(self._describe_release(release, earlier))
            if self.config.baselines == "latest":
                earlier.clear()
            earlier.append(release)
        return entries[::-1]

    def _describe_release(self, release: Release, earlier: Sequence[Release]) -> HistoryEntry:
        def compute() -> JsonObject:
            described: JsonObject = {"credit": release.credit, "report": None}
            if earlier:
                day = datetime.date.fromisoformat(release.date)
                described["report"] = self._compare(earlier, release.contract, day)
            return described

        digests = [one.digest for one in (*earlier, release)]
        inputs = [self.config.judging_settings, digests]
        described = self._cache.get(f"{self._slot_prefix}.{release.version}", inputs, compute)
        if earlier:
            _add_reasons(described["report"], self._accepted_since(earlier[-1]))
        return HistoryEntry(release.version, release.date, described["credit"], described["report"])

    def compare_unreleased(self) -> JsonObject:
        """Compare the source with the latest release, whose `subjects` the report also lists."""
        current = self.project.load(self.config.name)
        latest = self.releases[-1]
        today = datetime.date.today()

        def compute() -> JsonObject:
            report = self._compare(self.releases, current, today)
            return report | {"subjects": list(latest.contract.subjects)}

        digests = [release.digest for release in self.releases]
        inputs = [self.config.judging_settings, digests, today.isoformat(), current.frozen]
        report = self._cache.get(f"{self._slot_prefix}.unreleased", inputs, compute)
        _add_reasons(report, self._accepted_since(latest))
        return report

    def _compare(self, earlier: Sequence[Release], new: Contract, day: datetime.date) -> JsonObject:
        # The comparison is slow to import, and the cache often makes it needless.
        from stipula.project.comparison import CompareOptions, compare_with_releases

        options = CompareOptions(today=day)
        compared = compare_with_releases(self.project, self.config, earlier, new, options)
        report = compared.to_dict()
        if self._with_shares:
            report["shares"] = compared.write_shares(report["findings"])
        for finding in report["findings"]:
            # Pages must not depend on the current folder.
            finding.pop("file", None)
            finding.pop("line", None)
        address_consumers(report)
        return report

    def _accepted_since(self, release: Release) -> list[Acceptance]:
        """Return what was accepted while `release` was the latest."""
        return [one for one in self._acceptances if one.since in (release.version, None)]


def _add_reasons(report: JsonObject, acceptances: Sequence[Acceptance]) -> None:
    """Give each finding the reason with which it was accepted."""
    by_id = {one.id: one.reason for one in acceptances}
    # A finding that was accepted against a git revision may have another id between releases.
    by_place = {(one.subject, one.rule, one.location): one.reason for one in acceptances}
    findings: list[FindingEntry] = report["findings"]
    for finding in findings:
        place = (finding["subject"], finding["rule"], finding["location"])
        reason = by_id.get(finding["id"]) or by_place.get(place)
        if reason and finding["verdict"] != "compatible":
            finding["reason"] = reason
