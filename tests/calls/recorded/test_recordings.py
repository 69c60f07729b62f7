import base64
import json

import pytest

from stipula.calls.recorded.recordings import RecordingFile
from stipula.errors import InputError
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
        ('{"subject": "a", "inp', r"calls.jsonl:2:\d+: invalid JSON"),
        ('{"subject": "a"}', "calls.jsonl:2: a call is an object with a subject"),
        ('{"subject": 1, "input": {}}', "as a string"),
        ("[1]", "a call is an object"),
        ('{"subject": "a", "input": NaN}', "NaN is not a JSON number"),
        ('{"format": 2, "subject": "a", "input": {}}', "has format 2.*upgrade Stipula"),
        ('{"subject": "a", "input": ' + "[" * 5000, "nesting is deeper"),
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
        entry("GET", "https://pets.example/v1/pets?limit=many"),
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
    assert report.recording == (7, 1, 1)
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
