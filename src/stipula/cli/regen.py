import click


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if any file would change.")
def command(check: bool) -> None:
    """Write the project's models and changelog pages."""
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.regen import regenerate, stale_files

    if check:
        states = stale_files(require_project())
    else:
        done = regenerate(require_project())
        states = dict.fromkeys(done.written, "written") | dict.fromkeys(done.removed, "removed")
    for path, state in states.items():
        click.echo(f"{DISK.name(path)}: {state}")
    if not states:
        click.echo("Generated files are current.")
    elif check:
        click.echo("Generated files are stale. Run `stipula regen` and commit the result.")
        click.get_current_context().exit(1)
