"""Finds a project, and reads its configuration and the contracts that this names."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from stipula.compare.report import Report, Verdict
from stipula.connections.endpoints import Endpoint, endpoint_from_table
from stipula.contract.model import Contract
from stipula.contract.release_format import parse_version
from stipula.documents.document import Place
from stipula.documents.files import DISK, Files, absolute, native_path
from stipula.documents.json_types import JsonObject
from stipula.documents.toml_parser import read_toml
from stipula.errors import Location, StipulaError
from stipula.project.config_checks import check_table
from stipula.project.naming import package_name
from stipula.sources.loading import Amendments, read_contract, unambiguous
from stipula.sources.releases import Release, read_releases

CONFIG_NAME = "stipula.toml"
# At the top of the configuration, these set the default for every contract.
_INHERITED_SETTINGS = ("clients", "baselines", "strict")


@dataclass(frozen=True)
class ContractConfig:
    """Holds the settings of one contract. `schemas/config.json` describes each."""

    name: str
    source: Path
    version: str | None = None
    credit: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    rules: Mapping[str, Verdict] = field(default_factory=dict)
    baselines: Literal["latest", "all"] = "latest"
    strict: bool = False
    models: bool = True
    formats: Literal["annotate", "assert"] | None = None
    types: Literal["json", "native"] = "json"
    client: bool = False
    service: bool = False
    descriptions: Literal["show", "fail"] = "show"
    clients: tuple[str, ...] = ()
    server: Endpoint | None = None
    ignore: tuple[str, ...] = ()
    calls: tuple[Path, ...] = ()
    overlays: tuple[Path, ...] = ()
    pins: Mapping[str, Path] = field(default_factory=dict)

    @property
    def amendments(self) -> Amendments:
        return Amendments(self.overlays, self.pins)

    @property
    def package(self) -> str:
        return package_name(self.name)

    @property
    def judging_settings(self) -> list[object]:
        """The findings between two versions depend on these settings alone."""
        return [self.inputs, self.outputs, self.rules, self.formats, self.strict, self.baselines]


@dataclass(frozen=True, eq=False)
class Project:
    """A user's project: its configuration, and the contracts and releases that this names.

    Each of those is read on first use and then kept, until `forget` or `forget_releases`. They are
    read through `files`, so a project can also stand for an old git revision.
    """

    root: Path
    file: Path
    settings: Place
    """This is our table in `file`."""
    contracts: Mapping[str, ContractConfig]
    models: Path | None
    changelog: Path | None
    files: Files = DISK
    last_comparisons: dict[str, tuple[object, Report]] = field(default_factory=dict, repr=False)
    """For each contract, this holds what was last compared, and the report of that."""
    _releases: dict[str, list[Release]] = field(default_factory=dict, repr=False)
    _loaded: dict[str, Contract] = field(default_factory=dict, repr=False)

    def contract(self, name: str) -> ContractConfig:
        if name not in self.contracts:
            known = ", ".join(self.contracts) or "none"
            raise StipulaError(f"there is no contract named {name!r}; this project has: {known}")
        return self.contracts[name]

    def read(self, name: str) -> Contract:
        """Return a contract with all its defects, even repeated names, which `load` refuses."""
        if name not in self._loaded:
            config = self.contract(name)
            self._loaded[name] = read_contract(
                config.source, self.files, self.root, config.amendments
            )
        return self._loaded[name]

    def load(self, name: str) -> Contract:
        return unambiguous(self.read(name))

    def forget(self, name: str) -> None:
        """Read this contract anew next time."""
        self._loaded.pop(name, None)

    def home(self, name: str) -> Path:
        """Return the folder of a contract's releases and acceptances, wherever its source is."""
        return self.root / "contracts" / name

    def releases(self, name: str) -> list[Release]:
        """List a contract's releases, oldest first."""
        if name not in self._releases:
            self._releases[name] = read_releases(self.home(name) / "releases", self.files)
        return self._releases[name]

    def forget_releases(self, name: str) -> None:
        self._releases.pop(name, None)

    def latest_version(self, name: str) -> str | None:
        releases = self.releases(name)
        return releases[-1].version if releases else None

    def table(self, name: str) -> JsonObject:
        """Return an adapter's table, which is empty if the configuration has none."""
        table: JsonObject = self.settings.value.get(name, {})
        return table

    def place(self, *keys: str | int) -> Location:
        return self.settings.child(*keys).location()


def require_usable(contract: Contract) -> None:
    """Raise the first defect of a contract, unless its format is compared in spite of defects."""
    if not contract.tolerates_defects:
        contract.require_sound()


def find_project(start: Path | None = None) -> Project | None:
    """Find the project in `start`, by default the current folder, or in the nearest one above."""
    start = absolute(start or Path.cwd())
    for folder in (start, *start.parents):
        project = project_in(folder)
        if project:
            return project
    return None


def require_project(start: Path | None = None) -> Project:
    project = find_project(start)
    if project is None:
        raise StipulaError(
            f"no {CONFIG_NAME}, and no [tool.stipula] in a pyproject.toml, here or above; "
            "run `stipula init` to set up a project, or name its folder with --project"
        )
    return project


def project_in(folder: Path, files: Files = DISK) -> Project | None:
    """Read the project whose configuration lies right in `folder`, if there is one."""
    own = folder / CONFIG_NAME
    if files.is_file(own):
        return read_project(own, Place(read_toml(own, files)), files)
    shared = folder / "pyproject.toml"
    if files.is_file(shared):
        document = read_toml(shared, files)
        tools = document.data.get("tool")
        if isinstance(tools, dict) and "stipula" in tools:
            return read_project(shared, Place(document, "/tool/stipula"), files)
    return None


def read_project(file: Path, settings: Place, files: Files = DISK) -> Project:
    """Check and read `settings`, which is our table in the configuration `file`."""
    table = settings.value
    root = file.parent
    check_table(table, settings)
    defaults = {key: table[key] for key in _INHERITED_SETTINGS if key in table}
    contracts: dict[str, ContractConfig] = {}
    for name, entry in table.get("contracts", {}).items():
        place = settings.child("contracts", name)
        for other in contracts.values():
            if other.package == package_name(name):
                raise place.error(f"this name is too like {other.name!r}: their packages clash")
        if name.lower() == "index" and "changelog" in table:
            raise place.error("the changelog's own index has this name; choose another")
        contracts[name] = _read_contract_table(name, defaults | entry, root, place)

    folders = {key: _resolve(root, table[key]) for key in ("models", "changelog") if key in table}
    models = folders.get("models")
    if models and (not models.name.isidentifier() or keyword.iskeyword(models.name)):
        raise settings.child("models").error(f"Python cannot import a package named {models.name}")
    return Project(root, file, settings, contracts, models, folders.get("changelog"), files)


def _read_contract_table(name: str, entry: JsonObject, root: Path, place: Place) -> ContractConfig:
    if "version" in entry and parse_version(entry["version"]) is None:
        raise place.child("version").error(f"{entry['version']!r} is not a version such as 1.2.0")
    fields: dict[str, Any] = dict(entry)
    for key, value in entry.items():
        if isinstance(value, list):
            fields[key] = tuple(value)

    fields["source"] = _resolve(root, entry["source"])
    for key in ("calls", "overlays"):
        paths = entry.get(key, [])
        if isinstance(paths, str):
            paths = [paths]
        fields[key] = tuple(_resolve(root, path) for path in paths)
    fields["pins"] = {url: _resolve(root, path) for url, path in entry.get("pins", {}).items()}
    if "server" in entry:
        try:
            fields["server"] = endpoint_from_table(entry["server"], root)
        except StipulaError as error:
            raise place.child("server").error(str(error)) from error
    return ContractConfig(name, **fields)


def _resolve(root: Path, written: str) -> Path:
    """Resolve a configured path. It may have backslashes, so that one from Windows works in CI."""
    return absolute(root / native_path(written.replace("\\", "/")))
