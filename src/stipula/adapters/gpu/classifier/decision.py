"""The verdict, with its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from stipula.adapters.gpu.classifier import doubts
from stipula.adapters.gpu.classifier.clues import PROCESS_SIGNAL, Clue, Workload
from stipula.adapters.gpu.classifier.features import summarise
from stipula.adapters.gpu.classifier.measures import (
    BURST_PCT,
    BURST_WATTS,
    LIGHTEST_WORK_PCT,
    Measures,
    measure,
)
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.classifier.signals import RESTING_PCT, SIGNALS
from stipula.adapters.gpu.telemetry.reading import Reading

_KINDS_OF_WORK: tuple[Workload, ...] = ("TRAINING", "INFERENCE")
_LEAST_LEAN = 0.5  # in log-odds
_ENOUGH_WITNESSES = 3
_GLANCE = 0.75
_CORROBORATED = 0.85  # assumed: no labelled trace holds command lines


@dataclass(frozen=True)
class Verdict:
    """A class, or UNKNOWN with its cause first in `evidence` and remedies in `would_help`."""

    workload: Workload
    confidence: float
    evidence: Sequence[Clue]
    would_help: Sequence[str] = ()
    disputed: Workload | None = None
    """What the telemetry alone would have answered, where only a command line denies it."""
    is_at_work: bool = False
    """Also where the kind of work is unknown."""
    features: Mapping[str, float] = field(default_factory=dict)

    @property
    def reasons(self) -> list[str]:
        remedies = [f"what would help: {remedy}" for remedy in self.would_help]
        return [clue.detail for clue in self.evidence] + remedies


def classify(readings: Sequence[Reading], parameters: Parameters) -> Verdict:
    measures = measure(readings)
    verdict = decide(measures, parameters)
    features = {**summarise(readings), **(measures.signals if measures else {})}
    rounded = {name: round(float(value), 4) + 0.0 for name, value in features.items()}  # no -0.0
    return replace(verdict, confidence=round(verdict.confidence, 4), features=rounded)


def decide(measures: Measures | None, parameters: Parameters) -> Verdict:
    if measures is None:
        return _unknown("utilisation is missing from every reading", [], "utilization.gpu")
    if doubt := doubts.doubt_about(measures, parameters.working_watts):
        verdict = _unknown(doubt.reason, measures.clues, doubt.remedy)
    elif measures.is_idle:
        verdict = _idle(measures, parameters)
    else:
        verdict = _work(measures, parameters)
    is_at_work = not measures.is_idle and measures.peak_utilization >= LIGHTEST_WORK_PCT
    verdict = replace(verdict, is_at_work=is_at_work)
    if measures.busy_stretches in (0, measures.stretches):
        return verdict
    extent = f"at work in {measures.busy_stretches} of {measures.stretches} stretches of the log"
    return replace(verdict, evidence=[*verdict.evidence, Clue("extent", "UNKNOWN", extent)])


def _unknown(cause: str, evidence: Sequence[Clue], *remedies: str) -> Verdict:
    return Verdict("UNKNOWN", 0.0, [Clue("doubt", "UNKNOWN", cause, True), *evidence], remedies)


def _idle(measures: Measures, parameters: Parameters) -> Verdict:
    detail = f"mean utilisation {measures.mean_utilization:.1f}% <= idle threshold {RESTING_PCT:g}%"
    evidence = [Clue("utilization", "IDLE", detail, True)]
    if not measures.busy_stretches:
        calm = f"no burst of utilisation >= {BURST_PCT:g}% that drew {BURST_WATTS:g} W more"
        evidence.append(Clue("bursts", "IDLE", calm, True))
    for clue in (clue for clue in measures.clues if clue.signal == PROCESS_SIGNAL):
        remark = "the telemetry disagrees" if clue.supports == "TRAINING" else "it is waiting"
        evidence.append(replace(clue, detail=f"{clue.detail}; {remark}"))
    confidence = parameters.idle_confidence * (1 - measures.busy_stretches / measures.stretches)
    if measures.seconds < doubts.SHORTEST_SECONDS:
        pause = f"readings span under {doubts.SHORTEST_SECONDS:g} s"
        evidence.append(Clue("extent", "UNKNOWN", f"{pause}: this may be a pause between requests"))
        confidence = min(confidence, _GLANCE)
    return Verdict("IDLE", confidence, evidence)


def _work(measures: Measures, parameters: Parameters) -> Verdict:
    scorer = parameters.scorer_for(measures.view)
    votes = scorer.votes(measures.signals) if scorer else {}
    if scorer is None or not votes:
        return _by_clues(measures, 0.0, [], _no_signal(measures))
    score = scorer.score(measures.signals)
    workload = _side(score)
    scored = [
        _vote(name, measures.signals[name], scorer.terms[name].threshold, vote)
        for name, vote in sorted(votes.items(), key=lambda item: -abs(item[1]))
    ]
    band = scorer.bands.get(workload)
    if band is None or abs(score) < band.margin:
        needed = f"needs {band.margin:.2f}" if band else "is never reliable in such a log"
        cause = f"the signals lean to {workload.lower()} by {abs(score):.2f}, which {needed}"
        return _by_clues(measures, score, scored, f"at work, but {cause}")
    if workload == "TRAINING" and measures.median_utilization < parameters.lightest_training:
        cause = f"utilisation stays near {measures.median_utilization:.0f}%: a job that waits"
        return _by_clues(measures, score, scored, f"{cause} for its host, which serving may do too")
    if workload == "INFERENCE" and score - votes.get("util_wobble_pct", 0) >= 0:
        cause = (
            "at work, and only its steady utilisation suggests serving: training can be as steady"
        )
        return _by_clues(measures, score, scored, cause)
    detail = f"score {score:+.2f} is past the margin of {band.margin:.2f} for {workload.lower()}"
    evidence = [*scored, Clue("score", workload, detail), *measures.clues]
    against = [c for c in measures.clues if c.supports not in (workload, "UNKNOWN")]
    if not against:
        return Verdict(workload, band.confidence(score), _deciding(evidence, workload))
    cause = f"{against[0].detail}; the telemetry disagrees, and scores as {workload.lower()}"
    if all(clue.signal == PROCESS_SIGNAL for clue in against):
        verdict = _unknown(f"{cause}. A name can be forged", evidence, "a look at the processes")
        return replace(verdict, disputed=workload)
    cause = f"the signals score as {workload.lower()}, but {against[-1].detail}"
    return _unknown(cause, evidence, *_remedies(measures))


def _by_clues(measures: Measures, score: float, scored: list[Clue], cause: str) -> Verdict:
    """Clues answer together, if none dissents. A command line counts twice, but never alone."""
    evidence = [*measures.clues, *scored]
    sides = {clue.supports for clue in measures.clues}.intersection(_KINDS_OF_WORK)
    if len(sides) == 1:
        (workload,) = sides
        witnesses = sum(
            2 if clue.signal == PROCESS_SIGNAL else 1
            for clue in measures.clues
            if clue.supports == workload
        )
        if abs(score) >= _LEAST_LEAN:
            witnesses += 1 if _side(score) == workload else -1
        if witnesses >= _ENOUGH_WITNESSES:
            return Verdict(workload, _CORROBORATED, _deciding(evidence, workload))
    leanings = sides | ({_side(score)} if abs(score) >= _LEAST_LEAN else set())
    if len(leanings) > 1 and (named := _named(measures)) in _KINDS_OF_WORK:
        cause += f"; the command lines suggest {named.lower()}, and the telemetry disagrees"
    return _unknown(cause, evidence, *_remedies(measures))


def _named(measures: Measures) -> Workload | None:
    return next((c.supports for c in measures.clues if c.signal == PROCESS_SIGNAL), None)


def _no_signal(measures: Measures) -> str:
    if not measures.view.signals:
        return "utilisation stays near 100%, as in both kinds of work, and power shows too little"
    return "at work, but no signal that was fitted could be measured"


def _remedies(measures: Measures) -> list[str]:
    signals = {clue.signal for clue in measures.clues}
    lacking = {
        doubts.LONGER: measures.view.is_brief,
        "power.draw, with its decimals": measures.view.power != "fine",
        doubts.PROCESSES: PROCESS_SIGNAL not in signals,
        "utilization.memory and memory.used": not {"memory_bandwidth", "memory_course"} <= signals,
        doubts.OWN_FIT: True,
    }
    return [remedy for remedy, is_lacking in lacking.items() if is_lacking]


def _deciding(evidence: list[Clue], workload: Workload) -> list[Clue]:
    return [replace(clue, decided=clue.supports == workload) for clue in evidence]


def _side(score: float) -> Workload:
    return "TRAINING" if score > 0 else "INFERENCE"


def _vote(name: str, value: float, threshold: float, vote: float) -> Clue:
    signal = SIGNALS[name]
    comparison = f"{'>' if value > threshold else '<='} threshold {threshold:.3g}{signal.unit}"
    measured = f"{signal.title} {value:.3g}{signal.unit} {comparison}"
    if not round(vote, 2):
        return Clue(name, "UNKNOWN", f"{measured}: no weight")
    return Clue(name, _side(vote), f"{measured}: {vote:+.2f}, toward {_side(vote).lower()}")
