"""Finding Node and a TypeSpec compiler: the project's own, or else the pinned one."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from stipula.errors import InputError, Location

PACKAGE_DATA = Path(__file__).parent / "compiler"
COMPILER = Path("@typespec", "compiler")
TIME_LIMIT_SECONDS = 300

_PINS = ("package.json", "package-lock.json")
_INSTALL = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]


def run_program(command: list[str], folder: Path, source: Location, stdin: str = "") -> None:
    """Run `node` or `npm` from PATH for the sake of `source`, which errors name."""
    name, *arguments = command
    program = shutil.which(name)
    if program is None:
        raise InputError(
            source,
            f"has no up-to-date emitted bundle, and compiling it needs {name}, which is not on "
            "PATH. Install Node.js 20 or newer, run `stipula regen` and commit the bundle",
        )
    try:
        result = subprocess.run(
            [program, *arguments],
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(source, f"{name} did not end within {TIME_LIMIT_SECONDS} s") from error
    if result.returncode:
        lines = [line for line in result.stderr.splitlines() if not line.startswith("    at ")]
        raise InputError(source, "\n".join([f"{name} failed on its behalf:", *lines[-12:]]))


def pinned_modules(source: Location) -> Path:
    """Find the pinned compiler's `node_modules`. Its first use installs it in the user's cache."""
    pins = hashlib.sha256(b"".join((PACKAGE_DATA / name).read_bytes() for name in _PINS))
    folder = user_cache_path("stipula") / f"typespec-{pins.hexdigest()[:16]}"
    installed = folder / "installed"
    if not installed.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not installed.exists():  # another process may have been quicker
                if sys.stderr.isatty():
                    print(f"Installing the TypeSpec compiler into {folder}", file=sys.stderr)
                for name in _PINS:
                    shutil.copyfile(PACKAGE_DATA / name, folder / name)
                run_program(_INSTALL, folder, source)
                installed.touch()
    return folder / "node_modules"
