"""Finds the programs that a plan runs, recognises them again, and sets their environment."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import distributions
from pathlib import Path

from stipula.adapters.serve import ToolError

SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".pl", ".rb")
PASSED_VARIABLES = frozenset(
    {"PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"}
    | {"HF_HOME", "HF_ENDPOINT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}
)
LARGE_FILE_BYTES = 64 * 2**20
PASSED_PREFIX = "HF_HUB_"


def locate(program: str, root: Path) -> str:
    """Return the absolute path of a program.

    Links are not followed, because a Python finds its virtual environment through one.
    """
    if os.sep in program or "/" in program:
        found = shutil.which(root / os.path.expanduser(program))  # noqa: PTH111
        cause = "is not an executable file"
    else:
        found = shutil.which(program)
        cause = "is not on PATH"
    if found is None:
        advice = "Install it, or give its path in the [inference] configuration."
        raise ToolError("CAPABILITY_UNAVAILABLE", f"{program} {cause}.", remediation=[advice])
    return str(Path(found).absolute())


def fingerprint(command: Sequence[str], root: Path) -> dict[str, str]:
    """Return a digest of the program, and of each script among its arguments."""
    names = [command[0]]
    for word in command[1:]:
        # Unlike Path.is_file, this takes a word of any length without raising.
        if word.endswith(SCRIPT_SUFFIXES) and os.path.isfile(root / word):  # noqa: PTH113
            names.append(word)
    return {name: digest_file(root / name) for name in names}


def find_installed_versions(distribution: str, program: str) -> list[str]:
    """Return the versions of a package in the Python environment that a program lies in.

    An upgrade leaves the package's launcher unchanged, so its digest would not show one.
    """
    prefixes = {Path(program).parent.parent, Path(program).resolve().parent.parent}
    folders = []
    for prefix in prefixes:
        folders += [str(path) for path in prefix.glob("lib/*/site-packages")]
    return sorted({found.version for found in distributions(name=distribution, path=folders)})


def make_environment() -> dict[str, str]:
    """Return the variables that a child inherits. Secrets such as the store's URL stay out."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in PASSED_VARIABLES or name.startswith(PASSED_PREFIX)
    }


def digest_file(path: Path) -> str:
    """Return a file's SHA-256. A large file is read again only after it was written to."""
    status = path.stat()
    # Two quick writes of a small file can share one tick of the clock, so it is always read.
    if status.st_size < LARGE_FILE_BYTES:
        return _hash_file(path)
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _hash_version(path, version)


@lru_cache(maxsize=4096)
def _hash_version(path: Path, version: tuple[int, ...]) -> str:
    """Hash a file once for each `version`, which serves only as the key of the cache."""
    return _hash_file(path)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
