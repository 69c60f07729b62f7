"""Counts the recorded calls that each finding of a comparison hits.

A recording is a sample. It can show that a break hits somebody, so it may add a finding. It never
shows that a break hits nobody, so it changes no verdict. Where it cannot tell, a call counts as
hit.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stipula.calls.recorded.call_matcher import CallMatcher, try_to_read
from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.masking import ExchangeMasker
from stipula.calls.recorded.recordings import RecordingFile, recording_files
from stipula.calls.recorded.subject_calls import SubjectCalls
from stipula.calls.recorded.tallies import RecordedCall, Tally
from stipula.calls.recorded.versions import ComparedVersions
from stipula.compare.policy import Policy
from stipula.compare.report import WORST_FIRST, Finding, RecordingTotals, Report
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.errors import StipulaError
from stipula.secrets.masking import is_masked
from stipula.stack import stack_safe


@stack_safe
def with_impact(
    report: Report, old: Contract, new: Contract, policy: Policy, recordings: Sequence[Path]
) -> Report:
    """Return the report with `calls` on its breaking and undecided findings.

    Recordings that hold no use of the contract give no counts, since 0 would pass for "unused".
    """
    if not recordings:
        return report
    count = _CallCount(report.findings, old, ComparedVersions(old, new, policy))
    for path in recording_files(recordings):
        count.add_file(RecordingFile(path))
    totals = count.totals()
    if totals.uses == 0:
        return replace(report, recording=totals)
    masker = ExchangeMasker([old, new])
    findings = [_with_count(tally, masker) for tally in count.finish()]
    findings.sort(key=lambda finding: WORST_FIRST.index(finding.verdict))
    return replace(report, findings=tuple(findings), recording=totals)


def require_uses(reports: Sequence[Report], what: str = "the contract") -> None:
    """Refuse `--fail-on used` where the recordings hold no use of any of these contracts."""
    recorded = [report.recording for report in reports if report.recording]
    if recorded and not any(totals.uses for totals in recorded):
        reason = explain_no_uses(recorded[0], what)
        raise StipulaError(f"--fail-on used could not check anything: {reason}")


def explain_no_uses(totals: RecordingTotals, what: str) -> str:
    if totals.calls == 0:
        return "the recording holds no call"
    if totals.prefix:
        return (
            f"the recorded paths start with {totals.prefix}, and those of {what} do not; "
            f"record behind the gateway, or add a server whose URL ends in {totals.prefix}"
        )
    if totals.invalid:
        return f"the old version of {what} rejects every recorded call of it, and none succeeded"
    return f"no recorded call is for a tool or an operation of {what}"


class _CallCount:
    """Hands each call to the counter of its subject. Its memory does not grow with the calls."""

    def __init__(self, findings: Sequence[Finding], old: Contract, versions: ComparedVersions):
        self._tallies = [Tally(finding) for finding in findings]
        self._matcher = CallMatcher(old)
        self._versions = versions
        self._subjects: dict[str, SubjectCalls] = {}
        self._tools: dict[str, SubjectCalls] = {}
        self._unknown = 0
        self._skipped = 0
        self._behind_prefix = 0
        self._prefix = ""

    def add_file(self, recording: RecordingFile) -> None:
        tools = self._tools
        for number, exchange in recording:
            tool = tools.get(exchange["subject"])
            if tool is None:
                self._add(RecordedCall(recording, number, exchange))
            # Most calls end here, and this test sets the speed for a long recording.
            elif tool.is_harmless(exchange["input"]) and "mayBeMasked" not in exchange:
                tool.uses += 1
            else:
                tool.add({"input": exchange["input"]}, RecordedCall(recording, number, exchange))
        self._skipped += recording.skipped

    def totals(self) -> RecordingTotals:
        invalid = sum(calls.invalid for calls in self._subjects.values())
        matched = invalid + sum(calls.uses for calls in self._subjects.values())
        total = matched + self._unknown
        if matched == self._behind_prefix:
            # With no call that matches as it is, a likeness of paths is too little to go on.
            return RecordingTotals(total, 0, total, self._skipped, self._prefix)
        return RecordingTotals(total, invalid, self._unknown, self._skipped)

    def finish(self) -> list[Tally]:
        tallies = list(self._tallies)
        for calls in self._subjects.values():
            tallies += calls.finish()
        return tallies

    def _add(self, call: RecordedCall) -> None:
        exchange = call.exchange
        matched = self._matcher.match(exchange)
        if matched:
            self._calls_of(matched.subject).add(matched.values, call)
            return
        # Some clients may go through a gateway, while others do not.
        called = None
        if _may_be_api_call(exchange):
            called = self._matcher.operations.find_behind_prefix(exchange)
        if called:
            self._behind_prefix += 1
            self._prefix = self._prefix or called.prefix
            self._calls_of(called.operation).add(try_to_read(exchange, called), call)
        else:
            self._unknown += 1

    def _calls_of(self, subject: Subject) -> SubjectCalls:
        if subject.name not in self._subjects:
            calls = SubjectCalls(subject, self._tallies, self._versions)
            self._subjects[subject.name] = calls
            if subject.kind is TOOL and "input" in subject.sides:
                self._tools[subject.name] = calls
        return self._subjects[subject.name]


def _may_be_api_call(exchange: Exchange) -> bool:
    """Tell an HTTP call from the visit of a web page, whose path is often like its API's."""
    if not is_http_call(exchange):
        return False
    match exchange.get("output"):
        case {"headers": {"content-type": str(media_type)}}:
            return "html" not in media_type
    return True


def _with_count(tally: Tally, masker: ExchangeMasker) -> Finding:
    """Return a finding with its count of calls, and the first of them, masked."""
    finding = tally.finding
    if not tally.may_fail:
        return finding
    if tally.first is None:
        return replace(finding, calls=0)
    recording, number, exchange = tally.first
    # The answer is masked too, since a token that it issues may be in the request already.
    masked = masker.mask(exchange)
    witness = finding.witness
    is_whole_input = exchange["subject"] == finding.subject and not finding.part
    # With a part left out, the call would prove nothing.
    if tally.is_proof and is_whole_input and not is_masked(masked["input"]):
        witness = {"value": masked["input"]}
    call = {"subject": masked["subject"], "input": masked["input"], **recording.position(number)}
    return replace(finding, calls=tally.count, call=call, witness=witness)
