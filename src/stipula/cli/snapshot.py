from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._server import ServerCommand, print_warning, server_options

if TYPE_CHECKING:
    from stipula.endpoints.mcp.server import Server


@click.command(cls=ServerCommand)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. By default the snapshot is printed.",
)
@server_options
def command(output: Path | None, server: "Server | None", timeout: float | None) -> None:
    """Save what a live MCP server offers.

    Name the server by a command after -- or by --url. With neither, the project's snapshots are
    refreshed.
    """
    if server:
        _record(server, output)
    elif output:
        raise click.UsageError("-o needs a server: a command after -- or --url")
    else:
        _refresh(timeout)


def _record(server: "Server", output: Path | None) -> None:
    from stipula.documents.writing import dump_json
    from stipula.endpoints.mcp.snapshots import save_snapshot, snapshot
    from stipula.render.wording import plural

    recorded = snapshot(server, warn=print_warning)
    if output:
        save_snapshot(output, recorded)
        click.echo(f"Saved {plural(len(recorded['tools']), 'tool')} to {output}")
    else:
        click.echo(dump_json(recorded), nl=False)


def _refresh(timeout: float | None) -> None:
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.live import refresh_snapshots

    for path in refresh_snapshots(require_project(), timeout=timeout, warn=print_warning):
        click.echo(f"Saved {DISK.name(path)}")
