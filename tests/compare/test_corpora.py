"""Labelled pairs and real releases, from the outside data."""

import json
from collections import Counter
from itertools import pairwise

import pytest
from packaging.version import Version

import stipula
from scripts.compare_accuracy import labelled_directions, stipula_says


@pytest.mark.parametrize(
    ("corpus", "most_undecided"),
    # With the oldest validators, one more of the peers' pairs is undecided.
    [pytest.param("peers", 2, marks=pytest.mark.newest), ("hard", 0), ("mcp-spec", 0)],
)
def test_no_labelled_pair_is_misjudged(shared_data, corpus, most_undecided):
    cases = labelled_directions(shared_data / "pairs" / f"{corpus}.jsonl")
    answers = [(case, stipula_says(case.narrow, case.wide)) for case in cases]
    assert [case.id for case, said in answers if said not in (None, case.is_subset)] == []
    assert sum(said is None for _, said in answers) <= most_undecided


@pytest.mark.slow
def test_no_release_is_undecided(shared_data):
    servers = [path for path in (shared_data / "servers").iterdir() if path.is_dir()]
    histories = [sorted(path.iterdir(), key=lambda file: Version(file.stem)) for path in servers]
    histories += [sorted(shared_data.glob(f"bundles/{name}-*")) for name in ("mcp", "qyl")]
    verdicts = Counter(
        finding.verdict
        for history in histories
        for old, new in pairwise(map(stipula.load, history))
        for finding in stipula.diff(old, new).findings
    )
    assert verdicts["breaking"]
    assert not verdicts["undecided"]


def test_flameox(shared_data):
    def tool(version):
        tools = json.loads((shared_data / f"servers/flameox/{version}.json").read_text("utf-8"))
        return [one for one in tools["tools"] if one["name"] == "run_inference_scenario"]

    findings = stipula.diff(tool("0.1.13"), tool("0.1.15")).findings
    breaks = {(f.direction, f.location): f for f in findings if f.verdict == "breaking"}
    assert len(findings) <= 30
    assert breaks["input", "/plan_token"].message == "Callers must now send plan_token."
    assert breaks["input", "/plan_token"].witness["value"].keys() == {"scenario_name"}
    assert breaks["output", "/error/code"].witness["value"]["error"]["code"] == "PLAN_ID_MISMATCH"
    assert not [f for f in findings if f.location.endswith(("/provider", "/oracle_status"))]


def test_input_properties_that_vanish_with_an_sdk_upgrade_break(shared_data):
    old, new = (
        shared_data / f"servers/{name}/2025.8.21.json"
        for name in ("server-filesystem", "server-filesystem-zod4")
    )
    breaks = [f for f in stipula.diff(old, new).findings if f.verdict == "breaking"]
    assert {finding.rule for finding in breaks} == {"input-property-removed"}
    assert ("read_file", "/path") in {(finding.subject, finding.location) for finding in breaks}


def test_the_history_of_our_perf_contract(repository):
    releases = sorted((repository / "contracts/perf/releases").glob("0.[1-3].*.json"))
    findings = [f for old, new in pairwise(releases) for f in stipula.diff(old, new).findings]
    assert [f.verdict for f in findings if f.rule == "default-changed"] == ["review"] * 2
    verdicts = {(f.direction, f.location): f.verdict for f in findings}
    assert verdicts["input", "/event_source"] == "compatible"
    assert {f.verdict for f in findings if f.rule == "output-property-added"} == {"breaking"}
