import subprocess
import sys
from pathlib import Path

import pytest

from stipula.connections.context import HostContext
from stipula.connections.server import Server
from stipula.errors import StipulaError
from stipula.secrets.known import Secrets

ROOT = Path("/project")


def test_a_command_runs_in_the_root():
    assert Server.from_table({"command": ["x"]}, ROOT).cwd == ROOT


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ({}, "either a command or a URL"),
        ({"command": ["x"], "url": "http://localhost"}, "either a command or a URL"),
        ({"command": "python server.py"}, "list of words"),
        ({"url": "localhost:8000"}, "starts with http"),
        ({"command": ["x"], "transport": "sse"}, "must be stdio"),
        ({"command": ["x"], "headers": {"A": "${B}"}}, "headers go with a URL"),
        ({"command": ["x"], "protocol": "1999"}, "must be one of 2024-11-05"),
        ({"command": ["x"], "timeout": 0}, "more than 0"),
        ({"command": ["x"], "args": []}, "no setting 'args'"),
    ],
)
def test_a_faulty_table_is_explained(table, reason):
    with pytest.raises(StipulaError, match=reason):
        Server.from_table(table, ROOT)


def test_a_literal_header_is_refused_without_being_shown():
    with pytest.raises(StipulaError, match="from an environment variable") as caught:
        Server.from_table({"url": "http://localhost", "headers": {"X-Key": "hunter2"}}, ROOT)
    assert "hunter2" not in str(caught.value)


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("UNSET_KEY", raising=False)
    with pytest.raises(StipulaError, match="variable UNSET_KEY is not set"):
        Server(("x",), env={"KEY": "${UNSET_KEY}"}).secrets()


def test_a_command_takes_variables_unless_they_are_for_its_shell():
    context = HostContext({"KEY": "s3cr3t", "OWN": "ours"}, {})
    server = Server(("x", "--key=${KEY}", "${OWN} ${UNSET}"), env={"OWN": "1"}, context=context)
    assert server.argv() == ["x", "--key=s3cr3t", "${OWN} ${UNSET}"]
    assert server.secrets().hide("s3cr3t") == "${KEY}"


def test_the_password_of_a_url_is_a_secret_also_when_decoded():
    server = Server(
        url="https://${USER}@example.com", context=HostContext({"USER": "me:p%40w"}, {})
    )
    assert server.secrets().hide("p%40w or p@w") == "<password> or <password>"


def test_printing_a_server_shows_no_credentials():
    server = Server(url="https://me:hunter2@example.com/mcp?key=hunter2", headers={"A": "hunter2"})
    assert str(server) == "https://example.com/mcp"
    assert "hunter2" not in repr(server)


def test_secrets_are_hidden_in_every_spelling():
    secrets = Secrets({'pa"ss/wörd': "*"}) | Secrets({"417": "#"})
    echoed = ['pa"ss/wörd!', 'pa\\"ss/w\\u00f6rd', "pa%22ss%2Fw%C3%B6rd", "cGEic3Mvd8O2cmQ="]
    assert secrets.hide_in({"417": [*echoed, 417, "14170"]}) == {
        "#": ["*!", "*", "*", "*", "#", "14170"]
    }


def test_describing_a_server_loads_nothing_heavy():
    heavy = {"mcp", "asyncio", "psutil"}
    code = f"import sys, stipula.connections.server; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
