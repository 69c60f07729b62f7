"""The pull-request gate."""

from dataclasses import replace

from stipula.client import drift
from stipula.compare import Report, fails
from stipula.documents import Json
from stipula.errors import StipulaError
from stipula.project import problems
from stipula.project.baselines import Baseline, baselines
from stipula.project.comparing import Options
from stipula.project.config import Project
from stipula.project.judging import acknowledged_findings, is_deleted, judge
from stipula.project.live import Warn, save_snapshots, take_snapshots
from stipula.project.regen import regenerate


def check(
    project: Project,
    options: Options,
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
    kept = {name: config for name, config in project.contracts.items() if name not in deleted}
    sourceless = [config for name, config in project.contracts.items() if name in deleted]
    if update and not sourceless:
        regenerate(project)
    _refuse_unknown_subjects(replace(project, contracts=kept), compared, options)

    changes: list[Json] = []
    findings: list[Json] = []
    # With a source gone, what should be generated is not known.
    found = [*map(problems.missing_source_problem, sourceless)]
    found = found or [*problems.stale_problems(project)]
    overall = Report((), ())
    for baseline in compared:
        name = baseline.config.name
        live = snapshots.get(name) if name in kept else None
        report, own = _check_contract(project, baseline, options, live, is_kept=name in kept)
        overall = Report(overall.changes + report.changes, overall.findings + report.findings)
        changes += ({"contract": name, **change.to_dict()} for change in report.changes)
        findings += acknowledged_findings(project, baseline, report)
        found += ({"contract": name, **problem} for problem in own)
    return {
        "verdict": overall.verdict,
        "bump": overall.bump,
        "passed": not any(fails(finding, fail_on) for finding in findings)
        and all(problem["severity"] != "error" for problem in found),
        "baselines": [baseline.to_dict() for baseline in compared],
        "changes": changes,
        "findings": findings,
        "problems": found,
    }


def _check_contract(
    project: Project, baseline: Baseline, options: Options, live: Json | None, *, is_kept: bool
) -> tuple[Report, list[Json]]:
    if not is_kept:
        return judge(project, baseline, options), []
    config = baseline.config
    pointers = drift(project.load(config.name), live, config.ignore) if live else []
    report = judge(project, baseline, options, live if pointers else None)
    found = [problems.drift_problem(config, pointers)] if pointers else []
    found += problems.description_problems(project, baseline, report)
    found += problems.lint_problems(project, baseline)
    return report, found


def _refuse_unknown_subjects(project: Project, compared: list[Baseline], options: Options) -> None:
    """A misspelt name would compare nothing, and pass."""
    contracts = [*map(project.load, project.contracts), *(old.contract for old in compared)]
    for name in options.subjects:
        if not any(contract and name in contract.subjects for contract in contracts):
            raise StipulaError(f"no contract has a subject named {name!r}")
