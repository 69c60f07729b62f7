import click


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if any file would change.")
def command(check: bool) -> None:
    """Write the project's models and changelog pages."""
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.regen import regenerate, stale_files

    states = (stale_files if check else regenerate)(require_project())
    for path, state in states.items():
        click.echo(f"{DISK.name(path)}: {state}")
    if not states:
        click.echo("Generated files are current.")
    elif check:
        click.echo("Generated files are stale. Run `stipula regen` and commit the result.")
        click.get_current_context().exit(1)
