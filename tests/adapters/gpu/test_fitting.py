import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.evidence.verdict import Verdict
from stipula.adapters.gpu.fitted.corpus import cut_windows, read_index
from stipula.adapters.gpu.fitted.evaluation import Answer, score_class
from stipula.adapters.gpu.fitted.fitting import fit
from stipula.adapters.gpu.fitted.folds import UNITS, make_folds
from stipula.cli import cli
from stipula.errors import InputError, MissingExtraError
from tests.adapters.gpu.traces import decoding, idle, save, training


@pytest.fixture(scope="module")
def public(shared_data):
    return cut_windows(read_index(shared_data / "gpu" / "traces" / "index.csv"))


def test_the_scores_count_wrong_and_overconfident_answers():
    answers = [
        Answer("TRAINING", Verdict("TRAINING", 0.95, [])),
        Answer("IDLE", Verdict("TRAINING", 0.95, [])),
        Answer("TRAINING", Verdict("UNKNOWN", 0, [])),
    ]
    scores = score_class(answers, "TRAINING")
    assert (scores.windows, scores.answered, scores.answers, scores.right) == (2, 1, 2, 1)
    assert scores.calibration_error == pytest.approx(0.45)


@pytest.mark.parametrize("unit", UNITS)
def test_each_window_is_tested_once_and_never_beside_its_kin(public, unit):
    tested = []
    public = [window for window in public if window.is_usual]
    for rest, held in make_folds(public, unit):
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
    assert classify_workload(backend="csv", path=unseen).workload_type == "UNKNOWN"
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


def test_only_fitting_needs_scikit_learn(monkeypatch):
    code = (
        "import json, sys; from stipula.adapters.gpu import run_benchmark; run_benchmark(trials=1);"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert {"sklearn", "numpy", "pynvml"}.isdisjoint(loaded)
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    contrary_fleet(copies=1, step=1)
    with pytest.raises(MissingExtraError, match=r"\[fit\]"):
        fit(cut_windows(read_index(Path("index.csv"))))
