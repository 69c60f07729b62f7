"""File names as a code host knows them."""

import os
from pathlib import Path

from stipula.documents.files import absolute, native_path, path_text


def repository_path(file: str) -> str:
    """`file` from the root of the checkout: GitHub's workspace, or else the current folder."""
    root = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    path = absolute(native_path(file))
    return path_text(path.relative_to(root)) if path.is_relative_to(root) else file
