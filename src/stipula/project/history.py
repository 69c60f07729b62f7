"""What changed from each release of a contract to the next."""

from collections.abc import Callable
from functools import partial

from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.project.cache import Cache
from stipula.project.config import Project
from stipula.render.history import History, HistoryEntry
from stipula.sources.releases import Release


def history(project: Project, name: str, cache: Cache | None = None) -> History:
    cache = cache or Cache(project.root, read_only=True)
    config, current = project.contract(name), project.load(name)
    policy = [config.inputs, config.outputs, config.rules, config.formats]

    def report(old: Release, new_content: Json, new: Callable[[], Contract]) -> Json:
        inputs = [policy, old.document.data["contract"], new_content]
        compute = partial(_report, project, name, old, new)
        return cache.get(f"{name}.since-{old.version}", inputs, compute)

    entries: list[HistoryEntry] = []
    previous: Release | None = None
    for release in project.releases(name):
        content, load = release.document.data["contract"], partial(getattr, release, "contract")
        step = report(previous, content, load) if previous else None
        entries.append(HistoryEntry(release.version, release.date, release.credit, step))
        previous = release
    unreleased = report(previous, current.frozen, lambda: current) if previous else None
    if unreleased is None or unreleased["bump"] != "none":
        entries.append(HistoryEntry(None, None, None, unreleased))
    return History(name, config.credit, tuple(reversed(entries)))


def _report(project: Project, name: str, old: Release, new: Callable[[], Contract]) -> Json:
    # Slow to import, and not needed when the cache answers.
    from stipula.project.comparison import CompareOptions, compare_versions

    report = compare_versions(
        project, project.contract(name), old.contract, new(), CompareOptions()
    )
    plain = report.to_dict()
    for finding in plain["findings"]:  # pages must not depend on the current folder
        finding.pop("file", None)
        finding.pop("line", None)
    return plain
