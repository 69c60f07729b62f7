"""The programs that a plan runs: finding them, recognising them again, and their environment."""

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
    """An absolute path. Links stay links: a Python finds its virtual environment through one."""
    is_path = os.sep in program or "/" in program
    found = shutil.which(str(root / os.path.expanduser(program)) if is_path else program)  # noqa: PTH111
    if found is None:
        cause = "is not an executable file" if is_path else "is not on PATH"
        advice = "Install it, or give its path in the [inference] configuration."
        raise ToolError("CAPABILITY_UNAVAILABLE", f"{program} {cause}.", remediation=[advice])
    return str(Path(found).absolute())


def fingerprint(command: Sequence[str], root: Path) -> dict[str, str]:
    """A digest of the program, and of each script among its arguments."""
    scripts = [word for word in command[1:] if word.endswith(SCRIPT_SUFFIXES)]
    names = [command[0], *(name for name in scripts if os.path.isfile(root / name))]  # noqa: PTH113
    return {name: file_digest(root / name) for name in names}


def installed_versions(distribution: str, program: str) -> list[str]:
    """Of the package in the program's environment: an upgrade leaves its launcher unchanged."""
    prefixes = {Path(program).parent.parent, Path(program).resolve().parent.parent}
    folders = [str(path) for prefix in prefixes for path in prefix.glob("lib/*/site-packages")]
    return sorted({found.version for found in distributions(name=distribution, path=folders)})


def environment() -> dict[str, str]:
    """What a child inherits. Our secrets, such as the store's URL, are not among it."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in PASSED_VARIABLES or name.startswith(PASSED_PREFIX)
    }


def file_digest(path: Path) -> str:
    """A large file is read again only once it was written to, which its change time shows."""
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:  # Two quick writes can share one tick of the clock.
        return _digest.__wrapped__(path)
    return _digest(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
