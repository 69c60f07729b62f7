import pytest

from stipula.adapters.workbench import render_run
from tests.adapters.workbench.suites import case, outcomes, run, status, suite

VALUE = {"text": "One\ntwo", "on": True, "n": 1, "list": [{"a": 1, "b": 2}, 3, 4], "a/b": None}
ALL, TEXT, LIST = "/structuredContent", "/content/0/text", "/structuredContent/list"

ROWS = [
    (status("succeeded", "failed"), None),
    (status("failed"), "the status is succeeded"),
    ({"kind": "exact", "path": ALL, "expected": VALUE | {"n": 1.0}}, None),
    ({"kind": "exact", "path": f"{ALL}/a~1b", "expected": None}, None),
    ({"kind": "exact", "path": f"{ALL}/no", "expected": None}, f"has nothing at {ALL}/no"),
    ({"kind": "exact", "path": ALL, "expected": VALUE | {"on": 1}}, "/on differs"),
    ({"kind": "exact", "path": ALL, "expected": {"text": "One\ntwo"}}, "/on is not expected"),
    ({"kind": "exact", "path": LIST, "expected": [3]}, "has length 3, not 1"),
    ({"kind": "exact", "path": LIST, "expected": [{"a": 1}, 3, 4]}, "/0/b is not expected"),
    ({"kind": "partial", "expected": {"structuredContent": {"list": [{"a": 1}, 4]}}}, None),
    ({"kind": "exact", "path": "/isError", "expected": False}, None),
    ({"kind": "exact", "path": "/isError", "expected": True}, "the value differs"),
    ({"kind": "partial", "expected": {"isError": False}}, None),
    ({"kind": "partial", "path": ALL, "expected": {"isError": False}}, "/isError is missing"),
    ({"kind": "partial", "path": LIST, "expected": [4, 3]}, "no item like expected item 1"),
    ({"kind": "partial", "path": LIST, "expected": [3, 3]}, "no item like expected item 1"),
    ({"kind": "partial", "path": ALL, "expected": {"other": None}}, "/other is missing"),
    ({"kind": "partial", "path": ALL, "expected": {"n": True}}, "/n differs"),
    ({"kind": "partial", "path": LIST, "expected": {}}, "the value differs"),
    ({"kind": "schema", "path": ALL, "schema": {"required": ["n"]}}, None),
    ({"kind": "schema", "path": LIST, "schema": {"items": {"type": "integer"}}}, "at /0: "),
    ({"kind": "pattern", "path": TEXT, "pattern": "tw."}, None),
    ({"kind": "pattern", "path": TEXT, "pattern": "^one$", "flags": "gim"}, None),
    ({"kind": "pattern", "path": TEXT, "pattern": "e.t", "flags": "s"}, None),
    ({"kind": "pattern", "path": TEXT, "pattern": "e$.^t[^.]", "flags": "ms"}, None),
    ({"kind": "pattern", "path": TEXT, "pattern": r"e\.t|e[.]t|^ne", "flags": "ms"}, "no match"),
    ({"kind": "pattern", "path": TEXT, "pattern": "^One$"}, "no match"),
    ({"kind": "pattern", "path": TEXT, "pattern": "one", "flags": "m"}, "no match"),
    ({"kind": "pattern", "path": LIST, "pattern": '"b": 2'}, None),
    ({"kind": "latency", "maxDurationMs": 600_000}, None),
    ({"kind": "latency", "maxDurationMs": 0}, "it took"),
]


@pytest.fixture(scope="module")
def judged():
    return run(suite(*(case("echo", assertion, arguments=VALUE) for assertion, _ in ROWS)))


@pytest.mark.parametrize("index", range(len(ROWS)))
def test_each_kind_passes_and_fails(judged, index):
    result, reason = judged.results[index], ROWS[index][1]
    assert result.status == result.assertions[0].status == ("failed" if reason else "passed")
    assert not reason or reason in result.assertions[0].message


def test_every_failure_shows_expected_and_actual(judged):
    text = render_run(judged)
    failures = sum(reason is not None for _, reason in ROWS)
    assert text.count("  expected: ") == text.count("  actual:   ") == failures
    assert 'expected: [3]\n          actual:   [{"a": 1, "b": 2}, 3, 4]' in text


def test_every_result_is_held_to_the_output_schema():
    def replying(*assertions, **result):
        return case("verbatim", *assertions, arguments={"content": [], **result})

    finished = run(
        suite(
            replying(structuredContent={"count": 1}),
            replying(status("failed"), isError=True),
            replying(structuredContent={"count": -1}),
            replying(),
            replying(status("failed"), isError=True, structuredContent={}),
            case("dangling"),
        )
    )
    assert outcomes(finished) == ["passed"] * 2 + ["failed schema_validation"] * 4
    assert finished.results[2].assertions[-1].actual == {"count": -1}


def test_a_failed_call_passes_only_where_an_assertion_expects_it():
    quick = {"kind": "latency", "maxDurationMs": 600_000}
    finished = run(
        suite(
            case("refuse", status("failed")),
            case("refuse", {"kind": "exact", "path": "/isError", "expected": True}),
            case("reject", status("failed")),
            case("sleep", status("timed_out"), arguments={"seconds": 60}, timeoutMs=1),
            case("refuse", quick),
            case("reject", quick),
            case("reject", status("failed"), {"kind": "pattern", "pattern": ""}),
            case("die", status("failed")),
        )
    )
    assert outcomes(finished) == [
        *["passed"] * 4,
        "failed tool_error",
        "error protocol",
        "failed",
        "error transport",
    ]


def test_patterns_search_long_texts_and_survive_backtracking():
    def searching(pattern, text):
        assertion = {"kind": "pattern", "path": TEXT, "pattern": pattern, "flags": "i"}
        return case("echo", assertion, arguments={"text": text})

    long, hostile = "word " * 200_000 + "END", "a" * 60 + "!"
    finished = run(suite(searching("end$", long), searching("^(a+)+$", hostile)))
    assert outcomes(finished) == ["passed", "failed"]


def test_an_assertion_past_its_budget_leaves_the_call_and_the_others_on_record():
    endless = {"kind": "pattern", "path": TEXT, "pattern": r"^(a|a)+\1$"}
    finished = run(
        suite(case("echo", endless, status("failed"), arguments={"text": "a" * 60 + "!"}))
    )
    (result,) = finished.results
    assert outcomes(finished) == ["error internal"]
    assert [each.status for each in result.assertions] == ["error", "failed"]
    assert result.execution_id == f"{finished.id}.0"
