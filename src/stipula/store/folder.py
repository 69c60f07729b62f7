"""A project's `.stipula/` folder, which holds what adapters keep and git should not."""

from pathlib import Path

STATE_FOLDER = Path(".stipula")


def make_folder(folder: Path) -> None:
    """Create a folder. If it lies in a `.stipula/`, git is told to ignore that."""
    folder.mkdir(parents=True, exist_ok=True)
    state = next((parent for parent in folder.parents if parent.name == STATE_FOLDER.name), None)
    if state and not (ignore := state / ".gitignore").exists() and not ignore.is_symlink():
        ignore.write_text("*\n", encoding="utf-8")
