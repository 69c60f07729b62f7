"""What every format says about a run, as plain text that is not yet escaped."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import MISSING

from stipula.adapters.workbench.assertions import KINDS
from stipula.adapters.workbench.comparison import FAILING, has_failed, summary_of
from stipula.adapters.workbench.judging import OUTPUT_CHECK
from stipula.adapters.workbench.reach import PROBE_TAG, is_reach
from stipula.adapters.workbench.records import as_text
from stipula.render.wording import clip, plural
from stipula_models.workbench import (
    AssertionResult,
    EvaluationRun,
    EvaluationRunComparison,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
)

_LONGEST_SHOWN = 1000
_MOST_PASSES_LISTED = 30
_PASTED_KEYS = ("id", "description", "serverId", "toolName", "arguments", "timeoutMs")


@dataclass(frozen=True)
class ResultRow:
    """One test case."""

    id: str
    server: str
    tool: str
    status: str
    movement: str
    """Against the baseline; empty without one."""
    milliseconds: float | None
    details: list[str]
    """Why it did not pass. The first line can stand alone."""
    paste: list[str]
    """For a probe that found a fault: the lines of a test case for a suite."""

    @property
    def duration(self) -> str:
        return "" if self.milliseconds is None else f"{self.milliseconds:,.1f} ms"

    @property
    def is_notable(self) -> bool:
        return self.status != "passed" or self.movement not in ("", "unchanged")


@dataclass(frozen=True)
class RunView:
    title: str
    verdict: str
    """passed, failed or cancelled."""
    figures: list[str]
    rows: list[ResultRow]

    @property
    def listed_rows(self) -> list[ResultRow]:
        """Of a long run, only those that need a look."""
        return [row for row in self.rows if len(self.rows) <= _MOST_PASSES_LISTED or row.is_notable]


def view_of(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> RunView:
    movements = {test.test_case_id: test.status for test in comparison.tests} if comparison else {}
    is_probe = run.suite is not MISSING and PROBE_TAG in run.suite.tags
    verdict = "failed" if has_failed(run, comparison) else "passed"
    return RunView(
        title=run.id if run.suite is MISSING else run.suite.name,
        verdict="cancelled" if run.status == "cancelled" else verdict,
        figures=[*_figures(run), *(_changes(comparison) if comparison else ())],
        rows=[_row(each, movements.get(each.test_case.id, ""), is_probe) for each in run.results],
    )


def _figures(run: EvaluationRun) -> Iterator[str]:
    summary = summary_of(run)
    yield (
        f"{plural(summary.total, 'test case')}: {summary.passed:,} passed, "
        f"{summary.failed:,} failed, {plural(summary.errors, 'error')}, {summary.skipped:,} skipped"
    )
    for result in run.results:
        if is_reach(result.test_case):
            yield f"{result.test_case.tool_name}: {result.assertions[0].message}"
    if summary.skipped == summary.total:
        yield "Nothing ran."
    percentiles = (summary.p50_duration_ms, summary.p95_duration_ms, summary.p99_duration_ms)
    if MISSING not in percentiles:
        yield "Calls took {:,.1f} ms (p50), {:,.1f} ms (p95), {:,.1f} ms (p99)".format(*percentiles)


def _changes(comparison: EvaluationRunComparison) -> Iterator[str]:
    counts = Counter(test.status for test in comparison.tests)
    yield "Against the baseline: " + ", ".join(f"{n:,} {name}" for name, n in counts.items())
    delta = comparison.p95_duration_delta_ms
    yield (
        f"Success rate {comparison.success_rate_delta:+.1%}, "
        f"reliability {comparison.reliability_delta:+.1%}"
        + ("" if delta is MISSING else f", p95 {delta:+,.1f} ms")
    )
    if removed := [test.test_case_id for test in comparison.tests if test.status == "removed"]:
        yield clip("Removed: " + ", ".join(removed), _LONGEST_SHOWN)


def _row(result: EvaluationTestResult, movement: str, is_probe: bool) -> ResultRow:
    case = result.test_case
    return ResultRow(
        id=case.id,
        server=case.server_id,
        tool=case.tool_name,
        status=result.status,
        movement=movement,
        milliseconds=None if result.duration_ms is MISSING else result.duration_ms,
        details=[clip(line, _LONGEST_SHOWN) for line in _details(result, is_probe)],
        paste=_as_yaml(case) if is_probe and result.status in FAILING else [],
    )


def _details(result: EvaluationTestResult, is_probe: bool) -> Iterator[str]:
    error, case = result.error, result.test_case
    if is_probe and result.status == "skipped" and "unprobed" in case.tags:
        yield f"{case.tool_name} is not annotated read-only, so it is not probed"
        return
    if is_reach(case):
        if result.status in FAILING:
            yield "no valid call succeeded, so the tool's results were never checked"
        return
    if is_probe and "invalid" in case.tags and result.assertions[0].actual == "succeeded":
        yield "the server accepted invalid arguments"
    if error is not MISSING and error.code != "output_schema_mismatch":
        yield error.message if result.status == "skipped" else f"{error.category}: {error.message}"
        match error.details:
            case {"stderr": list(lines)}:
                yield from (f"  | {line}" for line in lines)
    for assertion in result.assertions:
        if assertion.status in FAILING:
            yield from _failure(assertion, case)


def _failure(result: AssertionResult, case: EvaluationTestCaseSnapshot) -> Iterator[str]:
    written = next((each for each in case.assertions if each.id == result.assertion_id), None)
    path = getattr(written, "path", MISSING)
    where = "" if path in (MISSING, "") else f" at {path}"
    reason = result.status if result.message is MISSING else result.message
    yield f"{result.assertion_id}{where}: {reason}"
    if written:
        yield f"  expected: {KINDS[written.kind].expected(written)}"
    elif result.assertion_id == OUTPUT_CHECK:
        yield "  expected: structuredContent that fits the tool's outputSchema"
    yield f"  actual:   {'nothing' if result.actual is MISSING else as_text(result.actual)}"


def _as_yaml(case: EvaluationTestCaseSnapshot) -> list[str]:
    """JSON values are YAML too, and come through every escaping with their meaning."""
    data = case.model_dump(mode="json")
    lines = [f"{key}: {as_text(data[key])}" for key in _PASTED_KEYS if key in data]
    lines += ["assertions:", *(f"  - {as_text(each)}" for each in data["assertions"])]
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
