"""The pull-request gate."""

from stipula.compare.report import Change, Report
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project import problems
from stipula.project.acknowledgements import acknowledged_findings
from stipula.project.baselines import Baseline, baselines
from stipula.project.comparison import (
    CompareOptions,
    combined,
    compare_with_baseline,
    is_deleted,
    passes,
)
from stipula.project.config import Project
from stipula.project.live import Warn, live_drift, save_snapshots, take_snapshots
from stipula.project.regen import regenerate
from stipula.render.changes import description_changes


def check(
    project: Project,
    options: CompareOptions,
    *,
    against: str | None = None,
    update: bool = False,
    fail_on: str = "undecided",
    timeout: float | None = None,
    warn: Warn,
) -> dict[str, Json]:
    """Whether generated files are current, servers match, and contracts are compatible."""
    compared = baselines(project, against)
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
    _refuse_unknown_subjects([*kept.values(), *(old.contract for old in compared)], options)

    # With a source gone, what should be generated is not known.
    found = [*map(problems.missing_source_problem, sourceless)]
    found = found or [*problems.stale_problems(project)]
    changes: list[Json] = []
    findings: list[Json] = []
    reports: dict[str, Report] = {}
    for baseline in compared:
        name = baseline.config.name
        report, edits, own = _check_contract(
            project, baseline, options, kept.get(name), snapshots.get(name)
        )
        reports[name] = report
        changes += ({"contract": name, **edit} for edit in edits)
        findings += acknowledged_findings(project, baseline, report)
        found += ({"contract": name, **problem} for problem in own)
    if fail_on == "used":
        _require_uses(project, reports)
    whole = combined(reports)
    for entry, distinct in zip(findings, whole["findings"], strict=True):
        entry["id"] = distinct["id"]
    return {
        "verdict": whole["verdict"],
        "bump": whole["bump"],
        "passed": passes(findings, found, fail_on),
        "baselines": [baseline.to_dict() for baseline in compared],
        **whole,
        "changes": changes,
        "findings": findings,
        "problems": found,
    }


def _check_contract(
    project: Project,
    baseline: Baseline,
    options: CompareOptions,
    current: Contract | None,
    live: Json,
) -> tuple[Report, list[Json], list[Json]]:
    """The report, its changes as entries, and the problems."""
    config = baseline.config
    pointers = live_drift(config, current, live) if current and live else []
    report = compare_with_baseline(project, baseline, options, live if pointers else None)
    if current is None:
        return report, [change.to_dict() for change in report.changes], []
    changes = [_entry(change, current) for change in report.changes]
    found = [problems.drift_problem(config, pointers)] if pointers else []
    found += problems.description_problems(project, baseline, changes)
    found += problems.unused_problems(baseline, report)
    found += problems.lint_problems(project, baseline)
    return report, changes, found


def _require_uses(project: Project, reports: dict[str, Report]) -> None:
    """A contract's own recordings must hold uses of it, and `--calls` uses of some contract."""
    from stipula.calls.recorded.impact import require_uses  # Most projects have no recording.

    for name, config in project.contracts.items():
        if config.calls and name in reports:
            require_uses([reports[name]], f"the contract {name}")
    require_uses(list(reports.values()), "the project's contracts")


def _entry(change: Change, contract: Contract) -> Json:
    """A change to a description is annotated, and so needs its line."""
    entry = change.to_dict()
    if not any(description_changes([entry])):
        return entry
    subject = contract.subjects.get(change.subject)
    holder = (subject and subject.sides.get(change.side or "")) or subject or contract
    location = holder.place.child(*change.path).location()
    return entry | {"file": location.file, "line": location.line}


def _refuse_unknown_subjects(contracts: list[Contract | None], options: CompareOptions) -> None:
    """A misspelt name would compare nothing, and pass."""
    for name in options.subjects:
        if not any(contract and name in contract.subjects for contract in contracts):
            raise StipulaError(f"no contract has a subject named {name!r}")
