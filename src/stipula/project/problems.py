"""What fails a check besides its findings."""

from collections.abc import Iterator

from stipula.compare import Change, Report
from stipula.contract import Contract
from stipula.documents import DISK, Json, Place
from stipula.lint import lint
from stipula.project.baselines import Baseline
from stipula.project.config import ContractConfig, Project
from stipula.project.judging import version_announces
from stipula.project.live import is_snapshot
from stipula.project.regen import stale_files

_POINTERS_SHOWN = 10


def _error(rule: str, subject: str, message: str, fix: str, file: str, line: int | None) -> Json:
    return {
        "rule": rule,
        "severity": "error",
        "subject": subject,
        "message": message,
        "file": file,
        "line": line,
        "fix": fix,
    }


def stale_problems(project: Project) -> Iterator[Json]:
    fix = "Run `stipula regen`, or `stipula check --update`, and commit the result."
    for path, state in stale_files(project).items():
        name = DISK.name(path)
        yield _error("stale-file", "", f"{name} is {state}.", fix, name, None)


def missing_source_problem(config: ContractConfig) -> Json:
    name = DISK.name(config.source)
    fix = f"Restore it, or take the contract {config.name} out of the configuration."
    problem = _error("missing-source", "", f"The source {name} is gone.", fix, name, None)
    return {"contract": config.name, **problem}


def drift_problem(config: ContractConfig, pointers: list[str]) -> Json:
    name, more = DISK.name(config.source), len(pointers) - _POINTERS_SHOWN
    places = ", ".join(pointers[:_POINTERS_SHOWN]) + (f" and {more} more" if more > 0 else "")
    fix = "If that is intended, run `stipula check --update` and commit the result."
    if not is_snapshot(config):
        fix = "Change the server or the source, so that they agree."
    message = f"The live server differs from {name} at {places}."
    return _error("live-drift", "", message, fix, name, None)


def lint_problems(project: Project, baseline: Baseline) -> Iterator[Json]:
    config = baseline.config
    found = lint(project.load(config.name), clients=config.clients, baseline=baseline.contract)
    return (problem.to_dict() for problem in found)


def description_problems(project: Project, baseline: Baseline, report: Report) -> Iterator[Json]:
    config = baseline.config
    if config.descriptions != "fail" or version_announces(project, baseline, "patch"):
        return
    for change in filter(_rewords, report.changes):
        location = _place_of(change, project.load(config.name)).location()
        where = "/".join(filter(None, (change.subject, change.side, *change.path)))
        message = f"The text at {where} changed, and descriptions steer models."
        fix = "If that is intended, raise the contract's version."
        yield _error(
            "description-changed", change.subject, message, fix, location.file, location.line
        )


def _rewords(change: Change) -> bool:
    texts = ["" if text is None else text for text in (change.old, change.new)]
    if change.path[-1:] in (("description",), ("instructions",)):
        return all(isinstance(text, str) for text in texts) and texts[0].split() != texts[1].split()
    # Arrays are compared whole, and the members of a union or a prompt's arguments stand in one.
    return change.kind == "changed" and _descriptions(change.old) != _descriptions(change.new)


def _descriptions(value: Json) -> set[tuple[str, ...]]:
    if isinstance(value, dict):
        own = value.get("description")
        found = {tuple(own.split())} if isinstance(own, str) else set()
        return found.union(*map(_descriptions, value.values()))
    return set().union(*map(_descriptions, value)) if isinstance(value, list) else set()


def _place_of(change: Change, contract: Contract) -> Place:
    subject = contract.subjects.get(change.subject)
    if subject is None:
        return contract.place
    schema = subject.schemas.get(change.side) if change.side else None
    return (schema.place if schema and schema.place else subject.place).child(*change.path)
