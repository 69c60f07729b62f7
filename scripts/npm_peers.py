"""Installs the npm packages that measurements need, into the user's cache."""

import subprocess
from pathlib import Path

from platformdirs import user_cache_path


def installed(package: str) -> Path:
    """Install `name@version` if need be, and return its folder. No install script is run."""
    prefix = user_cache_path("stipula") / "peers" / package.replace("/", "+")
    folder = prefix / "node_modules" / package.rpartition("@")[0]
    if not folder.is_dir():
        prefix.mkdir(parents=True, exist_ok=True)
        command = [
            "npm",
            "install",
            "--ignore-scripts",
            "--silent",
            "--prefix",
            str(prefix),
            package,
        ]
        subprocess.run(command, check=True)
    return folder


def github_description(version: str) -> Path:
    """Return the path of the OpenAPI document of GitHub's REST API."""
    return installed(f"@octokit/openapi@{version}") / "generated" / "api.github.com.json"
