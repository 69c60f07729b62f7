"""`stipula snapshot` saves what a live server offers."""

from pathlib import Path
from typing import Any

import click

from stipula.cli._server import ServerCommand, print_warning, server_table_options


@click.command(cls=ServerCommand)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. By default the snapshot is printed.",
)
@click.option("--app", metavar="MODULE:NAME", help="A FastAPI application, in place of a server.")
@server_table_options
def command(
    output: Path | None, app: str | None, table: dict[str, Any], timeout: float | None
) -> None:
    """Save what a live MCP server offers, or the OpenAPI document of a service.

    Name the server by a command after --, by --url or by --app. With none, the project's snapshots
    are refreshed.
    """
    if app:
        table = {**table, "app": app}
    if table:
        _take_snapshot(table, output, timeout)
    elif output:
        raise click.UsageError("-o needs a server: a command after -- or --url")
    else:
        _refresh_project(timeout)


def _take_snapshot(table: dict[str, Any], output: Path | None, timeout: float | None) -> None:
    from stipula.connections.endpoints import endpoint_from_table
    from stipula.connections.mcp.snapshots import save_snapshot
    from stipula.documents.writing import dump_json
    from stipula.render.wording import plural
    from stipula.sources.openapi_versions import is_openapi

    endpoint = endpoint_from_table(table, Path.cwd()).with_timeout(timeout)
    recorded = endpoint.snapshot(print_warning)
    if output:
        save_snapshot(output, recorded)
        saved = "the OpenAPI document"
        if not is_openapi(recorded):
            saved = plural(len(recorded["tools"]), "tool")
        click.echo(f"Saved {saved} to {output}")
    else:
        click.echo(dump_json(recorded), nl=False)


def _refresh_project(timeout: float | None) -> None:
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.live import refresh_snapshots

    for path in refresh_snapshots(require_project(), timeout=timeout, warn=print_warning):
        click.echo(f"Saved {DISK.name(path)}")
