"""`stipula release` freezes a contract."""

from pathlib import Path

import click

from stipula.cli._project import project_option


@click.command()
@click.argument("name")
@click.argument("version", required=False)
@project_option
def command(name: str, version: str | None, project: Path | None) -> None:
    """Freeze the contract NAME as a release.

    Without VERSION, it takes the configured version if that is large enough, and otherwise the
    smallest that the changes allow.
    """
    from stipula.documents.files import DISK
    from stipula.project.config import require_project
    from stipula.project.release import release

    done = release(require_project(project), name, version)
    if done.path is None:
        click.echo(f"Nothing to release: {name} has not changed since {done.version}.")
        return
    step = f" (changes since {done.previous}: {done.bump})" if done.previous else ""
    click.echo(f"Released {name} {done.version}{step} as {DISK.name(done.path)}")
