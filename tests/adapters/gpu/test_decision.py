"""The default answer, which uses no fitted classifier."""

from dataclasses import replace

import pytest

from scripts import score_gpu
from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.fitted.evaluation import score_class
from stipula.adapters.gpu.telemetry.reading import ProcessSample, Reading
from tests.adapters.gpu.traces import (
    SERVER,
    STOPPED_TRAINER,
    TRAINER,
    bursts,
    decoding,
    having,
    idle,
    in_turn,
    run_by,
    training,
)

HIDDEN = ProcessSample(8, access="none")
JAX = ProcessSample(8, runtimes=("jax",), cores=1.0)


def busy(*runtimes, **fields):
    return ProcessSample(9, runtimes=runtimes, cores=1.0, **fields)


@pytest.mark.parametrize(
    ("shape", "manner"), [(training, "steady"), (decoding, "steady"), (bursts, "bursty")]
)
def test_a_plain_log_of_work_is_unknown_and_says_what_it_can(shape, manner):
    verdict = classify(shape())
    details = {clue.signal: clue.detail for clue in verdict.evidence}
    assert (verdict.workload, verdict.confidence) == ("UNKNOWN", 0)
    assert details["utilization"].startswith("mean utilisation is")
    assert manner in details["steadiness"]
    assert "stipula gpu record" in verdict.would_help[0]


@pytest.mark.parametrize("watts", [9, 35, 80, 120, 190])
def test_a_card_is_idle_whatever_it_draws_and_holds(watts):
    assert classify(having(idle(watts), memory_mib=72_000)).workload == "IDLE"


@pytest.mark.parametrize(
    ("readings", "workload"),
    [
        ([*idle()[:29], Reading(29, 90, 101)], "IDLE"),
        ([*idle()[:29], Reading(29, 90, 290)], "UNKNOWN"),
        (idle(watts=600), "UNKNOWN"),
        (having(idle(), utilization=2, memory_mib=300), "IDLE"),
        (having(idle(), utilization=2, memory_mib=300, process_count=1), "UNKNOWN"),
        (having(idle(), utilization=1, memory_mib=9000), "UNKNOWN"),
        (having(idle(), utilization=4), "UNKNOWN"),
        ([r._replace(utilization=12 * (r.seconds % 8 == 0)) for r in idle()], "UNKNOWN"),
        (in_turn(training(seconds=3), idle(seconds=600)), "UNKNOWN"),
        (run_by(having(idle(), utilization=2), SERVER), "INFERENCE"),
        (run_by(idle(), SERVER), "IDLE"),
        (run_by(idle(), HIDDEN), "IDLE"),
        (run_by(idle(), TRAINER), "IDLE"),
        (run_by(idle(), STOPPED_TRAINER), "UNKNOWN"),
        (run_by(idle(), replace(STOPPED_TRAINER, cores=0.0)), "IDLE"),
        (run_by(idle(), replace(JAX, written_mb=200)), "UNKNOWN"),
        (run_by(idle(), replace(SERVER, connections=9)), "UNKNOWN"),
    ],
    ids=[
        *("a blip", "a burst", "high power", "a display", "a small model", "low serving"),
        *("low serving, no memory", "rare requests", "a long pause", "low serving, seen"),
        *("a server that spins", "hidden", "training elsewhere", "a checkpoint", "a notebook"),
        *("a checkpoint of JAX", "requests too light to show"),
    ],
)
def test_only_true_rest_is_idle(readings, workload):
    assert classify(readings).workload == workload


def test_a_glance_at_a_resting_card_is_idle_with_a_warning():
    verdict = classify(idle(seconds=1, step=0.1))
    assert (verdict.workload, verdict.confidence) == ("IDLE", 0.75)
    assert "may be a pause between requests" in verdict.reasons[-1]


PROCESSES = {
    "trainer": ([TRAINER], "TRAINING", "backward passes in 10 of 10"),
    "server": ([SERVER], "INFERENCE", "never run a backward pass"),
    "former trainer": ([STOPPED_TRAINER], "INFERENCE", "CUDA graph"),
    "host only waits": ([replace(STOPPED_TRAINER, cores=0.0)], "UNKNOWN", "no process"),
    "saving": ([replace(STOPPED_TRAINER, written_mb=90)], "UNKNOWN", "checkpoint"),
    "server that trains": ([replace(TRAINER, connections=9)], "TRAINING", "accepts requests"),
    "trainer beside a server": ([busy("vllm"), TRAINER], "TRAINING", "backward passes"),
    "trainer beside a hidden one": ([HIDDEN, TRAINER], "TRAINING", "backward passes"),
    "server beside a hidden one": ([SERVER, HIDDEN], "UNKNOWN", "hidden"),
    "server beside JAX": ([SERVER, JAX], "UNKNOWN", "does not show"),
    "server beside waiting JAX": ([SERVER, replace(JAX, cores=0.0)], "INFERENCE", "never"),
    "another user's": ([busy(access="threads")], "UNKNOWN", "may not be read"),
    "another user's trainer": ([replace(TRAINER, access="threads")], "TRAINING", "backward"),
    "on one of two GPUs": ([replace(TRAINER, working_gpus=2)], "UNKNOWN", "only some"),
    "on both GPUs": ([replace(TRAINER, working_gpus=2, backward_gpus=2)], "TRAINING", "backward"),
    "old PyTorch": ([busy("pytorch")], "UNKNOWN", "its release"),
    "JAX with a PyTorch loader": ([busy("pytorch", "jax", autograd="absent")], "UNKNOWN", "JAX"),
    "health checks": ([replace(JAX, connections=1)], "UNKNOWN", "does not show"),
    "JAX server": ([replace(JAX, connections=9)], "INFERENCE", "9.0 connections"),
    "llama.cpp": ([busy("llama.cpp")], "INFERENCE", "inference engine"),
    "its trainer": ([busy("llama.cpp", "llama-finetune")], "TRAINING", "trainer"),
    "Triton": ([busy("tensorflow", "triton", is_listening=True)], "INFERENCE", "Triton"),
    "JAX that samples with vLLM": ([busy("jax", "vllm")], "UNKNOWN", "does not show"),
    "a renderer": ([busy()], "UNKNOWN", "no known framework"),
}


@pytest.mark.parametrize("case", PROCESSES)
def test_work_is_named_by_its_processes(case):
    processes, workload, reason = PROCESSES[case]
    verdict = classify(run_by(decoding(seconds=10), *processes))
    assert verdict.workload == workload
    assert reason in verdict.reasons[0]
    assert verdict.evidence[0].decided
    assert bool(verdict.would_help) == (workload == "UNKNOWN")


@pytest.mark.parametrize(
    ("options", "active", "workload"),
    [
        ({"seconds": 10}, {4}, "UNKNOWN"),
        ({"seconds": 10}, {7, 8, 9}, "TRAINING"),
        ({"seconds": 30}, {2, 12, 22}, "TRAINING"),
        ({"seconds": 600}, {100, 300, 500}, "UNKNOWN"),
        ({"seconds": 600}, set(range(560, 600)), "TRAINING"),
        ({"seconds": 10, "step": 0.1}, set(range(40, 48)), "UNKNOWN"),
        ({"seconds": 1, "step": 0.1}, set(range(10)), "TRAINING"),
        ({"seconds": 600, "step": 60}, set(range(10)), "TRAINING"),
    ],
)
def test_backward_passes_must_recur(options, active, workload):
    readings = [
        reading._replace(processes=(TRAINER if place in active else STOPPED_TRAINER,))
        for place, reading in enumerate(decoding(**options))
    ]
    assert classify(readings).workload == workload


@pytest.fixture(scope="module")
def public(shared_data):
    return score_gpu.read_public_recordings(shared_data)


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [10, 30, None])
def test_the_public_traces_get_few_wrong_answers(public, seconds):
    answers = score_gpu.classify_windows(public, seconds)
    assert {answer.verdict.workload for answer in answers} == {"IDLE", "UNKNOWN"}
    scores = score_class(answers, "IDLE")
    assert scores.right == scores.windows
    assert scores.right >= 0.95 * scores.answers


@pytest.mark.slow
def test_splices_of_public_traces_are_noticed_and_whole_ones_are_not(public):
    splices = list(score_gpu.list_splices(public, one_source=True))
    delays = [score_gpu.measure_delay(splice, with_memory=True) for splice in splices]
    assert delays.count(None) <= 0.1 * len(delays)
    serving = [recording for recording in public if recording.label == "INFERENCE"]
    assert not any(score_gpu.find_departures(recording.readings) for recording in serving)
