import inspect
import json
from pathlib import Path

import anyio
import pytest

import stipula
from stipula.adapters.gpu import classify_workload, run_benchmark, toolset, verify_audit_log
from stipula.adapters.serve import ToolServer
from stipula.errors import StipulaError
from tests.adapters.gpu.traces import (
    SERVER,
    TRAINER,
    decoding,
    idle,
    in_turn,
    run_by,
    save,
    training,
)
from tests.adapters.serve.clients import connect


@pytest.mark.parametrize("samples", [10, 30, 400])
@pytest.mark.parametrize("profile", ["training", "inference", "idle"])
def test_each_synthetic_profile_is_named_and_repeats(profile, samples):
    arguments = {"backend": "synthetic", "profile": profile, "interval_seconds": 0}
    result = classify_workload(**arguments, samples=samples)
    assert (result.workload_type, result.window_seconds) == (profile.upper(), samples - 1)
    assert result == classify_workload(**arguments, samples=samples)


def test_results_have_workloadtruths_keys(shared_data):
    theirs = json.loads((shared_data / "gpu" / "workloadtruth-result.json").read_text())
    ours = classify_workload(backend="synthetic", interval_seconds=0).model_dump()
    assert ours.keys() == theirs.keys() | {"evidence"}
    assert ours["features"].keys() >= theirs["features"].keys()
    assert ours["features"]["mem_growth_mib_per_sample"] == 120


def test_features_are_means_sample_deviations_and_a_slope():
    Path("a.csv").write_text("util_pct,power_w,mem_used_mib\n10,100,5\n20,,\n30,104,25\n")
    features = classify_workload(backend="csv", path="a.csv").model_dump()["features"]
    assert "avg_process_count" not in features
    assert (
        features.items()
        >= {
            "avg_gpu_util_pct": 20,
            "std_gpu_util_pct": 10,
            "avg_power_watts": 102,
            "std_power_watts": 2.8284,
            "mem_growth_mib_per_sample": 10,
        }.items()
    )


def test_a_log_is_read_whole_unless_samples_is_given():
    job = in_turn(idle(), run_by(training(seconds=90), TRAINER))
    path = save(Path("a.csv"), job, run_by(decoding(seconds=120), SERVER))

    def outcome(**arguments):
        result = classify_workload(backend="csv", path=path, **arguments)
        return result.workload_type, result.gpu_index, result.sample_count

    assert outcome() == ("TRAINING", 0, 120)
    assert outcome(samples=10) == ("IDLE", 0, 10)
    assert outcome(gpu_index=1) == ("INFERENCE", 1, 120)
    with pytest.raises(StipulaError, match="no GPU with index 2, only 0, 1"):
        outcome(gpu_index=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"backend": "rocm"}, "choose from nvml, synthetic, csv"),
        ({"backend": "csv"}, "needs the path"),
        ({"path": "a.csv"}, "csv backend only"),
        ({"profile": "mining"}, "choose from training, inference, idle"),
        ({"samples": 0}, "at least 1"),
        ({"samples": 10**30}, "at most"),
        ({"samples": "ten"}, "samples"),
        ({"interval_seconds": -1}, "interval must be"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(StipulaError, match=message):
        classify_workload(**{"backend": "synthetic", **arguments})


@pytest.mark.parametrize("function", [classify_workload, run_benchmark, verify_audit_log])
def test_each_function_has_the_contracts_arguments_and_defaults(repository, function):
    tool = stipula.load(repository / "contracts" / "gpu" / "tools.yaml").subjects[function.__name__]
    declared = tool.written["input"]["properties"]
    parameters = inspect.signature(function).parameters
    assert list(parameters) == list(declared)
    for name, parameter in parameters.items():
        assert parameter.default in (None, declared[name].get("default"))  # None leaves it out


def test_a_misspelt_head_hash_is_not_ignored(tmp_path):
    server = ToolServer("gpu", toolset(tmp_path))
    result = anyio.run(server.call, "verify_audit_log", {"expected_head": "0" * 64})
    assert result.is_error
    assert "no argument 'expected_head'" in result.content[0].text


def test_the_benchmark_scores_six_cells_and_repeats():
    report = run_benchmark()
    assert (report.source, report.trials_per_cell, report.window_size) == ("synthetic", 50, 30)
    cells = {(cell.profile, cell.evasion): cell.correct for cell in report.cells}
    assert len(cells) == 6
    assert report.clean_accuracy >= 0.95
    disguised = sum(correct for (_, evasion), correct in cells.items() if evasion)
    assert report.evasion_accuracy == round(disguised / 150, 4)
    assert run_benchmark(trials=3) == run_benchmark(trials=3)
    for arguments in ({"trials": 0}, {"window": 0}, {"trials": 10**9}):
        with pytest.raises(StipulaError, match="at least 1"):
            run_benchmark(**arguments)


def test_the_tools_over_mcp(tmp_path):
    save(Path("a.csv"), run_by(training(), TRAINER))

    async def session():
        async with connect("stdio", tmp_path) as client:
            arguments = {"backend": "csv", "path": "a.csv", "write_to_audit_log": True}
            result = (await client.call_tool("classify_workload", arguments)).structured_content
            assert (result["workload_type"], result["sample_count"]) == ("TRAINING", 30)
            expected = {"expected_head_hash": result["head_hash"]}
            assert (await client.call_tool("verify_audit_log", expected)).structured_content[
                "valid"
            ]
            assert not (await client.call_tool("run_benchmark", {"trials": 1})).is_error
            failure = await client.call_tool("classify_workload", {"backend": "csv", "path": "b"})
            assert failure.is_error
            assert "b: does not exist" in failure.content[0].text

    anyio.run(session)


def test_a_cancelled_call_stops_sampling_and_logs_nothing(tmp_path):
    arguments = {"backend": "synthetic", "interval_seconds": 3600, "write_to_audit_log": True}

    reports = []

    async def cancel_at_first_reading():
        async def on_progress(done, *report):
            reports.append(done)
            scope.cancel()

        with anyio.CancelScope() as scope:
            server = ToolServer("gpu", toolset(tmp_path))
            await server.call("classify_workload", arguments, on_progress)

    anyio.run(cancel_at_first_reading)
    assert reports == [1]
    assert not list(tmp_path.iterdir())


def test_our_additions_pass_the_gate_against_the_release(repository):
    folder = repository / "contracts" / "gpu"
    report = stipula.diff(folder / "releases" / "0.2.0.json", folder / "tools.yaml")
    assert (report.verdict, report.bump) == ("compatible", "minor")


def test_arguments_are_workloadtruths(repository, shared_data):
    capture = stipula.load(shared_data / "servers" / "workloadtruth-cli" / "0.1.5.json")
    release = stipula.load(repository / "contracts" / "gpu" / "releases" / "0.2.0.json")

    def arguments(contract):
        return {
            (tool.name, name): {
                k: v for k, v in schema.items() if k not in ("title", "description")
            }
            for tool in contract.subjects.values()
            for name, schema in tool.written["input"]["properties"].items()
        }

    expected = arguments(capture)
    expected["classify_workload", "backend"]["default"] = "nvml"  # as published with 0.2.0
    assert arguments(release) == expected
