"""Finds what fails a pass of `watch` besides its findings. These are the report's `problems`."""

from collections.abc import Iterable, Iterator, Sequence

from stipula.calls.recorded.impact import explain_no_uses
from stipula.compare.report import Report
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError, StipulaError
from stipula.project.combining import make_problem
from stipula.watch.statements import Rewording, Statement, find_rewordings


def find_rewording_problems(
    snapshots: Sequence[JsonObject], report: Report, fail_on: str
) -> Iterator[JsonObject]:
    """Report each change to what the server says, from the first snapshot to the last."""
    # A break has its own finding, and `--fail-on` says whether that fails.
    broken = {one.subject for one in report.findings if one.verdict in ("breaking", "undecided")}
    for rewording in find_rewordings(snapshots[0], snapshots[1:]):
        if rewording.is_new:
            severity = "error" if fail_on == "review" else "warning"
            message = f"This is new, and models will read:\n{_quote(rewording.written)}"
            yield make_problem(
                "description-added", message, subject=rewording.subject, severity=severity
            )
            continue
        yield from _find_prose_problems(rewording)
        others = [one for one in rewording.written if not one.is_prose]
        others += [one._replace(text="removed") for one in rewording.erased if not one.is_prose]
        if rewording.subject not in broken:
            others += rewording.reshaped
        if others:
            message = f"What this tells models has changed:\n{_quote(others)}"
            yield make_problem("definition-changed", message, subject=rewording.subject)


def find_recording_problems(report: Report, fail_on: str) -> Iterator[JsonObject]:
    """Warn if the recording holds no call of this server.

    That is no error, because one recording is often given for all servers.
    """
    if fail_on == "used" and report.recording and report.recording.uses == 0:
        reason = explain_no_uses(report.recording, "this server")
        message = f"Every break counts as used, since {reason}."
        yield make_problem("recording-unused", message, severity="warning")


def describe_failure(error: StipulaError) -> JsonObject:
    if not isinstance(error, InputError):
        return make_problem("server-failed", str(error))
    place = error.location
    return make_problem("server-failed", error.reason, file=place.file, line=place.line)


def _find_prose_problems(rewording: Rewording) -> Iterator[JsonObject]:
    for statement in (*rewording.written, *rewording.erased):
        if not statement.is_prose:
            continue
        message = f"The text at {'/'.join(statement.path)} changed, and it steers models."
        if statement in rewording.written:
            message += f" It now reads:\n{statement.text}"
        yield make_problem("description-changed", message, subject=rewording.subject)


def _quote(statements: Iterable[Statement]) -> str:
    return "\n".join(f"{'/'.join(one.path)}: {one.text}" for one in statements)
