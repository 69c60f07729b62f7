"""The tutorial's project. The tutorial's commands run with those of the manual's other pages."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from stipula.runtime.addresses import listen, origin_of

EXCERPT = re.compile(r"<!-- from (\S+) -->\n```\w*\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def test_the_tutorial_shows_the_projects_files_as_they_are(repository):
    excerpts = EXCERPT.findall((repository / "docs/tutorial.md").read_text(encoding="utf-8"))
    assert len(excerpts) == 4
    for path, shown in excerpts:
        assert shown in (repository / path).read_text(encoding="utf-8")


@pytest.mark.slow
def test_schemathesis_finds_nothing_wrong(repository, tmp_path):
    project = shutil.copytree(repository / "examples/todo", tmp_path / "todo")
    subprocess.run([sys.executable, "-m", "stipula", "regen"], cwd=project, check=True)
    with listen("127.0.0.1", 0) as listener:
        serve = [sys.executable, "-m", "uvicorn", "app:app", "--fd", str(listener.fileno())]
        with subprocess.Popen(
            [*serve, "--log-level", "warning"],
            cwd=project,
            env={**os.environ, "TODO_TOKEN": "secret"},
            pass_fds=[listener.fileno()],
        ) as server:
            options = ["--checks", "all", "--seed", "1", "--max-examples", "30"]
            options += ["--header", "Authorization: Bearer secret"]
            url = f"{origin_of(listener)}/openapi.json"
            try:
                command = [sys.executable, "-m", "schemathesis.cli", "run", url, *options]
                result = subprocess.run(command, cwd=project, capture_output=True, text=True)
            finally:
                server.terminate()
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 3" in result.stdout
