"""`stipula accept` lets findings pass."""

from pathlib import Path
from typing import Literal

import click

from stipula.cli._options import calls_option, direction_option, strict_option
from stipula.cli._project import project_option
from stipula.cli._server import print_warning
from stipula.cli.check import against_option


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", required=True, metavar="TEXT", help="Why this break is intended.")
@against_option
@direction_option
@strict_option
@calls_option
@project_option
def command(
    ids: tuple[str, ...],
    reason: str,
    against: str | None,
    direction: Literal["input", "output", "both"] | None,
    strict: bool,
    calls: tuple[Path, ...],
    project: Path | None,
) -> None:
    """Let causes or findings pass, and record why in a file to commit."""
    from stipula.documents.files import DISK
    from stipula.project.accept import accept
    from stipula.project.comparison import CompareOptions
    from stipula.project.config import require_project
    from stipula.render.escape import terminal_text

    options = CompareOptions(direction, strict, calls=calls)
    accepted = accept(
        require_project(project), ids, reason, options, against=against, warn=print_warning
    )
    for what, file in accepted:
        label = what.id
        if len(what.findings) > 1:
            label += f" ({len(what.findings):,} findings)"
        click.echo(f"Accepted {label} in {DISK.name(file)}: {terminal_text(what.message)}")
