"""`stipula gpu` classifies, watches and records GPUs, and fits classifiers."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stipula.cli._server import print_warning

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
    """Add the options that say where readings come from, and how many to take."""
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


def _make_sampling(
    backend: str | None, gpus: tuple[int, ...], path: Path | None = None, **options: Any
) -> "Sampling":
    from stipula.adapters.gpu.telemetry.reading import Sampling

    if backend is None:
        backend = "csv" if path else "nvml"
    return Sampling(backend, tuple(sorted(set(gpus))), path=path, warn=print_warning, **options)


@click.group()
def command() -> None:
    """Tell whether GPUs are training, serving or idle."""


@command.command()
@_log
@_sampling_options
@_model
@_audit_log
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def classify(model: Path | None, audit_log: Path | None, style: str, **options: Any) -> None:
    """Classify each GPU over 30 readings, or over a whole LOG.

    A LOG comes from `stipula gpu record`, nvidia-smi or dcgmi. JSON is one result of
    classify_workload on a line for each GPU.
    """
    from stipula.adapters.gpu.fitted.parameters import load_configured
    from stipula.adapters.gpu.observation import observe

    if options["samples"] is None and options["path"] is None:
        options["samples"] = _CLASSIFY_SAMPLES
    for observation in observe(_make_sampling(**options), load_configured(Path.cwd(), model)):
        if audit_log is not None:
            observation = observation.append_to(audit_log)
        if style == "json":
            click.echo(observation.to_result().model_dump_json())
        else:
            click.echo(observation.describe())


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
@click.option("--fail-on-change", is_flag=True, help="Exit 1 when a GPU's behaviour changes.")
@click.pass_context
def watch(
    ctx: click.Context,
    /,
    model: Path | None,
    audit_log: Path | None,
    expect: tuple[str, ...],
    sustain: float,
    window: float,
    fail_on_change: bool,
    **options: Any,
) -> None:
    """Report each change of class or of behaviour, live or replayed from a LOG.

    Exits 1 on a mismatch with --expect.
    """
    from stipula.adapters.gpu.fitted.parameters import load_configured
    from stipula.adapters.gpu.watch.events import WatchRules
    from stipula.adapters.gpu.watch.session import watch

    expected = frozenset(name.upper() for name in expect)
    rules = WatchRules(window, expected, sustain, fail_on_change)
    if not watch(_make_sampling(**options), rules, load_configured(Path.cwd(), model), audit_log):
        ctx.exit(1)


@command.command()
@click.argument("file", type=_FILE)
@_sampling_options
def record(file: Path, **options: Any) -> None:
    """Save readings, and what the processes do, to a new CSV FILE, until Ctrl-C or --samples."""
    from stipula.adapters.gpu.recording import record

    rows = record(_make_sampling(**options), file)
    click.echo(f"Recorded {rows} readings in {file}")


@command.command()
@click.argument("index", type=_FILE)
@click.option("-o", "--output", type=_FILE, default="gpu-classifier.json", show_default=True)
def fit(index: Path, output: Path) -> None:
    """Fit a classifier on labelled recordings, and score it with data held out.

    INDEX is a CSV file with the columns file and label, and optionally group, source and gpu_index.
    """
    from stipula.adapters.gpu.fitted import corpus, evaluation, fitting, parameters

    windows = corpus.cut_windows(corpus.read_index(index))
    parameters.write_parameters(output, fitting.fit(windows))
    click.echo(evaluation.report_held_out(windows))
    click.echo(f"Wrote {output}. Select it with --model, or as model under [gpu] in stipula.toml.")
