"""`stipula test`."""

import os
import re
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stipula.cli._options import wants_color
from stipula.cli._server import ServerCommand, print_warning, server_options

if TYPE_CHECKING:
    from stipula.adapters.workbench import Suite
    from stipula.connections.server import Server

_FILE = click.Path(dir_okay=False, path_type=Path)
_COLORS = {"passed": "green", "failed": "red", "error": "red", "skipped": "yellow"}
_STATUS = re.compile(f"^({'|'.join(_COLORS)})", re.IGNORECASE | re.MULTILINE)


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
    "--case", "cases", metavar="ID", multiple=True, help="Run this test case. Repeatable."
)
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Run those with this tag.")
@click.option("--confirm", is_flag=True, help="Also call tools that are not annotated read-only.")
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
@click.option("--probe", is_flag=True, help="Derive the test cases from the server named below.")
@server_options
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
    server: "Server | None",
    timeout: float | None,
) -> None:
    """Test what an MCP server does, with a SUITE or by probing it."""
    if trace and suite_file is None and not probe:  # in `--trace SUITE`, the option has no value
        suite_file, trace = Path(trace), ""
    _protect(suite_file, save, trace)
    if probe and (suite_file or confirm or server is None):
        raise click.UsageError("--probe takes `-- COMMAND` or --url, and no SUITE or --confirm")
    if not probe and (suite_file is None or server or timeout):
        raise click.UsageError("name a SUITE, which holds its servers and timeouts, or use --probe")

    from stipula.adapters import workbench
    from stipula.adapters.workbench.engine import new_request
    from stipula.adapters.workbench.stored import save_trace
    from stipula.cli._running import run_interruptibly

    request = new_request(key, "--confirm" if confirm else None, concurrency, fail_fast)
    earlier = workbench.load_run(baseline) if baseline else None
    suite, tags = _suite(suite_file, server), _decoded(tags)
    for warning in suite.unknown_tags(tags):
        print_warning(warning)
    suite = suite.select(cases=_decoded(cases), tags=tags)
    bench = workbench.Workbench.beside(suite) if key else workbench.Workbench()
    events: list[Any] = []
    on_event = None if trace is None else events.append
    start = partial(bench.run, suite, request, baseline=earlier, on_event=on_event)
    with redirect_stdout(sys.stderr):  # a server in this process may print
        run = run_interruptibly(start, len(suite.test_cases))
    comparison = workbench.compare_runs(earlier, run) if earlier else None
    _print(workbench.render_run(run, output_format, comparison), output_format == "text")
    if save:
        workbench.save_run(save, run)
    if trace is not None and events:
        click.echo(f"The protocol events are in {save_trace(run, events, trace)}", err=True)
    click.get_current_context().exit(int(workbench.has_failed(run, comparison)))


def _protect(suite_file: Path | None, *outputs: Path | str | None) -> None:
    if suite_file and any(Path(each).resolve() == suite_file.resolve() for each in outputs if each):
        raise click.UsageError("--save and --trace must not name the suite itself")


def _suite(path: Path | None, server: "Server | None") -> "Suite":
    from stipula.adapters.workbench import load_suite, probe_suite
    from stipula.connections.mcp.connecting import run_blocking

    if path is not None:
        return load_suite(path)
    assert server is not None
    return run_blocking(probe_suite(server))


def _decoded(arguments: tuple[str, ...]) -> tuple[str, ...]:
    """In an ASCII locale, Python leaves the UTF-8 of an argument undecoded."""
    return tuple(os.fsencode(each).decode(errors="replace") for each in arguments)


def _print(report: str, is_text: bool) -> None:
    if color := is_text and wants_color():
        report = _STATUS.sub(lambda word: click.style(word[0], _COLORS[word[0].lower()]), report)
    click.echo(report, nl=False, color=color)
