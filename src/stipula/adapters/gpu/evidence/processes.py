"""Names the work on a GPU from what its processes were seen to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from stipula.adapters.gpu.evidence.history import ProcessHistory
from stipula.adapters.gpu.evidence.load import LONGER, OWN_FIT
from stipula.adapters.gpu.evidence.verdict import Clue, Verdict, Workload

# These rank the kinds of evidence. They are reasoned, not measured.
_STRONG = 0.95
_GOOD = 0.9
_FAIR = 0.75

_FEWEST_INTERVALS = 2
_WAITING_CORES = 0.002  # A process that launches kernels takes more than this.
_SAVING_CORES = 0.1
_SAVING_MB = 1.0  # a second; logs are written far more slowly

_HOST_PIDS = "running on the GPU's Linux host as root, or in a container with --pid=host"
_SAME_USER = "running as root or as the process's user; in a container, with SYS_PTRACE"


@dataclass(frozen=True)
class _Finding:
    """What one process was doing. If that is unknown, `remedy` says what would tell."""

    clue: Clue
    confidence: float = 0.0
    remedy: str | None = None
    suspected: Workload | None = None


def judge_work(processes: Sequence[ProcessHistory]) -> Verdict:
    """Answer for a GPU at work.

    One process that trains is enough for TRAINING. INFERENCE says that none does, so it takes an
    account of every process.
    """
    findings = [_examine(process) for process in processes]
    training = [finding for finding in findings if finding.clue.supports == "TRAINING"]
    if training:
        return _name("TRAINING", max(finding.confidence for finding in training), findings)

    doubts = [finding for finding in findings if finding.remedy is not None]
    if doubts:
        # A suspicion of training matters most, so it comes first.
        cause = max(doubts, key=lambda finding: finding.suspected is not None)
        others = [finding.clue for finding in findings if finding is not cause]
        remedies = [finding.remedy for finding in doubts if finding.remedy]
        verdict = Verdict.unknown(cause.clue.detail, remedies, others)
        return replace(verdict, suspected=cause.suspected)

    serving = [finding for finding in findings if finding.clue.supports == "INFERENCE"]
    if serving:
        return _name("INFERENCE", min(finding.confidence for finding in serving), findings)
    cause_text = "the GPU is at work, but no process that can be seen on it is"
    return Verdict.unknown(cause_text, [_HOST_PIDS], [finding.clue for finding in findings])


def find_pause(processes: Sequence[ProcessHistory]) -> Verdict | None:
    """Answer for a GPU at rest whose job is only pausing. Return None if no process shows that."""
    for process in processes:
        if process.backward_intervals:
            continue  # It trains on another GPU, and holds no more than a context on this one.
        if process.written_mb >= _SAVING_MB:
            activity = f"writes {process.written_mb:.0f} MB/s, as when it saves a checkpoint"
        elif process.autograd == "present" and process.cores >= _SAVING_CORES:
            activity = "is busy after earlier backward passes, as when it saves a checkpoint"
        elif process.has_steady_requests():
            activity = f"accepts {process.connections:.0f} connections a second"
        else:
            continue
        return Verdict.unknown(f"the GPU rests, but {process.name} {activity}", [LONGER])
    return None


def _name(workload: Workload, confidence: float, findings: list[_Finding]) -> Verdict:
    clues = [finding.clue for finding in findings]
    deciding = [replace(clue, decided=True) for clue in clues if clue.supports == workload]
    others = [clue for clue in clues if clue.supports != workload]
    return Verdict(workload, confidence, [*deciding, *others], is_direct=True)


def _doubt(signal: str, detail: str, remedy: str) -> _Finding:
    return _Finding(Clue(signal, "UNKNOWN", detail), remedy=remedy)


def _examine(process: ProcessHistory) -> _Finding:
    if process.access == "none":
        return _doubt("access", f"{process.name} is hidden from this one, or has ended", _HOST_PIDS)
    if len(process.intervals) < _FEWEST_INTERVALS:
        return _doubt("extent", f"{process.name} was seen too briefly", LONGER)
    if process.backward_intervals:
        return _examine_backward_passes(process)
    if process.access == "threads":
        return _doubt("access", f"{process.name} may not be read by this user", _SAME_USER)
    if process.cores < _WAITING_CORES:
        return _Finding(Clue("activity", "UNKNOWN", f"{process.name} only waits"))
    return _examine_runtimes(process)


def _examine_backward_passes(process: ProcessHistory) -> _Finding:
    backward = process.backward_intervals
    seen = (
        f"{process.name} ran backward passes in {len(backward)} "
        f"of {len(process.intervals)} intervals"
    )
    if not process.has_steady_backward_passes():
        return _doubt("backward_passes", f"{seen}, which is too seldom for training", LONGER)

    # Threads go by CUDA's numbers for the devices, so only their count can be matched to NVML's.
    on_every_gpu = [each.sample.backward_gpus >= each.sample.working_gpus for each in backward]
    if fmean(on_every_gpu) < 0.5:
        detail = f"{seen}, but on only some of the GPUs that it keeps busy"
        finding = _doubt("backward_passes", detail, "one process for each GPU")
        return replace(finding, suspected="TRAINING")
    if process.has_steady_requests():
        detail = f"{seen}; it also accepts requests, and some kinds of inference take gradients"
        return _Finding(Clue("backward_passes", "TRAINING", detail), _FAIR)
    return _Finding(Clue("backward_passes", "TRAINING", seen), _STRONG)


def _examine_runtimes(process: ProcessHistory) -> _Finding:
    """Judge a busy process that showed no backward pass, by whether it would have shown one."""
    purposes = {runtime.purpose for runtime in process.runtimes}
    frameworks = {runtime.name for runtime in process.runtimes if runtime.purpose == "either"}
    if "training" in purposes:
        return _Finding(Clue("runtime", "TRAINING", f"{process.name} is busy"), _GOOD)
    if process.autograd == "present" and process.written_mb >= _SAVING_MB:
        detail = (
            f"{process.name} writes {process.written_mb:.0f} MB/s after earlier backward passes"
        )
        return _doubt("activity", f"{detail}, as when it saves a checkpoint", LONGER)
    if frameworks == {"pytorch"} and process.autograd != "unknown":
        return _examine_silent_pytorch(process)

    # An engine may load a framework to run its models, and a trainer may load an engine to sample.
    if "inference" in purposes and (process.is_listening or not frameworks):
        detail = f"{process.name} is a busy inference engine{_describe_requests(process)}"
        return _Finding(Clue("runtime", "INFERENCE", detail), _GOOD)
    if frameworks and process.has_steady_requests():
        detail = f"{process.name} would not show backward passes, but is busy"
        detail += _describe_requests(process)
        return _Finding(Clue("requests", "INFERENCE", detail), _FAIR)

    if frameworks == {"pytorch"}:
        detail = f"{process.name} is busy, but its release may not show backward passes"
        return _doubt("runtime", detail, "PyTorch 2.3 or later, installed as a Python package")
    if frameworks:
        detail = f"{process.name} is busy, in a framework that does not show backward passes"
        return _doubt("runtime", detail, OWN_FIT)
    return _doubt("runtime", f"{process.name} is busy, and has loaded no known framework", OWN_FIT)


def _examine_silent_pytorch(process: ProcessHistory) -> _Finding:
    requests = _describe_requests(process)
    if process.autograd == "absent":
        detail = f"{process.name} is busy and has never run a backward pass{requests}"
        return _Finding(Clue("backward_passes", "INFERENCE", detail), _STRONG)
    detail = (
        f"{process.name} is busy and its backward passes have stopped{requests}; validation looks "
        "the same, and so do training steps that are replayed as a CUDA graph"
    )
    return _Finding(Clue("backward_passes", "INFERENCE", detail), _FAIR)


def _describe_requests(process: ProcessHistory) -> str:
    if process.connections:
        return f", and it accepts {process.connections:.1f} connections a second"
    if process.is_listening:
        return ", and it listens on a port"
    return ""
