from pathlib import Path

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli.watch import history_option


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
    from stipula.project.config import find_project, require_project
    from stipula.project.history import history as history_of
    from stipula.render.history import History
    from stipula.render.site.pages import site_files
    from stipula.render.wording import plural
    from stipula.sources.loading import load
    from stipula.watch.archive import archived_servers, default_archive
    from stipula.watch.history import server_history

    if source is None:
        refuse_amendments(overlays, pins)
        watched = archived_servers(history or default_archive())
        if history and not watched:
            raise click.UsageError(f"{history} holds no watched server")
        project = find_project() if watched else require_project()
        name = path_text(Path((project.root if project else Path.cwd()).name))
        own = project.contracts if project else {}
        contracts = [(project.load(each), history_of(project, each)) for each in own if project]
        contracts += (server_history(one, is_contract=one.name in own) for one in watched)
    else:
        name = path_text(Path(source.resolve().stem))
        contracts = [(load(source, overlays=overlays, pins=pins), History(name, None, ()))]
    files = site_files(contracts, title=title or name)
    sync_folders({output: files})
    click.echo(f"Wrote {plural(len(files), 'file')}. Open {output / 'index.html'}")
