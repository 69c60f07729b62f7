"""A project: its configuration, and the contracts that this names."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from stipula.compare.report import Report
from stipula.connections.endpoints import Endpoint, endpoint_from_table
from stipula.contract.model import Contract
from stipula.contract.release_format import parse_version
from stipula.documents.document import Place
from stipula.documents.files import DISK, Files, absolute, native_path
from stipula.documents.pointers import Json, value_at
from stipula.documents.toml_parser import read_toml
from stipula.errors import Location, StipulaError
from stipula.project.config_checks import check_table
from stipula.sources.loading import Amendments, read_contract, unambiguous
from stipula.sources.releases import Release, read_releases

CONFIG_NAME = "stipula.toml"
# At the top of the configuration, these set the default for every contract.
_INHERITED_SETTINGS = ("clients", "baselines", "strict")


@dataclass(frozen=True)
class ContractConfig:
    name: str
    source: Path
    version: str | None = None
    credit: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    rules: Mapping[str, Json] = field(default_factory=dict)
    baselines: Literal["latest", "all"] = "latest"
    strict: bool = False
    models: bool = True
    formats: Literal["annotate", "assert"] = "annotate"
    types: Literal["json", "native"] = "json"
    client: bool = False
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


def package_name(name: str) -> str:
    package = re.sub(r"[^a-z0-9_]+", "_", name.lower())
    if package[0].isdigit():
        return f"v{package}"
    return f"{package}_" if keyword.iskeyword(package) else package


@dataclass(frozen=True, eq=False)
class Project:
    root: Path
    file: Path
    settings: Place
    """Our table in `file`."""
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
        """The contract with all its defects, repeated names among them."""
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
        """Where a contract's releases and accepted findings lie, wherever its source is."""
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

    def table(self, name: str) -> Mapping[str, Json]:
        """An adapter's table."""
        table: Mapping[str, Json] = _value(self.settings).get(name, {})
        return table

    def place(self, *keys: str | int) -> Location:
        return self.settings.child(*keys).location()


def require_usable(contract: Contract) -> None:
    """A server's defective tools are kept as it sent them. Any other defect stops the work."""
    if not contract.tolerates_defects:
        contract.require_sound()


def find_project(start: Path | None = None) -> Project | None:
    """The project in `start`, by default the current folder, or in the nearest folder above."""
    start = absolute(start or Path.cwd())
    return next(filter(None, map(project_in, (start, *start.parents))), None)


def require_project() -> Project:
    if project := find_project():
        return project
    raise StipulaError(
        f"no {CONFIG_NAME}, and no [tool.stipula] in a pyproject.toml, here or above; "
        "run `stipula init` to set up a project"
    )


def project_in(folder: Path, files: Files = DISK) -> Project | None:
    own, shared = folder / CONFIG_NAME, folder / "pyproject.toml"
    if files.is_file(own):
        return project_from(own, Place(read_toml(own, files)), files)
    if files.is_file(shared):
        document = read_toml(shared, files)
        if isinstance(tools := document.data.get("tool"), dict) and "stipula" in tools:
            return project_from(shared, Place(document, "/tool/stipula"), files)
    return None


def project_from(file: Path, settings: Place, files: Files = DISK) -> Project:
    table, root = _value(settings), file.parent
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
        contracts[name] = _contract(name, defaults | entry, root, place)
    models, changelog = (
        _path(root, table[key]) if key in table else None for key in ("models", "changelog")
    )
    if models and (not models.name.isidentifier() or keyword.iskeyword(models.name)):
        raise settings.child("models").error(f"Python cannot import a package named {models.name}")
    return Project(root, file, settings, contracts, models, changelog, files)


def _contract(name: str, entry: dict[str, Json], root: Path, place: Place) -> ContractConfig:
    if "version" in entry and parse_version(entry["version"]) is None:
        raise place.child("version").error(f"{entry['version']!r} is not a version such as 1.2.0")
    fields: dict[str, Json] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()
    }
    fields["source"] = _path(root, entry["source"])
    for key in ("calls", "overlays"):
        paths = entry.get(key, [])
        if isinstance(paths, str):
            paths = [paths]
        fields[key] = tuple(_path(root, path) for path in paths)
    fields["pins"] = {url: _path(root, path) for url, path in entry.get("pins", {}).items()}
    if "server" in entry:
        try:
            fields["server"] = endpoint_from_table(entry["server"], root)
        except StipulaError as error:
            raise place.child("server").error(str(error)) from error
    return ContractConfig(name, **fields)


def _path(root: Path, written: str) -> Path:
    return absolute(root / native_path(written.replace("\\", "/")))


def _value(place: Place) -> Json:
    return value_at(place.document.data, place.pointer)
