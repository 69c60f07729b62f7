"""CI passes `--no-skips`, so that a missing program cannot pass for a green run."""

import shutil
import subprocess
import sys

from tests.scratch import write

TESTS = """
import pytest
def test_data(shared_data): pass
def test_gpu(): pytest.skip("there is no GPU")
def test_program(): pytest.skip("no perf")
@pytest.mark.skipif(True, reason="no node")
def test_marked(): pass
@pytest.mark.xfail
def test_given_up(): assert False
"""


def test_only_an_absent_gpu_or_absent_data_excuses_a_skip(repository, tmp_path):
    module = "import pytest; pytest.importorskip('absent')"
    folder = write(tmp_path / "project/tests", {"test_a.py": TESTS, "test_b.py": module})
    shutil.copy(repository / "tests/conftest.py", folder)
    shutil.copytree(repository / "tests/startup", folder / "startup")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--no-skips",
        "--continue-on-collection-errors",
    ]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (result.returncode, "2 failed, 2 skipped, 2 errors" in result.stdout) == (1, True)
