"""Installs the Python programs that measurements need, each apart, into the user's cache."""

import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path


def programs_of(*requirements: str) -> Path:
    """Give the `bin` folder of an environment that has these packages."""
    environment = user_cache_path("stipula") / "peers" / "+".join(requirements)
    done = environment / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        pip = environment / "bin" / "pip"
        subprocess.run([pip, "install", "--quiet", *requirements], check=True)
        done.touch()
    return environment / "bin"
