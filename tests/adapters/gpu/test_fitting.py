import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from scripts import fit_gpu
from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.classifier.corpus import LABELS, LOG_KINDS, cut_windows, read_index
from stipula.adapters.gpu.classifier.decision import Verdict
from stipula.adapters.gpu.classifier.evaluation import JudgedWindow, held_out, of_kind, score
from stipula.adapters.gpu.classifier.fitting import UNITS, fit, folds
from stipula.cli import cli
from stipula.errors import InputError, MissingExtraError
from tests.adapters.gpu.traces import decoding, idle, save, training


@pytest.fixture(scope="module")
def public(shared_data):
    return cut_windows(fit_gpu.public_recordings(shared_data))


@pytest.fixture(scope="module")
def support():
    return fit_gpu.synthetic_windows()


@pytest.mark.slow
def test_the_shipped_parameters_are_what_the_script_fits(public, support, shipped):
    assert fit([*public, *support]) == shipped


@pytest.fixture(scope="module")
def by_source(public, support):
    return held_out(public, "source", support)


@pytest.mark.parametrize("kind", LOG_KINDS)
@pytest.mark.slow
def test_answers_are_right_and_calibrated_with_sources_held_out(by_source, kind):
    scores = [score(of_kind(by_source, kind), label) for label in LABELS]
    assert all(each.precision >= 0.9 and each.calibration_error < 0.1 for each in scores)
    assert sum(each.answered for each in scores) >= 0.45 * sum(each.windows for each in scores)


def test_the_scores_count_wrong_and_overconfident_answers(public):
    window = next(window for window in public if window.recording.label == "TRAINING")
    idle_window = next(window for window in public if window.recording.label == "IDLE")
    judged = [
        JudgedWindow(window, Verdict("TRAINING", 0.95, [])),
        JudgedWindow(idle_window, Verdict("TRAINING", 0.95, [])),
        JudgedWindow(window, Verdict("UNKNOWN", 0, [])),
    ]
    scores = score(judged, "TRAINING")
    assert (scores.windows, scores.answered, scores.precision) == (2, 1, 0.5)
    assert scores.calibration_error == pytest.approx(0.45)


@pytest.mark.parametrize("unit", UNITS)
def test_each_window_is_tested_once_and_never_beside_its_kin(public, unit):
    tested = []
    public = [window for window in public if window.is_usual]
    for rest, held in folds(public, unit):
        fitted_on = {getattr(window.recording, unit) for window in rest}
        assert fitted_on.isdisjoint(getattr(window.recording, unit) for window in held)
        tested += held
    assert sorted(map(id, tested)) == sorted(map(id, public))


def test_labels_that_mean_nothing_give_no_answers(public):
    busy = [window for window in public if window.is_usual and window.recording.label != "IDLE"]
    files = sorted({window.recording.file for window in busy})

    def mislabel(recording):
        label = ("TRAINING", "INFERENCE")[files.index(recording.file) % 2]
        return replace(recording, label=label, group=recording.file, source="")

    parameters = fit([replace(window, recording=mislabel(window.recording)) for window in busy])
    assert parameters.scorers
    assert not any(scorer.bands for scorer in parameters.scorers.values())


def contrary_fleet(copies, step):
    """A fleet whose training is calm and whose serving is rough."""
    rows = ["Our fleet", "File;Label"]
    for label, shape in {"training": decoding, "Inference": training, "IDLE": idle}.items():
        for seed in range(copies):
            path = save(Path(f"{label}-{seed}.csv"), shape(seconds=90 * step, step=step, seed=seed))
            rows.append(f"{path};{label}")
    Path("index.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")


@pytest.mark.parametrize(
    ("copies", "step", "report"),
    [(3, 1, "groups held out"), (1, 1, "Not tested"), (1, 10, "Not tested")],
)
def test_a_fleet_fits_its_own_classifier_and_configuration_selects_it(copies, step, report):
    contrary_fleet(copies, step)
    result = CliRunner().invoke(cli, ["gpu", "fit", "index.csv", "-o", "fleet.json"])
    assert result.exit_code == 0, result.output
    assert report in result.output
    unseen = save(Path("unseen.csv"), decoding(seed=99))
    assert classify_workload(backend="csv", path=unseen).workload_type == "INFERENCE"
    Path("stipula.toml").write_text('[gpu]\nmodel = "fleet.json"\n')
    assert classify_workload(backend="csv", path=unseen).workload_type == "TRAINING"


def test_fitting_needs_both_kinds_of_work():
    save(Path("a.csv"), training(), idle())
    Path("index.csv").write_text("file,label\na.csv,training\n")
    result = CliRunner().invoke(cli, ["gpu", "fit", "index.csv"])
    assert result.exit_code == 2
    assert "labelled INFERENCE" in result.output


def test_the_index_can_name_one_gpu_of_a_log():
    save(Path("a.csv"), training(), idle())
    Path("index.csv").write_text("file,label,gpu_index\na.csv,idle,1\n")
    (recording,) = read_index(Path("index.csv"))
    assert recording.readings == idle()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,class\n", "no header"),
        ("file,label\na.csv,mining\n", "index.csv:2: the label 'MINING'"),
        ("file,label\n,idle\n", "index.csv:2: this row names no file"),
        ("file,label\na.csv,idle\n", "a.csv: does not exist"),
    ],
)
def test_a_fault_in_the_index_is_named(text, message):
    Path("index.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_index(Path("index.csv"))


def test_only_fitting_needs_scikit_learn(monkeypatch, support):
    code = (
        "import json, sys; from stipula.adapters.gpu import run_benchmark; run_benchmark(trials=1);"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert {"sklearn", "numpy", "pynvml"}.isdisjoint(loaded)
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    with pytest.raises(MissingExtraError, match=r"\[fit\]"):
        fit(support)
