"""Finds the Python that has a project's own dependencies."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

# pre-commit, pipx, `uv tool` and our GitHub Action each give Stipula an environment of its own,
# and leave one of these files in it.
_PRIVATE_MARKERS = (".install_state_v2", "pipx_metadata.json", "uv-receipt.toml", "stipula-action")
_ENVIRONMENT_NAMES = (".venv", "venv")
_PROGRAMS = "Scripts" if os.name == "nt" else "bin"


def list_interpreters(folder: Path, environment: Mapping[str, str]) -> list[str]:
    """List the interpreters that may be able to import the code in `folder`, likeliest first."""
    own_programs = Path(sys.executable).parent
    folders = [Path(entry) for entry in os.get_exec_path(environment)]
    elsewhere = os.pathsep.join(str(entry) for entry in folders if entry != own_programs)
    on_path = shutil.which("python", path=elsewhere) or shutil.which("python3", path=elsewhere)

    in_project = None
    programs = find_project_programs(folder)
    if programs:
        in_project = shutil.which("python", path=programs)

    if is_installed_apart():
        ordered = [in_project, on_path, sys.executable]
    else:
        ordered = [sys.executable, in_project, on_path]
    return [python for python in dict.fromkeys(ordered) if python]


def prefer_project_programs(folder: Path, environment: Mapping[str, str]) -> Mapping[str, str]:
    """Where Stipula is installed apart, put the project's programs first on PATH, and ours last."""
    if not is_installed_apart():
        return environment
    own_programs = Path(sys.executable).parent
    folders = [Path(entry) for entry in os.get_exec_path(environment)]
    folders.sort(key=lambda entry: entry == own_programs)
    programs = find_project_programs(folder)
    if programs:
        folders.insert(0, programs)
    return {**environment, "PATH": os.pathsep.join(map(str, folders))}


def is_installed_apart() -> bool:
    """Tell whether Stipula runs in an environment that a tool has made for it alone."""
    return any(Path(sys.prefix, marker).exists() for marker in _PRIVATE_MARKERS)


def find_project_programs(folder: Path) -> Path | None:
    """Find the programs of the nearest virtual environment, up to the top of the repository."""
    for parent in (folder, *folder.parents):
        for name in _ENVIRONMENT_NAMES:
            if (parent / name / "pyvenv.cfg").is_file():
                return parent / name / _PROGRAMS
        if (parent / ".git").exists():
            break
    return None
