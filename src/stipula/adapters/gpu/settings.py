"""Reads the project's `[gpu]` table: a fitted classifier, and where a client's files may lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.documents.files import DISK, native_path
from stipula.errors import InputError, Location
from stipula.project.config import find_project


@dataclass(frozen=True)
class GpuSettings:
    """The `[gpu]` table: the fitted classifier, and the folders that clients may name."""

    model: Path | None
    folders: tuple[Path, ...]
    """The project and the folders that it lists, with their links followed."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the settings of the project in which `folder` lies, if there is one."""
        project = find_project(folder)
        if project is None:
            real = DISK.real(folder)
            # Desktop clients start servers at the root of the disk, which is nobody's project.
            if real == real.parent:
                return cls(model=None, folders=())
            return cls(model=None, folders=(real,))

        model = None
        folders = [project.root]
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
        """Resolve a client's path from `folder`. A refusal never tells whether the file exists."""
        try:
            real = DISK.real(folder / native_path(name))
        except ValueError as error:
            raise InputError(Location(ascii(name)), "is not a path") from error
        if not any(real.is_relative_to(allowed) for allowed in self.folders):
            reason = "is outside the project; list its folder in stipula.toml, as folders in [gpu]"
            raise InputError(Location(name), reason)
        return real
