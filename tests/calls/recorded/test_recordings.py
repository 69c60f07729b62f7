import base64
import json

import pytest

from stipula.calls.recorded.recordings import RecordingFile
from stipula.errors import InputError
from stipula.render.formats import render
from tests.calls.recorded.shop import INTEGER, hits, impact, pets, record, tools, write_calls

LINE = '{"subject": "größe", "input": {}}'


def entry(method, url, body=None, answer=None, headers=(), status=200):
    request = {
        "method": method,
        "url": url,
        "headers": [{"name": n, "value": v} for n, v in headers],
    }
    if body is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(body)}
    text = base64.b64encode(json.dumps(answer).encode()).decode()
    content = {"mimeType": "application/json", "text": text, "encoding": "base64"}
    return {"request": request, "response": {"status": status, "headers": [], "content": content}}


def har(path, *entries):
    path.write_text(json.dumps({"log": {"entries": entries}}, indent=1), encoding="utf-8-sig")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "calls.jsonl"
    path.write_bytes(f"\r\n{LINE}\r\n  \r\n{LINE}".encode(encoding))
    assert [(n, call["subject"]) for n, call in RecordingFile(path)] == [(2, "größe"), (4, "größe")]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"subject": "a"}', "calls.jsonl:2: a call is an object with a subject"),
        ('{"subject": 1, "input": {}}', "as a string"),
        ('{"subject": "a", "input": NaN}', "NaN is not a JSON number"),
        ('{"subject": "a", "input": 1},', "more text follows"),
        ("[1]", "a call is an object"),
        ('{"format": 2, "subject": "a", "input": {}}', "has format 2.*upgrade Stipula"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, reason):
    (tmp_path / "calls.jsonl").write_text(f"{LINE}\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match=reason):
        list(RecordingFile(tmp_path / "calls.jsonl"))


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.har", "{}", "no array log.entries"),
        ("a.har", '{\n"log": [', "invalid JSON"),
        ("a.har", '{"log": {"entries": [{}]}}', "/log/entries/0"),
        ("a.jsonl", '{"subject": "a", "inp', r"a.jsonl:1:\d+: invalid JSON"),
        ("a.json", f"[\n{LINE}\n]", "one whole call on each line"),
    ],
)
def test_what_is_no_recording_is_explained(tmp_path, name, text, reason):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=reason):
        list(RecordingFile(tmp_path / name))


def test_a_har_file_finds_operations_and_shows_no_credentials(tmp_path):
    secrets = [
        ("Cookie", "sid=hunter2hunter"),
        ("Authorization", "Bearer hunter3"),
        ("X-Pets", "hunter4"),
    ]
    recording = har(
        tmp_path / "session.json",
        entry("GET", "https://pets.example/v1/pets?limit=80&api_key=hunter5", headers=secrets),
        entry("GET", "https://pets.example/v1/pets?limit=5"),
        entry("GET", "https://pets.example/v1/pets?limit=many", status=422),
        entry("GET", "https://pets.example/v1/pets/mine"),
        entry(
            "POST",
            "https://pets.example/v1/pets",
            {"name": "Long name", "chip": "123456"},
            headers=secrets,
        ),
        entry("DELETE", "https://pets.example/v1/pets/7", status=0),
        entry("GET", "https://cdn.example/app.js"),
        entry("GET", "data:image/png;base64,AAAA"),
    )
    new = pets()
    new["paths"]["/pets"]["get"]["parameters"][0]["schema"]["maximum"] = 50
    new["components"]["schemas"]["Pet"]["properties"]["name"]["maxLength"] = 5
    del new["paths"]["/pets/{id}"]
    report = impact(pets(), new, recording)
    assert {
        f.subject: (f.calls, f.call and f.call["entry"])
        for f in report.findings
        if f.calls is not None
    } == {
        "GET /pets": (1, 1),
        "Pet": (1, 5),
        "GET /pets/{id}": (0, None),
        "DELETE /pets/{id}": (1, 6),
    }
    assert report.recording[:3] == (7, 1, 1)
    shown = json.dumps([finding.call for finding in report.findings])
    assert "hunter" not in shown and "123456" not in shown


def test_parts_that_come_and_go_are_hit_by_their_absence_and_their_use(tmp_path):
    new = pets()
    limit, _ = new["paths"]["/pets"]["get"]["parameters"]
    new["paths"]["/pets"]["get"]["parameters"] = [limit | {"required": True}]
    by_id = new["paths"]["/pets/{petId}"] = new["paths"].pop("/pets/{id}")
    by_id["parameters"][0] |= {"name": "petId", "schema": {**INTEGER, "minimum": 1}}
    recording = write_calls(
        tmp_path / "calls.jsonl",
        [
            ("GET /v1/pets", {"query": {"limit": "1", "tag": ["a", "b"]}}),
            ("GET /pets", {"query": {"limit": 1}}),
            ("GET /pets", {}),
            ("GET /v1/pets", {}),
            ("GET /pets/{id}", {"path": {"id": 0}}),
            ("GET /v1/pets/0", {}),
            ("GET /v1/pets/3", {}),
        ],
    )
    counted = {}
    for finding in impact(pets(), new, recording).findings:
        counted[finding.rule] = counted.get(finding.rule, 0) + (finding.calls or 0)
    assert counted == {"parameter-removed": 1, "required-part-added": 2, "input-bound-tightened": 2}


def test_a_har_file_of_mcp_traffic_holds_tool_calls(tmp_path):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "t", "arguments": {"n": 5}},
    }
    answer = {"jsonrpc": "2.0", "id": 1, "result": {"content": [], "structuredContent": {"r": 1}}}
    recording = har(tmp_path / "a.har", entry("POST", "https://x.example/mcp", call, answer))
    assert [call["output"] for _, call in RecordingFile(recording)] == [{"r": 1}]
    old, new = tools(t=record(n={"maximum": 9})), tools(t=record(n={"maximum": 1}))
    assert list(hits(impact(old, new, recording)).values()) == [1]


WHOLE = b'{"format":1,"time":"2026-01-01T00:00:00Z","subject":"t","input":{"n":5}}'


@pytest.mark.parametrize(
    ("torn", "calls"),
    [
        (WHOLE[:40], 2),
        (b'{"subject": "t", "input": "gr\xc3', 2),
        (WHOLE[:40] + b"\0" * 100, 2),
        (b'{"subject": "a", "input": ' + b"[" * 5000, 2),
        (WHOLE[:40] + WHOLE, 3),
    ],
    ids=["cut", "cut in a character", "zeros", "too deep", "run together"],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_torn_line_is_skipped_and_counted(tmp_path, torn, calls, position):
    lines = [WHOLE, WHOLE]
    lines.insert(position, torn)
    (tmp_path / "calls.jsonl").write_bytes(b"\n".join(lines))
    old, new = tools(t=record(n={"maximum": 9})), tools(t=record(n={"maximum": 1}))
    report = impact(old, new, tmp_path / "calls.jsonl").to_dict()
    assert report["recordings"] == [{"calls": calls, "invalid": 0, "unknown": 0, "skipped": 1}]
    assert "1 more could not be read" in render(report, "text")


def test_a_file_in_another_encoding_is_not_taken_for_torn(tmp_path):
    (tmp_path / "calls.jsonl").write_bytes(WHOLE + b"\n" + LINE.encode("latin-1"))
    with pytest.raises(InputError, match="UTF-8"):
        list(RecordingFile(tmp_path / "calls.jsonl"))


def test_a_bad_entry_is_skipped_and_false_base64_is_text(tmp_path):
    script = entry("GET", "https://x.example/app.js")
    script["response"]["content"] |= {"text": "let é = 1", "mimeType": "text/javascript"}
    recording = RecordingFile(har(tmp_path / "a.har", {}, None, entry("GET", "http://["), script))
    assert [call["output"]["body"] for _, call in recording] == ["let é = 1"]
    assert recording.skipped == 3


def test_a_body_is_read_from_beside_the_har_file_and_nowhere_else(tmp_path):
    def attached(name):
        made = entry("GET", "https://x.example/thing")
        made["response"]["content"] = {"size": -1, "mimeType": "application/json", "_file": name}
        return made

    folder = tmp_path / "session"
    folder.mkdir()
    for path in (folder / "3fa1.json", folder / "config.json", tmp_path / "abcd.json"):
        path.write_text('{"n": 77}')
    (folder / "beef.json").symlink_to(tmp_path / "abcd.json")
    names = ["3fa1.json", "config.json", "../abcd.json", "beef.json", "dead.json"]
    recording = RecordingFile(har(folder / "a.har", *map(attached, names)))
    assert [call["output"]["body"] for _, call in recording] == [{"n": 77}, *["<masked>"] * 4]
