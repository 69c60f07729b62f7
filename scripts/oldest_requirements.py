"""Prints each requirement of the project, pinned to its lower bound, for `make test-oldest`."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def list_oldest(pyproject: Path) -> list[str]:
    project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
    lines = list(project["dependencies"])
    for extra, own in project["optional-dependencies"].items():
        if extra not in ("all", "dev"):
            lines += own
    pins = []
    for requirement in map(Requirement, lines):
        for clause in requirement.specifier:
            if clause.operator == ">=":
                pins.append(f"{requirement.name}=={clause.version}")
    return pins


if __name__ == "__main__":
    print("\n".join(list_oldest(Path("pyproject.toml"))))
