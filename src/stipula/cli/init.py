"""`stipula init` sets up a project, or adds a contract to one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli._server import ServerCommand, print_warning, server_table_options

if TYPE_CHECKING:
    from stipula.project.init import Initialised


@click.command(cls=ServerCommand)
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.option("--name", metavar="NAME", help="What to call the contract.")
@click.option("--app", metavar="MODULE:NAME", help="A FastAPI application, in place of a server.")
@click.option("--pydantic", metavar="MODULE", help="A module or package of pydantic models.")
@amendment_options
@server_table_options
def command(
    source: Path | None,
    name: str | None,
    app: str | None,
    pydantic: str | None,
    table: dict[str, Any],
    timeout: float | None,
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Set up a project here, and freeze a first release.

    It starts from SOURCE, from a server named by a command after -- or by --url, from Python code
    named by --app or --pydantic, or else from the schemas that it finds. In a project, it adds a
    contract.
    """
    from stipula.project.init import init_server, init_sources, spell_amendments

    if app:
        table["app"] = app
    if pydantic:
        table["pydantic"] = pydantic
    if source and table:
        raise click.UsageError("name a source or a server, not both")
    # The address is not shown, since it may hold a key.
    if source and source.parts[:1] in (("http:",), ("https:",)):
        raise click.UsageError("a server's address goes after --url")
    root = Path.cwd()
    amendments = spell_amendments(root, overlays, pins)
    if table:
        done = init_server(root, table, name, print_warning, amendments)
    else:
        if source is None:
            refuse_amendments(overlays, pins)
        done = init_sources(root, source, name, amendments)
    _report(done)


def _report(done: "Initialised") -> None:
    from stipula.documents.files import DISK
    from stipula.render.wording import plural

    project = done.project
    for name in done.added:
        config = project.contract(name)
        subjects = plural(len(project.load(name).subjects), "subject")
        version = project.latest_version(name)
        click.echo(f"{name} {version}: {subjects} in {DISK.name(config.source)}")
        if project.models and config.models:
            click.echo(f"  models in {DISK.name(project.models / config.package)}")
    click.echo(f"Wrote {DISK.name(project.file)}. Commit the new files, then run `stipula check`.")

    if done.variables:
        click.echo("Credentials were not saved. Set these wherever the check runs, in CI too:")
    for variable, setting in done.variables.items():
        line = f"  {variable}, for ${{{variable}}} in {setting}"
        if variable in os.environ:
            line += " (set here)"
        click.echo(line)
    for folder in done.list_ignored_folders():
        print_warning(f"git ignores {DISK.name(folder)}, which the check needs in CI too")
