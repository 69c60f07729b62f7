"""`stipula test`."""

import asyncio
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli._options import wants_color
from stipula.cli._server import ServerCommand, print_warning, server_table_options

if TYPE_CHECKING:
    from stipula.cli._running import OnProgress

_FILE = click.Path(dir_okay=False, path_type=Path)
_COLORS = {"passed": "green", "failed": "red", "error": "red", "skipped": "yellow"}
_STATUS = re.compile(f"^({'|'.join(_COLORS)})", re.IGNORECASE | re.MULTILINE)

_Start = Callable[["OnProgress", asyncio.Event], Awaitable[Any]]


@dataclass(frozen=True)
class _Choices:
    """The options that a suite and a probe share."""

    request: Any
    """The engine's `SuiteRunRequest`."""
    has_key: bool
    cases: tuple[str, ...]
    tags: tuple[str, ...]
    baseline: Any
    """The earlier `EvaluationRun`, if there is one."""
    on_event: Callable[[Any], None] | None


@click.command("test", cls=ServerCommand)
@click.argument("suite_file", metavar="[SUITE]", type=_FILE, required=False)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown", "junit", "html"], case_sensitive=False),
    default="text",
    show_default=True,
    help="How to print the run.",
)
@click.option(
    "--case",
    "cases",
    metavar="ID",
    multiple=True,
    help="Run this test case, or probe this operation. Repeatable.",
)
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Run those with this tag.")
@click.option(
    "--confirm",
    is_flag=True,
    help="Also send unsafe HTTP methods, and call a suite's tools that are not read-only.",
)
@click.option(
    "--concurrency", type=click.IntRange(1, 50), default=1, help="Calls in flight at once."
)
@click.option("--fail-fast", is_flag=True, help="Start no test case after one has failed.")
@click.option("--baseline", type=_FILE, help="A saved run: fail only on what has got worse.")
@click.option("--save", type=_FILE, help="Also write the run to this file, as JSON.")
@click.option(
    "--trace",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Keep the run with its protocol events, by default in .stipula/traces.",
)
@click.option(
    "--idempotency-key",
    "key",
    metavar="KEY",
    help="If this key has had a run, print that and call nothing. 8 to 256 characters.",
)
@click.option(
    "--probe",
    is_flag=True,
    help="Derive the calls from the contract of the server named below, or of the project's.",
)
@click.option(
    "--contract",
    "source",
    metavar="SOURCE",
    help="Probe against this contract, such as the last release, and not the server's own.",
)
@click.option(
    "--exclude",
    "excluded",
    metavar="NAME",
    multiple=True,
    help="An operation, a tag or a tool that a probe must never call. Repeatable.",
)
@click.option("--app", metavar="MODULE:NAME", help="An ASGI application to probe in this process.")
@click.option("--seed", type=int, help="Varies a probe's calls. The same seed gives the same ones.")
@amendment_options
@server_table_options
def command(
    suite_file: Path | None,
    output_format: str,
    cases: tuple[str, ...],
    tags: tuple[str, ...],
    confirm: bool,
    concurrency: int,
    fail_fast: bool,
    baseline: Path | None,
    save: Path | None,
    trace: str | None,
    key: str | None,
    probe: bool,
    source: str | None,
    excluded: tuple[str, ...],
    app: str | None,
    seed: int | None,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
    table: dict[str, Any],
    timeout: float | None,
) -> None:
    """Test what an MCP server or an HTTP service does, with a SUITE or by probing it."""
    if trace and suite_file is None and not probe:  # In `--trace SUITE`, the option has no value.
        suite_file = Path(trace)
        trace = ""
    _protect(suite_file, save, trace)
    if app:
        table["app"] = app
    if probe and suite_file:
        raise click.UsageError("--probe derives its own test cases, so it takes no SUITE")
    if probe and confirm and "command" in table and not app:
        raise click.UsageError("a probe calls only read-only tools, so it takes no --confirm")
    is_for_probe = table or timeout or source or excluded or seed is not None
    if not probe and (suite_file is None or is_for_probe):
        raise click.UsageError("name a SUITE, which holds its servers and timeouts, or use --probe")
    if source is None:
        refuse_amendments(overlays, pins)

    from stipula.adapters import workbench
    from stipula.adapters.workbench.engine import new_request
    from stipula.adapters.workbench.stored import save_trace
    from stipula.cli._running import run_interruptibly

    events: list[Any] = []
    choices = _Choices(
        request=new_request(key, "--confirm" if confirm else None, concurrency, fail_fast),
        has_key=key is not None,
        cases=_decode(cases),
        tags=_decode(tags),
        baseline=workbench.load_run(baseline) if baseline else None,
        on_event=None if trace is None else events.append,
    )
    if suite_file is None:
        from stipula.cli._probe_targets import find_targets
        from stipula.sources.loading import load

        contract = load(source, overlays=overlays, pins=pins) if source else None
        targets = find_targets(table, contract, source, timeout)
        start = _prepare_probe(targets, seed or 0, _decode(excluded), choices)
    else:
        start = _prepare_suite(suite_file, choices)
    with redirect_stdout(sys.stderr):  # A server in this process may print.
        run = run_interruptibly(start)

    comparison = None
    if choices.baseline is not None:
        comparison = workbench.compare_runs(choices.baseline, run)
    _print(workbench.render_run(run, output_format, comparison), output_format == "text")
    if save:
        workbench.save_run(save, run)
    if trace is not None and events:
        click.echo(f"The protocol events are in {save_trace(run, events, trace)}", err=True)
    click.get_current_context().exit(int(workbench.has_failed(run, comparison)))


def _protect(suite_file: Path | None, *outputs: Path | str | None) -> None:
    for output in outputs:
        if suite_file and output and Path(output).resolve() == suite_file.resolve():
            raise click.UsageError("--save and --trace must not name the suite itself")


def _prepare_suite(path: Path, choices: _Choices) -> _Start:
    from stipula.adapters.workbench import Workbench, load_suite

    suite = load_suite(path)
    for warning in suite.unknown_tags(choices.tags):
        print_warning(warning)
    suite = suite.select(cases=choices.cases, tags=choices.tags)
    workbench = Workbench.beside(suite) if choices.has_key else Workbench()

    async def start(on_progress: "OnProgress", cancel: asyncio.Event) -> Any:
        results = []

        def count(result: object) -> None:
            results.append(result)
            on_progress(len(results), len(suite.test_cases))

        on_progress(0, len(suite.test_cases))
        return await workbench.run(
            suite,
            choices.request,
            baseline=choices.baseline,
            on_result=count,
            on_event=choices.on_event,
            cancel=cancel,
        )

    return start


def _prepare_probe(
    targets: list[Any], seed: int, excluded: tuple[str, ...], choices: _Choices
) -> _Start:
    from stipula.adapters.workbench import Workbench, run_probe
    from stipula.store.folder import STATE_FOLDER

    async def start(on_progress: "OnProgress", cancel: asyncio.Event) -> Any:
        return await run_probe(
            targets,
            choices.request,
            seed=seed,
            cases=choices.cases,
            tags=choices.tags,
            exclude=excluded,
            cancel=cancel,
            on_progress=on_progress,
            on_event=choices.on_event,
            warn=print_warning,
            workbench=Workbench(Path.cwd() / STATE_FOLDER / "keys") if choices.has_key else None,
            baseline=choices.baseline,
        )

    return start


def _decode(arguments: tuple[str, ...]) -> tuple[str, ...]:
    """In an ASCII locale, Python leaves the UTF-8 of an argument undecoded."""
    return tuple(os.fsencode(each).decode(errors="replace") for each in arguments)


def _print(report: str, is_text: bool) -> None:
    color = is_text and wants_color()
    if color:
        report = _STATUS.sub(lambda word: click.style(word[0], _COLORS[word[0].lower()]), report)
    click.echo(report, nl=False, color=color)
