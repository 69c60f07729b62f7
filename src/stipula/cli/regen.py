"""`stipula regen` writes a project's generated files."""

from pathlib import Path

import click

from stipula.cli._project import project_option


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if any file would change.")
@project_option
def command(check: bool, project: Path | None) -> None:
    """Write the project's models and changelog pages."""
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.regen import find_stale_files, regenerate

    if check:
        states = find_stale_files(require_project(project))
    else:
        states = regenerate(require_project(project))
    for path, state in states.items():
        click.echo(f"{DISK.name(path)}: {state}")
    if not states:
        click.echo("Generated files are current.")
    elif check:
        click.echo("Generated files are stale. Run `stipula regen` and commit the result.")
        click.get_current_context().exit(1)
