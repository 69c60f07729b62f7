"""Finds what fails a check besides its findings."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stipula.compare.report import Change, Report
from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.lint.linting import lint
from stipula.project.acknowledgements import version_announces
from stipula.project.baselines import Baseline
from stipula.project.combining import make_problem
from stipula.project.config import ContractConfig, Project
from stipula.project.live import is_snapshot
from stipula.project.regen import find_stale_files
from stipula.render.descriptions import description_changes
from stipula.render.entries import ChangeEntry
from stipula.render.wording import join_words
from stipula.schema.linked import Schema

_POINTERS_SHOWN = 10


def find_stale_problems(project: Project) -> Iterator[JsonObject]:
    fix = "Run `stipula regen`, or `stipula check --update`, and commit the result."
    for path, state in find_stale_files(project, trusts_seals=True).items():
        name = DISK.name(path)
        problem = make_problem("stale-file", f"{name} is {state}.", fix=fix, file=name)
        yield {"contract": _find_origin(project, path), **problem}


def _find_origin(project: Project, path: Path) -> str:
    """Name the contract that a file is made from. A file that serves all has no name."""
    for name, config in project.contracts.items():
        if project.models and path.is_relative_to(project.models / config.package):
            return name
        if project.changelog is None:
            continue
        if path == project.changelog / f"{name}.md" or project.changelog / name in path.parents:
            return name
    return ""


def describe_missing_source(config: ContractConfig) -> JsonObject:
    name = DISK.name(config.source)
    fix = f"Restore it, or take the contract {config.name} out of the configuration."
    problem = make_problem("missing-source", f"The source {name} is gone.", fix=fix, file=name)
    return {"contract": config.name, **problem}


def describe_drift(config: ContractConfig, pointers: list[str]) -> JsonObject:
    name = DISK.name(config.source)
    places = ", ".join(pointers[:_POINTERS_SHOWN])
    if len(pointers) > _POINTERS_SHOWN:
        places += f" and {len(pointers) - _POINTERS_SHOWN} more"
    if is_snapshot(config):
        fix = "If that is intended, run `stipula check --update` and commit the result."
    else:
        fix = "Change the server or the source, so that they agree."
    message = f"The live server differs from {name} at {places}."
    return make_problem("live-drift", message, fix=fix, file=name)


def find_lint_problems(project: Project, baseline: Baseline) -> list[JsonObject]:
    """Lint a contract, and return the problems that its baseline did not have."""
    config = baseline.config
    found = lint(project.load(config.name), clients=config.clients, baseline=baseline.contract)
    return [problem.to_dict() for problem in found]


def find_unused_problems(baseline: Baseline, report: Report) -> Iterator[JsonObject]:
    """Warn of each edited definition that no subject uses, and that so was not compared."""
    if baseline.contract is None:
        return
    fix = "To gate it, make it a top-level definition, and name its folder or a glob as the source."
    file = DISK.name(baseline.config.source)
    for name in _find_edited_unused_definitions(baseline.contract, report.changes):
        message = f"The definition {name} changed, but no subject uses it, so it was not compared."
        yield make_problem("unused-definition", message, fix=fix, file=file, severity="warning")


def find_description_problems(
    project: Project, baseline: Baseline, changes: Iterable[ChangeEntry]
) -> Iterator[JsonObject]:
    """Report each changed description, if the contract is set to fail on those."""
    if baseline.config.descriptions != "fail" or version_announces(project, baseline, "patch"):
        return
    for change in description_changes(changes):
        # Text that was only wrapped anew says the same.
        if str(change.get("old", "")).split() == str(change.get("new", "")).split():
            continue
        where = join_words(change["subject"], change["side"], *change["path"], separator="/")
        yield make_problem(
            "description-changed",
            f"The text at {where} changed, and descriptions steer models.",
            fix="If that is intended, raise the contract's version.",
            file=change["file"],
            line=change["line"],
            subject=change["subject"],
        )


def _find_edited_unused_definitions(old: Contract, changes: Iterable[Change]) -> list[str]:
    """Name the edited definitions that no subject reaches.

    People may still use these, through the models or by a `$ref` from outside.
    """
    edited = [
        old.subjects[change.subject].place.child(*change.path)
        for change in changes
        if change.side == "value" and change.subject in old.subjects
    ]
    if not edited:
        return []
    roots = [schema.root for each in old.subjects.values() for schema in each.schemas.values()]
    used = Schema({"allOf": roots}, old.definitions).reachable()
    places = old.definition_places

    names = []
    for name in sorted(places.keys() - used):
        if not any(_holds(places[name], place) for place in edited):
            continue
        # A definition that only serves as a folder for used ones was compared through those.
        if not any(_holds(places[name], places[other]) for other in used):
            names.append(name)
    return names


def _holds(outer: Place, inner: Place) -> bool:
    """Tell whether `inner` is the place `outer`, or lies inside it."""
    return outer.document is inner.document and f"{inner.pointer}/".startswith(f"{outer.pointer}/")
