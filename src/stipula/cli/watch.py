"""`stipula watch` reports what other people's servers have changed."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import click

from stipula.cli._options import (
    CallsCommand,
    all_option,
    calls_option,
    fail_on_option,
    format_option,
    print_report,
)
from stipula.cli._server import print_warning, timeout_option
from stipula.errors import StipulaError

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

history_option = click.option(
    "--history",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the versions of watched servers lie.  [default: .stipula-watch]",
)


def _parse_seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", text.strip().lower())
    if not found or not float(found[1]):
        raise ValueError("give a time such as 90s, 15m, 6h or 1d")
    return float(found[1]) * _UNITS[found[2]]


@click.command(cls=CallsCommand)
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--server", "names", metavar="NAME", multiple=True, help="Only this one. Repeatable.")
@click.option("--accept", is_flag=True, help="First accept the versions that were last reported.")
@click.option(
    "--every", type=_parse_seconds, metavar="TIME", help="Keep watching, as in 15m or 6h."
)
@history_option
@click.option(
    "--ignore",
    metavar="POINTER",
    multiple=True,
    help="A part that may change, such as /resources. Repeatable.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=32,
    show_default=True,
    help="How many servers are asked at once.",
)
@timeout_option
@calls_option
@format_option
@all_option
@fail_on_option
def command(
    file: Path | None,
    names: tuple[str, ...],
    accept: bool,
    every: float | None,
    history: Path | None,
    ignore: tuple[str, ...],
    jobs: int,
    timeout: float | None,
    calls: tuple[Path, ...],
    output_format: str,
    show_all: bool,
    fail_on: str,
) -> None:
    """Report what changed in MCP servers since you last accepted them.

    FILE is a client's list of servers, such as .mcp.json, .vscode/mcp.json or ~/.codex/config.toml.
    Those that you have switched off are not started. Without FILE, the servers of the project's
    contracts are watched.
    """
    from stipula.project.config import require_project
    from stipula.watch.archive import find_default_archive
    from stipula.watch.polling import watch
    from stipula.watch.targets import list_servers_in_file, list_servers_in_project

    if accept and every:
        raise click.UsageError("--accept is for one run: with --every, it would accept unread")
    for pointer in ignore:
        if not pointer.startswith("/"):
            raise click.UsageError(f"--ignore takes a JSON Pointer, as in /{pointer}")
    # A report tells how to accept a version, by a command that finds the same history.
    words = ["stipula", "watch"]
    if file:
        words.append(str(file))
    if history:
        words += ["--history", str(history)]
    words += [f"--ignore={pointer}" for pointer in ignore]

    def run_pass() -> dict[str, Any]:
        if file:
            servers = list_servers_in_file(file, names, print_warning)
        else:
            servers = list_servers_in_project(require_project(), names)
        return watch(
            [server.with_options(ignore, calls, timeout) for server in servers],
            history or find_default_archive(),
            accept=accept,
            fail_on=fail_on,
            jobs=jobs,
            warn=print_warning,
            accept_command=lambda name: shlex.join([*words, "--accept", f"--server={name}"]),
        )

    show = partial(print_report, output_format=output_format, fail_on=fail_on, show_all=show_all)
    started = monotonic()
    report = run_pass()
    show(report)
    while every:
        sleep(max(0, started + every - monotonic()))
        started = monotonic()
        report = _repeat(run_pass, report, show)
    if not report["passed"]:
        click.get_current_context().exit(1)


def _repeat(
    run_pass: Callable[[], dict[str, Any]], last: dict[str, Any], show: Callable[[Any], None]
) -> dict[str, Any]:
    """Run another pass, and show its report only if a version has changed since `last`.

    A file that is half edited costs this one pass, and does not end the watch.
    """
    try:
        report = run_pass()
    except StipulaError as error:
        print_warning(str(error))
        return last
    if _list_versions(report) != _list_versions(last):
        show(report)
    return report


def _list_versions(report: dict[str, Any]) -> list[object]:
    return [(one["name"], one["version"], one["accepted"]) for one in report["servers"]]
