import json
import random
import tracemalloc

import jsonschema_rs
import pytest

from stipula.compare.report import fails
from stipula.errors import StipulaError
from tests.calls.recorded.shop import INTEGER, STRING, hits, impact, record, run, tools, write_calls
from tests.compare.random_schemas import mutated, plausible_value, random_schema
from tests.scratch import write

OLD = tools(
    find=record("q", q=STRING, limit={**INTEGER, "maximum": 100}, sort={"enum": ["a", "z"]}),
    gone=record(),
    idle=record(n=INTEGER),
)
NEW = tools(
    find=record("q", q={**STRING, "minLength": 2}, limit={**INTEGER, "maximum": 50}),
    idle=record("n", n=INTEGER),
)
CALLS = [
    ("find", {"q": "ok", "limit": 10}),
    ("find", {"q": "ok", "limit": 60}),
    ("find", {"q": "x", "limit": 70}),
    ("find", {"q": "ok", "sort": "a"}),
    ("find", {"q": "x", "limit": 500}),
    ("gone", {}),
    ("never", {}),
]


@pytest.fixture
def calls(tmp_path):
    return lambda *lines: write_calls(tmp_path / "calls.jsonl", lines)


def test_each_finding_counts_the_calls_that_fail_for_its_own_reason(calls):
    report = impact(OLD, NEW, calls(*CALLS))
    assert hits(report) == {
        ("input-bound-tightened", "/limit"): 2,
        ("input-bound-tightened", "/q"): 1,
        ("input-property-removed", "/sort"): 1,
        ("subject-removed", ""): 1,
        ("required-property-added", "/n"): 0,
    }
    assert report.to_dict()["recordings"] == [{"calls": 7, "invalid": 1, "unknown": 1}]
    assert report.verdict == "breaking"


def test_a_real_call_is_shown_and_becomes_the_witness(calls):
    found = {f.location: f.to_dict() for f in impact(OLD, NEW, calls(*CALLS)).findings}
    limit = found["/limit"]
    assert (limit["call"]["input"], limit["call"]["line"]) == (CALLS[1][1], 2)
    assert limit["witness"] == {"value": CALLS[1][1]}
    assert found["/sort"]["witness"] is None and found["/sort"]["call"]["line"] == 4
    assert "call" not in found["/n"] and found["/n"]["witness"] == {"value": {}}


def test_an_output_finding_is_hit_by_every_valid_call(calls):
    def version(output):
        return [{"name": "a", "inputSchema": record(n=INTEGER), "outputSchema": record(r=output)}]

    recording = calls(("a", {}), ("a", {"n": 1}), ("a", {"n": "bad"}))
    report = impact(version(INTEGER), version({"type": "number"}), recording)
    assert [(f.direction, f.calls) for f in report.findings] == [("output", 2)]


def test_variants_items_maps_and_recursion_are_told_apart(calls):
    def version(most):
        def variant(kind, limit):
            return record("kind", kind={"const": kind}, n={**INTEGER, "maximum": limit})

        node = record(
            shapes={"type": "array", "items": {"oneOf": [variant("a", most), variant("b", 9)]}},
            sizes={"properties": {"own": {}}, "additionalProperties": {"maxLength": most}},
            next={"$ref": "#"},
        )
        return tools(t=node)

    deep = {"shapes": [{"kind": "b"}, {"kind": "a", "n": 7}]}
    for _ in range(8):
        deep = {"next": deep}
    recording = calls(
        ("t", deep),
        ("t", {"shapes": [{"kind": "b", "n": 7}]}),
        ("t", {"sizes": {"own": "long enough"}}),
        ("t", {"sizes": {"x": "ok", "y": "too long"}}),
        ("t", {"next": {"sizes": {"y": "too long"}}}),
    )
    counted = {at: n for (_, at), n in hits(impact(version(9), version(3), recording)).items()}
    assert counted == {"/shapes/*/n": 1, "/sizes/*": 2}


def test_an_edit_to_a_definition_is_hit_through_its_users(calls):
    def bundle(most):
        order = record(lines={"type": "array", "items": {"$ref": "#/$defs/Line"}})
        return {"$defs": {"Order": order, "Line": record(n={"maximum": most})}}

    recording = calls(
        ("Order", {"lines": [{"n": 7}]}), ("Order", {"lines": []}), ("Line", {"n": 8})
    )
    (finding,) = impact(bundle(9), bundle(3), recording, direction="input").findings
    assert (finding.subject, finding.calls, finding.call["subject"]) == ("Line", 2, "Order")


def test_a_call_can_prove_a_break_that_the_comparison_assumed_away(calls):
    old, new = tools(t=record(a=STRING)), tools(t=record(a=STRING, b=INTEGER))
    assert impact(old, new, calls(("t", {"b": 1}))).verdict == "compatible"
    report = impact(old, new, calls(("t", {"b": "undeclared, but sent"})))
    assert (report.verdict, report.findings[0].calls) == ("breaking", 1)
    assert report.findings[0].witness == {"value": {"b": "undeclared, but sent"}}


def test_a_lowered_verdict_stays_lowered(calls):
    old, new = tools(t=record(n={"maximum": 9})), tools(t=record(n={"maximum": 1}))
    rules = {"input-bound-tightened": "review"}
    assert impact(old, new, calls(("t", {"n": 5})), rules=rules).verdict == "review"


def test_undecided_findings_fail_only_where_their_subject_was_called(calls):
    def version(kind):
        return tools(a=record(n={"type": kind}), b=record(n={"type": kind}))

    report = impact(version("nonsense"), version("string"), calls(("a", {"n": 1})))
    assert [(f.subject, f.verdict, fails(f.to_dict(), "used")) for f in report.findings] == [
        ("a", "undecided", True),
        ("b", "undecided", False),
    ]


def test_prompts_resources_and_capabilities(calls):
    def prompt(**required):
        return {"name": "p", "arguments": [{"name": n, "required": r} for n, r in required.items()]}

    old = {
        "capabilities": {"prompts": {}, "resources": {}, "logging": {}},
        "prompts": [prompt(a=True, b=False, c=False)],
        "resourceTemplates": [{"name": "t", "uriTemplate": "x://{id}"}],
    }
    new = {"capabilities": {"prompts": {}}, "prompts": [prompt(a=True, b=True)]}
    recording = calls(
        ("prompt:p", {"a": ""}),
        ("prompt:p", {"a": "", "c": ""}),
        ("prompt:p", {"c": ""}),
        ("resource:x://7", {}),
    )
    assert hits(impact(old, new, recording)) == {
        ("prompt-argument-required", "/b"): 2,
        ("prompt-argument-removed", "/c"): 1,
        ("subject-removed", ""): 1,
        ("capability-removed", "/capabilities/resources"): 1,
        ("capability-removed", "/capabilities/logging"): 0,
    }


def test_a_masked_value_is_valid_and_counts_as_hit_where_it_may_be(calls):
    def version(longest, most):
        pin = {**STRING, "writeOnly": True, "pattern": "^[0-9]+$", "maxLength": longest}
        return tools(t=record("pin", pin=pin, n={"maximum": most}))

    recording = calls(("t", {"pin": "<masked>", "n": 5}), ("t", {"pin": "<masked>"}))
    report = impact(version(20, 9), version(20, 1), recording)
    assert (list(hits(report).values()), report.recording.invalid) == ([1], 0)
    assert "<masked>" not in json.dumps(report.findings[0].witness)
    assert list(hits(impact(version(20, 9), version(12, 9), recording)).values()) == [2]


def test_a_shown_call_has_no_secret_even_if_the_recording_has(calls):
    def version(most):
        return tools(t=record(pin={"format": "password"}, api_key=STRING, n={"maximum": most}))

    recording = calls(("t", {"pin": "hunter2", "api_key": "hunter3", "n": 5}))
    report = impact(version(9), version(1), recording)
    assert report.findings[0].calls == 1 and "hunter" not in json.dumps(report.to_dict())


def test_on_random_schemas_exactly_the_rejected_calls_are_hit(calls):
    rng, rejected = random.Random(18), 0
    for _ in range(60):
        old = random_schema(rng)
        new = mutated(rng, old)
        try:
            before, after = (jsonschema_rs.Draft202012Validator(one) for one in (old, new))
            plain = impact(tools(t=old), tools(t=new), calls())
        except (ValueError, StipulaError):
            continue
        if any(finding.verdict == "undecided" for finding in plain.findings):
            continue
        removals = [f.id for f in plain.findings if f.rule == "input-property-removed"]
        values = [plausible_value(rng, old, old) for _ in range(12)]
        for finding in (finding for finding in plain.findings if finding.witness):
            own = impact(tools(t=old), tools(t=new), calls(("t", finding.witness["value"])))
            assert [f.calls for f in own.findings if f.id == finding.id] == [1], (old, new)
        valid = [value for value in values if before.is_valid(value)]
        broken = [value for value in valid if not after.is_valid(value)]
        kept = calls(*(("t", value) for value in valid if after.is_valid(value)))
        report = impact(tools(t=old), tools(t=new), kept)
        assert not any(f.calls for f in report.findings if f.id not in removals), (old, new)
        for value in broken[:2]:
            assert any(hits(impact(tools(t=old), tools(t=new), calls(("t", value)))).values())
        rejected += len(broken)
    assert rejected > 15


def test_memory_does_not_grow_with_the_recording(calls):
    def peak(count):
        recording = calls(
            *((f"x{n}" if n % 3 else "find", {"q": "x", "limit": n}) for n in range(count))
        )
        tracemalloc.start()
        try:
            assert impact(OLD, NEW, recording).recording.calls == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(3000) < peak(600) + 50_000


def test_fail_on_used(tmp_path, monkeypatch, calls):
    monkeypatch.chdir(write(tmp_path, {"old.json": OLD, "new.json": NEW}))
    diff = ["diff", "old.json", "new.json", "--fail-on", "used"]
    calls(CALLS[0])
    spared = run(*diff, "--calls", "calls.jsonl", "--format", "json")
    assert (spared.exit_code, json.loads(spared.stdout)["verdict"]) == (0, "breaking")
    assert run(*diff[:3], "--calls", "calls.jsonl").exit_code == 1
    write_calls(tmp_path / "more.jsonl", [CALLS[1]])
    for recordings in (
        ["calls.jsonl", "more.jsonl"],
        ["*.jsonl"],
        ["more.jsonl", "--calls=*.jsonl"],
    ):
        hit = run(*diff, "--calls", *recordings)
        assert (
            hit.exit_code == 1 and "1 recorded call" in hit.stdout and "more.jsonl:1" in hit.stdout
        )
    first = run("diff", "--calls", "more.jsonl", "old.json", "new.json", "--fail-on", "used")
    assert first.stdout == run(*diff, "--calls", "more.jsonl").stdout
    assert run(*diff).exit_code == 2
    assert "no such recording" in run(*diff, "--calls", "typo*.jsonl").stderr


def test_a_contract_names_its_recordings(tmp_path, monkeypatch, calls):
    table = '[contracts.{0}]\nsource = "{0}.json"\nversion = "1.0.0"\nmodels = false\n'
    config = table.format("shop") + 'calls = ["*.jsonl"]\n'
    monkeypatch.chdir(write(tmp_path, {"shop.json": OLD, "stipula.toml": config}))
    calls(CALLS[0])
    assert run("release", "shop").exit_code == 0
    write(tmp_path, {"shop.json": NEW})
    assert (run("check").exit_code, run("check", "--fail-on", "used").exit_code) == (1, 0)
    calls(CALLS[1])
    report = json.loads(run("check", "--fail-on", "used", "--format", "json").stdout)
    (hit,) = (finding for finding in report["findings"] if finding.get("calls"))
    assert not report["passed"]
    assert report["recordings"] == [{"contract": "shop", "calls": 1, "invalid": 0, "unknown": 0}]
    assert run("accept", hit["id"], "--reason", "told them").exit_code == 0
    assert run("check", "--fail-on", "used").exit_code == 0


def test_without_a_recording_every_break_counts_as_used():
    assert fails({"verdict": "breaking"}, "used") and not fails({"verdict": "review"}, "used")
