from pathlib import Path

import click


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
def command(source: Path | None, output: Path, title: str | None) -> None:
    """Build a static site for the project's contracts.

    Each tool or definition gets a page with its fields, raw schema and changelog. With SOURCE,
    the site documents that file or folder alone, and needs no project.
    """
    from stipula.documents.files import path_text
    from stipula.documents.outputs import sync_folders
    from stipula.project.config import require_project
    from stipula.project.history import history
    from stipula.render.history import History
    from stipula.render.site.pages import site_files
    from stipula.render.wording import plural
    from stipula.sources.loading import load

    if source is None:
        project = require_project()
        name = path_text(Path(project.root.name))
        contracts = [(project.load(each), history(project, each)) for each in project.contracts]
    else:
        name = path_text(Path(source.resolve().stem))
        contracts = [(load(source), History(name, None, ()))]
    files = site_files(contracts, title=title or name)
    sync_folders({output: files})
    click.echo(f"Wrote {plural(len(files), 'file')}. Open {output / 'index.html'}")
