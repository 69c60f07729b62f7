"""What every format says about a run, as plain text that is not yet escaped."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import MISSING

from stipula.adapters.workbench.comparison import FAILING, has_failed, summary_of
from stipula.adapters.workbench.reach import COVERAGE_TAG, FAULT_TAG, PROBE_TAG, is_reach
from stipula.adapters.workbench.records import as_text
from stipula.adapters.workbench.reports.details import describe_result, describe_sent
from stipula.adapters.workbench.suite import is_http_case
from stipula.documents.json_types import JsonObject
from stipula.render.wording import clip, plural, some_of
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationRunComparison,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
)

_LONGEST_SHOWN = 1000
_MOST_PASSES_LISTED = 30
_MOST_NAMED = 10


@dataclass
class ResultRow:
    """One test case."""

    id: str
    server: str
    tool: str
    """For HTTP, the method and the path."""
    status: str
    movement: str
    """How it stands against the baseline. It is empty without one."""
    details: list[str]
    """Why it did not pass. The first line can stand alone."""
    name: str = ""
    """It is empty where it would be the same as the id or the tool."""
    milliseconds: float | None = None
    sent: list[str] = field(default_factory=list)
    """What was sent, if it did not pass: a tool's arguments, a request, or `curl` lines."""
    paste: list[str] = field(default_factory=list)
    """For a fault that a probe has found, the lines of a test case for a suite."""
    repeats: bool = False
    """Whether an earlier call of a probe shows the same fault."""

    @property
    def duration(self) -> str:
        if self.milliseconds is None:
            return ""
        return f"{self.milliseconds:,.1f} ms"

    @property
    def is_notable(self) -> bool:
        return self.status != "passed" or self.movement not in ("", "unchanged")


@dataclass(frozen=True)
class RunView:
    title: str
    verdict: str
    """One of passed, failed and cancelled."""
    figures: list[str]
    rows: list[ResultRow]
    paste_servers: list[str]
    """The lines of a suite's `servers` for the pasted test cases, if they are for HTTP."""

    @property
    def listed_rows(self) -> list[ResultRow]:
        """List each fault once. Of a long run, list only the rows that need a look."""
        rows = [row for row in self.rows if not row.repeats]
        if len(self.rows) <= _MOST_PASSES_LISTED:
            return rows
        return [row for row in rows if row.is_notable]


def view_of(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> RunView:
    figures = list(_list_figures(run))
    movements = {}
    if comparison is not None:
        figures += _list_changes(comparison)
        movements = {test.test_case_id: test.status for test in comparison.tests}
    is_probe = run.suite is not MISSING and PROBE_TAG in run.suite.tags
    rows = [_make_row(one, movements.get(one.test_case.id, ""), is_probe) for one in run.results]
    _mark_repeats(rows, run.results)
    return RunView(
        title=run.id if run.suite is MISSING else run.suite.name,
        verdict=_name_verdict(run, comparison),
        figures=figures,
        rows=rows,
        paste_servers=_list_pasted_servers(run),
    )


def _name_verdict(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    if run.status == "cancelled":
        return "cancelled"
    if has_failed(run, comparison):
        return "failed"
    return "passed"


def _list_figures(run: EvaluationRun) -> Iterator[str]:
    summary = summary_of(run)
    coverages = [one for one in run.results if _has_probe_tag(one.test_case, COVERAGE_TAG)]
    yield (
        f"{plural(summary.total, 'test case')}: {summary.passed:,} passed, "
        f"{summary.failed:,} failed, {plural(summary.errors, 'error')}, {summary.skipped:,} skipped"
    )
    for result in run.results:
        # An operation's count is in its own row, since a service may have hundreds.
        if is_reach(result.test_case) and result.test_case.arguments is not MISSING:
            yield f"{result.test_case.tool_name}: {result.assertions[0].message}"
    for coverage in coverages:
        yield from _describe_coverage(coverage)
    if summary.skipped == summary.total:
        yield "Nothing ran."
    percentiles = (summary.p50_duration_ms, summary.p95_duration_ms, summary.p99_duration_ms)
    if MISSING not in percentiles and not coverages:
        yield "Calls took {:,.1f} ms (p50), {:,.1f} ms (p95), {:,.1f} ms (p99)".format(*percentiles)


def _describe_coverage(result: EvaluationTestResult) -> Iterator[str]:
    count = result.assertions[0]
    figures = count.actual
    yield f"{result.test_case.server_id}: {plural(figures['faults'], 'fault')}; {count.message}"
    if figures["unreached"]:
        yield f"Never reached with success: {', '.join(figures['unreached'])}"
    for path, ids in figures["leftBehind"].items():
        yield f"Created at {path}, and not deleted again: {some_of(ids, _MOST_NAMED)}"
    yield from figures["notes"]


def _list_changes(comparison: EvaluationRunComparison) -> Iterator[str]:
    counts = Counter(test.status for test in comparison.tests)
    yield "Against the baseline: " + ", ".join(f"{n:,} {name}" for name, n in counts.items())
    deltas = [
        f"Success rate {comparison.success_rate_delta:+.1%}",
        f"reliability {comparison.reliability_delta:+.1%}",
    ]
    if comparison.p95_duration_delta_ms is not MISSING:
        deltas.append(f"p95 {comparison.p95_duration_delta_ms:+,.1f} ms")
    yield ", ".join(deltas)
    removed = [test.test_case_id for test in comparison.tests if test.status == "removed"]
    if removed:
        yield clip("Removed: " + ", ".join(removed), _LONGEST_SHOWN)


def _has_probe_tag(case: EvaluationTestCaseSnapshot, tag: str) -> bool:
    return PROBE_TAG in case.tags and tag in case.tags


def _make_row(result: EvaluationTestResult, movement: str, is_probe: bool) -> ResultRow:
    case = result.test_case
    row = ResultRow(
        id=case.id,
        server=case.server_id,
        tool=case.tool_name,
        status=result.status,
        movement=movement,
        details=[clip(line, _LONGEST_SHOWN) for line in describe_result(result, is_probe)],
    )
    if case.name not in (case.id, case.tool_name):
        row.name = case.name
    if result.duration_ms is not MISSING:
        row.milliseconds = result.duration_ms
    if result.status in FAILING and case.arguments is not MISSING:
        row.sent = describe_sent(result)
        if is_probe:
            row.paste = _write_case(case)
    return row


def _mark_repeats(rows: list[ResultRow], results: list[EvaluationTestResult]) -> None:
    """Many calls of an MCP probe may meet one fault. The first of them is the smallest."""
    seen = set()
    for row, result in zip(rows, results, strict=True):
        if result.error is not MISSING and row.paste and not is_http_case(result.test_case):
            fault = (row.server, row.tool, result.error.message, row.movement)
            if fault in seen:
                row.repeats = True
                row.paste = []
            seen.add(fault)


def _write_case(case: EvaluationTestCaseSnapshot) -> list[str]:
    """Write a test case as YAML. JSON values are YAML too, and survive every escaping."""
    data = case.model_dump(mode="json")
    fields: JsonObject = {
        key: data[key] for key in ("id", "description", "serverId") if key in data
    }
    if is_http_case(case):
        fields |= data["arguments"]
    else:
        fields |= {key: data[key] for key in ("toolName", "arguments", "timeoutMs")}
    fields["assertions"] = data["assertions"]
    lines = []
    for key, value in fields.items():
        if isinstance(value, list):
            lines += [f"{key}:", *(f"  - {as_text(item)}" for item in value)]
        else:
            lines.append(f"{key}: {as_text(value)}")
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]


def _list_pasted_servers(run: EvaluationRun) -> list[str]:
    servers = {}
    for result in run.results:
        if _has_probe_tag(result.test_case, FAULT_TAG) and result.error is not MISSING:
            details = result.error.details
            if isinstance(details, dict) and "server" in details:
                servers[result.test_case.server_id] = details["server"]
    return [f"{as_text(name)}: {as_text(settings)}" for name, settings in servers.items()]
