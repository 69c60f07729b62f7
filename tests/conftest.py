import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A crash must never pass for an orderly exit 2.
os.environ["STIPULA_DEBUG"] = "1"

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    """The outside data beside the checkout."""
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return data


@pytest.fixture
def stipula_cli(tmp_path):
    """Runs the real command line in a new process, by default in `tmp_path`."""

    def run(*arguments, cwd=tmp_path, env=None, input=None):
        return subprocess.run(
            [sys.executable, "-m", "stipula", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )

    return run
