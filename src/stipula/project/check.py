"""Runs the pull-request gate."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from stipula.compare.report import Change, Report
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.project import problems
from stipula.project.acknowledgements import acknowledge_findings
from stipula.project.baselines import Baseline, find_baselines
from stipula.project.combining import combine, passes
from stipula.project.comparison import CompareOptions, compare_with_baseline, is_deleted
from stipula.project.config import Project
from stipula.project.live import Warn, find_live_drift, save_snapshots, take_snapshots
from stipula.project.regen import regenerate
from stipula.render.descriptions import description_changes
from stipula.render.entries import ChangeEntry


class _Checked(NamedTuple):
    """Holds what was found in one contract."""

    report: Report
    changes: list[ChangeEntry]
    problems: list[JsonObject]


def check(
    project: Project,
    options: CompareOptions,
    *,
    against: str | None = None,
    update: bool = False,
    fail_on: str = "undecided",
    timeout: float | None = None,
    with_shares: bool = False,
    warn: Warn,
) -> JsonObject:
    """Report whether generated files are current, servers match, and contracts are compatible."""
    compared = find_baselines(project, against)
    if not compared:
        raise project.settings.error("there is no contract to check; `stipula init` adds one")
    snapshots = take_snapshots(project, timeout=timeout, warn=warn)
    if update:
        save_snapshots(project, snapshots, warn, only_drift=True)

    deleted = {baseline.config.name for baseline in compared if is_deleted(project, baseline)}
    sourceless = [config for name, config in project.contracts.items() if name in deleted]
    if update and not sourceless:
        regenerate(project)
    kept = {name: project.load(name) for name in project.contracts if name not in deleted}
    old_contracts = [baseline.contract for baseline in compared if baseline.contract]
    _refuse_unknown_subjects([*kept.values(), *old_contracts], options)

    if sourceless:
        # With a source gone, what should be generated is not known.
        found_problems = [problems.describe_missing_source(config) for config in sourceless]
    else:
        found_problems = list(problems.find_stale_problems(project))

    reports: dict[str, Report] = {}
    changes: list[JsonObject] = []
    findings: list[JsonObject] = []
    for baseline in compared:
        name = baseline.config.name
        checked = _check_contract(project, baseline, options, kept.get(name), snapshots.get(name))
        reports[name] = checked.report
        changes += [{"contract": name, **change} for change in checked.changes]
        findings += acknowledge_findings(project, baseline, checked.report)
        found_problems += [{"contract": name, **problem} for problem in checked.problems]

    if fail_on == "used":
        _require_uses(project, reports)
    whole = combine(reports)
    # The same break in two contracts needs two ids, which only the whole report knows.
    for finding, distinct in zip(findings, whole["findings"], strict=True):
        finding["id"] = distinct["id"]
    # The keys that a reader looks for first come first.
    outcome = {
        "verdict": whole["verdict"],
        "bump": whole["bump"],
        "passed": passes(findings, found_problems, fail_on),
        "baselines": [baseline.to_dict() for baseline in compared],
    }
    if with_shares:
        whole["shares"] = _write_shares(reports, findings)
    return outcome | whole | {"changes": changes, "findings": findings, "problems": found_problems}


def _write_shares(reports: dict[str, Report], findings: Sequence[JsonObject]) -> list[JsonObject]:
    shares = []
    for name, report in reports.items():
        own = [finding for finding in findings if finding["contract"] == name]
        shares += [{"contract": name, **share} for share in report.write_shares(own)]
    return shares


def _check_contract(
    project: Project,
    baseline: Baseline,
    options: CompareOptions,
    current: Contract | None,
    live: JsonObject | None,
) -> _Checked:
    """Check one contract. `current` is None if it was deleted, and `live` if it has no server."""
    if current is None:
        report = compare_with_baseline(project, baseline, options)
        return _Checked(report, [_write_change(change) for change in report.changes], [])

    found = []
    drifted = None
    if live:
        pointers = find_live_drift(baseline.config, current, live)
        if pointers:
            drifted = live
            found.append(problems.describe_drift(baseline.config, pointers))
    report = compare_with_baseline(project, baseline, options, drifted)
    changes = [_write_located_change(change, current) for change in report.changes]
    found += problems.find_description_problems(project, baseline, changes)
    found += problems.find_unused_problems(baseline, report)
    found += problems.find_lint_problems(project, baseline)
    return _Checked(report, changes, found)


def _require_uses(project: Project, reports: dict[str, Report]) -> None:
    """Refuse recordings that say nothing, since `--fail-on used` would then check nothing.

    A contract's own recordings must hold a use of it, and those of `--calls` a use of any contract.
    """
    from stipula.calls.recorded.impact import require_uses  # Most projects have no recording.

    for name, config in project.contracts.items():
        if config.calls and name in reports:
            require_uses([reports[name]], f"the contract {name}")
    require_uses(list(reports.values()), "the project's contracts")


def _write_change(change: Change) -> ChangeEntry:
    return cast(ChangeEntry, change.to_dict())


def _write_located_change(change: Change, contract: Contract) -> ChangeEntry:
    """Write a change. One to a description also gets its file and line, for annotations."""
    entry = _write_change(change)
    if not any(description_changes([entry])):
        return entry
    place = contract.place
    subject = contract.subjects.get(change.subject)
    if subject:
        place = subject.place
        if change.side and change.side in subject.sides:
            place = subject.sides[change.side].place
    location = place.child(*change.path).location()
    entry["file"] = location.file
    entry["line"] = location.line
    return entry


def _refuse_unknown_subjects(contracts: Sequence[Contract], options: CompareOptions) -> None:
    """Refuse a `--subject` that no contract has, since it would compare nothing and pass."""
    for name in options.subjects:
        if not any(name in contract.subjects for contract in contracts):
            raise StipulaError(f"no contract has a subject named {name!r}")
