"""`stipula gpu`: classify, watch, record and fit."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from stipula.adapters.gpu.telemetry.reading import Sampling

_Function = TypeVar("_Function", bound=Callable[..., Any])
_FILE = click.Path(dir_okay=False, path_type=Path)
_WORKLOAD = click.Choice(["training", "inference", "idle"], case_sensitive=False)
_CLASSIFY_SAMPLES = 30

_log = click.argument("path", metavar="[LOG]", type=_FILE, required=False)
_model = click.option("--model", type=_FILE, help="A classifier from `stipula gpu fit`.")
_audit_log = click.option("--audit-log", type=_FILE, help="Append to this hash-chained log.")


def _sampling_options(function: _Function) -> _Function:
    options = [
        click.option("--backend", help="nvml, synthetic or csv.  [default: nvml; csv with a LOG]"),
        click.option("--gpu", "gpus", type=int, multiple=True, help="An index.  [default: all]"),
        click.option("--samples", type=int, help="Stop after this many readings of each GPU."),
        click.option("--interval", default=1.0, show_default=True, help="Seconds between them."),
        click.option("--profile", type=_WORKLOAD, default="training", help="What to imitate."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _sampling(
    backend: str | None, gpus: tuple[int, ...], path: Path | None = None, **options: Any
) -> "Sampling":
    from stipula.adapters.gpu.telemetry.reading import Sampling

    backend = backend or ("csv" if path else "nvml")
    return Sampling(backend, tuple(sorted(set(gpus))), path=path, **options)


@click.group()
def command() -> None:
    """Tell from telemetry whether GPUs are training, serving or idle."""


@command.command()
@_log
@_sampling_options
@_model
@_audit_log
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def classify(model: Path | None, audit_log: Path | None, style: str, **options: Any) -> None:
    """Classify each GPU over 30 readings, or over a whole LOG of nvidia-smi.

    JSON is one result of classify_workload on a line for each GPU.
    """
    from stipula.adapters.gpu.classifier.parameters import configured_parameters
    from stipula.adapters.gpu.observation import observe

    if options["samples"] is None and options["path"] is None:
        options["samples"] = _CLASSIFY_SAMPLES
    for observation in observe(_sampling(**options), configured_parameters(Path.cwd(), model)):
        seen = observation.logged(audit_log) if audit_log else observation
        click.echo(seen.to_result().model_dump_json() if style == "json" else seen.describe())


@command.command()
@_log
@_sampling_options
@_model
@_audit_log
@click.option("--expect", type=_WORKLOAD, multiple=True, help="An allowed class; may be repeated.")
@click.option(
    "--sustain",
    type=click.FloatRange(min=0),
    default=60,
    show_default=True,
    help="Seconds that another class must last to be a mismatch.",
)
@click.option(
    "--window",
    type=click.FloatRange(5, 3600),
    default=30,
    show_default=True,
    help="Seconds of readings behind each answer.",
)
@click.pass_context
def watch(
    ctx: click.Context,
    /,
    model: Path | None,
    audit_log: Path | None,
    expect: tuple[str, ...],
    sustain: float,
    window: float,
    **options: Any,
) -> None:
    """Report each change of class, live or replayed from a LOG. Exits 1 on a mismatch."""
    from stipula.adapters.gpu.classifier.parameters import configured_parameters
    from stipula.adapters.gpu.watch import WatchRules, watch

    rules = WatchRules(window, frozenset(map(str.upper, expect)), sustain)
    if not watch(_sampling(**options), rules, configured_parameters(Path.cwd(), model), audit_log):
        ctx.exit(1)


@command.command()
@click.argument("file", type=_FILE)
@_sampling_options
def record(file: Path, **options: Any) -> None:
    """Save readings to a new CSV FILE, until Ctrl-C or --samples."""
    from stipula.adapters.gpu.recording import record

    click.echo(f"Recorded {record(_sampling(**options), file)} readings in {file}")


@command.command()
@click.argument("index", type=_FILE)
@click.option("-o", "--output", type=_FILE, default="gpu-classifier.json", show_default=True)
def fit(index: Path, output: Path) -> None:
    """Fit a classifier on labelled recordings, and score it with data held out.

    INDEX is a CSV file with the columns file and label, and optionally group, source and gpu_index.
    """
    from stipula.adapters.gpu.classifier import corpus, evaluation, fitting, parameters

    windows = corpus.cut_windows(corpus.read_index(index))
    parameters.write_parameters(output, fitting.fit(windows))
    click.echo(evaluation.held_out_table(windows))
    click.echo(f"Wrote {output}. Select it with --model, or as model under [gpu] in stipula.toml.")
