"""How a server's configuration is typed, imported and moved between the page and suite files."""

import json
import subprocess
from contextlib import closing

import pytest

from stipula.connections.context import HostContext
from stipula.workbench.command_lines import split_command
from stipula.workbench.refusals import RequestRefused
from tests.adapters.workbench import suites
from tests.adapters.workbench.suites import COMMAND, FAULTY
from tests.workbench.running import User, in_thread


@pytest.fixture
def any_service(service):
    return service


@pytest.mark.parametrize(
    "line",
    [
        r'serve "{\"a\": 1}" my\ dir',
        "serve one \\\n  two\\\nhalves",
        "serve ~ ~/x '~' a~ --in=~/x ~nobody-of-that-name",
        'serve $HOME "${HOME}/a b" \'$HOME\' \\$HOME "\\$HOME" $ a$',
        "serve '' \"\" a''b 'it'\"'\"'s' \"a\\b\" 'a\\'",
        "serve A=1 a#b # a comment",
        "serve größe\u00a0eins '|' \"a;b\" \\* ",
    ],
)
def test_a_command_gets_the_words_that_a_shell_gives_it(line):
    shell = subprocess.run(["sh", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True)
    words = shell.stdout.decode().split("\0")[:-1]
    assert split_command(line, HostContext.minimal({})).words == words


@pytest.mark.parametrize(
    "line",
    ["a | b", "a && b", "a > b", "a $(b)", 'a "`b`"', "a *.py", "a\nb", "a 'b", "a $UNSET", "A=1"],
)
def test_what_only_a_shell_can_do_is_refused(line):
    with pytest.raises(RequestRefused):
        split_command(line, HostContext.minimal({}))


def test_a_suite_file_s_plain_variable_arrives_and_is_shown_as_it_is(user, tmp_path):
    script = f'test "$DATA_DIR" = /srv/data/of/the/shop && exec {" ".join(COMMAND)}'
    server = {**FAULTY, "command": "sh", "arguments": ["-c", script]}
    server["variables"] = {"DATA_DIR": "/srv/data/of/the/shop", "EMPTY": ""}
    arguments = {"text": "/srv/data/of/the/shop"}
    content = suites.suite(suites.case("echo", arguments=arguments), server=server)
    user.post("suite-files", {"fileName": "suite.json", "text": json.dumps(content)})
    exported = json.loads(user.get("suites/suite/file")["text"])
    assert exported["servers"]["server"]["variables"] == server["variables"]
    [result] = suites.run(suites.saved(tmp_path, exported)).results
    assert (result.status, result.test_case.arguments) == ("passed", arguments)


def test_an_imported_credential_is_read_from_its_file_again_at_each_start(tmp_path):
    def write_file(credential, *more_words):
        script = f"printenv API_KEY > seen; exec {' '.join(COMMAND)}"
        entry = {"command": "sh", "args": ["-c", script, *more_words]}
        servers = {"ours": {**entry, "env": {"API_KEY": credential}}}
        (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))

    store = tmp_path / "store.sqlite3"
    write_file("first-Zq81abcd")
    with in_thread(store, tmp_path) as service, closing(User(service)) as user:
        user.post("client-files", {"path": ".mcp.json", "add": ["ours"]})
        server = f"servers/{user.get('servers')['servers'][0]['id']}"

    write_file("second-Zq81abcd")
    with in_thread(store, tmp_path) as service, closing(User(service, same_as=user)) as again:
        again.post(f"{server}/connect")
        assert again.call(server, "echo")["status"] == "succeeded"
    assert (tmp_path / "seen").read_text() == "second-Zq81abcd\n"

    # The credential may now be meant for another program.
    write_file("third-Zq81abcd", "another")
    with in_thread(store, tmp_path) as service, closing(User(service, same_as=user)) as again:
        assert "Import the file again" in again.post(f"{server}/connect", status=403)["detail"]
    assert b"Zq81abcd" not in store.read_bytes()
