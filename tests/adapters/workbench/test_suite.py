import pytest

from stipula.adapters.workbench import load_suite
from stipula.errors import InputError, StipulaError

SUITE = """\
servers:
  time: {transport: stdio, command: python, arguments: [-m, mcp_server_time]}
testCases:
  - id: utc-now
    serverId: time
    toolName: get_current_time
    arguments: {timezone: Zürich, when: 2026-01-02, at: 1:30, dst: no}
    assertions:
      - {kind: status, expected: [succeeded]}
      - {kind: pattern, path: /content/0/text, pattern: UTC}
  - {id: bare, serverId: time, toolName: convert_time, tags: [slow]}
"""


def loaded(folder, text, **saving):
    (folder / "clock.yaml").write_text(text, **({"encoding": "utf-8"} | saving))
    return load_suite(folder / "clock.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_are_filled_in(tmp_path, encoding):
    suite = loaded(tmp_path, SUITE, encoding=encoding, newline="\r\n")
    first, second = suite.test_cases
    assert (suite.snapshot.id, first.name, first.timeout_ms) == ("clock", "utc-now", 30_000)
    assert first.arguments == {
        "timezone": "Zürich",
        "when": "2026-01-02",
        "at": "1:30",
        "dst": "no",
    }
    assert [each.id for each in first.assertions] == ["status-1", "pattern-2"]
    assert second.assertions == first.assertions[:1]
    assert loaded(tmp_path, SUITE + "timeoutMs: 5").test_cases[0].timeout_ms == 5


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("id: bare", "id: utc-now", 11, "an earlier test case has the id 'utc-now'"),
        ("    serverId: time", "    serverId: clock", 5, "there is no server 'clock'"),
        ("servers:", "allowEffects: {clock: true}\nservers:", 1, "there is no server 'clock'"),
        ("servers:", "format: 2\nservers:", 1, "has format 2"),
        ("kind: pattern,", "kind: pattern, id: status-1,", 10, "an earlier assertion"),
        ("kind: pattern", "kind: regex", 10, "pattern"),
        ("pattern: UTC", "pattern: (UTC", 10, "not valid ECMAScript"),
        ("path: /content", "path: content", 10, "does not match"),
        ("[succeeded]", "[ok]", 9, "queued"),
        ("status, expected: [succeeded]", "schema, schema: {type: text}", 9, "defective at #/type"),
        ("tags:", "tag:", 11, "tag"),
        ("command: python", "command: python, env: {}", 2, "env"),
        ("[-m, mcp_server_time]", "[--port, 80]", 2, "string"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, line, reason):
    with pytest.raises(InputError) as raised:
        loaded(tmp_path, SUITE.replace(old, new))
    assert raised.value.location.line == line
    assert reason in str(raised.value).removeprefix(raised.value.location.file)


def test_selection_is_by_id_or_tag_and_refuses_a_slip(tmp_path):
    suite = loaded(tmp_path, SUITE)
    assert [case.id for case in suite.select(tags=["slow"]).test_cases] == ["bare"]
    assert suite.select(cases=["utc-now"], tags=["slow"]) == suite.select() == suite
    assert suite.select(tags=["fast"]).test_cases == ()
    with pytest.raises(StipulaError, match="has no test case 'utc'"):
        suite.select(cases=["utc"])
