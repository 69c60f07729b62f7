"""Finds the contracts that a folder already holds."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from stipula.documents.files import DISK, absolute, native_path
from stipula.documents.git import ignored_by_git
from stipula.project.file_kinds import claims_to_be_an_api, classify_file
from stipula.sources.folders import candidate_files, split_glob
from stipula.sources.loading import read_contract
from stipula.sources.typespec.sources import read_sources

# A folder that holds one of these is a package of a monorepo.
_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "pom.xml")
_ASIDE = re.compile(r"_*tests?_*|testdata|fixtures|examples?|vendor|third_party|dist|build|target")


def discover_sources(root: Path) -> list[Path]:
    """Find each TypeSpec project, tool list and OpenAPI document, and each folder of schemas."""
    kinds = {path: classify_file(path) for path in candidate_files(root, ("**",), DISK)}
    found = [path for path in DISK.walk(root) if path.suffix == ".tsp"]
    found += [path for path, kind in kinds.items() if kind in ("api", "tools", "schema")]
    own = _keep_own(root, found)
    if len(own) > 1:
        parts = _find_parts(root, [path for path in own if kinds.get(path) == "api"])
        own = [path for path in own if path not in parts]

    schemas = [path for path in own if kinds.get(path) == "schema"]
    # A folder or glob of schemas must not take these files in.
    strangers = {path for path, kind in kinds.items() if kind != "harmless"} - set(schemas)
    sources = _group_schemas(root, schemas, strangers)
    sources += _find_entry_points([path for path in own if path.suffix == ".tsp"])
    sources += [path for path in own if kinds.get(path) in ("api", "tools")]
    if not sources:
        # If there is an API that we cannot read, its error says more than "found nothing".
        for path in sorted(filter(claims_to_be_an_api, strangers)):
            read_contract(path)
    return sources


def _find_parts(root: Path, documents: list[Path]) -> set[Path]:
    """Find the files that these documents refer to, and each JSON copy of a YAML document."""
    parts: set[Path] = set()
    seen = []
    for path in sorted(documents, key=lambda path: path.suffix == ".json"):
        if path in parts:
            continue
        contract = read_contract(path, DISK, root)
        parts.update(absolute(path.parent / native_path(name)) for name in contract.referenced)
        if contract.frozen in seen:
            parts.add(path)
        seen.append(contract.frozen)
    return parts


def _keep_own(root: Path, paths: list[Path]) -> list[Path]:
    """Leave out what is built, copied or there for tests, unless there is nothing else."""
    ignored = ignored_by_git(root, paths)
    paths = [path for path in paths if "tsp-output" not in path.relative_to(root).parts]
    kept = [path for path in paths if path not in ignored] or paths
    return [path for path in kept if not _is_aside(root, path)] or kept


def _is_aside(root: Path, path: Path) -> bool:
    folders = _find_home(root, path).relative_to(root).parts
    return any(_ASIDE.fullmatch(folder) for folder in folders)


def _find_home(root: Path, path: Path) -> Path:
    """Find the top-level folder of a file's package, since each package has its own contracts."""
    package = root
    for folder in path.parents:
        if folder == root or any((folder / name).exists() for name in _MANIFESTS):
            package = folder
            break
    return _step_towards(package, path)


def _step_towards(folder: Path, path: Path) -> Path:
    """Return the subfolder of `folder` that holds `path`, or `folder` if that holds it itself."""
    if path.parent == folder:
        return folder
    return folder / path.relative_to(folder).parts[0]


def _group_by(paths: list[Path], key: Callable[[Path], Path]) -> list[list[Path]]:
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return list(groups.values())


def _find_entry_points(files: list[Path]) -> list[Path]:
    """Take each `main.tsp`, and each file outside their folders, unless another imports it."""
    folders = {path.parent for path in files if path.name == "main.tsp"}
    entries = [
        path for path in files if path.name == "main.tsp" or folders.isdisjoint(path.parents)
    ]
    imports = {entry: read_sources(entry, DISK).texts for entry in entries}
    for entry in reversed(entries):
        if any(entry in imported for other, imported in imports.items() if other != entry):
            del imports[entry]
    return list(imports)


def _group_schemas(root: Path, schemas: list[Path], strangers: set[Path]) -> list[Path]:
    """Make one source for each home, unless their schemas need each other's `$id`."""
    groups = _group_by(schemas, lambda path: _find_home(root, path))
    sources = _cover_each(root, groups, strangers)
    if len(groups) > 1 and any(read_contract(source, DISK, root).defects for source in sources):
        return _cover(root, schemas, strangers)
    return sources


def _cover_each(root: Path, groups: list[list[Path]], strangers: set[Path]) -> list[Path]:
    """Find the sources of each group, such that none takes in another group's files."""
    everything = strangers.union(*groups)
    sources = []
    for group in groups:
        sources += _cover(root, group, everything - set(group))
    return sources


def _cover(root: Path, schemas: list[Path], strangers: set[Path]) -> list[Path]:
    """Find the fewest folders, globs or files that hold these schemas and no stranger."""
    folder = Path(os.path.commonpath([path.parent for path in schemas]))
    for source in _list_spellings(root, folder, schemas):
        if strangers.isdisjoint(candidate_files(*split_glob(source, DISK), DISK)):
            return [source]
    groups = _group_by(schemas, lambda path: _step_towards(folder, path))
    if len(groups) == 1:
        return schemas
    return _cover_each(root, groups, strangers)


def _list_spellings(root: Path, folder: Path, schemas: list[Path]) -> Iterator[Path]:
    """Yield the folder and the globs that match all the schemas, the plainest first."""
    if folder != root:
        yield folder
    start = folder
    if any(path.parent != folder for path in schemas):
        start = folder / "**"
    suffix = schemas[0].suffix
    for ending in (f".schema{suffix}", suffix, ""):
        if all(path.name.endswith(ending) for path in schemas):
            yield start / f"*{ending}"
