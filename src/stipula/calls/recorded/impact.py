"""Which findings of a comparison hit recorded calls.

A recording is a sample. It can show that a break hits somebody, so it may add a finding; it never
shows that one hits nobody, so it changes no verdict. Where it cannot tell, a call counts as hit.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stipula.calls.recorded.exchanges import is_masked
from stipula.calls.recorded.masking import Masker
from stipula.calls.recorded.matching import CallMatcher
from stipula.calls.recorded.recordings import MAY_BE_MASKED, RecordingFile, recording_files
from stipula.calls.recorded.tallies import SubjectCalls, Tally
from stipula.calls.recorded.versions import ComparedVersions
from stipula.compare.policy import Policy
from stipula.compare.report import WORST_FIRST, Finding, RecordingTotals, Report
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.stack import stack_safe


@stack_safe
def with_impact(
    report: Report, old: Contract, new: Contract, policy: Policy, recordings: Sequence[Path]
) -> Report:
    """The report with `calls` on its breaking and undecided findings. Memory does not grow."""
    if not recordings:
        return report
    versions, matcher = ComparedVersions(old, new, policy), CallMatcher(old)
    tallies = [Tally(finding) for finding in report.findings]
    called: dict[str, SubjectCalls] = {}
    tools: dict[str, SubjectCalls] = {}
    unknown = 0

    def calls_of(subject: Subject) -> SubjectCalls:
        if subject.name not in called:
            called[subject.name] = SubjectCalls(subject, tallies, versions)
            if subject.kind is TOOL and "input" in subject.sides:
                tools[subject.name] = called[subject.name]
        return called[subject.name]

    for recording in map(RecordingFile, recording_files(recordings)):
        for number, exchange in recording:
            if calls := tools.get(exchange["subject"]):
                if calls.is_harmless(exchange["input"]) and MAY_BE_MASKED not in exchange:
                    calls.valid += 1
                else:
                    calls.add({"input": exchange["input"]}, (recording, number, exchange))
            elif found := matcher.match(exchange):
                calls_of(found[0]).add(found[1], (recording, number, exchange))
            else:
                unknown += 1
    for calls in called.values():
        tallies += calls.finish()
    masker = Masker([old, new])
    findings = (_counted(tally, masker) for tally in tallies)
    invalid = sum(calls.invalid for calls in called.values())
    total = sum(calls.valid for calls in called.values()) + invalid + unknown
    return replace(
        report,
        findings=tuple(sorted(findings, key=lambda finding: WORST_FIRST.index(finding.verdict))),
        recording=RecordingTotals(total, invalid, unknown),
    )


def _counted(tally: Tally, masker: Masker) -> Finding:
    finding = tally.finding
    if finding.verdict not in WORST_FIRST[:2]:
        return finding
    if tally.first is None:
        return replace(finding, calls=0)
    recording, number, exchange = tally.first
    shown = masker.masked({"subject": exchange["subject"], "input": exchange["input"]})
    witness = finding.witness
    if tally.is_rejected and exchange["subject"] == finding.subject and not finding.part:
        # With a part left out, the call would prove nothing.
        witness = witness if is_masked(shown["input"]) else {"value": shown["input"]}
    call = shown | recording.position(number)
    return replace(finding, calls=tally.count, call=call, witness=witness)
