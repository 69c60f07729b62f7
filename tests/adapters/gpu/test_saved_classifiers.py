import json
from pathlib import Path

import pytest

from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.fitted.measures import measure_work
from stipula.adapters.gpu.fitted.parameters import (
    load_configured,
    read_parameters,
    write_parameters,
)
from stipula.adapters.gpu.telemetry.reading import Reading
from stipula.errors import InputError
from tests.adapters.gpu.traces import (
    SERVER,
    bursts,
    decoding,
    idle,
    in_turn,
    run_by,
    trace,
    training,
)

SAMPLE = Path(__file__).parent / "samples" / "classifier-format-1.json"
SHAPES = [(training, "TRAINING"), (decoding, "INFERENCE"), (bursts, "INFERENCE"), (idle, "IDLE")]


@pytest.fixture(scope="module")
def saved():
    """A classifier of format 2, as an earlier release wrote it."""
    return read_parameters(SAMPLE.with_name("classifier-format-2.json"))


def test_the_processes_outrank_a_fitted_classifier(saved):
    assert classify(training(), saved).workload == "TRAINING"
    assert classify(run_by(training(), SERVER), saved).workload == "INFERENCE"


@pytest.mark.parametrize(("shape", "workload"), SHAPES)
@pytest.mark.parametrize(
    "options",
    [{}, {"seconds": 10}, {"seconds": 600}, {"step": 0.1}, {"step": 3, "seconds": 90}],
    ids=str,
)
def test_each_shape_is_named_at_any_length_and_rate(saved, shape, workload, options):
    is_one_burst = shape is bursts and options == {"seconds": 10}
    assert classify(shape(**options), saved).workload == ("UNKNOWN" if is_one_burst else workload)


def test_a_long_log_is_judged_by_its_work(saved):
    verdict = classify(in_turn(idle(seconds=300), training(seconds=120), idle()), saved)
    assert verdict.workload == "TRAINING"


@pytest.mark.parametrize(("shape", "workload"), SHAPES)
def test_memory_and_the_size_of_the_card_leak_nothing(saved, shape, workload):
    plain = classify(shape(), saved)
    other = classify(
        [Reading(r.seconds, r.utilization, r.watts * 1.75, 900 * r.seconds, 3) for r in shape()],
        saved,
    )
    assert (other.workload, other.confidence) == (workload, plain.confidence)


@pytest.mark.parametrize("hold", [2, 3, 5])
@pytest.mark.parametrize("shape", [training, decoding])
@pytest.mark.parametrize("power", [float, round, lambda watts: None], ids=["fine", "whole", "none"])
def test_repeated_rows_leak_nothing(saved, shape, hold, power):
    slow = [r._replace(watts=power(r.watts)) for r in shape(step=hold)]
    held = [r._replace(seconds=r.seconds + late) for r in slow for late in range(hold)]
    assert measure_work(held).signals == measure_work(slow).signals


def test_whole_watts_do_not_pass_for_calm(saved):
    rounded = trace(lambda t, r: r.randint(86, 94), lambda t, r: round(r.gauss(120, 0.5)))
    verdict = classify(rounded, saved)
    assert verdict.workload == "TRAINING"
    assert verdict.features["power_jitter_pct"] > 0.15


def test_whole_watts_still_show_a_large_jitter(saved):
    fine = classify(training(), saved).features
    whole = classify([r._replace(watts=round(r.watts)) for r in training()], saved).features
    assert whole["power_jitter_pct"] == pytest.approx(fine["power_jitter_pct"], abs=0.3)


def test_a_power_sensor_that_never_moves_does_not_pass_for_calm(saved):
    verdict = classify([r._replace(watts=299.87) for r in training()], saved)
    assert verdict.workload == "TRAINING"
    assert "power_jitter_pct" not in verdict.features


def test_reasons_name_each_signal_with_its_threshold_weightiest_first(saved):
    verdict = classify(training(), saved)
    *votes, total = verdict.reasons[:5]
    threshold = saved.scorers["fine power, varying, long"].terms["util_wobble_pct"].threshold
    assert votes[0].startswith("utilisation wobble")
    assert f"threshold of {threshold:.3g}%" in votes[0]
    weights = [float(vote.split(": ")[1].split(",")[0]) for vote in votes]
    assert weights == sorted(weights, key=abs, reverse=True)
    assert sum(weights) == pytest.approx(float(total.split(" by ")[1].split(",")[0]), abs=0.03)
    assert all(clue.decided == (clue.supports == "TRAINING") for clue in verdict.evidence)


def test_a_missing_signal_has_no_vote(saved):
    verdict = classify([r._replace(watts=None) for r in training()], saved)
    assert not any("power" in clue.signal for clue in verdict.evidence)
    assert not any("power" in name for name in verdict.features)


@pytest.mark.parametrize(
    ("readings", "reason"),
    [
        (training(seconds=1), "too short"),
        (idle(seconds=2), "too short"),
        (training(seconds=3, step=0.1), "too short"),
        (idle(watts=600), "not idle"),
        (idle(watts=600, seconds=1, step=0.1), "not idle"),
        (in_turn(idle(seconds=20), idle(watts=600, seconds=10)), "not idle"),
        ([r._replace(watts=60 if r.utilization else 400) for r in bursts()], "400 W at rest"),
        (trace(lambda t, r: 100, lambda t, r: 300), "no signal that was fitted"),
        ([Reading(second, 100, None) for second in range(30)], "no signal that was fitted"),
        ([r._replace(watts=r.watts / 40) for r in training()], "unlike any known work"),
        ([r._replace(watts=r.watts * 40) for r in training()], "unlike any known work"),
        ([r._replace(utilization=r.utilization / 10) for r in training()], "too light"),
        (training(step=60, seconds=1800), "too sparse"),
        ([r._replace(utilization=100) for r in training()], "is never reliable"),
        (trace(lambda t, r: r.randint(4, 5), lambda t, r: r.gauss(87, 1)), "too light"),
        (trace(lambda t, r: r.randint(30, 38), lambda t, r: r.gauss(120, 2)), "waits for its host"),
        ([Reading(second, 93, None) for second in range(30)], "training can be as steady"),
        (in_turn(training(seconds=14), idle(seconds=16)), "started, stopped or paused"),
        (in_turn(idle(seconds=9), training(seconds=5), idle(seconds=16)), "or paused"),
        (bursts(seconds=10), "or paused"),
        (
            [r._replace(watts=round(r.watts) + r.seconds // 9) for r in decoding(seconds=10)],
            "no signal that was fitted",
        ),
        ([r._replace(utilization=None) for r in training()], "utilisation is missing"),
    ],
)
def test_weak_or_strange_evidence_is_unknown(saved, readings, reason):
    verdict = classify(readings, saved)
    assert verdict.workload == "UNKNOWN"
    assert reason in verdict.reasons[0]
    assert verdict.confidence == 0
    assert [clue.signal for clue in verdict.evidence if clue.decided] == ["doubt"]
    assert verdict.reasons[-1] == f"what would help: {verdict.would_help[-1]}"


def test_rests_that_recur_for_minutes_are_requests(saved):
    def requests(seconds):
        return in_turn(*[idle(seconds=14), decoding(seconds=6)] * (seconds // 20))

    assert classify(requests(40), saved).workload == "UNKNOWN"
    assert classify(requests(240), saved).workload == "INFERENCE"


def test_each_kind_of_log_is_told_what_it_lacks(saved):
    pinned = [r._replace(utilization=100) for r in training()]
    assert not any("power" in text for text in classify(pinned, saved).would_help)
    bare = classify([r._replace(watts=None) for r in pinned[:10]], saved).would_help
    assert bare[0].startswith("a longer window")
    assert bare[1].startswith("power.draw")


def test_the_first_stored_format_is_still_read():
    parameters = read_parameters(SAMPLE)
    verdict = classify(bursts(), parameters)
    assert (verdict.workload, verdict.confidence) == ("INFERENCE", 0.8)
    # -0.25, and -2 for each level that a rest of 0 lies from the threshold of 6.
    unpowered = classify([r._replace(watts=None) for r in training()], parameters)
    assert (unpowered.workload, unpowered.confidence) == ("TRAINING", 0.5866)
    write_parameters(Path("new.json"), parameters)
    assert read_parameters(Path("new.json")) == parameters


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format": 3}, "upgrade Stipula"),
        ({"format": None}, "needs a format number"),
        ({"highest_confidence": 2}, "/highest_confidence"),
        ({"terms": {"fan": {"threshold": 1, "weight": 1}}}, "no signal 'fan'"),
    ],
)
def test_another_file_is_neither_used_nor_replaced(saved, edit, message):
    path, text = Path("model.json"), json.dumps(json.loads(SAMPLE.read_text()) | edit)
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_parameters(path)
    with pytest.raises(InputError, match=message):
        write_parameters(path, saved)
    assert path.read_text() == text


def test_a_misspelt_setting_is_named(tmp_path):
    Path("stipula.toml").write_text('[gpu]\nmodle = "fleet.json"\n')
    with pytest.raises(InputError, match=r"stipula.toml:2.*model"):
        load_configured(tmp_path)
