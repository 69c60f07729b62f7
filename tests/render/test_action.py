"""The GitHub Action and the pre-commit hook, on a real project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from pre_commit.clientlib import load_manifest

from stipula.documents.reading import read_document
from stipula.documents.writing import dump_json
from tests.render.projects import CONFIGURATION, make_project, write_tools
from tests.scratch import git

WORKFLOW = """\
on: pull_request
jobs:
  contracts:
    runs-on: ubuntu-latest
    steps:
      - uses: ./
        id: stipula
        with: {against: origin/main, fail-on: review}
      - run: echo "${{ steps.stipula.outputs.verdict }}"
"""


def recipe(repository, heading):
    section = (repository / "docs/ci.md").read_text(encoding="utf-8").partition(f"# {heading}\n")[2]
    return yaml.safe_load(section.partition("```yaml\n")[2].partition("```")[0])


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture
def project(tmp_path, stipula_cli):
    return make_project(tmp_path / "my api", stipula_cli)


@pytest.fixture
def run_action(repository, project, tmp_path):
    """Runs the action's last step as a runner does, with the project below the workspace."""
    step = read_document(repository / "action.yml").data["runs"]["steps"][-1]
    summary, outputs = tmp_path / "summary", tmp_path / "outputs"

    def run(against="", fail_on="undecided", base="", folder=project):
        inputs = {
            "STIPULA_PYTHON": sys.executable,
            "STIPULA_LIBRARY_PATH": "",
            "STIPULA_AGAINST": against,
            "STIPULA_FAIL_ON": fail_on,
            "STIPULA_STRICT": "false",
        }
        assert inputs.keys() == step["env"].keys()
        runner = {
            "GITHUB_ACTION_PATH": repository,
            "GITHUB_WORKSPACE": tmp_path,
            "GITHUB_BASE_REF": base,
            "RUNNER_TEMP": tmp_path,
            "GITHUB_STEP_SUMMARY": summary,
            "GITHUB_OUTPUT": outputs,
        }
        outputs.write_text("")
        result = subprocess.run(
            [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=folder,
            env={**os.environ, **inputs, **runner},
            capture_output=True,
            encoding="utf-8",
        )
        return SimpleNamespace(
            status=result.returncode,
            log=result.stdout + result.stderr,
            summary=summary.read_text(encoding="utf-8"),
            outputs=dict(line.split("=", 1) for line in outputs.read_text().splitlines()),
        )

    return run


def test_a_break_fails_the_job_with_a_summary_and_an_annotation(project, run_action):
    write_tools(project, required=["token"])
    job = run_action()
    assert job.status == 1, job.log
    assert job.summary.startswith("## ❌ Check failed")
    assert "::error file=my api/tools.json,line=" in job.log
    assert (job.outputs["verdict"], job.outputs["bump"]) == ("breaking", "major")
    reports = {path.suffix for path in Path(job.outputs["reports"]).iterdir()}
    assert reports == {".json", ".md", ".sarif", ".xml", ".html"}


@pytest.fixture
def break_after_a_bump(project):
    """`main` has raised the version for a break, and `feature` makes another."""
    git(project, "init", "--initial-branch", "main")
    write_tools(project, required=["token"])
    (project / "stipula.toml").write_text(CONFIGURATION.replace("1.0.0", "2.0.0"))
    git(project, "add", "-A")
    git(project, "commit", "-m", "announced")
    git(project, "switch", "-c", "feature")
    write_tools(project, required=["token", "team"])
    git(project, "commit", "-am", "unannounced")


def test_a_pull_request_is_compared_with_its_base(
    project, break_after_a_bump, run_action, tmp_path
):
    git(tmp_path, "clone", "--depth=1", "--branch=feature", project.as_uri(), "shallow")
    job = run_action(base="main", folder=tmp_path / "shallow")
    assert job.status == 1, job.log
    assert "team" in job.summary


@pytest.mark.parametrize(("base", "status"), [("main", 1), ("", 2)])
def test_the_gitlab_recipe_does_too(repository, project, break_after_a_bump, base, status):
    job = recipe(repository, "GitLab and others")["contracts"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [program("bash"), "-ec", "\n".join(job["script"])],
        cwd=project,
        env={**os.environ, "PATH": path, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base},
        capture_output=True,
    )
    assert result.returncode == status, result.stderr


def test_fail_on_never_reports_without_failing(project, run_action):
    write_tools(project, required=["token"])
    job = run_action(fail_on="never")
    assert job.status == 0, job.log
    assert "::warning file=" in job.log
    assert "::error" not in job.log


def test_an_input_is_never_run_and_a_check_that_cannot_run_says_so(project, run_action):
    job = run_action(against='"; touch ran; "$(touch ran)')
    assert job.status == 2
    assert "could not run" in job.summary
    assert not (project / "ran").exists()


def test_actionlint_accepts_the_action_and_its_steps(repository, tmp_path):
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(repository / "action.yml", tmp_path)
    (workflows / "use.yml").write_text(WORKFLOW)
    # It reads the steps of workflows only, so the action's steps go into one.
    action = read_document(repository / "action.yml").data
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(dump_json(steps))
    documented = recipe(repository, "GitHub Actions")
    documented["on"] = documented.pop(True)  # YAML 1.1 reads `on` as a boolean.
    documented["jobs"]["contracts"]["steps"] += recipe(repository, "Post the report as a comment")
    (workflows / "documented.yml").write_text(dump_json(documented))
    result = subprocess.run([program("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.newest
def test_the_hook_stops_a_break_in_a_subfolder(repository, project):
    root = project.parent
    [hook] = load_manifest(str(repository / ".pre-commit-hooks.yaml"))
    # The same hook on the installed Stipula, since building its environment takes a minute.
    kept = ("id", "name", "entry", "always_run", "pass_filenames")
    local = {key: hook[key] for key in kept} | {
        "language": "system",
        "args": ["--project", project.name],
    }
    configuration = {"repos": [{"repo": "local", "hooks": [local]}]}
    (root / ".pre-commit-config.yaml").write_text(dump_json(configuration))
    subprocess.run([program("git"), "init", "--quiet"], cwd=root, check=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run_hook():
        return subprocess.run(
            [sys.executable, "-m", "pre_commit", "run", "--all-files"],
            cwd=root,
            env={**os.environ, "PATH": path, "PRE_COMMIT_HOME": str(root / "cache")},
            capture_output=True,
            encoding="utf-8",
        )

    assert run_hook().returncode == 0
    write_tools(project, required=["token"])
    refused = run_hook()
    assert (refused.returncode, "stipula accept" in refused.stdout) == (1, True)
