import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from stipula.adapters.workbench import compare_runs, has_failed, load_run, render_run, save_run
from stipula.adapters.workbench.comparison import summarize
from stipula.errors import InputError
from tests.adapters.workbench.suites import case, run, status, suite

STORED = Path(__file__).with_name("format-1")


def run_with(statuses, durations=()):
    """The stored run, with one result for each id in `statuses`."""
    stored = load_run(STORED / "run.json")
    sample, times = stored.results[0], [*durations, *[1.0] * len(statuses)]
    results = [
        sample.model_copy(
            update={
                "test_case": sample.test_case.model_copy(update={"id": case_id}),
                "status": status,
                "duration_ms": time,
            }
        )
        for (case_id, status), time in zip(statuses.items(), times, strict=False)
    ]
    return stored.model_copy(update={"results": results, "summary": summarize(results)})


def test_percentiles_are_by_nearest_rank():
    summary = run_with({f"c{n}": "passed" for n in range(200)}, range(200, 0, -1)).summary
    figures = summary.p50_duration_ms, summary.p95_duration_ms, summary.p99_duration_ms
    assert (figures, summary.mean_duration_ms) == ((100, 190, 198), 100.5)


@pytest.mark.parametrize(
    ("old", "new", "movement", "fails"),
    [
        ("passed", "passed", "unchanged", False),
        ("passed", "failed", "regressed", True),
        ("passed", "error", "regressed", True),
        ("passed", "skipped", "regressed", True),
        ("skipped", "failed", "regressed", True),
        ("failed", "failed", "unchanged", False),
        ("failed", "error", "unchanged", False),
        ("error", "passed", "improved", False),
        ("skipped", "passed", "improved", False),
        (None, "passed", "added", False),
        (None, "skipped", "added", False),
        (None, "failed", "added", True),
        (None, "error", "added", True),
        ("passed", None, "removed", False),
    ],
)
def test_against_a_baseline_only_what_got_worse_fails(old, new, movement, fails):
    before, after = (run_with({"known": "failed"} | ({"it": s} if s else {})) for s in (old, new))
    comparison = compare_runs(before, after)
    assert [test.status for test in comparison.tests] == ["unchanged", movement]
    assert has_failed(after, comparison) == fails
    totals = ElementTree.fromstring(render_run(after, "junit", comparison)).attrib
    assert int(totals["failures"]) + int(totals["errors"]) == fails


def test_deltas_are_the_candidate_less_the_baseline():
    before = run_with({"a": "passed", "b": "passed"}, [10, 20])
    comparison = compare_runs(before, run_with({"a": "failed", "b": "error"}, [15, 12]))
    assert (comparison.success_rate_delta, comparison.reliability_delta) == (-1, -0.5)
    assert comparison.p95_duration_delta_ms == -5
    assert [test.duration_delta_ms for test in comparison.tests] == [5, -8]


def test_what_is_written_is_valid_under_qyls_definitions(tmp_path, check_with_qyl):
    events = []
    consent = {"acknowledged": True, "acknowledgement": "yes"}
    tools = ("echo", "write", "refuse", "reject", "dangling", "die", "unlisted")
    finished = run(suite(*map(case, tools)), events.append, confirmation=consent)
    comparison = compare_runs(load_run(STORED / "run.json"), finished)
    save_run(tmp_path / "trace.json", finished, events)
    check_with_qyl("EvaluationRun", json.loads(render_run(finished, "json")))
    check_with_qyl("EvaluationRunComparison", json.loads(render_run(finished, "json", comparison)))
    check_with_qyl("EvaluationJsonExportPayload", json.loads((tmp_path / "trace.json").read_text()))
    first_call = [e.kind for e in events if e.execution_id == finished.results[0].execution_id]
    assert first_call == ["request", "response"]


def test_stored_runs_of_format_1_stay_readable():
    stored = load_run(STORED / "run.json")
    assert [result.status for result in stored.results] == ["passed", "failed", "error", "skipped"]
    assert load_run(STORED / "trace.json") == stored


def test_a_newer_run_is_neither_read_nor_replaced(tmp_path):
    newer = (STORED / "run.json").read_text().replace("run-v1-", "run-v2-")
    (tmp_path / "run.json").write_text(newer)
    with pytest.raises(InputError, match="has format 2"):
        load_run(tmp_path / "run.json")
    with pytest.raises(InputError, match="has format 2"):
        save_run(tmp_path / "run.json", load_run(STORED / "run.json"))
    assert (tmp_path / "run.json").read_text() == newer


def test_a_servers_text_stays_text_in_every_format():
    hostile = "<script>x</script>\x1b[2J\n::error::boom ```\n# heading \x00"
    reply = {"content": [{"type": "text", "text": hostile}], "isError": True}
    finished = run(suite(case("verbatim", arguments=reply, id="<b>|@you"), name="<img src=x>"))
    html, markdown, text = (render_run(finished, each) for each in ("html", "markdown", "text"))
    assert not [tag for tag in ("<script>x", "<b>|", "<img") if tag in html]
    assert "\x1b" not in text + markdown
    assert "\n::error" not in text
    assert "````text\n" in markdown
    assert (
        "<script>" in ElementTree.fromstring(render_run(finished, "junit")).find(".//failure").text
    )


def test_a_credential_among_the_arguments_is_kept_nowhere(tmp_path):
    events, password = [], "correct-horse-battery"
    content = suite(
        case("echo", status("failed"), arguments={"password": password, "text": password})
    )
    finished = run(content, on_event=events.append)
    kept = render_run(finished, "json") + "".join(event.model_dump_json() for event in events)
    assert password not in kept
    assert 'sent:     {"password": "<masked>"' in render_run(finished)
