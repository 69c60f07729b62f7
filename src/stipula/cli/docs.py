"""`stipula docs` builds the static site."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli.watch import history_option

if TYPE_CHECKING:
    from stipula.contract.model import Contract
    from stipula.render.history import History


@click.command()
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder to write the site into.",
)
@click.option("--title", help="The site's name.  [default: the project's folder, or SOURCE]")
@history_option
@amendment_options
def command(
    source: Path | None,
    output: Path,
    title: str | None,
    history: Path | None,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Build a static site for the project's contracts, and for watched servers.

    Each tool or definition gets a page with its fields, raw schema and changelog. With SOURCE,
    the site documents that file or folder alone, and needs no project.
    """
    from stipula.documents.files import path_text
    from stipula.documents.outputs import sync_folders
    from stipula.render.history import History
    from stipula.render.site.pages import site_files
    from stipula.render.wording import plural
    from stipula.sources.loading import load

    if source is None:
        refuse_amendments(overlays, pins)
        name, contracts = _collect_contracts(history)
    else:
        name = path_text(Path(source.resolve().stem))
        contracts = [(load(source, overlays=overlays, pins=pins), History(name, None, ()))]
    files = site_files(contracts, title=title or name)
    sync_folders({output: files})
    click.echo(f"Wrote {plural(len(files), 'file')}. Open {output / 'index.html'}")


def _collect_contracts(archive: Path | None) -> tuple[str, list[tuple["Contract", "History"]]]:
    """Return the site's name, and the project's contracts followed by the watched servers."""
    from stipula.documents.files import path_text
    from stipula.project.config import find_project, require_project
    from stipula.project.history import history
    from stipula.watch.archive import find_default_archive, list_archived_servers
    from stipula.watch.history import read_server_history

    watched = list_archived_servers(archive or find_default_archive())
    if archive and not watched:
        raise click.UsageError(f"{archive} holds no watched server")
    # Watched servers are enough for a site.
    project = find_project() if watched else require_project()

    root = Path.cwd()
    contracts = []
    if project:
        root = project.root
        contracts = [(project.load(name), history(project, name)) for name in project.contracts]
    for server in watched:
        is_contract = project is not None and server.name in project.contracts
        contracts.append(read_server_history(server, is_contract=is_contract))
    return path_text(Path(root.name)), contracts
