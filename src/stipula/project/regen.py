"""Generates a project's models, changelog pages and compiled TypeSpec."""

from collections.abc import Mapping
from pathlib import Path

from stipula.codegen import generation
from stipula.codegen.copying import RUNTIME_FOLDER
from stipula.contract.model import Contract
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.documents.outputs import Folders, compare_folders, sync_folders
from stipula.documents.text import read_text
from stipula.documents.writing import locked
from stipula.project.cache import Cache
from stipula.project.changelog import changelog_files
from stipula.project.config import ContractConfig, Project, project_in, require_usable
from stipula.sources.loading import typespec_entry


def regenerate(project: Project) -> Mapping[Path, str]:
    """Write the files from the configuration as it is on disk, and say what was done to each."""
    project = project_in(project.root) or project
    folders = plan_folders(project, Cache(project.root, read_only=False))
    compiled = _compile_outdated_typespec(project)
    with locked([*folders, *compiled]):
        difference = sync_folders(folders, compiled)
    done = dict.fromkeys((*compiled, *difference.to_write), "written")
    done |= dict.fromkeys(difference.to_remove, "removed")
    return _fold_runtime(project, done)


def regenerate_changelog(project: Project) -> None:
    if project.changelog:
        cache = Cache(project.root, read_only=False)
        sync_folders({project.changelog: changelog_files(project, cache, trusts_seals=True)})


def find_stale_files(project: Project, *, trusts_seals: bool = False) -> Mapping[Path, str]:
    """Say what is wrong with each file that `regenerate` would touch. Nothing is written."""
    cache = Cache(project.root, read_only=True)
    difference = compare_folders(plan_folders(project, cache, trusts_seals=trusts_seals))
    stale = {}
    for path in (*_compile_outdated_typespec(project), *difference.to_write):
        stale[path] = "out of date" if path.exists() else "missing"
    stale |= dict.fromkeys(difference.in_the_way, "not made by Stipula, and in the way")
    return stale | dict.fromkeys(difference.to_remove, "no longer needed")


def plan_folders(project: Project, cache: Cache, *, trusts_seals: bool = False) -> Folders:
    """Work out the text of every generated file. `project.changelog` explains the seals."""
    for name in project.contracts:
        require_usable(project.load(name))
    folders: dict[Path, dict[str, str]] = {}
    if project.models:
        models = dict(generation.root_files())
        folders[project.models] = models
        for config in project.contracts.values():
            if config.models:
                models |= _generate_package(project.load(config.name), config, cache)
    if project.changelog:
        pages = changelog_files(project, cache, trusts_seals=trusts_seals)
        folders.setdefault(project.changelog, {}).update(pages)
    return folders


def _fold_runtime(project: Project, done: dict[Path, str]) -> dict[Path, str]:
    """Name the copied runtime once, since its hundred files would hide the project's own."""
    if project.models is None:
        return done
    runtime = project.models / RUNTIME_FOLDER
    folded = {path: state for path, state in done.items() if not path.is_relative_to(runtime)}
    if len(folded) < len(done):
        folded[runtime] = "written" if runtime.is_dir() else "removed"
    return folded


def _generate_package(
    contract: Contract, config: ContractConfig, cache: Cache
) -> Mapping[str, str]:
    """Return the files of a contract's package, from the cache if nothing has changed."""
    generation.require_generable(contract)

    def generate() -> JsonObject:
        return generation.contract_files(
            contract,
            config.package,
            formats=config.formats or "annotate",
            types=config.types,
            client=config.client,
            service=config.service,
            credit=config.credit,
        )

    settings = [config.package, config.formats, config.types, config.client, config.service]
    inputs = [contract.frozen, *settings, config.credit, config.source.name]
    return cache.get(f"{config.name}.models", inputs, generate)


def _compile_outdated_typespec(project: Project) -> dict[Path, str]:
    """Return the new text of each emitted TypeSpec bundle that is not current."""
    outdated: dict[Path, str] = {}
    for config in project.contracts.values():
        entry = typespec_entry(config.source)
        if entry:
            from stipula.sources.typespec.emitted import emitted_file

            path, text = emitted_file(entry)
            if not DISK.is_file(path) or read_text(path) != text:
                outdated[path] = text
    return outdated
