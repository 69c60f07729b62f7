"""What fails a check besides its findings."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stipula.compare.report import Change, Report
from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.documents.files import DISK
from stipula.documents.pointers import Json
from stipula.lint.linting import lint
from stipula.project.acknowledgements import version_announces
from stipula.project.baselines import Baseline
from stipula.project.config import ContractConfig, Project
from stipula.project.live import is_snapshot
from stipula.project.regen import stale_files
from stipula.render.changes import description_changes
from stipula.schema.linked import Schema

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
        problem = _error("stale-file", "", f"{name} is {state}.", fix, name, None)
        yield {"contract": _made_from(project, path), **problem}


def _made_from(project: Project, path: Path) -> str:
    """Empty for a file that serves all contracts."""
    for name, config in project.contracts.items():
        is_model = project.models and project.models / config.package in path.parents
        pages = (
            [project.changelog / page for page in (f"{name}.md", name)] if project.changelog else []
        )
        if is_model or path in pages or path.parent in pages:
            return name
    return ""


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


def unused_problems(baseline: Baseline, report: Report) -> Iterator[Json]:
    if baseline.contract is None:
        return
    fix = "To gate it, make it a top-level definition, and name its folder or a glob as the source."
    file = DISK.name(baseline.config.source)
    for name in _edited_unused_definitions(baseline.contract, report.changes):
        message = f"The definition {name} changed, but no subject uses it, so it was not compared."
        yield _error("unused-definition", "", message, fix, file, None) | {"severity": "warning"}


def description_problems(
    project: Project, baseline: Baseline, changes: list[Json]
) -> Iterator[Json]:
    if baseline.config.descriptions != "fail" or version_announces(project, baseline, "patch"):
        return
    for change in description_changes(changes):
        if str(change.get("old", "")).split() != str(change.get("new", "")).split():
            subject = change["subject"]
            where = "/".join(filter(None, (subject, change["side"], *change["path"])))
            message = f"The text at {where} changed, and descriptions steer models."
            fix = "If that is intended, raise the contract's version."
            yield _error(
                "description-changed", subject, message, fix, change["file"], change["line"]
            )


def _edited_unused_definitions(old: Contract, changes: Iterable[Change]) -> list[str]:
    """Their names. People may well use them: through the models, or by a `$ref` from outside."""
    edited = [
        subject.place.child(*change.path)
        for change in changes
        if change.side == "value" and (subject := old.subjects.get(change.subject))
    ]
    if not edited:
        return []
    roots = [schema.root for each in old.subjects.values() for schema in each.schemas.values()]
    used, places = Schema({"allOf": roots}, old.definitions).reachable(), old.definition_places
    return [
        name
        for name in sorted(places.keys() - used)
        if any(_holds(places[name], place) for place in edited)
        and not any(_holds(places[name], places[other]) for other in used)
    ]


def _holds(outer: Place, inner: Place) -> bool:
    return outer.document is inner.document and f"{inner.pointer}/".startswith(f"{outer.pointer}/")
