"""Labelled pairs of OpenAPI documents and real releases, from the outside data."""

import pytest

import stipula
from scripts.openapi_agreement import AGREEING, broken_operations, report_of, rows_of

# docs/openapi.md gives the specification's reason for each.
DISAGREEMENTS = {
    "oasdiff/NewRequestNonPathParameter_DetectsNewPathsAndNewOperations": "breaking",
    "oasdiff/RequestBodyDefaultValueChanged": "breaking",
    "oasdiff/Breaking_ReqQueryParamTypeNumberToString": "undecided",
}


@pytest.mark.parametrize(("corpus", "expected"), [("hard", {}), ("peers", DISAGREEMENTS)])
def test_labelled_pairs(shared_data, corpus, expected):
    reports = [(row, report_of(row)) for row in rows_of(shared_data / f"openapi/{corpus}.jsonl")]
    assert {
        row["id"]: report.verdict
        for row, report in reports
        if report.verdict not in AGREEING[row["expected"]]
    } == expected
    assert all("http" in f.witness for _, report in reports for f in report.findings if f.witness)


def test_twilio(shared_data):
    for row in rows_of(shared_data / "openapi/twilio.jsonl.xz"):
        report = report_of(row)
        assert broken_operations(report) >= set(row["broken"]), row["id"]
        assert (report.verdict == "breaking") == bool(row["broken"]), row["id"]
        assert "undecided" not in {finding.verdict for finding in report.findings}, row["id"]


def test_qyl(shared_data):
    report = stipula.diff(*(shared_data / f"openapi/qyl-{v}.json" for v in ("0.5.15", "0.6.0")))
    assert {finding.verdict for finding in report.findings} == {"breaking", "compatible"}
