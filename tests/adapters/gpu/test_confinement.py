"""What a client of the server can reach, and what `stipula call` makes of a reply."""

import json
from pathlib import Path

import anyio
import pytest
from click.testing import CliRunner
from mcp.types import CallToolResult

from stipula.adapters.gpu import classify_workload, toolset, verify_audit_log
from stipula.adapters.serve import ToolServer
from stipula.cli import cli
from tests.adapters.gpu.traces import idle, save

LOG = "workloadtruth.log.jsonl"
WRITE = {"backend": "synthetic", "interval_seconds": 0, "write_to_audit_log": True}


@pytest.fixture
def project(tmp_path):
    for name in ("project/sub", "project-2", "listed"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("project", "project-2", "listed"):
        save(tmp_path / name / "a.csv", idle())
    (tmp_path / "project/stipula.toml").write_text('[gpu]\nfolders = ["../listed"]\n')
    return tmp_path / "project"


def call(folder, tool, **arguments):
    result = anyio.run(ToolServer("gpu", toolset(folder)).call, tool, arguments)
    return result.content[0].text


def replies(folder, name):
    return [
        call(folder, "classify_workload", backend="csv", path=name),
        call(folder, "verify_audit_log", log_file=name),
    ]


@pytest.mark.parametrize(
    "name",
    [
        "../project-2/a.csv",
        "{root}/project-2/a.csv",
        "../missing",
        "out.csv",
        "out/a.csv",
        "out/..",
    ],
)
def test_a_path_that_leads_out_of_the_project_is_refused(project, name):
    (project / "out.csv").symlink_to("../project-2/a.csv")
    (project / "out").symlink_to("../project-2")
    for reply in replies(project, name.format(root=project.parent)):
        assert "is outside the project" in reply


@pytest.mark.parametrize("name", ["../a.csv", "../../listed/a.csv", "../../project-2/in.csv"])
def test_the_project_and_its_listed_folders_are_open(project, name):
    (project.parent / "project-2/in.csv").symlink_to(project / "a.csv")
    assert json.loads(replies(project / "sub", name)[0])["workload_type"] == "IDLE"


def test_without_a_project_only_the_servers_folder_is_open(project):
    folder = project.parent / "listed"
    assert "IDLE" in replies(folder, "a.csv")[0]
    assert "outside" in replies(folder, "../project/a.csv")[0]
    assert "outside" in replies(Path(folder.anchor), str(folder / "a.csv"))[0]


def test_a_name_that_is_no_path_is_refused(project):
    assert all("is not a path" in reply for reply in replies(project, "a\0.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "TOKEN=hunter2\n",
        '{"hunter2": 1, "hunter2": 2}\n',
        "util_pct\nhunter2\n",
        "t_s,util_pct\n0,5\nhunter2\n",
    ],
)
def test_no_reply_quotes_another_file(project, text):
    (project / "secret").write_text(text)
    for reply in replies(project, "secret"):
        assert "hunter2" not in reply
        assert "secret:" in reply or "line 1" in reply


@pytest.mark.parametrize("target", ["__init__.py", "new.py", "data.jsonl", "../project-2/a.jsonl"])
def test_a_linked_audit_log_changes_no_other_file(project, target):
    (project / "__init__.py").touch()
    (project / "data.jsonl").write_text('{"a": 1}\n')
    (project / LOG).symlink_to(target)
    before = (project / target).exists() and (project / target).read_text()
    assert "head_hash" not in call(project, "classify_workload", **WRITE)
    assert ((project / target).exists() and (project / target).read_text()) == before


def test_the_audit_log_may_be_a_link_into_a_listed_folder(project):
    (project / LOG).symlink_to("../listed/audit.jsonl")
    call(project, "classify_workload", **WRITE)
    assert verify_audit_log(project.parent / "listed/audit.jsonl").entries == 1


def test_a_program_may_name_any_file_of_its_own(project, monkeypatch):
    monkeypatch.chdir(project)
    assert classify_workload(backend="csv", path="../project-2/a.csv").workload_type == "IDLE"


def test_call_exits_1_unless_the_log_is_valid():
    def status():
        return CliRunner().invoke(cli, ["call", "verify_audit_log"]).exit_code

    assert status() == 1
    classify_workload(**WRITE)
    assert status() == 0
    Path(LOG).write_text(Path(LOG).read_text().replace("TRAINING", "IDLE"))
    assert status() == 1


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"policy_status": "denied"}, 1),
        ({"policy_status": "allowed"}, 0),
        ({"result": {"oracle_status": "fail"}}, 1),
        ({"result": {"oracle_status": "inconclusive"}}, 1),
        ({"result": {"oracle_status": "pass", "status": "succeeded"}}, 0),
        ({"result": {"oracle_status": None, "status": "failed"}}, 1),
        ({"result": {"oracle_status": None, "status": "running"}}, 0),
    ],
)
def test_call_exits_1_for_the_failed_checks_of_other_tools(monkeypatch, reply, status):
    async def answer(*arguments):
        return CallToolResult(content=[], structured_content=reply)

    monkeypatch.setattr(ToolServer, "call", answer)
    result = CliRunner().invoke(cli, ["call", "get_run"])
    assert (result.exit_code, json.loads(result.stdout)) == (status, reply)
