"""What changed from each release of a contract to the next."""

import datetime

from stipula.documents.pointers import Json
from stipula.project.cache import Cache
from stipula.project.config import Project
from stipula.render.history import History, HistoryEntry
from stipula.sources.releases import Release


def history(project: Project, name: str, cache: Cache | None = None) -> History:
    cache = cache or Cache(project.root, read_only=True)
    config, current = project.contract(name), project.load(name)
    policy = [config.inputs, config.outputs, config.rules, config.formats]

    def report(old: Release, new: Release | None) -> Json:
        """`new` is None for the source. A release is loaded only if the cache has no answer."""
        day = datetime.date.fromisoformat(new.date) if new else datetime.date.today()

        def compute() -> Json:
            # Slow to import.
            from stipula.project.comparison import CompareOptions, compare_versions

            after, options = new.contract if new else current, CompareOptions(today=day)
            plain = compare_versions(project, config, old.contract, after, options).to_dict()
            for finding in plain["findings"]:  # pages must not depend on the current folder
                finding.pop("file", None)
                finding.pop("line", None)
            return plain

        content = new.document.data["contract"] if new else current.frozen
        inputs = [policy, day.isoformat(), old.document.data["contract"], content]
        return cache.get(f"{name}.since-{old.version}", inputs, compute)

    releases = project.releases(name)
    entries = [
        HistoryEntry(new.version, new.date, new.credit, report(old, new) if old else None)
        for old, new in zip([None, *releases], releases, strict=False)
    ]
    unreleased = report(releases[-1], None) if releases else None
    if unreleased is None or unreleased["bump"] != "none":
        entries.append(HistoryEntry(None, None, None, unreleased))
    return History(name, config.credit, tuple(reversed(entries)))
