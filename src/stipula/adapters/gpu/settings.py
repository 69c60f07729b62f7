"""The project's `[gpu]` table: which classifier to use, and where a client's files may lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.documents.files import DISK, native_path
from stipula.errors import InputError, Location
from stipula.project.config import find_project


@dataclass(frozen=True)
class GpuSettings:
    model: Path | None
    folders: tuple[Path, ...]
    """The project and the folders that it lists, with their links followed."""

    @classmethod
    def around(cls, folder: Path) -> Self:
        project = find_project(folder)
        if project is None:
            # Desktop clients start servers at the root of the disk, which is nobody's project.
            real = DISK.real(folder)
            return cls(None, () if real == real.parent else (real,))
        model, folders = None, [project.root]
        for key, value in project.table("gpu").items():
            match key, value:
                case "model", str():
                    model = project.root / native_path(value)
                case "folders", list() if all(isinstance(name, str) for name in value):
                    folders += (project.root / native_path(name) for name in value)
                case _:
                    reason = "the gpu table takes only model, a path, and folders, a list of paths"
                    raise InputError(project.place("gpu", key), reason)
        return cls(model, tuple(map(DISK.real, folders)))

    def confine(self, folder: Path, name: str) -> Path:
        """Where a client's path leads from `folder`. A refusal never tells whether it exists."""
        try:
            real = DISK.real(folder / native_path(name))
        except ValueError as error:
            raise InputError(Location(ascii(name)), "is not a path") from error
        if not any(map(real.is_relative_to, self.folders)):
            reason = "is outside the project; list its folder in stipula.toml, as folders in [gpu]"
            raise InputError(Location(name), reason)
        return real
