"""Makes a project's `.stipula/` folder, which holds what adapters keep and git should not."""

from pathlib import Path

STATE_FOLDER = Path(".stipula")


def make_folder(folder: Path) -> None:
    """Create a folder. If it lies in a `.stipula/`, git is told to ignore that."""
    folder.mkdir(parents=True, exist_ok=True)
    for parent in folder.parents:
        if parent.name == STATE_FOLDER.name:
            _ignore_in_git(parent)
            return


def _ignore_in_git(folder: Path) -> None:
    ignore_file = folder / ".gitignore"
    # Writing through a dangling link would create a file somewhere else.
    if not ignore_file.exists() and not ignore_file.is_symlink():
        ignore_file.write_text("*\n", encoding="utf-8")
