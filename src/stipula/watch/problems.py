"""What fails a pass of `watch` besides its findings, as the report's `problems`."""

from collections.abc import Iterable, Iterator, Sequence

from stipula.calls.recorded.impact import explain_no_uses
from stipula.compare.report import Report
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError, StipulaError
from stipula.watch.statements import Rewording, Statement, find_rewordings


def rewording_problems(
    snapshots: Sequence[JsonObject], report: Report, fail_on: str
) -> Iterator[JsonObject]:
    """Report each change to what the server says, from the first snapshot to the last."""
    # A break has its own finding, and `--fail-on` says whether that fails.
    broken = {one.subject for one in report.findings if one.verdict in ("breaking", "undecided")}
    for rewording in find_rewordings(snapshots[0], snapshots[1:]):
        if rewording.is_new:
            severity = "error" if fail_on == "review" else "warning"
            message = f"This is new, and models will read:\n{_list(rewording.written)}"
            yield _make_problem("description-added", message, rewording.subject, severity)
            continue
        yield from _prose_problems(rewording)
        others = [one for one in rewording.written if not one.is_prose]
        others += [one._replace(text="removed") for one in rewording.erased if not one.is_prose]
        if rewording.subject not in broken:
            others += rewording.reshaped
        if others:
            message = f"What this tells models has changed:\n{_list(others)}"
            yield _make_problem("definition-changed", message, rewording.subject)


def recording_problems(report: Report, fail_on: str) -> Iterator[JsonObject]:
    """One recording is often given for all servers, so one that says nothing is no error."""
    if fail_on == "used" and report.recording and report.recording.uses == 0:
        reason = explain_no_uses(report.recording, "this server")
        message = f"Every break counts as used, since {reason}."
        yield _make_problem("recording-unused", message, severity="warning")


def failure_problem(error: StipulaError) -> JsonObject:
    if not isinstance(error, InputError):
        return _make_problem("server-failed", str(error))
    place = {"file": error.location.file, "line": error.location.line}
    return _make_problem("server-failed", error.reason) | place


def _prose_problems(rewording: Rewording) -> Iterator[JsonObject]:
    for statement in (*rewording.written, *rewording.erased):
        if not statement.is_prose:
            continue
        message = f"The text at {'/'.join(statement.path)} changed, and it steers models."
        if statement in rewording.written:
            message += f" It now reads:\n{statement.text}"
        yield _make_problem("description-changed", message, rewording.subject)


def _list(statements: Iterable[Statement]) -> str:
    return "\n".join(f"{'/'.join(one.path)}: {one.text}" for one in statements)


def _make_problem(
    rule: str, message: str, subject: str = "", severity: str = "error"
) -> JsonObject:
    return {
        "rule": rule,
        "severity": severity,
        "subject": subject,
        "message": message,
        "file": None,
        "line": None,
    }
